/* src/lang/lower/quantile_methods.h: which two ranks make a quantile and how, by each of NumPy's
 * methods. Every step rounds as NumPy's does. Operands are scalars or of one shape. */
#ifndef RF_LANG_LOWER_QUANTILE_METHODS_H
#define RF_LANG_LOWER_QUANTILE_METHODS_H
#include "lang/lower/context.h"

typedef struct rf_quantile_method rf_quantile_method;
/* Refuses a name that NumPy lacks. */
const rf_quantile_method *rf_quantile_method_named(rf_context *cx, const char *name);

typedef struct {
    /* int64, from 0 to n - 1, or 0 if n is 0. The second is the first or the next; it is NULL if
     * the quantile is always one of the values. */
    rf_node *ranks[2];
    rf_node *weight; /* of the second, in q's dtype; NULL for a median */
} rf_quantile_place;

/* Among n (int64) values. */
rf_quantile_place rf_place_quantile(rf_context *cx, const rf_quantile_method *method, rf_node *n,
                                    rf_node *q);
rf_quantile_place rf_place_median(rf_context *cx, rf_node *n);

/* The quantile, from the values of its ranks. A Python number as q is weak, as in NumPy. */
rf_node *rf_quantile_between(rf_context *cx, const rf_quantile_place *place,
                             rf_node *const values[2], bool q_is_weak);
/* The same in exact ticks, from the keys of times (ticks.h). */
rf_node *rf_time_between(rf_context *cx, const rf_quantile_place *place, rf_node *const keys[2],
                         bool is_duration);
#endif
