/* src/lang/numpy/ufuncs/methods.h: what follows the dot in add.reduce and the like. The object of
 * each method is the element-wise function. */
#ifndef RF_LANG_NUMPY_UFUNCS_METHODS_H
#define RF_LANG_NUMPY_UFUNCS_METHODS_H
#include "lang/object/call.h"

/* The method of that name, or NULL if that FUNCTION has none. */
rf_object *rf_ufunc_method(rf_context *cx, const rf_object *ufunc, const char *name);
/* NumPy's ufuncs are known by their parameters, and 0 stands for any other function. */
int rf_ufunc_operand_count(const rf_function *function);
#endif
