/* Moves a slot's result columns to output files and the store, in pieces on the pool's threads. */
#include "runner/pipeline.h"

static rf_known_node *entry_of(const rf_pipeline *p, const rf_sink *sink) {
    return &p->context->known->nodes[sink->node->id];
}

/* A copy within a device is one call however large it is. */
static int64_t piece_size(const rf_pipeline *p, const rf_delivery *delivery) {
    return delivery->to.medium == RF_IN_DEVICE ? RF_MAX(delivery->bytes, 1) : p->piece_bytes;
}

static int64_t pieces_of(const rf_pipeline *p, const rf_delivery *delivery) {
    return rf_ceil_div(delivery->bytes, piece_size(p, delivery));
}

static rf_status deliver_piece(void *context, int64_t piece, int worker, rf_error *err) {
    const rf_slot *slot = context;
    const rf_pipeline *p = slot->pipeline;
    const rf_delivery *delivery = slot->deliveries;
    for (; piece >= pieces_of(p, delivery); delivery++) piece -= pieces_of(p, delivery);
    int64_t size = piece_size(p, delivery), at = piece * size;
    return rf_move(&p->movers[worker], rf_place_after(delivery->to, at),
                   rf_place_after(delivery->from, at), RF_MIN(size, delivery->bytes - at), err);
}

static rf_status address(const rf_slot *slot, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_space_state *space = &p->spaces[sink->space];
    int64_t row_bytes = rf_node_row_bytes(sink->node), offset = space->first * row_bytes;
    *delivery = (rf_delivery){.from = rf_pipeline_place(p, slot->columns[sink->column]),
                              .bytes = space->counts[p->ranks->rank] * row_bytes};
    if (sink->dataset >= 0) {
        delivery->to = rf_place_after(rf_outputs_place(p->context->outputs, sink->dataset), offset);
        if (p->minor && p->context->request->ranks->rank) delivery->bytes = 0;
    } else if (p->minor) {
        delivery->to = rf_place_after(rf_place_in_host(entry_of(p, sink)->whole.data), offset);
    } else {
        entry_of(p, sink)->stored.row_bytes = row_bytes;
        rf_store_append(p->context->known->store, &entry_of(p, sink)->stored, space->counts,
                        p->ranks->rank, p->ranks->count, &delivery->to, err);
    }
    return err->status;
}

rf_status rf_drain_start(rf_slot *slot, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    int64_t pieces = 0;
    for (int i = 0; i < p->program->sinks.count; i++) {
        RF_TRY(address(slot, &p->program->sinks.at[i], &slot->deliveries[i], err));
        pieces += pieces_of(p, &slot->deliveries[i]);
    }
    slot->writing = (rf_work){.run = deliver_piece, .context = slot, .count = pieces};
    rf_pool_start(p->pool, &slot->writing);
done:
    return err->status;
}

static rf_status replicate(rf_pipeline *p, const rf_sink *sink, rf_error *err) {
    rf_known_node *entry = entry_of(p, sink);
    if (!entry->whole.data)
        rf_known_make_room(p->context->known, sink->node, entry->stored.rows, err);
    RF_TRY(rf_agree(p->ranks, err));
    for (int64_t i = 0; i < entry->stored.segment_count; i++) {
        const rf_segment *segment = &entry->stored.segments[i];
        char *rows = entry->whole.data + segment->first * entry->stored.row_bytes;
        int64_t bytes = segment->rows * entry->stored.row_bytes;
        if (segment->owner == p->ranks->rank)
            rf_move(p->movers, rf_place_in_host(rows), segment->place, bytes, err);
        rf_ranks_broadcast(p->ranks, segment->owner, rows, (size_t)bytes);
    }
    rf_store_drop(p->context->known->store, &entry->stored);
    rf_agree(p->ranks, err);
done:
    return err->status;
}

rf_status rf_drain_replicate(rf_pipeline *p, rf_error *err) {
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (p->minor && sink->dataset < 0) entry_of(p, sink)->rows = p->spaces[sink->space].before;
        if (!p->minor && sink->whole) RF_TRY(replicate(p, sink, err));
    }
done:
    return err->status;
}
