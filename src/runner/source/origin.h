/* src/runner/source/origin.h: where the rows of an array that a pass reads are to be found. Local.
 */
#ifndef RF_RUNNER_SOURCE_ORIGIN_H
#define RF_RUNNER_SOURCE_ORIGIN_H
#include "base/source.h"
#include "runner/pipeline/pipeline.h"

/* Exactly one of the three pointers is set. */
typedef struct {
    int64_t row_bytes;
    /* Rows that are read through a source's table, on any rank. */
    rf_array_source *dataset;
    int leaf;
    rf_source_layout layout;
    /* Rows that have an address: in the store, or borrowed from a result, a literal or a caller. */
    const rf_stored *stored;
    /* Sorted runs in the store, which need merging. */
    const rf_stored *runs;
    bool is_on_device; /* `stored` is an input whose rows on this rank are all in device memory */
} rf_source_origin;

/* Whether the node's rows are in the store, and so are not on every rank. */
bool rf_origin_is_in_store(const rf_results *results, const rf_node *node);
/* Fails for an array in device memory unless the pass runs on that GPU. */
rf_status rf_origin_find(rf_pipeline *p, const rf_source *planned, rf_source_origin *out,
                         rf_error *err);

/* For a source or a gather that suits the cache: takes a dataset's rows from there, if it has them.
 */
rf_status rf_origin_try_cache(rf_pipeline *p, const rf_source *planned, rf_source_origin *origin,
                              rf_error *err);

/* How many rows it has, unless those are empty. */
int64_t rf_origin_rows(const rf_source *planned, const rf_source_origin *origin);
/* Only a stored plan can read past those. Its reader cannot check bounds that the data decide. */
rf_status rf_origin_fail_bounds(rf_error *err);

/* Whether some of the rows are only on other ranks. */
static inline bool rf_origin_is_distributed(const rf_pipeline *p, const rf_source_origin *origin) {
    return origin->stored && !origin->stored->is_replicated && p->ranks->count > 1;
}
#endif
