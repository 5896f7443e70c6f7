/* Finds a pass's sources, and says what memory reading them takes. */
#include "runner/source/boxes.h"
#include "runner/source/dataset.h"
#include "runner/source/sparse_upload.h"
#include "runner/source/strided.h"

static bool is_in_bounds(const rf_source_state *source) {
    rf_row_range range = source->range;
    if (range.count <= 0 || !source->row_bytes) return range.count >= 0;
    int64_t rows = rf_origin_rows(source->planned, &source->origin);
    __int128 last = range.first + (__int128)range.step * (range.count - 1);
    return range.step && range.first >= 0 && range.first < rows && last >= 0 && last < rows;
}

static void begin_caching(const rf_pipeline *p, rf_source_state *source) {
    const rf_dataset_info *input = source->planned->origin->dataset;
    bool is_whole = rf_source_is_plain(source) && source->range.count == input->dim[0];
    if (p->context->input_cache && p->medium == RF_IN_DEVICE && source->origin.dataset && is_whole)
        source->cached = rf_input_cache_add(p->context->input_cache, p->memory, input,
                                            rf_bytes_times(input->dim[0], source->row_bytes));
}

/* Metadata can claim any shape, and chunks that were never written take no room. */
static rf_status check_size(const rf_pipeline *p, const rf_source_state *source, rf_error *err) {
    const rf_dataset_info *input = source->planned->origin->dataset;
    double bytes = (double)source->range.count * (double)RF_MAX(source->row_bytes, 1);
    if (!source->origin.dataset || !source->origin.dataset->ops->reads_files ||
        bytes / p->ranks->count <= 0x1p50)
        return err->status;
    return rf_fail(err, RF_ERR_IO,
                   "%s in %s is too large to go through: each rank would read more than 1 PiB, "
                   "or 2^50 rows; if its shape is right, take a part of it",
                   input->name, input->file);
}

static rf_status find_source(rf_sources *sources, const rf_source *planned, rf_source_state *source,
                             rf_error *err) {
    rf_pipeline *p = sources->pipeline;
    rf_results *results = p->context->results;
    rf_scalar start = {.i64 = 0}, step = {.i64 = 1}, first = {.i64 = 0}, end = {.i64 = p->rows};
    if (planned->start) RF_TRY(rf_results_scalar(results, planned->start, &start, err));
    if (planned->step) RF_TRY(rf_results_scalar(results, planned->step, &step, err));
    if (planned->first) RF_TRY(rf_results_scalar(results, planned->first, &first, err));
    if (planned->end) RF_TRY(rf_results_scalar(results, planned->end, &end, err));
    int64_t rows = end.i64 - first.i64;
    *source = (rf_source_state){
        .planned = planned,
        .range = {start.i64, rows > 1 ? step.i64 : 1, rows},
        .first_row = first.i64,
        .follows = planned->follows,
        .next_leaf = planned->next_leaf < 0 ? NULL : &sources->at[planned->next_leaf]};
    RF_TRY(rf_origin_find(p, planned, &source->origin, err));
    source->row_bytes = source->origin.row_bytes;
    if (rf_source_suits_cache(planned)) {
        RF_TRY(rf_origin_try_cache(p, planned, &source->origin, err));
        begin_caching(p, source);
    }
    if (planned->part->kind == RF_NODE_STRIDED)
        rf_strided_open(p, source, err);
    else if (!is_in_bounds(source))
        rf_origin_fail_bounds(err);
    check_size(p, source, err);
done:
    return err->status;
}

rf_status rf_sources_open(rf_pipeline *p, rf_sources **out, rf_error *err) {
    int count = p->program->sources.count;
    rf_source_state *states = RF_PASS_NEW(p, rf_source_state, count, err);
    rf_read_target *targets =
        RF_PASS_NEW(p, rf_read_target, (int64_t)rf_pool_threads(p->pool) * count, err);
    rf_sources *sources = *out = RF_PASS_NEW(p, rf_sources, 1, err);
    if (!sources) return err->status;
    sources->pipeline = p;
    sources->at = states;
    sources->end = states + count;
    sources->targets = targets;
    for (int i = 0; i < RF_RING_SLOTS; i++) {
        sources->slots[i].sources = sources;
        sources->slots[i].slot = &p->slots[i];
        for (int k = 0; k < 2; k++)
            sources->slots[i].pieces_before[k] = RF_PASS_NEW(p, int64_t, count + 1, err);
    }
    RF_TRY(err->status);
    for (int i = 0; i < count; i++)
        RF_TRY(find_source(sources, &p->program->sources.at[i], &states[i], err));
    RF_TRY(rf_boxes_open(sources, err));
    rf_readers_plan(sources, err);
done:
    return err->status;
}

/* The parts of a concatenation share their column. */
int64_t rf_sources_row_bytes(const rf_sources *sources) {
    int64_t bytes = 0;
    for (const rf_source_state *source = sources->at; source < sources->end; source++)
        if (!source->planned->first) bytes += source->row_bytes;
    return bytes;
}

int64_t rf_sources_host_row_bytes(const rf_sources *sources) {
    int64_t bytes = 0;
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        const rf_stored *stored = source->origin.stored;
        if (stored && stored->is_replicated && !source->origin.is_on_device &&
            rf_source_is_plain(source) && source->range.step == 1)
            bytes += source->row_bytes;
    }
    return bytes;
}

static bool lies_on_device(const rf_source_origin *origin) {
    return origin->is_on_device || (origin->stored && rf_stored_is_on_device(origin->stored));
}

bool rf_sources_are_on_device(const rf_sources *sources) {
    enum { FEW_IS_ONE_IN = 32 };
    double on_device = 0, elsewhere = 0;
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        double bytes = (double)source->range.count * (double)source->row_bytes + 1;
        *(lies_on_device(&source->origin) ? &on_device : &elsewhere) += bytes;
    }
    return on_device > FEW_IS_ONE_IN * elsewhere;
}

int64_t rf_sources_rows_for_threads(const rf_program *program, int threads, bool on_gpu) {
    int64_t rows = threads;
    for (int i = 0; i < program->sources.count; i++) {
        const rf_source *planned = &program->sources.at[i];
        if (planned->origin->kind != RF_NODE_SOURCE || planned->part->kind == RF_NODE_STRIDED)
            continue;
        const rf_dataset_info *info = planned->origin->dataset;
        const rf_array_source *dataset = info->handle;
        rf_source_layout layout = dataset->ops->layout(dataset, threads, 0);
        int64_t sections =
            on_gpu || planned->step ? 1 : rf_sections_of(info, &layout, threads).count;
        /* With two sections each, none waits while the batch before is computed. */
        int64_t pieces = sections > 1 ? rf_ceil_div(2 * threads, sections) : threads;
        rows = RF_MAX(rows, layout.chunk_rows * pieces);
    }
    return rows;
}

int64_t rf_sources_most_rows(const rf_sources *sources) {
    enum { MOST_CHUNKS_PER_THREAD = 1 << 14 };
    int64_t chunks = (int64_t)MOST_CHUNKS_PER_THREAD * rf_pool_threads(sources->pipeline->pool);
    int64_t rows = INT64_MAX;
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        int64_t bytes = rf_bytes_times(chunks, source->origin.layout.chunk_bytes);
        if (bytes && source->row_bytes) rows = RF_MIN(rows, rf_ceil_div(bytes, source->row_bytes));
    }
    return rows;
}

int64_t rf_sources_block_rows(const rf_sources *sources) {
    enum { LONGEST_SEQUENTIAL_CHUNK = 1 << 23 };
    int64_t rows = sources->pipeline->ranks->count > 1 ? rf_sources_cut_rows(sources) : 1;
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        const rf_source_layout *layout = &source->origin.layout;
        if (source->strided)
            rows = RF_MAX(rows, source->strided->batch_rows);
        else if (layout->is_sequential && sources->pipeline->ranks->count > 1 &&
                 layout->chunk_rows <= LONGEST_SEQUENTIAL_CHUNK)
            rows = RF_MAX(rows, layout->chunk_rows); /* each rank that had a part would decode it */
    }
    return rows;
}

/* Without chunks, the unit keeps every batch of a device array aligned, to be used in place. */
int64_t rf_sources_batch_unit(const rf_sources *sources) {
    const rf_pipeline *p = sources->pipeline;
    if (rf_sources_cut_rows(sources) > 1) return rf_sources_cut_rows(sources);
    if (rf_sources_block_rows(sources) > 1) return rf_sources_block_rows(sources);
    int64_t chunk = rf_sources_rows_for_threads(p->program, 1, false);
    for (const rf_source_state *source = sources->at; chunk == 1 && source < sources->end; source++)
        if (source->origin.is_on_device) return RF_COLUMN_ALIGNMENT;
    return chunk;
}

static void size_pieces(const rf_sources *sources, rf_source_state *source,
                        rf_pass_layout *layout) {
    const rf_pipeline *p = sources->pipeline;
    const rf_source_origin *origin = &source->origin;
    int64_t capacity = p->bindings.capacity;
    if (lies_on_device(origin) && (!source->strided || rf_strided_takes_kernel(source))) {
        source->piece_rows = capacity; /* a copy within a device is one call however large it is */
        return;
    }
    bool reads_chunks = origin->dataset && source->range.step == 1 && !source->strided;
    int64_t unit = reads_chunks ? origin->layout.chunk_rows : 1;
    int64_t units = p->piece_bytes / RF_MAX(rf_leaves_row_bytes(source), 1) / unit;
    source->piece_rows = RF_MIN(RF_MAX(units, 1) * unit, capacity);
    if (reads_chunks && p->medium == RF_IN_HOST)
        source->sections = rf_sections_of(source->planned->origin->dataset, &origin->layout,
                                          rf_pool_threads(p->pool));
    if (source->boxes) rf_boxes_size(sources, source);
    layout->staging = RF_MAX(layout->staging, rf_dataset_staging_bytes(p, source));
}

void rf_sources_carve(rf_sources *sources, rf_pass_layout *layout) {
    const rf_pipeline *p = sources->pipeline;
    for (rf_source_state *source = sources->at; source < sources->end; source++) {
        if (source->follows) continue;
        size_pieces(sources, source, layout);
        if (!source->strided && rf_source_needs_swaps(sources, source))
            rf_need(&layout->swapped, p->bindings.capacity, source->row_bytes);
    }
    rf_strided_carve(sources, &layout->host);
    for (int i = 0; p->medium == RF_IN_DEVICE && i < p->slot_count; i++)
        sources->slots[i].upload_bytes = rf_slab_carve(
            &layout->working, rf_sources_upload_bytes(p->program, p->bindings.capacity));
    layout->cached += rf_readers_bytes(sources);
}

rf_status rf_sources_allocate(rf_sources *sources, rf_error *err) {
    return rf_sparse_uploads_open(sources, err);
}
