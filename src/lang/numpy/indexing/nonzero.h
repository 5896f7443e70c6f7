/* src/lang/numpy/indexing/nonzero.h: the positions of the elements that are true. */
#ifndef RF_LANG_NUMPY_NONZERO_H
#define RF_LANG_NUMPY_NONZERO_H
#include "lang/object/object.h"

/* NumPy's nonzero(): a tuple with an index for each axis. */
rf_object *rf_nonzero(rf_context *cx, rf_object *array);
#endif
