#include "runner/exchange/state.h"

static void open_parts(void *context) {
    rf_exchange *exchange = context;
    rf_pipeline *p = exchange->pipeline;
    exchange->offsets = RF_NEW(&p->arena, int64_t, p->ranks->count + 1);
    rf_merges_open(exchange);
    rf_gathers_open(exchange);
}

rf_status rf_exchange_open(rf_pipeline *p, rf_exchange **out, rf_error *err) {
    *out = RF_PASS_NEW(p, rf_exchange, 1, err);
    if (!*out) return err->status;
    (*out)->pipeline = p;
    return rf_arena_guard(&p->arena, open_parts, *out, err);
}

void rf_exchange_carve(rf_exchange *exchange, rf_pass_layout *layout) {
    int64_t bytes[RF_MOVE_BUFFER_COUNT] = {0};
    rf_runs_need(exchange, bytes);
    rf_merges_need(exchange, bytes, layout);
    rf_gathers_need(exchange, bytes, layout);
    if (exchange->pipeline->medium == RF_IN_DEVICE)
        bytes[RF_MOVE_ARRIVAL] = bytes[RF_MOVE_HOST_ARRIVAL];
    for (int i = 0; i < RF_MOVE_BUFFER_COUNT; i++)
        exchange->buffers[i] =
            rf_slab_carve(i < RF_MOVE_HOST_ARRIVAL ? &layout->working : &layout->host, bytes[i]);
}

void rf_exchange_reorder(const rf_pipeline *p, void *to, const void *from, const void *order,
                         int64_t count, int64_t row_bytes, rf_error *err) {
    rf_row_move move = {count, row_bytes, from, to, order, .index_bytes = 4};
    if (err->status == RF_OK && count && row_bytes) p->backend->move_rows(p->device, &move, err);
}

const void *rf_exchange_upload_arrival(const rf_exchange *exchange, int64_t count, rf_error *err) {
    const rf_pipeline *p = exchange->pipeline;
    char *const *buffers = exchange->buffers;
    if (p->medium == RF_IN_HOST) return buffers[RF_MOVE_HOST_ARRIVAL];
    rf_move(p->transfers, rf_pipeline_place(p, buffers[RF_MOVE_ARRIVAL]),
            rf_place_in_host(buffers[RF_MOVE_HOST_ARRIVAL]), count * 4, err);
    return buffers[RF_MOVE_ARRIVAL];
}
