/* src/lang/numpy/creation/blank.h: zeros() of strings and records. */
#ifndef RF_LANG_NUMPY_BLANK_H
#define RF_LANG_NUMPY_BLANK_H
#include "lang/object/object.h"

/* Every number is 0, and every string is empty. */
rf_object *rf_blank_composite(rf_context *cx, const rf_shape *shape, const rf_type *type);
#endif
