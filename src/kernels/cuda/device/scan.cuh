/* src/kernels/cuda/device/scan.cuh: scans. S is a generated struct with types In, Out and Word, the
 * constants that are used below, and kind(). */
#ifndef RF_KERNELS_CUDA_DEVICE_SCAN_CUH
#define RF_KERNELS_CUDA_DEVICE_SCAN_CUH
#include "kernels/cuda/device/chain.cuh"
#include "kernels/math/scan_run.h"
#include "kernels/math/within_row.h"

/* Any scan along axis 0 can go in runs (math/scan_run.h), a thread to each, in four kernels.
 * warp_scan.cuh has a faster first and last of those for 1-D scans without resets. */

template <class S> RF_INLINE uint32_t rf_run_blocks(const rf_scan_arguments &a) {
    return (a.rows + S::RUN_ROWS - 1) / S::RUN_ROWS;
}

/* With resets, the states are followed by a word for each block of rows: whether it has one. */
template <class S> RF_INLINE uint64_t *rf_blocks_with_resets(const rf_scan_arguments &a) {
    return a.states + (uint64_t)rf_run_blocks<S>(a) * S::WIDTH * rf_scan_words(S::kind());
}

template <class S, bool APPLY> RF_INLINE void rf_scan_runs_kernel(const rf_scan_arguments &a) {
    uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index / S::WIDTH >= rf_run_blocks<S>(a)) return;
    uint32_t row = index / S::WIDTH * S::RUN_ROWS, column = index % S::WIDTH;
    rf_run_extent run = {row * S::WIDTH + column, S::WIDTH, RF_MIN(S::RUN_ROWS, a.rows - row),
                         a.resets + row};
    uint64_t *state = a.states + (uint64_t)index * rf_scan_words(S::kind());
    if (APPLY)
        rf_scan_run(S::kind(), a.in, a.out, run,
                    a.start + (uint64_t)column * rf_scan_words(S::kind()), state, a.fault);
    else
        rf_scan_run_total(S::kind(), a.in, run, state);
    if (!APPLY && S::kind().resets && !column)
        rf_blocks_with_resets<S>(a)[index / S::WIDTH] = rf_state_has_reset(S::kind(), state);
}

/* The whole block, each thread with its total and whether that follows a reset. Gives the total of
 * the threads before the caller, since the last reset. */
template <rf_combine COMBINE> RF_INLINE uint64_t rf_block_before(uint64_t through, bool has_reset) {
    __shared__ uint64_t warp_totals[RF_WARP];
    __shared__ bool warp_resets[RF_WARP];
    const unsigned resets = __ballot_sync(RF_ALL_LANES, has_reset);
    const int lanes_since = RF_MIN(__clz((int)(resets << (RF_WARP - 1 - rf_lane()))), rf_lane());
#pragma unroll
    for (int distance = 1; distance < RF_WARP; distance *= 2) {
        uint64_t earlier = __shfl_up_sync(RF_ALL_LANES, through, distance);
        through = rf_scan_combine(COMBINE, earlier, through, distance > lanes_since);
    }
    if (rf_lane() == RF_WARP - 1) {
        warp_totals[rf_warp()] = through;
        warp_resets[rf_warp()] = resets;
    }
    uint64_t in_warp = __shfl_up_sync(RF_ALL_LANES, through, 1), before = 0;
    __syncthreads();
    for (int warp = 0; warp < rf_warp(); warp++)
        before = rf_scan_combine(COMBINE, before, warp_totals[warp], warp_resets[warp]);
    return rf_scan_combine(COMBINE, before, rf_lane() ? in_warp : 0,
                           resets & ((1U << rf_lane()) - 1));
}

/* A block takes one word of one column, and turns each run's total into that of the runs before. */
template <class S> RF_INLINE void rf_scan_states_kernel(const rf_scan_arguments &a) {
    const uint64_t stride = (uint64_t)S::WIDTH * rf_scan_words(S::kind());
    const uint32_t runs = rf_run_blocks<S>(a), each = (runs + blockDim.x - 1) / blockDim.x;
    const uint32_t first = threadIdx.x * each, end = RF_MIN(first + each, runs);
    const uint64_t *resets = rf_blocks_with_resets<S>(a);
    uint64_t *words = a.states + blockIdx.x, mine = 0;
    bool any_reset = false;
    for (uint32_t run = first; run < end; run++) {
        bool has_reset = S::kind().resets && resets[run];
        mine = rf_scan_combine(S::COMBINE, mine, words[run * stride], has_reset);
        any_reset |= has_reset;
    }
    uint64_t before = rf_block_before<S::COMBINE>(mine, any_reset);
    for (uint32_t run = first; run < end; run++) {
        uint64_t own = words[run * stride];
        words[run * stride] = before;
        before = rf_scan_combine(S::COMBINE, before, own, S::kind().resets && resets[run]);
    }
    if (threadIdx.x == blockDim.x - 1) a.total[blockIdx.x] = before;
}

template <class S> RF_INLINE void rf_scan_advance_kernel(const rf_scan_arguments &a) {
    const int64_t words = rf_scan_words(S::kind()), column = blockIdx.x * blockDim.x + threadIdx.x;
    if (column < S::WIDTH)
        rf_scan_advance(S::kind(), a.carry + column * words, a.start + column * words,
                        a.totals + column * words, S::WIDTH * words, a.rank, a.ranks);
}

/* A 1-D integer scan without resets is faster in one kernel that reads each element once. */

template <class S, class Word>
RF_INLINE bool rf_word_overflows(Word before, Word term, Word after) {
    using Out = typename S::Out;
    if (S::COMBINE != RF_COMBINE_ADD) return false;
    if (sizeof(Out) < sizeof(Word)) return after != (Word)(Out)after;
    return Out(-1) < Out(1) ? (Out)((before ^ after) & (term ^ after)) < Out(0) : after < before;
}

template <class S> RF_INLINE void rf_chained_scan_kernel(const rf_scan_arguments &a) {
    using Word = typename S::Word;
    using Out = typename S::Out;
    constexpr int ITEMS = 4;
    constexpr uint32_t STRIDE = RF_WARP * ITEMS, NO_FAULT = 0xFFFFFFFFU;
    const uint32_t warp = blockIdx.x * (S::THREADS / RF_WARP) + rf_warp();
    const uint32_t first = warp * S::PACKS * STRIDE + rf_lane() * ITEMS;

    rf_pack<typename S::In, ITEMS> in[S::PACKS] = {};
#pragma unroll
    for (int p = 0; p < S::PACKS; p++)
        if (first + p * STRIDE < a.rows) in[p].load(a.in, first + p * STRIDE);
    if (rf_fetches_ahead<S::AHEAD>())
        in[0].prefetch(a.in, first + S::AHEAD * S::THREADS * S::PACKS * ITEMS, S::PACKS * STRIDE);
    if (blockIdx.x == gridDim.x - 1) {
#pragma unroll
        for (int e = 0; e < S::PACKS * ITEMS; e++)
            if (first + e / ITEMS * STRIDE + e % ITEMS >= a.rows) in[e / ITEMS].at[e % ITEMS] = 0;
    }
    Word mine = 0;
#pragma unroll
    for (int e = 0; e < S::PACKS * ITEMS; e++)
        mine = rf_combined<S::COMBINE>(mine, (Word)in[e / ITEMS].at[e % ITEMS]);

    /* One rank needs no totals beforehand: the scan itself moves the carry on. */
    const rf_chain<S::COMBINE, Word, S::THREADS, S::PAUSE_NS> chain = {a.tiles, a.epoch};
    chain.template begin<Out>(rf_warp_total<S::COMBINE>(mine), a.ranks > 1 ? a.start : a.carry,
                              a.ranks > 1 ? nullptr : a.carry);
    Word packs_before = chain.finish();

    uint32_t fault = NO_FAULT;
#pragma unroll
    for (int p = 0; p < S::PACKS; p++) {
        Word pack = 0, total;
#pragma unroll
        for (int i = 0; i < ITEMS; i++) pack = rf_combined<S::COMBINE>(pack, (Word)in[p].at[i]);
        Word before =
            rf_combined<S::COMBINE>(packs_before, rf_warp_before<S::COMBINE>(pack, total));
        packs_before = rf_combined<S::COMBINE>(packs_before, total);
        rf_pack<Out, ITEMS> out;
#pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            Word term = (Word)in[p].at[i], after = rf_combined<S::COMBINE>(before, term);
            if (rf_word_overflows<S>(before, term, after)) fault = RF_MIN(fault, p * STRIDE + i);
            out.at[i] = (Out)(S::kind().exclusive ? before : after);
            before = after;
        }
        if (first + p * STRIDE < a.rows) out.store(a.out, first + p * STRIDE);
    }
    if (fault != NO_FAULT && first + fault < a.rows) rf_fault_note(a.fault, first + fault, 0);
}

/* Along a later axis, a thread takes each line. `rows` counts the lines. */
template <rf_combine COMBINE, rf_dtype DTYPE, uint32_t EXTENT, uint32_t STRIDE>
RF_INLINE void rf_row_scan_kernel(const rf_scan_arguments &a) {
    uint32_t line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line < a.rows)
        rf_row_scan_line(COMBINE, DTYPE, (const uint64_t *)a.in, (uint64_t *)a.out, line, EXTENT,
                         STRIDE);
}
#endif
