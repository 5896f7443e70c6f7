/* src/runner/reduce/reductions.h: a pass's reductions, from their cells to their results. What the
 * files that run a pass share with memory.c and reductions.c.
 *
 * A family of reductions holds a window on its cells, which is all of them if they fit. Where its
 * keys ascend, the window slides along behind them. Otherwise the pass is run again for each
 * window. Small results are whole on every rank. Large ones go to the store, a share from each
 * rank. */
#ifndef RF_RUNNER_REDUCE_REDUCTIONS_H
#define RF_RUNNER_REDUCE_REDUCTIONS_H
#include "runner/pipeline/pipeline.h"

typedef struct rf_window {
    int64_t cells;        /* of the family */
    int64_t first, count; /* those before `first` are finished */
    char *results;        /* in the pass's memory: room for one reduction's, if any is needed */
    uint64_t *overflowed;
    uint64_t *fetched; /* if set, the cells are few, and are brought here to be finished */
} rf_window;

static inline rf_cells *rf_reductions_cells(const rf_pipeline *p, int slot) {
    return (rf_cells *)&p->bindings.accumulators[slot];
}
static inline rf_node_result *rf_reductions_entry(const rf_pipeline *p, const rf_finish *finish) {
    return &p->context->results->nodes[finish->node->result->id];
}

/* Collective, and agrees. Chooses the windows, and makes room for the results that are whole. */
rf_status rf_reductions_open(rf_pipeline *p, rf_error *err);
/* The cells must start as zero. */
void rf_reductions_carve_cells(rf_pipeline *p, rf_slab *working);
void rf_reductions_carve_results(rf_pipeline *p, rf_slab *working);
/* Has the back end get ready to finish the cells. */
void rf_reductions_compile(const rf_pipeline *p, rf_error *err);

/* Brings all that was accumulated into the first copy of the cells, and carries their planes. */
void rf_reductions_flush(rf_pipeline *p, rf_error *err);
/* These two are collective, even for a rank that has failed. The first finishes a window and moves
 * it on. The second does that after a round, until the windows have reached its keys. */
void rf_reductions_slide(rf_pipeline *p, int family, rf_error *err);
void rf_reductions_follow(rf_slot *slot, rf_error *err);
/* Collective, and agrees. After the last round. Sets *unfinished if the pass must be run again. */
rf_status rf_reductions_finish(rf_pipeline *p, bool *unfinished, rf_error *err);
#endif
