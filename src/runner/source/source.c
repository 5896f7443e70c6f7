/* Fills a slot's input columns, in pieces on the pool's threads. */
#include "runner/source/boxes.h"
#include "runner/source/dataset.h"
#include "runner/source/segments.h"
#include "runner/source/sparse_upload.h"
#include "runner/source/strided.h"

/* The driver copies this much sooner than another thread wakes. */
enum { SMALL_BATCH_BYTES = 128 << 10 };

static bool is_in_place(const rf_slot *slot, const rf_source_state *source) {
    return slot->columns[source->planned->column] != slot->own_columns[source->planned->column];
}

static int64_t pieces_of(const rf_slot *slot, const rf_source_state *source, bool deferred) {
    const rf_source *planned = source->planned;
    if (is_in_place(slot, source) || rf_strided_takes_kernel(source) || source->origin.runs ||
        source->follows || deferred != (planned->predicates != 0) || !rf_leaves_row_bytes(source))
        return 0;
    return rf_ceil_div(rf_source_range(slot, source, slot->pipeline->ranks->rank).count,
                       source->piece_rows) *
           rf_source_sections(source);
}

static int64_t count_pieces(rf_slot_reading *reading, bool deferred) {
    int64_t *before = reading->pieces_before[deferred];
    for (const rf_source_state *source = reading->sources->at; source < reading->sources->end;
         source++, before++)
        before[1] = before[0] + pieces_of(reading->slot, source, deferred);
    return *before;
}

static rf_status read_piece(const rf_slot_reading *reading, bool deferred, int64_t piece,
                            int worker, rf_error *err) {
    const rf_slot *slot = reading->slot;
    const rf_pipeline *p = slot->pipeline;
    const int64_t *before = reading->pieces_before[deferred];
    int64_t low = 0;
    for (int64_t high = reading->sources->end - reading->sources->at; high - low > 1;) {
        int64_t middle = (low + high) / 2;
        *(before[middle] <= piece ? &low : &high) = middle;
    }
    const rf_source_state *source = reading->sources->at + low;
    piece -= before[low];

    rf_transfer *transfer = &p->transfers[worker];
    if (source->boxes) return rf_boxes_read(reading, source, piece, transfer, err);
    if (source->strided) return rf_strided_read(slot, source, piece, transfer, err);
    int64_t at = piece / rf_source_sections(source) * source->piece_rows;
    rf_row_range range = rf_source_range(slot, source, p->ranks->rank);
    range.first += at * range.step;
    range.count = RF_MIN(source->piece_rows, range.count - at);
    rf_location to = rf_place_after(rf_source_place(slot, source), at * source->row_bytes);
    if (source->origin.stored) return rf_segments_read(p, source, range, to, transfer, err);
    return rf_dataset_read(reading, source, rf_source_rows_before(slot, source) + at, range,
                           piece % rf_source_sections(source), transfer, err);
}

static rf_status read_first(void *context, int64_t piece, int worker, rf_error *err) {
    return read_piece(context, false, piece, worker, err);
}

static rf_status read_deferred(void *context, int64_t piece, int worker, rf_error *err) {
    return read_piece(context, true, piece, worker, err);
}

/* The batch's rows where they lie, if the back end can read them there. Otherwise NULL. */
static void *column_in_place(const rf_slot *slot, const rf_source_state *source) {
    const rf_pipeline *p = slot->pipeline;
    rf_row_range range = rf_source_range(slot, source, p->ranks->rank);
    const rf_stored *array = source->origin.stored;
    int64_t first = range.first * source->row_bytes, bytes = range.count * source->row_bytes;
    if (!array || !bytes || source->planned->end || range.step != 1) return NULL;
    /* The swaps of a strided read put the whole batch together, and write it to the column. */
    if (source->strided && (rf_origin_is_distributed(p, &source->origin) ||
                            !rf_strided_is_one_run(source, range, &first)))
        return NULL;
    rf_location place;
    if (!rf_stored_locate(array, p->ranks->rank, first, bytes, RF_COLUMN_ALIGNMENT, &place) ||
        place.medium != p->medium)
        return NULL;
    char *column = place.memory + place.offset;
    int alignment =
        RF_MAX(p->backend->input_alignment, rf_dtype_size(source->planned->part->dtype));
    return (uintptr_t)column % (uintptr_t)alignment ? NULL : column;
}

void rf_sources_start(rf_sources *sources, rf_slot *slot) {
    rf_pipeline *p = sources->pipeline;
    rf_slot_reading *reading = &sources->slots[rf_slot_index(slot)];
    rf_batches_next(sources, slot->starts);
    rf_readers_release(sources);
    bool reads_datasets = false;
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        int column = source->planned->column;
        void *in_place = column_in_place(slot, source);
        slot->columns[column] = in_place ? in_place : slot->own_columns[column];
        reads_datasets |= source->origin.dataset != NULL;
    }
    int64_t pieces = count_pieces(reading, false);
    bool is_small = !reads_datasets &&
                    p->bindings.capacity * rf_sources_row_bytes(sources) <= SMALL_BATCH_BYTES;
    reading->driver_pieces = p->slot_count == 1 && (pieces == 1 || is_small) ? pieces : 0;
    reading->first =
        (rf_work){.run = read_first, .context = reading, .count = pieces - reading->driver_pieces};
    rf_pool_start(p->pool, &reading->first);
}

void rf_sources_swap(rf_sources *sources, const rf_slot *slot, rf_error *err) {
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        bool swaps = rf_source_needs_swaps(sources, source);
        if (rf_strided_takes_kernel(source)) {
            if (!is_in_place(slot, source)) rf_strided_enqueue(slot, source, err);
        } else if (source->strided) {
            if (swaps) rf_strided_swap(sources, slot, source, err);
        } else if (source->origin.stored) {
            rf_segments_step_on_device(slot, source, err);
            if (swaps) rf_segments_swap(slot, source, err);
        }
    }
}

static void upload(const rf_sources *sources, const rf_slot *slot, bool deferred, rf_error *err) {
    for (const rf_source_state *source = sources->at; source < sources->end; source++)
        if (deferred == (source->planned->predicates != 0) && !is_in_place(slot, source))
            rf_strided_upload(slot, source, err);
}

void rf_sources_await(rf_sources *sources, const rf_slot *slot, rf_error *err) {
    rf_slot_reading *reading = &sources->slots[rf_slot_index(slot)];
    for (int64_t piece = 0; piece < reading->driver_pieces && err->status == RF_OK; piece++)
        read_first(reading, piece, 0, err);
    rf_pool_await(sources->pipeline->pool, &reading->first, err);
    upload(sources, slot, false, err);
}

void rf_sources_start_deferred(rf_sources *sources, const rf_slot *slot) {
    rf_slot_reading *reading = &sources->slots[rf_slot_index(slot)];
    reading->deferred =
        (rf_work){.run = read_deferred, .context = reading, .count = count_pieces(reading, true)};
    rf_pool_start(sources->pipeline->pool, &reading->deferred);
}

void rf_sources_await_deferred(rf_sources *sources, const rf_slot *slot, rf_error *err) {
    rf_pool_await(sources->pipeline->pool, &sources->slots[rf_slot_index(slot)].deferred, err);
    upload(sources, slot, true, err);
}

/* A pass that resumes does not start at the first row, and leaves the entry empty. */
static void copy_to_cache(const rf_slot *slot, const rf_source_state *source, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    rf_cached_input *cached = source->cached;
    rf_row_range range = rf_source_range(slot, source, p->ranks->rank);
    if (err->status != RF_OK || !range.count || range.first != cached->rows) return;
    rf_location to = rf_pipeline_place(p, cached->memory.data + range.first * source->row_bytes);
    if (rf_move(p->transfers, to, rf_source_place(slot, source), range.count * source->row_bytes,
                err) == RF_OK)
        cached->rows += range.count;
}

void rf_sources_unpack(rf_sources *sources, const rf_slot *slot, rf_error *err) {
    for (const rf_source_state *source = sources->at; source < sources->end; source++)
        if (source->cached) copy_to_cache(slot, source, err);
    rf_sparse_uploads_unpack(&sources->slots[rf_slot_index(slot)], err);
}

void rf_sources_stop(rf_sources *sources, rf_error *err) {
    const rf_pipeline *p = sources->pipeline;
    for (int i = 0; i < p->slot_count; i++) {
        rf_pool_await(p->pool, &sources->slots[i].first, err);
        rf_pool_await(p->pool, &sources->slots[i].deferred, err);
    }
    for (const rf_source_state *source = sources->at; source < sources->end; source++)
        if (source->origin.dataset) source->origin.dataset->ops->release(source->origin.dataset);
}
