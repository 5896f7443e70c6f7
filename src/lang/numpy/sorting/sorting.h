/* src/lang/numpy/sorting/sorting.h: sort(), argsort(), lexsort() and topk(). */
#ifndef RF_LANG_NUMPY_SORTING_H
#define RF_LANG_NUMPY_SORTING_H
#include "lang/object/call.h"

/* For a call that starts (x, k, axis). */
rf_object *rf_topk(rf_context *cx, const rf_call *call);
#endif
