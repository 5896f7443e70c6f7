/* src/kernels/cuda/device/product_sum.cuh: products across rows, by the method of
 * math/product_sum.h. A block takes one strip, and of that 16 columns to find their scales, a tile
 * of pairs of columns to add them in bins, or one column to add its outliers. */
#ifndef RF_KERNELS_CUDA_DEVICE_PRODUCT_SUM_CUH
#define RF_KERNELS_CUDA_DEVICE_PRODUCT_SUM_CUH
#include "kernels/cuda/device/product_arguments.h"

RF_INLINE uint64_t *rf_block_copy(const rf_cells &cells) {
    return cells.words + blockIdx.x % cells.copies * rf_cells_copy_words(&cells);
}

/* Leaves each thread's value in `all`, where those of a column are RF_PRODUCT_SIDE apart. */
RF_INLINE void rf_post_value(double *all, double value) {
    __syncthreads();
    all[threadIdx.x] = value;
    __syncthreads();
}

template <typename T> RF_INLINE void rf_find_scales(const rf_product_sum &s, int side) {
    constexpr int SIDE = RF_PRODUCT_SIDE;
    __shared__ double all[RF_PRODUCT_THREADS];
    const int64_t width = s.factors[side].width, panels = rf_ceil_div(width, SIDE);
    const int64_t strip = blockIdx.x / panels;
    const int own = threadIdx.x % SIDE;
    const int64_t column = blockIdx.x % panels * SIDE + own;
    const int rows = column < width ? (int)rf_strip_length(&s, strip) : 0;
    const T *x = (const T *)s.factors[side].x + strip * s.strip_rows * width + column;

    double largest = 0;
#pragma unroll 8
    for (int row = threadIdx.x / SIDE; row < rows; row += SIDE) {
        double magnitude = rf_scalable_magnitude(x[row * width]);
        largest = RF_MAX(largest, magnitude);
    }
    rf_post_value(all, largest);
    for (int i = own; i < RF_PRODUCT_THREADS; i += SIDE) largest = RF_MAX(largest, all[i]);
    rf_column_scale scale = rf_scale_below(largest);

    double outliers = 0; /* or NaN */
#pragma unroll 8
    for (int row = threadIdx.x / SIDE; row < rows; row += SIDE) {
        double value = x[row * width];
        outliers += value != value ? value : rf_is_outlier(scale.least, value);
    }
    rf_post_value(all, outliers);
    if (threadIdx.x >= SIDE || !rows) return;
    for (int i = own + SIDE; i < RF_PRODUCT_THREADS; i += SIDE) outliers += all[i];
    bool has_nan = outliers != outliers;
    rf_settle_scale(&scale, has_nan ? 0 : (int64_t)outliers, outliers > 0 ? ~0U : 0, has_nan, rows);
    *rf_strip_scale(&s, side, strip, column) = scale;
}

RF_INLINE void rf_add_outliers(const rf_product_sum &s, int side) {
    __shared__ bool is_outlier[RF_PRODUCT_THREADS];
    const int64_t strip = blockIdx.x / s.factors[side].width,
                  column = blockIdx.x % s.factors[side].width;
    const int64_t others = s.factors[!side].width, rows = rf_strip_length(&s, strip);
    const rf_column_scale scale = *rf_strip_scale(&s, side, strip, column);
    uint64_t *copy = rf_block_copy(s.cells);
    for (int64_t other = threadIdx.x; scale.has_nan && other < others; other += RF_PRODUCT_THREADS)
        rf_add_pair_term(&s, copy, side, column, other, RF_NAN_F64);
    if (!scale.outlier_stretches) return;
    for (int64_t first = 0; first < rows; first += RF_PRODUCT_THREADS) {
        int64_t row = first + threadIdx.x;
        bool own = row < rows &&
                   rf_is_outlier(scale.least, rf_strip_element(&s, side, strip, row, column));
        is_outlier[threadIdx.x] = own;
        if (!__syncthreads_or(own)) continue;
        for (int i = 0; i < RF_PRODUCT_THREADS; i++)
            for (int64_t other = threadIdx.x; is_outlier[i] && other < others;
                 other += RF_PRODUCT_THREADS)
                rf_add_outlier(&s, copy, side, strip, first + i, column, other);
        __syncthreads();
    }
}

/* One side of a tile: a thread scales one of its WIDTH columns into shared memory. */
template <typename T, int WIDTH> struct rf_tile_side {
    static constexpr int ROWS = 32, APART = RF_PRODUCT_THREADS / WIDTH;
    const T *x;
    double factor, least;
    int width, rows;
    bool is_deep;

    __device__ __forceinline__ rf_tile_side(const rf_product_sum &s, int side, int64_t strip,
                                            int64_t first) {
        width = (int)s.factors[side].width;
        int64_t column = RF_MIN(first + threadIdx.x % WIDTH, width - 1);
        const rf_column_scale *scale = rf_strip_scale(&s, side, strip, column);
        x = (const T *)s.factors[side].x + strip * s.strip_rows * width + column;
        factor = scale->factor, least = scale->least, is_deep = scale->is_deep;
        rows = (int)rf_strip_length(&s, strip);
    }

    __device__ __forceinline__ void fill(double *to, int first_row) const {
#pragma unroll
        for (int i = 0; i < ROWS / APART; i++) {
            int row = first_row + threadIdx.x / WIDTH + APART * i;
            double value = row < rows ? x[row * width] : 0;
            to[threadIdx.x + RF_PRODUCT_THREADS * i] = rf_scaled(factor, least, value);
        }
    }
};

/* A thread has S::DOWN x S::ACROSS cells, RF_PRODUCT_SIDE apart. */
template <typename S> struct rf_product_sum_tile {
    static constexpr int SIDE = RF_PRODUCT_SIDE, ACROSS = S::ACROSS;
    static constexpr int LINES = SIDE * S::DOWN, COLUMNS = SIDE * ACROSS;
    using side_a = rf_tile_side<typename S::A, LINES>;
    using side_b = rf_tile_side<typename S::B, COLUMNS>;
    static constexpr int ROWS = side_a::ROWS;
    const rf_product_sum &s;
    int64_t strip, first_line, first_column;
    side_a a;
    side_b b;
    double *of_a, *of_b;

    /* The cells of DOWN of a thread's lines, from number `from`. */
    template <int BINS, int DOWN> __device__ __forceinline__ void add(int from) const {
        constexpr int HELD = DOWN * ACROSS * BINS;
        const int line = threadIdx.x / SIDE + SIDE * from, column = threadIdx.x % SIDE;
        int64_t units[HELD] = {}; /* in local memory, since the last loop indexes it */
        for (int start = 0; start < a.rows; start += RF_BIN_ROWS) {
            double bins[HELD];
#pragma unroll
            for (int n = 0; n < HELD; n++) bins[n] = rf_empty_bin(n % BINS);
#pragma unroll 1
            for (int first = start; first < RF_MIN(start + RF_BIN_ROWS, a.rows); first += ROWS) {
                __syncthreads();
                a.fill(of_a, first);
                b.fill(of_b, first);
                __syncthreads();
#pragma unroll 2
                for (int row = 0; row < ROWS; row++)
#pragma unroll
                    for (int cell = 0; cell < DOWN * ACROSS; cell++) {
                        double rest = of_a[row * LINES + line + cell / ACROSS * SIDE] *
                                      of_b[row * COLUMNS + column + cell % ACROSS * SIDE];
#pragma unroll
                        for (int n = cell * BINS; n < (cell + 1) * BINS; n++) {
                            double sum = bins[n] + rest;
                            rest -= sum - bins[n];
                            bins[n] = sum;
                        }
                    }
            }
#pragma unroll
            for (int n = 0; n < HELD; n++)
                units[n] += rf_bits_of_f64(bins[n]) - rf_bits_of_f64(rf_empty_bin(n % BINS));
        }
#pragma unroll 1
        for (int n = 0; n < HELD; n++)
            rf_add_bin(&s, rf_block_copy(s.cells), strip,
                       first_line + line + n / BINS / ACROSS * SIDE,
                       first_column + column + n / BINS % ACROSS * SIDE, n % BINS, units[n], true);
    }

    RF_INLINE void add_all(const rf_product_sum &s) {
        __shared__ double of_a[ROWS * LINES], of_b[ROWS * COLUMNS];
        const uint32_t down = rf_ceil_div(s.factors[0].width, LINES),
                       across = rf_ceil_div(s.factors[1].width, COLUMNS);
        const int64_t strip = blockIdx.x / across / down;
        const int64_t i = blockIdx.x / across % down * LINES, j = blockIdx.x % across * COLUMNS;
        if (!rf_tile_has_cells(&s, i, j, LINES)) return;
        const rf_product_sum_tile tile = {
            s, strip, i, j, side_a(s, 0, strip, i), side_b(s, 1, strip, j), of_a, of_b};
        if (!__syncthreads_or(tile.a.is_deep || tile.b.is_deep))
            return tile.template add<RF_SHALLOW_BINS, S::DOWN>(0);
        constexpr int DEEP_DOWN = RF_MAX(S::DOWN / 2, 1);
#pragma unroll 1
        for (int from = 0; from < S::DOWN; from += DEEP_DOWN)
            tile.template add<RF_DEEP_BINS, DEEP_DOWN>(from);
    }
};

template <typename S> RF_INLINE void rf_product_sum_kernel(const rf_product_sum_arguments &a) {
    if (a.stage == RF_ADD_TILES)
        rf_product_sum_tile<S>::add_all(a.sum);
    else if (a.stage == RF_ADD_OUTLIERS)
        rf_add_outliers(a.sum, a.side);
    else if (a.side)
        rf_find_scales<typename S::B>(a.sum, 1);
    else
        rf_find_scales<typename S::A>(a.sum, 0);
}
#endif
