/* src/lang/numpy/common/along.h: works along one axis of any array, as a job would by indexing. */
#ifndef RF_LANG_NUMPY_ALONG_H
#define RF_LANG_NUMPY_ALONG_H
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"

/* x if it is an array or a dataset, and otherwise asarray(x). */
rf_object *rf_as_array(rf_context *cx, rf_object *x);
/* A new array of x's numbers, converted. */
static inline rf_object *rf_with_dtype(rf_context *cx, rf_object *x, rf_dtype dtype) {
    return rf_new_array(cx, rf_to_node_as(cx, x, dtype));
}
/* Of anything that rf_as_array takes. */
int rf_ndim_of(rf_context *cx, rf_object *x);
rf_node *rf_length_along(rf_context *cx, rf_object *x, int axis);

/* start:stop, either of which may be NULL. */
rf_object *rf_new_slice(rf_context *cx, rf_object *start, rf_object *stop);
/* x[:, :, start:stop] */
static inline rf_object *rf_slice_along(rf_context *cx, rf_object *x, int axis, rf_object *start,
                                        rf_object *stop) {
    return rf_index_along(cx, x, axis, rf_new_slice(cx, start, stop));
}
/* x[None, ..., None], with that many new axes on each side. */
rf_object *rf_with_new_axes(rf_context *cx, rf_object *x, int before, int after);

/* x's shape as a tuple, with `length` for that of the axis. */
rf_object *rf_shape_with(rf_context *cx, rf_object *x, int axis, rf_node *length);
/* Numbers with the axis cut into blocks of `size`, which lie along a new axis after it. The last
 * block is filled up with `filler`. */
rf_object *rf_in_blocks(rf_context *cx, rf_object *x, int axis, int64_t size, rf_object *filler);
/* x with the axis and the one after it made one. */
rf_object *rf_join_blocks(rf_context *cx, rf_object *x, int axis);
#endif
