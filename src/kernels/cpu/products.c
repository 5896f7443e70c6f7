/* Matrix products within rows, in the order of math/product.h. A worker takes a block of the
 * result, and goes through its terms a chunk at a time. It packs the block's lines as float64, and
 * then each panel of columns, which stays in the first-level cache while tiles of lines pass it. */
#include "kernels/cpu/products.h"

#include "kernels/cpu/vector.h"

enum {
    /* A tile's sums take three quarters of the registers. */
    TILE_VECTORS = 2,
    TILE_LINES = RF_VECTOR_REGISTERS * 3 / 4 / TILE_VECTORS,
    TILE = TILE_LINES * TILE_VECTORS,
    PANEL = TILE_VECTORS * RF_LANES,
    BLOCK_LINES = 96,
    BLOCK_COLUMNS = 128,
    MOST_CHUNK_TERMS = 256,
    MOST_CHUNK_LEVELS = 6,
    FEWEST_TILED_ELEMENTS = 16, /* in the result of a matrix that is not shared */
    UNTILED_TERMS_AT_A_TIME = 1 << 16,
};

/* A chunk is 2^chunk_levels runs. The stack's higher levels last from one chunk to the next. */
typedef struct {
    rf_product p;
    bool is_exact; /* each product is, since both operands are float32 */
    int run, chunk_levels, lasting_levels, chunk;
    int64_t block_lines, block_columns;
    int64_t panel_at, stacks_at, doubles; /* in a worker's memory, which starts with the lines */
} blocking;

typedef struct {
    blocking by;
    const void *a, *b;
    void *out;
    bool a_is_f32, b_is_f32, out_is_f32;
    int64_t rows, line_blocks, column_blocks, untiled_elements;
    double *memory;
} job;

static bool is_tiled(rf_product p) {
    return p.shared || p.lines * p.columns >= FEWEST_TILED_ELEMENTS;
}

static blocking blocking_of(const rf_step *step, int64_t rows) {
    blocking by = {.p = rf_product_of(step->scan)};
    by.is_exact = step->scan->args[0]->dtype == RF_F32 && step->scan->args[1]->dtype == RF_F32;
    by.run = rf_run_length(by.p.terms);
    int levels = rf_run_levels(rf_ceil_div(by.p.terms, by.run));
    while (by.chunk_levels < levels && by.run << (by.chunk_levels + 1) <= MOST_CHUNK_TERMS)
        by.chunk_levels++;
    by.lasting_levels = levels - by.chunk_levels;
    by.chunk = by.run << by.chunk_levels;
    by.block_lines = RF_MIN(rf_round_up(rf_group_lines(by.p, rows), TILE_LINES), BLOCK_LINES);
    by.block_columns = RF_MIN(rf_round_up(by.p.columns, PANEL), BLOCK_COLUMNS);
    by.panel_at = by.block_lines * by.chunk;
    by.stacks_at = by.panel_at + (int64_t)PANEL * by.chunk;
    by.doubles = by.stacks_at + by.block_lines * by.block_columns * by.lasting_levels;
    return by;
}

static int64_t bytes(const rf_step *step, int64_t rows, int threads) {
    blocking by = blocking_of(step, rows);
    return is_tiled(by.p) ? by.doubles * 8 * threads : 0;
}

/* Terms [first, first + count) of one element of each operand, or of a chunk of them. */
typedef struct {
    int64_t first;
    int count;
} span;

/* A tile's lines take turns, with a quad each. */
RF_INLINE void pack_line(double *restrict to, const void *a, bool is_f32, int64_t at, int count) {
    int k = 0;
    for (; k + RF_QUAD <= count; k += RF_QUAD, to += TILE_LINES * RF_QUAD) {
#pragma omp simd
        for (int q = 0; q < RF_QUAD; q++) to[q] = rf_factor_at(a, is_f32, at + k + q);
    }
    for (int q = 0; k < count && q < RF_QUAD; q++)
        to[q] = k + q < count ? rf_factor_at(a, is_f32, at + k + q) : 0;
}

static void pack_lines(const job *j, double *packed, int64_t group, int64_t first, int lines,
                       span terms) {
    for (int64_t i = 0; i < rf_round_up(lines, TILE_LINES); i++) {
        double *to = packed + i / TILE_LINES * TILE_LINES * j->by.chunk + i % TILE_LINES * RF_QUAD;
        int64_t line = rf_group_line(j->by.p, group, first + RF_MIN(i, lines - 1));
        int64_t at = line * j->by.p.terms + terms.first;
        if (j->a_is_f32)
            pack_line(to, j->a, true, at, terms.count);
        else
            pack_line(to, j->a, false, at, terms.count);
    }
}

RF_INLINE void pack_panel(const job *j, bool is_f32, double *restrict to, int64_t group,
                          int64_t first, span terms) {
    const rf_product p = j->by.p;
    int columns = (int)RF_MIN(PANEL, p.columns - first);
    int64_t along = p.transposed ? 1 : p.columns, across = p.transposed ? p.terms : 1;
    int64_t at = group * p.terms * p.columns + terms.first * along + first * across;
    int zeros_from = columns < PANEL ? 0 : terms.count;
    memset(to + (int64_t)zeros_from * PANEL, 0,
           (size_t)(rf_round_up(terms.count, RF_QUAD) - zeros_from) * PANEL * sizeof *to);
    for (int k = 0; k < terms.count; k++, at += along, to += PANEL) {
        if (columns == PANEL && across == 1) {
#pragma omp simd
            for (int c = 0; c < PANEL; c++) to[c] = rf_factor_at(j->b, is_f32, at + c);
        } else {
            for (int c = 0; c < columns; c++) to[c] = rf_factor_at(j->b, is_f32, at + c * across);
        }
    }
}

/* Without the instruction, a fused multiply-add is a slow call. */
RF_INLINE rf_vector multiply_add(bool is_exact, rf_vector x, rf_vector y, rf_vector sum) {
#ifndef __FP_FAST_FMA
    if (is_exact) return x * y + sum;
#endif
    (void)is_exact;
    return rf_vector_fma(x, y, sum);
}

/* Takes a tile through one chunk. After the last, its results are in `results`. */
static __attribute__((noinline)) void multiply_tile(const blocking *by, const double *a,
                                                    const rf_vector *b, span terms,
                                                    rf_vector *lasting, rf_vector *results) {
    rf_vector stack[MOST_CHUNK_LEVELS][TILE];
    bool is_last_chunk = terms.first + terms.count == by->p.terms;
    int64_t run = terms.first / by->run;
    for (int k = 0; k < terms.count; run++) {
        rf_vector sums[TILE];
        RF_UNROLLED for (int t = 0; t < TILE; t++) sums[t] = (rf_vector){0};
        for (int end = RF_MIN(k + by->run, terms.count); k < end; k += RF_QUAD) {
            _Pragma("GCC unroll 1") for (int q = 0; q < RF_QUAD; q++, b += TILE_VECTORS) {
                RF_UNROLLED for (int t = 0; t < TILE; t++) {
                    rf_vector x = rf_vector_of(a[t / TILE_VECTORS * RF_QUAD + q]);
                    sums[t] = multiply_add(by->is_exact, x, b[t % TILE_VECTORS], sums[t]);
                }
            }
            a += (int64_t)TILE_LINES * RF_QUAD;
        }
        bool is_last = is_last_chunk && k >= terms.count;
        rf_vector *held;
        for (int64_t level = 0;; level++) {
            held = level < by->chunk_levels ? stack[level]
                                            : lasting + (level - by->chunk_levels) * TILE;
            if (run >> level & 1) {
                RF_UNROLLED for (int t = 0; t < TILE; t++) sums[t] = held[t] + sums[t];
            } else if (!is_last || !(run >> level)) {
                break;
            }
        }
        if (is_last) held = results;
        RF_UNROLLED for (int t = 0; t < TILE; t++) held[t] = sums[t];
    }
}

RF_INLINE void store_results(const job *j, int64_t at, const double *sums, int count) {
    if (j->out_is_f32) {
#pragma omp simd
        for (int c = 0; c < count; c++) ((float *)j->out)[at + c] = rf_product_f32(sums[c]);
    } else {
#pragma omp simd
        for (int c = 0; c < count; c++) ((double *)j->out)[at + c] = rf_product_f64(sums[c]);
    }
}

static void store_tile(const job *j, const double *sums, int64_t group, int64_t first, int lines,
                       int64_t column) {
    const rf_product p = j->by.p;
    for (int i = 0; i < lines; i++, sums += PANEL) {
        int64_t at = rf_group_line(p, group, first + i) * p.columns + column;
        if (column + PANEL <= p.columns)
            store_results(j, at, sums, PANEL);
        else
            store_results(j, at, sums, (int)(p.columns - column));
    }
}

static void multiply_block(void *context, int64_t block, int worker) {
    const job *j = context;
    const blocking *by = &j->by;
    int64_t first_column = block % j->column_blocks * by->block_columns;
    int64_t end_column = RF_MIN(first_column + by->block_columns, by->p.columns);
    int64_t first_line = block / j->column_blocks % j->line_blocks * by->block_lines;
    int64_t group = block / j->column_blocks / j->line_blocks;
    int lines = (int)RF_MIN(by->block_lines, rf_group_lines(by->p, j->rows) - first_line);
    double *packed = j->memory + worker * by->doubles, *panel = packed + by->panel_at;
    for (span terms = {0}; terms.first < by->p.terms; terms.first += terms.count) {
        terms.count = (int)RF_MIN(by->chunk, by->p.terms - terms.first);
        pack_lines(j, packed, group, first_line, lines, terms);
        rf_vector *lasting = (rf_vector *)(packed + by->stacks_at), results[TILE];
        for (int64_t column = first_column; column < end_column; column += PANEL) {
            if (j->b_is_f32)
                pack_panel(j, true, panel, group, column, terms);
            else
                pack_panel(j, false, panel, group, column, terms);
            for (int i = 0; i < lines; i += TILE_LINES) {
                multiply_tile(by, packed + (int64_t)i * by->chunk, (const rf_vector *)panel, terms,
                              lasting, results);
                lasting += (int64_t)by->lasting_levels * TILE;
                if (terms.first + terms.count == by->p.terms)
                    store_tile(j, (const double *)results, group, first_line + i,
                               RF_MIN(TILE_LINES, lines - i), column);
            }
        }
    }
}

static int64_t all_elements(const job *j) {
    return j->rows * j->by.p.stack * j->by.p.lines * j->by.p.columns;
}

static void multiply_untiled(void *context, int64_t piece, int worker) {
    (void)worker;
    const job *j = context;
    int64_t end = RF_MIN((piece + 1) * j->untiled_elements, all_elements(j));
    for (int64_t at = piece * j->untiled_elements; at < end; at++) {
        double sum = rf_product_element(j->by.p, j->a, j->a_is_f32, j->b, j->b_is_f32, at);
        store_results(j, at, &sum, 1);
    }
}

/* Smaller ones where some threads would have none. Returns how many there are. */
static int64_t choose_blocks(job *j, int threads) {
    blocking *by = &j->by;
    for (;;) {
        j->line_blocks = rf_ceil_div(rf_group_lines(by->p, j->rows), by->block_lines);
        j->column_blocks = rf_ceil_div(by->p.columns, by->block_columns);
        int64_t blocks = rf_product_groups(by->p, j->rows) * j->line_blocks * j->column_blocks;
        if (blocks >= threads) return blocks;
        if (by->block_columns > RF_MAX(by->block_lines, PANEL))
            by->block_columns = rf_round_up(by->block_columns / 2, PANEL);
        else if (by->block_lines > TILE_LINES)
            by->block_lines = rf_round_up(by->block_lines / 2, TILE_LINES);
        else
            return blocks;
    }
}

static void run(rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    if (!launch->rows) return;
    job j = {.by = blocking_of(step, launch->rows),
             .a = launch->columns[step->in],
             .out = launch->columns[step->out],
             .a_is_f32 = step->scan->args[0]->dtype == RF_F32,
             .b_is_f32 = step->scan->args[1]->dtype == RF_F32,
             .out_is_f32 = step->scan->dtype == RF_F32,
             .rows = launch->rows,
             .memory = (double *)exe->common};
    const rf_product p = j.by.p;
    j.b = p.shared ? exe->bindings.tables[step->slot].data : launch->columns[step->ranks];
    if (is_tiled(p)) {
        rf_pool_for(exe->pool, choose_blocks(&j, rf_pool_threads(exe->pool)), multiply_block, &j);
    } else {
        j.untiled_elements = rf_ceil_div(UNTILED_TERMS_AT_A_TIME, p.terms);
        rf_pool_for(exe->pool, rf_ceil_div(all_elements(&j), j.untiled_elements), multiply_untiled,
                    &j);
    }
}

const rf_multiplier RF_PER_ISA(rf_products_for) = {bytes, run};
