/* src/plan/value_cache.h: scalars and small arrays that passes have found, kept by the hash of
 * their nodes (graph/node_hash.h) so that later graphs need not find them again.
 * What it holds follows only from what was added to it, and in which order. */
#ifndef RF_PLAN_VALUE_CACHE_H
#define RF_PLAN_VALUE_CACHE_H
#include "base/hash128.h"
#include "base/map.h"

/* Values by hash, in memory of its own. Start as {0}. */
typedef struct {
    rf_arena arena;
    rf_map values;
    int64_t bytes; /* about what it takes, counted alike in every build */
} rf_value_table;

/* The elements, which are borrowed, or NULL. */
const void *rf_value_table_find(const rf_value_table *table, rf_hash128 key);
/* Copies the elements, unless it has the key. */
rf_status rf_value_table_add(rf_value_table *table, rf_hash128 key, const void *elements,
                             int64_t bytes, rf_error *err);
void rf_value_table_clear(rf_value_table *table);

/* When the recent table is full, it takes the place of the older one. So memory is bounded, and a
 * value that is added again each time that it is used stays. */
typedef struct {
    rf_value_table recent, older;
} rf_value_generations;

/* Values that are larger than a scalar are kept apart, so that they crowd none out. Start as {0}.
 */
typedef struct {
    rf_value_generations scalars, arrays;
} rf_value_cache;
enum { RF_VALUE_CACHE_TABLE_BYTES = 4 << 20 };

/* The elements are borrowed until the cache next changes. NULL if it lacks them. */
const void *rf_value_cache_find(const rf_value_cache *cache, rf_hash128 key);
rf_status rf_value_cache_add(rf_value_cache *cache, rf_hash128 key, const void *elements,
                             int64_t bytes, rf_error *err);
/* Frees its memory. It can then be used again. */
void rf_value_cache_clear(rf_value_cache *cache);
#endif
