/* src/kernels/cuda/device/sort.cuh: a stable radix sort from the lowest digit up, after Adinets and
 * Merrill's Onesweep. One kernel counts all digits, a small one turns the counts into starts, and
 * then each digit takes one pass that reads and writes every pair once. */
#ifndef RF_KERNELS_CUDA_DEVICE_SORT_CUH
#define RF_KERNELS_CUDA_DEVICE_SORT_CUH
#include "kernels/cuda/device/sort_arguments.h"
#include "kernels/cuda/device/warp.cuh"

template <class Key> RF_INLINE uint32_t rf_word_with(Key key, int digit) {
    return (uint32_t)(digit < 4 ? key : key >> (8 * sizeof(Key) - 32));
}

template <class Key> RF_INLINE uint32_t rf_bin_of(Key key, int digit) {
    return __byte_perm(rf_word_with(key, digit), 0, 0x4440 + (digit & 3)); /* that one byte */
}

/* Adds to `starts`, which begin as zeros. */
template <class Key> RF_INLINE void rf_sort_count_kernel(const rf_sort_arguments &a) {
    constexpr int DIGITS = sizeof(Key), THREADS = RF_SORT_COUNTING_THREADS, ITEMS = 8;
    __shared__ uint32_t counts[DIGITS * RF_DIGIT_BINS];
    for (int at = threadIdx.x; at < DIGITS * RF_DIGIT_BINS; at += THREADS) counts[at] = 0;
    __syncthreads();
    for (uint32_t first = blockIdx.x * THREADS * ITEMS + threadIdx.x; first < a.count;
         first += gridDim.x * THREADS * ITEMS) {
        Key keys[ITEMS];
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
            keys[i] = ((const Key *)a.keys)[RF_MIN(first + i * THREADS, a.count - 1)];
#pragma unroll
        for (int digit = 0; digit < DIGITS; digit++) {
            if (digit == a.digits) break;
#pragma unroll
            for (int i = 0; i < ITEMS; i++)
                if (first + i * THREADS < a.count)
                    atomicAdd(&counts[digit * RF_DIGIT_BINS + rf_bin_of(keys[i], digit)], 1U);
        }
    }
    __syncthreads();
    for (int at = threadIdx.x; at < DIGITS * RF_DIGIT_BINS; at += THREADS)
        if (counts[at]) atomicAdd(&a.starts[at], counts[at]);
}

/* The whole block, once. Thread b has bin b's count, and gets the total of the bins before it. */
RF_INLINE uint32_t rf_bins_before(uint32_t count) {
    constexpr int WARPS = RF_DIGIT_BINS / RF_WARP;
    __shared__ uint32_t warp_totals[RF_WARP];
    uint32_t total, before = rf_warp_before<RF_COMBINE_ADD>(count, total);
    if (rf_lane() == 0) warp_totals[rf_warp()] = total;
    __syncthreads();
#pragma unroll
    for (int warp = 0; warp < WARPS - 1; warp++)
        if (warp < rf_warp()) before += warp_totals[warp];
    return before;
}

/* A block for each digit, and a thread for each bin. */
RF_INLINE void rf_sort_starts_kernel(const rf_sort_arguments &a) {
    uint32_t *cell = &a.starts[blockIdx.x * RF_DIGIT_BINS + threadIdx.x], count = *cell;
    *cell = rf_bins_before(count);
    bool is_shared = __syncthreads_or(count == a.count);
    if (threadIdx.x == 0) a.is_shared[blockIdx.x] = is_shared;
}

/* The whole warp. The lanes whose key is in the caller's bin. The match instruction would take a
 * step for each distinct bin; this takes four instructions a bit. */
template <class Key> RF_INLINE unsigned rf_lanes_in_bin(Key key, int digit) {
    unsigned others = 0;
#pragma unroll
    for (int bit = 0; bit < RF_DIGIT_BITS; bit++) {
        bool is_set = rf_word_with(key, digit) & (1U << (digit & 3) * RF_DIGIT_BITS << bit);
        unsigned set = __ballot_sync(RF_ALL_LANES, is_set);
        others |= is_set ? ~set : set;
    }
    return ~others;
}

/* The whole warp. Counts each lane's key in its bin, and gives how many came before it there. */
template <class Key> RF_INLINE uint32_t rf_rank_in_bin(uint32_t *counts, Key key, int digit) {
    const unsigned peers = rf_lanes_in_bin(key, digit), own = 1U << rf_lane();
    uint32_t &count = counts[rf_bin_of(key, digit)];
    __syncwarp();
    uint32_t rank = count + __popc(peers & (own - 1));
    __syncwarp();
    if (peers >> rf_lane() == 1) count = rank + 1; /* the last of them */
    return rank;
}

/* One bin's look-back, by one thread; see chain.cuh. A post is a count below two bits that say what
 * it covers. Only the last tile could count 2^30 keys, and its posts are never read. */
template <int WINDOW> struct rf_bin_chain {
    static constexpr uint32_t OWN = 1U << 30, ALL = 1U << 31;
    volatile uint32_t *posts; /* the bin's, of the first tile */

    RF_METHOD void post(uint32_t covers, uint32_t count) const {
        posts[blockIdx.x * RF_DIGIT_BINS] = covers | count;
    }

    /* Reads several posts at a time, since each read waits for the L2 cache. */
    RF_METHOD uint32_t look_back() const {
        uint32_t before = 0;
        for (int tile = (int)blockIdx.x - 1;;) {
            uint32_t seen[WINDOW];
#pragma unroll
            for (int i = 0; i < WINDOW; i++)
                seen[i] = tile >= i ? posts[(tile - i) * RF_DIGIT_BINS] : ALL;
#pragma unroll
            for (int i = 0; i < WINDOW; i++) {
                if (!seen[i]) break;
                before += seen[i] % OWN;
                if (seen[i] & ALL) return before;
                tile--;
            }
        }
    }
};

extern __shared__ uint64_t rf_sort_memory[];

/* One block's tile in a pass. A warp takes consecutive keys, 32 at a time. The block puts the tile
 * in order in shared memory, so that each bin's pairs are written side by side. */
template <class Key, int THREADS, int ITEMS, int WINDOW> struct rf_sort_tile {
    static_assert(THREADS >= RF_DIGIT_BINS, "each bin has a thread");
    static constexpr int WARPS = THREADS / RF_WARP, SIZE = THREADS * ITEMS;
    struct memory { /* of rf_sort_shared_bytes */
        Key keys[SIZE];
        uint32_t order[SIZE];
        uint32_t bins[WARPS][RF_DIGIT_BINS]; /* a warp's counts, and then its starts in the tile */
        uint32_t moves[RF_DIGIT_BINS];       /* from a place in the tile to that in the output */
    };

    static RF_METHOD memory &shared() { return *(memory *)rf_sort_memory; }

    /* The last tile is filled up with the greatest key, which stays at its end. */
    template <class T>
    static RF_METHOD void load(T (&items)[ITEMS], const T *from, uint32_t first, uint32_t count) {
        from += first;
        if (blockIdx.x + 1 < gridDim.x) {
#pragma unroll
            for (int i = 0; i < ITEMS; i++) items[i] = from[i * RF_WARP];
        } else {
#pragma unroll
            for (int i = 0; i < ITEMS; i++)
                items[i] = first + i * RF_WARP < count ? from[i * RF_WARP] : ~T(0);
        }
    }

    /* The whole block. Thread b posts bin b's count, and gets that and its start in the tile. */
    static RF_METHOD void place_bins(const rf_bin_chain<WINDOW> &chain, uint32_t &count,
                                     uint32_t &start) {
        const bool has_bin = threadIdx.x < RF_DIGIT_BINS;
        __syncthreads();
        count = 0;
        if (has_bin) {
#pragma unroll
            for (int warp = 0; warp < WARPS; warp++) count += shared().bins[warp][threadIdx.x];
            chain.post(chain.OWN, count);
        }
        uint32_t next = start = rf_bins_before(count);
        if (has_bin) {
#pragma unroll
            for (int warp = 0; warp < WARPS; warp++) {
                uint32_t of_warp = shared().bins[warp][threadIdx.x];
                shared().bins[warp][threadIdx.x] = next;
                next += of_warp;
            }
        }
        __syncthreads();
    }

    static RF_METHOD void write_pair(const rf_sort_arguments &a, uint32_t at) {
        Key key = shared().keys[at];
        uint32_t to = at + shared().moves[rf_bin_of(key, a.digit)];
        ((Key *)a.keys_out)[to] = key;
        a.order_out[to] = shared().order[at];
    }

    static RF_METHOD void write(const rf_sort_arguments &a) {
        if (blockIdx.x + 1 < gridDim.x) {
#pragma unroll
            for (int i = 0; i < ITEMS; i++) write_pair(a, i * THREADS + threadIdx.x);
        } else {
            for (uint32_t at = threadIdx.x; at < a.count - blockIdx.x * SIZE; at += THREADS)
                write_pair(a, at);
        }
    }

    static RF_METHOD void sort(const rf_sort_arguments &a) {
        const uint32_t first = blockIdx.x * SIZE + rf_warp() * RF_WARP * ITEMS + rf_lane();
        const rf_bin_chain<WINDOW> chain = {a.posts + threadIdx.x};
        uint32_t *bins = shared().bins[rf_warp()], places[ITEMS], order[ITEMS], count, start;
        Key keys[ITEMS];
        load(keys, (const Key *)a.keys, first, a.count);
#pragma unroll
        for (int bin = 0; bin < RF_DIGIT_BINS; bin += RF_WARP) bins[bin + rf_lane()] = 0;
#pragma unroll
        for (int i = 0; i < ITEMS; i++) places[i] = rf_rank_in_bin(bins, keys[i], a.digit);
        place_bins(chain, count, start);
#pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            places[i] += bins[rf_bin_of(keys[i], a.digit)];
            shared().keys[places[i]] = keys[i];
        }

        /* The order takes the keys' registers, and arrives during the look-back. */
#pragma unroll
        for (int i = 0; i < ITEMS; i++) order[i] = first + i * RF_WARP;
        if (a.order) load(order, a.order, first, a.count);
        if (threadIdx.x < RF_DIGIT_BINS) {
            uint32_t move = a.starts[a.digit * RF_DIGIT_BINS + threadIdx.x] - start;
            uint32_t before = chain.look_back();
            chain.post(chain.ALL, before + count);
            shared().moves[threadIdx.x] = move + before;
        }
#pragma unroll
        for (int i = 0; i < ITEMS; i++) shared().order[places[i]] = order[i];
        __syncthreads();
        write(a);
    }
};
#endif
