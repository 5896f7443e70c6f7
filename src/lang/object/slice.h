/* src/lang/object/slice.h: Python's start:stop:step. A NULL slice takes everything. */
#ifndef RF_LANG_OBJECT_SLICE_H
#define RF_LANG_OBJECT_SLICE_H
#include "lang/object/object.h"

/* The indices that a slice picks from a list, or a later axis, of that length. */
rf_py_range rf_compute_slice(rf_context *cx, const rf_object *slice, int64_t length);
/* x[slice]. The bounds may depend on the data. */
rf_node *rf_slice_rows(rf_context *cx, rf_node *x, const rf_object *slice);
/* x without its first `head` rows and its last `tail`. Equal trims in all share a row set. */
rf_node *rf_trim_rows(rf_context *cx, rf_node *x, int64_t head, int64_t tail);
#endif
