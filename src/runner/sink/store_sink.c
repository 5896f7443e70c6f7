/* Arrays that are kept for later passes: in the store, or replicated on every rank. */
#include "runner/sink/kinds.h"

static rf_node_result *entry_of(const rf_pipeline *p, const rf_sink *sink) {
    return &p->context->results->nodes[sink->node->id];
}

/* One rank needs no copy in the store, unless a run of several may take over. */
static bool fills_replica(const rf_pipeline *p, const rf_sink *sink) {
    return p->local || (p->ranks->count == 1 && !p->context->checkpoint && sink->replicated &&
                        entry_of(p, sink)->whole.data);
}

static rf_status address(rf_sinks *sinks, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    const rf_space_state *space = &p->spaces[sink->space];
    rf_results *results = p->context->results;
    int64_t row_bytes = rf_node_row_bytes(sink->node);
    if (fills_replica(p, sink)) {
        delivery->to = rf_place_after(rf_place_in_host(entry_of(p, sink)->whole.data),
                                      space->first * row_bytes);
        return err->status;
    }
    rf_stored *stored = sink->key_holder ? rf_results_run_keys(results, sink->key_holder)
                                         : &entry_of(p, sink)->stored;
    stored->row_bytes = row_bytes;
    rf_store_append(results->store, stored, space->counts, p->ranks->rank, p->ranks->count,
                    &delivery->to, err);
    return err->status;
}

const rf_sink_table rf_store_sink = {
    .address = address, .grid = rf_sinks_copy_grid, .move = rf_sinks_copy};

/* Collective. Gives all ranks the segment `first`, and returns the next to give. Small segments go
 * together, since a filter can leave one for every rank and round. */
static int64_t share_segments(rf_pipeline *p, const rf_stored *array, int64_t first, char *whole,
                              rf_error *err) {
    enum { TOGETHER_BYTES = 1 << 20 };
    int64_t start = array->segments[first].first * array->row_bytes, shared = 0, end = first;
    for (; end < array->segment_count; end++) {
        const rf_segment *segment = &array->segments[end];
        char *rows = whole + start + shared;
        int64_t bytes = segment->rows * array->row_bytes;
        if (end > first && shared + bytes > TOGETHER_BYTES) break;
        if (segment->owner == p->ranks->rank)
            rf_move(p->transfers, rf_place_in_host(rows), segment->place, bytes, err);
        else if (bytes <= TOGETHER_BYTES)
            memset(rows, 0, (size_t)bytes);
        shared += bytes;
    }
    if (end == first + 1)
        rf_ranks_broadcast(p->ranks, array->segments[first].owner, whole + start, (size_t)shared);
    else
        rf_ranks_overlay(p->ranks, whole + start, (int)shared);
    return end;
}

static rf_status replicate(rf_pipeline *p, const rf_sink *sink, rf_error *err) {
    rf_node_result *entry = entry_of(p, sink);
    if (!entry->whole.data)
        rf_results_allocate(p->context->results, sink->node, entry->stored.rows, err);
    RF_TRY(rf_agree(p->ranks, err));
    for (int64_t next = 0; entry->whole.data && next < entry->stored.segment_count;)
        next = share_segments(p, &entry->stored, next, entry->whole.data, err);
    rf_store_drop(p->context->results->store, &entry->stored);
    rf_agree(p->ranks, err);
done:
    return err->status;
}

rf_status rf_sinks_replicate(rf_sinks *sinks, rf_error *err) {
    rf_pipeline *p = sinks->pipeline;
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (sink->kind == RF_TO_STORE && fills_replica(p, sink))
            entry_of(p, sink)->rows = p->spaces[sink->space].before;
        if (!p->local && sink->replicated) RF_TRY(replicate(p, sink, err));
    }
done:
    return err->status;
}
