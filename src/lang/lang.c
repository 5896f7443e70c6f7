#include "lang/lang.h"

#include "lang/eval/interpreter.h"
#include "lang/eval/parameters.h"
#include "lang/eval/scope.h"
#include "lang/eval/statement.h"
#include "lang/h5py/adding.h"
#include "lang/registry/registry.h"

typedef struct {
    rf_interpreter interpreter;
    const rf_dataset_info *array; /* or NULL */
} evaluation;

static void run_job(void *data) {
    evaluation *e = data;
    rf_interpreter *in = &e->interpreter;
    rf_context *cx = &in->context;
    rf_block block = rf_parse(cx->arena, in->job);
    rf_check_arguments_distinct(cx);
    in->scope = rf_new_scope(cx, NULL, NULL);
    if (e->array)
        rf_bind_name(cx, e->array->name, rf_new_array(cx, rf_graph_source(cx->g, e->array)));
    rf_run_body(cx, &block);
    rf_check_arguments_used(cx);
    rf_finish_outputs(cx);
}

rf_status rf_job_evaluate_on(const rf_job *job, const rf_dataset_info *array,
                             const rf_job_host *host, rf_graph *graph, rf_error *err) {
    evaluation e = {{.context = rf_context_of(graph, host), .job = job}, array};
    return rf_context_guard(&e.interpreter.context, run_job, &e, err);
}

rf_status rf_job_evaluate(const rf_job *job, const rf_job_host *host, rf_graph *graph,
                          rf_error *err) {
    return rf_job_evaluate_on(job, NULL, host, graph, err);
}
