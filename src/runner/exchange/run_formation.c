/* The first half of an exchange: each batch is sorted on its way to the store, where it is a run.
 */
#include "runner/exchange/state.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

void rf_runs_need(const rf_exchange *exchange, int64_t *bytes) {
    const rf_pipeline *p = exchange->pipeline;
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (sink->role != RF_SINK_KEYS) continue;
        int64_t rows = rf_space_capacity(p, sink->space);
        rf_need(&bytes[RF_MOVE_ORDER], rows, 4);
        rf_need(&bytes[RF_MOVE_SORTING], 1,
                p->backend->sort_bytes(p->device, rows, rf_dtype_size(sink->node->dtype)));
    }
}

static int key_bits(const rf_pipeline *p, const rf_sink *keys) {
    int bits = 8 * rf_dtype_size(keys->node->dtype);
    int64_t rows;
    if (keys->key_holder->kind != RF_NODE_PLACE ||
        __builtin_mul_overflow(p->rows, p->program->spaces.at[keys->space].scale, &rows))
        return bits;
    return RF_MIN(64 - __builtin_clzll((uint64_t)(rows - 1) | 1), bits);
}

static void touch_huge_page(void *context, int64_t page, int worker) {
    (void)worker;
    ((char *)context)[page * HUGE_PAGE_BYTES] = 0;
}

/* The run's own place in the store if the back end can write there, which leaves nothing to
 * deliver.
 */
static void *destination(const rf_pipeline *p, rf_delivery *delivery) {
    if (delivery->to.medium != p->medium) return delivery->from.memory;
    char *run = delivery->to.memory + delivery->to.offset;
    /* Threads that first write to one huge page together would each clear it. */
    if (p->medium == RF_IN_HOST)
        rf_pool_for(p->pool, rf_ceil_div(delivery->bytes, HUGE_PAGE_BYTES), touch_huge_page, run);
    delivery->bytes = 0;
    return run;
}

rf_status rf_exchange_form_runs(const rf_exchange *exchange, const rf_slot *slot,
                                rf_delivery *deliveries, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    rf_moment started = rf_stage_begin();
    uint32_t *order = (uint32_t *)exchange->buffers[RF_MOVE_ORDER];
    for (int i = 0; i < p->program->sinks.count && err->status == RF_OK; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (sink->role == RF_SINK_PLAIN || !deliveries[i].bytes) continue;
        int64_t rows = p->spaces[sink->space].counts[p->ranks->rank];
        void *from = slot->columns[sink->unsorted], *to = destination(p, &deliveries[i]);
        if (sink->role == RF_SINK_SORTED)
            rf_exchange_reorder(p, to, from, order, rows, rf_node_row_bytes(sink->node), err);
        else
            p->backend->sort(p->device,
                             &(rf_sorting){rows, rf_dtype_size(sink->node->dtype),
                                           key_bits(p, sink), from, to, order,
                                           exchange->buffers[RF_MOVE_SORTING]},
                             err);
    }
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
    return err->status;
}
