/* How a program takes strings, records and times apart into arrays of numbers, and puts them
 * together. Whatever carries numbers can then carry them. records_of() is in records.c. */
#include "lang/lower/calendar.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

#include <inttypes.h>

static rf_object *call_leaf(rf_context *cx, const rf_call *call) {
    const rf_composite *x = rf_as_composite(cx, call->arg[0]);
    int64_t index = rf_to_computed_integer(cx, call->arg[1], "the number of a leaf");
    int count = x ? rf_leaf_count(x->type) : 1;
    if (index < 0 || index >= count)
        RF_REFUSE(cx, "there is no leaf %" PRId64 " in an array that has %d", index, count);
    return rf_new_array(cx, x ? rf_leaf_node(cx, x, (int)index) : rf_to_node(cx, call->arg[0]));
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

static rf_object *call_times_of(rf_context *cx, const rf_call *call) {
    rf_node *seconds = rf_cast(cx, rf_to_node(cx, call->arg[0]), RF_F64);
    const char *name = rf_to_text(cx, call->arg[1], "calendar");
    rf_composite *times = rf_composite_of_leaf(cx, rf_type_of_numbers(cx, RF_F64), seconds);
    times->calendar = rf_calendar_named(name);
    if (!times->calendar) RF_REFUSE(cx, "the calendar '%s' is not supported", name);
    return rf_new_composite(cx, times);
}

const rf_function rf_leaf_functions[] = {
    {"leaf", "x index", RF_FOR_PROGRAMS, call_leaf, 0},
    {"strings_of", "bytes variable? text?", RF_FOR_PROGRAMS, call_strings_of, 0},
    {"times_of", "seconds calendar", RF_FOR_PROGRAMS, call_times_of, 0},
    {0},
};
