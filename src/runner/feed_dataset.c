/* Reads a piece of a batch from a dataset: all its leaves together, and only the chunks in which
 * some gate keeps a row. For a device, it goes by way of the worker's staging. */
#include "runner/pipeline.h"

#include <stdlib.h>

enum {
    UNCHUNKED_GRAIN_BYTES = 64 << 10, /* skipping less than this saves nothing */
    LEAF_ALIGNMENT = 64,
};

typedef struct {
    const rf_slot *slot;
    const rf_source *source;
    rf_mover *mover;
    int64_t at; /* in the batch */
    rf_range range;
    const char *masks[RF_MOST_GATES];
    int mask_count;
    char *staging; /* what the masks have left of it */
} piece;

static const rf_source *next_leaf(const rf_pipeline *p, const rf_source *leaf) {
    return leaf->feed->next_leaf < 0 ? NULL : &p->sources[leaf->feed->next_leaf];
}

int64_t rf_feed_joint_row_bytes(const rf_pipeline *p, const rf_source *source) {
    int64_t bytes = 0;
    for (const rf_source *leaf = source; leaf; leaf = next_leaf(p, leaf)) bytes += leaf->row_bytes;
    return bytes;
}

int64_t rf_feed_staging_bytes(const rf_pipeline *p, const rf_source *source) {
    int64_t bytes =
        __builtin_popcountll(source->feed->gates) * rf_round_up(source->piece_rows, LEAF_ALIGNMENT);
    for (const rf_source *leaf = source; leaf; leaf = next_leaf(p, leaf))
        bytes += rf_round_up(source->piece_rows * leaf->row_bytes, LEAF_ALIGNMENT);
    return bytes;
}

/* Rows [first, end) of the piece. */
static rf_status read_rows(const piece *part, int64_t first, int64_t end, rf_error *err) {
    const rf_pipeline *p = part->slot->pipeline;
    rf_joined_target *targets = p->targets + (int64_t)part->mover->worker * p->program->feeds.count;
    char *staging = part->staging;
    int count = 0;
    for (const rf_source *leaf = part->source; leaf; leaf = next_leaf(p, leaf), count++) {
        char *rows =
            (char *)part->slot->columns[leaf->feed->column] + (part->at + first) * leaf->row_bytes;
        targets[count] =
            (rf_joined_target){leaf->feed->origin->dataset->leaf, staging ? staging : rows};
        if (staging) staging += rf_round_up((end - first) * leaf->row_bytes, LEAF_ALIGNMENT);
    }
    rf_moment started = rf_stage_begin();
    int64_t step = part->range.step,
            lowest = part->range.first + (step > 0 ? first : end - 1) * step;
    RF_TRY(rf_joined_read(part->source->dataset, lowest, llabs(step), end - first, targets, count,
                          err));
    const rf_joined_target *read = targets;
    for (const rf_source *leaf = part->source; step < 0 && leaf; leaf = next_leaf(p, leaf))
        rf_reverse_rows(read++->rows, leaf->row_bytes, end - first);
    rf_stage_end(RF_STAGE_READ, (end - first) * rf_feed_joint_row_bytes(p, part->source), started);
    for (const rf_source *leaf = part->source; staging && leaf;
         leaf = next_leaf(p, leaf), targets++) {
        rf_place column = rf_pipeline_place(p, part->slot->columns[leaf->feed->column]);
        RF_TRY(rf_move(part->mover, rf_place_after(column, (part->at + first) * leaf->row_bytes),
                       rf_place_in_host(targets->rows), (end - first) * leaf->row_bytes, err));
    }
done:
    return err->status;
}

static rf_status find_masks(piece *part, rf_error *err) {
    const rf_pipeline *p = part->slot->pipeline;
    for (int gate = 0; gate < p->program->gates.count; gate++) {
        if (!(part->source->feed->gates >> gate & 1)) continue;
        char *mask = (char *)part->slot->columns[p->program->gates.at[gate]] + part->at;
        if (part->staging) {
            RF_TRY(rf_move(part->mover, rf_place_in_host(part->staging), rf_pipeline_place(p, mask),
                           part->range.count, err));
            mask = part->staging;
            part->staging += rf_round_up(part->range.count, LEAF_ALIGNMENT);
        }
        part->masks[part->mask_count++] = mask;
    }
done:
    return err->status;
}

/* The first row from `row` on that a gate keeps, or the piece's count. */
static int64_t next_wanted(const piece *part, int64_t row) {
    int64_t nearest = part->range.count;
    for (int i = 0; i < part->mask_count; i++) {
        const char *found = memchr(part->masks[i] + row, 1, (size_t)(nearest - row));
        if (found) nearest = found - part->masks[i];
    }
    return nearest;
}

/* The rows [*first, *end) of the piece that are read or skipped together with `row`. */
static void grain_around(const piece *part, int64_t row, int64_t *first, int64_t *end) {
    const rf_range *range = &part->range;
    if (!rf_joined_chunk_around(part->source->dataset, range->first + row * range->step, first,
                                end)) {
        int64_t rows = RF_MAX(
            UNCHUNKED_GRAIN_BYTES / rf_feed_joint_row_bytes(part->slot->pipeline, part->source), 1);
        *first = row - row % rows;
        *end = *first + rows;
    } else {
        *first = rf_ceil_div(RF_MAX(*first - range->first, 0), range->step);
        *end = rf_ceil_div(*end - range->first, range->step);
    }
    *end = RF_MIN(*end, range->count);
}

rf_status rf_feed_read_dataset(const rf_slot *slot, const rf_source *source, int64_t at,
                               rf_range range, rf_mover *mover, rf_error *err) {
    piece part = {slot,  source,
                  mover, at,
                  range, .staging = slot->pipeline->medium == RF_IN_DEVICE ? mover->staging : NULL};
    if (!source->feed->gates || range.step < 0) return read_rows(&part, 0, range.count, err);
    RF_TRY(find_masks(&part, err));
    int64_t first = 0, end = 0; /* wanted, and not yet read */
    for (int64_t row; (row = next_wanted(&part, end)) < range.count;) {
        int64_t grain_first, grain_end;
        grain_around(&part, row, &grain_first, &grain_end);
        if (grain_first > end) {
            if (first < end) RF_TRY(read_rows(&part, first, end, err));
            first = grain_first;
        }
        end = grain_end;
    }
    if (first < end) read_rows(&part, first, end, err);
done:
    return err->status;
}
