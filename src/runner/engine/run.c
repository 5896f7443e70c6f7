#include "base/clock.h"
#include "base/timeline.h"
#include "runner/engine/engine.h"
#include "runner/machine/resources.h"

#include <unistd.h>

typedef struct {
    rf_engine *engine;
    rf_outcome *outcome;
    rf_result *results;
    rf_pass_stats *passes;
    rf_rank_stats *ranks;
} concluding;

static void make_outcome(void *context) {
    concluding *c = context;
    const rf_engine *engine = c->engine;
    const rf_effects *effects = &engine->plan.graph.effects;
    rf_arena *arena = engine->request->arena;
    int rank_count = engine->request->ranks->count;
    const char **outputs = RF_NEW(arena, const char *, effects->files.count);
    for (int i = 0; i < effects->files.count; i++) outputs[i] = effects->files.at[i].path;
    c->results = RF_NEW(arena, rf_result, effects->prints.count);
    c->passes = RF_NEW(arena, rf_pass_stats, (int64_t)engine->pass_count * rank_count);
    c->ranks = RF_NEW(arena, rf_rank_stats, rank_count);
    *c->outcome = (rf_outcome){.results = c->results,
                               .result_count = effects->prints.count,
                               .outputs = outputs,
                               .output_count = effects->files.count,
                               .backend = engine->machine.main->processor.backend->name,
                               .collectives = engine->machine.nccl ? "nccl"
                                              : rank_count > 1     ? "mpi"
                                                                   : "none",
                               .pass_count = engine->pass_count,
                               .rank_count = rank_count,
                               .passes = c->passes,
                               .ranks = c->ranks};
}

/* Printed values may fail their checks too, so they come before any output is committed. */
static rf_status find_results(concluding *c, rf_error *err) {
    const rf_effects *effects = &c->engine->plan.graph.effects;
    RF_TRY(rf_arena_guard(c->engine->request->arena, make_outcome, c, err));
    for (int i = 0; i < effects->prints.count; i++) {
        c->results[i].name = effects->prints.at[i].name;
        c->results[i].end = effects->prints.at[i].end;
        RF_TRY(rf_results_value(&c->engine->results, &effects->prints.at[i].value,
                                &c->results[i].value, err));
    }
done:
    return rf_agree(c->engine->request->ranks, err);
}

static void gather_stats(const concluding *c, double commit_seconds) {
    const rf_engine *engine = c->engine;
    const rf_ranks *ranks = engine->request->ranks;
    rf_rank_stats mine = {.threads = engine->machine.options.threads,
                          .memory_budget = engine->machine.host.limit,
                          .peak_resident_bytes = engine->request->measures_resident_peak
                                                     ? rf_peak_resident_bytes()
                                                     : 0,
                          .peak_device_bytes = engine->machine.gpu.peak,
                          .commit_seconds = commit_seconds};
    for (rf_tuned family = 0; family < RF_TUNED_COUNT; family++)
        mine.tuning[family] = rf_tuning_knobs(&engine->machine.tuning, family);
    gethostname(mine.host, sizeof mine.host - 1);
    snprintf(mine.device, sizeof mine.device, "%s", engine->machine.main->processor.name);
    rf_ranks_gather(ranks, &mine, c->ranks, sizeof mine);
    for (int64_t pass = 0; pass < engine->pass_count; pass++)
        rf_ranks_gather(ranks, &engine->passes[pass], c->passes + pass * ranks->count,
                        sizeof *c->passes);
}

/* Collective. An input that changes may cause any failure to read, and is then the real news. */
static void blame_changed_input(const rf_engine *engine, rf_error *err) {
    rf_error change = {0};
    bool suspect = err->status == RF_ERR_IO || err->status == RF_ERR_DATA;
    if (suspect && engine->catalog.ranks && rf_catalog_verify(&engine->catalog, &change) != RF_OK)
        *err = change;
}

static rf_status evaluate_job(void *job, const rf_job_host *host, rf_graph *graph, rf_error *err) {
    return rf_job_evaluate(job, host, graph, err);
}

rf_front_end rf_job_front_end(rf_job *job) { return (rf_front_end){job, evaluate_job}; }

rf_status rf_rehearse(const rf_request *request, rf_error *err) {
    rf_request here = *request;
    here.options.device = RF_DEVICE_CPU;
    here.options.collectives = RF_COLLECTIVES_MPI;
    here.options.threads = 0;
    here.options.scratch = here.options.checkpoint = NULL;
    here.script = NULL;
    rf_engine engine = {.request = &here};
    if (rf_engine_plan(&engine, err) == RF_OK)
        rf_outputs_check(&here, &engine.plan.graph.effects, &engine.catalog, NULL, true, err);
    rf_engine_close(&engine);
    return err->status;
}

static bool is_made_by(const void *context, const char *path) {
    const rf_engine *engine = context;
    return rf_checkpoint_made(engine->checkpoint, path) ||
           rf_script_plan_may_replace(&engine->script_plan, path);
}

rf_status rf_run(const rf_request *request, rf_outcome *outcome, rf_error *err) {
    rf_engine engine = {.request = request, .will_run = true};
    const rf_effects *effects = &engine.plan.graph.effects;
    concluding conclusion = {.engine = &engine, .outcome = outcome};
    RF_TRY(rf_checkpoint_open(request, &engine.checkpoint, err));
    double began = rf_now();
    RF_TRY(rf_engine_plan(&engine, err));
    rf_timeline_phase("plan", began);
    if (!effects->files.count && !effects->arrays.count && !effects->prints.count &&
        !effects->assertions.count && !engine.graph.effects.files_left_alone)
        request->observer.notice(request->observer.context,
                                 "the job has no create() or print(), so there is nothing to do");
    if (engine.is_recalled) {
        if (find_results(&conclusion, err) == RF_OK) gather_stats(&conclusion, 0);
        goto done;
    }
    rf_replacing replacing = {&engine, is_made_by};
    RF_TRY(rf_outputs_check(request, effects, &engine.catalog, &replacing, true, err));
    RF_TRY(rf_engine_start(&engine, &engine.plan, err));
    if (rf_knobs_are_set(&request->options.knobs) && rf_memory_is_host(engine.machine.main))
        request->observer.notice(request->observer.context, "--tune has no effect on the CPU");
    RF_TRY(rf_outputs_create(&engine.outputs, request, effects, &replacing, &engine.machine, err));
    /* From here on, no other run can add to the files. One may have since they were read. */
    for (int i = 0; i < effects->files.count; i++)
        if (effects->files.at[i].addition) RF_TRY(rf_catalog_verify(&engine.catalog, err));
    RF_TRY(rf_engine_execute(&engine, &engine.plan, err));
    RF_TRY(find_results(&conclusion, err));
    RF_TRY(rf_engine_remember(&engine, &engine.plan, err));
    began = rf_now();
    RF_TRY(rf_checkpoint_assemble(engine.checkpoint, err));
    RF_TRY(rf_outputs_finish(&engine.outputs, &engine.results, &engine.catalog, err));
    RF_TRY(rf_checkpoint_announce(engine.checkpoint, err));
    RF_TRY(rf_script_changes_record(&engine.changes, request, effects, err));
    RF_TRY(rf_engine_record(&engine, &engine.plan, err));
    RF_TRY(rf_outputs_commit(&engine.outputs, err));
    rf_timeline_phase("commit", began);
    rf_outputs_close(&engine.outputs);
    if (request->script) rf_script_files_log_stores(&engine.script_plan, effects);
    gather_stats(&conclusion, rf_now() - began);
done:
    rf_checkpoint_conclude(engine.checkpoint, err);
    blame_changed_input(&engine, err);
    rf_script_changes_close(&engine.changes, err->status != RF_OK);
    rf_engine_close(&engine);
    return err->status;
}
