/* The step that correlates each row with its weights. */
#include "kernels/cpu/executable.h"
#include "kernels/cpu/window_loops.h"

enum { PART_RESULTS = 1024 };

typedef struct {
    const rf_step *step;
    void *const *columns;
    int64_t parts; /* of a row */
} correlating;

static void correlate_part(void *context, int64_t index, int worker) {
    (void)worker;
    const correlating *c = context;
    const rf_step *step = c->step;
    const rf_window_loops *loops = RF_ISA_PICK(rf_window_loops_for);
    int64_t row = index / c->parts, first = index % c->parts * PART_RESULTS;
    int64_t taps = step->scan->args[2]->shape.dim[2];
    rf_correlation_loop *loop =
        step->scan->dtype == RF_F64 ? loops->correlate_floats : loops->correlate_integers;
    loop((uint64_t *)c->columns[step->out] + row * step->width,
         (const uint64_t *)c->columns[step->in] + row * (step->width + taps - 1),
         (const uint64_t *)c->columns[step->ranks] + row * taps, taps,
         (const int64_t *)c->columns[step->resets] + 2 * row, first,
         RF_MIN(step->width - first, PART_RESULTS));
}

void rf_cpu_correlate(rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    correlating c = {step, launch->columns, rf_ceil_div(step->width, PART_RESULTS)};
    rf_pool_for(exe->pool, launch->rows * c.parts, correlate_part, &c);
}
