/* src/plan/lowering.h: from a pass's goals to its program. Private to this folder.
 * lower.c decides which nodes get columns and lists the requests that fill them; fuse.c turns those
 * into steps. A request's stage is how many steps must run one after another before it. */
#ifndef RF_PLAN_LOWERING_H
#define RF_PLAN_LOWERING_H
#include "plan/planner.h"

/* A node within one pass. */
typedef struct {
    bool prepared;
    bool loaded;            /* kernels take it from `column`; otherwise each computes it afresh */
    bool loads_operand;     /* it is computed from its operand's column */
    const rf_rows *selects; /* as a mask, the row set that this pass compacts into */
    int stage;              /* from which a kernel can use it */
    int cost;               /* about how many instructions that takes */
    int column, column_stage;
    uint64_t needed_by, as_predicate; /* for predicates.c */
    int scalar, table;                /* slots; like `column`, -1 until it has one */
} rf_lowered;

typedef struct {
    rf_step_kind kind;
    int stage, space, order;
    const rf_node *node; /* the scan, or the value to emit; NULL to only count a mask */
    int in, resets, out; /* a scan's columns */
    int ranks;           /* and a selection's third */
    /* A kernel's: */
    rf_shape domain;
    rf_view where; /* from the domain's indices to the node's */
    rf_emit emit;  /* but for its instructions */
    const rf_node *key;
    rf_fold fold;
    int apart;  /* requests share a step only if this is the same */
    int child;  /* a compaction's space, or -1 */
    int gather; /* if not 0, it is no step, and stands for gather number `gather` - 1 */
} rf_step_request;

typedef struct {
    const rf_node *mask; /* as this pass can compute it */
    int index, stage;    /* index is -1 until it is in the program */
} rf_lowered_space;

/* The leaves of one dataset that a pass reads at the same rows. */
typedef struct {
    uint64_t predicates;
    int last_source; /* or -1 */
} rf_shared_read;

typedef struct {
    rf_planner *planner;
    rf_arena *arena;
    rf_program *program;
    int pass;
    const rf_draft *draft;
    const rf_rows *root;
    rf_map nodes, spaces, shared_reads, accumulators;
    bool skips_checks;
    RF_LIST(rf_step_request) requests;
} rf_lowering;

static inline bool rf_lowering_fetches(const rf_lowering *l, const rf_node *node) {
    return rf_planner_fetches(l->planner, l->pass, l->root, node);
}

rf_lowered *rf_lowered_node(rf_lowering *l, const rf_node *node);
rf_lowered_space *rf_lowered_rows(rf_lowering *l, const rf_rows *rows);
/* Where the elements of a dense column of `shape` are, given their indices by `where`. */
rf_access rf_access_through(const rf_shape *shape, const rf_view *where);
/* Requests a column of the node, if it has none. */
int rf_lowering_column(rf_lowering *l, const rf_node *node);
int rf_lowering_space(rf_lowering *l, const rf_rows *rows);
int rf_lowering_table(rf_lowering *l, const rf_node *table);
/* Requests the terms of an accumulator. With those before it, a row has so many for its cells. */
void rf_lowering_request_accumulator(rf_lowering *l, int slot, bool runs_again,
                                     int64_t terms_in_row);
/* reductions.c. */
void rf_lowering_add_reduction(rf_lowering *l, const rf_node *node);
/* A column of the node's size, which nothing fills yet. */
int rf_lowering_new_column(rf_lowering *l, const rf_node *node);
/* These two return the stage from which the result can be used. */
int rf_lowering_submit(rf_lowering *l, rf_step_request request);
int rf_lowering_gather(rf_lowering *l, const rf_node *node, int column);
/* Adds the sinks of a SORT or PLACE goal, and of the pass's others that have its keys. */
void rf_lowering_runs(rf_lowering *l, const rf_node *runs);
/* lower_products.c. The first returns a stage too. The second is for an accumulator. */
int rf_lowering_product(rf_lowering *l, const rf_node *node, int column);
void rf_lowering_product_sums(rf_lowering *l, int slot);
/* Turns the requests so far into steps. */
void rf_lowering_fuse(rf_lowering *l);

/* What a fetched node is fetched from. */
rf_source rf_source_of(const rf_node *node);
/* NULL unless it reads a dataset. */
rf_shared_read *rf_shared_read_of(rf_lowering *l, const rf_source *source);
/* Before all else: adds the program's predicates, and the steps that compute them. */
void rf_lowering_push_down_predicates(rf_lowering *l);
#endif
