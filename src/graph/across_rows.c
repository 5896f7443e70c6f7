/* Scans and reductions along axis 0. Every dtype is brought to one of a few accumulators here, and
 * statistics of the same array share them. */
#include "graph/intern.h"

#include <assert.h>
#include <math.h>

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

static int64_t kept_width(const rf_reduction *r) {
    int64_t width = 1;
    for (int axis = 1; axis < r->x->shape.ndim; axis++)
        if (r->kept & rf_axis(axis)) width *= r->x->shape.dim[axis];
    return width;
}

static rf_node *cell_count(rf_graph *g, const rf_reduction *r) {
    if (!r->shape.ndim) return rf_graph_int(g, 1);
    return rf_graph_map(g, RF_OP_MUL, r->shape.rows->length,
                        rf_graph_int(g, rf_shape_width(&r->shape)), NULL);
}

static rf_node *cell_of_each(rf_graph *g, const rf_reduction *r) {
    const rf_shape *shape = &r->x->shape;
    rf_node *cell = r->key ? rf_graph_view(g, r->key, shape->ndim, shape->dim, &(rf_view){0})
                           : rf_graph_full(g, shape, rf_graph_int(g, 0));
    if (r->key && r->key->shape.ndim > 1) cell = r->key;
    for (int axis = 1; axis < shape->ndim; axis++)
        if (r->kept & rf_axis(axis))
            cell = rf_graph_scale(g, cell, rf_graph_int(g, shape->dim[axis]),
                                  rf_graph_iota(g, shape, axis));
    return cell;
}

static rf_node *accumulate(rf_graph *g, const rf_reduction *r, rf_accumulator kind, rf_node *fed) {
    rf_cell_rule rule = RF_CELL_KEYED;
    if (!r->key && kept_width(r) == rf_shape_width(&fed->shape)) rule = RF_CELL_COLUMN;
    if (!r->key && kept_width(r) == 1) rule = RF_CELL_SINGLE;
    if (r->where)
        fed = rf_graph_map(g, RF_OP_WHERE, r->where, fed,
                           rf_graph_const(g, (rf_scalar){.dtype = fed->dtype}));
    rf_node *key = rule == RF_CELL_KEYED ? cell_of_each(g, r) : NULL;
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_ACCUMULATE,
                                        .dtype = RF_U64,
                                        .shape = fed->shape,
                                        .kind_of = kind,
                                        .cell_rule = rule,
                                        .args = (rf_node *[]){fed, cell_count(g, r), key},
                                        .arg_count = key ? 3 : 2});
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

rf_node *rf_graph_terms(rf_graph *g, const rf_reduction *r) {
    if (!r->key && !r->where) {
        int64_t from_each_row = rf_shape_width(&r->x->shape) / RF_MAX(kept_width(r), 1);
        return rf_graph_map(g, RF_OP_MUL, r->x->shape.rows->length, rf_graph_int(g, from_each_row),
                            NULL);
    }
    rf_node *yes = rf_graph_const(g, (rf_scalar){.dtype = RF_BOOL, .b8 = true});
    return rf_graph_reduce(g, &(rf_reduction){
                                  .what = RF_SUM,
                                  .x = r->where ? r->where : rf_graph_full(g, &r->x->shape, yes),
                                  .dtype = RF_I64,
                                  .kept = r->kept,
                                  .key = r->key,
                                  .keys_ascend = r->keys_ascend,
                                  .shape = r->shape,
                              });
}

static rf_node *finish(rf_graph *g, const rf_reduction *r, rf_node draft) {
    draft.kind = RF_NODE_FINISH;
    draft.statistic = r->what;
    draft.shape = r->shape;
    return rf_graph_intern(g, draft);
}

static rf_node *extreme(rf_graph *g, const rf_reduction *r) {
    rf_node *state = accumulate(g, r, RF_ACC_MAX, rf_graph_to_key(g, r->what, r->x));
    rf_node *key = finish(g, r, (rf_node){.dtype = RF_U64, RF_OPERANDS(state)});
    if (rf_dtype_is_float(r->x->dtype)) { /* whose key 0 is no number's */
        rf_scalar beaten = {.dtype = RF_F64, .f64 = r->what == RF_MIN ? INFINITY : -INFINITY};
        rf_node *least = rf_graph_cast(g, rf_graph_const(g, beaten), r->x->dtype);
        key = rf_graph_map(g, RF_OP_MAXIMUM, key, rf_graph_to_key(g, r->what, least), NULL);
    }
    return rf_graph_from_key(g, r->what, key, r->x->dtype);
}

rf_node *rf_graph_reduce(rf_graph *g, const rf_reduction *r) {
    assert(r->x->shape.ndim);
    if (r->what == RF_MIN || r->what == RF_MAX) return extreme(g, r);
    assert(rf_dtype_is_float(r->dtype) ||
           (r->what == RF_SUM && !rf_dtype_is_float(r->x->dtype) && r->dtype != RF_BOOL));
    rf_node *operands[4] = {accumulate_values(g, r)};
    int count = 1;
    if (r->what != RF_SUM) operands[count++] = rf_graph_terms(g, r);
    if (r->what == RF_VAR || r->what == RF_STD) {
        operands[count++] = accumulate_squares(g, r);
        operands[count++] = r->ddof ? r->ddof : rf_graph_int(g, 0);
    }
    rf_node *result =
        finish(g, r, (rf_node){.dtype = r->dtype, .args = operands, .arg_count = count});
    return r->initial ? rf_graph_map(g, RF_OP_ADD, result, r->initial, NULL) : result;
}

rf_node *rf_graph_count(rf_graph *g, rf_node *mask) {
    assert(mask->dtype == RF_BOOL);
    if (!mask->shape.ndim) return rf_graph_cast(g, mask, RF_I64);
    return rf_graph_reduce(g, &(rf_reduction){.what = RF_SUM, .x = mask, .dtype = RF_I64});
}
