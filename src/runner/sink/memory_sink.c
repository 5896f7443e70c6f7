/* Arrays in the caller's memory. Each rank copies the part of its batch that lies in its own share,
 * and sends the other ranks the parts that lie in theirs. All of it is counted in bytes of the
 * whole array, since a pass may make the elements in other rows than the array has. */
#include "runner/sink/kinds.h"

/* Bytes of the whole array. */
typedef struct {
    int64_t first, end;
} span;

static const rf_reserved_array *array_of(const rf_sinks *sinks, const rf_sink *sink) {
    return &sinks->pipeline->context->outputs->arrays[sink->target];
}

static rf_medium medium_of(const rf_sinks *sinks, const rf_sink *sink) {
    return array_of(sinks, sink)->wanted->sink.on_device ? RF_IN_DEVICE : RF_IN_HOST;
}

static span share_of(const rf_sinks *sinks, const rf_sink *sink, int rank) {
    const rf_reserved_array *array = array_of(sinks, sink);
    rf_row_range rows = rf_array_rows_of(array, rank);
    return (span){rows.first * array->row_bytes, (rows.first + rows.count) * array->row_bytes};
}

/* What a rank of the pass has computed in this round. */
static span batch_of(const rf_sinks *sinks, const rf_sink *sink, int rank) {
    int64_t row_bytes = rf_node_row_bytes(sink->node);
    return (span){rf_sinks_first_row(sinks, sink, rank) * row_bytes,
                  rf_sinks_first_row(sinks, sink, rank + 1) * row_bytes};
}

/* The bytes that a batch and a share have in common, with their offsets in each. */
static rf_delivery overlap(rf_location column, span batch, rf_location memory, span share) {
    int64_t first = RF_MAX(batch.first, share.first), end = RF_MIN(batch.end, share.end);
    if (first >= end) return (rf_delivery){column, memory, .bytes = 0};
    return (rf_delivery){rf_place_after(column, first - batch.first),
                         rf_place_after(memory, first - share.first), .bytes = end - first};
}

static rf_location memory_of(const rf_sinks *sinks, const rf_sink *sink) {
    return (rf_location){.medium = medium_of(sinks, sink), .memory = array_of(sinks, sink)->data};
}

/* In a local pass every rank is the pass's rank 0, and has all the rows. */
static rf_status address(rf_sinks *sinks, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    *delivery =
        overlap(delivery->from, batch_of(sinks, sink, p->ranks->rank), memory_of(sinks, sink),
                share_of(sinks, sink, p->context->request->ranks->rank));
    return err->status;
}

static void follow(rf_sinks *sinks, const rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    int me = p->ranks->rank;
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (sink->kind != RF_TO_MEMORY) continue;
        rf_location column = rf_pipeline_place(p, slot->columns[sink->column]);
        rf_location memory = memory_of(sinks, sink);
        for (int shift = 1; shift < p->ranks->count; shift++) {
            int to = rf_rank_after(p->ranks, shift), from = rf_rank_after(p->ranks, -shift);
            rf_delivery sent =
                overlap(column, batch_of(sinks, sink, me), memory, share_of(sinks, sink, to));
            rf_delivery received =
                overlap(column, batch_of(sinks, sink, from), memory, share_of(sinks, sink, me));
            rf_collectives_swap_from(&p->collectives, to, sent.from, sent.bytes, from, received.to,
                                     received.bytes, err);
        }
    }
}

const rf_sink_table rf_memory_sink = {
    .address = address,
    .grid = rf_sinks_copy_grid,
    .move = rf_sinks_copy,
    .follow = follow,
};
