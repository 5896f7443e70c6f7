/* Strided reads of an array in device memory, which a kernel carries out where it lies. */
#include "runner/source/strided.h"

/* The kernel goes over a batch once for each segment that it reaches. */
enum { MOST_SEGMENTS_IN_REACH = 4 };

typedef struct {
    int64_t lowest, highest;
} element_span;

/* Adds the offsets of a loop's indices from `first` to `last`. */
static void widen(element_span *span, const rf_strided_box_loop *loop, int64_t first,
                  int64_t last) {
    span->lowest += RF_MIN(first * loop->from, last * loop->from);
    span->highest += RF_MAX(first * loop->from, last * loop->from);
}

/* What one turn of the outermost loop reaches, from its first element. */
static element_span inner_span(const rf_strided_box *box) {
    element_span span = {0};
    for (int j = 1; j < box->loops; j++) widen(&span, &box->at[j], 0, box->at[j].count - 1);
    return span;
}

bool rf_strided_suits_kernel(const rf_pipeline *p, const rf_source_state *source) {
    const rf_stored *origin = source->origin.stored;
    const rf_strided_state *read = source->strided;
    if (!origin || !origin->rows || !read->origin_width || read->table.ndim || read->digit_count)
        return false;
    if (origin->is_replicated)
        return source->origin.is_on_device &&
               (uintptr_t)origin->segments->place.memory % (uintptr_t)read->size == 0;
    if (p->medium != RF_IN_DEVICE || p->ranks->count > 1 || !rf_stored_is_on_device(origin))
        return false;
    element_span span = inner_span(&read->box);
    int64_t rows = (span.highest - span.lowest) / read->origin_width;
    return rows / MOST_SEGMENTS_IN_REACH <= origin->rows / origin->segment_count;
}

/* Has every element that so many visits take, and at least one that exists. */
static element_span span_of_visits(const rf_strided_state *read, int64_t first, int64_t count) {
    const rf_strided_box_loop *outer = read->box.at;
    element_span span = inner_span(&read->box);
    widen(&span, outer, first / outer->to, (first + count - 1) / outer->to);
    int64_t lowest = read->box.from + span.lowest, highest = read->box.from + span.highest;
    if (lowest < read->low) highest = RF_MAX(highest, read->low + read->edge);
    if (highest >= read->high) lowest = RF_MIN(lowest, read->high - read->edge - 1);
    return (element_span){RF_MAX(lowest, 0), RF_MAX(highest, 0)};
}

void rf_strided_enqueue(const rf_slot *slot, const rf_source_state *source, rf_error *err) {
    _Static_assert((int)RF_MOST_LOOPS <= RF_MOST_MOVE_LOOPS, "a kernel takes any read's loops");
    const rf_pipeline *p = slot->pipeline;
    const rf_strided_state *read = source->strided;
    rf_row_range rows = rf_source_range(slot, source, p->ranks->rank);
    if (err->status != RF_OK || !rows.count || !read->width) return;
    rf_location column = rf_source_place(slot, source);
    rf_strided_move move = {.to = column.memory + column.offset,
                            .first = rows.first * read->width,
                            .count = rows.count * read->width,
                            .start = read->box.from,
                            .low = read->low,
                            .high = read->high,
                            .edge = read->edge,
                            .element_bytes = (int)read->size,
                            .loops = read->box.loops};
    for (int j = 0; j < move.loops; j++) {
        move.counts[j] = read->box.at[j].count;
        move.steps[j] = read->box.at[j].from;
    }
    const rf_stored *origin = source->origin.stored;
    element_span span = span_of_visits(read, move.first, move.count);
    const rf_segment *segment = rf_stored_segment(origin, span.lowest / read->origin_width);
    const rf_segment *last = rf_stored_segment(origin, span.highest / read->origin_width);
    for (; segment <= last && err->status == RF_OK; segment++) {
        move.from = segment->place.memory + segment->place.offset;
        move.first_held = segment->first * read->origin_width;
        move.held = segment->rows * read->origin_width;
        rf_cuda_move_strided(p->device, &move, err);
    }
}
