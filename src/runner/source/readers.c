/* What the readers of a pass's datasets hold, and when. The parts of a concatenation take turns, so
 * each is released once the pass is beyond it. */
#include "runner/source/state.h"

#include <stdlib.h>

/* No more threads read a dataset at once than it has pieces in the ring. */
static int64_t held_bytes(const rf_pipeline *p, const rf_source_state *source) {
    int64_t pieces = RF_RING_SLOTS * rf_ceil_div(p->bindings.capacity, source->piece_rows) *
                     rf_source_sections(source);
    return pieces < rf_pool_threads(p->pool) && !source->strided
               ? source->origin.dataset->ops->layout(source->origin.dataset, (int)pieces, 0)
                     .cache_bytes
               : source->origin.layout.cache_bytes;
}

static bool reads(const rf_source_state *source) {
    return source->origin.dataset && !source->follows && source->range.count;
}

static int order_of(int64_t a, int64_t b) { return (a > b) - (a < b); }
#define SOURCE(pointer) (*(rf_source_state *const *)(pointer))

static int by_dataset(const void *a, const void *b) {
    int order = order_of((intptr_t)SOURCE(a)->origin.dataset, (intptr_t)SOURCE(b)->origin.dataset);
    return order ? order : order_of(SOURCE(a) - SOURCE(b), 0);
}

static int by_first_row(const void *a, const void *b) {
    return order_of(SOURCE(a)->reader.first_row, SOURCE(b)->reader.first_row);
}

static int by_end_row(const void *a, const void *b) {
    return order_of(SOURCE(a)->reader.end_row, SOURCE(b)->reader.end_row);
}

rf_status rf_readers_plan(rf_sources *sources, rf_error *err) {
    rf_pipeline *p = sources->pipeline;
    size_t count = 0;
    rf_source_state **users = RF_PASS_NEW(p, rf_source_state *, sources->end - sources->at, err);
    sources->opening = RF_PASS_NEW(p, rf_source_state *, sources->end - sources->at, err);
    if (!sources->opening) return err->status;
    for (rf_source_state *source = sources->at; source < sources->end; source++)
        if (reads(source)) users[count++] = source;
    qsort(users, count, sizeof(rf_source_state *), by_dataset);
    rf_source_state *first = NULL;
    for (size_t i = 0; i < count; i++) {
        rf_source_state *source = users[i];
        if (!first || first->origin.dataset != source->origin.dataset) {
            first = sources->opening[sources->reader_count++] = source;
            first->reader.first_row = source->first_row;
        }
        first->reader.first_row = RF_MIN(first->reader.first_row, source->first_row);
        int64_t end = source->first_row + source->range.count;
        /* A gather may want the same dataset at any time. */
        first->reader.end_row =
            RF_MAX(first->reader.end_row, p->program->gathers.count ? p->rows : end);
        source->reader.first_user = first;
    }
    count = (size_t)sources->reader_count;
    sources->closing = memcpy(users, sources->opening, count * sizeof(rf_source_state *));
    qsort(sources->opening, count, sizeof(rf_source_state *), by_first_row);
    qsort(sources->closing, count, sizeof(rf_source_state *), by_end_row);
    return RF_OK;
}

int64_t rf_readers_bytes(rf_sources *sources) {
    const rf_pipeline *p = sources->pipeline;
    rf_source_state *end = sources->end;
    for (rf_source_state *source = sources->at; source < end; source++) {
        rf_source_state *first = source->reader.first_user;
        if (first == source) first->reader.bytes = 0;
        if (first) first->reader.bytes = RF_MAX(first->reader.bytes, held_bytes(p, source));
    }
    int64_t under_way = RF_RING_SLOTS * p->bindings.capacity * p->ranks->count, most = 0;
    int64_t bytes = 0;
    rf_source_state *const *closing = sources->closing;
    for (int i = 0; i < sources->reader_count; i++) {
        const rf_source_state *opening = sources->opening[i];
        for (; (*closing)->reader.end_row + under_way <= opening->reader.first_row; closing++)
            bytes -= (*closing)->reader.bytes;
        bytes += opening->reader.bytes;
        most = RF_MAX(most, bytes);
    }
    return most;
}

void rf_readers_release(rf_sources *sources) {
    const rf_pipeline *p = sources->pipeline;
    if (rf_runs_beside_others(p->context)) return;
    for (rf_source_state *source = sources->at; source < sources->end; source++) {
        if (source->reader.first_user != source || source->reader.end_row > p->spaces[0].before ||
            source->reader.is_released)
            continue;
        source->origin.dataset->ops->release(source->origin.dataset);
        source->reader.is_released = true;
    }
}
