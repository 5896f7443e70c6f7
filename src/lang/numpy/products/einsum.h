/* src/lang/numpy/products/einsum.h: numpy.einsum: one multiplication along all the subscripts, and
 * one sum. Where two operands make a matrix product that is worth tiling, they are reshaped into
 * that. */
#ifndef RF_LANG_NUMPY_EINSUM_H
#define RF_LANG_NUMPY_EINSUM_H
#include "lang/object/call.h"

rf_object *rf_call_einsum(rf_context *cx, const rf_call *call);
#endif
