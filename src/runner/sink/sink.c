#include "runner/sink/kinds.h"

/* Callbacks follow last, so that all else is under way while they run. */
static const rf_sink_table *const tables[RF_SINK_KINDS] = {[RF_TO_STORE] = &rf_store_sink,
                                                           [RF_TO_FILE] = &rf_file_sink,
                                                           [RF_TO_MEMORY] = &rf_memory_sink,
                                                           [RF_TO_CALLBACK] = &rf_callback_sink,
                                                           [RF_TO_PERSISTED] = &rf_persisted_sink};

typedef struct {
    rf_pipeline *pipeline;
    rf_write_observer observer;
    rf_sinks **out;
} opening;

static void make(void *context) {
    const opening *o = context;
    rf_pipeline *p = o->pipeline;
    rf_sinks *sinks = *o->out = RF_NEW(&p->arena, rf_sinks, 1);
    *sinks = (rf_sinks){p, .observer = o->observer};
    for (int i = 0; i < RF_RING_SLOTS; i++)
        sinks->batches[i] =
            (rf_sink_batch){sinks, &p->slots[i],
                            .deliveries = RF_NEW(&p->arena, rf_delivery, p->program->sinks.count)};
    for (int i = 0; i < p->program->sinks.count; i++)
        sinks->used[p->program->sinks.at[i].kind] = tables[p->program->sinks.at[i].kind];
    for (int kind = 0; kind < RF_SINK_KINDS; kind++)
        if (sinks->used[kind] && tables[kind]->make) tables[kind]->make(sinks);
}

rf_status rf_sinks_open(rf_pipeline *p, rf_write_observer observer, rf_sinks **out, rf_error *err) {
    *out = NULL;
    rf_arena_guard(&p->arena, make, &(opening){p, observer, out}, err);
    if (rf_agree(p->ranks, err) != RF_OK) return err->status;
    for (int kind = 0; kind < RF_SINK_KINDS; kind++)
        if ((*out)->used[kind] && tables[kind]->open) tables[kind]->open(*out);
    return RF_OK;
}

static rf_sink_needs carve(rf_sinks *sinks, rf_slab *host) {
    rf_sink_needs all = {0};
    for (int kind = 0; kind < RF_SINK_KINDS; kind++) {
        if (!sinks->used[kind] || !tables[kind]->carve) continue;
        rf_sink_needs needs = tables[kind]->carve(sinks, host);
        all.in_libraries += needs.in_libraries;
        all.least_staging = RF_MAX(all.least_staging, needs.least_staging);
    }
    return all;
}

int64_t rf_sinks_bytes(rf_sinks *sinks) {
    rf_slab host = {0};
    rf_sink_needs needs = carve(sinks, &host);
    return host.used + needs.in_libraries;
}

int64_t rf_sinks_least_staging(rf_sinks *sinks) {
    return carve(sinks, &(rf_slab){0}).least_staging;
}

rf_status rf_sinks_allocate(rf_sinks *sinks, rf_error *err) {
    rf_memory_pool *host = &sinks->pipeline->context->machine->host;
    rf_slab measured = {0};
    carve(sinks, &measured);
    if (measured.used && rf_buffer_allocate(host, measured.used, &sinks->buffer, err) == RF_OK)
        carve(sinks, &(rf_slab){sinks->buffer.data, 0});
    return err->status;
}

/* A copy to a device is one call, however large it is. */
rf_piece_grid rf_sinks_copy_grid(const rf_sinks *sinks, const rf_sink *sink,
                                 const rf_delivery *delivery) {
    (void)sink;
    bool to_device = delivery->to.medium == RF_IN_DEVICE;
    return (rf_piece_grid){to_device ? delivery->bytes : sinks->pipeline->piece_bytes, 0};
}

/* A local pass computes on the host, so the pipeline's own transfers do not reach the device. */
rf_status rf_sinks_copy(const rf_sinks *sinks, const rf_slot *slot, const rf_sink *sink, int64_t at,
                        const rf_delivery *piece, int worker, rf_error *err) {
    (void)slot, (void)sink, (void)at;
    rf_transfer transfer = sinks->pipeline->transfers[worker];
    transfer.processor = &sinks->pipeline->context->machine->main->processor;
    return rf_move_staged(&transfer, piece->to, piece->from, piece->bytes, err);
}

int64_t rf_sinks_first_row(const rf_sinks *sinks, const rf_sink *sink, int rank) {
    const rf_pipeline *p = sinks->pipeline;
    const rf_space_state *space = &p->spaces[sink->space];
    int64_t first = space->first;
    for (int other = rank; other < p->ranks->rank; other++) first -= space->counts[other];
    for (int other = p->ranks->rank; other < rank; other++) first += space->counts[other];
    return first;
}

static rf_sink_batch *batch_of(rf_sinks *sinks, const rf_slot *slot) {
    return &sinks->batches[slot - sinks->pipeline->slots];
}

rf_delivery *rf_sinks_address(rf_sinks *sinks, const rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    rf_delivery *deliveries = batch_of(sinks, slot)->deliveries;
    for (int i = 0; i < p->program->sinks.count && err->status == RF_OK; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        int64_t rows = p->spaces[sink->space].counts[p->ranks->rank];
        deliveries[i] = (rf_delivery){.from = rf_pipeline_place(p, slot->columns[sink->column]),
                                      .bytes = rows * rf_node_row_bytes(sink->node)};
        tables[sink->kind]->address(sinks, sink, &deliveries[i], err);
    }
    return deliveries;
}

static rf_piece_grid grid_of(const rf_sink_batch *batch, int index) {
    const rf_sink *sink = &batch->sinks->pipeline->program->sinks.at[index];
    return tables[sink->kind]->grid(batch->sinks, sink, &batch->deliveries[index]);
}

static int64_t pieces_of(const rf_sink_batch *batch, int index) {
    int64_t bytes = batch->deliveries[index].bytes;
    if (!bytes) return 0;
    rf_piece_grid grid = grid_of(batch, index);
    return rf_ceil_div(grid.lead + bytes, grid.size);
}

/* The last sink whose pieces begin at or before this one. */
static int sink_of_piece(const rf_sink_batch *batch, int64_t number) {
    int low = 0, high = batch->sinks->pipeline->program->sinks.count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(batch->deliveries[middle].first_piece <= number ? &low : &high) = middle;
    }
    return low;
}

static rf_status move_piece(void *context, int64_t number, int worker, rf_error *err) {
    const rf_sink_batch *batch = context;
    int index = sink_of_piece(batch, number);
    number -= batch->deliveries[index].first_piece;
    const rf_sink *sink = &batch->sinks->pipeline->program->sinks.at[index];
    const rf_delivery *delivery = &batch->deliveries[index];
    rf_piece_grid grid = grid_of(batch, index);
    int64_t at = RF_MAX(number * grid.size - grid.lead, 0);
    rf_delivery piece = {rf_place_after(delivery->from, at), rf_place_after(delivery->to, at),
                         .bytes =
                             RF_MIN((number + 1) * grid.size - grid.lead, delivery->bytes) - at};
    return tables[sink->kind]->move(batch->sinks, batch->slot, sink, at, &piece, worker, err);
}

/* Within a GPU, a copy is done sooner than a thread wakes to ask for it. */
static void enqueue_if_on_device(rf_sink_batch *batch, rf_delivery *delivery, rf_error *err) {
    rf_location to = delivery->to, from = delivery->from;
    if (!delivery->bytes || to.medium != RF_IN_DEVICE || from.medium != RF_IN_DEVICE) return;
    rf_cuda_enqueue_copy(batch->sinks->pipeline->device, to.memory + to.offset,
                         from.memory + from.offset, delivery->bytes, err);
    delivery->bytes = 0;
    batch->has_enqueued = true;
}

rf_status rf_sinks_start(rf_sinks *sinks, const rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    rf_sink_batch *batch = batch_of(sinks, slot);
    if (err->status == RF_OK) {
        batch->moving = (rf_work){.run = move_piece, .context = batch};
        for (int i = 0; i < p->program->sinks.count; i++) {
            enqueue_if_on_device(batch, &batch->deliveries[i], err);
            batch->deliveries[i].first_piece = batch->moving.count;
            batch->moving.count += pieces_of(batch, i);
        }
        rf_pool_start(p->pool, &batch->moving);
    }
    for (int kind = 0; kind < RF_SINK_KINDS; kind++)
        if (sinks->used[kind] && tables[kind]->follow) tables[kind]->follow(sinks, slot, err);
    return err->status;
}

rf_status rf_sinks_await(rf_sinks *sinks, const rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    for (rf_sink_batch *batch = sinks->batches; batch < sinks->batches + p->slot_count; batch++) {
        if (slot && slot != batch->slot) continue;
        rf_pool_await(p->pool, &batch->moving, err);
        if (batch->has_enqueued) p->backend->wait(p->device, err);
        batch->has_enqueued = false;
    }
    return err->status;
}

rf_status rf_sinks_finish(rf_sinks *sinks, rf_error *err) {
    for (int kind = 0; kind < RF_SINK_KINDS && err->status == RF_OK; kind++)
        if (sinks->used[kind] && tables[kind]->finish) tables[kind]->finish(sinks, err);
    return err->status;
}

void rf_sinks_close(rf_sinks *sinks) {
    if (!sinks) return;
    for (int kind = 0; kind < RF_SINK_KINDS; kind++)
        if (sinks->used[kind] && tables[kind]->close) tables[kind]->close(sinks);
    rf_buffer_free(&sinks->buffer);
}
