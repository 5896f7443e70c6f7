/* Fits the cells of a pass's reductions to the budget. Every rank chooses the same windows. */
#include "kernels/math/key_index.h"
#include "runner/reduce/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    FEW_BYTES = 256 << 10, /* not worth a window, nor a kernel to finish them */
    /* A window that slides should be about a batch: its kernels run again at each move. */
    SLIDING_HOST_BYTES = 16 << 20,
    SLIDING_DEVICE_BYTES = 512 << 20,
    HUGE_KEY_BITS = 28,
    HUGE_GRID_BITS = 34, /* where the job may have chosen the number of groups */
    GROUPS_FOR_A_SPARSE_KEY = 64,
};

static int limb_of(rf_accumulator kind, int exponent) {
    return RF_MAX(exponent - rf_acc_lowest_exponent(kind), 0) / 32;
}

/* All of the kind's words, unless a survey has shown which the terms can reach. */
static rf_status choose_words(rf_results *results, const rf_node *accumulator, rf_cells *cells,
                              rf_error *err) {
    rf_accumulator kind = accumulator->kind_of;
    *cells = (rf_cells){.flags = rf_acc_first_limb(kind), .limbs = rf_acc_limbs(kind)};
    if (accumulator->args[RF_ACCUMULATOR_SMALLEST]->dtype != RF_F64) return err->status;
    rf_scalar smallest, largest, largest_of_all;
    RF_TRY(rf_results_scalar(results, accumulator->args[RF_ACCUMULATOR_SMALLEST], &smallest, err));
    RF_TRY(rf_results_scalar(results, accumulator->args[RF_ACCUMULATOR_LARGEST_FINITE], &largest,
                             err));
    RF_TRY(rf_results_scalar(results, accumulator->args[RF_ACCUMULATOR_LARGEST], &largest_of_all,
                             err));
    if (largest_of_all.f64 < INFINITY) cells->flags = 0;
    int top = 0;
    if (largest.f64 > 0) {
        int power = kind == RF_ACC_FLOAT32 || kind == RF_ACC_FLOAT64 ? 1 : 2;
        int precision = kind <= RF_ACC_FLOAT32_SQUARED ? 24 : 53;
        cells->first_limb = limb_of(kind, power * (ilogb(smallest.f64) - precision + 1));
        top = limb_of(kind, power * (ilogb(largest.f64) + 1) - 1);
    }
    cells->limbs = top + 2 - cells->first_limb;
done:
    return err->status;
}

static bool owns_cells(const rf_pipeline *p, int slot, int family) {
    const rf_accumulator_slot *accumulator = &p->program->accumulators.at[slot];
    return accumulator->owner == slot && accumulator->family == family;
}

static int64_t bytes_in_a_cell(const rf_pipeline *p, int family) {
    int64_t words = 0;
    for (int slot = 0; slot < p->program->accumulators.count; slot++) {
        const rf_cells *cells = rf_reductions_cells(p, slot);
        if (owns_cells(p, slot, family)) words += cells->flags + cells->limbs;
    }
    return 8 * words;
}

/* With the space for a result. */
static int64_t window_bytes(const rf_pipeline *p, int family, int64_t count) {
    return rf_bytes_times(count, bytes_in_a_cell(p, family) + 8);
}

/* Keys that are ids, and not the numbers of groups, give far more cells than terms. Such a job is
 * told of groupby(), in a warning or in the error of a result that does not fit. */
static rf_status point_out_sparse_keys(const rf_pipeline *p, const rf_finish *finish,
                                       int64_t groups, rf_error *err) {
    const rf_node *node = finish->node;
    bool is_from_keys = node->result->shape.dim[0] == RF_UNKNOWN;
    int64_t keys = rf_bytes_times(p->rows, p->program->widest);
    if (node->args[RF_AGGREGATE_SUMS]->cell_rule != RF_CELL_KEYED ||
        !(groups >> (is_from_keys ? HUGE_KEY_BITS : HUGE_GRID_BITS)) ||
        groups / GROUPS_FOR_A_SPARSE_KEY < keys)
        return err->status;
    char text[200], warning[240];
    snprintf(text, sizeof text,
             "a result for each of %" PRId64
             " groups, where by=groupby(key) has one only for each key that occurs,",
             groups);
    int64_t bytes = finish->replicated || p->local
                        ? rf_bytes_times(groups, rf_node_row_bytes(node->result))
                        : 0;
    RF_TRY(rf_memory_require(p->context->results->host, bytes, text, node->result->check_message.at,
                             err));
    snprintf(warning, sizeof warning, "warning: %s is nearly all empty", text);
    p->context->request->observer.notice(p->context->request->observer.context, warning);
done:
    return err->status;
}

/* A result that the pass has run for before is taken up where it ends. */
static rf_status find_result(rf_reductions *r, const rf_finish *finish, rf_error *err) {
    rf_pipeline *p = r->pipeline;
    rf_results *results = p->context->results;
    const rf_node *result = finish->node->result;
    rf_node_result *entry = rf_reductions_entry(p, finish);
    rf_window *window = &r->windows[finish->family];
    rf_scalar cells;
    RF_TRY(rf_results_scalar(results, p->program->families.at[finish->family].cells, &cells, err));
    window->cells = cells.i64;
    window->first = entry->finished_cells;
    if (!result->shape.ndim || window->first) return RF_OK;
    int64_t rows;
    RF_TRY(rf_results_length(results, result->shape.rows, &rows, err));
    if (rf_bytes_times(rows, rf_node_row_bytes(result)) == rf_bytes_times(INT64_MAX, 1))
        return rf_fail_at(err, RF_ERR_MEMORY, result->check_message.at,
                          "this reduction's result would take over 256 TiB");
    RF_TRY(point_out_sparse_keys(p, finish, rows, err));
    if (finish->replicated || p->local || cells.i64 <= RF_MOST_REPLICATED_CELLS)
        rf_results_allocate(results, result, rows, err);
done:
    return err->status;
}

/* Families share the bytes in proportion to their wants, so that they run out of cells together. */
static int64_t share_out(rf_reductions *r, int64_t bytes) {
    const rf_pipeline *p = r->pipeline;
    const rf_program *program = p->program;
    double wanted = 1;
    for (int i = 0; i < program->families.count; i++) {
        rf_window *window = &r->windows[i];
        int64_t most = p->medium == RF_IN_HOST ? SLIDING_HOST_BYTES : SLIDING_DEVICE_BYTES;
        window->count = RF_MIN(window->cells - window->first, window->count);
        if (program->families.at[i].group_column >= 0)
            window->count = RF_MIN(window->count, most / window_bytes(p, i, 1));
        wanted += (double)window->count * (double)window_bytes(p, i, 1);
    }
    double fraction = RF_MIN((double)bytes / wanted, 1);
    int64_t few = RF_MIN(FEW_BYTES, bytes / 2 / program->families.count);
    for (int i = 0; i < program->families.count; i++) {
        rf_window *window = &r->windows[i];
        int64_t unit = program->families.at[i].unit;
        if (fraction < 1 && window_bytes(p, i, window->count) > few)
            window->count = (int64_t)(fraction * (double)window->count);
        /* One cell's kernels write to it whatever the window, so none is ever empty. */
        window->count = RF_MAX(window->count / unit, 1) * unit;
        bytes -= window_bytes(p, i, window->count);
    }
    return bytes;
}

static int64_t cell_bytes(const rf_cells *cells) {
    return 8 * (cells->copies * rf_cells_copy_words(cells) + cells->register_words * cells->count);
}

/* Copies and register sums come out of what the windows have left. */
static void bind_cells(const rf_reductions *r, int64_t spare) {
    const rf_pipeline *p = r->pipeline;
    for (int slot = p->program->accumulators.count - 1; slot >= 0; slot--) {
        const rf_accumulator_slot *accumulator = &p->program->accumulators.at[slot];
        rf_cells *cells = rf_reductions_cells(p, slot);
        if (accumulator->owner != slot) {
            *cells = *rf_reductions_cells(p, accumulator->owner);
            continue;
        }
        cells->first = r->windows[accumulator->family].first;
        cells->count = r->windows[accumulator->family].count;
        int64_t terms = rf_bytes_times(p->rows / p->ranks->count, p->program->widest);
        int64_t all = r->windows[accumulator->family].cells;
        if (all > cells->count) terms /= all / cells->count; /* the window's share */
        cells->copies = 1;
        rf_cells spread = *cells;
        p->backend->spread_cells(p->device, accumulator->node, terms, &spread);
        int64_t more = cell_bytes(&spread) - cell_bytes(cells);
        if (more > spare / 2) continue;
        *cells = spread;
        spare -= more;
    }
}

rf_status rf_reductions_open(rf_pipeline *p, rf_reductions **out, rf_error *err) {
    const rf_program *program = p->program;
    rf_reductions made = {.pipeline = p};
    made.windows = RF_PASS_NEW(p, rf_window, program->families.count, err);
    made.buffers = RF_PASS_NEW(p, rf_window_buffers, program->families.count, err);
    made.rank_words = RF_PASS_NEW(p, uint64_t, p->ranks->count, err);
    rf_reductions *r = *out = RF_PASS_NEW(p, rf_reductions, 1, err);
    if (!r) return err->status;
    *r = made;
    for (int i = 0; i < program->families.count; i++) r->windows[i].count = INT64_MAX;
    for (int i = 0; i < program->finishes.count && err->status == RF_OK; i++)
        find_result(r, &program->finishes.at[i], err);
    for (int slot = 0; slot < program->accumulators.count && err->status == RF_OK; slot++)
        choose_words(p->context->results, program->accumulators.at[slot].node,
                     rf_reductions_cells(p, slot), err);
    return err->status;
}

void rf_reductions_limit_window(rf_reductions *r, int family, int64_t cells) {
    r->windows[family].count = cells;
}

rf_status rf_reductions_choose_windows(rf_reductions *r, rf_error *err) {
    rf_pipeline *p = r->pipeline;
    const rf_program *program = p->program;
    if (!program->families.count) return err->status;
    int64_t free_bytes = rf_memory_free(p->memory);
    for (int i = 0; p->medium == RF_IN_DEVICE && i < program->tables.count; i++)
        free_bytes -= p->bindings.tables[i].count * rf_dtype_size(p->tables[i].dtype);
    for (int i = 0; i < program->gathers.count; i++)
        if (rf_gather_finds(&program->gathers.at[i]))
            free_bytes -= rf_index_bytes(p->tables[program->gathers.at[i].table].dim[0]);
    bind_cells(r, share_out(r, rf_ranks_least(p->ranks, RF_MAX(free_bytes, 0) / 3 * 2)));
    for (int i = 0; p->medium == RF_IN_DEVICE && i < program->families.count; i++) {
        int64_t bytes = window_bytes(p, i, r->windows[i].count);
        if (bytes <= FEW_BYTES || r->windows[i].count == 1)
            r->buffers[i].fetched = RF_PASS_NEW(p, uint64_t, bytes / 8, err);
    }
    return rf_agree(p->ranks, err);
}

const rf_window *rf_reductions_window(const rf_reductions *r, int family) {
    return &r->windows[family];
}

void rf_reductions_carve_cells(rf_reductions *r, rf_pass_layout *layout) {
    const rf_pipeline *p = r->pipeline;
    rf_slab *working = &layout->working;
    for (int slot = p->program->accumulators.count - 1; slot >= 0; slot--) {
        rf_cells *cells = rf_reductions_cells(p, slot);
        int owner = p->program->accumulators.at[slot].owner;
        cells->words = owner == slot ? rf_slab_carve(working, cell_bytes(cells))
                                     : rf_reductions_cells(p, owner)->words;
    }
    for (int i = 0; i < p->program->families.count; i++)
        r->buffers[i].overflowed = rf_slab_carve(working, 8);
}

void rf_reductions_carve_results(rf_reductions *r, rf_pass_layout *layout) {
    const rf_pipeline *p = r->pipeline;
    for (int i = 0; i < p->program->families.count; i++) {
        int64_t bytes = rf_bytes_times(r->windows[i].count, 8);
        r->buffers[i].results = rf_slab_carve(&layout->working, bytes);
        /* The results may go to the scratch file. */
        layout->staging = RF_MAX(layout->staging, RF_MIN(bytes, p->piece_bytes));
    }
}
