/* Scans and reductions along axis 0. Every dtype is brought to one of a few accumulators here, and
 * statistics of the same array share them. */
#include "graph/intern.h"

#include <assert.h>

static rf_node *widen_float16(rf_graph *g, rf_node *x) {
    return x->dtype == RF_F16 ? rf_graph_cast(g, x, RF_F32) : x;
}

rf_node *rf_graph_scan(rf_graph *g, rf_statistic what, rf_node *x, rf_dtype dtype, bool exclusive) {
    assert(x->shape.ndim && what <= RF_MAX);
    rf_node draft = {.kind = RF_NODE_SCAN, .shape = x->shape, RF_OPERANDS(x)};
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

static rf_node *accumulate(rf_graph *g, const rf_reduction *r, rf_accumulator kind, rf_node *fed) {
    rf_cell_rule rule = r->cell_rule;
    if (rule == RF_CELL_COLUMN && rf_shape_width(&fed->shape) == 1) rule = RF_CELL_SINGLE;
    rf_node *cells = rf_graph_int(g, rule == RF_CELL_COLUMN ? rf_shape_width(&fed->shape) : 1);
    if (rule == RF_CELL_KEYED) {
        assert(r->key->dtype == RF_I64 && rf_shape_equal(&r->key->shape, &fed->shape));
        cells = rf_graph_map(g, RF_OP_MUL, r->shape.ndim ? r->shape.rows->length : cells,
                             rf_graph_int(g, rf_shape_width(&r->shape)), NULL);
    }
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_ACCUMULATE,
                                        .dtype = RF_U64,
                                        .shape = fed->shape,
                                        .kind_of = kind,
                                        .cell_rule = rule,
                                        .args = (rf_node *[]){fed, cells, r->key},
                                        .arg_count = rule == RF_CELL_KEYED ? 3 : 2});
}

static rf_node *accumulate_values(rf_graph *g, const rf_reduction *r) {
    rf_node *x = widen_float16(g, r->x);
    switch (x->dtype) {
    case RF_BOOL: return accumulate(g, r, RF_ACC_COUNT, x);
    case RF_U64: return accumulate(g, r, RF_ACC_UNSIGNED, x);
    case RF_F32: return accumulate(g, r, RF_ACC_FLOAT32, rf_graph_cast(g, x, RF_F64));
    case RF_F64: return accumulate(g, r, RF_ACC_FLOAT64, x);
    default: return accumulate(g, r, RF_ACC_SIGNED, rf_graph_cast(g, x, RF_I64));
    }
}

static rf_node *square_as(rf_graph *g, rf_node *x, rf_dtype dtype) {
    x = rf_graph_cast(g, x, dtype);
    return rf_graph_map(g, RF_OP_MUL, x, x, NULL);
}

/* Types of up to 32 bits square exactly in 64; the accumulator itself squares the wider ones. */
static rf_node *accumulate_squares(rf_graph *g, const rf_reduction *r) {
    rf_node *x = widen_float16(g, r->x);
    switch (x->dtype) {
    case RF_BOOL: return accumulate_values(g, r);
    case RF_F32: return accumulate(g, r, RF_ACC_FLOAT32_SQUARED, square_as(g, x, RF_F64));
    case RF_F64: return accumulate(g, r, RF_ACC_FLOAT64_SQUARE, x);
    case RF_I64:
    case RF_U64:
        x = rf_graph_cast(g, rf_graph_map(g, RF_OP_ABS, x, NULL, NULL), RF_U64);
        return accumulate(g, r, RF_ACC_UNSIGNED_SQUARE, x);
    default: return accumulate(g, r, RF_ACC_UNSIGNED, square_as(g, x, RF_U64));
    }
}

static rf_node *terms_in_each_cell(rf_graph *g, const rf_reduction *r) {
    assert(r->cell_rule != RF_CELL_KEYED);
    int64_t from_each_row = r->cell_rule == RF_CELL_COLUMN ? 1 : rf_shape_width(&r->x->shape);
    return rf_graph_map(g, RF_OP_MUL, r->x->shape.rows->length, rf_graph_int(g, from_each_row),
                        NULL);
}

static rf_node *finish(rf_graph *g, const rf_reduction *r, rf_node draft) {
    draft.kind = RF_NODE_FINISH;
    draft.statistic = r->what;
    draft.shape = r->shape;
    return rf_graph_intern(g, draft);
}

static rf_node *extreme(rf_graph *g, const rf_reduction *r) {
    const char *message = r->what == RF_MIN ? "cannot take the minimum of an empty array"
                                            : "cannot take the maximum of an empty array";
    rf_node *terms = terms_in_each_cell(g, r);
    if (!r->may_be_empty) {
        if (rf_node_is_int(terms, 0)) rf_raise(g->arena, RF_ERR_DATA, g->at, "%s", message);
        rf_node *any = rf_graph_map(g, RF_OP_LT, rf_graph_int(g, 0), terms, NULL);
        terms = rf_graph_check(g, terms, any, message, NULL, NULL);
    }
    rf_node *state = accumulate(g, r, RF_ACC_MAX, rf_graph_to_key(g, r->what, r->x));
    rf_node *key = finish(g, r, (rf_node){.dtype = RF_U64, RF_OPERANDS(state, terms)});
    return rf_graph_from_key(g, r->what, key, r->x->dtype);
}

rf_node *rf_graph_reduce(rf_graph *g, const rf_reduction *r) {
    assert(r->x->shape.ndim);
    if (r->what == RF_MIN || r->what == RF_MAX) return extreme(g, r);
    assert(rf_dtype_is_float(r->dtype) ||
           (r->what == RF_SUM && !rf_dtype_is_float(r->x->dtype) && r->dtype != RF_BOOL));
    rf_node *operands[4] = {accumulate_values(g, r)};
    int count = 1;
    if (r->what != RF_SUM) operands[count++] = terms_in_each_cell(g, r);
    if (r->what == RF_VAR || r->what == RF_STD) {
        operands[count++] = accumulate_squares(g, r);
        operands[count++] = r->ddof ? r->ddof : rf_graph_int(g, 0);
    }
    return finish(g, r, (rf_node){.dtype = r->dtype, .args = operands, .arg_count = count});
}

rf_node *rf_graph_count(rf_graph *g, rf_node *mask) {
    assert(mask->dtype == RF_BOOL);
    if (!mask->shape.ndim) return rf_graph_cast(g, mask, RF_I64);
    return rf_graph_reduce(g, &(rf_reduction){.what = RF_SUM, .x = mask, .dtype = RF_I64});
}
