/* src/lang/object/times.h: arrays of times and durations, which are composites with one leaf. All
 * work on them is done on their int64 ticks (lower/ticks.h). One time is a composite with no axes.
 *
 * To use times as keys, give the arrays that are to be compared to rf_unify_times, and then each to
 * rf_to_sortable (numpy/sorting/sort_keys.h). */
#ifndef RF_LANG_OBJECT_TIMES_H
#define RF_LANG_OBJECT_TIMES_H
#include "lang/lower/ticks.h"
#include "lang/object/composite.h"

const rf_type *rf_type_of_times(rf_context *cx, rf_time_type time);
/* From a dtype such as "datetime64[s]" or np.timedelta64. False for any other object, or NULL. */
bool rf_try_time_type(rf_context *cx, rf_object *dtype, rf_time_type *out);

/* The type of an array or a dataset of times or durations, and otherwise NULL, as for NULL. */
const rf_time_type *rf_time_type_of(const rf_object *x);
/* Whether x is such an array, or a list that has one at any depth. */
bool rf_has_times(rf_context *cx, const rf_object *x);

/* From an x that rf_has_times. */
rf_times rf_to_times(rf_context *cx, rf_object *x);
rf_object *rf_new_times(rf_context *cx, rf_times x);

/* asarray(x, type), for times, strings, numbers, None, and lists of these. A type with no unit
 * takes that of x. */
rf_times rf_cast_to_times(rf_context *cx, rf_object *x, rf_time_type type);
/* The same as a leaf of an array of that type, for a value that is assigned to it or fills it. */
rf_node *rf_time_leaf(rf_context *cx, rf_object *value, rf_time_type type);

/* If any of the objects has times, makes them all arrays of one type and returns true. Strings are
 * read as times, integers go with durations, and NULLs stay. `what` does this, for messages:
 * "where()". */
bool rf_unify_times(rf_context *cx, rf_object **objects, int count, const char *what);
/* A duration in the ticks of `times`, rounded down, as a tolerance or a window needs it. */
rf_node *rf_duration_in(rf_context *cx, rf_object *duration, rf_time_type times, const char *what);

/* The leaf for what a dataset of any type, or of none, holds. Times may be stored in another unit.
 */
rf_node *rf_times_as_read(rf_context *cx, const rf_type *type, rf_node *stored);
#endif
