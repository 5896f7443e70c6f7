#include "graph/products.h"

#include "graph/accumulators.h"

#include <assert.h>
#include <float.h>

rf_node *rf_graph_product(rf_graph *g, rf_node *a, rf_node *b, bool transposed, rf_dtype dtype) {
    int last = b->shape.ndim - 1, summed = transposed ? last : last - 1;
    rf_shape shape = a->shape;
    assert(shape.ndim > 1 && shape.dim[shape.ndim - 1] == b->shape.dim[summed]);
    shape.dim[shape.ndim - 1] = b->shape.dim[transposed ? last - 1 : last];
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_PRODUCT,
                                        .dtype = dtype,
                                        .shape = shape,
                                        .axis = summed,
                                        RF_OPERANDS(a, b)});
}

rf_product rf_product_of(const rf_node *node) {
    const rf_shape *a = &node->args[0]->shape, *b = &node->args[1]->shape;
    rf_axes middle = rf_later_axes(a) & ~rf_axis(a->ndim - 1);
    rf_axes of_lines = b->ndim == 2 ? middle : rf_axis(a->ndim - 2);
    return (rf_product){.stack = rf_shape_extent(a, middle & ~of_lines),
                        .lines = rf_shape_extent(a, of_lines),
                        .terms = a->dim[a->ndim - 1],
                        .columns = node->shape.dim[a->ndim - 1],
                        .shared = !rf_node_streams(node, 1),
                        .transposed = node->axis == b->ndim - 1};
}

static rf_node *bounded(rf_graph *g, rf_op op, rf_node *x, double bound) {
    return rf_graph_map(g, op, x, rf_graph_const(g, (rf_scalar){.dtype = RF_F64, .f64 = bound}),
                        NULL);
}

/* The range of the products follows from those of the factors, which cost far less to find. */
static void survey_products(rf_graph *g, rf_node *a, rf_node *b, rf_node **operands) {
    rf_node *found[2][RF_ACCUMULATOR_OPERANDS];
    rf_chain_survey(g, (rf_chain){&(rf_reduction){.x = a}, 1}, found[0]);
    rf_chain_survey(g, (rf_chain){&(rf_reduction){.x = b}, 1}, found[1]);
    for (int k = RF_ACCUMULATOR_SMALLEST; k <= RF_ACCUMULATOR_LARGEST; k++) {
        operands[k] = rf_graph_map(g, RF_OP_MUL, bounded(g, RF_OP_MAXIMUM, found[0][k], 0),
                                   bounded(g, RF_OP_MAXIMUM, found[1][k], 0), NULL);
        if (k != RF_ACCUMULATOR_LARGEST)
            operands[k] = bounded(g, RF_OP_MINIMUM, operands[k], DBL_MAX);
    }
    operands[RF_ACCUMULATOR_SMALLEST] =
        bounded(g, RF_OP_MAXIMUM, operands[RF_ACCUMULATOR_SMALLEST], DBL_TRUE_MIN);
}

rf_node *rf_graph_product_sums(rf_graph *g, rf_node *a, rf_node *b, rf_dtype dtype) {
    assert(a->shape.ndim == 2 && b->shape.ndim == 2 && a->shape.rows == b->shape.rows);
    int64_t lines = a->shape.dim[1];
    rf_reduction r = {.what = RF_SUM, .x = rf_graph_cast(g, a, RF_F64), .dtype = dtype};
    r.shape = a == b ? rf_graph_known_shape(g, 1, (int64_t[]){lines * (lines + 1) / 2})
                     : rf_graph_known_shape(g, 2, (int64_t[]){lines, b->shape.dim[1]});
    rf_node *none = rf_graph_int(g, 0), *factors[] = {a, b, none, none, none, none};
    if (rf_chain_wants_survey(g, (rf_chain){&r, 1})) survey_products(g, a, b, factors);
    rf_node *sums =
        rf_graph_intern(g, (rf_node){.kind = RF_NODE_ACCUMULATOR,
                                     .dtype = RF_U64,
                                     .shape = a->shape,
                                     .kind_of = RF_ACC_FLOAT64,
                                     .cell_rule = a == b ? RF_CELL_TRIANGLE : RF_CELL_PAIR,
                                     .args = factors,
                                     .arg_count = RF_ACCUMULATOR_OPERANDS});
    rf_node *operands[RF_AGGREGATE_OPERANDS];
    for (int i = 0; i < RF_AGGREGATE_OPERANDS; i++) operands[i] = none;
    operands[RF_AGGREGATE_SUMS] = sums;
    return rf_reduction_finish(g, &r, rf_reduction_aggregate(g, &r, operands));
}
