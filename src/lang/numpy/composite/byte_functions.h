/* src/lang/numpy/composite/byte_functions.h: what hash64() of any array shares. */
#ifndef RF_LANG_NUMPY_BYTE_FUNCTIONS_H
#define RF_LANG_NUMPY_BYTE_FUNCTIONS_H
#include "lang/object/object.h"

/* seed=, which may be NULL, as uint64: a scalar, or an array of the hashes' shape. */
rf_node *rf_read_hash_seed(rf_context *cx, rf_object *seed, const rf_shape *shape);
#endif
