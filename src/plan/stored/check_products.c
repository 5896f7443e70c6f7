/* The rules for the matrix products of graph/products.h. */
#include "graph/products.h"
#include "plan/stored/rules.h"

static bool is_float(const rf_node *x) { return x->dtype == RF_F32 || x->dtype == RF_F64; }

static bool is_factor(const rf_node *x) {
    return is_array(x) && is_float(x) && x->shape.ndim > 1 && rf_shape_width(&x->shape) &&
           !rf_node_is_wide(x);
}

static bool same_lengths(const int64_t *a, const int64_t *b, int count) {
    return !memcmp(a, b, (size_t)count * sizeof *a);
}

bool rf_product_is_sound(const rf_node *node) {
    REQUIRE(is_factor(node) && is_factor(node->args[0]) && is_factor(node->args[1]));
    const rf_shape *a = &node->args[0]->shape, *b = &node->args[1]->shape;
    int last = b->ndim - 1, summed = node->axis;
    REQUIRE(summed == last || summed == last - 1);
    REQUIRE(a->dim[a->ndim - 1] == b->dim[summed]);
    rf_shape shape = *a;
    shape.dim[a->ndim - 1] = b->dim[summed == last ? last - 1 : last];
    REQUIRE(rf_shape_equal(&shape, &node->shape));
    if (rf_node_streams(node, 1))
        return b->rows == a->rows && same_lengths(a->dim, b->dim, b->ndim - 2);
    return b->ndim == 2 ||
           (b->ndim == a->ndim - 1 && same_lengths(a->dim + 1, b->dim, b->ndim - 2));
}

bool rf_product_sums_are_sound(const rf_node *node) {
    const rf_node *a = node->args[RF_ACCUMULATOR_TERMS], *b = node->args[RF_ACCUMULATOR_CELL];
    REQUIRE(node->kind_of == RF_ACC_FLOAT64 && !node->axes);
    REQUIRE(!node->args[RF_ACCUMULATOR_EARLIER]->shape.ndim);
    REQUIRE(is_factor(a) && a->shape.ndim == 2 && has_shape_of(a, node));
    REQUIRE(is_factor(b) && b->shape.ndim == 2 && b->shape.rows == a->shape.rows);
    return node->cell_rule == RF_CELL_PAIR || a == b;
}
