/* src/lang/numpy/ufuncs/at.h: ufunc.at(), which applies a function once for each time that an index
 * names an element. */
#ifndef RF_LANG_NUMPY_UFUNCS_AT_H
#define RF_LANG_NUMPY_UFUNCS_AT_H
#include "lang/object/call.h"

/* Its parameters are "ufunc a indices", and then "b" for a function of two. */
rf_object *rf_call_at(rf_context *cx, const rf_call *call);
#endif
