/* src/lang/numpy/operators/time_operators.h: the operators on times and durations. They give
 * NumPy's types and values, except that what overflows fails the run. */
#ifndef RF_LANG_NUMPY_TIME_OPERATORS_H
#define RF_LANG_NUMPY_TIME_OPERATORS_H
#include "lang/common/operator.h"
#include "lang/object/object.h"

/* One operand has times (object/times.h). With a unary operator, b is NULL. */
rf_object *rf_time_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
/* a op= b, for an array of times. It returns what the name stands for from then on. */
rf_object *rf_time_operate_in_place(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
#endif
