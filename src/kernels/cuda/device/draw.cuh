/* src/kernels/cuda/device/draw.cuh: a pack of consecutive elements of a random stream, from as few
 * Philox blocks as hold them. `part` is one of the rf_*_part functions of draws.h. */
#ifndef RF_KERNELS_CUDA_DEVICE_DRAW_CUH
#define RF_KERNELS_CUDA_DEVICE_DRAW_CUH
#include "kernels/cuda/device/thread.cuh"
#include "kernels/math/draws.h"

template <class T> constexpr int RF_PARTS = sizeof(rf_philox_block) / sizeof(T);

/* Whole blocks, from the one that holds element `first`. */
template <class T, int COUNT, class Part>
RF_INLINE void rf_draw_blocks(T (&out)[COUNT], uint64_t key, uint64_t first, Part part) {
    static_assert(COUNT % RF_PARTS<T> == 0, "whole blocks");
#pragma unroll
    for (int b = 0; b < COUNT / RF_PARTS<T>; b++) {
        const rf_philox_block block = rf_stream_block(key, first / RF_PARTS<T> + b);
#pragma unroll
        for (int i = 0; i < RF_PARTS<T>; i++) out[b * RF_PARTS<T> + i] = part(block, i);
    }
}

/* A pack that starts within a block needs one block more. */
template <class T, int ITEMS, class Part>
RF_COLD rf_pack<T, ITEMS> rf_draw_straddling(uint64_t key, uint64_t first, Part part) {
    T drawn[ITEMS + RF_PARTS<T>];
    rf_draw_blocks(drawn, key, first, part);
    rf_pack<T, ITEMS> pack;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        pack.at[i] = drawn[i + 1];
#pragma unroll
        for (int skipped = 2; skipped < RF_PARTS<T>; skipped++)
            if (first % RF_PARTS<T> == skipped) pack.at[i] = drawn[i + skipped];
    }
    return pack;
}

/* From element origin + e, where e is a multiple of ITEMS. All threads take the same branch. */
template <class T, int ITEMS, class Part>
RF_INLINE void rf_draw_pack(rf_pack<T, ITEMS> &pack, uint64_t key, uint64_t origin, uint32_t e,
                            Part part) {
    if (origin % RF_PARTS<T>)
        pack = rf_draw_straddling<T, ITEMS>(key, origin + e, part);
    else
        rf_draw_blocks(pack.at, key, origin + e, part);
}
#endif
