#include "kernels/cpu/row_select.h"

#include "kernels/math/row_select.h"

enum { CHUNK_KEYS = 1 << 14 };

typedef struct {
    const void *keys;
    const int64_t *ranks;
    void *out;
    bool is_wide;
    uint32_t length;                       /* of a line */
    int64_t lines, lines_in_chunk, wanted; /* ranks in each line */
} selecting;

#define SELECT_LINES(t)                                                                            \
    for (int64_t line = first; line < end; line++)                                                 \
        for (int64_t i = line * s.wanted; i < (line + 1) * s.wanted; i++)                          \
    ((rf_##t *)s.out)[i] = rf_row_select_##t((const rf_##t *)s.keys + line * s.length, s.length,   \
                                             (uint32_t)s.ranks[i])

static void select_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const selecting s = *(const selecting *)context;
    int64_t first = chunk * s.lines_in_chunk, end = RF_MIN(first + s.lines_in_chunk, s.lines);
    if (s.is_wide) {
        SELECT_LINES(u64);
    } else {
        SELECT_LINES(u32);
    }
}

static void run(rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    const rf_node *keys = step->scan->args[0];
    selecting s = {.keys = launch->columns[step->in],
                   .ranks = launch->columns[step->ranks],
                   .out = launch->columns[step->out],
                   .is_wide = keys->dtype == RF_U64,
                   .length = (uint32_t)keys->shape.dim[2],
                   .lines = launch->rows * keys->shape.dim[1],
                   .wanted = step->scan->shape.dim[2]};
    s.lines_in_chunk = rf_ceil_div(CHUNK_KEYS, s.length * s.wanted);
    rf_pool_for(exe->pool, rf_ceil_div(s.lines, s.lines_in_chunk), select_chunk, &s);
}

const rf_row_selector RF_PER_ISA(rf_row_selector_for) = {run};
