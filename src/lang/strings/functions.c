#include "lang/strings/functions.h"

#include "graph/check_message.h"
#include "graph/text.h"

#include "lang/lower/bytes.h"
#include "lang/lower/gather.h"
#include "lang/lower/promotion.h"
#include "lang/lower/shape.h"
#include "lang/lower/string_bytes.h"
#include "lang/strings/size_classes.h"

enum { SPARE_BYTES = 8, SHORT_REPLACEMENT = 32 };

/* An array with `ndim` axes and then one more, as (rows, lines, that axis). */
static rf_node *in_lines(rf_context *cx, rf_node *x, int ndim) {
    if (!ndim) x = rf_insert_axis(cx, x, 0);
    rf_shape shape = rf_shape_of(x->shape.rows, x->shape.ndim - 1, x->shape.dim);
    return rf_graph_reshape(cx->g, x, 3,
                            (int64_t[]){0, rf_shape_width(&shape), rf_padded_width(x)});
}

/* The operation on padded strings. The arguments have their shape but for the last axis, or one row
 * for all. So has the result, whose last axis has that length, or is left out if that is 0. */
static rf_node *apply(rf_context *cx, rf_text_op op, rf_node *bytes, rf_node *arguments,
                      rf_dtype dtype, int64_t length) {
    rf_shape shape = bytes->shape;
    int ndim = shape.ndim - 1;
    if (!rf_padded_width(bytes)) bytes = rf_resize_strings(cx, bytes, 1);
    shape.dim[ndim] = length;
    shape = ndim ? rf_shape_of(shape.rows, ndim + (length > 0), shape.dim)
                 : rf_graph_known_shape(cx->g, length > 0, &length);
    if (!rf_shape_width(&shape)) return rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, dtype));
    rf_node *lines = in_lines(cx, bytes, ndim);
    rf_shape beside = lines->shape;
    beside.dim[2] = rf_padded_width(arguments);
    if (arguments->shape.ndim > 1) arguments = in_lines(cx, arguments, ndim);
    rf_node *result = rf_graph_text(cx->g, op, lines, rf_broadcast_to(cx, arguments, &beside),
                                    dtype, RF_MAX(length, 1));
    return ndim ? rf_graph_reshape(cx->g, result, shape.ndim, shape.dim)
                : rf_refill(cx, result, &shape);
}

/* Whether each string has arguments of its own. */
static bool varies(const rf_text_call *call) {
    for (int i = 0; i < 2; i++)
        if ((call->numbers[i] && call->numbers[i]->shape.ndim) ||
            (call->strings[i].node && rf_strings_shape(call->strings[i]).ndim))
            return true;
    return false;
}

static rf_shape common_shape(rf_context *cx, rf_strings s, const rf_text_call *call) {
    if (!varies(call)) return rf_strings_shape(s);
    rf_node *all[] = {NULL, NULL, NULL, call->numbers[0], call->numbers[1]};
    for (int i = 0; i < 3; i++) {
        rf_strings operand = i ? call->strings[i - 1] : s;
        rf_shape shape = !i || operand.node ? rf_strings_shape(operand) : (rf_shape){0};
        if (shape.ndim) all[i] = rf_graph_full(cx->g, &shape, rf_int(cx, 0));
    }
    return rf_broadcast(cx, all, 5);
}

/* The bytes of each string's arguments, along a last axis after those of `shape`. */
static rf_node *pack_arguments(rf_context *cx, const rf_text_call *call, const rf_shape *shape) {
    uint8_t flags = (uint8_t)call->flags;
    rf_node *parts[5] = {rf_graph_literal(cx->g, &(rf_array){RF_U8, 1, {1}, &flags})};
    int count = 1;
    for (int i = 0; i < 2 && call->numbers[i]; i++) {
        rf_node *x = call->numbers[i];
        parts[count++] = rf_is_const(x)
                             ? rf_graph_literal(cx->g, &(rf_array){RF_U8, 1, {8}, &x->value.bits})
                             : rf_reinterpret(cx, rf_insert_axis(cx, x, x->shape.ndim), RF_U8);
    }
    int64_t width = 0;
    int first_string = count;
    for (int i = 0; i < 2 && call->strings[i].node; i++) {
        parts[count] = rf_pad_strings(cx, call->strings[i]);
        width = RF_MAX(width, rf_padded_width(parts[count]));
        count++;
    }
    if (count == 1 && !shape->ndim) return parts[0];
    rf_shape rows = shape->ndim ? *shape : rf_vector_shape(cx, rf_int(cx, 1));
    for (int i = 0; i < count; i++) {
        if (i >= first_string) parts[i] = rf_resize_strings(cx, parts[i], width);
        parts[i] = rf_broadcast_strings(cx, (rf_strings){.node = parts[i]}, &rows).node;
    }
    rf_node *packed = rf_graph_concat(cx->g, parts, count, rows.ndim);
    return shape->ndim ? packed : rf_flatten(cx, packed);
}

/* The strings as padded parts, each with its arguments. */
typedef struct {
    rf_strings whole;
    rf_size_classes classes; /* of its dictionary, if it has one */
    int count;
    rf_node *bytes[RF_MOST_SIZE_CLASSES], *arguments[RF_MOST_SIZE_CLASSES];
} padded_parts;

static rf_ragged row_for_each(rf_context *cx, rf_strings s, const rf_shape *shape) {
    return rf_rows_of_strings(cx, rf_broadcast_strings(cx, rf_encode_strings(cx, s), shape));
}

/* The class's part of an array that has the axes of `shape`, and perhaps one more. */
static rf_node *in_class(rf_context *cx, const rf_size_class *c, const rf_rows *rows, rf_node *x,
                         const rf_shape *shape) {
    return rf_rows_in_class(cx, c, rf_align(cx, rf_merge_axes(cx, x, shape->ndim), rows));
}

static bool has_codes(rf_strings s) { return s.dictionary && s.node->shape.ndim; }

/* Each row of the whole's dictionary is classed by the longest of it, those of its arguments that
 * have codes, and its `room`, if any. Where they are arrays, they have that shape. */
static padded_parts split(rf_context *cx, rf_strings whole, const rf_text_call *call,
                          const rf_shape *shape, rf_node *room) {
    const rf_rows *rows = whole.dictionary->ends->shape.rows;
    rf_node *longest = whole.dictionary->lengths;
    if (room)
        longest = rf_binary(cx, RF_OP_MAXIMUM, longest, rf_align(cx, rf_flatten(cx, room), rows));
    rf_ragged others[2] = {0};
    for (int k = 0; k < 2; k++) {
        if (!has_codes(call->strings[k])) continue;
        others[k] = rf_ragged_on_rows(cx, row_for_each(cx, call->strings[k], shape), rows);
        longest = rf_binary(cx, RF_OP_MAXIMUM, longest, others[k].lengths);
    }
    padded_parts p = {whole, .classes = rf_find_size_classes(cx, longest)};
    do {
        const rf_size_class *c = &p.classes.at[p.count];
        int64_t width = RF_MAX(c->longest, 1);
        rf_text_call own = *call;
        for (int k = 0; k < 2; k++) {
            rf_node *number = call->numbers[k];
            rf_strings *s = &own.strings[k];
            if (number && number->shape.ndim)
                own.numbers[k] = in_class(cx, c, rows, rf_broadcast_to(cx, number, shape), shape);
            if (has_codes(*s))
                *s = (rf_strings){.node = rf_strings_in_class(cx, c, &others[k], width)};
            else if (s->node && rf_strings_shape(*s).ndim)
                s->node = in_class(cx, c, rows, rf_broadcast_strings(cx, *s, shape).node, shape);
        }
        p.bytes[p.count] = rf_strings_in_class(cx, c, whole.dictionary, width);
        rf_shape each = rf_strings_shape((rf_strings){.node = p.bytes[p.count]});
        p.arguments[p.count] = pack_arguments(cx, &own, varies(call) ? &each : &(rf_shape){0});
    } while (++p.count < p.classes.count);
    return p;
}

/* `room` is NULL, or the sizes of results that are uneven. */
static padded_parts prepare(rf_context *cx, rf_strings s, const rf_text_call *call, rf_node *room) {
    rf_shape shape = common_shape(cx, s, call);
    if (room || has_codes(call->strings[0]) || has_codes(call->strings[1]) ||
        (s.dictionary && varies(call)))
        return split(cx, rf_strings_of_rows(cx, row_for_each(cx, s, &shape), &shape), call, &shape,
                     room);
    if (s.dictionary) return split(cx, rf_trim_dictionary(cx, s), call, &shape, NULL);
    if (varies(call)) s = rf_broadcast_strings(cx, s, &shape);
    padded_parts p = {s, .count = 1};
    p.bytes[0] = s.node;
    p.arguments[0] = pack_arguments(cx, call, varies(call) ? &shape : &(rf_shape){0});
    return p;
}

static rf_node *merged(rf_context *cx, const padded_parts *p, rf_node *const *results) {
    return p->whole.dictionary ? rf_merge_classes(cx, &p->classes, p->whole, results) : results[0];
}

static rf_node *numbers_of(rf_context *cx, rf_strings s, const rf_text_call *call, rf_dtype dtype,
                           int64_t length) {
    padded_parts p = prepare(cx, s, call, NULL);
    rf_node *results[RF_MOST_SIZE_CLASSES] = {0};
    for (int i = 0; i < p.count; i++)
        results[i] = apply(cx, call->op, p.bytes[i], p.arguments[i], dtype, length);
    return merged(cx, &p, results);
}

rf_node *rf_measure_strings(rf_context *cx, rf_strings s, const rf_text_call *call) {
    if (s.dictionary && call->op == RF_TEXT_LENGTH && !call->flags)
        return rf_take_by_codes(cx, s, s.dictionary->lengths);
    return numbers_of(cx, s, call, RF_I64, 0);
}

rf_node *rf_string_sizes(rf_context *cx, rf_strings s) {
    return rf_measure_strings(cx, s, &(rf_text_call){.op = RF_TEXT_LENGTH});
}

rf_node *rf_hash_strings(rf_context *cx, rf_strings s, rf_node *seed) {
    if (!s.dictionary) return rf_hash_bytes(cx, s.node, s.node->shape.ndim - 1, true, seed);
    bool varies = seed->shape.ndim;
    s = varies ? rf_strings_of_rows(cx, rf_rows_of_strings(cx, s), &s.node->shape)
               : rf_trim_dictionary(cx, s);
    if (varies) seed = rf_align(cx, rf_flatten(cx, seed), s.dictionary->ends->shape.rows);
    return rf_take_by_codes(cx, s, rf_ragged_hash(cx, *s.dictionary, seed));
}

/* The most bytes that a result can have, or more. */
static double most_bytes(const rf_text_call *call, int64_t width, const rf_node *arguments) {
    double own = (double)width, given = (double)rf_padded_width(arguments);
    bool is_utf8 = call->flags & RF_TEXT_IS_UTF8;
    if (call->op == RF_TEXT_LOWER && is_utf8) return own + own / 2;
    if (call->op == RF_TEXT_UPPER && is_utf8) return 3 * own;
    if (call->op == RF_TEXT_ADD) return own + given - 1;
    if (call->op != RF_TEXT_REPLACE) return own;
    const rf_node *old = call->strings[0].node, *replacement = call->strings[1].node;
    bool are_known = old->kind == RF_NODE_LITERAL && old->shape.ndim == 1 &&
                     !call->strings[0].dictionary && !call->strings[1].dictionary;
    int64_t least = are_known ? (int64_t)strnlen(old->data, (size_t)old->shape.dim[0]) : 0;
    if (!least) return own + (own + 1) * given;
    return own + own / (double)least * (double)RF_MAX(rf_padded_width(replacement) - least, 0);
}

static int64_t largest_now(rf_context *cx, rf_node *sizes) {
    rf_reduction largest = {.what = RF_MAX, .x = sizes, .dtype = RF_I64};
    return rf_compute_now(cx, rf_graph_reduce(cx->g, &largest)).i64;
}

static rf_node *changed_part(rf_context *cx, const rf_text_call *call, rf_node *bytes,
                             rf_node *arguments) {
    int64_t width = rf_padded_width(bytes), bound = width + width / 2 + SPARE_BYTES;
    double most = most_bytes(call, width, arguments);
    if (call->fits_longest || (most > (double)bound && call->op != RF_TEXT_ADD))
        most = (double)largest_now(
            cx, rf_flatten(cx, apply(cx, call->op, bytes, arguments, RF_I64, 0)));
    return apply(cx, call->op, bytes, arguments, RF_U8, (int64_t)RF_MAX(most, 1));
}

static rf_strings add_rows(rf_context *cx, rf_strings a, const rf_text_call *call) {
    rf_shape shape = common_shape(cx, a, call);
    rf_ragged parts[] = {row_for_each(cx, a, &shape), row_for_each(cx, call->strings[0], &shape)};
    parts[1] = rf_ragged_on_rows(cx, parts[1], parts[0].ends->shape.rows);
    return rf_strings_of_rows(cx, rf_ragged_concatenate_within(cx, parts, 2), &shape);
}

static bool is_ascii(rf_context *cx, rf_node *bytes) {
    rf_reduction largest = {.what = RF_MAX, .x = bytes, .dtype = RF_U8};
    return rf_compute_now(cx, rf_graph_reduce(cx->g, &largest)).u8 < 0x80;
}

/* Where each byte is a character, the lengths stay, and the dictionary's bytes just stream. */
static rf_strings with_ascii_case(rf_context *cx, rf_strings s, bool is_upper) {
    rf_node *bytes = s.dictionary->values;
    rf_node *changes =
        rf_with(cx, RF_OP_LT, rf_with(cx, RF_OP_SUB, bytes, is_upper ? 'a' : 'A'), 26);
    rf_ragged changed = rf_ragged_with(
        *s.dictionary, rf_choose(cx, changes, rf_with(cx, RF_OP_XOR, bytes, 'a' - 'A'), bytes));
    return (rf_strings){s.node, rf_arena_copy(cx->arena, &changed, sizeof changed)};
}

/* What is left of each row is a part of it, so the dictionary's bytes go through a filter. */
static rf_strings stripped_rows(rf_context *cx, rf_strings s, rf_text_call call) {
    rf_ragged rows = *s.dictionary;
    rf_strings each = rf_strings_of_rows(cx, rows, &rows.lengths->shape);
    rf_node *kept = rf_measure_strings(cx, each, &call), *from_first = rows.lengths;
    if (call.op != RF_TEXT_RSTRIP) {
        call.op = RF_TEXT_LSTRIP;
        from_first = rf_measure_strings(cx, each, &call);
    }
    rows = rf_ragged_slice_within(cx, rows, rf_binary(cx, RF_OP_SUB, rows.lengths, from_first),
                                  kept, 1);
    return (rf_strings){s.node, rf_arena_copy(cx->arena, &rows, sizeof rows)};
}

/* Their sizes, if a long replacement makes them so. Otherwise NULL. */
static rf_node *uneven_results(rf_context *cx, rf_strings s, const rf_text_call *call) {
    rf_strings given = call->strings[1];
    if (call->op != RF_TEXT_REPLACE || call->fits_longest ||
        (!given.dictionary && rf_padded_width(given.node) <= SHORT_REPLACEMENT))
        return NULL;
    rf_node *sizes = rf_measure_strings(cx, s, call), *all = rf_flatten(cx, sizes);
    int64_t longest = largest_now(cx, all);
    rf_node *sum = rf_reduce_all(cx, RF_SUM, all, RF_I64);
    double bytes = (double)rf_compute_now(cx, sum).i64;
    double count = (double)rf_compute_now(cx, rf_dim(cx, all, 0)).i64;
    return rf_lengths_are_uneven(cx, count, bytes, longest) ? sizes : NULL;
}

rf_strings rf_change_strings(rf_context *cx, rf_strings s, const rf_text_call *call) {
    if (call->op == RF_TEXT_ADD && (s.dictionary || call->strings[0].dictionary))
        return add_rows(cx, s, call);
    if (s.dictionary && (call->op == RF_TEXT_LOWER || call->op == RF_TEXT_UPPER)) {
        s = rf_trim_dictionary(cx, s);
        if (!(call->flags & RF_TEXT_IS_UTF8) || is_ascii(cx, s.dictionary->values))
            return with_ascii_case(cx, s, call->op == RF_TEXT_UPPER);
    }
    bool strips = call->op >= RF_TEXT_STRIP && call->op <= RF_TEXT_RSTRIP;
    if (s.dictionary && strips && !varies(call))
        return stripped_rows(cx, rf_trim_dictionary(cx, s), *call);
    padded_parts p = prepare(cx, s, call, uneven_results(cx, s, call));
    if (!p.whole.dictionary)
        return (rf_strings){.node = changed_part(cx, call, p.bytes[0], p.arguments[0])};
    rf_ragged parts[RF_MOST_SIZE_CLASSES];
    for (int i = 0; i < p.count; i++)
        parts[i] = rf_rows_of_strings(
            cx, (rf_strings){.node = changed_part(cx, call, p.bytes[i], p.arguments[i])});
    rf_ragged joined = rf_ragged_concatenate(cx, parts, p.count);
    return (rf_strings){rf_codes_by_class(cx, &p.classes, p.whole),
                        rf_arena_copy(cx->arena, &joined, sizeof joined)};
}

static rf_node *parsed_word(rf_context *cx, rf_node *words, int word) {
    rf_node *one = rf_take_range(cx, words, words->shape.ndim - 1, word, 1, 1);
    return rf_graph_reshape(cx->g, one, words->shape.ndim - 1, words->shape.dim);
}

static rf_node *checked(rf_context *cx, rf_node *value, rf_node *words, rf_dtype dtype) {
    _Static_assert(RF_PARSED_WORDS - RF_PARSED_QUOTE == RF_QUOTED_WORDS, "a quote fills them");
    rf_node *outcome = parsed_word(cx, words, RF_PARSED_OUTCOME),
            *start = parsed_word(cx, words, RF_PARSED_QUOTE);
    rf_node *is_number = rf_with(cx, RF_OP_EQ, outcome, RF_IS_NUMBER);
    for (int word = RF_PARSED_WORDS - 1; word > RF_PARSED_QUOTE; word--)
        value = rf_graph_check(cx->g, value, is_number, "", parsed_word(cx, words, word), NULL);
    const char *name = rf_dtype_name(dtype);
    value = rf_graph_check(
        cx->g, value, rf_with(cx, RF_OP_NE, outcome, RF_IS_NO_NUMBER),
        rf_arena_printf(cx->arena, "cannot convert the string " RF_QUOTE_MARK " to %s", name),
        start, NULL);
    if (rf_dtype_is_float(dtype)) return value;
    return rf_graph_check(
        cx->g, value, rf_with(cx, RF_OP_NE, outcome, RF_IS_OUT_OF_BOUNDS),
        rf_arena_printf(cx->arena, "the string " RF_QUOTE_MARK " is out of bounds for %s", name),
        start, NULL);
}

rf_node *rf_parse_numbers(rf_context *cx, rf_strings s, bool is_utf8, rf_dtype dtype) {
    if (dtype == RF_BOOL) return rf_with(cx, RF_OP_NE, rf_string_sizes(cx, s), 0);
    rf_text_call call = {RF_TEXT_PARSE_FLOAT, .flags = is_utf8 ? RF_TEXT_IS_UTF8 : 0};
    if (rf_dtype_is_integer(dtype)) {
        call.op = RF_TEXT_PARSE_INTEGER;
        call.numbers[0] = rf_int(cx, (int64_t)rf_dtype_least(dtype));
        call.numbers[1] = rf_int(cx, (int64_t)(uint64_t)rf_dtype_greatest(dtype));
    }
    rf_shape shape = rf_strings_shape(s);
    if (!shape.ndim) s.node = rf_insert_axis(cx, s.node, 0);
    rf_node *words = numbers_of(cx, s, &call, RF_U64, RF_PARSED_WORDS);
    rf_node *value = parsed_word(cx, words, RF_PARSED_BITS);
    if (rf_dtype_is_float(dtype)) value = rf_reinterpret(cx, value, RF_F64);
    value = checked(cx, rf_cast(cx, value, dtype), words, dtype);
    return shape.ndim ? value : rf_refill(cx, value, &shape);
}

rf_node *rf_print_numbers(rf_context *cx, rf_node *x) {
    static const int64_t widths[] = {[1] = 4, [2] = 6, [4] = 11, [8] = 20};
    static const int64_t float_widths[] = {[2] = 11, [4] = 15, [8] = 24};
    int size = rf_dtype_size(x->dtype);
    x = rf_insert_axis(cx, x, x->shape.ndim);
    if (x->dtype == RF_BOOL) {
        rf_node *both = rf_graph_literal(cx->g, &(rf_array){RF_U8, 1, {10}, "FalseTrue"});
        rf_node *places =
            rf_graph_iota(cx->g, &(rf_shape){rf_graph_rows(cx->g, rf_int(cx, 5)), 1, {5}}, 0);
        rf_node *terms[] = {rf_with(cx, RF_OP_MUL, rf_cast(cx, x, RF_I64), 5), places};
        rf_broadcast(cx, terms, 2);
        return rf_graph_lookup(cx->g, both, rf_binary(cx, RF_OP_ADD, terms[0], terms[1]));
    }
    rf_node *arguments = pack_arguments(cx, &(rf_text_call){0}, &(rf_shape){0});
    if (rf_dtype_is_float(x->dtype))
        return apply(cx, RF_TEXT_PRINT_FLOAT, x, arguments, RF_U8, float_widths[size]);
    bool is_signed = rf_dtype_is_signed(x->dtype);
    return apply(cx, is_signed ? RF_TEXT_PRINT_SIGNED : RF_TEXT_PRINT_UNSIGNED,
                 rf_cast(cx, x, is_signed ? RF_I64 : RF_U64), arguments, RF_U8, widths[size]);
}
