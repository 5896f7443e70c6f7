/* src/lang/object/str_arrays.h: str() of arrays, groups and datasets. */
#ifndef RF_LANG_OBJECT_STR_ARRAYS_H
#define RF_LANG_OBJECT_STR_ARRAYS_H
#include "lang/object/object.h"

/* Of an array with axes, or one time. A large one shows only the ends of each axis, and only those
 * are kept. */
rf_object *rf_format_elements(rf_context *cx, rf_object *x);
/* Of a GROUP or DATASET, in h5py's words. */
rf_object *rf_format_member(rf_context *cx, rf_object *x);
#endif
