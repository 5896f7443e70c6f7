/* Fits the cells of a pass's reductions to the budget. Every rank chooses the same windows. */
#include "runner/reduce/reductions.h"

#include <math.h>

enum {
    FEW_BYTES = 256 << 10, /* not worth a window, nor a kernel to finish them */
    /* A window that slides should be about a batch: its kernels run again at each move. */
    SLIDING_HOST_BYTES = 16 << 20,
    SLIDING_DEVICE_BYTES = 512 << 20,
};

static int plane_of(rf_accumulator kind, int exponent) {
    return RF_MAX(exponent - rf_acc_lowest_exponent(kind), 0) / 32;
}

/* All of the kind's words, unless a survey has shown which the terms can reach. */
static rf_status choose_words(rf_results *results, const rf_node *tally, rf_cells *cells,
                              rf_error *err) {
    rf_accumulator kind = tally->kind_of;
    *cells = (rf_cells){.flags = rf_acc_first_limb(kind), .limbs = rf_acc_limbs(kind)};
    if (tally->args[RF_ACCUMULATOR_SMALLEST]->dtype != RF_F64) return err->status;
    rf_scalar smallest, largest, largest_of_all;
    RF_TRY(rf_results_scalar(results, tally->args[RF_ACCUMULATOR_SMALLEST], &smallest, err));
    RF_TRY(rf_results_scalar(results, tally->args[RF_ACCUMULATOR_LARGEST_FINITE], &largest, err));
    RF_TRY(rf_results_scalar(results, tally->args[RF_ACCUMULATOR_LARGEST], &largest_of_all, err));
    if (largest_of_all.f64 < INFINITY) cells->flags = 0;
    int top = 0;
    if (largest.f64 > 0) {
        int power = kind == RF_ACC_FLOAT32 || kind == RF_ACC_FLOAT64 ? 1 : 2;
        int precision = kind <= RF_ACC_FLOAT32_SQUARED ? 24 : 53;
        cells->first_limb = plane_of(kind, power * (ilogb(smallest.f64) - precision + 1));
        top = plane_of(kind, power * (ilogb(largest.f64) + 1) - 1);
    }
    cells->limbs = top + 2 - cells->first_limb;
done:
    return err->status;
}

static bool owns_cells(const rf_pipeline *p, int slot, int family) {
    const rf_accumulator_slot *tally = &p->program->accumulators.at[slot];
    return tally->owner == slot && tally->family == family;
}

static int64_t bytes_in_a_cell(const rf_pipeline *p, int family) {
    int64_t words = 0;
    for (int slot = 0; slot < p->program->accumulators.count; slot++) {
        const rf_cells *cells = rf_reductions_cells(p, slot);
        if (owns_cells(p, slot, family)) words += cells->flags + cells->limbs;
    }
    return 8 * words;
}

/* With room for a result. */
static int64_t window_bytes(const rf_pipeline *p, int family, int64_t count) {
    return rf_bytes_times(count, bytes_in_a_cell(p, family) + 8);
}

/* A result that the pass has run for before is taken up where it ends. */
static rf_status find_result(rf_pipeline *p, const rf_finish *finish, rf_error *err) {
    rf_results *results = p->context->results;
    const rf_node *result = finish->node->result;
    rf_node_result *entry = rf_reductions_entry(p, finish);
    rf_window *window = &p->windows[finish->family];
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
    if (finish->replicated || p->local || cells.i64 <= RF_MOST_REPLICATED_CELLS)
        rf_results_allocate(results, result, rows, err);
done:
    return err->status;
}

/* Families share the bytes in proportion to their wants, so that they run out of cells together. */
static int64_t choose_windows(rf_pipeline *p, int64_t bytes) {
    const rf_program *program = p->program;
    double wanted = 1;
    for (int i = 0; i < program->families.count; i++) {
        rf_window *window = &p->windows[i];
        int64_t most = p->medium == RF_IN_HOST ? SLIDING_HOST_BYTES : SLIDING_DEVICE_BYTES;
        window->count = RF_MIN(window->cells - window->first, rf_checkpoint_widest_window(p, i));
        if (program->families.at[i].group_column >= 0)
            window->count = RF_MIN(window->count, most / window_bytes(p, i, 1));
        wanted += (double)window->count * (double)window_bytes(p, i, 1);
    }
    double fraction = RF_MIN((double)bytes / wanted, 1);
    int64_t few = RF_MIN(FEW_BYTES, bytes / 2 / program->families.count);
    for (int i = 0; i < program->families.count; i++) {
        rf_window *window = &p->windows[i];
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

/* Copies and fronts come out of what the windows have left. */
static void bind_cells(rf_pipeline *p, int64_t spare) {
    for (int slot = p->program->accumulators.count - 1; slot >= 0; slot--) {
        const rf_accumulator_slot *tally = &p->program->accumulators.at[slot];
        rf_cells *cells = rf_reductions_cells(p, slot);
        if (tally->owner != slot) {
            *cells = *rf_reductions_cells(p, tally->owner);
            continue;
        }
        cells->first = p->windows[tally->family].first;
        cells->count = p->windows[tally->family].count;
        int64_t terms = rf_bytes_times(p->rows / p->ranks->count, p->program->widest);
        cells->copies = 1;
        rf_cells spread = *cells;
        p->backend->spread_cells(p->device, tally->node, terms, &spread);
        int64_t more = cell_bytes(&spread) - cell_bytes(cells);
        if (more > spare / 2) continue;
        *cells = spread;
        spare -= more;
    }
}

static void make_fetching_room(void *context) {
    rf_pipeline *p = context;
    for (int i = 0; p->medium == RF_IN_DEVICE && i < p->program->families.count; i++) {
        int64_t bytes = window_bytes(p, i, p->windows[i].count);
        if (bytes <= FEW_BYTES || p->windows[i].count == 1)
            p->windows[i].fetched = RF_NEW(&p->arena, uint64_t, bytes / 8);
    }
}

static void make_windows(void *context) {
    rf_pipeline *p = context;
    p->windows = RF_NEW(&p->arena, rf_window, p->program->families.count);
    p->reached = RF_NEW(&p->arena, uint64_t, p->ranks->count);
}

rf_status rf_reductions_open(rf_pipeline *p, rf_error *err) {
    const rf_program *program = p->program;
    if (!program->families.count) return err->status;
    rf_arena_guard(&p->arena, make_windows, p, err);
    for (int i = 0; i < program->finishes.count && err->status == RF_OK; i++)
        find_result(p, &program->finishes.at[i], err);
    for (int slot = 0; slot < program->accumulators.count && err->status == RF_OK; slot++)
        choose_words(p->context->results, program->accumulators.at[slot].node,
                     rf_reductions_cells(p, slot), err);
    RF_TRY(rf_agree(p->context->request->ranks, err));
    int64_t free_bytes = rf_memory_free(p->memory);
    for (int i = 0; p->medium == RF_IN_DEVICE && i < program->tables.count; i++)
        free_bytes -= p->bindings.tables[i].count * rf_dtype_size(p->tables[i].dtype);
    bind_cells(p, choose_windows(p, rf_ranks_least(p->ranks, RF_MAX(free_bytes, 0) / 3 * 2)));
    rf_arena_guard(&p->arena, make_fetching_room, p, err);
    rf_agree(p->context->request->ranks, err);
done:
    return err->status;
}

void rf_reductions_carve_cells(rf_pipeline *p, rf_slab *working) {
    for (int slot = p->program->accumulators.count - 1; slot >= 0; slot--) {
        rf_cells *cells = rf_reductions_cells(p, slot);
        int owner = p->program->accumulators.at[slot].owner;
        cells->words = owner == slot ? rf_slab_carve(working, cell_bytes(cells))
                                     : rf_reductions_cells(p, owner)->words;
    }
    for (int i = 0; i < p->program->families.count; i++)
        p->windows[i].overflowed = rf_slab_carve(working, 8);
}

void rf_reductions_carve_results(rf_pipeline *p, rf_slab *working) {
    for (int i = 0; i < p->program->families.count; i++)
        p->windows[i].results = rf_slab_carve(working, rf_bytes_times(p->windows[i].count, 8));
}
