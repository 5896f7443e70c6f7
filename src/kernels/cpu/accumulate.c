/* Reductions across rows. Terms go into register sums, and reach the cells when those are flushed:
 * keyed terms into a worker's register sum for that cell, if it has them, and others into lanes,
 * each of which keeps to one column of the rows. */
#include "kernels/cpu/executable.h"
#include "kernels/cpu/key_runs.h"

/* Runs of equal keys go straight to their cells from this length on, past any register sums. */
enum { SHORTEST_FOLDED_RUN = 16 };

enum {
    CELLS_AT_A_TIME = 8 << 10,
    SMALL_COPY_BYTES = 1 << 20,
    TERMS_THAT_PAY_FOR_A_CELL = 4,
};

/* One accumulator, as a worker sees it. */
typedef struct {
    const rf_executable *exe;
    const rf_cpu_accumulator *placed;
    rf_accumulator kind;
    const rf_cells *cells;
    uint64_t *copy, *lanes, *register_sums;
} share;

static uint64_t *register_sums_of(rf_accumulator kind, const rf_cells *cells, int worker) {
    return rf_cells_register_sums(cells) + worker * cells->count * rf_register_sum_words(kind);
}

static share share_of(const rf_executable *exe, int worker, int slot) {
    const rf_cpu_accumulator *placed = &exe->accumulators[slot];
    const rf_cells *cells = &exe->bindings.accumulators[slot];
    rf_accumulator kind = exe->program->accumulators.at[slot].node->kind_of;
    char *area = placed->shares_lanes ? exe->bindings.workspace : exe->workers[worker].area;
    return (share){exe,
                   placed,
                   kind,
                   cells,
                   cells->words + worker % cells->copies * rf_cells_copy_words(cells),
                   (uint64_t *)(area + placed->lanes_at),
                   cells->register_words ? register_sums_of(kind, cells, worker) : NULL};
}

static bool is_shared(const share *s) { return s->cells->copies < rf_pool_threads(s->exe->pool); }

/* The keys of `n` lanes from `first`, which are all of one row or of several whole ones. */
static void keys_of_lanes(const share *s, int64_t first, int n, int32_t *keys) {
    if (s->placed->columns > 1)
        rf_cpu_offsets(s->placed->step, s->placed->cell_of_column, first, n, keys);
    else
        memset(keys, 0, (size_t)n * sizeof *keys);
}

static void spill(const share *s, int64_t lane, const double *terms, bool squared, int n) {
    int32_t keys[RF_TILE];
    keys_of_lanes(s, lane, n, keys);
    for (int i = 0; i < n; i++)
        if ((squared ? !rf_squares_in_two(terms[i]) : terms[i] != 0) &&
            rf_cells_hold(s->cells, keys[i]))
            rf_exact_add(s->kind, rf_cells_at(s->cells, s->copy, keys[i]), terms[i], squared,
                         is_shared(s));
}

static void add_floats(const share *s, int64_t lane, int pair, const double *terms, int n) {
    double errors[RF_TILE], lost[RF_TILE];
    uint64_t *sums = s->lanes + 2 * s->placed->lanes * pair + lane;
    if (s->exe->loops->sums->add_floats(sums, terms, errors, n) &&
        s->exe->loops->sums->add_floats(sums + s->placed->lanes, errors, lost, n))
        spill(s, lane, lost, false, n);
}

static void add_to_lanes(const share *s, int64_t lane, const void *terms, int n) {
    if (!rf_acc_is_float(s->kind)) {
        s->exe->loops->sums->add_integers(s->kind, s->lanes + lane, s->placed->lanes, terms, n);
    } else if (s->kind != RF_ACC_FLOAT64_SQUARE) {
        add_floats(s, lane, 0, terms, n);
    } else {
        double high[RF_TILE], low[RF_TILE];
        if (s->exe->loops->sums->split_squares(high, low, terms, n)) spill(s, lane, terms, true, n);
        add_floats(s, lane, 0, high, n);
        add_floats(s, lane, 1, low, n);
    }
}

void rf_cpu_accumulate(const rf_executable *exe, int worker, int slot, int64_t first,
                       const void *terms, const int64_t *keys, int n) {
    share s = share_of(exe, worker, slot);
    if (keys) {
        int shortest = s.register_sums ? SHORTEST_FOLDED_RUN : 2;
        if (RF_ISA_PICK(rf_key_run_loops_for)
                ->add(s.kind, s.cells, s.copy, terms, keys, n, shortest))
            return;
        exe->loops->sums->add_by_key(s.kind, s.cells, s.copy, s.register_sums, terms, keys, n);
    } else if (s.kind == RF_ACC_COUNT && s.placed->columns == 1) {
        s.lanes[0] += (uint64_t)exe->loops->count_true(terms, n);
    } else {
        int64_t term_size = s.kind == RF_ACC_COUNT ? 1 : 8, lane = first % s.placed->columns;
        for (int done = 0, count; done < n; done += count, lane = 0) {
            count = (int)RF_MIN(n - done, s.placed->lanes - lane);
            add_to_lanes(&s, lane, (const char *)terms + done * term_size, count);
        }
    }
}

void rf_cpu_spread_cells(const rf_device *dev, const rf_node *accumulator, int64_t terms,
                         rf_cells *cells) {
    int threads = rf_pool_threads(dev->pool);
    bool is_small = rf_cells_copy_words(cells) <= SMALL_COPY_BYTES / 8;
    if (is_small) cells->copies = threads;
    /* A count's register sum is a byte. A shared maximum is mostly only read, and so stays in the
     * cache, unless whole rows go to it. */
    rf_accumulator kind = accumulator->kind_of;
    int64_t paying = TERMS_THAT_PAY_FOR_A_CELL * cells->count / (kind == RF_ACC_COUNT ? 8 : 1);
    bool is_better_shared = kind == RF_ACC_MAX && accumulator->shape.ndim == 1;
    if (accumulator->cell_rule == RF_CELL_KEYED &&
        (is_small || (terms / threads >= paying && !is_better_shared)))
        cells->register_words = threads * rf_register_sum_words(kind);
}

typedef struct {
    const rf_executable *exe;
    int slot;
    bool carries;
} flushing;

/* Takes the register sum whose words lie `stride` apart. */
static rf_register_sum take_register_sum(rf_accumulator kind, uint64_t *words, int64_t stride) {
    rf_register_sum partial = {{0}};
    for (int w = 0; w < rf_register_sum_words(kind); w++) {
        partial.word[w] = words[w * stride];
        if (partial.word[w]) words[w * stride] = 0; /* so that untouched pages stay so */
    }
    return partial;
}

/* Empties a tile of lanes, of every worker that has them. */
static void empty_lanes(void *context, int64_t tile, int worker) {
    const flushing *job = context;
    share own = share_of(job->exe, worker, job->slot);
    int64_t stride = own.placed->lanes, first = tile * RF_TILE;
    int n = (int)RF_MIN(RF_TILE, stride - first);
    int32_t keys[RF_TILE];
    keys_of_lanes(&own, first, n, keys);
    /* Unless lanes have cells in common, no other worker is at these. */
    const rf_node *accumulator = job->exe->program->accumulators.at[job->slot].node;
    bool shared =
        is_shared(&own) && rf_shape_extent(&accumulator->shape, accumulator->axes) < stride;
    for (int w = 0; w < (own.placed->shares_lanes ? 1 : rf_pool_threads(job->exe->pool)); w++) {
        uint64_t *lanes = share_of(job->exe, w, job->slot).lanes + first;
        for (int i = 0; i < n; i++) {
            rf_register_sum partial = take_register_sum(own.kind, lanes + i, stride);
            if (rf_cells_hold(own.cells, keys[i]))
                rf_register_sum_empty(own.kind, &partial, rf_cells_at(own.cells, own.copy, keys[i]),
                                      shared);
        }
    }
}

static bool are_zero(const void *words, size_t bytes) {
    static const uint64_t zeros[RF_TILE];
    return !memcmp(words, zeros, bytes);
}

/* Adds the other workers' float sums to the first one's. Returns whether that has left nothing: no
 * rounding error, either new or old. */
static bool merge_plain_sums(const share *s, int64_t first, int n) {
    size_t bytes = (size_t)n * sizeof(double);
    bool is_all = true;
    for (int w = 0; w < rf_pool_threads(s->exe->pool); w++) {
        uint64_t *sums = register_sums_of(s->kind, s->cells, w) + first;
        is_all &= are_zero(sums + s->cells->count, bytes);
        if (!w || are_zero(sums, bytes)) continue;
        double terms[RF_TILE], errors[RF_TILE];
        memcpy(terms, sums, bytes);
        is_all &= !s->exe->loops->sums->add_floats(rf_cells_register_sums(s->cells) + first, terms,
                                                   errors, n);
        memcpy(sums, errors, bytes);
    }
    return is_all;
}

static void merge_counts(const share *s, int64_t first, int n) {
    uint64_t *totals =
        rf_cell_limb(rf_cells_at(s->cells, s->cells->words, s->cells->first + first), 0);
    for (int w = 0; w < rf_pool_threads(s->exe->pool); w++) {
        uint8_t *counts = (uint8_t *)register_sums_of(s->kind, s->cells, w) + first;
        if (are_zero(counts, (size_t)n)) continue; /* so that untouched pages stay so */
        s->exe->loops->sums->add_integers(RF_ACC_COUNT, totals, 0, counts, n);
        memset(counts, 0, (size_t)n);
    }
}

static void merge_register_sums(const share *s, int64_t first, int n, bool carries) {
    if (s->kind == RF_ACC_COUNT) {
        merge_counts(s, first, n);
        return;
    }
    bool keeps_sum = rf_acc_is_float(s->kind) && !carries;
    if (keeps_sum && s->kind != RF_ACC_FLOAT64_SQUARE && merge_plain_sums(s, first, n)) return;
    for (int64_t i = first; i < first + n; i++) {
        rf_cell cell = rf_cells_at(s->cells, s->cells->words, s->cells->first + i);
        rf_register_sum all = {{0}};
        for (int w = 0; w < rf_pool_threads(s->exe->pool); w++) {
            rf_register_sum partial = take_register_sum(
                s->kind, register_sums_of(s->kind, s->cells, w) + i, s->cells->count);
            rf_register_sum_merge(s->kind, &all, &partial, cell, false);
        }
        if (keeps_sum) {
            rf_cells_register_sums(s->cells)[i] = all.word[0];
            all.word[0] = 0;
        }
        rf_register_sum_empty(s->kind, &all, cell, false);
    }
}

static void merge_cells(void *context, int64_t piece, int worker) {
    const flushing *job = context;
    share s = share_of(job->exe, worker, job->slot);
    int64_t first = piece * CELLS_AT_A_TIME, end = RF_MIN(first + CELLS_AT_A_TIME, s.cells->count);
    for (int64_t i = first; s.cells->register_words && i < end; i += RF_TILE)
        merge_register_sums(&s, i, (int)RF_MIN(RF_TILE, end - i), job->carries);
    for (int w = 0; s.cells->copies > 1 && w < s.cells->flags + s.cells->limbs; w++)
        for (int64_t i = first; i < end; i++)
            rf_cells_merge_copies(rf_acc_combine(s.kind), s.cells, w * s.cells->count + i);
    for (int64_t i = first; job->carries && i < end; i++) rf_cells_carry(s.cells, i);
}

void rf_cpu_flush(rf_executable *exe, int slot, bool carries) {
    flushing job = {exe, slot, carries};
    rf_pool_for(exe->pool, rf_ceil_div(exe->accumulators[slot].lanes, RF_TILE), empty_lanes, &job);
    if (exe->program->accumulators.at[slot].owner == slot)
        rf_pool_for(exe->pool, rf_ceil_div(exe->bindings.accumulators[slot].count, CELLS_AT_A_TIME),
                    merge_cells, &job);
}

static void finish_cells(void *context, int64_t piece, int worker) {
    (void)worker;
    const rf_finishing *f = context;
    bool spreads = rf_is_spread(f->statistic);
    for (int64_t i = piece * RF_TILE; i < RF_MIN((piece + 1) * RF_TILE, f->count); i++)
        rf_finish_store(f, i, spreads ? rf_finish_spread(f, i) : rf_finish_total(f, i));
}

rf_status rf_cpu_finish(rf_device *dev, const rf_finishing *finishing, rf_error *err) {
    rf_finishing f = *finishing;
    rf_pool_for(dev->pool, rf_ceil_div(f.count, RF_TILE), finish_cells, &f);
    return err->status;
}
