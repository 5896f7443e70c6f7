/* src/plan/plan.h: turns a graph into passes. Pure and deterministic: it needs no files, ranks or
 * devices, and no setting changes it. Most graphs come here by way of rewrite.h. */
#ifndef RF_PLAN_PLAN_H
#define RF_PLAN_PLAN_H
#include "graph/copy.h"
#include "plan/numbering.h"
#include "plan/program.h"

/* Every rank holds the result of a reduction with up to this many cells. */
enum { RF_MOST_REPLICATED_CELLS = 1 << 16 };

typedef struct {
    rf_program program;
    /* Small, and made only from what all ranks hold: each works it out whole, on the host. */
    bool local;
    RF_LIST(const rf_node *) expiring;        /* kept arrays that nothing later reads */
    RF_LIST(const rf_assertion *) assertions; /* to check before it */
} rf_pass;

/* Assertions that no pass lists are checked at the end. */
typedef struct {
    /* The graph that all of the plan points into, with the effects that it brings about. The runner
     * uses no other. The plan lives in its arena. */
    rf_graph graph;
    /* Whether the rewrite stage made that graph. Otherwise it has the plain graph's own nodes, and
     * the planner chooses as it did for checkpoints of format 1, which depend on that. */
    bool is_rewritten;
    rf_node_pairs copies; /* if so, what stands in it for each node of the plain graph */
    RF_LIST(rf_pass) passes;
    int distributed_count;
    rf_numbering numbering;
} rf_plan;

/* Plans the graph as it is, in its arena. After the passes, every node in `effects` is written or
 * can be evaluated on the host. */
rf_status rf_plan_make(const rf_graph *graph, const rf_effects *effects, rf_plan *plan,
                       rf_error *err);
#endif
