/* Which rank takes which rows in each round. Every rank works out the same. */
#include "runner/pipeline/pipeline.h"

/* One rank loses by following smaller segments than these. It pays for more rounds, and output is
 * written fastest in whole pieces, several at once. */
enum { WORTH_A_ROUND_BYTES = 64 << 10, WORTH_WRITING_PIECES = 8 };

void rf_batches_choose(rf_pipeline *p) {
    const rf_source_state *widest = NULL;
    for (int i = 0; i < p->program->sources.count; i++) {
        const rf_source_state *source = &p->sources[i];
        if (!rf_source_is_plain(source)) continue;
        if (source->stored && (!widest || source->row_bytes > widest->row_bytes)) widest = source;
    }
    if (!widest || rf_program_exchanges(p->program)) return; /* an exchange needs large batches */
    int64_t largest = 1, segments = 0;
    for (rf_overlap overlap = {0}; rf_stored_next(widest->stored, widest->range, &overlap);
         segments++)
        largest = RF_MAX(largest, overlap.count);
    if (largest > p->bindings.capacity) return;
    int64_t least =
        rf_program_writes(p->program) ? WORTH_WRITING_PIECES * p->piece_bytes : WORTH_A_ROUND_BYTES;
    if (p->ranks->count == 1 && p->rows * widest->row_bytes < segments * least) return;
    p->followed = widest;
    p->bindings.capacity = largest;
}

void rf_batches_next(rf_pipeline *p, int64_t *starts) {
    rf_overlap *cursor = &p->cursor;
    starts[0] = cursor->at + cursor->count;
    for (int rank = 0; rank < p->ranks->count; rank++) {
        rf_overlap next = *cursor;
        if (!p->followed)
            cursor->count += RF_MIN(p->bindings.capacity, p->rows - cursor->count);
        else if (rf_stored_next(p->followed->stored, p->followed->range, &next) &&
                 next.segment->owner == rank)
            *cursor = next;
        starts[rank + 1] = cursor->at + cursor->count;
    }
}
