/* src/lang/numpy/products/cross.h: numpy.cross, which rounds and wraps as its element-wise
 * operations do. */
#ifndef RF_LANG_NUMPY_CROSS_H
#define RF_LANG_NUMPY_CROSS_H
#include "lang/object/call.h"

rf_object *rf_call_cross(rf_context *cx, const rf_call *call);
#endif
