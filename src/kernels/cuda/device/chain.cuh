/* src/kernels/cuda/device/chain.cuh: a prefix over all blocks in one pass, by decoupled look-back.
 *
 * Block b takes tile b. It posts its own total at once, and then adds up the posts before it until
 * it meets one that already covers all earlier tiles. This relies on blocks starting in order.
 * Each 64-bit word of a post is a tag above 32 bits of the value, so no fence is needed. The tag
 * holds the launch's epoch, so posts need no clearing. */
#ifndef RF_KERNELS_CUDA_DEVICE_CHAIN_CUH
#define RF_KERNELS_CUDA_DEVICE_CHAIN_CUH
#include "kernels/cuda/device/warp.cuh"

/* A block has no loads in flight while it looks back. So that memory stays busy, each warp asks for
 * its share of the tile that is AHEAD tiles on. This says which threads do. */
template <int AHEAD> RF_INLINE bool rf_fetches_ahead() {
    return AHEAD && rf_lane() == 0 && blockIdx.x + AHEAD + 1 < gridDim.x;
}

template <rf_combine COMBINE, class Word, int THREADS, int PAUSE_NS> struct rf_chain {
    static constexpr int WARPS = THREADS / RF_WARP, HALVES = sizeof(Word) / 4;
    volatile uint64_t *tiles;
    uint32_t epoch;

    RF_METHOD void post(Word value, bool covers_all) const {
        uint64_t tag = (uint64_t)(2 * epoch + covers_all) << 32;
#pragma unroll
        for (int half = 0; half < HALVES; half++)
            tiles[blockIdx.x * HALVES + half] = tag | (uint32_t)((uint64_t)value >> 32 * half);
    }

    /* False until the tile has posted. */
    RF_METHOD bool read(int tile, Word &value, bool &covers_all) const {
        uint64_t low = tiles[tile * HALVES], high = low;
        if (HALVES > 1) high = tiles[tile * HALVES + 1];
        value = (Word)(high << 32 | (uint32_t)low);
        covers_all = low >> 32 & 1;
        return low >> 33 == epoch && low >> 32 == high >> 32;
    }

    /* One warp. The total of the earlier tiles, of which there is at least one. */
    RF_METHOD Word look_back() const {
        Word before = 0;
        for (int tile = (int)blockIdx.x - 1 - rf_lane();; tile -= RF_WARP) {
            Word value = 0;
            bool covers_all = true;
            if (PAUSE_NS && tile + 1 + rf_lane() == (int)blockIdx.x) __nanosleep(PAUSE_NS);
            while (!__all_sync(RF_ALL_LANES, tile < 0 || read(tile, value, covers_all)))
                if (PAUSE_NS) __nanosleep(PAUSE_NS / 4);
            unsigned covering = __ballot_sync(RF_ALL_LANES, covers_all);
            bool counts = !covering || rf_lane() < __ffs((int)covering);
            before = rf_combined<COMBINE>(before, rf_warp_total<COMBINE>(counts ? value : Word(0)));
            if (covering) return before;
        }
    }

    static RF_METHOD Word *warp_words() {
        __shared__ Word words[WARPS];
        return words;
    }

    /* The whole block, each thread with its warp's total. The first tile starts from *start, if
     * given, and the last writes the grand total, as a Stored, to *end, if given. */
    template <class Stored>
    RF_METHOD void begin(Word warp_total, const uint64_t *start, uint64_t *end) const {
        if (rf_lane() == 0) warp_words()[rf_warp()] = warp_total;
        __syncthreads();
        if (rf_warp() != 0) return;
        Word total, before = rf_warp_before<COMBINE>(
                        rf_lane() < WARPS ? warp_words()[rf_lane()] : Word(0), total);
        Word earlier = blockIdx.x == 0 && start ? (Word)*start : Word(0);
        if (blockIdx.x) {
            if (rf_lane() == 0) post(total, false);
            earlier = look_back();
        }
        total = rf_combined<COMBINE>(earlier, total);
        __syncwarp();
        if (rf_lane() == 0) post(total, true);
        if (rf_lane() == 0 && end && blockIdx.x == gridDim.x - 1) *end = (uint64_t)(Stored)total;
        if (rf_lane() < WARPS) warp_words()[rf_lane()] = rf_combined<COMBINE>(earlier, before);
    }

    /* The whole block. The total of all that comes before the caller's warp. */
    RF_METHOD Word finish() const {
        __syncthreads();
        return warp_words()[rf_warp()];
    }
};
#endif
