#include "kernels/cpu/text.h"

#include "graph/text.h"
#include "kernels/text/apply.h"

enum { CHUNK_BYTES = 32 << 10 };

typedef struct {
    rf_text_op op;
    rf_text_widths widths;
    const void *strings, *arguments;
    void *results;
    int64_t lines, lines_in_chunk;
} applying;

static void apply_to_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const applying a = *(const applying *)context;
    int64_t line = chunk * a.lines_in_chunk, end = RF_MIN(line + a.lines_in_chunk, a.lines);
    switch (a.op) {
#define RF_X(enumerator, name, numbers, result)                                                    \
    case enumerator:                                                                               \
        for (; line < end; line++)                                                                 \
            rf_text_apply(enumerator, a.widths, a.strings, a.arguments, a.results, line);          \
        break;
        RF_TEXT_OPS(RF_X)
#undef RF_X
    default: break;
    }
}

void rf_cpu_text(rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    const rf_node *node = step->scan;
    applying a = {.op = rf_text_op_of(node),
                  .widths = {rf_line_bytes(node->args[0]), rf_line_bytes(node->args[1]),
                             rf_line_bytes(node), node->dtype != RF_U8},
                  .strings = launch->columns[step->in],
                  .arguments = launch->columns[step->ranks],
                  .results = launch->columns[step->out],
                  .lines = launch->rows * node->shape.dim[1]};
    a.lines_in_chunk = rf_ceil_div(CHUNK_BYTES, a.widths.string + a.widths.result);
    rf_pool_for(exe->pool, rf_ceil_div(a.lines, a.lines_in_chunk), apply_to_chunk, &a);
}
