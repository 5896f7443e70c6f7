#include "lang/numpy/groups/key_words.h"

#include "lang/lower/order.h"
#include "lang/lower/promotion.h"
#include "lang/lower/radix_keys.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"

static uint64_t ones(int bits) { return bits ? UINT64_MAX >> (64 - bits) : 0; }
static int bits_of(uint64_t span) { return span ? 64 - __builtin_clzll(span) : 0; }

static rf_node *word_constant(rf_context *cx, uint64_t value, rf_dtype dtype) {
    return rf_int_as(cx, (int64_t)value, dtype);
}

/* What an integer's order key adds to it. */
static uint64_t bias_of(rf_dtype dtype) {
    return rf_dtype_is_float(dtype) ? 0 : (uint64_t)-rf_dtype_least(dtype);
}

static rf_node *column_of(rf_context *cx, rf_node *key, int64_t column) {
    if (key->shape.ndim == 1) return key;
    return rf_graph_view(cx->g, rf_as_matrix(cx, key), 1, key->shape.dim,
                         &(rf_view){.start = {0, column}});
}

rf_key_words rf_key_fields(rf_context *cx, rf_node *const *keys, int count) {
    rf_key_words w = {.keys = keys, .key_count = count};
    for (int i = 0; i < count; i++) {
        rf_dtype dtype = keys[i]->dtype;
        rf_key_field field = {.span = ones(rf_order_bits(dtype))};
        if (!rf_dtype_is_float(dtype)) {
            rf_value_range range = rf_value_range_of(cx, keys[i]);
            field.least = (uint64_t)range.least + bias_of(dtype);
            field.span = (uint64_t)RF_MAX(range.most - range.least, 0);
        }
        for (int64_t column = 0; column < rf_shape_width(&keys[i]->shape); column++) {
            field.values = column_of(cx, keys[i], column);
            RF_PUSH(cx->arena, w.fields, field);
        }
    }
    return w;
}

/* The survey. */

/* The least or the greatest order key of each field of a key. */
static rf_node *extremes_of(rf_context *cx, rf_statistic what, rf_node *key) {
    rf_node *x = rf_dtype_is_float(key->dtype) ? rf_order_key(cx, key) : key;
    rf_shape fields = rf_vector_shape(cx, rf_int(cx, rf_shape_width(&x->shape)));
    rf_reduction r = {what, x, x->dtype, rf_later_axes(&x->shape), .shape = fields};
    return rf_order_key(cx, rf_graph_reduce(cx->g, &r));
}

/* Those of the fields from `first` on that fit in one scalar, with the first in its lowest bits. */
static rf_node *some_extremes(rf_context *cx, rf_node *extremes, int64_t first, int bits) {
    rf_node *packed = rf_int_as(cx, 0, RF_U64);
    for (int64_t i = 0; i < RF_MIN(64 / bits, extremes->shape.dim[0] - first); i++) {
        rf_node *one = rf_graph_lookup(cx->g, extremes, rf_int(cx, first + i));
        packed = rf_binary(cx, RF_OP_OR, packed, rf_with(cx, RF_OP_SHIFT_LEFT, one, i * bits));
    }
    return packed;
}

/* Where a field's extremes are among the survey's results. */
typedef struct {
    rf_node *least, *most;
    int shift, bits;
} finding;

/* The results are scalars, since a checkpoint keeps those. */
int64_t rf_survey_keys(rf_context *cx, rf_key_words *w) {
    finding *findings = RF_NEW(cx->arena, finding, w->fields.count), *f = findings;
    rf_node *length = w->keys[0]->shape.rows->length, *all = rf_cast(cx, length, RF_U64);
    for (int i = 0; i < w->key_count; i++) {
        rf_node *key = w->keys[i];
        int bits = rf_order_bits(key->dtype);
        for (int64_t column = 0; column < rf_shape_width(&key->shape); column++, f++) {
            int shift = (int)(column * bits % 64);
            if (shift) {
                *f = (finding){f[-1].least, f[-1].most, shift, bits};
                continue;
            }
            *f = (finding){some_extremes(cx, extremes_of(cx, RF_MIN, key), column, bits),
                           some_extremes(cx, extremes_of(cx, RF_MAX, key), column, bits), 0, bits};
            all = rf_binary(cx, RF_OP_ADD, all, rf_binary(cx, RF_OP_XOR, f->least, f->most));
        }
    }
    rf_compute_now(cx, all); /* one pass finds them all, and they are then remembered */
    for (int i = 0; i < w->fields.count; i++) {
        f = &findings[i];
        uint64_t least = rf_compute_now(cx, f->least).u64 >> f->shift & ones(f->bits);
        uint64_t most = rf_compute_now(cx, f->most).u64 >> f->shift & ones(f->bits);
        w->fields.at[i].least = least;
        w->fields.at[i].span = least < most ? most - least : 0;
    }
    return rf_compute_now(cx, length).i64;
}

double rf_possible_keys(const rf_key_words *w) {
    double count = 1;
    for (int i = 0; i < w->fields.count; i++) count *= (double)w->fields.at[i].span + 1;
    return count;
}

/* Packing. */

/* Adds the word of the fields [first, end). The sum wraps, so their offsets make one constant. */
static void add_word(rf_context *cx, rf_key_words *w, int first, int end) {
    rf_key_field *fields = w->fields.at;
    uint64_t stride = 1, offset = 0;
    for (int i = end - 1; i >= first; i--) {
        fields[i].word = w->words.count;
        fields[i].stride = fields[i].span ? stride : 1;
        stride *= fields[i].span + 1;
    }
    rf_dtype dtype = stride - 1 <= UINT32_MAX ? RF_U32 : RF_U64;
    rf_node *sum = NULL;
    for (const rf_key_field *f = fields + first; f < fields + end; f++) {
        if (!f->span) continue;
        rf_node *x = rf_dtype_is_float(f->values->dtype) ? rf_order_key(cx, f->values) : f->values;
        x = rf_cast(cx, x, dtype);
        if (f->stride & (f->stride - 1))
            x = rf_binary(cx, RF_OP_MUL, x, word_constant(cx, f->stride, dtype));
        else if (f->stride > 1)
            x = rf_with(cx, RF_OP_SHIFT_LEFT, x, bits_of(f->stride) - 1);
        sum = sum ? rf_binary(cx, RF_OP_ADD, sum, x) : x;
        offset += (f->least - bias_of(f->values->dtype)) * f->stride;
    }
    rf_shape shape = rf_shape_of(w->keys[0]->shape.rows, 1, NULL);
    w->words.at[w->words.count++] =
        sum ? rf_binary(cx, RF_OP_SUB, sum, word_constant(cx, offset, dtype))
            : rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, dtype));
}

static rf_key_words copy_of(rf_context *cx, const rf_key_words *w) {
    rf_key_words copy = {.keys = w->keys, .key_count = w->key_count};
    copy.words.at = RF_NEW(cx->arena, rf_node *, w->fields.count + 1);
    for (int i = 0; i < w->fields.count; i++) RF_PUSH(cx->arena, copy.fields, w->fields.at[i]);
    return copy;
}

rf_key_words rf_pack_densely(rf_context *cx, const rf_key_words *unpacked) {
    rf_key_words w = copy_of(cx, unpacked);
    add_word(cx, &w, 0, w.fields.count);
    return w;
}

rf_key_words rf_pack_bits(rf_context *cx, const rf_key_words *unpacked) {
    rf_key_words w = copy_of(cx, unpacked);
    int first = 0, used = 0;
    for (int i = 0; i < w.fields.count; i++) {
        int bits = bits_of(w.fields.at[i].span);
        w.fields.at[i].span = ones(bits);
        if (used + bits > 64) {
            add_word(cx, &w, first, i);
            first = i;
            used = 0;
        }
        used += bits;
    }
    add_word(cx, &w, first, w.fields.count);
    return w;
}

static rf_node *unpack_field(rf_context *cx, const rf_key_field *f, rf_node *word) {
    rf_dtype dtype = f->values->dtype;
    rf_node *x =
        f->stride & (f->stride - 1)
            ? rf_binary(cx, RF_OP_FLOOR_DIV, word, word_constant(cx, f->stride, word->dtype))
            : rf_with(cx, RF_OP_SHIFT_RIGHT, word, bits_of(f->stride) - 1);
    x = f->span & (f->span + 1)
            ? rf_binary(cx, RF_OP_MOD, x, word_constant(cx, f->span + 1, word->dtype))
            : rf_binary(cx, RF_OP_AND, x, word_constant(cx, f->span, word->dtype));
    if (!f->span) x = rf_int(cx, 0);
    rf_dtype working = rf_dtype_is_integer(dtype) ? dtype : RF_U64;
    x = rf_binary(cx, RF_OP_ADD, rf_cast(cx, x, working),
                  word_constant(cx, f->least - bias_of(dtype), working));
    if (working != dtype) x = rf_of_order_key(cx, x, dtype);
    return rf_broadcast_to(cx, x, &word->shape);
}

void rf_unpack_keys(rf_context *cx, const rf_key_words *w, rf_key_parts words, rf_node **keys) {
    const rf_key_field *f = w->fields.at;
    for (int i = 0; i < w->key_count; i++) {
        const rf_shape *of = &w->keys[i]->shape;
        rf_shape shape = rf_shape_of(words.at[0]->shape.rows, of->ndim, of->dim);
        int width = (int)rf_shape_width(of);
        rf_node **columns = RF_NEW(cx->arena, rf_node *, width);
        for (int k = 0; k < width; k++, f++) {
            columns[k] = unpack_field(cx, f, words.at[f->word]);
            if (of->ndim > 1) columns[k] = rf_insert_axis(cx, columns[k], 1);
        }
        keys[i] = !width ? rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, w->keys[i]->dtype))
                  : of->ndim == 1
                      ? columns[0]
                      : rf_graph_reshape(cx->g, rf_graph_concat(cx->g, columns, width, 1), of->ndim,
                                         of->dim);
    }
}
