/* Memory for what a format needs only while it examines one object. */
#include "io/inputs/format.h"

typedef struct {
    rf_input *input;
    rf_cached_metadata *object;
    void (*work)(rf_input *, rf_cached_metadata *, rf_arena *);
    rf_arena scratch;
    rf_error err;
} task;

static void run_task(void *context) {
    task *t = context;
    t->work(t->input, t->object, &t->scratch);
}

static void guard_scratch(void *context) {
    task *t = context;
    rf_arena_guard(&t->scratch, run_task, t, &t->err);
}

void rf_with_scratch(rf_input *input, rf_cached_metadata *object,
                     void (*work)(rf_input *, rf_cached_metadata *, rf_arena *scratch)) {
    rf_inputs *inputs = input->inputs;
    size_t reported = inputs->report.size;
    task t = {input, object, .work = work};
    rf_arena_guard(&inputs->arena, guard_scratch, &t, &t.err);
    rf_arena_free(&t.scratch);
    if (t.err.status == RF_OK) return;
    inputs->report.size = reported; /* it may end in half a fact */
    rf_reraise(&inputs->arena, &t.err, (rf_pos){0});
}
