/* src/kernels/cuda/device/key_index.cuh: the kernels behind math/key_index.h. The build expands it
 * into one text, which comes first in their source. Blocks are whole warps. */
#include "kernels/cuda/device/warp.cuh"
#include "kernels/math/key_index.h"

RF_INLINE int64_t rf_own_key() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }

/* Takes any number of blocks. */
RF_INLINE void rf_measure_keys_kernel(const rf_key_search &search) {
    const int64_t bytes = search.key_bytes;
    const uint64_t first = rf_key_word(search.table, bytes);
    rf_key_reach reach = {};
#pragma unroll 4
    for (int64_t row = rf_own_key(); row < search.rows; row += (int64_t)gridDim.x * blockDim.x)
        rf_reach_key(&reach, first, rf_key_word(search.table + row * bytes, bytes), bytes);
    reach.below = rf_warp_total<RF_COMBINE_MAX>(reach.below);
    reach.above = rf_warp_total<RF_COMBINE_MAX>(reach.above);
    if (rf_lane()) return;
    atomicMax(&search.index->reach.below, reach.below);
    atomicMax(&search.index->reach.above, reach.above);
}

RF_INLINE void rf_insert_keys_kernel(const rf_key_search &search) {
    const int64_t row = rf_own_key(), bytes = search.key_bytes;
    if (row >= search.rows) return;
    const rf_key_index x = rf_open_index(&search);
    if (x.is_direct ? rf_insert_directly(&x, row, bytes)
                    : rf_insert_hashed(&x, rf_hash_key(x.table + row * bytes, bytes), row, bytes))
        rf_note_repeats(search.index);
}

RF_INLINE void rf_find_keys_kernel(const rf_key_search &search) {
    const int64_t own = rf_own_key(), bytes = search.key_bytes;
    if (own >= search.count) return;
    if (rf_keys_find_themselves(&search)) {
        search.found[own] = search.own_row + own;
        return;
    }
    const rf_key_index x = rf_open_index(&search);
    const uint8_t *key = search.keys + own * bytes;
    search.found[own] = x.is_direct ? rf_find_directly(&x, key, bytes)
                                    : rf_find_hashed(&x, rf_hash_key(key, bytes), key, bytes);
}
