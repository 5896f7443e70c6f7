/* Arrays in the caller's memory. Each rank copies the part of its batch that lies in its own share,
 * and sends the other ranks the parts that lie in theirs. All of it is counted in bytes of the
 * whole array, since a pass may make the elements in other rows than the array has. */
#include "runner/sink/kinds.h"

enum { MESSAGE_BYTES = 1 << 20 };

/* MPI is given only host memory, so a device's bytes pass through these. */
typedef struct rf_memory_sinks {
    char *outgoing, *incoming;
} rf_memory_sinks;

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

static void make(rf_sinks *sinks) {
    sinks->memories = RF_NEW(&sinks->pipeline->arena, rf_memory_sinks, 1);
}

static rf_sink_needs carve(rf_sinks *sinks, rf_slab *host) {
    const rf_pipeline *p = sinks->pipeline;
    if (p->ranks->count > 1 && p->medium == RF_IN_DEVICE) {
        sinks->memories->outgoing = rf_slab_carve(host, MESSAGE_BYTES);
        sinks->memories->incoming = rf_slab_carve(host, MESSAGE_BYTES);
    }
    return (rf_sink_needs){0};
}

static char *address_of(rf_location place) {
    return place.memory ? place.memory + place.offset : NULL;
}

/* The same as swap, in messages that fit the host's buffers. */
static void swap_through_host(const rf_sinks *sinks, int to, const rf_delivery *sent, int from,
                              const rf_delivery *received, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    const rf_memory_sinks *buffers = sinks->memories;
    for (int64_t at = 0; at < RF_MAX(sent->bytes, received->bytes); at += MESSAGE_BYTES) {
        int64_t out = RF_MAX(RF_MIN(sent->bytes - at, MESSAGE_BYTES), 0);
        int64_t in = RF_MAX(RF_MIN(received->bytes - at, MESSAGE_BYTES), 0);
        rf_move(p->transfers, rf_place_in_host(buffers->outgoing), rf_place_after(sent->from, at),
                out, err);
        rf_moment started = rf_stage_begin();
        rf_ranks_swap(p->ranks, to, buffers->outgoing, (size_t)out, from, buffers->incoming,
                      (size_t)in);
        rf_stage_end(RF_STAGE_COLLECTIVE, out, started);
        rf_move(p->transfers, rf_place_after(received->to, at), rf_place_in_host(buffers->incoming),
                in, err);
    }
}

/* Sends part of this rank's column to one rank, while part of another's arrives in its memory. */
static void swap(const rf_sinks *sinks, int to, const rf_delivery *sent, int from,
                 const rf_delivery *received, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    rf_nccl *nccl = received->to.medium == RF_IN_DEVICE ? p->collectives.nccl : NULL;
    if (!sent->bytes && !received->bytes) return;
    if (p->medium == RF_IN_DEVICE && !nccl) {
        swap_through_host(sinks, to, sent, from, received, err);
        return;
    }
    rf_moment started = rf_stage_begin();
    if (nccl)
        rf_nccl_swap(nccl, to, address_of(sent->from), sent->bytes, from, address_of(received->to),
                     received->bytes);
    else
        rf_ranks_swap(p->ranks, to, address_of(sent->from), (size_t)sent->bytes, from,
                      address_of(received->to), (size_t)received->bytes);
    rf_stage_end(RF_STAGE_COLLECTIVE, sent->bytes, started);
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
            swap(sinks, to, &sent, from, &received, err);
        }
    }
}

const rf_sink_table rf_memory_sink = {
    .address = address,
    .grid = rf_sinks_copy_grid,
    .move = rf_sinks_copy,
    .make = make,
    .carve = carve,
    .follow = follow,
};
