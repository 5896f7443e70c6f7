/* src/lang/numpy/text/overloads.h: what NumPy's functions of numbers mean for strings, and how
 * those that sort are given keys in place of strings that are long. */
#ifndef RF_LANG_NUMPY_TEXT_OVERLOADS_H
#define RF_LANG_NUMPY_TEXT_OVERLOADS_H
#include "lang/object/call.h"

/* NULL if the function's own lowering is to serve. */
rf_object *rf_call_on_strings(rf_context *cx, const rf_function *function, const rf_call *call);
#endif
