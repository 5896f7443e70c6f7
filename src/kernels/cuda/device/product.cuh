/* src/kernels/cuda/device/product.cuh: matrix products within rows, in the order of math/product.h.
 * A block of eight warps takes a tile of the result, and each warp 16 x 32 of that. The terms pass
 * through shared memory as float64, some at a time, while the next are loaded into registers. */
#ifndef RF_KERNELS_CUDA_DEVICE_PRODUCT_CUH
#define RF_KERNELS_CUDA_DEVICE_PRODUCT_CUH
#include "kernels/cuda/device/product_arguments.h"

template <typename Out> RF_INLINE Out rf_product_as(double sum) {
    if constexpr (sizeof(Out) == 4)
        return rf_product_f32(sum);
    else
        return rf_product_f64(sum);
}

/* A thread for each element of the result. */
template <typename S> RF_INLINE void rf_untiled_product_kernel(const rf_product_arguments &a) {
    constexpr rf_product P = S::PRODUCT;
    int64_t at = (int64_t)blockIdx.x * RF_PRODUCT_THREADS + threadIdx.x;
    if (at < a.rows * P.stack * P.lines * P.columns)
        ((typename S::Out *)a.out)[at] = rf_product_as<typename S::Out>(rf_product_element(
            P, a.a, sizeof(typename S::A) == 4, a.b, sizeof(typename S::B) == 4, at));
}

/* A thread's sums, with the stack of their runs. As the tensor cores have them, lane 4 g + t holds
 * those of lines g + 8 i and columns 2 t + 8 j + e, at [8 i + 2 j + e]. */
template <typename S> struct rf_run_sums {
    static constexpr int COUNT = S::WARP_LINES;
    /* The stack's higher levels are in local memory, whose every write goes on to the L2 cache. */
    static constexpr int LOW = RF_MIN(S::LEVELS, S::REGISTER_LEVELS), HIGH = S::LEVELS - LOW;
    /* Level l has the sum of up to 2^l runs, and level 0 the run under way. An empty one is zero,
     * so that all is added in place: copies would take more registers than there are. */
    double levels[LOW + 1][COUNT];

    RF_INLINE int line_of(int n) { return threadIdx.x % 32 / 4 + n / 8 * 8; }
    RF_INLINE int column_of(int n) { return threadIdx.x % 4 * 2 + n % 8 / 2 * 8 + n % 2; }

    /* Term k of the warp's line i is a[i * PITCH + k]. Hopper's tensor cores add a quad as four
     * fused multiply-adds do, first to last. That is known of no others, so those are not used. */
    template <int PITCH, int B_ALONG, int B_ACROSS>
    __device__ __forceinline__ void add_quad(const double *a, const double *b) {
#if __CUDA_ARCH__ == 900
        if constexpr (S::LEVELS > 0) {
            const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
#pragma unroll
            for (int n = 0; n < COUNT / 4; n++) {
                double *d = levels[0] + 16 * (n / 4) + 2 * (n % 4);
                const double *x = a + (g + n / 4 * 16) * PITCH + t;
                asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                    "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                    : "+d"(d[0]), "+d"(d[1]), "+d"(d[8]), "+d"(d[9])
                    : "d"(x[0]), "d"(x[8 * PITCH]),
                      "d"(b[(g + n % 4 * 8) * B_ACROSS + t * B_ALONG]));
            }
            return;
        }
#endif
#pragma unroll
        for (int k = 0; k < RF_QUAD; k++)
#pragma unroll
            for (int n = 0; n < COUNT; n++)
                levels[0][n] = rf_fma(a[line_of(n) * PITCH + k],
                                      b[column_of(n) * B_ACROSS + k * B_ALONG], levels[0][n]);
    }

    RF_INLINE void add(double *to, const double *from) {
#pragma unroll
        for (int n = 0; n < COUNT; n++) to[n] += from[n];
    }

    RF_INLINE void clear(double *sums) {
#pragma unroll
        for (int n = 0; n < COUNT; n++) sums[n] = 0;
    }

    /* The sums at that level are complete. */
    template <int LEVEL = 0>
    __device__ __forceinline__ void carry(uint32_t run, double (*high)[COUNT]) {
        if constexpr (LEVEL < LOW) {
            add(levels[LEVEL + 1], levels[LEVEL]);
            clear(levels[LEVEL]);
            if (run & 1) carry<LEVEL + 1>(run >> 1, high);
        } else if constexpr (HIGH > 0) {
#pragma unroll 1
            for (; run & 1; run >>= 1) add(levels[LOW], *high++);
#pragma unroll
            for (int n = 0; n < COUNT; n++) (*high)[n] = levels[LOW][n];
            clear(levels[LOW]);
        }
    }

    /* After the last run. Leaves the results in levels[LOW]. */
    __device__ __forceinline__ void finish(uint32_t run, double (*high)[COUNT]) {
#pragma unroll
        for (int level = 0; level < LOW; level++) add(levels[level + 1], levels[level]);
#pragma unroll
        for (int level = 0; level < HIGH; level++)
            if (run >> LOW >> level & 1) add(levels[LOW], high[level]);
    }
};

template <typename S> struct rf_product_tile {
    using A = typename S::A;
    using B = typename S::B;
    using Out = typename S::Out;
    static constexpr uint32_t TERMS = S::PRODUCT.terms, ALL_COLUMNS = S::PRODUCT.columns;
    static constexpr bool TRANSPOSED = S::PRODUCT.transposed;
    static constexpr int THREADS = RF_PRODUCT_THREADS, DEPTH = S::DEPTH;
    static constexpr int COLUMNS = S::TILE_COLUMNS, LINES = THREADS * S::WARP_LINES / COLUMNS;
    static constexpr int A_LOADS = LINES * DEPTH / THREADS, B_LOADS = COLUMNS * DEPTH / THREADS;
    /* With this padding, a warp's fragments lie in different banks. */
    static constexpr int PITCH = DEPTH + 4;
    static constexpr int B_ALONG = TRANSPOSED ? 1 : COLUMNS + 4, B_ACROSS = TRANSPOSED ? PITCH : 1;

    struct alignas(2 * sizeof(Out)) pair {
        Out first, second;
    };

    /* Where a thread's load number `i` of each operand lies in the tile. */
    RF_INLINE uint32_t a_term() { return threadIdx.x % DEPTH; }
    RF_INLINE uint32_t a_line(int i) { return threadIdx.x / DEPTH + THREADS / DEPTH * i; }
    RF_INLINE uint32_t b_term(int i) {
        return TRANSPOSED ? a_term() : threadIdx.x / COLUMNS + THREADS / COLUMNS * i;
    }
    RF_INLINE uint32_t b_column(int i) { return TRANSPOSED ? a_line(i) : threadIdx.x % COLUMNS; }

    RF_INLINE void store(Out *line, uint32_t column, const double *sums) {
        pair both = {rf_product_as<Out>(sums[0]), rf_product_as<Out>(sums[1])};
        if (column >= ALL_COLUMNS) return;
        if (ALL_COLUMNS % 2 == 0) {
            *(pair *)(line + column) = both;
            return;
        }
        line[column] = both.first;
        if (column + 1 < ALL_COLUMNS) line[column + 1] = both.second;
    }

    RF_INLINE void multiply(const rf_product_arguments &args) {
        constexpr rf_product P = S::PRODUCT;
        __shared__ double of_a[LINES * PITCH], of_b[COLUMNS * PITCH];
        constexpr uint32_t COLUMN_TILES = (ALL_COLUMNS + COLUMNS - 1) / COLUMNS;
        const uint32_t lines = rf_group_lines(P, args.rows),
                       line_tiles = (lines + LINES - 1) / LINES;
        const uint32_t first_column = blockIdx.x % COLUMN_TILES * COLUMNS;
        const uint32_t first_line = blockIdx.x / COLUMN_TILES % line_tiles * LINES;
        const uint32_t group = blockIdx.x / COLUMN_TILES / line_tiles;
        const uint32_t own_line = threadIdx.x / COLUMNS * S::WARP_LINES;
        const uint32_t own_column = threadIdx.x % COLUMNS / 32 * 32;
        const B *matrix = (const B *)args.b + (int64_t)group * TERMS * ALL_COLUMNS +
                          (int64_t)first_column * (TRANSPOSED ? TERMS : 1);

        A next_a[A_LOADS];
        B next_b[B_LOADS];
        auto load = [&](uint32_t first) {
#pragma unroll
            for (int i = 0; i < A_LOADS; i++) {
                int64_t line = (int64_t)(first_line + a_line(0)) + THREADS / DEPTH * i;
                const A *from = (const A *)args.a + rf_group_line(P, group, line) * TERMS;
                bool exists = first_line + a_line(i) < lines && first + a_term() < TERMS;
                next_a[i] = exists ? from[first + a_term()] : 0;
            }
            constexpr int64_t ALONG = TRANSPOSED ? 1 : ALL_COLUMNS, ACROSS = TRANSPOSED ? TERMS : 1;
            constexpr int64_t APART =
                TRANSPOSED ? THREADS / DEPTH * ACROSS : THREADS / COLUMNS * ALONG;
            const B *from = matrix + (first + b_term(0)) * ALONG + b_column(0) * ACROSS;
#pragma unroll
            for (int i = 0; i < B_LOADS; i++) {
                bool exists = first_column + b_column(i) < ALL_COLUMNS && first + b_term(i) < TERMS;
                next_b[i] = exists ? from[APART * i] : 0;
            }
        };

        rf_run_sums<S> own = {};
        double high[RF_MAX(own.HIGH, 1)][own.COUNT];
        load(0);
#pragma unroll 1
        for (uint32_t stage = 0; stage < (TERMS + DEPTH - 1) / DEPTH; stage++) {
            __syncthreads();
#pragma unroll
            for (int i = 0; i < A_LOADS; i++) of_a[a_line(i) * PITCH + a_term()] = next_a[i];
#pragma unroll
            for (int i = 0; i < B_LOADS; i++)
                of_b[b_column(i) * B_ACROSS + b_term(i) * B_ALONG] = next_b[i];
            __syncthreads();
            load((stage + 1) * DEPTH);
            /* A run ends only where one of these does. */
            constexpr uint32_t STEP = RF_MIN(S::RUN & -S::RUN, DEPTH);
#pragma unroll
            for (uint32_t k = 0; k < RF_MIN(DEPTH, TERMS); k += RF_QUAD) {
                own.template add_quad<PITCH, B_ALONG, B_ACROSS>(
                    of_a + own_line * PITCH + k, of_b + own_column * B_ACROSS + k * B_ALONG);
                uint32_t end = stage * DEPTH + k + RF_QUAD;
                if ((k + RF_QUAD) % STEP == 0 && end % S::RUN == 0 && end < TERMS)
                    own.carry(end / S::RUN - 1, high);
            }
        }
        own.finish((TERMS - 1) / S::RUN, high);

#pragma unroll
        for (int n = 0; n < own.COUNT; n += 2) {
            uint32_t line = first_line + own_line + own.line_of(n);
            if (line < lines)
                store((Out *)args.out + rf_group_line(P, group, line) * ALL_COLUMNS,
                      first_column + own_column + own.column_of(n), own.levels[own.LOW] + n);
        }
    }
};
#endif
