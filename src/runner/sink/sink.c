/* Moves a slot's result columns to output files and the store, in pieces on the pool's threads. */
#include "runner/sink/sink.h"

#include "io/hdf5/write/copy.h"

#include <assert.h>

/* Packing goes over its elements once for each leaf, so they should stay in cache. */
enum { CACHED_BYTES = 256 << 10 };

static const rf_output_form *form_of(const rf_pipeline *p, const rf_sink *sink) {
    return &p->context->outputs->datasets[sink->target].stream;
}

static int64_t widest_leaf(const rf_element *element) {
    int64_t bytes = 0;
    for (int i = 0; i < element->leaf_count; i++)
        bytes = RF_MAX(bytes, element->leaves[i].count * element->leaves[i].width);
    return bytes;
}

int64_t rf_sinks_piece_elements(const rf_pipeline *p, const rf_element *element) {
    int64_t bytes = p->piece_bytes;
    if (p->medium == RF_IN_HOST && !element->verbatim) bytes = RF_MIN(bytes, CACHED_BYTES);
    int64_t each = RF_MAX(element->bytes, widest_leaf(element));
    assert(each > 0);
    return RF_MAX(bytes / each, 1);
}

rf_status rf_sinks_pack(const rf_slot *slot, const rf_sink *sink, int64_t first, int64_t count,
                        char *packed, int worker, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_element *element = &form_of(p, sink)->element;
    rf_transfer *transfer = &p->transfers[worker];
    if (!element->verbatim) memset(packed, 0, (size_t)(count * element->bytes));
    for (int leaf = 0; leaf < element->leaf_count; leaf++) {
        int64_t bytes = element->leaves[leaf].count * element->leaves[leaf].width;
        char *values = (char *)slot->columns[sink[leaf].column] + first * bytes;
        if (p->medium == RF_IN_DEVICE) {
            RF_TRY(rf_move(transfer, rf_place_in_host(transfer->staging),
                           rf_pipeline_place(p, values), count * bytes, err));
            values = transfer->staging;
        }
        rf_moment started = rf_stage_begin();
        if (element->verbatim)
            memcpy(packed, values, (size_t)(count * bytes));
        else
            rf_element_pack(element, leaf, values, count, packed);
        rf_stage_end(RF_STAGE_ENCODE, 0, started);
    }
done:
    return err->status;
}

/* Whether this is the first sink of a dataset that takes any elements from the pass. */
static bool leads_dataset(const rf_pipeline *p, const rf_sink *sink) {
    return sink->kind == RF_TO_FILE && sink->leaf == 0 && form_of(p, sink)->row_bytes &&
           form_of(p, sink)->dim[0] && !form_of(p, sink)->is_moved;
}

static void make_drain(void *context) {
    rf_pipeline *p = context;
    int threads = rf_pool_threads(p->pool);
    rf_sinks *sinks = RF_NEW(&p->arena, rf_sinks, 1);
    sinks->coders = RF_NEW(&p->arena, rf_coder, threads);
    sinks->failures = RF_NEW(&p->arena, rf_error, threads);
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (leads_dataset(p, sink) && !rf_form_is_flat(form_of(p, sink)))
            RF_PUSH(&p->arena, sinks->streams, rf_bands_new(p, sink));
    }
    p->sinks = sinks;
}

/* Enough to give every thread two chunks however small the batches are, if the budget allows. */
static int64_t spare_bands(const rf_pipeline *p) {
    const rf_sinks *sinks = p->sinks;
    int64_t bytes = 0, chunks = 0;
    for (int i = 0; i < sinks->streams.count; i++) {
        bytes += rf_bands_bytes_each(sinks->streams.at[i]);
        chunks += rf_bands_chunks_each(sinks->streams.at[i]);
    }
    int64_t wanted = RF_MAX(rf_ceil_div(2 * rf_pool_threads(p->pool), RF_MAX(chunks, 1)), 2);
    return RF_MIN(wanted, RF_MAX(rf_memory_free(&p->context->machine->host), 0) / 8 / (bytes + 1));
}

rf_status rf_sinks_open(rf_pipeline *p, rf_error *err) {
    rf_arena_guard(&p->arena, make_drain, p, err);
    if (rf_agree(p->ranks, err) != RF_OK || !p->sinks->streams.count) return err->status;
    p->sinks->spare_bands = rf_ranks_least(p->ranks, spare_bands(p));
    return RF_OK;
}

int64_t rf_sinks_least_staging(const rf_pipeline *p) {
    int64_t bytes = 0;
    for (int i = 0; i < p->program->sinks.count; i++)
        if (leads_dataset(p, &p->program->sinks.at[i]))
            bytes = RF_MAX(bytes, widest_leaf(&form_of(p, &p->program->sinks.at[i])->element));
    return bytes;
}

/* What each thread packs flat datasets in. */
static int64_t bench_bytes(const rf_pipeline *p) {
    int64_t bytes = 0;
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (!leads_dataset(p, sink) || !rf_form_is_flat(form_of(p, sink))) continue;
        const rf_element *element = &form_of(p, sink)->element;
        if (!element->verbatim)
            bytes = RF_MAX(bytes, rf_sinks_piece_elements(p, element) * element->bytes);
    }
    return rf_round_up(bytes, RF_COLUMN_ALIGNMENT);
}

static int64_t buffer_bytes(const rf_pipeline *p) {
    int64_t bytes = bench_bytes(p) * rf_pool_threads(p->pool);
    for (int i = 0; i < p->sinks->streams.count; i++)
        bytes += rf_bands_carve(p->sinks->streams.at[i], NULL);
    return bytes;
}

int64_t rf_sinks_bytes(const rf_pipeline *p) {
    int64_t in_libraries = 0;
    for (int i = 0; i < p->sinks->streams.count; i++)
        in_libraries = RF_MAX(in_libraries, rf_bands_library_bytes(p->sinks->streams.at[i]));
    return buffer_bytes(p) + in_libraries;
}

rf_status rf_sinks_allocate(rf_pipeline *p, rf_error *err) {
    rf_sinks *sinks = p->sinks;
    int64_t bytes = buffer_bytes(p);
    if (!bytes || rf_buffer_allocate(&p->context->machine->host, bytes, &sinks->buffer, err))
        return err->status;
    sinks->bench_bytes = bench_bytes(p);
    char *next = sinks->buffer.data + sinks->bench_bytes * rf_pool_threads(p->pool);
    for (int i = 0; i < sinks->streams.count; i++)
        next += rf_bands_carve(sinks->streams.at[i], next);
    return RF_OK;
}

static rf_node_result *entry_of(const rf_pipeline *p, const rf_sink *sink) {
    return &p->context->results->nodes[sink->node->id];
}

/* A delivery is cut at the multiples of `size`, counted from `lead` bytes before its start. */
typedef struct {
    int64_t size, lead;
} cutting;

/* A copy within a device is one call however large it is. Plain bytes are cut where the file's
 * pages end, so that threads do not meet in one. */
static cutting cutting_of(const rf_slot *slot, int index) {
    const rf_pipeline *p = slot->pipeline;
    const rf_sink *sink = &p->program->sinks.at[index];
    const rf_delivery *delivery = &slot->deliveries[index];
    if (sink->kind == RF_TO_STORE)
        return (cutting){delivery->to.medium == RF_IN_DEVICE ? delivery->bytes : p->piece_bytes, 0};
    const rf_element *element = &form_of(p, sink)->element;
    if (!element->verbatim)
        return (cutting){rf_sinks_piece_elements(p, element) * element->bytes, 0};
    int64_t size = p->medium == RF_IN_HOST ? RF_FILLER_PAGE_BYTES : p->piece_bytes;
    int64_t start = p->context->outputs->datasets[sink->target].offsets[0] + delivery->to.offset;
    return (cutting){size, start % size};
}

static int64_t pieces_of(const rf_slot *slot, int index) {
    int64_t bytes = slot->deliveries[index].bytes;
    if (!bytes) return 0;
    cutting cut = cutting_of(slot, index);
    return rf_ceil_div(cut.lead + bytes, cut.size);
}

static rf_status write_flat(const rf_pipeline *p, int dataset, int64_t at, rf_location from,
                            int64_t bytes, int worker, rf_error *err) {
    rf_transfer *transfer = &p->transfers[worker];
    const char *rows = from.medium == RF_IN_HOST ? from.memory + from.offset : transfer->staging;
    if (from.medium != RF_IN_HOST)
        RF_TRY(rf_move(transfer, rf_place_in_host(rows), from, bytes, err));
    if (p->context->checkpoint) RF_TRY(rf_checkpoint_note_flat(p, dataset, at, rows, bytes, err));
    rf_outputs_write_flat(&(rf_flat_writer){p->context->outputs, dataset, p->local}, at, rows,
                          bytes, err);
done:
    return err->status;
}

static rf_status deliver_piece(void *context, int64_t piece, int worker, rf_error *err) {
    const rf_slot *slot = context;
    const rf_pipeline *p = slot->pipeline;
    int index = 0;
    for (; piece >= pieces_of(slot, index); index++) piece -= pieces_of(slot, index);
    const rf_sink *sink = &p->program->sinks.at[index];
    const rf_delivery *delivery = &slot->deliveries[index];
    cutting cut = cutting_of(slot, index);
    int64_t at = RF_MAX(piece * cut.size - cut.lead, 0);
    int64_t bytes = RF_MIN((piece + 1) * cut.size - cut.lead, delivery->bytes) - at;
    rf_location from = rf_place_after(delivery->from, at), to = rf_place_after(delivery->to, at);
    if (sink->kind == RF_TO_STORE) return rf_move(&p->transfers[worker], to, from, bytes, err);

    const rf_element *element = &form_of(p, sink)->element;
    if (!element->verbatim) {
        from = rf_place_in_host(p->sinks->buffer.data + worker * p->sinks->bench_bytes);
        if (rf_sinks_pack(slot, sink, at / element->bytes, bytes / element->bytes, from.memory,
                          worker, err) != RF_OK)
            return err->status;
    }
    return write_flat(p, sink->target, to.offset, from, bytes, worker, err);
}

/* One rank needs no copy in the store, unless a run of several may take over. */
static bool fills_whole_array(const rf_pipeline *p, const rf_sink *sink) {
    return p->local || (p->ranks->count == 1 && !p->context->checkpoint && sink->replicated &&
                        entry_of(p, sink)->whole.data);
}

static rf_status address(const rf_slot *slot, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_space_state *space = &p->spaces[sink->space];
    int64_t row_bytes =
        sink->kind == RF_TO_FILE ? form_of(p, sink)->row_bytes : rf_node_row_bytes(sink->node);
    int64_t offset = space->first * row_bytes;
    *delivery = (rf_delivery){.from = rf_pipeline_place(p, slot->columns[sink->column]),
                              .bytes = space->counts[p->ranks->rank] * row_bytes};
    if (sink->kind == RF_TO_FILE) {
        delivery->to = (rf_location){.offset = offset};
        if (sink->leaf || !rf_form_is_flat(form_of(p, sink))) delivery->bytes = 0;
    } else if (fills_whole_array(p, sink)) {
        delivery->to = rf_place_after(rf_place_in_host(entry_of(p, sink)->whole.data), offset);
    } else {
        rf_stored *stored = sink->key_holder
                                ? rf_results_run_keys(p->context->results, sink->key_holder)
                                : &entry_of(p, sink)->stored;
        stored->row_bytes = row_bytes;
        rf_store_append(p->context->results->store, stored, space->counts, p->ranks->rank,
                        p->ranks->count, &delivery->to, err);
    }
    return err->status;
}

/* The pass only checks that an exact copy's chunks decode. Their owner moves them in step with it,
 * while they are in the page cache. */
static void move_chunks(const rf_pipeline *p, const rf_sink *sink, rf_error *err) {
    if (sink->kind != RF_TO_FILE || sink->leaf || p->local || err->status != RF_OK) return;
    const rf_output_form *form = form_of(p, sink);
    rf_output *file = rf_outputs_part(p->context->outputs, sink->target, 0)->owned;
    if (!file || !form->is_exact || !form->is_moved) return;
    const rf_space_state *space = &p->spaces[sink->space];
    int64_t first = space->first, end = first, bytes = 0;
    for (int rank = 0; rank < p->ranks->count; rank++) {
        if (rank < p->ranks->rank)
            first -= space->counts[rank];
        else
            end += space->counts[rank];
    }
    if (first == end) return;
    rf_moment started = rf_stage_begin();
    rf_output_move_chunks(file, form, first, end, form->dim[0], &bytes, err);
    rf_stage_end(RF_STAGE_WRITE, bytes, started);
    if (end == form->dim[0]) rf_output_end_edits(file, err);
}

rf_status rf_sinks_start(rf_slot *slot, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    int64_t pieces = 0;
    for (int i = 0; i < p->program->sinks.count; i++)
        RF_TRY(address(slot, &p->program->sinks.at[i], &slot->deliveries[i], err));
    RF_TRY(rf_runs_sort(slot, err));
    for (int i = 0; i < p->program->sinks.count; i++) pieces += pieces_of(slot, i);
    slot->writing = (rf_work){.run = deliver_piece, .context = slot, .count = pieces};
    rf_pool_start(p->pool, &slot->writing);
    for (int i = 0; i < p->program->sinks.count; i++) move_chunks(p, &p->program->sinks.at[i], err);
done:
    for (int i = 0; i < p->sinks->streams.count; i++)
        rf_bands_take(p->sinks->streams.at[i], slot, err);
    return err->status;
}

rf_status rf_sinks_finish(rf_pipeline *p, rf_error *err) {
    const rf_sinks *sinks = p->sinks;
    if (!sinks->streams.count) return err->status;
    for (int turn = 0; turn < 2; turn++)
        for (int i = 0; i < sinks->streams.count; i++) rf_bands_turn(sinks->streams.at[i], err);
    return rf_agree(p->ranks, err);
}

void rf_sinks_close(rf_pipeline *p) {
    rf_sinks *sinks = p->sinks;
    if (!sinks) return;
    for (int i = 0; i < sinks->streams.count; i++) rf_bands_stop(sinks->streams.at[i]);
    for (int i = 0; i < rf_pool_threads(p->pool); i++) rf_codec_close(sinks->coders[i].codec);
    rf_buffer_free(&sinks->buffer);
}

/* Collective. Gives all ranks the segment `first`, and returns the next to give. Small segments go
 * together, since a filter can leave one for every rank and round. */
static int64_t share_segments(rf_pipeline *p, const rf_stored *array, int64_t first, char *whole,
                              rf_error *err) {
    enum { TOGETHER_BYTES = 1 << 20 };
    int64_t start = array->segments[first].first * array->row_bytes, shared = 0, end = first;
    for (; end < array->segment_count; end++) {
        const rf_segment *segment = &array->segments[end];
        char *rows = whole + start + shared;
        int64_t bytes = segment->rows * array->row_bytes;
        if (end > first && shared + bytes > TOGETHER_BYTES) break;
        if (segment->owner == p->ranks->rank)
            rf_move(p->transfers, rf_place_in_host(rows), segment->place, bytes, err);
        else if (bytes <= TOGETHER_BYTES)
            memset(rows, 0, (size_t)bytes);
        shared += bytes;
    }
    if (end == first + 1)
        rf_ranks_broadcast(p->ranks, array->segments[first].owner, whole + start, (size_t)shared);
    else
        rf_ranks_overlay(p->ranks, whole + start, (int)shared);
    return end;
}

static rf_status replicate(rf_pipeline *p, const rf_sink *sink, rf_error *err) {
    rf_node_result *entry = entry_of(p, sink);
    if (!entry->whole.data)
        rf_results_allocate(p->context->results, sink->node, entry->stored.rows, err);
    RF_TRY(rf_agree(p->ranks, err));
    for (int64_t next = 0; entry->whole.data && next < entry->stored.segment_count;)
        next = share_segments(p, &entry->stored, next, entry->whole.data, err);
    rf_store_drop(p->context->results->store, &entry->stored);
    rf_agree(p->ranks, err);
done:
    return err->status;
}

rf_status rf_sinks_replicate(rf_pipeline *p, rf_error *err) {
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (p->local && sink->kind == RF_TO_STORE)
            entry_of(p, sink)->rows = p->spaces[sink->space].before;
        if (!p->local && sink->replicated) RF_TRY(replicate(p, sink, err));
    }
done:
    return err->status;
}
