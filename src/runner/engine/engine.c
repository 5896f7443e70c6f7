#include "runner/engine/engine.h"

#include "base/clock.h"
#include "base/timeline.h"

#include <stdlib.h>

enum { TABLES_IN_A_BUDGET = 8 };
/* Planning starts no GPU, so it counts on no more than a small one has. */
#define ASSUMED_DEVICE_MEMORY ((int64_t)8 << 30)

/* Unless a GPU is named, it is the one that has the plan's inputs, or else the one that its results
 * are wanted on. */
static rf_options options_for(const rf_engine *engine, const rf_plan *plan) {
    rf_options options = engine->options;
    bool needs_gpu = false;
    for (int i = 0; i < plan->graph.nodes.count; i++) {
        const rf_dataset_info *input = plan->graph.nodes.at[i]->dataset;
        const rf_array_source *source = input ? input->handle : NULL;
        if (source && !options.gpu_number) options.gpu_number = source->gpu_number;
        needs_gpu |= source && source->in_memory && source->in_memory->on_device;
    }
    for (int i = 0; i < plan->graph.effects.arrays.count; i++) {
        const rf_array_sink *sink = &plan->graph.effects.arrays.at[i].sink;
        if (!options.gpu_number) options.gpu_number = sink->gpu_number;
        needs_gpu |= sink->on_device;
    }
    if (needs_gpu && options.device == RF_DEVICE_AUTO) options.device = RF_DEVICE_CUDA;
    return options;
}

rf_status rf_engine_start(rf_engine *engine, const rf_plan *plan, rf_error *err) {
    const rf_request *request = engine->request;
    rf_machine *machine = &engine->machine;
    if (machine->main) return err->status;
    double began = rf_now();
    rf_options options = options_for(engine, plan);
    rf_machine_open(machine, request->runtime, &options, &request->observer, err);
    rf_timeline_phase("open devices", began);
    if (err->status != RF_OK) {
        rf_machine_close(machine); /* an engine that stays open may try again */
        return err->status;
    }
    rf_memory_pool *device = machine->gpu.processor.device ? &machine->gpu : NULL;
    rf_store_open(&engine->store, device, &machine->host, machine->options.scratch,
                  machine->options.threads);
    return err->status;
}

/* Collective. */
static int64_t table_bytes(const rf_engine *engine, int64_t device_memory) {
    int64_t bytes = RF_MIN(engine->options.memory, device_memory) / TABLES_IN_A_BUDGET;
    const char *cap = getenv("RIFFLE_TABLE_MEMORY");
    int64_t most = cap ? strtoll(cap, NULL, 10) : bytes;
    bytes = rf_ranks_least(engine->request->ranks, RF_MIN(bytes, most));
    return RF_MAX(bytes, 1);
}

/* Collective. */
static int64_t broadcast_threshold(const rf_engine *engine) {
    int64_t given = engine->options.device_memory;
    return table_bytes(engine, given ? given : ASSUMED_DEVICE_MEMORY);
}

/* Collective, and agrees. */
static rf_status room_for_table(void *context, int64_t *bytes, rf_error *err) {
    rf_engine *engine = rf_engine_of(context);
    RF_TRY(rf_agree(engine->request->ranks, err));
    RF_TRY(rf_engine_start(engine, &(rf_plan){.graph = engine->graph}, err));
    const rf_memory_pool *memory = engine->machine.main;
    /* Every rank makes all of a table, while they share a sort. */
    *bytes = table_bytes(engine, memory->limit - memory->kept) / engine->request->ranks->count;
done:
    return err->status;
}

/* Collective. */
static bool uses_rewrites(const rf_engine *engine) {
    const char *setting = getenv("RIFFLE_REWRITES");
    bool is_wanted = !setting || strcmp(setting, "0") != 0;
    return rf_ranks_least(engine->request->ranks, is_wanted);
}

/* Collective. */
static int many_datasets(const rf_engine *engine) {
    const char *setting = getenv("RIFFLE_MANY_DATASETS");
    int64_t count = setting ? RF_MAX(strtoll(setting, NULL, 10), 0) : 0;
    return (int)rf_ranks_least(engine->request->ranks, RF_MIN(count, INT32_MAX));
}

/* Collective. A plan in a checkpoint may be resumed on any device. */
static bool runs_on_cpu(const rf_engine *engine) {
    const rf_options *options = &engine->options;
    bool has_no_gpu = options->device == RF_DEVICE_CPU || engine->request->runtime->lacks_gpu;
    return rf_ranks_least(engine->request->ranks, has_no_gpu && !options->checkpoint);
}

/* A checkpoint must notice a change to any chunk of a store. Values that outlast a computation are
 * worth a look at only a few, and a job file has none. Nor may one stand in for reading that is to
 * look for changes. */
static int64_t files_to_stamp_in_trees(const rf_engine *engine) {
    enum { FEW = 1024 };
    if (engine->options.checkpoint || engine->request->script) return INT64_MAX;
    return engine->request->job.size || engine->request->unchanged_since.count ? 0 : FEW;
}

static bool has_added(void *context, const char *path) {
    return rf_checkpoint_has_added(rf_engine_of(context)->checkpoint, path);
}

/* Collective, and agrees. */
static rf_status recall_change(void *context, const rf_change *change, rf_change_state *out,
                               rf_error *err) {
    rf_engine *engine = rf_engine_of(context);
    RF_TRY(rf_agree(engine->request->ranks, err));
    RF_TRY(rf_engine_start(engine, &(rf_plan){.graph = engine->graph}, err));
    rf_script_change_recall(&engine->changes, engine->request, &engine->machine, &engine->catalog,
                            &engine->graph.effects.files.at[change->file], change, out, err);
done:
    return err->status;
}

rf_status rf_engine_open(rf_engine *engine, rf_error *err) {
    engine->options = engine->request->options;
    if (rf_runtime_resolve(engine->request->runtime, &engine->options, err) != RF_OK)
        return err->status;
    engine->host = rf_catalog_host(&engine->catalog, engine->request->ranks, &engine->options);
    engine->catalog.owner = engine;
    engine->catalog.awaits_identities = engine->request->script;
    engine->catalog.unchanged_since = &engine->request->unchanged_since;
    engine->catalog.tree_files = files_to_stamp_in_trees(engine);
    engine->host.compute = rf_engine_compute;
    engine->host.compute_array = rf_engine_compute_array;
    /* Saved work may be resumed on any device, and must then give the same graph. */
    if (engine->will_run && !engine->options.checkpoint && !engine->request->script)
        engine->host.room_for_table = room_for_table;
    engine->host.will_run = engine->will_run;
    engine->host.has_added = has_added;
    if (engine->will_run && engine->request->script) engine->host.recall_change = recall_change;
    /* Only the run can tell whether a name is the checkpoint's own. */
    engine->host.may_overwrite |= !engine->will_run && engine->options.checkpoint;
    engine->graph = (rf_graph){.arena = engine->request->arena,
                               .broadcast_threshold = broadcast_threshold(engine),
                               .ranks = engine->request->ranks->count,
                               .memory_budget = engine->options.memory,
                               .many_datasets = many_datasets(engine),
                               .runs_on_cpu = runs_on_cpu(engine)};
    rf_checkpoint_shape(engine->checkpoint, &engine->graph);
    if (engine->graph.edition == RF_FIRST_EDITION)
        engine->host.compute_aside = rf_engine_compute_aside;
    engine->rewrites = uses_rewrites(engine);
    engine->memo = (rf_memo){&engine->graph, .cache = &engine->request->runtime->values};
    return rf_script_shape(engine->request, &engine->graph, err);
}

rf_status rf_engine_plan(rf_engine *engine, rf_error *err) {
    const rf_front_end *front_end = &engine->request->front_end;
    if (rf_engine_open(engine, err) != RF_OK) return err->status;
    rf_graph *graph = &engine->graph;
    bool is_planned;
    if (front_end->build(front_end->context, &engine->host, graph, err) == RF_OK &&
        engine->will_run)
        rf_engine_recall(engine, &graph->effects, err);
    if (engine->is_recalled)
        engine->plan.graph = *graph;
    else if (err->status == RF_OK &&
             rf_checkpoint_enter(engine->checkpoint, &engine->catalog, graph->arena,
                                 &graph->effects, &engine->plan, &is_planned, err) == RF_OK &&
             !is_planned)
        rf_engine_make_plan(engine, graph->arena, &graph->effects, &engine->plan, err);
    rf_catalog_release(&engine->catalog);
    return rf_agree(engine->request->ranks, err);
}

void rf_engine_close(rf_engine *engine) {
    rf_outputs_close(&engine->outputs);
    rf_checkpoint_close(engine->checkpoint);
    rf_script_plan_close(&engine->script_plan);
    rf_results_close(&engine->results);
    rf_memo_clear(&engine->memo);
    rf_input_cache_clear(&engine->input_cache);
    rf_store_close(&engine->store);
    rf_machine_close(&engine->machine);
    rf_catalog_close(&engine->catalog);
    free(engine->passes);
}
