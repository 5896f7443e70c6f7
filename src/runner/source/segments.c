#include "runner/source/segments.h"

static bool takes_kernel(const rf_source_state *source, const rf_overlap *overlap, rf_location to) {
    return source->range.step != 1 && overlap->place.medium == RF_IN_DEVICE &&
           to.medium == RF_IN_DEVICE;
}

/* Packs the overlap's rows at `to`. */
static void copy_overlap(const rf_pipeline *p, const rf_source_state *source,
                         const rf_overlap *overlap, rf_location to, rf_transfer *transfer,
                         rf_error *err) {
    int64_t step = source->range.step, row_bytes = source->row_bytes;
    if (!takes_kernel(source, overlap, to)) {
        rf_move_rows(transfer, to, overlap->place, row_bytes, step, overlap->count, err);
        return;
    }
    int64_t lowest = RF_MIN((overlap->count - 1) * step, 0);
    rf_row_move move = {.count = overlap->count,
                        .row_bytes = row_bytes,
                        .from = overlap->place.memory + overlap->place.offset + lowest * row_bytes,
                        .to = to.memory + to.offset,
                        .base = lowest,
                        .step = step};
    p->backend->move_rows(p->device, &move, err);
}

static void copy_own(const rf_pipeline *p, const rf_source_state *source, rf_row_range rows,
                     rf_location to, bool by_kernel, rf_transfer *transfer, rf_error *err) {
    for (rf_overlap overlap = {0};
         err->status == RF_OK && rf_stored_next(source->origin.stored, rows, &overlap);)
        if (overlap.segment->owner == p->ranks->rank &&
            takes_kernel(source, &overlap, to) == by_kernel)
            copy_overlap(p, source, &overlap, rf_place_after(to, overlap.at * source->row_bytes),
                         transfer, err);
}

rf_status rf_segments_read(const rf_pipeline *p, const rf_source_state *source, rf_row_range rows,
                           rf_location to, rf_transfer *transfer, rf_error *err) {
    copy_own(p, source, rows, to, false, transfer, err);
    return err->status;
}

void rf_segments_step_on_device(const rf_slot *slot, const rf_source_state *source, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    if (p->medium == RF_IN_DEVICE && source->range.step != 1 && source->row_bytes)
        copy_own(p, source, rf_source_range(slot, source, p->ranks->rank),
                 rf_source_place(slot, source), true, p->transfers, err);
}

/* Moves the rows of `rank`'s batch that `owner` has between `packed` and where they belong: out of
 * the segments on the owner, and into the column on that rank. Returns their bytes, and with no
 * memory in `packed` only counts them. */
static int64_t move_share(const rf_slot *slot, const rf_source_state *source, int rank, int owner,
                          rf_location packed, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    rf_row_range range = rf_source_range(slot, source, rank);
    rf_location column = rf_source_place(slot, source);
    int64_t bytes = 0, row_bytes = source->row_bytes;
    for (rf_overlap overlap = {0}; rf_stored_next(source->origin.stored, range, &overlap);) {
        if (overlap.segment->owner != owner) continue;
        rf_location there = rf_place_after(packed, bytes);
        bytes += overlap.count * row_bytes;
        if (!packed.memory || err->status != RF_OK) continue;
        if (owner == p->ranks->rank)
            copy_overlap(p, source, &overlap, there, p->transfers, err);
        else
            rf_move(p->transfers, rf_place_after(column, overlap.at * row_bytes), there,
                    overlap.count * row_bytes, err);
    }
    return bytes;
}

void rf_segments_swap(const rf_slot *slot, const rf_source_state *source, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    int me = p->ranks->rank;
    rf_location incoming = rf_pipeline_place(p, p->arrived);
    for (int shift = 1; shift < p->ranks->count; shift++) {
        int to = rf_rank_after(p->ranks, shift), from = rf_rank_after(p->ranks, -shift);
        int64_t sent = move_share(slot, source, to, me, p->collectives.outgoing, err);
        int64_t received = move_share(slot, source, me, from, (rf_location){0}, err);
        rf_collectives_swap(&p->collectives, to, sent, from, incoming, received, err);
        move_share(slot, source, me, from, incoming, err);
    }
}
