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

const void *rf_value_cache_find(const rf_value_cache *cache, rf_hash128 key) {
    const void *elements = rf_value_table_find(&cache->recent, key);
    return elements ? elements : rf_value_table_find(&cache->older, key);
}

rf_status rf_value_cache_add(rf_value_cache *cache, rf_hash128 key, const void *elements,
                             int64_t bytes, rf_error *err) {
    if (cache->recent.bytes >= RF_VALUE_CACHE_TABLE_BYTES) {
        rf_value_table_clear(&cache->older);
        cache->older = cache->recent;
        cache->recent = (rf_value_table){0};
    }
    return rf_value_table_add(&cache->recent, key, elements, bytes, err);
}

void rf_value_cache_clear(rf_value_cache *cache) {
    rf_value_table_clear(&cache->recent);
    rf_value_table_clear(&cache->older);
}
