/* Scans along axis 0. */
#include "graph/intern.h"

#include <assert.h>

static rf_node *widen_float16(rf_graph *g, rf_node *x) {
    return x->dtype == RF_F16 ? rf_graph_cast(g, x, RF_F32) : x;
}

rf_node *rf_graph_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_dtype dtype, bool exclusive) {
    return rf_graph_segmented_scan(g, what, x, NULL, dtype, exclusive);
}

rf_node *rf_graph_segmented_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_node *resets,
                                 rf_dtype dtype, bool exclusive) {
    assert(x->shape.ndim && what <= RF_MAX);
    rf_node draft = {.kind = RF_NODE_SCAN, .shape = x->shape, RF_OPERANDS(x, resets)};
    if (!resets) draft.arg_count = 1;
    if (what == RF_SUM) {
        assert(rf_dtype_is_float(x->dtype) == rf_dtype_is_float(dtype) && dtype != RF_BOOL);
        draft.args[0] = widen_float16(g, x);
        draft.dtype = dtype;
        draft.exclusive = exclusive;
        return rf_graph_intern(g, draft);
    }
    draft.args[0] = rf_graph_to_key(g, what, x);
    draft.dtype = RF_U64;
    draft.combine = RF_COMBINE_MAX;
    return rf_graph_from_key(g, what, rf_graph_intern(g, draft), x->dtype);
}

rf_node *rf_graph_hash_scan(rf_graph *g, rf_node *x, rf_node *is_last, rf_node *seed) {
    assert(rf_shape_width(&x->shape) && is_last->shape.rows == x->shape.rows);
    assert(seed->kind == RF_NODE_CONST || rf_shape_equal(&seed->shape, &is_last->shape));
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_SCAN,
                                        .dtype = RF_U64,
                                        .shape = is_last->shape,
                                        .combine = RF_COMBINE_HASH,
                                        RF_OPERANDS(x, is_last, seed)});
}
