/* Scans along axis 0. */
#include "graph/chunking.h"
#include "graph/move.h"

#include <assert.h>

static rf_node *widen_float16(rf_graph *g, rf_node *x) {
    return x->dtype == RF_F16 ? rf_graph_cast(g, x, RF_F32) : x;
}

/* That of a scan's running totals, for one element of a row. */
static int64_t state_bytes(const rf_node *scan) {
    enum { COPIES = 16 }; /* a batch is cut into stretches, each with a total of its own */
    if (!rf_dtype_is_float(scan->dtype)) return COPIES * (int64_t)8 * 2;
    return COPIES * (int64_t)8 *
           rf_acc_words(scan->args[0]->dtype == RF_F64 ? RF_ACC_FLOAT64 : RF_ACC_FLOAT32);
}

static bool may_overflow(const rf_node *scan) {
    if (scan->combine != RF_COMBINE_ADD || rf_dtype_is_float(scan->dtype)) return false;
    int64_t rows = rf_rows_at_most(scan->shape.rows);
    return rf_dtype_size(scan->args[0]->dtype) == 8 || rf_dtype_size(scan->dtype) < 8 ||
           rows == RF_UNKNOWN || rows > INT32_MAX;
}

/* In strips, it starts afresh with each. */
static rf_node *make_scan(rf_graph *g, rf_node draft) {
    rf_strip_needs needs = {RF_ROW_BY_ROW, .series_bytes = state_bytes(&draft)};
    const rf_strips *s = rf_strips_for(g, draft.args[0], needs);
    if (!s || (!rf_strips_name_rows(s, &draft.check_message) && may_overflow(&draft)))
        return rf_graph_intern(g, draft);
    rf_node *x = rf_to_strips(g, s, draft.args[0]);
    rf_node *within = may_overflow(&draft) ? rf_strips_within(g, s, ~0U) : NULL;
    rf_node *row = rf_strips_row_numbers(g, s);
    rf_node *resets = rf_graph_map(g, RF_OP_LE, row, rf_graph_int(g, 0), NULL);
    if (draft.arg_count > 1)
        resets = rf_graph_map(g, RF_OP_OR, resets, rf_strips_column(g, s, draft.args[1]), NULL);
    draft.shape = x->shape;
    draft.args = (rf_node *[]){within ? rf_graph_zero_unless(g, within, x) : x, resets};
    draft.arg_count = 2;
    return rf_from_strips(g, s, rf_graph_intern(g, draft), &s->shape, 0);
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
        return make_scan(g, draft);
    }
    draft.args[0] = rf_graph_to_key(g, what, x);
    draft.dtype = RF_U64;
    draft.combine = RF_COMBINE_MAX;
    return rf_graph_from_key(g, what, make_scan(g, draft), x->dtype);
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
