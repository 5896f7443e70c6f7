/* A program's kernels on a GPU: loading and launching them. */
#include "graph/text.h"
#include "kernels/cuda/device/arguments.h"
#include "kernels/cuda/driver.h"
#include "kernels/cuda/products.h"
#include "kernels/cuda/reorder.h"
#include "kernels/cuda/source.h"
#include "kernels/scan_layout.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_SLOTS = 1024,
    /* A thread that accumulates by column pays some atomics at its end, so give it enough to do. */
    FEWEST_TERMS_BY_COLUMN = 64,
};

typedef struct {
    char *source, *image; /* until it is loaded; there is no image if the GPU has the module */
    rf_step_module *kernels;
    rf_geometry geometry;
    int resident_blocks; /* on the whole GPU */
    int shared_bytes;
    int64_t first_bin[RF_MOST_EMITS];
} loaded_unit;

/* The workspace holds the look-back's posts, and then the states of a scan's runs or a product's
 * scales. */
struct rf_executable {
    rf_device *dev;
    const rf_program *program;
    rf_bindings bindings;
    uint64_t *tiles, *states;
    uint32_t epoch;
    loaded_unit units[];
};

typedef struct {
    int64_t tiles, states;
} workspace_words;

static workspace_words measure(const rf_device *dev, const rf_program *program, int64_t capacity) {
    workspace_words most = {0};
    for (int i = 0; i < program->steps.count; i++) {
        const rf_step *step = &program->steps.at[i];
        rf_geometry g = rf_geometry_of(program, step, &dev->tuning);
        int64_t rows = rf_step_most_rows(program, step, capacity);
        if (g.form == RF_FORM_COMPACT || g.form == RF_FORM_CHAINED_SCAN)
            most.tiles =
                RF_MAX(most.tiles, 2 * rf_ceil_div(rows * step->width, rf_tile_elements(&g)));
        if (step->kind == RF_STEP_PRODUCT)
            most.states = RF_MAX(most.states, rf_product_workspace_words(step, rows));
        if (step->kind == RF_STEP_SCAN && !rf_step_hashes(step))
            most.states = RF_MAX(most.states, rf_ceil_div(rows, g.run_rows) *
                                                  (rf_scan_row_words(step) + (step->resets >= 0)));
    }
    return most;
}

int64_t rf_cuda_workspace_bytes(const rf_device *dev, const rf_program *program,
                                const rf_bindings *bindings) {
    workspace_words words = measure(dev, program, bindings->capacity);
    return (words.tiles + words.states) * 8;
}

static void place_bins(const rf_executable *exe, const rf_kernel *kernel, loaded_unit *loaded) {
    int64_t bins = 0;
    int room = loaded->geometry.shared_bins;
    for (int i = 0; i < kernel->emits.count; i++) {
        const rf_emit *emit = &kernel->emits.at[i];
        loaded->first_bin[i] = -1;
        if (emit->kind != RF_EMIT_ACCUMULATE ||
            !rf_counts_into_bins(exe->program->accumulators.at[emit->slot].node))
            continue;
        int64_t cells = exe->bindings.accumulators[emit->slot].count;
        if (bins + cells > room) {
            assert(!rf_bins_surely_fit(exe->program, kernel, i, room));
            continue;
        }
        loaded->first_bin[i] = bins;
        bins += cells + 1;
    }
    loaded->shared_bytes = (int)bins * (int)sizeof(uint32_t);
}

/* How many of those in an rf_step_module it has. */
static int kernels_of(const rf_step *step) {
    return step->kind != RF_STEP_SCAN ? 1 : rf_step_hashes(step) ? 2 : 4;
}

static CUresult load_unit(rf_executable *exe, int index) {
    loaded_unit *loaded = &exe->units[index];
    const rf_step *step = &exe->program->steps.at[index];
    CUresult result = rf_step_cache_acquire(&exe->dev->steps, loaded->source, loaded->image,
                                            kernels_of(step), &loaded->kernels);
    loaded->geometry = rf_geometry_of(exe->program, step, &exe->dev->tuning);
    if (step->kind != RF_STEP_KERNEL || result) return result;
    place_bins(exe, &step->kernel, loaded);
    result = rf_cu->cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &loaded->resident_blocks, loaded->kernels->main, loaded->geometry.threads,
        (size_t)loaded->shared_bytes);
    loaded->resident_blocks *= exe->dev->multiprocessors;
    return result;
}

static rf_status write_source(const rf_device *dev, const rf_program *program, int step,
                              const rf_cuda_tuning *tuning, char **source, rf_error *err) {
    rf_cuda_tuning fitted = rf_cuda_fit(dev, tuning);
    return rf_cuda_source(program, step, 1, &fitted, source, err);
}

rf_status rf_cuda_precompile(const rf_device *dev, const rf_program *program,
                             const rf_cuda_tuning *tuning, rf_error *err) {
    for (int step = 0; step < program->steps.count && err->status == RF_OK; step++) {
        char *source = NULL, *image = NULL;
        if (write_source(dev, program, step, tuning, &source, err) == RF_OK)
            rf_cuda_compile(source, dev->architecture, &image, err);
        free(source);
        free(image);
    }
    return err->status;
}

static rf_status compile_unit(void *context, int64_t index, int worker, rf_error *err) {
    (void)worker;
    rf_executable *exe = context;
    const rf_device *dev = exe->dev;
    loaded_unit *unit = &exe->units[index];
    if (write_source(dev, exe->program, (int)index, &dev->tuning, &unit->source, err) == RF_OK &&
        !rf_step_cache_find(&dev->steps, unit->source))
        rf_cuda_compile(unit->source, dev->architecture, &unit->image, err);
    return err->status;
}

/* Units compile apart: side by side, and cached for any job that has the same one. */
static rf_status load_kernels(rf_executable *exe, rf_error *err) {
    rf_work compiling = {.run = compile_unit, .context = exe, .count = exe->program->steps.count};
    rf_pool_start(exe->dev->pool, &compiling);
    rf_pool_await(exe->dev->pool, &compiling, err);
    for (int i = 0; i < compiling.count; i++) {
        if (err->status == RF_OK) rf_driver_check(load_unit(exe, i), "load the job's kernels", err);
        free(exe->units[i].source);
        free(exe->units[i].image);
    }
    return err->status;
}

/* Calls with nothing to do load their kernels, so that no batch waits for a compiler. */
static rf_status load_modules(const rf_executable *exe, rf_error *err) {
    const rf_program *program = exe->program;
    for (int i = 0; i < program->accumulators.count; i++) {
        rf_cells none = {.copies = exe->bindings.accumulators[i].copies};
        RF_TRY(rf_cuda_flush_cells(exe->dev, RF_ACC_COUNT, none, false, err));
    }
    if (program->gathers.count) rf_cuda_move_rows(exe->dev, &(rf_row_move){0}, err);
done:
    return err->status;
}

rf_status rf_cuda_load(rf_device *dev, const rf_program *program, const rf_bindings *bindings,
                       rf_executable **out, rf_error *err) {
    rf_executable *exe = *out =
        calloc(1, sizeof *exe + (size_t)program->steps.count * sizeof(loaded_unit));
    if (!exe) return rf_fail_memory(err);
    exe->dev = dev;
    exe->program = program;
    exe->bindings = *bindings;
    exe->tiles = bindings->workspace;
    exe->states = exe->tiles + measure(dev, program, bindings->capacity).tiles;
    if (load_kernels(exe, err) == RF_OK && load_modules(exe, err) == RF_OK) return RF_OK;
    rf_cuda_unload(exe);
    *out = NULL;
    return err->status;
}

void rf_cuda_unload(rf_executable *exe) {
    for (int i = 0; exe && i < exe->program->steps.count; i++)
        rf_step_cache_release(&exe->dev->steps, exe->units[i].kernels);
    free(exe);
}

/* Tags hold 31 bits of it. When those run out, old posts are cleared and it starts again. */
static uint32_t next_epoch(rf_executable *exe, rf_error *err) {
    if (exe->epoch == INT32_MAX) {
        rf_cuda_zero(exe->dev, exe->tiles, (exe->states - exe->tiles) * 8, err);
        exe->epoch = 0;
    }
    return ++exe->epoch;
}

static void fill_slots(const rf_executable *exe, const rf_launch *launch, uint64_t *slot) {
    const rf_kernel *kernel = &exe->program->steps.at[launch->step].kernel;
    assert(2 * kernel->instructions.count +
               (int)sizeof(rf_cells_argument) / 8 * kernel->emits.count <=
           MOST_SLOTS);
    for (int i = 0; i < kernel->instructions.count; i++) {
        const rf_instruction *instruction = &kernel->instructions.at[i];
        if (instruction->code == RF_DO_LOAD)
            *slot++ = (uintptr_t)launch->columns[instruction->slot];
        if (instruction->code == RF_DO_SCALAR) *slot++ = exe->bindings.scalars[instruction->slot];
        if (rf_instruction_slots(instruction) < 2) continue;
        *slot++ = (uintptr_t)exe->bindings.tables[instruction->slot].data;
        *slot++ = (uint64_t)exe->bindings.tables[instruction->slot].count;
    }
    for (int i = 0; i < kernel->emits.count; i++) {
        const rf_emit *emit = &kernel->emits.at[i];
        if (emit->kind != RF_EMIT_ACCUMULATE) {
            *slot++ = (uintptr_t)launch->columns[emit->slot];
            continue;
        }
        rf_cells_argument cells = {exe->bindings.accumulators[emit->slot],
                                   exe->units[launch->step].first_bin[i]};
        memcpy(slot, &cells, sizeof cells);
        slot += rf_emit_slots(emit);
    }
}

/* How many threads share a map's elements. */
static int64_t map_threads(const rf_step *step, const loaded_unit *loaded, int64_t elements) {
    const rf_geometry *g = &loaded->geometry;
    int64_t most =
        g->most_threads ? g->most_threads : (int64_t)loaded->resident_blocks * g->threads;
    if (g->keeps_columns) {
        int64_t fewest = g->fewest_each ? g->fewest_each : FEWEST_TERMS_BY_COLUMN;
        return RF_MAX(RF_MIN(elements / fewest, most) / step->width, 1) * step->width;
    }
    int64_t wanted = g->fewest_each ? elements / RF_MAX(g->fewest_each, g->items)
                                    : rf_ceil_div(elements, rf_tile_elements(g)) * g->threads;
    return RF_MAX(RF_MIN(wanted, most), 1);
}

static rf_status run_fused(rf_executable *exe, const rf_launch *launch, int64_t *kept,
                           rf_error *err) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    const loaded_unit *loaded = &exe->units[launch->step];
    const rf_geometry *g = &loaded->geometry;
    int64_t elements = launch->rows * step->width,
            blocks = rf_ceil_div(elements, rf_tile_elements(g));
    struct {
        rf_kernel_head head;
        uint64_t slots[MOST_SLOTS];
    } a;
    a.head = (rf_kernel_head){.elements = (uint32_t)elements,
                              .epoch = next_epoch(exe, err),
                              .first_row = launch->first_row,
                              .tiles = exe->tiles,
                              .kept = step->kernel.defines >= 0 ? exe->dev->kept : NULL,
                              .faults = exe->bindings.faults};
    fill_slots(exe, launch, a.slots);
    if (g->form == RF_FORM_MAP) {
        int64_t threads = map_threads(step, loaded, elements);
        a.head.stride = (uint32_t)(threads * g->items);
        blocks = rf_ceil_div(threads, g->threads);
    } else if (g->form == RF_FORM_ROW_REDUCE) {
        const rf_fold *fold = &step->kernel.fold;
        int64_t threads = elements / fold->extent * fold->parts * (fold->beside > 1 ? 1 : RF_WARP);
        blocks = RF_MIN(rf_ceil_div(threads, g->threads), loaded->resident_blocks);
    }
    RF_TRY(rf_cuda_launch(exe->dev, loaded->kernels->main, blocks, g->threads, loaded->shared_bytes,
                          &a, err));
    if (!a.head.kept) return RF_OK;
    RF_TRY(rf_cuda_wait(exe->dev, err));
    *kept = (int64_t)*a.head.kept;
done:
    return err->status;
}

static rf_scan_arguments scan_arguments(rf_executable *exe, const rf_launch *launch,
                                        const rf_scan_state *state, rf_error *err) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    return (rf_scan_arguments){.in = launch->columns[step->in],
                               .resets = step->resets < 0 ? NULL : launch->columns[step->resets],
                               .out = launch->columns[step->out],
                               .states = exe->states,
                               .carry = state->carry,
                               .start = state->start,
                               .total = state->total,
                               .totals = state->totals,
                               .fault = exe->bindings.faults +
                                        (int64_t)RF_MAX(step->fault, 0) * RF_FAULT_WORDS,
                               .tiles = exe->tiles,
                               .rows = (uint32_t)launch->rows,
                               .epoch = next_epoch(exe, err),
                               .rank = state->rank,
                               .ranks = state->ranks,
                               .leaving = step->ranks < 0 ? NULL : launch->columns[step->ranks],
                               .least = rf_rolling_constant(step, RF_ROLLING_LEAST),
                               .ddof = rf_rolling_constant(step, RF_ROLLING_DDOF)};
}

static rf_status run_row_select(rf_executable *exe, const rf_launch *launch, rf_error *err) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    const loaded_unit *loaded = &exe->units[launch->step];
    const rf_geometry *g = &loaded->geometry;
    int64_t targets =
        launch->rows * (rf_node_is_text(step->scan) ? step->scan->shape.dim[1] : step->width);
    rf_select_arguments a = {launch->columns[step->in], launch->columns[step->ranks],
                             launch->columns[step->out], (uint32_t)targets,
                             step->resets < 0 ? NULL : launch->columns[step->resets]};
    return rf_cuda_launch(exe->dev, loaded->kernels->main,
                          rf_ceil_div(targets * g->selecting_lanes, g->threads), g->threads, 0, &a,
                          err);
}

static rf_status run_product(rf_executable *exe, const rf_launch *launch, rf_error *err) {
    rf_product_launch all[RF_MOST_PRODUCT_LAUNCHES];
    int count = rf_product_launches(&exe->program->steps.at[launch->step], &exe->bindings, launch,
                                    exe->states, exe->dev->multiprocessors, all);
    for (int i = 0; i < count && err->status == RF_OK; i++)
        rf_cuda_launch(exe->dev, exe->units[launch->step].kernels->main, all[i].blocks,
                       RF_PRODUCT_THREADS, 0, &all[i].arguments, err);
    return err->status;
}

rf_status rf_cuda_run(rf_executable *exe, const rf_launch *launch, int64_t *kept, rf_error *err) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    const loaded_unit *loaded = &exe->units[launch->step];
    *kept = 0;
    if (!launch->rows) return err->status;
    if (step->kind == RF_STEP_KERNEL) return run_fused(exe, launch, kept, err);
    if (step->kind == RF_STEP_PRODUCT) return run_product(exe, launch, err);
    if (step->kind == RF_STEP_ROW_SELECT) return run_row_select(exe, launch, err);
    rf_scan_arguments a = scan_arguments(exe, launch, &(rf_scan_state){0}, err);
    a.rows = (uint32_t)(launch->rows * step->width / step->scan->shape.dim[step->scan->axis]);
    return rf_cuda_launch(exe->dev, loaded->kernels->main,
                          rf_ceil_div(a.rows, loaded->geometry.threads), loaded->geometry.threads,
                          0, &a, err);
}

static int64_t run_blocks(const rf_step *step, const rf_geometry *g, int64_t rows) {
    return rf_ceil_div(rf_ceil_div(rows, g->run_rows) * step->width * g->run_lanes, g->threads);
}

static bool needs_totals(const rf_geometry *g, const rf_scan_state *state) {
    return g->form != RF_FORM_CHAINED_SCAN || state->ranks > 1;
}

static rf_hash_arguments hash_arguments(const rf_step *step, const rf_launch *launch,
                                        const rf_scan_state *state) {
    return (rf_hash_arguments){rf_hash_batch_of(step, launch->columns, launch->rows),
                               (const rf_hash_state *)state->start, (rf_hash_state *)state->total};
}

rf_status rf_cuda_scan_total(rf_executable *exe, const rf_launch *launch,
                             const rf_scan_state *state, rf_error *err) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    const loaded_unit *loaded = &exe->units[launch->step];
    const rf_geometry *g = &loaded->geometry;
    if (rf_step_hashes(step)) {
        rf_hash_arguments hash = hash_arguments(step, launch, state);
        return rf_cuda_launch(exe->dev, loaded->kernels->totals, 1, g->states_threads, 0, &hash,
                              err);
    }
    if (!needs_totals(g, state)) return err->status;
    rf_scan_arguments a = scan_arguments(exe, launch, state, err);
    int64_t threads = rf_round_up(rf_ceil_div(launch->rows, g->run_rows) / 4 + 1, RF_WARP);
    RF_TRY(rf_cuda_launch(exe->dev, loaded->kernels->totals, run_blocks(step, g, launch->rows),
                          g->threads, 0, &a, err));
    rf_cuda_launch(exe->dev, loaded->kernels->states, rf_scan_row_words(step),
                   (int)RF_MIN(threads, g->states_threads), 0, &a, err);
done:
    return err->status;
}

rf_status rf_cuda_scan_apply(rf_executable *exe, const rf_launch *launch,
                             const rf_scan_state *state, rf_error *err) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    const loaded_unit *loaded = &exe->units[launch->step];
    const rf_geometry *g = &loaded->geometry;
    if (rf_step_hashes(step)) {
        rf_hash_arguments hash = hash_arguments(step, launch, state);
        return rf_cuda_launch(exe->dev, loaded->kernels->main, run_blocks(step, g, launch->rows),
                              g->threads, 0, &hash, err);
    }
    rf_scan_arguments a = scan_arguments(exe, launch, state, err);
    if (needs_totals(g, state))
        RF_TRY(rf_cuda_launch(exe->dev, loaded->kernels->advance,
                              rf_ceil_div(step->width, g->threads), g->threads, 0, &a, err));
    int64_t blocks = g->form != RF_FORM_CHAINED_SCAN
                         ? run_blocks(step, g, launch->rows)
                         : rf_ceil_div(launch->rows, rf_tile_elements(g));
    rf_cuda_launch(exe->dev, loaded->kernels->main, blocks, g->threads, 0, &a, err);
done:
    return err->status;
}

rf_status rf_cuda_flush(rf_executable *exe, int slot, bool carries, rf_error *err) {
    const rf_accumulator_slot *accumulator = &exe->program->accumulators.at[slot];
    if (accumulator->owner != slot) return err->status;
    return rf_cuda_flush_cells(exe->dev, accumulator->node->kind_of,
                               exe->bindings.accumulators[slot], carries, err);
}
