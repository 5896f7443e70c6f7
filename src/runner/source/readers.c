/* What the readers of a pass's datasets hold, and when. The parts of a join take turns, so each is
 * put to rest once the pass is beyond it. */
#include "runner/pipeline/pipeline.h"

/* No more threads read a dataset at once than it has pieces in the ring. */
static int64_t held_bytes(const rf_pipeline *p, const rf_source_state *source) {
    int64_t pieces = RF_RING_SLOTS * rf_ceil_div(p->bindings.capacity, source->piece_rows);
    return pieces < rf_pool_threads(p->pool) && !source->walk
               ? source->dataset->ops->layout(source->dataset, (int)pieces, 0).cache_bytes
               : source->layout.cache_bytes;
}

static bool reads(const rf_source_state *source) {
    return source->dataset && !source->planned->follows && source->range.count;
}

void rf_readers_plan(rf_pipeline *p) {
    for (rf_source_state *source = p->sources; source < p->sources + p->program->sources.count;
         source++) {
        if (!reads(source)) continue;
        rf_source_state *first = p->sources;
        while (!reads(first) || first->dataset != source->dataset) first++;
        if (first == source) first->reader.first_row = source->first_row;
        first->reader.first_row = RF_MIN(first->reader.first_row, source->first_row);
        int64_t end = source->first_row + source->range.count;
        /* A gather may want the same dataset at any time. */
        first->reader.end_row =
            RF_MAX(first->reader.end_row, p->program->gathers.count ? p->rows : end);
        source->reader.first_user = first;
    }
}

int64_t rf_readers_bytes(rf_pipeline *p) {
    rf_source_state *end = p->sources + p->program->sources.count;
    for (rf_source_state *source = p->sources; source < end; source++) {
        rf_source_state *first = source->reader.first_user;
        if (first == source) first->reader.bytes = 0;
        if (first) first->reader.bytes = RF_MAX(first->reader.bytes, held_bytes(p, source));
    }
    int64_t under_way = RF_RING_SLOTS * p->bindings.capacity * p->ranks->count, most = 0;
    for (const rf_source_state *starting = p->sources; starting < end; starting++) {
        int64_t row = starting->reader.first_row, bytes = 0;
        for (const rf_source_state *open = p->sources; open < end; open++)
            if (open->reader.first_row <= row && row < open->reader.end_row + under_way)
                bytes += open->reader.bytes;
        most = RF_MAX(most, bytes);
    }
    return most;
}

void rf_readers_release(rf_pipeline *p) {
    for (rf_source_state *source = p->sources; source < p->sources + p->program->sources.count;
         source++) {
        if (source->reader.first_user != source || source->reader.end_row > p->spaces[0].before ||
            source->reader.rests)
            continue;
        source->dataset->ops->release(source->dataset);
        source->reader.rests = true;
    }
}
