/* src/runner/reduce/state.h: the reduction stage's state, private to this folder. */
#ifndef RF_RUNNER_REDUCE_STATE_H
#define RF_RUNNER_REDUCE_STATE_H
#include "runner/reduce/reductions.h"

/* What it takes to finish a family's window. */
typedef struct {
    char *results; /* in the pass's memory: enough for one reduction's */
    uint64_t *overflowed;
    uint64_t *fetched; /* if set, the cells are few, and are brought here to be finished */
} rf_window_buffers;

struct rf_reductions {
    rf_pipeline *pipeline;
    rf_window *windows;         /* by family; until it is chosen, `count` is the most allowed */
    rf_window_buffers *buffers; /* by family */
    uint64_t *rank_words;       /* one for each rank */
    int64_t unflushed;          /* elements accumulated since the limbs were last carried */
};

static inline rf_cells *rf_reductions_cells(const rf_pipeline *p, int slot) {
    return (rf_cells *)&p->bindings.accumulators[slot];
}
static inline rf_node_result *rf_reductions_entry(const rf_pipeline *p, const rf_finish *finish) {
    return &p->context->results->nodes[finish->node->result->id];
}
#endif
