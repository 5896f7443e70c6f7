/* src/plan/stored/rules.h: what check_nodes.c and check_reductions.c share. */
#ifndef RF_PLAN_STORED_RULES_H
#define RF_PLAN_STORED_RULES_H
#include "graph/graph.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) return false;                                                            \
    } while (0)

/* Wide enough for a product of two lengths. */
typedef __int128 big;

/* Whether it has elements, which other nodes may read. */
static inline bool is_value(const rf_node *x) {
    return x->kind != RF_NODE_ACCUMULATOR && x->kind != RF_NODE_AGGREGATE &&
           x->kind != RF_NODE_BUNDLE && !rf_node_is_runs(x);
}

static inline bool is_array(const rf_node *x) { return is_value(x) && x->shape.ndim; }

static inline bool is_scalar(const rf_node *x, rf_dtype dtype) {
    return !x->shape.ndim && x->dtype == dtype;
}

static inline bool is_column(const rf_node *x, rf_dtype dtype, const rf_rows *rows) {
    return is_value(x) && x->shape.ndim == 1 && x->shape.rows == rows && x->dtype == dtype;
}

static inline bool has_shape_of(const rf_node *x, const rf_node *node) {
    return is_value(x) && rf_shape_equal(&x->shape, &node->shape);
}

/* Whether a kernel for the node's elements can take it as an operand. */
static inline bool goes_with(const rf_node *x, rf_dtype dtype, const rf_node *node) {
    return x->dtype == dtype && (!x->shape.ndim || has_shape_of(x, node));
}

static inline bool is_const(const rf_node *x) { return x->kind == RF_NODE_CONST; }

/* Negative if the data decide. */
static inline big element_count(const rf_shape *shape) {
    if (!shape->ndim) return 1;
    return shape->dim[0] < 0 ? -1 : (big)shape->dim[0] * rf_shape_width(shape);
}

static inline bool may_be_equal(big a, big b) { return a < 0 || b < 0 || a == b; }

static inline bool are_later_axes(rf_axes axes, const rf_shape *shape) {
    return !(axes & ~rf_later_axes(shape));
}

/* Each takes a node of its kind that has the right number of operands. */
bool rf_accumulator_is_sound(const rf_node *node);
bool rf_aggregate_is_sound(const rf_node *node);
bool rf_finish_is_sound(const rf_node *node);
bool rf_product_is_sound(const rf_node *node);
bool rf_product_sums_are_sound(const rf_node *node); /* an accumulator of products */
#endif
