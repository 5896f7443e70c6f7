/* src/lang/object/provenance.h: stored numbers keep their meaning when they get another shape or
 * are concatenated. This follows which inputs an array's numbers are stored in. */
#ifndef RF_LANG_OBJECT_PROVENANCE_H
#define RF_LANG_OBJECT_PROVENANCE_H
#include "lang/object/composite.h"

/* The inputs whose stored numbers one leaf holds; none if it was computed. x is any object. */
rf_input_leaves rf_inputs_of(rf_context *cx, rf_object *x, int leaf);
rf_input_leaves rf_inputs_of_leaf(rf_context *cx, const rf_composite *x, int leaf);

/* Returns `result`, a new array that has the elements of `from` in another shape. */
rf_object *rf_reshaped(rf_context *cx, rf_object *result, rf_object *from);
/* Returns `result`, a new array that has the numbers of `from`, which is any object, cast. */
rf_object *rf_converted(rf_context *cx, rf_object *result, rf_object *from);
/* Returns `result`, a new array that concatenates the parts. Raises if their numbers stand for
 * different things, unless they are different variables that lie side by side, and not
 * `end_to_end`. */
rf_object *rf_concatenated(rf_context *cx, rf_object *result, rf_object *const *parts, int count,
                           bool end_to_end);
/* The same check, for two arrays of numbers end to end, and for nested lists that become one array.
 */
void rf_check_joinable(rf_context *cx, rf_object *first, rf_object *second);
void rf_check_stackable(rf_context *cx, rf_object *list);
/* What `part`, which indexing took from `whole`, keeps of that one's provenance. Accepts NULL. */
const rf_provenance *rf_provenance_of_part(rf_context *cx, const rf_provenance *provenance,
                                           const rf_node *whole, const rf_node *part);
#endif
