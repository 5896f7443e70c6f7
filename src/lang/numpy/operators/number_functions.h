/* src/lang/numpy/operators/number_functions.h: Python's int(), abs() and round() of a NUMBER, which
 * may depend on the data. Each gives a NUMBER with Python's value and type. */
#ifndef RF_LANG_NUMPY_NUMBER_FUNCTIONS_H
#define RF_LANG_NUMPY_NUMBER_FUNCTIONS_H
#include "lang/object/object.h"

rf_object *rf_number_to_int(rf_context *cx, rf_object *x);
rf_object *rf_number_abs(rf_context *cx, rf_object *x);
/* With `digits` NULL, an int. Unlike NumPy, which scales x first, this rounds x's exact value. */
rf_object *rf_number_round(rf_context *cx, rf_object *x, rf_object *digits);
#endif
