/* src/plan/planner.h: the planner's stages and what they share. Private to this folder.
 * All of them run inside a guard of the graph's arena. */
#ifndef RF_PLAN_PLANNER_H
#define RF_PLAN_PLANNER_H
#include "plan/plan.h"

#include <limits.h>

typedef RF_LIST(rf_draft) rf_drafts;
typedef RF_LIST(rf_goal) rf_goals;

enum { RF_NEVER = INT_MAX };
/* Up to this many elements, a kernel launch and a collective cost more than the work. */
enum { RF_LOCAL_PASS_ELEMENTS = 1 << 16 };

typedef struct {
    bool live;
    bool must_keep;     /* some node reads it from the store */
    bool replicated;    /* a broadcast table, or a printed array */
    bool lasts;         /* to the end, as something other than a kernel reads it whole */
    bool reads_dataset; /* streaming it does */
    bool is_small;      /* a shared pass may stream it */
    int newest_source;  /* 1 + the highest id among the SOURCE nodes of its arrays, or 0 */
    int height;
    int ready_at;              /* the first time at which a pass could compute it */
    int done_at;               /* the time of the pass that keeps or accumulates it */
    int kept_by;               /* the final draft that keeps it */
    int visit;                 /* the last walk that came by */
    const rf_node *key_holder; /* of runs, once their pass is lowered */
} rf_node_facts;

typedef struct rf_planner {
    rf_arena *arena;
    const rf_graph *graph;
    const rf_effects *effects;
    bool is_rewritten;    /* as in rf_plan */
    rf_node_facts *facts; /* by node id */
    rf_numbering numbering;
    int walks;
    int64_t visits;
    bool has_finished;      /* it only lowers parts again, which nothing limits or interrupts */
    bool has_many_datasets; /* see sharing.h */
    rf_arena *brief;        /* for what only scheduling and choosing need */
    rf_drafts drafts;
} rf_planner;

static inline const rf_rows *rf_rows_ancestor(const rf_rows *rows, int depth) {
    while (rows->depth > depth) rows = rows->parent;
    return rows;
}

/* The deepest that a pass can start from to compute it. */
static inline const rf_rows *rf_root_of(const rf_node *node) {
    return rf_rows_ancestor(node->shape.rows, node->deepest_root);
}

/* Accounts for looking at that many nodes. Each pass may look at all, so the total is limited. */
void rf_planner_count_visits(rf_planner *p, int count);

/* True the first time that the current walk meets the node. A walk starts with p->walks++. */
static inline bool rf_planner_visit(rf_planner *p, const rf_node *node) {
    rf_planner_count_visits(p, 1);
    bool first = p->facts[node->id].visit != p->walks;
    p->facts[node->id].visit = p->walks;
    return first;
}

/* Whether final draft number `pass`, on `root`, fetches the node's rows and does not compute them.
 */
static inline bool rf_planner_fetches(const rf_planner *p, int pass, const rf_rows *root,
                                      const rf_node *node) {
    return rf_node_is_fetched(node) ||
           (node->shape.rows == root && p->facts[node->id].kept_by < pass);
}

/* Fills in the rest of a plan that has its graph. */
void rf_planner_run(rf_plan *plan);
/* The first and the last step of that. Between them, the plan gets its numbering and final drafts,
 * and the nodes their facts. */
rf_planner rf_planner_start(const rf_plan *plan);
void rf_planner_finish(const rf_planner *planner, rf_plan *plan);
/* Whether the node waits for a pass that keeps or accumulates this operand. */
bool rf_waits_for_pass(const rf_node *node, int arg);
/* Numbers the nodes that the effects need, and finds the facts that follow from the graph alone. */
rf_goals rf_planner_find_goals(rf_planner *p);
/* For drafts that are given: finds the facts that follow from the graph alone. */
void rf_planner_adopt(rf_planner *p);
/* Orders the goals into as few drafts as it can, keeping only what must be kept. */
void rf_planner_schedule(rf_planner *p);
/* The time from which the assertion can be checked. */
int rf_planner_assertion_time(const rf_planner *p, const rf_assertion *assertion);
/* Makes the drafts final: keeps what is cheaper to keep than to compute again. */
void rf_planner_choose_keeps(rf_planner *p);
/* For final draft number `pass`, or a part of that. */
void rf_planner_lower(rf_planner *p, int pass, const rf_draft *draft, rf_program *program);
#endif
