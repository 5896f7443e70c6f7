/* src/lang/numpy/operators/operators.h: Python's operators. On arrays they mean what they do in
 * NumPy; between Python's own values, what they do in Python. */
#ifndef RF_LANG_NUMPY_OPERATORS_H
#define RF_LANG_NUMPY_OPERATORS_H
#include "lang/common/operator.h"
#include "lang/object/object.h"

/* On any objects. With a unary operator, b is NULL. It refuses `and` and `or`, which decide
 * whether their right side is evaluated at all. */
rf_object *rf_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
/* a op= b. It changes an array, and gives the object that the name stands for from then on. */
rf_object *rf_operate_in_place(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);

/* As NumPy's ufunc, whatever the objects are. */
rf_node *rf_array_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);
/* Between NUMBERs. */
rf_object *rf_number_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b);

#endif
