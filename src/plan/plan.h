/* src/plan/plan.h: turns a graph into passes. Pure and deterministic: it needs no files, ranks or
 * devices, and no setting changes it. Most graphs come here by way of rewrite.h. */
#ifndef RF_PLAN_PLAN_H
#define RF_PLAN_PLAN_H
#include "graph/copy.h"
#include "plan/numbering.h"
#include "plan/program.h"

/* Every rank holds the result of a reduction with up to this many cells. */
enum { RF_MOST_REPLICATED_CELLS = 1 << 16 };

/* Something that takes a pass: to compute an AGGREGATE node, or to put a node in a sink. */
typedef struct {
    const rf_node *node;
    int height;        /* the most passes that wait on it, one after another */
    rf_sink_kind kind; /* these two as in rf_sink */
    int target;
    const rf_node *length; /* that the sink needs before any rows, or NULL */
    /* These two are set once its pass is lowered, or beforehand by a stored plan. */
    bool replicated;           /* every rank holds all of what it keeps, or of its result */
    const rf_node *key_holder; /* of runs: those of the pass that their keys are kept with */
} rf_goal;

static inline bool rf_goal_keeps(const rf_goal *goal) {
    return goal->kind == RF_TO_STORE && goal->node->kind != RF_NODE_AGGREGATE;
}

/* What a pass is to do, before it is lowered to a program. */
typedef struct rf_draft {
    const rf_rows *root; /* NULL for a shared pass */
    RF_LIST(rf_goal) goals;
    /* A shared pass is many small ones, which need nothing of each other: see sharing.h. Their
     * goals lie one after another in its own. */
    RF_LIST(struct rf_draft) parts;
    int time;               /* its place in the schedule; passes split from one share it */
    bool stays_distributed; /* it was so in a stored plan, and may have been saved between rounds */
} rf_draft;

typedef struct {
    rf_draft draft;
    /* That of a shared pass is not run. It lists only the tables and kept arrays that its parts
     * read, as sources, and their sinks outside the store. */
    rf_program program;
    /* Small, and made only from what all ranks hold: each works all of it out, on the host. */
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
    bool shares_passes;
    rf_numbering numbering;
    struct rf_planner *planner; /* as it was left */
} rf_plan;

/* Plans the graph as it is, in its arena. After the passes, every node in `effects` is written or
 * can be evaluated on the host. */
rf_status rf_plan_make(const rf_graph *graph, const rf_effects *effects, rf_plan *plan,
                       rf_error *err);
/* The program of one part of a shared pass. There may be very many, so the plan holds none. */
rf_status rf_plan_lower_part(const rf_plan *plan, const rf_pass *pass, int part, rf_arena *arena,
                             rf_program *program, rf_error *err);
#endif
