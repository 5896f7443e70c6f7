/* src/lang/numpy/manipulation/concatenate.h: concatenate() and its kin, for arrays of any size and
 * type. */
#ifndef RF_LANG_NUMPY_CONCATENATE_H
#define RF_LANG_NUMPY_CONCATENATE_H
#include "lang/object/call.h"

/* NumPy's concatenate, with its promotion. `name` is the function that the job called. */
rf_object *rf_concatenate(rf_context *cx, const char *name, rf_object *const *arrays, int count,
                          int axis);
/* The same for arrays of one dtype, whose shapes agree. */
rf_node *rf_concatenate_along(rf_context *cx, rf_node **parts, int count, int axis);

extern const rf_function rf_concatenate_functions[];
#endif
