/* src/lang/object/assignment.h: what an array is after x[index] = value, with NumPy's broadcasting
 * and casting. Nothing is changed here; views.h does that. */
#ifndef RF_LANG_OBJECT_ASSIGNMENT_H
#define RF_LANG_OBJECT_ASSIGNMENT_H
#include "lang/object/object.h"

/* x is an ARRAY or a COMPOSITE, whose index may name fields. */
rf_object *rf_assigned(rf_context *cx, rf_object *x, rf_object *index, rf_object *value);
/* The numbers that assigning `value` puts into an array of that dtype. */
rf_node *rf_assigned_numbers(rf_context *cx, rf_object *value, rf_dtype dtype);
#endif
