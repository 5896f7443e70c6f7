#include "runner/engine/engine.h"

#include "base/clock.h"
#include "base/timeline.h"
#include "io/hdf5/input_storage.h"
#include "runner/engine/timing.h"
#include "runner/machine/resources.h"
#include "runner/state/metadata_exchange.h"

#include <stdlib.h>

enum { TABLES_IN_A_BUDGET = 8 };
/* Planning starts no GPU, so it counts on no more than a small one has. */
#define ASSUMED_DEVICE_MEMORY ((int64_t)8 << 30)

rf_status rf_engine_start(rf_engine *engine, rf_error *err) {
    const rf_request *request = engine->request;
    rf_machine *machine = &engine->machine;
    if (machine->main) return err->status;
    double began = rf_now();
    rf_machine_open(machine, request->ranks, &engine->options, &request->observer, err);
    rf_timeline_phase("open devices", began);
    rf_memory_pool *device = machine->gpu.processor.device ? &machine->gpu : NULL;
    rf_store_open(&engine->store, device, &machine->host, machine->options.scratch);
    return err->status;
}

/* Assertions may be checked twice, so warnings go only to an observer that is given. */
static rf_status check_assertion(rf_results *results, const rf_assertion *assertion,
                                 const rf_observer *warned, rf_error *err) {
    rf_scalar holds;
    rf_value message;
    rf_pos at = assertion->message.at;
    RF_TRY(rf_results_scalar(results, assertion->holds, &holds, err));
    if (holds.b8 || (assertion->only_warns && !warned)) return RF_OK;
    RF_TRY(rf_results_value(results, &assertion->message, &message, err));
    if (!assertion->only_warns) return rf_fail_at(err, RF_ERR_DATA, at, "%s", message.text);
    char text[1024];
    snprintf(text, sizeof text, "%.300s:%d: warning: %s", at.file, at.line_no, message.text);
    warned->notice(warned->context, text);
done:
    return err->status;
}

rf_status rf_engine_execute(rf_engine *engine, const rf_plan *plan, const rf_effects *effects,
                            rf_error *err) {
    const rf_ranks *ranks = engine->request->ranks;
    rf_results *results = &engine->results;
    rf_pass_context context = {engine->request,
                               &engine->machine,
                               results,
                               &engine->outputs,
                               .count = engine->pass_count + plan->distributed_count,
                               .checkpoint = engine->checkpoint};
    rf_catalog_release(&engine->catalog);
    rf_results_close(results);
    rf_store_collect_garbage(&engine->store);
    rf_results_open(results, &engine->graph, &engine->machine.host, &engine->store, err);
    rf_pass_stats *longer = realloc(engine->passes, ((size_t)context.count + 1) * sizeof *longer);
    if (longer)
        engine->passes = longer;
    else
        rf_fail_memory(err);

    int first;
    RF_TRY(rf_checkpoint_resume(engine->checkpoint, &context, &first, err));
    for (int index = 0; index < first; index++)
        if (!plan->passes.at[index].local)
            engine->passes[engine->pass_count++] = (rf_pass_stats){0};
    for (int index = first; index < plan->passes.count; index++) {
        const rf_pass *pass = &plan->passes.at[index];
        for (int i = 0; i < pass->assertions.count && err->status == RF_OK; i++)
            check_assertion(results, pass->assertions.at[i], NULL, err);
        RF_TRY(rf_agree(ranks, err));
        context.number = engine->pass_count + 1;
        double began = rf_now();
        RF_TRY(rf_pass_run(&context, pass, &engine->passes[engine->pass_count], err));
        if (!pass->local) rf_timing_name_pass(context.number, &pass->program, effects, began);
        engine->pass_count += !pass->local;
        for (int i = 0; i < pass->expiring.count; i++)
            rf_results_forget(results, pass->expiring.at[i]);
        rf_store_collect_garbage(&engine->store);
        RF_TRY(rf_checkpoint_passed(engine->checkpoint, err));
    }
    for (int i = 0; i < effects->assertions.count && err->status == RF_OK; i++)
        check_assertion(results, &effects->assertions.at[i], &engine->request->observer, err);
done:
    return rf_agree(ranks, err);
}

/* A rank whose evaluation has failed agrees at its end, while the others agree on entering here. */
static rf_status compute(void *context, rf_node *scalar, rf_scalar *out, rf_error *err) {
    rf_engine *engine = context;
    rf_print wanted = {.value = {.kind = RF_VALUE_ARRAY, .node = scalar}};
    rf_effects effects = {.prints = {&wanted, 1, 1}};
    rf_arena brief = {0}; /* a plan is as large as the graph, and there may be thousands */
    rf_graph graph = engine->graph;
    graph.arena = &brief;
    rf_plan plan;
    rf_plan_make(&graph, &effects, &plan, err);
    RF_TRY(rf_agree(engine->request->ranks, err));
    RF_TRY(rf_checkpoint_enter(engine->checkpoint, &engine->catalog, &plan, err));
    *out = (rf_scalar){.dtype = scalar->dtype};
    if (!rf_checkpoint_recall(engine->checkpoint, &out->bits)) {
        RF_TRY(rf_engine_start(engine, err));
        RF_TRY(rf_engine_execute(engine, &plan, &effects, err));
        RF_TRY(rf_results_scalar(&engine->results, scalar, out, err));
    }
    rf_checkpoint_remember(engine->checkpoint, out->bits);
done:
    rf_checkpoint_save_if_stopped(engine->checkpoint, err);
    rf_arena_free(&brief);
    return err->status;
}

static rf_status compute_aside(void *context, rf_node *scalar, rf_scalar *out, rf_error *err) {
    rf_engine *engine = context;
    rf_checkpoint *checkpoint = engine->checkpoint;
    engine->checkpoint = NULL;
    compute(context, scalar, out, err);
    engine->checkpoint = checkpoint;
    return err->status;
}

typedef struct {
    rf_catalog *catalog;
    rf_origin dataset;
    const rf_type *type;
    rf_input_storage *found, *shared;
} storage_inquiry;

/* Collective. Rank 0 looks, for all. */
static void share_storage(void *context) {
    storage_inquiry *q = context;
    const rf_ranks *ranks = q->catalog->ranks;
    rf_error err = {0};
    if (ranks->rank == 0) rf_input_storage_examine(q->dataset, q->type, &q->found, &err);
    if (rf_agree(ranks, &err) != RF_OK) rf_reraise(&q->catalog->arena, &err, (rf_pos){0});
    size_t size = sizeof *q->found + (q->found ? (size_t)q->found->fill_bytes : 0);
    rf_ranks_broadcast(ranks, 0, &size, sizeof size);
    q->shared = rf_arena_alloc(&q->catalog->arena, 1, size);
    if (q->found) memcpy(q->shared, q->found, size);
    rf_catalog_meet(q->catalog);
    rf_ranks_broadcast(ranks, 0, q->shared, size);
}

static rf_status find_storage(void *context, const rf_entry *entry, const char *name,
                              const rf_input_storage **out, rf_error *err) {
    storage_inquiry q = {context, {entry->file, name}, .type = entry->type};
    rf_arena_guard(&q.catalog->arena, share_storage, &q, err);
    free(q.found);
    *out = q.shared;
    return err->status;
}

/* Collective. */
static int64_t room_for_a_table(const rf_engine *engine) {
    const rf_options *options = &engine->options;
    int64_t device = options->device_memory ? options->device_memory : ASSUMED_DEVICE_MEMORY;
    int64_t room = RF_MIN(options->memory, device) / TABLES_IN_A_BUDGET;
    const char *cap = getenv("RIFFLE_TABLE_MEMORY");
    int64_t most = cap ? strtoll(cap, NULL, 10) : room;
    room = rf_ranks_least(engine->request->ranks, RF_MIN(room, most));
    return RF_MAX(room, 1);
}

rf_status rf_engine_plan(rf_engine *engine, rf_error *err) {
    engine->options = engine->request->options;
    if (rf_resources_resolve(engine->request->ranks, &engine->options, err) != RF_OK)
        return err->status;
    rf_job_host host =
        rf_catalog_host(&engine->catalog, engine->request->ranks, &engine->request->options);
    host.compute = compute;
    if (rf_checkpoint_is_of_first_format(engine->checkpoint)) host.compute_aside = compute_aside;
    host.storage = find_storage;
    host.will_run = engine->will_run;
    engine->graph = (rf_graph){.arena = engine->request->arena,
                               .room = room_for_a_table(engine),
                               .ranks = engine->request->ranks->count};
    rf_checkpoint_shape(engine->checkpoint, &engine->graph);
    if (rf_job_evaluate(&engine->request->job, &host, &engine->graph, err) == RF_OK)
        rf_plan_make(&engine->graph, &engine->graph.effects, &engine->plan, err);
    rf_catalog_release(&engine->catalog);
    return rf_agree(engine->request->ranks, err);
}

void rf_engine_close(rf_engine *engine) {
    rf_outputs_close(&engine->outputs);
    rf_checkpoint_close(engine->checkpoint);
    rf_results_close(&engine->results);
    rf_store_close(&engine->store);
    rf_machine_close(&engine->machine);
    rf_catalog_close(&engine->catalog);
    free(engine->passes);
}
