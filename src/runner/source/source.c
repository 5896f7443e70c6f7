/* Fills a slot's input columns, in pieces on the pool's threads, and from other ranks. */
#include "runner/exchange/exchange.h"
#include "runner/source/strided.h"

/* The first row from `row` on that the source fills, or the end of those, counted from its first.
 */
static int64_t own_row(const rf_source_state *source, int64_t row) {
    return RF_MIN(RF_MAX(row - source->first_row, 0), source->range.count);
}

rf_row_range rf_source_range(const rf_slot *slot, const rf_source_state *source, int rank) {
    int64_t first = own_row(source, slot->starts[rank]);
    return (rf_row_range){source->range.first + first * source->range.step, source->range.step,
                          own_row(source, slot->starts[rank + 1]) - first};
}

/* The rows of this rank's batch that come before the source's. */
static int64_t rows_before(const rf_slot *slot, const rf_source_state *source) {
    int rank = slot->pipeline->ranks->rank;
    return RF_MIN(RF_MAX(source->first_row - slot->starts[rank], 0), rf_slot_rows(slot, rank));
}

rf_location rf_source_place(const rf_slot *slot, const rf_source_state *source) {
    return rf_place_after(rf_pipeline_place(slot->pipeline, slot->columns[source->planned->column]),
                          rows_before(slot, source) * source->row_bytes);
}

static int64_t pieces_of(const rf_slot *slot, const rf_source_state *source, bool gated) {
    const rf_source *planned = source->planned;
    bool lent = slot->columns[planned->column] != slot->own_columns[planned->column];
    if (lent || source->runs || planned->follows || gated != (planned->predicates != 0) ||
        !rf_source_joint_row_bytes(slot->pipeline, source))
        return 0;
    return rf_ceil_div(rf_source_range(slot, source, slot->pipeline->ranks->rank).count,
                       source->piece_rows);
}

static rf_status read_piece(const rf_slot *slot, bool gated, int64_t piece, int worker,
                            rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_source_state *source = p->sources;
    for (; piece >= pieces_of(slot, source, gated); source++)
        piece -= pieces_of(slot, source, gated);

    rf_transfer *transfer = &p->transfers[worker];
    int64_t at = piece * source->piece_rows, row_bytes = source->row_bytes;
    rf_row_range range = rf_source_range(slot, source, p->ranks->rank);
    range.first += at * range.step;
    range.count = RF_MIN(source->piece_rows, range.count - at);
    rf_location to = rf_place_after(rf_source_place(slot, source), at * row_bytes);
    if (source->walk) return rf_strided_read(p, source, range, to, transfer, err);
    if (source->dataset)
        return rf_source_read_dataset(slot, source, rows_before(slot, source) + at, range, transfer,
                                      err);
    if (source->whole)
        return rf_move_rows(
            transfer, to, rf_place_after(rf_place_in_host(source->whole), range.first * row_bytes),
            row_bytes, range.step, range.count, err);
    for (rf_overlap overlap = {0};
         err->status == RF_OK && rf_stored_next(source->stored, range, &overlap);)
        if (overlap.segment->owner == p->ranks->rank)
            rf_move_rows(transfer, rf_place_after(to, overlap.at * row_bytes), overlap.place,
                         row_bytes, range.step, overlap.count, err);
    return err->status;
}

static rf_status read_ungated(void *context, int64_t piece, int worker, rf_error *err) {
    return read_piece(context, false, piece, worker, err);
}

static rf_status read_gated(void *context, int64_t piece, int worker, rf_error *err) {
    return read_piece(context, true, piece, worker, err);
}

/* The batch's rows where they lie, if they start a segment in the right memory. Otherwise NULL. */
static void *lent_column(const rf_slot *slot, const rf_source_state *source) {
    const rf_pipeline *p = slot->pipeline;
    rf_row_range range = rf_source_range(slot, source, p->ranks->rank);
    rf_overlap overlap = {0};
    if (!rf_source_is_plain(source) || !source->stored || range.step != 1 ||
        !rf_stored_next(source->stored, range, &overlap))
        return NULL;
    bool usable = overlap.count == range.count && overlap.segment->first == range.first &&
                  overlap.segment->owner == p->ranks->rank && overlap.place.medium == p->medium;
    return usable ? overlap.place.memory + overlap.place.offset : NULL;
}

void rf_source_start(rf_slot *slot) {
    rf_pipeline *p = slot->pipeline;
    rf_readers_release(p);
    slot->reading = (rf_work){.run = read_ungated, .context = slot};
    for (int i = 0; i < p->program->sources.count; i++) {
        const rf_source_state *source = &p->sources[i];
        void *lent = lent_column(slot, source);
        slot->columns[source->planned->column] =
            lent ? lent : slot->own_columns[source->planned->column];
        slot->reading.count += pieces_of(slot, source, false);
    }
    rf_pool_start(p->pool, &slot->reading);
}

void rf_source_start_deferred(rf_slot *slot) {
    rf_pipeline *p = slot->pipeline;
    slot->deferred_reading = (rf_work){.run = read_gated, .context = slot};
    for (int i = 0; i < p->program->sources.count; i++)
        slot->deferred_reading.count += pieces_of(slot, &p->sources[i], true);
    rf_pool_start(p->pool, &slot->deferred_reading);
}

bool rf_source_needs_exchange(const rf_pipeline *p, const rf_source_state *source) {
    return source->stored && source != p->followed && source->row_bytes && p->ranks->count > 1;
}

/* Moves the rows of `rank`'s batch that `owner` has between `packed` and where they belong: out of
 * the store on the owner, and into the column on that rank. Returns their bytes, and with no memory
 * in `packed` only counts them. */
static int64_t move_share(const rf_slot *slot, const rf_source_state *source, int rank, int owner,
                          rf_location packed, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    rf_row_range range = rf_source_range(slot, source, rank);
    rf_location column = rf_source_place(slot, source);
    int64_t bytes = 0, row_bytes = source->row_bytes;
    for (rf_overlap overlap = {0}; rf_stored_next(source->stored, range, &overlap);) {
        if (overlap.segment->owner != owner) continue;
        rf_location there = rf_place_after(packed, bytes);
        bytes += overlap.count * row_bytes;
        if (!packed.memory || err->status != RF_OK) continue;
        if (owner == p->ranks->rank)
            rf_move_rows(p->transfers, there, overlap.place, row_bytes, range.step, overlap.count,
                         err);
        else
            rf_move(p->transfers, rf_place_after(column, overlap.at * row_bytes), there,
                    overlap.count * row_bytes, err);
    }
    return bytes;
}

void rf_source_exchange(rf_slot *slot, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    int me = p->ranks->rank, ranks = p->ranks->count;
    for (int i = 0; i < p->program->sources.count; i++) {
        const rf_source_state *source = &p->sources[i];
        if (!rf_source_needs_exchange(p, source)) continue;
        if (source->walk) rf_strided_exchange(slot, source, err);
        for (int shift = 1; shift < ranks && !source->walk; shift++) {
            rf_location incoming = rf_pipeline_place(p, p->exchange->buffers[RF_MOVE_ARRIVED]);
            int to = rf_rank_after(p->ranks, shift), from = rf_rank_after(p->ranks, -shift);
            int64_t sent = move_share(slot, source, to, me, p->collectives.outgoing, err);
            int64_t received = move_share(slot, source, me, from, (rf_location){0}, err);
            rf_collectives_swap(&p->collectives, to, sent, from, incoming, received, err);
            move_share(slot, source, me, from, incoming, err);
        }
    }
}
