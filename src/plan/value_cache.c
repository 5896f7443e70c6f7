#include "plan/value_cache.h"

enum { BYTES_FOR_AN_ENTRY = 96 };

const void *rf_value_table_find(const rf_value_table *table, rf_hash128 key) {
    return rf_map_find(&table->values, &key, sizeof key);
}

typedef struct {
    rf_value_table *table;
    rf_hash128 key;
    const void *elements;
    int64_t bytes;
} addition;

static void add(void *context) {
    const addition *a = context;
    rf_value_table *table = a->table;
    void **slot = rf_map_slot(&table->arena, &table->values, &a->key, sizeof a->key);
    if (*slot) return;
    *slot = rf_arena_copy(&table->arena, a->elements, (size_t)a->bytes);
    table->bytes += BYTES_FOR_AN_ENTRY + a->bytes;
}

rf_status rf_value_table_add(rf_value_table *table, rf_hash128 key, const void *elements,
                             int64_t bytes, rf_error *err) {
    return rf_arena_guard(&table->arena, add, &(addition){table, key, elements, bytes}, err);
}

void rf_value_table_clear(rf_value_table *table) {
    rf_arena_free(&table->arena);
    *table = (rf_value_table){0};
}

static const void *find_in(const rf_value_generations *kept, rf_hash128 key) {
    const void *elements = rf_value_table_find(&kept->recent, key);
    return elements ? elements : rf_value_table_find(&kept->older, key);
}

const void *rf_value_cache_find(const rf_value_cache *cache, rf_hash128 key) {
    const void *elements = find_in(&cache->scalars, key);
    return elements ? elements : find_in(&cache->arrays, key);
}

rf_status rf_value_cache_add(rf_value_cache *cache, rf_hash128 key, const void *elements,
                             int64_t bytes, rf_error *err) {
    rf_value_generations *kept =
        bytes > (int64_t)sizeof(uint64_t) ? &cache->arrays : &cache->scalars;
    if (kept->recent.bytes >= RF_VALUE_CACHE_TABLE_BYTES) {
        rf_value_table_clear(&kept->older);
        *kept = (rf_value_generations){.older = kept->recent};
    }
    return rf_value_table_add(&kept->recent, key, elements, bytes, err);
}

void rf_value_cache_clear(rf_value_cache *cache) {
    rf_value_table_clear(&cache->scalars.recent);
    rf_value_table_clear(&cache->scalars.older);
    rf_value_table_clear(&cache->arrays.recent);
    rf_value_table_clear(&cache->arrays.older);
}
