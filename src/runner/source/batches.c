/* Which rank takes which rows in each round. Every rank works out the same. */
#include "runner/source/boxes.h"

/* One rank loses by following smaller segments than these. It pays for more rounds, and output is
 * written fastest in whole pieces, several at once. */
enum { WORTH_A_ROUND_BYTES = 64 << 10, WORTH_WRITING_PIECES = 8 };
/* A GPU copies this much in the time that one more round takes. */
enum { WORTH_A_TAIL_BYTES = 128 << 20 };

/* The source that costs most to move, and the segments that the pass reads of it. */
typedef struct {
    const rf_source_state *source;
    int64_t segments, largest; /* their number, and the most rows in one */
    bool fill_one_round;       /* their owners ascend */
} candidate;

static candidate find_candidate(const rf_sources *sources) {
    candidate c = {.largest = 1, .fill_one_round = true};
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        const rf_stored *stored = source->origin.stored;
        if (!rf_source_is_plain(source) || !stored || stored->is_replicated) continue;
        if (!c.source || source->row_bytes > c.source->row_bytes) c.source = source;
    }
    int owner = -1;
    for (rf_overlap overlap = {0};
         c.source && rf_stored_next(c.source->origin.stored, c.source->range, &overlap);
         c.segments++) {
        c.largest = RF_MAX(c.largest, overlap.count);
        c.fill_one_round &= overlap.segment->owner > owner;
        owner = overlap.segment->owner;
    }
    return c;
}

int64_t rf_sources_largest_part(const rf_sources *sources) {
    candidate c = find_candidate(sources);
    return c.source && c.fill_one_round && sources->pipeline->ranks->count > 1 ? c.largest : 0;
}

bool rf_sources_follow(rf_sources *sources) {
    rf_pipeline *p = sources->pipeline;
    candidate c = find_candidate(sources);
    if (!c.source || c.largest > p->bindings.capacity) return false;
    /* An exchange needs large batches, and the store's segments may be small. */
    if (rf_program_exchanges(p->program) && !c.source->origin.stored->is_borrowed) return false;
    int64_t least =
        rf_program_writes(p->program) ? WORTH_WRITING_PIECES * p->piece_bytes : WORTH_A_ROUND_BYTES;
    if (p->ranks->count == 1 && p->rows * c.source->row_bytes < c.segments * least) return false;
    sources->followed = c.source;
    p->bindings.capacity = c.largest;
    return true;
}

void rf_sources_unfollow(rf_sources *sources) { sources->followed = NULL; }

void rf_sources_set_tail_apart(rf_sources *sources) {
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        const rf_stored *stored = source->origin.stored;
        if (stored && stored->is_borrowed && stored->is_replicated &&
            sources->pipeline->bindings.capacity * source->row_bytes >= WORTH_A_TAIL_BYTES)
            sources->tail_rows =
                RF_MAX(sources->tail_rows, rf_ceil_div(RF_COLUMN_ALIGNMENT, source->row_bytes));
    }
}

void rf_sources_skip(rf_sources *sources, int64_t rows) {
    sources->cursor = (rf_overlap){.count = rows};
}

bool rf_sources_have_rows(const rf_sources *sources) {
    return sources->cursor.at + sources->cursor.count < sources->pipeline->rows;
}

/* A batch ends at the last cut in it, if it has one. */
static int64_t batch_end(const rf_sources *sources, int64_t first, int64_t end) {
    const rf_source_state *leader = rf_boxes_leader(sources);
    int64_t row = leader ? end - leader->first_row : 0;
    if (row <= 0 || row >= leader->range.count) return end;
    row += leader->range.first;
    int64_t cut = end - row + rf_box_loops_cut_before(&leader->boxes->loops, row);
    return cut > first ? cut : end;
}

void rf_batches_next(rf_sources *sources, int64_t *starts) {
    const rf_pipeline *p = sources->pipeline;
    const rf_source_state *followed = sources->followed;
    rf_overlap *cursor = &sources->cursor;
    starts[0] = cursor->at + cursor->count;
    int64_t end = starts[0] < p->rows - sources->tail_rows ? p->rows - sources->tail_rows : p->rows;
    for (int rank = 0; rank < p->ranks->count; rank++) {
        rf_overlap next = *cursor;
        if (!followed)
            cursor->count = batch_end(sources, cursor->count,
                                      RF_MIN(cursor->count + p->bindings.capacity, end));
        else if (rf_stored_next(followed->origin.stored, followed->range, &next) &&
                 next.segment->owner == rank)
            *cursor = next;
        starts[rank + 1] = cursor->at + cursor->count;
    }
}

/* How many of the source's rows come before this row of the pass. */
static int64_t own_row(const rf_source_state *source, int64_t row) {
    return RF_MIN(RF_MAX(row - source->first_row, 0), source->range.count);
}

rf_row_range rf_source_range(const rf_slot *slot, const rf_source_state *source, int rank) {
    int64_t first = own_row(source, slot->starts[rank]);
    return (rf_row_range){source->range.first + first * source->range.step, source->range.step,
                          own_row(source, slot->starts[rank + 1]) - first};
}

int64_t rf_source_rows_before(const rf_slot *slot, const rf_source_state *source) {
    int rank = slot->pipeline->ranks->rank;
    return RF_MIN(RF_MAX(source->first_row - slot->starts[rank], 0), rf_slot_rows(slot, rank));
}

rf_location rf_source_place(const rf_slot *slot, const rf_source_state *source) {
    return rf_place_after(rf_pipeline_place(slot->pipeline, slot->columns[source->planned->column]),
                          rf_source_rows_before(slot, source) * source->row_bytes);
}
