#include "kernels/cpu/near_sort.h"

#include "kernels/cpu/vector.h"

#include <string.h>

enum { FARTHEST = 5 * RF_LANES };

typedef uint64_t key_vector __attribute__((vector_size(8 * RF_LANES)));

/* A key need only be compared with the 2 * FARTHEST + 1 before it: any greater distance is a sum of
 * those that are then known to be in order. */
static int reach_of(const rf_sorting *sorting, int64_t first, int64_t end) {
    const uint64_t *keys = sorting->keys;
    int reach = 0;
    for (int64_t i = first; reach <= FARTHEST; reach++) {
        uint64_t most = 0;
        for (int64_t j = RF_MAX(i - 2 * FARTHEST - 1, 0); j < i - reach; j++)
            most = RF_MAX(most, keys[j]);
        for (; i < end && keys[i] >= most; i++)
            if (i >= reach) most = RF_MAX(most, keys[i - reach]);
        if (i == end) return reach;
    }
    return -1;
}

RF_INLINE key_vector load(const uint64_t *keys) {
    key_vector vector;
    memcpy(&vector, keys, sizeof vector);
    return vector;
}

RF_INLINE void put(const rf_sorting *sorting, int64_t i, int64_t shift) {
    ((uint64_t *)sorting->sorted)[i + shift] = ((const uint64_t *)sorting->keys)[i];
    sorting->order[i + shift] = (uint32_t)i;
}

static void place_one(const rf_sorting *sorting, int64_t i, int reach) {
    const uint64_t *keys = sorting->keys;
    int64_t shift = 0;
    for (int64_t j = RF_MAX(i - reach, 0); j < i; j++) shift -= keys[j] > keys[i];
    for (int64_t j = RF_MIN(i + reach, sorting->count - 1); j > i; j--) shift += keys[j] < keys[i];
    put(sorting, i, shift);
}

static void place(const rf_sorting *sorting, int64_t first, int64_t end, int reach) {
    const rf_sorting own = *sorting; /* which no store can change */
    const uint64_t *keys = own.keys;
    int64_t i = first;
    for (; i < RF_MIN(reach, end); i++) place_one(&own, i, reach);
    for (; i + RF_LANES <= RF_MIN(end, own.count - reach); i += RF_LANES) {
        key_vector key = load(keys + i);
        rf_int_vector shift = {0};
        for (int apart = 1; apart <= reach; apart++) /* true is -1 */
            shift += (load(keys + i - apart) > key) - (load(keys + i + apart) < key);
        for (int lane = 0; lane < RF_LANES; lane++) put(&own, i + lane, shift[lane]);
    }
    for (; i < end; i++) place_one(&own, i, reach);
}

const rf_near_sorter RF_PER_ISA(rf_near_sorter_for) = {reach_of, place};
