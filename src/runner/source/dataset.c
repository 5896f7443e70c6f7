/* Reads a piece of a batch from a dataset: all its leaves together, and only the chunks in which
 * some pushed-down predicate keeps a row. For a device, it goes by way of the worker's staging. */
#include "runner/source/dataset.h"

#include "kernels/cpu/cpu.h"
#include "runner/source/sparse_upload.h"

#include <stdlib.h>

enum {
    UNCHUNKED_GRAIN_BYTES = 64 << 10, /* skipping less than this saves nothing */
    CACHED_BYTES = 256 << 10,
};

typedef struct {
    const rf_slot_reading *reading;
    const rf_source_state *source;
    rf_transfer *transfer;
    int64_t at; /* in the batch */
    rf_row_range range;
    int64_t section;
    rf_wanted_rows wanted;
    char *staged;             /* the rows, or NULL on the CPU */
    rf_sparse_upload *upload; /* or NULL */
} piece;

int64_t rf_leaves_row_bytes(const rf_source_state *source) {
    int64_t bytes = 0;
    for (const rf_source_state *leaf = source; leaf; leaf = leaf->next_leaf)
        bytes += leaf->row_bytes;
    return bytes;
}

int64_t rf_leaves_staged_bytes(const rf_source_state *source, int64_t rows) {
    int64_t bytes = 0;
    for (const rf_source_state *leaf = source; leaf; leaf = leaf->next_leaf)
        bytes += rf_leaf_staged_bytes(leaf, rows);
    return bytes;
}

/* Rows for a sparse upload are read few enough at a time to be packed from the cache, unless that
 * could split a chunk. */
static int64_t rows_packed_together(const rf_source_state *source) {
    if (source->origin.layout.route != RF_READ_DIRECT) return source->piece_rows;
    return RF_MIN(rf_ceil_div(CACHED_BYTES, rf_leaves_row_bytes(source)), source->piece_rows);
}

/* The staging has the union of the masks, and then either the piece's rows, or those being packed
 * and their sparse upload. */
int64_t rf_staged_mask_bytes(const rf_source_state *source) {
    return source->planned->predicates ? rf_round_up(source->piece_rows, RF_LEAF_ALIGNMENT) : 0;
}

static int64_t upload_offset(const rf_source_state *source) {
    return rf_staged_mask_bytes(source) +
           rf_leaves_staged_bytes(source, rows_packed_together(source));
}

int64_t rf_dataset_staging_bytes(const rf_pipeline *p, const rf_source_state *source) {
    int64_t dense =
        rf_staged_mask_bytes(source) + rf_leaves_staged_bytes(source, source->piece_rows);
    int64_t sparse = rf_sparse_upload_largest_bytes(p, source, source->piece_rows);
    return sparse ? RF_MAX(dense, upload_offset(source) + sparse) : dense;
}

static char *column_rows(const piece *part, const rf_source_state *leaf, int64_t first) {
    return (char *)part->reading->slot->columns[leaf->planned->column] +
           (part->at + first) * leaf->row_bytes;
}

/* As the slot `read`, with a step of 1. It moves the targets. */
static rf_status read_section(const piece *part, int64_t first_row, int64_t rows,
                              rf_read_target *targets, int count, rf_error *err) {
    const rf_source_state *leaf = part->source;
    rf_array_source *dataset = leaf->origin.dataset;
    int64_t before;
    rf_read_box box = rf_section_box(&leaf->sections, leaf->planned->origin->dataset, part->section,
                                     first_row, rows, &before);
    for (int i = 0; i < count; i++, leaf = leaf->next_leaf)
        targets[i].rows = (char *)targets[i].rows + leaf->row_bytes / box.side->to * before;
    return dataset->ops->read_box(dataset, &box, targets, count, 0, err);
}

/* Rows [first, end) of the piece. */
static rf_status read_rows(const piece *part, int64_t first, int64_t end, rf_error *err) {
    const rf_pipeline *p = part->reading->slot->pipeline;
    rf_read_target *targets = part->reading->sources->targets +
                              (int64_t)part->transfer->worker * p->program->sources.count;
    rf_array_source *dataset = part->source->origin.dataset;
    char *staged = part->staged;
    int count = 0;
    for (const rf_source_state *leaf = part->source; leaf; leaf = leaf->next_leaf, count++) {
        char *rows = staged ? staged : column_rows(part, leaf, first);
        targets[count] = (rf_read_target){leaf->origin.leaf, rows};
        if (staged) staged += rf_leaf_staged_bytes(leaf, end - first);
    }
    rf_moment started = rf_stage_begin();
    int64_t step = part->range.step,
            lowest = part->range.first + (step > 0 ? first : end - 1) * step;
    RF_TRY(
        rf_source_sections(part->source) > 1
            ? read_section(part, lowest, end - first, targets, count, err)
            : dataset->ops->read(dataset, lowest, llabs(step), end - first, targets, count, err));
    const rf_read_target *read = targets;
    for (const rf_source_state *leaf = part->source; step < 0 && leaf; leaf = leaf->next_leaf)
        rf_reverse_rows(read++->rows, leaf->row_bytes, end - first);
    int64_t counted = part->section ? 0 : end - first; /* the first counts for all */
    rf_stage_end(RF_STAGE_READ, counted * rf_leaves_row_bytes(part->source), started);
    if (part->upload) rf_sparse_upload_add(part->upload, first, end, targets);
    for (const rf_source_state *leaf = part->source; staged && !part->upload && leaf;
         leaf = leaf->next_leaf, targets++)
        RF_TRY(rf_move(part->transfer, rf_pipeline_place(p, column_rows(part, leaf, first)),
                       rf_place_in_host(targets->rows), (end - first) * leaf->row_bytes, err));
done:
    return err->status;
}

rf_status rf_wanted_rows_find(rf_wanted_rows *wanted, const rf_slot *slot,
                              const rf_source_state *source, int64_t at, rf_transfer *transfer,
                              rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    for (int i = 0; i < p->program->predicates.count; i++) {
        if (!(source->planned->predicates >> i & 1)) continue;
        char *mask = (char *)slot->columns[p->program->predicates.at[i]] + at;
        if (p->medium != RF_IN_DEVICE) {
            wanted->masks[wanted->mask_count++] = mask;
            continue;
        }
        char *any = transfer->staging;
        char *fetched = wanted->mask_count ? any + rf_staged_mask_bytes(source) : any;
        RF_TRY(rf_move(transfer, rf_place_in_host(fetched), rf_pipeline_place(p, mask),
                       wanted->count, err));
        if (fetched != any) rf_cpu_or_masks(any, fetched, (int)wanted->count);
        wanted->masks[0] = any;
        wanted->mask_count = 1;
    }
done:
    return err->status;
}

int64_t rf_wanted_rows_next(const rf_wanted_rows *wanted, int64_t row) {
    int64_t nearest = wanted->count;
    for (int i = 0; i < wanted->mask_count; i++) {
        const char *found = memchr(wanted->masks[i] + row, 1, (size_t)(nearest - row));
        if (found) nearest = found - wanted->masks[i];
    }
    return nearest;
}

/* The rows [*first, *end) of the piece that are read or skipped together with `row`. */
static void grain_around(const piece *part, int64_t row, int64_t *first, int64_t *end) {
    const rf_row_range *range = &part->range;
    const rf_array_source *dataset = part->source->origin.dataset;
    if (!dataset->ops->chunk_around(dataset, range->first + row * range->step, first, end)) {
        int64_t rows = RF_MAX(UNCHUNKED_GRAIN_BYTES / rf_leaves_row_bytes(part->source), 1);
        *first = row - row % rows;
        *end = *first + rows;
    } else {
        *first = rf_ceil_div(RF_MAX(*first - range->first, 0), range->step);
        *end = rf_ceil_div(*end - range->first, range->step);
    }
    *end = RF_MIN(*end, range->count);
}

static rf_status read_run(const piece *part, int64_t first, int64_t end, rf_error *err) {
    int64_t most = part->upload ? rows_packed_together(part->source) : end - first;
    for (; first < end && err->status == RF_OK; first += most)
        read_rows(part, first, RF_MIN(first + most, end), err);
    return err->status;
}

static rf_status read_wanted(const piece *part, rf_error *err) {
    int64_t first = 0, end = 0; /* wanted, and not yet read */
    for (int64_t row; (row = rf_wanted_rows_next(&part->wanted, end)) < part->range.count;) {
        int64_t grain_first, grain_end;
        grain_around(part, row, &grain_first, &grain_end);
        if (grain_first > end) {
            RF_TRY(read_run(part, first, end, err));
            first = grain_first;
        }
        end = grain_end;
    }
    read_run(part, first, end, err);
done:
    return err->status;
}

rf_status rf_dataset_read(const rf_slot_reading *reading, const rf_source_state *source, int64_t at,
                          rf_row_range range, int64_t section, rf_transfer *transfer,
                          rf_error *err) {
    const rf_pipeline *p = reading->slot->pipeline;
    piece part = {reading, source, transfer, at, range, section, .wanted.count = range.count};
    if (p->medium == RF_IN_DEVICE) part.staged = transfer->staging + rf_staged_mask_bytes(source);
    if (!source->planned->predicates || range.step < 0)
        return read_rows(&part, 0, range.count, err);
    if (rf_wanted_rows_find(&part.wanted, reading->slot, source, at, transfer, err) != RF_OK)
        return err->status;
    rf_sparse_upload upload = {reading, source, at, range.count, .mask = part.wanted.masks[0]};
    if (part.staged) upload.bytes = transfer->staging + upload_offset(source);
    if (rf_sparse_upload_begin(&upload)) part.upload = &upload;
    if (read_wanted(&part, err) == RF_OK && part.upload)
        rf_sparse_upload_send(&upload, transfer, err);
    return err->status;
}
