#include "runner/source/strided.h"

#include "runner/source/strided_walk.h"

#include <stdlib.h>

enum {
    CACHES_IN_A_BUDGET = 4,
    LARGEST_CACHE = 1 << 30,
    SMALL_GAP_BYTES = 4 << 10, /* reading across it costs less than another read */
};

static int64_t number(rf_results *results, const rf_node *node, rf_error *err) {
    rf_scalar scalar = {.i64 = 0};
    if (err->status == RF_OK) rf_results_scalar(results, node, &scalar, err);
    return scalar.i64;
}

static const rf_array_source *cached_dataset(const rf_source *planned) {
    const rf_dataset_info *dataset = planned->origin->dataset;
    return planned->part->kind == RF_NODE_STRIDED && dataset && dataset->chunk[0] ? dataset->handle
                                                                                  : NULL;
}

static bool is_first_cached(const rf_program *program, int planned) {
    const rf_array_source *dataset = cached_dataset(&program->sources.at[planned]);
    for (int i = 0; dataset && i < planned; i++)
        if (cached_dataset(&program->sources.at[i]) == dataset) return false;
    return dataset != NULL;
}

/* A slab of chunks serves reads that go through narrow rows in order. Others get a share of the
 * budget. */
static int64_t cache_bytes(const rf_pipeline *p, const rf_node *origin, const rf_strided_box *box) {
    bool in_order = !rf_node_is_wide(origin);
    for (int j = 1; j < box->loops; j++)
        in_order &= llabs(box->at[j].from) <= llabs(box->at[j - 1].from);
    if (in_order) return 0;
    int sharers = 0;
    for (int i = 0; i < p->program->sources.count; i++) sharers += is_first_cached(p->program, i);
    int64_t share = p->context->machine->host.limit / CACHES_IN_A_BUDGET / RF_MAX(sharers, 1);
    return RF_MAX(RF_MIN(share, LARGEST_CACHE), 1);
}

/* A gap must not span a chunk, which would be decoded for nothing. */
static int64_t small_gap(const rf_node *origin) {
    const rf_dataset_info *dataset = origin->dataset;
    int64_t gap = SMALL_GAP_BYTES / rf_dtype_size(origin->dtype), stride = 1;
    for (int axis = origin->shape.ndim - 1; dataset && axis > 0; axis--) {
        int64_t chunk = dataset->chunk[axis];
        if (chunk && chunk < origin->shape.dim[axis]) return RF_MIN(gap, chunk * stride - 1);
        stride *= origin->shape.dim[axis];
    }
    return gap;
}

static bool is_in_bounds(const rf_source_state *source) {
    const rf_strided_state *read = source->strided;
    if (source->range.count <= 0 || !read->width) return source->range.count >= 0;
    int64_t size = rf_origin_rows(source->planned, &source->origin) * read->origin_width,
            visits = 1;
    for (int j = 0; j < read->box.loops; j++)
        if (read->box.at[j].count <= 0 ||
            __builtin_mul_overflow(visits, read->box.at[j].count, &visits))
            return false;
    return visits / read->width >= source->range.count && read->low >= 0 && read->high <= size &&
           read->edge >= 0 && (!read->edge || (__int128)read->low + read->edge <= read->high);
}

/* A table of two axes is no table of picks. With one digit, it leaves offsets as they are. */
static bool take_digits(rf_strided_state *read) {
    int64_t count = read->table.dim[0];
    read->digits = read->table.data;
    read->digit_count = count > 1 && count <= RF_MOST_LOOPS ? (int)count : 0;
    read->batch_rows = RF_MAX(read->box.pick / RF_MAX(read->width, 1), 1);
    read->table = (rf_array){0};
    for (int d = 0; d < read->digit_count; d++)
        if (read->digits[d].base < 1 || read->digits[d].stride < 0) return false;
    return count <= RF_MOST_LOOPS;
}

rf_status rf_strided_open(rf_pipeline *p, rf_source_state *source, rf_error *err) {
    rf_strided_state *read = source->strided = RF_PASS_NEW(p, rf_strided_state, 1, err);
    if (!read) return err->status;
    rf_results *results = p->context->results;
    const rf_node *node = source->planned->part, *origin = source->planned->origin;
    rf_node *const *args = node->args;
    *read = (rf_strided_state){.box = {.from = number(results, args[RF_STRIDED_START], err),
                                       .pick = number(results, args[RF_STRIDED_PICK], err)},
                               .low = number(results, args[RF_STRIDED_LOW], err),
                               .high = number(results, args[RF_STRIDED_HIGH], err),
                               .edge = number(results, args[RF_STRIDED_EDGE], err),
                               .small_gap = small_gap(origin),
                               .size = rf_dtype_size(node->dtype),
                               .width = rf_shape_width(&node->shape),
                               .origin_width = rf_shape_width(&origin->shape)};
    if ((read->is_padded = read->edge == RF_STRIDED_PADDED)) read->edge = 0;
    rf_strided_box *box = &read->box;
    for (int i = RF_STRIDED_LOOPS; i < node->arg_count; i += RF_STRIDED_LOOP_ARGS)
        box->at[box->loops++] =
            (rf_strided_box_loop){number(results, args[i], err), number(results, args[i + 1], err),
                                  number(results, args[i + 2], err), 1};
    if (!box->loops) box->at[box->loops++] = (rf_strided_box_loop){.count = 1, .to = 1};
    if (err->status == RF_OK && !is_in_bounds(source)) return rf_origin_fail_bounds(err);
    for (int j = box->loops - 1; j > 0; j--) box->at[j - 1].to = box->at[j].to * box->at[j].count;
    if (args[RF_STRIDED_TABLE]->shape.ndim && err->status == RF_OK)
        rf_results_array(results, args[RF_STRIDED_TABLE], &read->table, err);
    if (read->table.ndim > 1 && !take_digits(read)) return rf_origin_fail_bounds(err);
    read->is_distributed = rf_origin_is_distributed(p, &source->origin);
    source->row_bytes = rf_node_row_bytes(node);
    read->takes_kernel = err->status == RF_OK && rf_strided_suits_kernel(p, source);
    if (!source->origin.dataset) return err->status;
    read->cache_bytes = cache_bytes(p, origin, box);
    source->origin.layout = source->origin.dataset->ops->layout(
        source->origin.dataset, rf_pool_threads(p->pool), read->cache_bytes);
    return err->status;
}

bool rf_strided_is_one_run(const rf_source_state *source, rf_row_range rows, int64_t *first) {
    const rf_strided_state *read = source->strided;
    rf_strided_box b = read->box;
    int64_t element = rows.first * read->width, count = rows.count * read->width, run = 1;
    for (int j = b.loops - 1; j >= 0; run *= b.at[j--].count)
        if (b.at[j].count > 1 && (b.at[j].from != run || b.at[j].pick)) break;
    if (read->digit_count || element % run + count > run) return false;
    for (int j = 0; j < b.loops; j++)
        b = rf_strided_box_part(b, j, element / b.at[j].to % b.at[j].count, 1);
    b.from += rf_strided_picked_offset(read, b.pick);
    *first = b.from * read->size;
    return b.from >= read->low && b.from + count <= read->high;
}

char *rf_strided_result(const rf_slot *slot, const rf_source_state *source) {
    char *on_host = source->strided->on_host[rf_slot_index(slot)];
    rf_location column = rf_source_place(slot, source);
    return on_host ? on_host : column.memory + column.offset;
}

rf_status rf_strided_read(const rf_slot *slot, const rf_source_state *source, int64_t piece,
                          rf_transfer *transfer, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_strided_state *read = source->strided;
    rf_strided_walk walk = {source, RF_WALK_READ, p->ranks->rank,
                            rf_source_range(slot, source, p->ranks->rank), .transfer = transfer};
    if (read->batch_rows || read->is_distributed) {
        walk.part = piece;
        walk.part_elements = source->piece_rows * read->width;
        walk.result = rf_strided_result(slot, source);
        rf_strided_walk_run(&walk, err);
        return err->status;
    }
    int64_t at = piece * source->piece_rows, first;
    walk.rows =
        (rf_row_range){walk.rows.first + at, 1, RF_MIN(source->piece_rows, walk.rows.count - at)};
    rf_location column = rf_place_after(rf_source_place(slot, source), at * source->row_bytes), run;
    int64_t bytes = walk.rows.count * source->row_bytes;
    bool staged = p->medium == RF_IN_DEVICE;
    /* One run on the device need not come to the host. */
    if (staged && source->origin.stored && rf_strided_is_one_run(source, walk.rows, &first) &&
        rf_stored_locate(source->origin.stored, p->ranks->rank, first, bytes, 0, &run) &&
        run.medium == RF_IN_DEVICE)
        return rf_move(transfer, column, run, bytes, err);
    walk.result = staged ? transfer->staging : column.memory + column.offset;
    rf_strided_walk_run(&walk, err);
    if (!staged || err->status != RF_OK) return err->status;
    return rf_move(transfer, column, rf_place_in_host(walk.result), bytes, err);
}
