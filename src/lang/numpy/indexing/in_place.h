/* src/lang/numpy/indexing/in_place.h: NumPy's functions that change an argument. */
#ifndef RF_LANG_NUMPY_IN_PLACE_H
#define RF_LANG_NUMPY_IN_PLACE_H
#include "lang/object/object.h"

/* The function `ufunc.at`, as in add.at, or NULL if that FUNCTION has none. */
rf_object *rf_ufunc_at(rf_context *cx, const rf_object *ufunc);
#endif
