#include "made_up_job.h"

#include "graph/intern.h"
#include "lang/lang.h"
#include "plan/fingerprint.h"
#include "target.h"

#include <stdio.h>

/* With these names at hand, a short input gets far. */
static const char prelude[] =
    "src, out, rng = open('in'), create('out'), default_rng(1)\n"
    "x, k, b, s, t = src['f4 2000'], src['i8 2000'], src['b1 2000'], src['S 9'], src['R 2000']\n"
    "m, c, z = src['f8 2000 3'], src['u1 2000 4 5'], src['f2 0 3']\n"
    "w, h = src['f4 4 3000 1000'], src['i4 1000000000000']\n";

bool made_up_job_plan(made_up_job *job, const uint8_t *data, size_t size) {
    static const int64_t thresholds[] = {1 << 30, 1 << 10};
    size_t start = sizeof prelude - 1;
    *job = (made_up_job){.text = calloc(start + size + 1, 1), .files.graph = &job->graph};
    memcpy(mempcpy(job->text, prelude, start), data, size);
    rf_graph *graph = &job->graph;
    *graph = (rf_graph){.arena = &job->arena,
                        .broadcast_threshold = thresholds[size % 2],
                        .ranks = 1 + (int)(size % 3)};
    graph->requests = RF_MOST_REQUESTS - 20000; /* or huge graphs would take all the time */
    rf_job_host host = made_up_host(&job->files);
    host.will_run = size % 5 > 0;
    rf_job source = {.file = "job.rf", .text = job->text, .size = start + size};
    rf_error err = {0};
    if (rf_job_evaluate(&source, &host, graph, &err) == RF_OK &&
        rf_plan_make(graph, &graph->effects, &job->plan, &err) == RF_OK)
        rf_plain_graph_make(&job->arena, graph, &graph->effects, &job->plain, &err);
    assert(err.status != RF_ERR_MEMORY); /* a stated limit must come first */
    return err.status == RF_OK;
}

rf_plan_text made_up_job_store(made_up_job *job, const rf_plan *plan) {
    rf_plan_text first, second;
    rf_plan read;
    const rf_slot_keys *slots;
    rf_error err = {0};
    if (rf_plan_write(&job->arena, &job->plain, plan, &first, &err) ||
        rf_plan_read(&job->arena, &job->plain, first, &read, &slots, &err) ||
        rf_plan_write(&job->arena, &job->plain, &read, &second, &err)) {
        fprintf(stderr, "%.*s%s\n", (int)first.size, first.bytes, err.text);
        abort();
    }
    assert(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    return first;
}

void made_up_job_free(made_up_job *job) {
    rf_arena_free(&job->arena);
    free(job->text);
}
