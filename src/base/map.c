#include "base/map.h"

#include <string.h>

typedef struct rf_map_entry {
    struct rf_map_entry *next;
    void *value;
    uint64_t hash;
    size_t size;
    char key[];
} entry;

/* FNV-1a, folded so that the low bits depend on all of them. */
uint64_t rf_hash(const void *bytes, size_t size) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
    return hash ^ hash >> 32;
}

/* Takes a word at a time. Unlike rf_hash, it is never stored, and so it may change. */
static uint64_t hash_of_key(const char *key, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, key + at, sizeof word);
        else
            for (size_t i = at; i < size; i++) word = word << 8 | (uint8_t)key[i];
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    hash *= 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static void link_entry(rf_map *map, entry *item) {
    entry **bucket = &map->buckets[item->hash & (map->capacity - 1)];
    item->next = *bucket;
    *bucket = item;
}

static void grow(rf_arena *arena, rf_map *map) {
    rf_map old = *map;
    size_t capacity = old.capacity ? 4 * old.capacity : 16;
    map->buckets = RF_NEW(arena, entry *, capacity);
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        for (entry *item = old.buckets[i], *next; item; item = next) {
            next = item->next;
            link_entry(map, item);
        }
}

static entry *find_entry(const rf_map *map, const void *key, size_t size, uint64_t hash) {
    entry *item = map->capacity ? map->buckets[hash & (map->capacity - 1)] : NULL;
    while (item && (item->hash != hash || item->size != size || memcmp(item->key, key, size) != 0))
        item = item->next;
    return item;
}

void *rf_map_find(const rf_map *map, const void *key, size_t size) {
    const entry *item = find_entry(map, key, size, hash_of_key(key, size));
    return item ? item->value : NULL;
}

void **rf_map_slot(rf_arena *arena, rf_map *map, const void *key, size_t size) {
    uint64_t hash = hash_of_key(key, size);
    entry *found = find_entry(map, key, size, hash);
    if (found) return &found->value;
    if (map->count == map->capacity) grow(arena, map);
    entry *item = rf_arena_alloc(arena, 1, sizeof *item + size);
    item->hash = hash;
    item->size = size;
    memcpy(item->key, key, size);
    link_entry(map, item);
    map->count++;
    return &item->value;
}
