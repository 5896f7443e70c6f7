/* src/base/map.h: a hash map in an arena, from byte strings to pointers. */
#ifndef RF_BASE_MAP_H
#define RF_BASE_MAP_H
#include "base/arena.h"

#include <stdint.h>

/* Start as {0}. */
typedef struct {
    struct rf_map_entry **buckets;
    size_t count, capacity;
} rf_map;

/* Where the key's value lives, NULL at first. The key is copied, and the slot never moves.
 * A struct used as a key must have no padding. */
void **rf_map_slot(rf_arena *arena, rf_map *map, const void *key, size_t size);
/* The key's value or NULL, without making a slot. */
void *rf_map_find(const rf_map *map, const void *key, size_t size);
uint64_t rf_hash(const void *bytes, size_t size);
#endif
