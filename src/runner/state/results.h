/* src/runner/state/results.h: what the passes so far have found, and what the host works out from
 * it. Local, and the same on every rank but for the bytes of stored arrays. Ask only for nodes that
 * the plan has made ready. */
#ifndef RF_RUNNER_STATE_RESULTS_H
#define RF_RUNNER_STATE_RESULTS_H
#include "plan/numbering.h"
#include "runner/state/store.h"

typedef struct {
    bool has_scalar;
    rf_scalar scalar;
    rf_buffer whole; /* an array's rows */
    int64_t rows;    /* of `whole` */
    rf_stored stored, run_keys;
    int64_t finished_cells; /* of a reduction's result */
} rf_node_result;

typedef struct {
    rf_arena *arena;
    rf_memory_pool *host;
    rf_store *store;
    int node_count;
    rf_node_result *nodes; /* by node id */
    int64_t *lengths;      /* by row set id: as a pass counted it, or RF_UNKNOWN */
} rf_results;

rf_status rf_results_open(rf_results *results, const rf_graph *graph, rf_memory_pool *host,
                          rf_store *store, rf_error *err);
void rf_results_forget(rf_results *results, const rf_node *node);
void rf_results_close(rf_results *results);

/* The keys that are kept with a node's runs. They have the same segments, and may be those runs. */
static inline rf_stored *rf_results_run_keys(const rf_results *results, const rf_node *holder) {
    rf_node_result *entry = &results->nodes[holder->id];
    return holder->args[0] == holder->args[1] ? &entry->stored : &entry->run_keys;
}

/* Makes room for `rows` rows of an array that is held whole. */
rf_status rf_results_allocate(rf_results *results, const rf_node *node, int64_t rows,
                              rf_error *err);

/* These fail where a check in the job does. */
rf_status rf_results_scalar(rf_results *results, const rf_node *node, rf_scalar *out,
                            rf_error *err);
rf_status rf_results_length(rf_results *results, const rf_rows *rows, int64_t *out, rf_error *err);
/* A scalar, or an array that is held whole. The data are borrowed. */
rf_status rf_results_array(rf_results *results, const rf_node *node, rf_array *out, rf_error *err);
/* The result lives in the arena. */
rf_status rf_results_value(rf_results *results, const rf_pending *pending, rf_value *out,
                           rf_error *err);

/* Whether rf_results_array would give the node's value at once, with no work and no failure. */
bool rf_results_holds(const rf_results *results, const rf_node *node);
/* Gives the count of each filter that a pass has run to the node that stands for it, even if the
 * plan had no use for that node. */
void rf_results_note_counts(rf_results *results, const rf_numbering *numbering);

/* Records the failure of a CHECK node. `row` is -1 for a scalar. */
rf_status rf_results_fail_check(rf_results *results, const rf_node *check, rf_scalar detail,
                                int64_t row, rf_error *err);
#endif
