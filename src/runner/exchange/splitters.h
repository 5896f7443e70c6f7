/* src/runner/exchange/splitters.h: finds where a row of a sorted array falls in each of the runs
 * that hold it. The runs are the segments of a stored array of keys, and equal keys go by run. A
 * rank searches only its own runs, a block of keys at a time, and holds a few words for each. */
#ifndef RF_RUNNER_EXCHANGE_SPLITTERS_H
#define RF_RUNNER_EXCHANGE_SPLITTERS_H
#include "runner/pipeline/pipeline.h"

typedef struct {
    rf_pipeline *pipeline;
    const rf_stored *keys;
    bool keys_are_rows; /* each key is its row's number, so ranks need not confer */
    int64_t own_count;
    int64_t *own; /* the numbers of this rank's runs */
    /* at[k * own_count + i] rows of own run i come before cut k. Cut 0 is at `row`. */
    int64_t *at, row;

    int block_keys;
    struct rf_probe *probes;
    struct rf_bisection *bisections;
    uint64_t *words;
} rf_splitters;

/* Raises in the pipeline's arena. Cut 0 starts at row 0. */
rf_splitters *rf_splitters_new(rf_pipeline *p, const rf_stored *keys, bool keys_are_rows);
/* Collective, even for a rank that has failed; false on all if any has. Finds cuts 1 to `count`,
 * which is at most the number of ranks, at ascending `rows` from cut 0 on. */
bool rf_splitters_find(rf_splitters *cuts, const int64_t *rows, int count, rf_error *err);
/* Makes cut k, which is at `row`, the new cut 0. */
void rf_splitters_advance(rf_splitters *cuts, int k, int64_t row);
#endif
