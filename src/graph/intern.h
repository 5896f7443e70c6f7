/* src/graph/intern.h: what the graph's constructors share. Private to this folder. */
#ifndef RF_GRAPH_INTERN_H
#define RF_GRAPH_INTERN_H
#include "graph/graph.h"

/* Sharing keeps the graph small even where the work on it is not. */
enum { RF_MOST_REQUESTS = 10000000 };

/* The graph's one node equal to `draft`, whose operands are copied. Fills in the derived fields. */
rf_node *rf_graph_intern(rf_graph *g, rf_node draft);
#define RF_OPERANDS(...)                                                                           \
    .args = (rf_node *[]){__VA_ARGS__},                                                            \
    .arg_count = (int)(sizeof((rf_node *[]){__VA_ARGS__}) / sizeof(rf_node *))

/* One copy of equal bytes, so that nodes can compare them by address. */
const void *rf_graph_share(rf_graph *g, const void *bytes, size_t size);

/* The row set in which each row of `parent` is `factor` rows. */
const rf_rows *rf_graph_finer_rows(rf_graph *g, const rf_rows *parent, int64_t factor);

/* The SLICE node itself, which rf_graph_slice makes only as a last resort. */
rf_node *rf_graph_fetch(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start,
                        rf_node *step);

/* Returns `part`, and notes for expand.h how it was taken from `whole`: by a slice, by the mask
 * `start` with no step, or with neither by making several rows of each. */
rf_node *rf_graph_note_origin(rf_graph *g, rf_node *part, rf_node *whole, const rf_node *start,
                              const rf_node *step);

/* The length that was promised for a mask, or the mask of such a length, or NULL. */
static inline rf_node *rf_graph_promised(const rf_graph *g, const rf_node *node) {
    return rf_map_find(&g->promises, &node->id, sizeof node->id);
}

static inline bool rf_node_is_int(const rf_node *node, int64_t value) {
    return node->kind == RF_NODE_CONST && node->dtype == RF_I64 && node->value.i64 == value;
}
/* a * b + c, all int64. */
static inline rf_node *rf_graph_scale(rf_graph *g, rf_node *a, rf_node *b, rf_node *c) {
    return rf_graph_map(g, RF_OP_ADD, rf_graph_map(g, RF_OP_MUL, a, b, NULL), c, NULL);
}

/* x where the mask is true, and otherwise zero, which changes no accumulator. */
static inline rf_node *rf_graph_zero_unless(rf_graph *g, rf_node *mask, rf_node *x) {
    return rf_graph_map(g, RF_OP_WHERE, mask, x, rf_graph_const(g, (rf_scalar){.dtype = x->dtype}));
}

/* RF_MIN and RF_MAX are both the unsigned maximum of keys, so nothing else compares values. */
static inline rf_node *rf_graph_to_key(rf_graph *g, rf_statistic what, rf_node *x) {
    return rf_graph_map(g, what == RF_MIN ? RF_OP_MIN_KEY : RF_OP_MAX_KEY, x, NULL, NULL);
}
static inline rf_node *rf_graph_from_key(rf_graph *g, rf_statistic what, rf_node *key,
                                         rf_dtype dtype) {
    rf_op op = what == RF_MIN ? RF_OP_FROM_MIN_KEY : RF_OP_FROM_MAX_KEY;
    return rf_graph_map_to(g, op, dtype, key, NULL, NULL);
}
#endif
