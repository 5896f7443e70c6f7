/* src/lang/numpy/ragged/reduceat.h: ufunc.reduceat, which reduces the rows of a ragged array. */
#ifndef RF_LANG_NUMPY_RAGGED_REDUCEAT_H
#define RF_LANG_NUMPY_RAGGED_REDUCEAT_H
#include "lang/object/object.h"

/* That method of a FUNCTION, or NULL if it has none. */
rf_object *rf_ufunc_reduceat(rf_context *cx, const rf_object *ufunc);
#endif
