/* src/lang/numpy/random/parameters.h: what the distributions share: their parameters, which are
 * numbers or arrays, and the shape of a draw. */
#ifndef RF_LANG_NUMPY_RANDOM_PARAMETERS_H
#define RF_LANG_NUMPY_RANDOM_PARAMETERS_H
#include "lang/object/object.h"

/* As float64. */
rf_node *rf_real_parameter(rf_context *cx, rf_object *given, int fallback);
/* As int64. Counts are often stored as floats, so whole ones are taken too. */
rf_node *rf_trial_count(rf_context *cx, rf_node *n);

/* x, unless `ok` fails. `rule` says what x must be. */
rf_node *rf_checked_parameter(rf_context *cx, rf_node *x, rf_node *ok, const char *rule);
/* As in NumPy, a NaN passes, and gives NaN. */
rf_node *rf_not_negative(rf_context *cx, rf_node *x, const char *name);
/* Whether x is from `least` to `most`. */
rf_node *rf_is_within(rf_context *cx, rf_node *x, double least, double most);

/* The shape of a draw, which is that of its parameters if it has no size. Broadcasts them to it. */
rf_shape rf_draw_shape(rf_context *cx, rf_object *size, rf_node **parameters, int count);
/* One number is Python's, as in NumPy. */
rf_object *rf_drawn(rf_context *cx, rf_node *x, const rf_object *size);
#endif
