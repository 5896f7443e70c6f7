/* Reads a piece of a batch for a group of sources, and only the chunks in which some pushed-down
 * predicate keeps a row. For a device, it goes by way of the worker's staging. */
#include "runner/source/boxes.h"
#include "runner/source/dataset.h"

/* Where no chunks are decoded, skipping less than this saves nothing. */
enum { SMALL_GAP_BYTES = 64 << 10 };

typedef struct {
    const rf_slot_reading *reading;
    const rf_source_state *source;
    rf_row_range rows; /* of the batch, among the node's */
    rf_transfer *transfer;
    char *staged; /* NULL on the CPU */
    rf_error *err;
} piece;

static rf_location place_of(const piece *part, const rf_source_state *source, int64_t row) {
    return rf_place_after(rf_source_place(part->reading->slot, source), row * source->row_bytes);
}

/* The rows [first, end) of the batch's. */
static void read_rows(const piece *part, int64_t first, int64_t end) {
    rf_error *err = part->err;
    const rf_sources *sources = part->reading->sources;
    for (const rf_source_state *leaf = part->source; leaf && err->status == RF_OK;) {
        rf_read_target *targets =
            sources->targets + part->transfer->worker * (sources->end - sources->at);
        const rf_source_state *read = leaf;
        int64_t bytes = 0, staging = 0;
        int count = 0;
        do {
            rf_location column = place_of(part, leaf, first);
            char *rows = part->staged ? part->staged + staging : column.memory + column.offset;
            targets[count++] = (rf_read_target){leaf->origin.leaf, rows};
            staging += rf_leaf_staged_bytes(leaf, end - first);
            bytes += (end - first) * leaf->row_bytes;
        } while ((leaf = leaf->next_leaf) && leaf->boxes->repeats_last);
        rf_moment started = rf_stage_begin();
        rf_boxes_read_rows(read, targets, count, part->source->boxes->cache_bytes,
                           part->rows.first + first, part->rows.first + end, err);
        rf_stage_end(RF_STAGE_READ, bytes, started);
        for (; part->staged && read != leaf && err->status == RF_OK; read = read->next_leaf)
            rf_move(part->transfer, place_of(part, read, first), rf_place_in_host(targets++->rows),
                    (end - first) * read->row_bytes, err);
    }
}

static int64_t cut_before(const piece *part, int64_t row) {
    const rf_box_loops *l = &part->source->boxes->loops;
    return RF_MAX(rf_box_loops_cut_before(l, part->rows.first + row) - part->rows.first, 0);
}

/* Reads from the first to the last wanted row between each two cuts. */
static void read_wanted(const piece *part, int64_t first, int64_t end) {
    const rf_source_state *source = part->source;
    rf_wanted_rows wanted = {.count = end - first};
    int64_t at = rf_source_rows_before(part->reading->slot, source) + first;
    if (rf_wanted_rows_find(&wanted, part->reading->slot, source, at, part->transfer, part->err))
        return;
    int64_t gap = source->boxes->chunk_bytes
                      ? 0
                      : SMALL_GAP_BYTES / rf_node_row_bytes(source->planned->origin);
    for (int64_t row = rf_wanted_rows_next(&wanted, 0), next; row < wanted.count; row = next) {
        int64_t after = row + 1;
        while ((next = rf_wanted_rows_next(&wanted, after)) < wanted.count &&
               (next - after <= gap || cut_before(part, first + next) <= first + after))
            after = next + 1;
        read_rows(part, first + row, first + after);
    }
}

/* Where a piece ends that would end at that row of the batch's. */
static int64_t piece_end(const piece *part, int64_t row) {
    if (row >= part->rows.count) return part->rows.count;
    return part->source->piece_rows < part->source->boxes->loops.cut_rows ? row
                                                                          : cut_before(part, row);
}

rf_status rf_boxes_read(const rf_slot_reading *reading, const rf_source_state *source,
                        int64_t number, rf_transfer *transfer, rf_error *err) {
    const rf_pipeline *p = reading->slot->pipeline;
    piece part = {reading, source, rf_source_range(reading->slot, source, p->ranks->rank), transfer,
                  .err = err};
    if (p->medium == RF_IN_DEVICE) part.staged = transfer->staging + rf_staged_mask_bytes(source);
    int64_t most = source->piece_rows, end = piece_end(&part, (number + 1) * most);
    for (int64_t first = piece_end(&part, number * most), next; first < end; first = next) {
        next = RF_MIN(piece_end(&part, first + most), end);
        if (next <= first) next = RF_MIN(first + most, end);
        (source->planned->predicates ? read_wanted : read_rows)(&part, first, next);
    }
    return err->status;
}
