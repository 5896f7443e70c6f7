/* src/kernels/cuda/device/fused.cuh: the loops around a fused kernel's generated code.
 *
 * That code is a struct K, with constants THREADS, ITEMS (consecutive elements in a pack) and PACKS
 * (loaded by a thread before it computes any), and:
 *   inputs::load(a, e)            loads the pack at element e
 *   inputs::prefetch(a, e, n)     asks for n elements from e, which a later block will load
 *   element(a, in, e, i, out)     computes element e, which is item i of its pack
 *   outputs::store(a, e)          stores a pack; in a compaction, `keep` marks its kept items
 *   begin(a, e), end(a)           around all of a thread's elements, which start at e
 *   scatter(a, out, writer)       a compaction's columns
 *   end_part(a, result)           a row reduction's results */
#ifndef RF_KERNELS_CUDA_DEVICE_FUSED_CUH
#define RF_KERNELS_CUDA_DEVICE_FUSED_CUH
#include "kernels/cuda/device/accumulate.cuh"
#include "kernels/cuda/device/chain.cuh"

/* A FULL pack is known to end within the batch. */
template <bool FULL, class K, class A>
RF_INLINE void rf_compute_pack(K &k, const A &a, const typename K::inputs &in, uint32_t first,
                               typename K::outputs &out) {
#pragma unroll
    for (int i = 0; i < K::ITEMS; i++)
        if (FULL || first + i < a.head.elements) k.element(a, in, first + i, i, out);
}

template <class K, class A> RF_INLINE void rf_map_kernel(const A &a) {
    const uint32_t elements = a.head.elements, stride = a.head.stride;
    uint32_t first = (blockIdx.x * K::THREADS + threadIdx.x) * K::ITEMS;
    K k;
    k.begin(a, first);
    if (first >= stride) first = elements;
    const uint64_t reach = (uint64_t)(K::PACKS - 1) * stride + K::ITEMS;
    for (; K::PACKS > 1 && first + reach <= elements; first += K::PACKS * stride) {
        typename K::inputs in[K::PACKS];
#pragma unroll
        for (int p = 0; p < K::PACKS; p++) in[p].load(a, first + p * stride);
#pragma unroll
        for (int p = 0; p < K::PACKS; p++) {
            typename K::outputs out = {};
            rf_compute_pack<true>(k, a, in[p], first + p * stride, out);
            out.store(a, first + p * stride);
        }
    }
#pragma unroll 1
    for (; first < elements; first += stride) {
        typename K::inputs in;
        typename K::outputs out = {};
        in.load(a, first);
        rf_compute_pack<K::ITEMS == 1>(k, a, in, first, out);
        out.store(a, first);
    }
    k.end(a);
}

/* Writes a warp's kept elements side by side, by way of shared memory. The whole block calls. */
template <class K> struct rf_compacting_writer {
    static constexpr int WARP_ELEMENTS = RF_WARP * K::ITEMS * K::PACKS;
    static constexpr int LINES = 6; /* that a warp stores at a time */
    rf_chain<RF_COMBINE_ADD, uint32_t, K::THREADS, K::PAUSE_NS> chain;
    uint32_t keep[K::PACKS], place[K::PACKS]; /* of this thread's packs, within the warp */
    uint32_t count, before;
    bool placed;

    static RF_METHOD char *stage() {
        __shared__ alignas(8) char bytes[K::THREADS / RF_WARP][WARP_ELEMENTS * K::WIDEST_OUTPUT];
        return bytes[rf_warp()];
    }

    /* Four packs' counts go through one scan, a byte each. */
    RF_METHOD void rank() {
        static_assert(RF_WARP * K::ITEMS < 256, "a pack's count over the warp fits in a byte");
#pragma unroll
        for (int group = 0; group < K::PACKS; group += 4) {
            uint32_t counts = 0, totals;
#pragma unroll
            for (int p = group; p < RF_MIN(group + 4, K::PACKS); p++)
                counts |= (uint32_t)__popc(keep[p]) << 8 * (p - group);
            uint32_t lanes_before = rf_warp_before<RF_COMBINE_ADD>(counts, totals);
#pragma unroll
            for (int p = group; p < RF_MIN(group + 4, K::PACKS); p++) {
                place[p] = count + (lanes_before >> 8 * (p - group) & 0xFF);
                count += totals >> 8 * (p - group) & 0xFF;
            }
        }
    }

    template <class T, class Item> RF_METHOD void write(uint64_t column, Item item) {
        T *staged = (T *)stage();
#pragma unroll
        for (int p = 0; p < K::PACKS; p++) {
            uint32_t at = place[p];
#pragma unroll
            for (int i = 0; i < K::ITEMS; i++)
                if (keep[p] >> i & 1) staged[at++] = item(p, i);
        }
        if (!placed) before = chain.finish(); /* the first staging overlaps the look-back */
        placed = true;
        __syncwarp();
        /* Each store fills an aligned line, so the first may start before the warp's elements. */
        T *const out = (T *)column + before;
#pragma unroll 1
        for (int line = -(int)(before % RF_WARP); line < (int)count; line += LINES * RF_WARP) {
#pragma unroll
            for (int k = 0; k < LINES; k++) {
                const int at = line + rf_lane() + k * RF_WARP;
                if ((uint32_t)at < count) out[at] = staged[at];
            }
        }
        __syncwarp();
        /* Adds zero, so that the next column tests the bits afresh. ptxas 13.0 otherwise keeps all
         * those predicates alive, and has restored one of them from the wrong pack. */
#pragma unroll
        for (int p = 0; p < K::PACKS; p++) keep[p] += before >> 31;
    }
};

template <class K, class A> RF_INLINE void rf_compact_kernel(const A &a) {
    using Writer = rf_compacting_writer<K>;
    const uint32_t warp = blockIdx.x * (K::THREADS / RF_WARP) + rf_warp();
    const uint32_t first = warp * Writer::WARP_ELEMENTS + rf_lane() * K::ITEMS;
    constexpr uint32_t STRIDE = RF_WARP * K::ITEMS;
    K k;
    Writer writer = {{a.head.tiles, a.head.epoch}};
    typename K::inputs in[K::PACKS];
    typename K::outputs out[K::PACKS] = {};
    if (rf_fetches_ahead<K::AHEAD>())
        K::inputs::prefetch(a, first + K::AHEAD * K::THREADS * K::ITEMS * K::PACKS,
                            Writer::WARP_ELEMENTS);
    if (K::PACKS > 2 && blockIdx.x + 1 < gridDim.x) { /* a full tile: no bounds to check */
#pragma unroll
        for (int p = 0; p < K::PACKS; p++) in[p].load(a, first + p * STRIDE);
#pragma unroll
        for (int p = 0; p < K::PACKS; p++)
            rf_compute_pack<true>(k, a, in[p], first + p * STRIDE, out[p]);
    } else {
#pragma unroll
        for (int p = 0; p < K::PACKS; p++)
            if (first + p * STRIDE < a.head.elements) in[p].load(a, first + p * STRIDE);
#pragma unroll
        for (int p = 0; p < K::PACKS; p++)
            rf_compute_pack<false>(k, a, in[p], first + p * STRIDE, out[p]);
    }
#pragma unroll
    for (int p = 0; p < K::PACKS; p++) writer.keep[p] = out[p].keep;
    writer.rank();
    writer.chain.template begin<uint32_t>(writer.count, nullptr, a.head.kept);
    k.scatter(a, out, writer);
}

/* Reductions within rows, as rf_fold describes them. A warp takes each part along a line, and a
 * thread each part down one. */
template <class K, uint32_t EXTENT, uint32_t BESIDE, uint32_t PART, class A>
RF_INLINE void rf_row_reduce_kernel(const A &a) {
    constexpr uint32_t PARTS = (EXTENT + PART - 1) / PART, TEAM = BESIDE > 1 ? 1 : RF_ROW_LANES;
    const uint32_t results = a.head.elements / EXTENT * PARTS;
    K k;
    typename K::inputs in;
    typename K::outputs out;
    for (uint32_t result = (blockIdx.x * K::THREADS + threadIdx.x) / TEAM; result < results;
         result += gridDim.x * (K::THREADS / TEAM)) {
        const uint32_t line = result / BESIDE / PARTS, first = result / BESIDE % PARTS * PART;
        const uint32_t start = line * EXTENT * BESIDE + result % BESIDE;
        const uint32_t end = RF_MIN(first + PART, EXTENT);
        uint32_t i = first + threadIdx.x % TEAM;
        for (; i + (K::PACKS - 1) * TEAM < end; i += K::PACKS * TEAM) {
#pragma unroll
            for (int p = 0; p < K::PACKS; p++)
                k.element(a, in, start + (i + p * TEAM) * BESIDE, 0, out);
        }
#pragma unroll 2
        for (; i < end; i += TEAM) k.element(a, in, start + i * BESIDE, 0, out);
        k.end_part(a, result);
    }
}
#endif
