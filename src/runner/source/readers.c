/* What the readers of a pass's datasets hold, and when. The parts of a concatenation take turns, so
 * each is released once the pass is beyond it. */
#include "runner/source/state.h"

/* No more threads read a dataset at once than it has pieces in the ring. */
static int64_t held_bytes(const rf_pipeline *p, const rf_source_state *source) {
    int64_t pieces = RF_RING_SLOTS * rf_ceil_div(p->bindings.capacity, source->piece_rows);
    return pieces < rf_pool_threads(p->pool) && !source->strided
               ? source->origin.dataset->ops->layout(source->origin.dataset, (int)pieces, 0)
                     .cache_bytes
               : source->origin.layout.cache_bytes;
}

static bool reads(const rf_source_state *source) {
    return source->origin.dataset && !source->planned->follows && source->range.count;
}

void rf_readers_plan(rf_sources *sources) {
    const rf_pipeline *p = sources->pipeline;
    for (rf_source_state *source = sources->at; source < sources->end; source++) {
        if (!reads(source)) continue;
        rf_source_state *first = sources->at;
        while (!reads(first) || first->origin.dataset != source->origin.dataset) first++;
        if (first == source) first->reader.first_row = source->first_row;
        first->reader.first_row = RF_MIN(first->reader.first_row, source->first_row);
        int64_t end = source->first_row + source->range.count;
        /* A gather may want the same dataset at any time. */
        first->reader.end_row =
            RF_MAX(first->reader.end_row, p->program->gathers.count ? p->rows : end);
        source->reader.first_user = first;
    }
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
    for (const rf_source_state *starting = sources->at; starting < end; starting++) {
        int64_t row = starting->reader.first_row, bytes = 0;
        for (const rf_source_state *open = sources->at; open < end; open++)
            if (open->reader.first_row <= row && row < open->reader.end_row + under_way)
                bytes += open->reader.bytes;
        most = RF_MAX(most, bytes);
    }
    return most;
}

void rf_readers_release(rf_sources *sources) {
    const rf_pipeline *p = sources->pipeline;
    for (rf_source_state *source = sources->at; source < sources->end; source++) {
        if (source->reader.first_user != source || source->reader.end_row > p->spaces[0].before ||
            source->reader.is_released)
            continue;
        source->origin.dataset->ops->release(source->origin.dataset);
        source->reader.is_released = true;
    }
}
