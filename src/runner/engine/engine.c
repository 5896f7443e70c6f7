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
    host.compute = rf_engine_compute;
    if (rf_checkpoint_is_of_first_format(engine->checkpoint))
        host.compute_aside = rf_engine_compute_aside;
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
