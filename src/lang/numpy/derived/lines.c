/* apply_along_axis(), which calls a function once for each line of an array. The lines may be of
 * any length, but there can only be a few. */
#include "lang/numpy/common/along.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/views.h"

#include <inttypes.h>

enum { MOST_LINES = 1024 };

/* The array's shape without the axis, as a tuple. */
static rf_object *other_lengths(rf_context *cx, rf_object *x, int axis) {
    rf_object *shape = RF_NUMPY(cx, "shape", x);
    rf_list_splice(cx, shape, axis, 1, shape->items, 0);
    return shape;
}

static rf_object *lines_of(rf_context *cx, rf_object *x, int axis) {
    rf_object *others = other_lengths(cx, x, axis);
    rf_shape shape = rf_to_shape(cx, others, "a size");
    int64_t count = rf_compute_now(cx, rf_size(cx, &shape)).i64;
    if (!count) RF_REFUSE(cx, "apply_along_axis() has no line to call the function on");
    if (count > MOST_LINES)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "apply_along_axis() calls the function for each line, so it takes at most %d, "
                     "and not %" PRId64 "; call a function that takes axis= on the whole array",
                     MOST_LINES, count);
    rf_object *lines = RF_NUMPY(cx, "ndindex", others), *all = rf_new_slice(cx, NULL, NULL);
    for (int i = 0; i < lines->count; i++) {
        rf_list_splice(cx, lines->items[i], axis, 0, &all, 1);
        lines->items[i] = rf_get_item(cx, x, lines->items[i]);
    }
    return lines;
}

/* The axes of each result take the place of the lines' own. All have the dtype of the first. */
static rf_object *from_results(rf_context *cx, rf_object *x, int axis, const rf_object *results) {
    if (!results->count) RF_REFUSE(cx, "apply_along_axis() needs a result for each line");
    rf_object *parts = rf_new_list(cx), *first = rf_as_array(cx, results->items[0]);
    rf_object *dtype =
        rf_as_composite(cx, first) ? NULL : rf_new_dtype(cx, rf_to_node(cx, first)->dtype);
    for (int i = 0; i < results->count; i++)
        rf_append(cx, parts, RF_NUMPY(cx, "asarray", results->items[i], dtype));
    rf_object *shape = RF_NUMPY(cx, "shape", first), *from = rf_new_list(cx), *to = rf_new_list(cx);
    for (int k = 0; k < shape->count; k++) {
        rf_append(cx, from, rf_new_int(cx, k));
        rf_append(cx, to, rf_new_int(cx, axis + k));
    }
    rf_extend(cx, shape, other_lengths(cx, x, axis));
    rf_object *joined =
        RF_NUMPY(cx, "reshape", RF_NUMPY(cx, "stack", parts, rf_new_int(cx, -1)), shape);
    return RF_NUMPY(cx, "moveaxis", joined, from, to);
}

static rf_object *call_apply(rf_context *cx, const rf_call *call) {
    enum { FUNCTION, AXIS, ARRAY, EXTRAS };
    if (call->positional_count < EXTRAS)
        RF_REFUSE_AS(cx, TYPE,
                     "apply_along_axis() takes a function, an axis and an array, in that order");
    const rf_argument *given = call->arguments;
    rf_object *x = rf_as_array(cx, given[ARRAY].value);
    int axis = rf_to_axis(cx, given[AXIS].value, rf_ndim_of(cx, x)),
        count = call->argument_count - ARRAY;
    rf_argument *arguments = rf_arena_copy(cx->arena, given + ARRAY, (size_t)count * sizeof *given);
    rf_object *results = lines_of(cx, x, axis);
    for (int i = 0; i < results->count; i++) {
        arguments->value = results->items[i];
        results->items[i] =
            rf_snapshot(cx, rf_call_object(cx, given[FUNCTION].value, arguments, count));
    }
    return from_results(cx, x, axis, results);
}

/* Its two halves, for a program whose function is its own. */
static rf_object *call_half(rf_context *cx, const rf_call *call) {
    rf_object *x = rf_as_array(cx, call->arg[0]);
    int axis = rf_to_axis(cx, call->arg[1], rf_ndim_of(cx, x));
    return call->arg[2] ? from_results(cx, x, axis, rf_items_of(cx, call->arg[2]))
                        : lines_of(cx, x, axis);
}

const rf_function rf_line_functions[] = {
    {"apply_along_axis", NULL, RF_FUNCTION, call_apply, 0},
    {"lines_along", "arr axis", RF_FOR_PROGRAMS, call_half, 0},
    {"from_lines", "arr axis results", RF_FOR_PROGRAMS, call_half, 0},
    {0},
};
