/* src/kernels/cuda/device/warp_scan.cuh: runs of a 1-D scan without resets, a warp to each, so that
 * memory is read and written in whole lines. The method is that of math/scan_run.h. */
#ifndef RF_KERNELS_CUDA_DEVICE_WARP_SCAN_CUH
#define RF_KERNELS_CUDA_DEVICE_WARP_SCAN_CUH
#include "kernels/cuda/device/accumulate.cuh"
#include "kernels/math/scan_run.h"

/* A warp's run, which it takes a step of PACKS packs for each lane at a time. */
template <class S> struct rf_warp_run {
    static constexpr int ITEMS = 4, PACKS = 4;
    static constexpr uint32_t STRIDE = RF_WARP * ITEMS, STEP = PACKS * STRIDE;
    static_assert(S::RUN_ROWS % STEP == 0, "only a batch's last run ends within a step");
    using Terms = rf_pack<typename S::In, ITEMS>;
    uint32_t first, end;
    uint64_t *state;

    RF_METHOD rf_warp_run(const rf_scan_arguments &a) {
        const uint32_t index = blockIdx.x * (S::THREADS / RF_WARP) + rf_warp();
        first = index * S::RUN_ROWS;
        end = RF_MIN(first + S::RUN_ROWS, a.rows);
        state = a.states + (uint64_t)index * rf_scan_words(S::kind());
    }

    /* Neighbouring lanes get neighbouring packs, and zeros past the end. */
    RF_METHOD void load(const void *in, uint32_t step, Terms (&terms)[PACKS]) const {
        const uint32_t own = step + rf_lane() * ITEMS;
#pragma unroll
        for (int p = 0; p < PACKS; p++)
            if (own + p * STRIDE < end) terms[p].load(in, own + p * STRIDE);
        if (step + STEP <= end) return;
#pragma unroll
        for (int e = 0; e < PACKS * ITEMS; e++)
            if (own + e / ITEMS * STRIDE + e % ITEMS >= end) terms[e / ITEMS].at[e % ITEMS] = 0;
    }
};

/* For integers too. */
template <class S> RF_INLINE void rf_warp_totals_kernel(const rf_scan_arguments &a) {
    using Run = rf_warp_run<S>;
    const Run run(a);
    if (run.first >= run.end) return;
    const rf_accumulator kind = rf_scan_accumulator(S::kind());
    const rf_cell cell = rf_cell_in(kind, run.state);
    for (int w = rf_lane(); w < rf_acc_words(kind); w += RF_WARP) run.state[w] = 0;
    __syncwarp();
    rf_register_sum partial = {};
#pragma unroll 1
    for (uint32_t step = run.first; step < run.end; step += Run::STEP) {
        typename Run::Terms terms[Run::PACKS];
        run.load(a.in, step, terms);
#pragma unroll
        for (int e = 0; e < Run::PACKS * Run::ITEMS; e++)
            rf_register_sum_add(
                kind, &partial,
                rf_scan_term(S::kind().in, terms[e / Run::ITEMS].at, e % Run::ITEMS), cell, true);
    }
    rf_warp_merge_register_sums(kind, partial, cell);
    if (rf_lane() == 0) rf_register_sum_empty(kind, &partial, cell, true);
}

template <class Shuffle>
RF_INLINE rf_estimate rf_shuffled(const rf_estimate &sum, Shuffle shuffle) {
    return {shuffle(sum.high), shuffle(sum.low), shuffle(sum.error)};
}

RF_INLINE rf_estimate rf_estimate_from_below(const rf_estimate &sum, int distance) {
    return rf_shuffled(sum, [=](double x) { return __shfl_up_sync(RF_ALL_LANES, x, distance); });
}

/* The whole warp. Each lane gets the sum of the lanes up to its own. */
RF_INLINE rf_estimate rf_warp_through(rf_estimate sum) {
#pragma unroll 1
    for (int distance = 1; distance < RF_WARP; distance *= 2) {
        const rf_estimate earlier = rf_estimate_from_below(sum, distance);
        if (rf_lane() >= distance) rf_estimate_merge(&sum, &earlier);
    }
    return sum;
}

/* A step's packs in shared memory, where a lane can take consecutive ones. A gap after every eight
 * keeps those lanes in different banks. */
template <class S> struct rf_scan_stage {
    using Run = rf_warp_run<S>;
    union Slot {
        typename Run::Terms terms;
        rf_pack<typename S::Out, Run::ITEMS> sums;
    };

    static RF_METHOD Slot &at(int pack) {
        __shared__ Slot slots[S::THREADS / RF_WARP][RF_WARP * Run::PACKS / 8 * 9];
        return slots[rf_warp()][pack + pack / 8];
    }
    static RF_METHOD Slot &moved(int p) { return at(p * RF_WARP + rf_lane()); }
    static RF_METHOD Slot &summed(int p) { return at(rf_lane() * Run::PACKS + p); }
};

/* The whole warp. Turns the staged terms into sums, and moves `before` past them. False in a lane
 * that is in doubt. */
template <class S> RF_INLINE bool rf_scan_staged_floats(rf_estimate &before) {
    using Run = rf_warp_run<S>;
    using Stage = rf_scan_stage<S>;
    rf_estimate sum = rf_lane() ? rf_estimate{} : before;
#pragma unroll
    for (int p = 0; p < Run::PACKS; p++) {
        const typename Run::Terms terms = Stage::summed(p).terms;
#pragma unroll
        for (int i = 0; i < Run::ITEMS; i++) rf_estimate_add(&sum, terms.at[i]);
    }
    const rf_estimate through = rf_warp_through(sum), below = rf_estimate_from_below(through, 1);
    sum = rf_lane() ? below : before;
    before =
        rf_shuffled(through, [](double x) { return __shfl_sync(RF_ALL_LANES, x, RF_WARP - 1); });

    bool certain = true;
#pragma unroll 1
    for (int p = 0; p < Run::PACKS; p++) {
        const typename Run::Terms terms = Stage::summed(p).terms;
        rf_pack<typename S::Out, Run::ITEMS> sums;
#pragma unroll
        for (int i = 0; i < Run::ITEMS; i++) {
            uint64_t bits = 0;
            if (!S::kind().exclusive) rf_estimate_add(&sum, terms.at[i]);
            certain &= rf_estimate_round(&sum, S::kind().out, &bits);
            sums.at[i] = rf_from_word<typename S::Out>(bits);
            if (S::kind().exclusive) rf_estimate_add(&sum, terms.at[i]);
        }
        Stage::summed(p).sums = sums;
    }
    return certain;
}

/* The whole warp. Redoes rows `first` to `end` from the state before them, a share to each lane. */
template <class S>
RF_COLD void rf_scan_floats_by_lane(const void *in, void *out, uint32_t first, uint32_t end,
                                    const uint64_t *before) {
    constexpr uint32_t SHARE = S::RUN_ROWS / RF_WARP;
    const uint32_t own = RF_MIN(first + rf_lane() * SHARE, end);
    const rf_run_extent share = {own, 1, RF_MIN(SHARE, end - own), nullptr};
    uint64_t state[RF_MOST_SCAN_WORDS], total;
    rf_scan_run_total(S::kind(), in, share, state);
#pragma unroll 1
    for (int w = 0; w < rf_scan_words(S::kind()); w++)
        state[w] = before[w] + rf_warp_before<RF_COMBINE_ADD>(state[w], total);
    if (share.count) rf_scan_floats(S::kind(), in, out, share, state);
}

template <class S> RF_INLINE void rf_float_scan_kernel(const rf_scan_arguments &a) {
    using Run = rf_warp_run<S>;
    using Stage = rf_scan_stage<S>;
    const Run run(a);
    if (run.first >= run.end) return;
    for (int w = rf_lane(); w < rf_scan_words(S::kind()); w += RF_WARP) run.state[w] += a.start[w];
    __syncwarp();
    const uint64_t special = rf_exact_special(run.state, S::kind().out);
    if (special == rf_float_nan(S::kind().out)) { /* and so is all that follows */
        for (uint32_t row = run.first + rf_lane(); row < run.end; row += RF_WARP)
            rf_scan_put(S::kind().out, a.out, row, special);
        return;
    }
    rf_estimate before = rf_estimate_of(rf_scan_accumulator(S::kind()), run.state);
    bool certain = !special;
#pragma unroll 1
    for (uint32_t step = run.first; certain && step < run.end; step += Run::STEP) {
        typename Run::Terms terms[Run::PACKS];
        run.load(a.in, step, terms);
#pragma unroll
        for (int p = 0; p < Run::PACKS; p++) Stage::moved(p).terms = terms[p];
        __syncwarp();
        certain = __all_sync(RF_ALL_LANES, rf_scan_staged_floats<S>(before));
        __syncwarp();
#pragma unroll
        for (int p = 0; p < Run::PACKS; p++) {
            const uint32_t row = step + p * Run::STRIDE + rf_lane() * Run::ITEMS;
            if (row < run.end) Stage::moved(p).sums.store(a.out, row);
        }
    }
    if (certain) return;
    __syncwarp(); /* other lanes have written these rows */
    rf_scan_floats_by_lane<S>(a.in, a.out, run.first, run.end, run.state);
}
#endif
