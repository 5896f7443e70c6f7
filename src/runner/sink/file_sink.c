/* Datasets of output files. Any rank writes its rows of a flat one in place, in pieces. The others
 * go through chunk_writer.c. */
#include "runner/sink/file_sink.h"

#include <assert.h>

/* Packing goes over its elements once for each leaf, so they should stay in cache. */
enum { CACHED_BYTES = 256 << 10 };

static const rf_output_form *form_of(const rf_pipeline *p, const rf_sink *sink) {
    return p->context->outputs->datasets[sink->target].stream;
}

static int64_t widest_leaf(const rf_element *element) {
    int64_t bytes = 0;
    for (int i = 0; i < element->leaf_count; i++)
        bytes = RF_MAX(bytes, element->leaves[i].count * element->leaves[i].width);
    return bytes;
}

int64_t rf_file_sink_piece_elements(const rf_pipeline *p, const rf_element *element) {
    int64_t bytes = p->piece_bytes;
    if (p->medium == RF_IN_HOST && !element->verbatim) bytes = RF_MIN(bytes, CACHED_BYTES);
    int64_t each = RF_MAX(element->bytes, widest_leaf(element));
    assert(each > 0);
    return RF_MAX(bytes / each, 1);
}

rf_status rf_file_sink_pack(const rf_slot *slot, const rf_sink *sink, int64_t first, int64_t count,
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

static void make(rf_sinks *sinks) {
    rf_pipeline *p = sinks->pipeline;
    int threads = rf_pool_threads(p->pool);
    rf_file_sinks *files = RF_NEW(&p->arena, rf_file_sinks, 1);
    files->coders = RF_NEW(&p->arena, rf_coder, threads);
    files->failures = RF_NEW(&p->arena, rf_error, threads);
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (leads_dataset(p, sink) && !rf_form_is_flat(form_of(p, sink)))
            RF_PUSH(&p->arena, files->streams, rf_bands_new(sinks, sink));
    }
    sinks->files = files;
}

/* The streams take turns at the encoders. */
static int64_t library_bytes(const rf_file_sinks *files) {
    int64_t most = 0;
    for (int i = 0; i < files->streams.count; i++)
        most = RF_MAX(most, rf_bands_library_bytes(files->streams.at[i]));
    return most;
}

/* Spare bands give every thread two chunks however small the batches are, if the budget allows for
 * them and their encoders. */
static void choose_spare_bands(rf_sinks *sinks) {
    const rf_pipeline *p = sinks->pipeline;
    rf_file_sinks *files = sinks->files;
    if (!files->streams.count) return;
    int64_t bytes = 0, chunks = 0;
    for (int i = 0; i < files->streams.count; i++) {
        bytes += rf_bands_bytes_each(files->streams.at[i]);
        chunks += rf_bands_chunks_each(files->streams.at[i]);
    }
    int64_t wanted = RF_MAX(rf_ceil_div(2 * rf_pool_threads(p->pool), RF_MAX(chunks, 1)), 2);
    int64_t room = RF_MAX(rf_memory_free(&p->context->machine->host), 0);
    files->spare_bands = RF_MIN(wanted, room / 8 / (bytes + 1));
    while (files->spare_bands > 1 && library_bytes(files) > room / 3) files->spare_bands--;
    files->spare_bands = rf_ranks_least(p->ranks, files->spare_bands);
}

static rf_sink_needs carve(rf_sinks *sinks, rf_slab *host) {
    const rf_pipeline *p = sinks->pipeline;
    rf_file_sinks *files = sinks->files;
    rf_sink_needs needs = {0};
    int64_t packed = 0;
    for (int i = 0; i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (!leads_dataset(p, sink)) continue;
        const rf_element *element = &form_of(p, sink)->element;
        needs.least_staging = RF_MAX(needs.least_staging, widest_leaf(element));
        if (rf_form_is_flat(form_of(p, sink)) && !element->verbatim)
            packed = RF_MAX(packed, rf_file_sink_piece_elements(p, element) * element->bytes);
    }
    files->packing_bytes = rf_round_up(packed, RF_COLUMN_ALIGNMENT);
    files->packing = rf_slab_carve(host, files->packing_bytes * rf_pool_threads(p->pool));
    for (int i = 0; i < files->streams.count; i++) rf_bands_carve(files->streams.at[i], host);
    needs.in_libraries = library_bytes(files);
    return needs;
}

/* A dataset's first sink delivers the packed elements of all its leaves. */
static rf_status address(rf_sinks *sinks, const rf_sink *sink, rf_delivery *delivery,
                         rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    const rf_space_state *space = &p->spaces[sink->space];
    const rf_output_form *form = form_of(p, sink);
    bool is_in_pieces = !sink->leaf && rf_form_is_flat(form);
    delivery->to = (rf_location){.offset = space->first * form->row_bytes};
    delivery->bytes = is_in_pieces ? space->counts[p->ranks->rank] * form->row_bytes : 0;
    return err->status;
}

/* Plain bytes are cut where the file's pages end, so that threads do not meet in one. */
static rf_piece_grid grid(const rf_sinks *sinks, const rf_sink *sink, const rf_delivery *delivery) {
    const rf_pipeline *p = sinks->pipeline;
    const rf_element *element = &form_of(p, sink)->element;
    if (!element->verbatim)
        return (rf_piece_grid){rf_file_sink_piece_elements(p, element) * element->bytes, 0};
    int64_t size = p->medium == RF_IN_HOST ? RF_PARALLEL_WRITE_PAGE_BYTES : p->piece_bytes;
    int64_t start = p->context->outputs->datasets[sink->target].offsets[0] + delivery->to.offset;
    return (rf_piece_grid){size, start % size};
}

static rf_status write_piece(const rf_sinks *sinks, const rf_slot *slot, const rf_sink *sink,
                             int64_t at, const rf_delivery *piece, int worker, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    const rf_element *element = &form_of(p, sink)->element;
    const rf_write_observer *observer = &sinks->observer;
    rf_transfer *transfer = &p->transfers[worker];
    char *bytes = piece->from.memory + piece->from.offset;
    if (!element->verbatim) {
        bytes = sinks->files->packing + worker * sinks->files->packing_bytes;
        RF_TRY(rf_file_sink_pack(slot, sink, at / element->bytes, piece->bytes / element->bytes,
                                 bytes, worker, err));
    } else if (piece->from.medium != RF_IN_HOST) {
        bytes = transfer->staging;
        RF_TRY(rf_move(transfer, rf_place_in_host(bytes), piece->from, piece->bytes, err));
    }
    if (observer->flat)
        RF_TRY(observer->flat(observer->context, sink->target, piece->to.offset, bytes,
                              piece->bytes, err));
    bool is_repeated = p->local && p->context->role != RF_PART_FOR_ONE;
    rf_outputs_write_flat(&(rf_flat_writer){p->context->outputs, sink->target, is_repeated},
                          piece->to.offset, bytes, piece->bytes, err);
done:
    return err->status;
}

/* The pass only checks that an exact copy's chunks decode. Their owner moves them in step with it,
 * while they are in the page cache. */
static void move_chunks(const rf_sinks *sinks, const rf_sink *sink, rf_error *err) {
    const rf_pipeline *p = sinks->pipeline;
    if (sink->kind != RF_TO_FILE || sink->leaf || p->local || err->status != RF_OK) return;
    const rf_output_form *form = form_of(p, sink);
    const rf_shard *part = rf_outputs_part(p->context->outputs, sink->target, 0);
    if (!part->owned || !form->is_exact || !form->is_moved) return;
    int64_t first = rf_sinks_first_row(sinks, sink, 0), bytes = 0;
    int64_t end = rf_sinks_first_row(sinks, sink, p->ranks->count);
    if (first == end) return;
    rf_moment started = rf_stage_begin();
    part->format->move_chunks(part->owned, form, first, end, form->dim[0], &bytes, err);
    rf_stage_end(RF_STAGE_WRITE, bytes, started);
    if (end == form->dim[0]) part->format->end_edits(part->owned, err);
}

static void follow(rf_sinks *sinks, const rf_slot *slot, rf_error *err) {
    const rf_program *program = sinks->pipeline->program;
    for (int i = 0; i < program->sinks.count; i++) move_chunks(sinks, &program->sinks.at[i], err);
    for (int i = 0; i < sinks->files->streams.count; i++)
        rf_bands_take(sinks->files->streams.at[i], slot, err);
}

static void finish(rf_sinks *sinks, rf_error *err) {
    const rf_file_sinks *files = sinks->files;
    if (!files->streams.count) return;
    for (int turn = 0; turn < 2; turn++)
        for (int i = 0; i < files->streams.count; i++) rf_bands_turn(files->streams.at[i], err);
    rf_agree(sinks->pipeline->ranks, err);
}

static void close_files(rf_sinks *sinks) {
    rf_file_sinks *files = sinks->files;
    if (!files) return;
    for (int i = 0; i < files->streams.count; i++) rf_bands_stop(files->streams.at[i]);
    for (int i = 0; i < rf_pool_threads(sinks->pipeline->pool); i++)
        rf_codec_close(files->coders[i].codec);
}

const rf_sink_table rf_file_sink = {
    .address = address,
    .grid = grid,
    .move = write_piece,
    .make = make,
    .open = choose_spare_bands,
    .carve = carve,
    .follow = follow,
    .finish = finish,
    .close = close_files,
};

int rf_sinks_open_band_count(const rf_sinks *sinks) {
    return sinks->files ? sinks->files->streams.count : 0;
}
