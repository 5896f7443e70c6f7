/* Brings the terms of every dtype to one of a few accumulators. */
#include "graph/accumulators.h"

rf_node *rf_reduction_cells(rf_graph *g, const rf_reduction *r) {
    if (!r->shape.ndim) return rf_graph_int(g, 1);
    return rf_graph_map(g, RF_OP_MUL, r->shape.rows->length,
                        rf_graph_int(g, rf_shape_width(&r->shape)), NULL);
}

rf_node *rf_reduction_groups(rf_graph *g, const rf_reduction *r) {
    return rf_graph_map(g, RF_OP_FLOOR_DIV, rf_reduction_cells(g, r),
                        rf_graph_int(g, rf_reduction_kept_width(r)), NULL);
}

rf_node *rf_reduction_cell_of_each(rf_graph *g, const rf_reduction *r) {
    const rf_shape *shape = &r->x->shape;
    rf_node *cell = r->key ? r->key : rf_graph_full(g, shape, rf_graph_int(g, 0));
    if (r->key && rf_reduction_kept_width(r) > 1) { /* a far group must not wrap into the cells */
        cell = rf_graph_map(g, RF_OP_MAXIMUM, cell, rf_graph_int(g, -1), NULL);
        cell = rf_graph_map(g, RF_OP_MINIMUM, cell, rf_reduction_groups(g, r), NULL);
    }
    if (cell->shape.ndim == 1) cell = rf_graph_spread(g, cell, shape);
    if (rf_reduction_kept_width(r) == 1) return cell;
    rf_node *within = rf_graph_int(g, 0);
    for (int axis = 1; axis < shape->ndim; axis++)
        if (r->kept & rf_axis(axis))
            within = rf_graph_scale(g, within, rf_graph_int(g, shape->dim[axis]),
                                    rf_graph_iota(g, shape, axis));
    return rf_graph_scale(g, cell, rf_graph_int(g, rf_reduction_kept_width(r)), within);
}

typedef struct {
    rf_accumulator kind;
    rf_node *node;
} terms;

static terms values_of(rf_graph *g, rf_node *x) {
    switch (x->dtype) {
    case RF_BOOL: return (terms){RF_ACC_COUNT, x};
    case RF_U64: return (terms){RF_ACC_UNSIGNED, x};
    case RF_F16:
    case RF_F32: return (terms){RF_ACC_FLOAT32, rf_graph_cast(g, x, RF_F64)};
    case RF_F64: return (terms){RF_ACC_FLOAT64, x};
    default: return (terms){RF_ACC_SIGNED, rf_graph_cast(g, x, RF_I64)};
    }
}

static rf_node *square_as(rf_graph *g, rf_node *x, rf_dtype dtype) {
    x = rf_graph_cast(g, x, dtype);
    return rf_graph_map(g, RF_OP_MUL, x, x, NULL);
}

/* Types of up to 32 bits square exactly in 64; the accumulator itself squares the wider ones. */
static terms squares_of(rf_graph *g, rf_node *x) {
    switch (x->dtype) {
    case RF_BOOL: return values_of(g, x);
    case RF_F16:
    case RF_F32: return (terms){RF_ACC_FLOAT32_SQUARED, square_as(g, x, RF_F64)};
    case RF_F64: return (terms){RF_ACC_FLOAT64_SQUARE, x};
    case RF_I64:
    case RF_U64:
        x = rf_graph_cast(g, rf_graph_map(g, RF_OP_ABS, x, NULL, NULL), RF_U64);
        return (terms){RF_ACC_UNSIGNED_SQUARE, x};
    default: return (terms){RF_ACC_UNSIGNED, square_as(g, x, RF_U64)};
    }
}

static rf_node *counted(rf_graph *g, const rf_reduction *r) {
    return !r->where || r->where == r->x ? r->x : rf_graph_zero_unless(g, r->where, r->x);
}

void rf_chain_survey(rf_graph *g, rf_chain chain, rf_node **operands) {
    for (int i = 0; i < chain.count; i++) {
        rf_node *size = rf_graph_map(g, RF_OP_ABS, chain.links[i].x, NULL, NULL);
        rf_node *finite = rf_graph_map(g, RF_OP_ISFINITE, size, NULL, NULL);
        rf_node *positive = rf_graph_map(
            g, RF_OP_LT, rf_graph_const(g, (rf_scalar){.dtype = size->dtype}), size, NULL);
        rf_node *wheres[] = {positive, finite, NULL};
        for (int k = 0; k < 3; k++) {
            rf_reduction end = {
                .what = k ? RF_MAX : RF_MIN, .x = size, .dtype = size->dtype, .where = wheres[k]};
            rf_node *found = rf_graph_cast(g, rf_graph_reduce(g, &end), RF_F64);
            rf_node **so_far = &operands[RF_ACCUMULATOR_SMALLEST + k];
            *so_far = i ? rf_graph_map(g, k ? RF_OP_MAXIMUM : RF_OP_MINIMUM, *so_far, found, NULL)
                        : found;
        }
    }
}

rf_node *rf_chain_accumulator(rf_graph *g, rf_chain chain, bool squares, rf_chain surveyed) {
    rf_node *none = rf_graph_int(g, 0), *accumulator = none;
    for (int i = 0; i < chain.count; i++) {
        const rf_reduction *r = &chain.links[i];
        terms t = r->what == RF_MAX ? (terms){RF_ACC_MAX, counted(g, r)}
                  : squares         ? squares_of(g, counted(g, r))
                                    : values_of(g, counted(g, r));
        rf_cell_rule rule = r->key                            ? RF_CELL_KEYED
                            : rf_reduction_kept_width(r) == 1 ? RF_CELL_SINGLE
                                                              : RF_CELL_COLUMN;
        rf_node *operands[] = {
            t.node, r->key ? rf_reduction_cell_of_each(g, r) : none, accumulator, none, none, none};
        if (i == chain.count - 1 && rf_acc_is_float(t.kind)) rf_chain_survey(g, surveyed, operands);
        accumulator = rf_graph_intern(g, (rf_node){.kind = RF_NODE_ACCUMULATOR,
                                                   .dtype = RF_U64,
                                                   .shape = t.node->shape,
                                                   .kind_of = t.kind,
                                                   .cell_rule = rule,
                                                   .axes = rule == RF_CELL_COLUMN ? r->kept : 0,
                                                   .args = operands,
                                                   .arg_count = RF_ACCUMULATOR_OPERANDS});
    }
    return accumulator;
}
