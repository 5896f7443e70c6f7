/* How a program takes strings, records and times apart into arrays of numbers, and puts them
 * together. Whatever carries numbers can then carry them. records_of() is in records.c. */
#include "lang/lower/shape.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/times.h"
#include "lang/object/types.h"
#include "lang/strings/functions.h"

#include <inttypes.h>

static int read_leaf_number(rf_context *cx, const rf_composite *x, rf_object *given) {
    int64_t index = rf_to_computed_integer(cx, given, "the number of a leaf");
    int count = x ? rf_leaf_count(x->type) : 1;
    if (index < 0 || index >= count)
        RF_REFUSE(cx, "there is no leaf %" PRId64 " in an array that has %d", index, count);
    return (int)index;
}

/* If the caller takes them, strings of uneven length come as their bytes end to end, and their
 * lengths. */
static rf_object *call_leaf(rf_context *cx, const rf_call *call) {
    const rf_composite *x = rf_as_composite(cx, call->arg[0]);
    int index = read_leaf_number(cx, x, call->arg[1]);
    rf_strings s =
        x && rf_to_flag(cx, call->arg[2], false) ? rf_coded_leaf(cx, x, index) : (rf_strings){0};
    if (s.dictionary)
        return rf_new_pair(cx, rf_new_array(cx, rf_rows_of_strings(cx, s).values),
                           rf_new_ndarray(cx, rf_string_sizes(cx, s)));
    return rf_new_array(cx, x ? rf_leaf_node(cx, x, index) : rf_to_node(cx, call->arg[0]));
}

static rf_object *call_padded_width(rf_context *cx, const rf_call *call) {
    const rf_composite *x = rf_as_composite(cx, call->arg[0]);
    int index = read_leaf_number(cx, x, call->arg[1]);
    const rf_ragged *dictionary = x ? rf_coded_leaf(cx, x, index).dictionary : NULL;
    if (!dictionary) RF_REFUSE(cx, "padded_width() takes a leaf of strings of uneven length");
    rf_reduction longest = {.what = RF_MAX, .x = dictionary->lengths, .dtype = RF_I64};
    return rf_new_array(cx, rf_flatten(cx, rf_graph_reduce(cx->g, &longest)));
}

static rf_object *call_strings_of(rf_context *cx, const rf_call *call) {
    enum { BYTES, VARIABLE, TEXT };
    rf_node *bytes = rf_to_node(cx, call->arg[BYTES]);
    int64_t width = bytes->shape.ndim > 1 ? bytes->shape.dim[bytes->shape.ndim - 1] : 0;
    if (bytes->dtype != RF_U8 || !width)
        RF_REFUSE(cx, "strings_of() takes uint8 with at least one byte along a later axis, not %s",
                  rf_describe(cx, call->arg[BYTES]));
    const rf_type *type =
        rf_type_of_strings(cx, rf_to_flag(cx, call->arg[VARIABLE], false) ? 0 : width);
    if (rf_to_flag(cx, call->arg[TEXT], false)) type = rf_type_as_text(cx, type);
    return rf_new_composite(cx, rf_composite_of_leaf(cx, type, bytes));
}

static rf_object *call_uneven_strings_of(rf_context *cx, const rf_call *call) {
    enum { BYTES, LENGTHS, TEXT };
    rf_node *bytes = rf_to_node(cx, call->arg[BYTES]),
            *lengths = rf_to_node(cx, call->arg[LENGTHS]);
    if (bytes->dtype != RF_U8 || bytes->shape.ndim != 1 || !rf_dtype_is_integer(lengths->dtype))
        RF_REFUSE(cx, "uneven_strings_of() takes uint8 with one axis, and integers");
    const rf_type *type = rf_type_of_strings(cx, 0);
    if (rf_to_flag(cx, call->arg[TEXT], false)) type = rf_type_as_text(cx, type);
    rf_ragged rows = rf_ragged_from_given_lengths(cx, bytes, rf_flatten(cx, lengths));
    return rf_new_composite(
        cx, rf_composite_of_strings(cx, type, rf_strings_of_rows(cx, rows, &lengths->shape)));
}

static rf_object *call_are_uneven(rf_context *cx, const rf_call *call) {
    int64_t given[3];
    for (int i = 0; i < 3; i++) given[i] = rf_to_computed_integer(cx, call->arg[i], "a size");
    return rf_new_bool(cx, rf_lengths_are_uneven(cx, (double)given[0], (double)given[1], given[2]));
}

static rf_object *call_times_of(rf_context *cx, const rf_call *call) {
    rf_node *seconds = rf_cast(cx, rf_to_node(cx, call->arg[0]), RF_F64);
    const char *name = rf_to_text(cx, call->arg[1], "calendar");
    rf_calendar calendar = rf_calendar_named(name);
    if (!calendar) RF_REFUSE(cx, "the calendar '%s' is not supported", name);
    const rf_type *type = rf_type_of_times(cx, rf_decoded_in(calendar));
    return rf_new_composite(cx, rf_composite_of_leaf(cx, type, seconds));
}

const rf_function rf_leaf_functions[] = {
    {"leaf", "x index uneven?", RF_FOR_PROGRAMS, call_leaf, 0},
    {"padded_width", "x index", RF_FOR_PROGRAMS, call_padded_width, 0},
    {"strings_of", "bytes variable? text?", RF_FOR_PROGRAMS, call_strings_of, 0},
    {"uneven_strings_of", "bytes lengths text?", RF_FOR_PROGRAMS, call_uneven_strings_of, 0},
    {"are_uneven", "count bytes longest", RF_FOR_PROGRAMS, call_are_uneven, 0},
    {"times_of", "seconds calendar", RF_FOR_PROGRAMS, call_times_of, 0},
    {0},
};
