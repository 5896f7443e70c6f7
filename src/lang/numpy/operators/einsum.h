/* src/lang/numpy/operators/einsum.h: einsum(), as one broadcast multiplication fused with a sum. */
#ifndef RF_LANG_NUMPY_EINSUM_H
#define RF_LANG_NUMPY_EINSUM_H
#include "lang/object/call.h"

/* Its arguments are the subscripts, and then the operands. */
rf_object *rf_call_einsum(rf_context *cx, const rf_call *call);
#endif
