/* Products across rows, by the method of math/product_sum.h. The workers take a few strips through
 * three stages: they scale and pack each panel of columns, add each block of pairs of columns in
 * bins, and add the outliers. */
#include "kernels/cpu/products.h"
#include "kernels/cpu/vector.h"
#include "kernels/math/product_sum.h"
#include "kernels/product_layout.h"

enum {
    PANEL = 16,
    PANEL_VECTORS = PANEL / RF_LANES,
    BLOCK = 2 * PANEL,
    TILE_VECTORS = 2,
    TILE_COLUMNS = TILE_VECTORS * RF_LANES,
    TILE_BINS = RF_VECTOR_REGISTERS / 2, /* in vectors */
    BLOCKS_FOR_A_THREAD = 4,             /* so that the threads end together */
    ROWS_AHEAD = 16,
};

typedef struct {
    rf_product_sum sum;
    int64_t panels[2], blocks[2];
    double *packed[2]; /* by strip, panel, row and column */
    bool shares_cells;
} job;

static int sides_of(const job *j) { return j->sum.is_triangle ? 1 : 2; }

static job job_of(const rf_step *step) {
    job j = {.sum = rf_product_sum_of(step)};
    for (int side = 0; side < 2; side++) {
        j.panels[side] = rf_ceil_div(j.sum.factors[side].width, PANEL);
        j.blocks[side] = rf_ceil_div(j.sum.factors[side].width, BLOCK);
    }
    return j;
}

static int64_t strips_at_a_time(const job *j, int threads) {
    return rf_ceil_div((int64_t)BLOCKS_FOR_A_THREAD * threads, j->blocks[0] * j->blocks[1]);
}

/* Gives the job memory for so many strips, and returns its size. With NULL it only measures. */
static int64_t place(job *j, int64_t strips, char *memory) {
    int64_t used = 0;
    for (int side = 0; side < sides_of(j); side++) {
        int64_t columns = strips * j->panels[side] * PANEL;
        int64_t packed_bytes = columns * j->sum.strip_rows * 8;
        for (int same = side; memory && same < 2; same++) {
            j->packed[same] = (double *)(memory + used);
            j->sum.factors[same].scales = (rf_column_scale *)(memory + used + packed_bytes);
        }
        used += packed_bytes + columns * (int64_t)sizeof(rf_column_scale);
    }
    return used;
}

static int64_t bytes(const rf_step *step, int64_t rows, int threads) {
    job j = job_of(step);
    j.sum.strip_rows = RF_MIN(rows, RF_MOST_STRIP_ROWS);
    return place(&j, RF_MIN(strips_at_a_time(&j, threads), rf_ceil_div(rows, RF_MOST_STRIP_ROWS)),
                 NULL);
}

static double *panel_at(const job *j, int side, int64_t strip, int64_t column) {
    return j->packed[side] + (strip * j->panels[side] + column / PANEL) * j->sum.strip_rows * PANEL;
}

/* One item of the first and last stages. */
typedef struct {
    int side, columns;
    int64_t strip, first, rows;
} panel;

static int64_t panels_in_a_strip(const job *j) {
    return j->panels[0] + (j->sum.is_triangle ? 0 : j->panels[1]);
}

static panel panel_of(const job *j, int64_t item) {
    int64_t number = item % panels_in_a_strip(j);
    panel p = {.side = number >= j->panels[0], .strip = item / panels_in_a_strip(j)};
    p.first = (number - p.side * j->panels[0]) * PANEL;
    p.columns = (int)RF_MIN(PANEL, j->sum.factors[p.side].width - p.first);
    p.rows = rf_strip_length(&j->sum, p.strip);
    return p;
}

RF_INLINE void copy_rows(const job *j, panel p, bool is_f32, double *restrict to,
                         double *restrict largest) {
    const rf_factor f = j->sum.factors[p.side];
    int64_t at = p.strip * j->sum.strip_rows * f.width + p.first, size = is_f32 ? 4 : 8;
    for (int64_t row = 0; row < p.rows; row++, at += f.width, to += PANEL) {
        if (row + ROWS_AHEAD < p.rows) {
            const char *ahead = (const char *)f.x + (at + ROWS_AHEAD * f.width) * size;
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + (p.columns - 1) * size);
        }
        /* This may read past the column's end, which has room for that. */
#pragma omp simd
        for (int c = 0; c < PANEL; c++) {
            double x = rf_factor_at(f.x, is_f32, at + c);
            to[c] = x = c < p.columns ? x : 0;
            double magnitude = rf_scalable_magnitude(x);
            largest[c] = RF_MAX(magnitude, largest[c]);
        }
    }
}

/* Also finds the largest scalable magnitude in each column. */
static void copy_panel(const job *j, panel p, double *to, double *largest) {
    double found[PANEL] = {0};
    if (j->sum.factors[p.side].is_f32)
        copy_rows(j, p, true, to, found);
    else
        copy_rows(j, p, false, to, found);
    memcpy(largest, found, sizeof found);
}

/* For each column. */
typedef struct {
    rf_int_vector count[PANEL_VECTORS], stretches[PANEL_VECTORS], has_nan[PANEL_VECTORS];
} outliers;

/* rf_scaled, on every element. */
static outliers scale_panel(rf_vector *x, int64_t rows, const rf_column_scale *scales) {
    rf_vector factor[PANEL_VECTORS], least[PANEL_VECTORS];
    for (int c = 0; c < PANEL; c++) {
        factor[c / RF_LANES][c % RF_LANES] = scales[c].factor;
        least[c / RF_LANES][c % RF_LANES] = scales[c].least;
    }
    outliers found = {0};
    for (int64_t row = 0; row < rows; row++, x += PANEL_VECTORS) {
        RF_UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
            rf_vector magnitude = (rf_vector)((rf_int_vector)x[v] & INT64_MAX);
            rf_int_vector is_binned =
                (magnitude >= least[v]) & (magnitude < rf_two_to_the(RF_MOST_SCALE_EXPONENT));
            rf_int_vector is_outlier = ~is_binned & (magnitude != 0);
            found.count[v] -= is_outlier;
            found.stretches[v] |= is_outlier & (int64_t)1 << row / RF_BIN_ROWS;
            found.has_nan[v] |= ~(magnitude >= 0);
            x[v] = (rf_vector)((rf_int_vector)(x[v] * factor[v]) & is_binned);
        }
    }
    return found;
}

static void pack_panel(void *context, int64_t item, int worker) {
    (void)worker;
    const job *j = context;
    panel p = panel_of(j, item);
    double *x = panel_at(j, p.side, p.strip, p.first), largest[PANEL];
    rf_column_scale scales[PANEL];
    copy_panel(j, p, x, largest);
    for (int c = 0; c < PANEL; c++) scales[c] = rf_scale_below(largest[c]);
    outliers found = scale_panel((rf_vector *)x, p.rows, scales);
    bool is_deep = false;
    for (int c = 0; c < PANEL; c++) {
        int v = c / RF_LANES, lane = c % RF_LANES;
        rf_settle_scale(&scales[c], found.count[v][lane], (uint32_t)found.stretches[v][lane],
                        found.has_nan[v][lane], p.rows);
        is_deep |= scales[c].is_deep;
    }
    if (is_deep) { /* which takes some of what were outliers */
        copy_panel(j, p, x, largest);
        found = scale_panel((rf_vector *)x, p.rows, scales);
        for (int c = 0; c < PANEL; c++)
            scales[c].outlier_stretches &= (uint32_t)found.stretches[c / RF_LANES][c % RF_LANES];
    }
    memcpy(rf_strip_scale(&j->sum, p.side, p.strip, p.first), scales,
           (size_t)p.columns * sizeof *scales);
}

/* What the bins of a block's cells have taken, in their units. */
typedef struct {
    _Alignas(rf_vector) int64_t at[BLOCK][RF_DEEP_BINS][BLOCK];
} block_units;

/* The first bin may take the product before its rounding: the rest is exact either way. */
RF_INLINE rf_vector into_first_bin(rf_vector x, rf_vector y, rf_vector bin) {
#ifdef __FMA__
    return rf_vector_fma(x, y, bin);
#else
    return x * y + bin;
#endif
}

/* Up to RF_BIN_ROWS rows, for the tile that starts at (i, k) of the block. */
RF_INLINE void add_tile(int bins, const double *a, const rf_vector *b, int64_t rows,
                        block_units *units, int i, int k) {
    const int cells = TILE_BINS / bins;
    rf_vector held[TILE_BINS];
    RF_UNROLLED for (int t = 0; t < TILE_BINS; t++) held[t] = rf_vector_of(rf_empty_bin(t % bins));
    for (int64_t row = 0; row < rows; row++, a += PANEL, b += PANEL_VECTORS) {
        RF_UNROLLED for (int cell = 0; cell < cells; cell++) {
            rf_vector x = rf_vector_of(a[cell / TILE_VECTORS]), y = b[cell % TILE_VECTORS];
            rf_vector rest = x * y, *own = held + (int64_t)cell * bins;
            RF_UNROLLED for (int bin = 0; bin < bins; bin++) {
                rf_vector sum = own[bin] + rest;
                if (!bin) sum = into_first_bin(x, y, own[0]);
                rest -= sum - own[bin];
                own[bin] = sum;
            }
        }
    }
    RF_UNROLLED for (int t = 0; t < TILE_BINS; t++) {
        int cell = t / bins, bin = t % bins;
        *(rf_int_vector *)&units
             ->at[i + cell / TILE_VECTORS][bin][k + cell % TILE_VECTORS * RF_LANES] +=
            (rf_int_vector)held[t] - (int64_t)rf_bits_of_f64(rf_empty_bin(bin));
    }
}

/* One item of the second stage. */
typedef struct {
    int64_t strip, first[2];
    int size[2];
} block;

RF_INLINE void add_tiles(const job *j, block b, int bins, block_units *units) {
    const int lines = TILE_BINS / bins / TILE_VECTORS;
    bool is_diagonal = j->sum.is_triangle && b.first[0] == b.first[1];
    int64_t rows = rf_strip_length(&j->sum, b.strip);
    for (int64_t row = 0; row < rows; row += RF_BIN_ROWS)
        for (int k = 0; k < b.size[1]; k += TILE_COLUMNS) {
            const double *y = panel_at(j, 1, b.strip, b.first[1] + k) + row * PANEL + k % PANEL;
            for (int i = is_diagonal ? k : 0; i < b.size[0]; i += lines)
                add_tile(bins, panel_at(j, 0, b.strip, b.first[0] + i) + row * PANEL + i % PANEL,
                         (const rf_vector *)y, RF_MIN(RF_BIN_ROWS, rows - row), units, i, k);
        }
}

static uint64_t *copy_of(const job *j, int worker) {
    const rf_cells *cells = &j->sum.cells;
    return cells->words + worker % cells->copies * rf_cells_copy_words(cells);
}

static void add_block(void *context, int64_t item, int worker) {
    const job *j = context;
    const rf_product_sum sum = j->sum;
    block b = {.strip = item / j->blocks[1] / j->blocks[0],
               .first = {item / j->blocks[1] % j->blocks[0] * BLOCK, item % j->blocks[1] * BLOCK}};
    if (!rf_tile_has_cells(&sum, b.first[0], b.first[1], BLOCK)) return;
    int bins = RF_SHALLOW_BINS;
    for (int side = 0; side < 2; side++) {
        b.size[side] = (int)RF_MIN(BLOCK, sum.factors[side].width - b.first[side]);
        for (int c = 0; c < b.size[side]; c++)
            if (rf_strip_scale(&sum, side, b.strip, b.first[side] + c)->is_deep)
                bins = RF_DEEP_BINS;
    }
    block_units units = {0};
    if (bins == RF_SHALLOW_BINS)
        add_tiles(j, b, RF_SHALLOW_BINS, &units);
    else
        add_tiles(j, b, RF_DEEP_BINS, &units);
    uint64_t *copy = copy_of(j, worker);
    for (int i = 0; i < b.size[0]; i++)
        for (int bin = 0; bin < bins; bin++)
            for (int k = 0; k < b.size[1]; k++)
                rf_add_bin(&sum, copy, b.strip, b.first[0] + i, b.first[1] + k, bin,
                           units.at[i][bin][k], j->shares_cells);
}

static void add_outliers(void *context, int64_t item, int worker) {
    const job *j = context;
    const rf_product_sum *sum = &j->sum;
    panel p = panel_of(j, item);
    uint64_t *copy = copy_of(j, worker);
    int64_t others = sum->factors[!p.side].width;
    for (int64_t column = p.first; column < p.first + p.columns; column++) {
        const rf_column_scale *scale = rf_strip_scale(sum, p.side, p.strip, column);
        for (int64_t other = 0; scale->has_nan && other < others; other++)
            rf_add_pair_term(sum, copy, p.side, column, other, RF_NAN_F64);
        for (int64_t row = 0; scale->outlier_stretches && row < p.rows; row++) {
            if (!(scale->outlier_stretches >> row / RF_BIN_ROWS & 1) ||
                !rf_is_outlier(scale->least, rf_strip_element(sum, p.side, p.strip, row, column)))
                continue;
            for (int64_t other = 0; other < others; other++)
                rf_add_outlier(sum, copy, p.side, p.strip, row, column, other);
        }
    }
}

static void run(rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    if (!launch->rows) return;
    job j = job_of(step);
    rf_product_sum *sum = &j.sum;
    int threads = rf_pool_threads(exe->pool);
    int64_t all_strips = rf_ceil_div(launch->rows, RF_MOST_STRIP_ROWS);
    int64_t at_a_time = RF_MIN(strips_at_a_time(&j, threads), all_strips);
    sum->strip_rows = rf_ceil_div(launch->rows, all_strips);
    sum->cells = exe->bindings.accumulators[step->slot];
    j.shares_cells = at_a_time > 1 && sum->cells.copies < threads;
    place(&j, at_a_time, exe->common);
    for (int64_t done = 0; done < launch->rows; done += sum->rows) {
        sum->rows = RF_MIN(at_a_time * sum->strip_rows, launch->rows - done);
        for (int side = 0; side < 2; side++)
            sum->factors[side].x = (const char *)launch->columns[side ? step->ranks : step->in] +
                                   done * rf_node_row_bytes(step->scan->args[side]);
        int64_t strips = rf_ceil_div(sum->rows, sum->strip_rows);
        rf_pool_for(exe->pool, strips * panels_in_a_strip(&j), pack_panel, &j);
        rf_pool_for(exe->pool, strips * j.blocks[0] * j.blocks[1], add_block, &j);
        rf_pool_for(exe->pool, strips * panels_in_a_strip(&j), add_outliers, &j);
    }
}

const rf_multiplier RF_PER_ISA(rf_product_sums_for) = {bytes, run};
