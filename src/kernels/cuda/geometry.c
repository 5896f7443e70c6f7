#include "kernels/cuda/geometry.h"

#include "kernels/cuda/device/sort_arguments.h"
#include "kernels/cuda/operations.h"

/* Swept on an H100 by `bench_kernels --sweep=tiles --sweep=sort`. The limits are that card's,
 * until a GPU is opened. */
const rf_cuda_tuning rf_cuda_default_tuning = {
    .map = {.threads = 256, .packs = 4},
    .compact = {.threads = 256, .packs = 8, .pause_ns = 800, .ahead_kib = 4096},
    .scan = {.threads = 256, .packs = 8, .pause_ns = 800, .ahead_kib = 4096},
    .draw = {.threads = 256, .packs = 4},
    .plain_threads = 128,
    .sort32 = {.threads = 512, .items = 20, .blocks = 2, .window = 2},
    .sort64 = {.threads = 512, .items = 13, .blocks = 2, .window = 4},
    .limits = {.block_threads = 1024,
               .block_shared_bytes = 48 << 10,
               .opt_in_shared_bytes = 227 << 10,
               .multiprocessor_threads = 2048,
               .multiprocessor_shared_bytes = 228 << 10},
};

enum {
    WIDEST_PACKED_ROW = 4,
    /* Unrolling stops at about this many operations, which bounds the time to compile. */
    MOST_UNROLLED_WEIGHT = 256,
    WARP_RUN_ROWS = 4096,
    MOST_ROLLING_THREADS = 64, /* a batch has few runs, which should reach all multiprocessors */
    MOST_FLOAT_SCAN_THREADS = 256,
    MOST_STATES_THREADS = RF_WARP * RF_WARP,
    /* Shared memory: */
    WARP_WORDS_BYTES = 1 << 10,    /* beside a tile, for a word or so from each warp */
    REGISTER_SUMS_BYTES = 8 << 10, /* beside bins, for the register sums of the other reductions */
    RESERVED_BYTES = 1 << 10,      /* that the driver may add to each block */
    FLOAT_SCAN_STAGE_BYTES = 144,  /* for each thread: see rf_scan_stage */
};

int rf_shared_bins(const rf_cuda_limits *limits) {
    return (limits->block_shared_bytes - REGISTER_SUMS_BYTES) / (int)sizeof(uint32_t);
}

static int tile_room(const rf_cuda_limits *limits) {
    return limits->block_shared_bytes - WARP_WORDS_BYTES;
}

/* A smaller tile where it must be. Asking for more blocks than a multiprocessor can hold would only
 * take registers from those that it does. */
rf_sort_tuning rf_sort_geometry(const rf_cuda_tuning *tuning, int key_bytes) {
    const rf_cuda_limits *limits = &tuning->limits;
    rf_sort_tuning s = key_bytes == 4 ? tuning->sort32 : tuning->sort64;
    s.threads = RF_MIN(s.threads, limits->block_threads);
    int room = limits->opt_in_shared_bytes - WARP_WORDS_BYTES;
    while (s.items > 1 && rf_sort_shared_bytes(key_bytes, s.threads, s.items) > room) s.items--;
    int bytes = rf_sort_shared_bytes(key_bytes, s.threads, s.items) + WARP_WORDS_BYTES;
    int held = RF_MIN(limits->multiprocessor_threads / s.threads,
                      limits->multiprocessor_shared_bytes / (bytes + RESERVED_BYTES));
    s.blocks = RF_MAX(RF_MIN(s.blocks, held), 1);
    return s;
}

int rf_pack_width(const rf_step *step, const rf_instruction *load) {
    if (load->code != RF_DO_LOAD || rf_kernel_reduces_rows(&step->kernel)) return 0;
    if (rf_access_is_dense(&step->kernel, &load->access)) return 1;
    return step->width == 1 && load->access.stride[0] <= WIDEST_PACKED_ROW
               ? (int)load->access.stride[0]
               : 0;
}

bool rf_searches_evenly(const rf_kernel *kernel, int index) {
    const rf_instruction *all = kernel->instructions.at, *search = &all[index];
    return search->code == RF_DO_SEARCH && rf_dtype_is_float(search->op_type) &&
           all[search->args[1]].code != RF_DO_SCALAR && kernel->mask < 0 &&
           !rf_kernel_reduces_rows(kernel);
}

bool rf_bins_surely_fit(const rf_program *program, const rf_kernel *kernel, int index, int room) {
    bool counts = false;
    for (const rf_emit *emit = kernel->emits.at; emit <= kernel->emits.at + index; emit++) {
        counts = emit->kind == RF_EMIT_ACCUMULATE &&
                 rf_counts_into_bins(program->accumulators.at[emit->slot].node);
        if (!counts) continue;
        const rf_family *family =
            &program->families.at[program->accumulators.at[emit->slot].family];
        if (family->cells->kind != RF_NODE_CONST) return false;
        int64_t cells = RF_MAX(family->cells->value.i64, family->unit);
        if (cells > room) return false;
        room -= (int)cells + 1;
    }
    return counts;
}

static int instruction_weight(const rf_instruction *instruction) {
    if (instruction->code == RF_DO_SEARCH) return 6;
    if (instruction->code != RF_DO_OP) return instruction->code != RF_DO_SCALAR;
    rf_op op = instruction->op;
    bool is_long =
        (op >= RF_OP_FLOOR_DIV && op <= RF_OP_POW) || op == RF_OP_GCD || rf_op_is_math_function(op);
    return is_long || rf_op_is_random(op) ? 40 : 1;
}

static int kernel_weight(const rf_program *program, const rf_kernel *kernel, int bins) {
    int weight = 0;
    for (int i = 0; i < kernel->instructions.count; i++)
        if (!rf_locates_draw(program, kernel, i))
            weight += rf_draws_in_order(program, kernel, i)
                          ? 3 * rf_dtype_size(kernel->instructions.at[i].dtype)
                          : instruction_weight(&kernel->instructions.at[i]);
    for (int i = 0; i < kernel->emits.count; i++)
        if (kernel->emits.at[i].kind == RF_EMIT_ACCUMULATE)
            weight += kernel->emits.at[i].key < 0 || rf_bins_surely_fit(program, kernel, i, bins)
                          ? 6
                          : 16;
    return RF_MAX(weight, 1);
}

/* What a thread holds in registers for each element: its loads, or its compacted results. */
static int held_bytes(const rf_step *step, int *widest_output) {
    const rf_kernel *kernel = &step->kernel;
    int loaded = 0, compacted = 0;
    for (int i = 0; i < kernel->instructions.count; i++)
        if (kernel->instructions.at[i].code == RF_DO_LOAD)
            loaded += rf_dtype_size(kernel->instructions.at[i].dtype);
    for (int i = 0; kernel->mask >= 0 && i < kernel->emits.count; i++) {
        int size = rf_dtype_size(kernel->instructions.at[kernel->emits.at[i].value].dtype);
        compacted += RF_MAX(size, 4);
        *widest_output = RF_MAX(*widest_output, size);
    }
    return RF_MAX(RF_MAX(loaded, compacted), 4);
}

static rf_geometry tiled(rf_form form, const rf_tile_tuning *tuning, int bytes) {
    return (rf_geometry){.form = form,
                         .threads = tuning->threads,
                         .items = RF_PACK_ITEMS,
                         .packs = RF_MAX(tuning->packs * 4 / bytes, 1),
                         .pause_ns = tuning->pause_ns,
                         .widest_output = 1};
}

static bool draws(const rf_kernel *kernel) {
    for (int i = 0; i < kernel->instructions.count; i++) {
        const rf_instruction *instruction = &kernel->instructions.at[i];
        if (instruction->code == RF_DO_OP && rf_op_is_random(instruction->op)) return true;
    }
    return false;
}

static rf_geometry mapped(const rf_kernel *kernel, const rf_cuda_tuning *tuning, int bytes) {
    if (!draws(kernel)) return tiled(RF_FORM_MAP, &tuning->map, bytes);
    rf_geometry g = tiled(RF_FORM_MAP, &tuning->draw, bytes);
    g.most_threads = tuning->drawing_threads;
    g.fewest_each = tuning->fewest_draws;
    return g;
}

static int tiles_ahead(const rf_geometry *g, const rf_tile_tuning *tuning, int bytes) {
    return (int)rf_ceil_div(tuning->ahead_kib * 1024L, rf_tile_elements(g) * bytes);
}

static rf_geometry fused(const rf_program *program, const rf_step *step,
                         const rf_cuda_tuning *tuning) {
    const rf_kernel *kernel = &step->kernel;
    int bins = rf_shared_bins(&tuning->limits), weight = kernel_weight(program, kernel, bins);
    int widest = 1, bytes = held_bytes(step, &widest);
    rf_geometry g = kernel->mask >= 0 ? tiled(RF_FORM_COMPACT, &tuning->compact, bytes)
                                      : mapped(kernel, tuning, bytes);
    g.widest_output = widest;
    g.shared_bins = bins;
    bool has_keyed_rows =
        false; /* whose atomics coalesce if neighbours take neighbouring elements */
    if (rf_kernel_reduces_rows(kernel)) g.form = RF_FORM_ROW_REDUCE;
    for (int i = 0; i < kernel->emits.count; i++) {
        const rf_emit *emit = &kernel->emits.at[i];
        has_keyed_rows |=
            emit->kind == RF_EMIT_ACCUMULATE && emit->key >= 0 && step->width >= RF_WARP;
        g.keeps_columns |= emit->kind == RF_EMIT_ACCUMULATE &&
                           program->accumulators.at[emit->slot].node->cell_rule == RF_CELL_COLUMN;
    }
    if (g.keeps_columns || has_keyed_rows || g.form == RF_FORM_ROW_REDUCE ||
        weight * RF_PACK_ITEMS > MOST_UNROLLED_WEIGHT) {
        g.items = 1;
        g.packs = g.keeps_columns || g.form == RF_FORM_ROW_REDUCE ? 8 : 4;
    }
    g.packs = RF_MAX(RF_MIN(g.packs, MOST_UNROLLED_WEIGHT / (weight * g.items)), 1);
    while (g.form == RF_FORM_COMPACT &&
           rf_tile_elements(&g) * widest > tile_room(&tuning->limits) &&
           (g.packs > 1 || g.threads > RF_WARP))
        if (g.packs > 1)
            g.packs--;
        else
            g.threads -= RF_WARP;
    if (g.form == RF_FORM_COMPACT) g.ahead = tiles_ahead(&g, &tuning->compact, bytes);
    return g;
}

static rf_geometry shape(const rf_program *program, const rf_step *step,
                         const rf_cuda_tuning *tuning) {
    if (step->kind == RF_STEP_KERNEL) return fused(program, step, tuning);
    if (step->kind == RF_STEP_PRODUCT) return (rf_geometry){.form = RF_FORM_PRODUCT};
    if (step->kind == RF_STEP_ROW_SELECT) {
        bool shares =
            step->scan->line_op == RF_LINE_SELECT && step->scan->args[0]->shape.dim[2] >= RF_WARP;
        return (rf_geometry){.form = RF_FORM_ROW_SELECT,
                             .threads = tuning->plain_threads,
                             .selecting_lanes = shares ? RF_WARP : 1};
    }
    rf_geometry g = {.form = step->kind == RF_STEP_SCAN ? RF_FORM_RUN_SCAN : RF_FORM_ROW_SCAN,
                     .threads = tuning->plain_threads};
    rf_dtype in = step->scan->args[0]->dtype;
    g.run_rows = in == RF_F64 ? 128 : 64; /* a run's state should not outweigh its elements */
    g.run_lanes = 1;
    if (step->scan->kind == RF_NODE_ROLLING) {
        g.run_rows *= rf_is_spread(step->scan->statistic) ? 2 : 1;
        g.threads = RF_MIN(g.threads, MOST_ROLLING_THREADS);
        return g;
    }
    if (step->kind != RF_STEP_SCAN || step->width > 1 || step->resets >= 0) return g;
    if (rf_dtype_is_float(in)) {
        g.form = RF_FORM_FLOAT_SCAN;
        g.threads = RF_MIN(g.threads, MOST_FLOAT_SCAN_THREADS);
        g.threads = RF_MIN(g.threads,
                           tile_room(&tuning->limits) / FLOAT_SCAN_STAGE_BYTES / RF_WARP * RF_WARP);
    } else {
        g = tiled(RF_FORM_CHAINED_SCAN, &tuning->scan, RF_MAX(rf_dtype_size(in), 4));
        g.ahead = tiles_ahead(&g, &tuning->scan, RF_MAX(rf_dtype_size(in), 4));
    }
    g.run_rows = WARP_RUN_ROWS;
    g.run_lanes = RF_WARP;
    return g;
}

rf_geometry rf_geometry_of(const rf_program *program, const rf_step *step,
                           const rf_cuda_tuning *tuning) {
    rf_cuda_tuning fitted = *tuning;
    int most = tuning->limits.block_threads;
    int *const threads[] = {&fitted.map.threads, &fitted.compact.threads, &fitted.scan.threads,
                            &fitted.draw.threads, &fitted.plain_threads};
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        *threads[i] = RF_MIN(*threads[i], most);
    rf_geometry g = shape(program, step, &fitted);
    g.states_threads = RF_MIN(MOST_STATES_THREADS, most);
    return g;
}
