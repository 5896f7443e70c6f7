/* Scans: along axis 0 in runs (math/scan_run.h), and along a later axis line by line. */
#include "kernels/cpu/executable.h"
#include "kernels/cpu/hash_scan.h"
#include "kernels/cpu/scan_loops.h"
#include "kernels/cpu/window_loops.h"
#include "kernels/math/within_row.h"
#include "kernels/scan_layout.h"

enum { CHUNK_ELEMENTS = 8192, FEWEST_RUN_ROWS = 128 };

/* Runs are numbered row-major, (block of rows, column), and a chunk is consecutive runs. */
typedef struct {
    rf_executable *exe;
    const rf_launch *launch;
    const rf_step *step;
    const uint64_t *start; /* NULL while taking totals */
    int64_t run_rows, runs, runs_in_chunk;
} scanning;

static int64_t run_rows(const rf_step *step) {
    int64_t rows = RF_MAX(CHUNK_ELEMENTS / step->width, FEWEST_RUN_ROWS);
    return rf_scan_kind_of(step).rolls ? RF_MIN(rows, RF_LONGEST_ROLLING_RUN) : rows;
}

int64_t rf_cpu_scan_bytes(const rf_step *step, int64_t rows) {
    return rf_ceil_div(rows, run_rows(step)) * rf_scan_row_words(step) * 8;
}

static void roll(const scanning *s, rf_run_extent run, const uint64_t *start, uint64_t *state) {
    const rf_window_loops *loops = RF_ISA_PICK(rf_window_loops_for);
    const rf_step *step = s->step;
    void *const *columns = s->launch->columns;
    rf_rolling r = {rf_scan_kind_of(step),
                    columns[step->in],
                    columns[step->ranks],
                    step->resets < 0 ? NULL : columns[step->resets],
                    columns[step->out],
                    rf_rolling_constant(step, RF_ROLLING_LEAST),
                    rf_rolling_constant(step, RF_ROLLING_DDOF)};
    if (start)
        loops->run(&r, run, start, state);
    else
        loops->total(&r, run, state);
}

static void scan_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const scanning *s = context;
    const rf_scan_loops *loops = RF_ISA_PICK(rf_scan_loops_for);
    rf_scan_kind kind = rf_scan_kind_of(s->step);
    const void *in = s->launch->columns[s->step->in];
    const uint8_t *resets = kind.resets ? s->launch->columns[s->step->resets] : NULL;
    uint64_t *fault = s->exe->bindings.faults + (int64_t)RF_MAX(s->step->fault, 0) * RF_FAULT_WORDS;
    int64_t width = s->step->width, words = rf_scan_words(kind);
    for (int64_t i = chunk * s->runs_in_chunk; i < RF_MIN((chunk + 1) * s->runs_in_chunk, s->runs);
         i++) {
        int64_t row = i / width * s->run_rows, column = i % width;
        rf_run_extent run = {(uint32_t)(row * width + column), (uint32_t)width,
                             (uint32_t)RF_MIN(s->run_rows, s->launch->rows - row),
                             resets ? resets + row : NULL};
        uint64_t *state = (uint64_t *)s->exe->common + i * words;
        if (kind.rolls)
            roll(s, run, s->start ? s->start + column * words : NULL, state);
        else if (s->start)
            loops->run(kind, in, s->launch->columns[s->step->out], run, s->start + column * words,
                       state, fault);
        else
            loops->total(kind, in, run, state);
    }
}

static void over_runs(rf_executable *exe, const rf_launch *launch, const uint64_t *start) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    scanning s = {exe, launch, step, start, run_rows(step), 0, 0};
    s.runs = rf_ceil_div(launch->rows, s.run_rows) * step->width;
    s.runs_in_chunk = CHUNK_ELEMENTS / s.run_rows;
    rf_pool_for(exe->pool, rf_ceil_div(s.runs, s.runs_in_chunk), scan_chunk, &s);
}

void rf_cpu_scan_total(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    if (rf_step_hashes(step)) {
        rf_cpu_hash_total(exe, launch, state);
        return;
    }
    rf_scan_kind kind = rf_scan_kind_of(step);
    int64_t row_words = rf_scan_row_words(step);
    over_runs(exe, launch, NULL);
    memset(state->total, 0, (size_t)row_words * 8);
    for (int64_t block = 0; block < rf_ceil_div(launch->rows, run_rows(step)); block++) {
        uint64_t *states = (uint64_t *)exe->common + block * row_words;
        bool has_reset = rf_state_has_reset(kind, states); /* the same in every column */
        for (int64_t w = 0; w < row_words; w++) {
            uint64_t before = state->total[w];
            state->total[w] = rf_scan_combine(kind.combine, before, states[w], has_reset);
            states[w] = before;
        }
    }
}

void rf_cpu_scan_apply(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    if (rf_step_hashes(step)) {
        rf_cpu_hash_apply(exe, launch, state);
        return;
    }
    rf_scan_kind kind = rf_scan_kind_of(step);
    int64_t row_words = rf_scan_row_words(step);
    for (int64_t at = 0; at < row_words; at += rf_scan_words(kind))
        rf_scan_advance(kind, state->carry + at, state->start + at, state->totals + at, row_words,
                        state->rank, state->ranks);
    over_runs(exe, launch, state->start);
}

static void scan_lines(void *context, int64_t chunk, int worker) {
    (void)worker;
    const scanning *s = context;
    const rf_node *scan = s->step->scan;
    uint32_t stride = (uint32_t)rf_row_scan_stride(scan);
    for (int64_t i = chunk * s->runs_in_chunk; i < RF_MIN((chunk + 1) * s->runs_in_chunk, s->runs);
         i++)
        rf_row_scan_line(scan->combine, scan->dtype, s->launch->columns[s->step->in],
                         s->launch->columns[s->step->out], (uint32_t)i,
                         (uint32_t)scan->shape.dim[scan->axis], stride);
}

void rf_cpu_row_scan(rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    int64_t extent = step->scan->shape.dim[step->scan->axis];
    scanning s = {exe,
                  launch,
                  step,
                  NULL,
                  0,
                  launch->rows * step->width / extent,
                  rf_ceil_div(CHUNK_ELEMENTS, extent)};
    rf_pool_for(exe->pool, rf_ceil_div(s.runs, s.runs_in_chunk), scan_lines, &s);
}
