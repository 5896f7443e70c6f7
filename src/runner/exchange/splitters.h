/* src/runner/exchange/splitters.h: finds where a row of a sorted array falls in each of the runs
 * that hold it. Those places are a splitter. The runs are the segments of a stored array of keys,
 * and equal keys go by run. A rank searches only its own runs, a block of keys at a time, and holds
 * a few words for each. */
#ifndef RF_RUNNER_EXCHANGE_SPLITTERS_H
#define RF_RUNNER_EXCHANGE_SPLITTERS_H
#include "runner/pipeline/pipeline.h"

typedef struct {
    rf_pipeline *pipeline;
    const rf_stored *keys;
    bool keys_are_rows; /* each key is its row's number, so ranks need not confer */
    int64_t own_count;
    int64_t *own; /* the numbers of this rank's runs */
    /* at[k * own_count + i] rows of own run i come before splitter k. Splitter 0 is at `row`. */
    int64_t *at, row;

    int block_keys;
    struct rf_run_search *searches;
    struct rf_bisection *bisections;
    uint64_t *words;
} rf_splitters;

/* Raises in the pipeline's arena. Splitter 0 starts at row 0. */
rf_splitters *rf_splitters_new(rf_pipeline *p, const rf_stored *keys, bool keys_are_rows);
/* Collective, even for a rank that has failed; false on all if any has. Finds splitters 1 to
 * `count`, which is at most the number of ranks, at ascending `rows` from splitter 0 on. */
bool rf_splitters_find(rf_splitters *all, const int64_t *rows, int count, rf_error *err);
/* Makes splitter k, which is at `row`, the new splitter 0. */
void rf_splitters_advance(rf_splitters *all, int k, int64_t row);
#endif
