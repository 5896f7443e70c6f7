#include "lang/object/string_values.h"

#include "lang/lower/computed_array.h"
#include "lang/object/index.h"
#include "lang/object/str.h"

#include <inttypes.h>

enum { BLOCK_BYTES = 256 << 10, LEAST_STRING_BYTES = 8, ASSUMED_STRING_BYTES = 256 };

/* The bytes of strings, and unless those are padded, where each ends. */
typedef struct {
    const rf_array *bytes, *ends;
    bool is_binary;
} fetched;

static fetched fetch(rf_context *cx, const rf_type *type, rf_strings s) {
    if (!s.dictionary) return (fetched){rf_compute_array_now(cx, s.node), NULL, type->is_binary};
    rf_ragged rows = rf_rows_of_strings(cx, s);
    const rf_array *ends = rf_compute_array_now(cx, rows.ends);
    return (fetched){rf_compute_array_now(cx, rows.values), ends, type->is_binary};
}

/* The string of that place in C order. */
static rf_object *text_at(rf_context *cx, fetched f, int64_t place) {
    const int64_t *ends = f.ends ? f.ends->data : NULL;
    int64_t width = f.bytes->dim[f.bytes->ndim - 1];
    int64_t start = ends && place ? ends[place - 1] : place * width;
    const char *text = (const char *)f.bytes->data + start;
    size_t size = (size_t)(ends ? ends[place] - start : width), length = strnlen(text, size);
    while (!ends && size > length && !text[size - 1]) size--;
    if (f.is_binary && size > length)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "a single string cannot hold a zero byte, and this binary one does; keep it "
                     "in an array, as with x[i:i + 1]");
    rf_spend(cx, (int64_t)length);
    return rf_new_text(cx, rf_arena_copy(cx->arena, text, length));
}

static rf_object *nested(rf_context *cx, fetched f, const rf_shape *shape, int axis,
                         int64_t *place) {
    if (axis == shape->ndim) return text_at(cx, f, (*place)++);
    int count = (int)shape->dim[axis];
    rf_spend(cx, count * (int64_t)sizeof(rf_object));
    rf_object **items = RF_NEW(cx->arena, rf_object *, count);
    for (int i = 0; i < count; i++) items[i] = nested(cx, f, shape, axis + 1, place);
    return rf_new_sequence(cx, RF_OBJECT_LIST, items, count);
}

/* As the graphs of earlier checkpoints have it: eight bytes to a number. */
static rf_object *fetched_as_numbers(rf_context *cx, rf_node *bytes) {
    int64_t length = bytes->shape.dim[0];
    rf_spend(cx, length);
    char *text = RF_NEW(cx->arena, char, length + 9);
    for (int64_t start = 0; start < length && (!start || text[start - 1]); start += 8) {
        rf_node *word = rf_int_as(cx, 0, RF_U64);
        for (int k = 0; k < 8; k++) {
            rf_node *byte = rf_graph_lookup(cx->g, bytes, rf_int(cx, start + k));
            byte = rf_with(cx, RF_OP_SHIFT_LEFT, rf_cast(cx, byte, RF_U64), 8 * k);
            word = rf_binary(cx, RF_OP_OR, word, byte);
        }
        uint64_t bits = rf_compute_now(cx, word).u64;
        for (int k = 0; k < 8; k++) text[start + k] = (char)(bits >> 8 * k);
    }
    return rf_new_text(cx, text);
}

rf_object *rf_scalar_string_as_text(rf_context *cx, rf_object *x) {
    const rf_composite *strings = rf_as_strings(cx, x);
    if (!strings || strings->shape.ndim) return x;
    rf_strings s = rf_coded_leaf(cx, strings, 0);
    if (rf_graph_edition(cx->g) < 3 && s.node->kind != RF_NODE_LITERAL)
        return fetched_as_numbers(cx, s.node);
    return text_at(cx, fetch(cx, strings->type, s), 0);
}

rf_object *rf_strings_as_python(rf_context *cx, rf_object *x) {
    const rf_composite *strings = rf_as_strings(cx, x);
    if (!strings || !strings->shape.ndim) return rf_scalar_string_as_text(cx, x);
    int64_t rows = rf_compute_now(cx, strings->shape.rows->length).i64;
    if (rows > RF_MAX_ITEMS / RF_MAX(rf_shape_width(&strings->shape), 1))
        RF_REFUSE(cx,
                  "a list is limited to %d items, and this array of strings has %" PRId64
                  " rows; take a slice, or write it to a dataset",
                  RF_MAX_ITEMS, rows);
    rf_shape shape = strings->shape;
    shape.dim[0] = rows;
    if (rf_graph_edition(cx->g) >= 3)
        return nested(cx, fetch(cx, strings->type, rf_coded_leaf(cx, strings, 0)), &shape, 0,
                      &(int64_t){0});
    rf_object **items = RF_NEW(cx->arena, rf_object *, rows);
    for (int i = 0; i < rows; i++)
        items[i] = rf_strings_as_python(cx, rf_index_array(cx, x, rf_new_int(cx, i)));
    return rf_new_sequence(cx, RF_OBJECT_LIST, items, (int)rows);
}

static int64_t usual_bytes(rf_strings s) {
    if (!s.dictionary) return rf_padded_width(s.node);
    int64_t bytes = s.dictionary->values->shape.dim[0], count = s.dictionary->ends->shape.dim[0];
    return bytes == RF_UNKNOWN || count <= 0 ? ASSUMED_STRING_BYTES : bytes / count;
}

rf_object *rf_string_at(rf_context *cx, rf_object *x, const rf_object *index) {
    const rf_composite *strings = rf_is_const_int(index) ? rf_as_strings(cx, x) : NULL;
    if (!strings || strings->shape.ndim != 1 || rf_graph_edition(cx->g) < 3) return NULL;
    int64_t rows = rf_compute_now(cx, strings->shape.rows->length).i64;
    rf_wide wanted = index->number.integer;
    if (wanted < -rows || wanted >= rows) return NULL;
    int64_t row = (int64_t)(wanted < 0 ? wanted + rows : wanted);
    rf_strings s = rf_coded_leaf(cx, strings, 0);
    if (!s.dictionary && s.node->kind == RF_NODE_LITERAL)
        return text_at(cx, fetch(cx, strings->type, s), row);
    int64_t block = rf_ceil_div(BLOCK_BYTES, RF_MAX(usual_bytes(s), LEAST_STRING_BYTES));
    int64_t first = row - row % block;
    const rf_rows *around = rf_graph_rows(cx->g, rf_int(cx, RF_MIN(block, rows - first)));
    s.node = rf_graph_slice(cx->g, s.node, around, rf_int(cx, first), rf_int(cx, 1));
    return text_at(cx, fetch(cx, strings->type, s), row - first);
}
