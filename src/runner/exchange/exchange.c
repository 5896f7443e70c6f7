#include "runner/exchange/exchange.h"

static void open_moves(void *context) {
    rf_pipeline *p = context;
    p->exchange = RF_NEW(&p->arena, rf_exchange, 1);
    p->exchange->offsets = RF_NEW(&p->arena, int64_t, p->ranks->count + 1);
    rf_merges_open(p);
    rf_gathers_open(p);
}

rf_status rf_exchange_open(rf_pipeline *p, rf_error *err) {
    return rf_arena_guard(&p->arena, open_moves, p, err);
}

int64_t rf_exchange_carve(rf_pipeline *p, rf_slab *working, rf_slab *host) {
    rf_move_needs needs = {0};
    rf_runs_need(p, &needs);
    rf_merges_need(p, &needs);
    rf_gathers_need(p, &needs);
    for (int i = 0; i < p->program->sources.count; i++)
        if (rf_source_needs_exchange(p, &p->sources[i]) && !p->sources[i].walk)
            rf_need(&needs.swapped, p->bindings.capacity, p->sources[i].row_bytes);
    rf_need(&needs.bytes[RF_MOVE_ARRIVED], needs.swapped, 1);
    if (p->medium == RF_IN_DEVICE) needs.bytes[RF_MOVE_ARRIVAL] = needs.bytes[RF_MOVE_HOST_ARRIVAL];
    for (int i = 0; i < RF_MOVE_BUFFER_COUNT; i++)
        p->exchange->buffers[i] =
            rf_slab_carve(i < RF_MOVE_HOST_ARRIVAL ? working : host, needs.bytes[i]);

    rf_collectives *c = &p->collectives;
    c->outgoing = (rf_location){.medium = c->nccl ? RF_IN_DEVICE : RF_IN_HOST,
                                .memory = rf_slab_carve(c->nccl ? working : host, needs.swapped)};
    c->landing = rf_slab_carve(host, c->outgoing.medium == p->medium ? 0 : needs.swapped);
    return needs.staged;
}

void rf_exchange_gather(const rf_pipeline *p, void *to, const void *from, const void *order,
                        int64_t count, int64_t row_bytes, rf_error *err) {
    rf_row_move move = {count, row_bytes, from, to, order, .index_bytes = 4};
    if (err->status == RF_OK && count && row_bytes) p->backend->move_rows(p->device, &move, err);
}

const void *rf_exchange_upload_arrival(const rf_pipeline *p, int64_t count, rf_error *err) {
    char *const *buffers = p->exchange->buffers;
    if (p->medium == RF_IN_HOST) return buffers[RF_MOVE_HOST_ARRIVAL];
    rf_move(p->transfers, rf_pipeline_place(p, buffers[RF_MOVE_ARRIVAL]),
            rf_place_in_host(buffers[RF_MOVE_HOST_ARRIVAL]), count * 4, err);
    return buffers[RF_MOVE_ARRIVAL];
}
