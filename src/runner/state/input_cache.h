/* src/runner/state/input_cache.h: inputs that stay in device memory, so that a later pass need not
 * read and upload them again. A pass that uploads all of one fills it as it goes. It is only a
 * cache: no plan counts on it, and it takes at most an eighth of the budget. Local. */
#ifndef RF_RUNNER_STATE_INPUT_CACHE_H
#define RF_RUNNER_STATE_INPUT_CACHE_H
#include "plan/plan.h"
#include "runner/machine/memory.h"

typedef struct {
    const rf_dataset_info *input; /* NULL for a free entry */
    rf_buffer memory;
    int64_t rows; /* that it has so far */
} rf_cached_input;

enum { RF_MOST_CACHED_INPUTS = 64 };

/* Start as {0}. */
typedef struct {
    rf_cached_input entries[RF_MOST_CACHED_INPUTS];
    int64_t bytes;
    const rf_plan *plan;
    int pass;
    bool is_last_plan;
} rf_input_cache;

/* Comes before each pass. In the last plan, it frees what no pass will read again. An earlier plan
 * is likely to read what the next does. */
void rf_input_cache_begin_pass(rf_input_cache *cache, const rf_plan *plan, int pass,
                               bool is_last_plan);
/* All the input's rows, or NULL. */
void *rf_input_cache_find(const rf_input_cache *cache, const rf_dataset_info *input);
/* A new entry for the pass to fill; or NULL if there is one, or no room or use for one. */
rf_cached_input *rf_input_cache_add(rf_input_cache *cache, rf_memory_pool *device,
                                    const rf_dataset_info *input, int64_t bytes);
void rf_input_cache_clear(rf_input_cache *cache);

/* Whether the rows of a program's source may come from the cache. The others are read in ways that
 * only a dataset serves well. */
static inline bool rf_source_suits_cache(const rf_source *source) {
    return source->origin->kind == RF_NODE_SOURCE && source->part->kind != RF_NODE_STRIDED &&
           source->next_leaf < 0 && !source->follows && !source->predicates;
}
static inline bool rf_gather_suits_cache(const rf_gather *gather) {
    return gather->table < 0 && gather->leaves.count == 1 && !gather->span_rows &&
           gather->leaves.at->origin->kind == RF_NODE_SOURCE;
}
#endif
