/* src/lang/numpy/derived/indexers.h: the objects of NumPy that are there to be indexed. Each is an
 * INSTANCE, whose `axis` is one of these variants. */
#ifndef RF_LANG_NUMPY_INDEXERS_H
#define RF_LANG_NUMPY_INDEXERS_H
#include "lang/object/protocol.h"

enum { RF_R_, RF_C_, RF_MGRID, RF_OGRID, RF_S_ };
extern const rf_protocol rf_indexer_protocol;

/* x.flat, for an array or a dataset. */
rf_object *rf_new_flat(rf_context *cx, rf_object *x);
#endif
