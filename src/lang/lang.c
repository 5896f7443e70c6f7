#include "lang/lang.h"

#include "lang/eval/interpreter.h"
#include "lang/eval/parameters.h"
#include "lang/eval/scope.h"
#include "lang/eval/statement.h"
#include "lang/registry/registry.h"

static void run_job(void *data) {
    rf_interpreter *in = data;
    rf_context *cx = &in->context;
    rf_block block = rf_parse(cx->arena, in->job);
    rf_check_arguments_distinct(cx);
    in->scope = rf_new_scope(cx, NULL, NULL);
    rf_run_body(cx, &block);
    rf_check_arguments_used(cx);
}

rf_status rf_job_evaluate(const rf_job *job, const rf_job_host *host, rf_graph *graph,
                          rf_error *err) {
    rf_interpreter in = {.context = rf_context_of(graph, host), .job = job};
    return rf_context_guard(&in.context, run_job, &in, err);
}
