/* Arrays as text. */
#include "base/format.h"

#include <inttypes.h>

typedef struct {
    rf_arena *arena;
    const rf_array *array;
    const rf_time_type *times;
    bool edges_only;
    RF_LIST(char) text;
} writer;

static void put(writer *w, const char *text) {
    for (; *text; text++) RF_PUSH(w->arena, w->text, *text);
}

/* `index` counts the parts of the array that span `axis` and the later axes. */
static void put_part(writer *w, int axis, int64_t index) {
    const rf_array *array = w->array;
    if (axis == array->ndim) {
        rf_scalar x = rf_scalar_at(array->dtype, array->data, index);
        put(w,
            w->times ? rf_format_time(w->arena, *w->times, x.i64) : rf_format_scalar(w->arena, x));
        return;
    }
    int64_t length = array->dim[axis];
    put(w, "[");
    for (int64_t i = 0; i < length; i++) {
        if (i > 0) put(w, ", ");
        if (w->edges_only && i == RF_EDGE_ITEMS && length > 2 * RF_EDGE_ITEMS) {
            put(w, "..., ");
            i = length - RF_EDGE_ITEMS;
        }
        put_part(w, axis + 1, index * length + i);
    }
    put(w, "]");
}

bool rf_is_shown_in_part(const rf_array *array) {
    int64_t items = 1; /* elements, or the empty brackets that stand in their place */
    for (int axis = 0; axis < array->ndim && array->dim[axis] > 0; axis++)
        if (__builtin_mul_overflow(items, array->dim[axis], &items)) return true;
    return items > RF_MOST_SHOWN_WHOLE;
}

const char *rf_format_shape(rf_arena *arena, const rf_array *array) {
    const char *text = "";
    for (int axis = 0; axis < array->ndim; axis++)
        text = rf_arena_printf(arena, "%s%s%" PRId64, text, axis ? " x " : "", array->dim[axis]);
    return rf_arena_printf(arena, " (shape %s)", text);
}

const char *rf_format_array(rf_arena *arena, const rf_array *array, const char *shape,
                            const rf_time_type *times) {
    if (!shape && rf_is_shown_in_part(array)) shape = rf_format_shape(arena, array);
    writer w = {arena, array, times, .edges_only = shape != NULL};
    put_part(&w, 0, 0);
    if (shape) put(&w, shape);
    return rf_arena_copy(arena, w.text.at, (size_t)w.text.count);
}
