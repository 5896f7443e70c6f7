/* The elements of some rows are a few boxes of the read's loops. Each is split until it lies in a
 * short span of the origin, which is read in one go and spread from there. Every rank splits a
 * batch the same way, so the owners of a stored array know what to send without being asked. */
#include "runner/source/strided.h"

#include <stdlib.h>

enum {
    SPAN_BYTES = 128 << 10,    /* stays in a core's cache */
    SMALL_GAP_BYTES = 4 << 10, /* reading across it costs less than another read */
    CACHES_IN_A_BUDGET = 4,
    LARGEST_CACHE = 1 << 30,
};

typedef enum { READ, PACK, COUNT, UNPACK } box_action;

typedef struct {
    const rf_source_state *source;
    const rf_strided_state *read;
    box_action action;
    int owner; /* of the stored elements that it is about */
    char *result, *packed;
    int64_t packed_bytes;
    rf_transfer *transfer;
    rf_error *err;
    char span[SPAN_BYTES];
} task;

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
                               .size = rf_dtype_size(node->dtype),
                               .width = rf_shape_width(&node->shape),
                               .origin_width = rf_shape_width(&origin->shape)};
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
    else
        read->is_padded = number(results, args[RF_STRIDED_TABLE], err) == RF_STRIDED_PADDED;
    source->row_bytes = rf_node_row_bytes(node);
    read->takes_kernel = err->status == RF_OK && rf_strided_suits_kernel(p, source);
    if (!source->origin.dataset) return err->status;
    read->cache_bytes = cache_bytes(p, origin, box);
    source->origin.layout = source->origin.dataset->ops->layout(
        source->origin.dataset, rf_pool_threads(p->pool), read->cache_bytes);
    return err->status;
}

/* Elements that all exist, and if they are stored, lie in one segment. */
static void read_inside(const task *t, char *to, int64_t first, int64_t count) {
    const rf_source_state *source = t->source;
    int64_t size = t->read->size;
    if (t->err->status != RF_OK || !count) return;
    if (source->origin.dataset) {
        rf_moment started = rf_stage_begin();
        rf_read_target target = {source->origin.leaf, to};
        source->origin.dataset->ops->read_bytes(source->origin.dataset, target, first * size,
                                                count * size, t->read->cache_bytes, t->err);
        rf_stage_end(RF_STAGE_READ, count * size, started);
        return;
    }
    rf_location from;
    rf_stored_locate(source->origin.stored, 0, first * size, count * size, 0, &from);
    rf_move(t->transfer, rf_place_in_host(to), from, count * size, t->err);
}

/* Elements before or after those that exist: zeros, or the row at `row` again and again. */
static void read_outside(const task *t, char *to, int64_t first, int64_t count, int64_t row) {
    int64_t size = t->read->size, edge = t->read->edge;
    if (!edge) {
        memset(to, 0, (size_t)(count * size));
        return;
    }
    int64_t phase = ((first - row) % edge + edge) % edge;
    int64_t head = RF_MIN(edge - phase, count), done = RF_MIN(edge, count);
    read_inside(t, to, row + phase, head);
    read_inside(t, to + head * size, row, done - head);
    for (; done < count; done *= 2)
        memcpy(to + done * size, to, (size_t)(RF_MIN(done, count - done) * size));
}

static void read_span(const task *t, char *to, int64_t first, int64_t count) {
    const rf_strided_state *read = t->read;
    int64_t end = first + count, low = RF_MIN(RF_MAX(read->low, first), end);
    int64_t high = RF_MAX(RF_MIN(read->high, end), low);
    read_outside(t, to, first, low - first, read->low);
    read_inside(t, to + (low - first) * read->size, low, high - low);
    read_outside(t, to + (high - first) * read->size, high, end - high, read->high - read->edge);
}

/* Whether the box is one run of elements, in the origin and in the result alike. */
static bool is_run(const rf_strided_box *b) {
    int64_t inner = 1;
    for (int j = b->loops - 1; j >= 0; inner *= b->at[j--].count)
        if (b->at[j].from != inner || b->at[j].to != inner) return false;
    return true;
}

/* Does the action for a box that lies in `span` elements. A box is packed in its own order. */
static void handle(task *t, rf_strided_box b, int64_t span) {
    int64_t size = t->read->size, elements = 1;
    bool runs = is_run(&b);
    for (int j = b.loops - 1; j >= 0; elements *= b.at[j--].count) {
        if (t->action == PACK) b.at[j].to = elements;
        if (t->action == UNPACK) b.at[j].from = elements;
    }
    int64_t packed = t->packed_bytes;
    t->packed_bytes += elements * size;
    if (t->action == COUNT || t->err->status != RF_OK) return;
    char *to = t->action == PACK ? t->packed + packed : t->result + b.to * size;
    if (t->action == UNPACK) {
        rf_strided_box_copy(to, t->packed + packed, b, size);
    } else if (runs) {
        read_span(t, to, b.from, span);
    } else {
        read_span(t, t->span, b.from, span);
        rf_strided_box_copy(to, t->span, b, size);
    }
}

/* The owner of the element, and how many from it on are in the same segment. */
static int owner_of(const task *t, int64_t element, int64_t *reach) {
    const rf_strided_state *read = t->read;
    *reach = INT64_MAX;
    const rf_stored *stored = t->source->origin.stored;
    if (!stored || stored->is_replicated) return t->owner;
    if (read->high <= read->low) return 0;
    int64_t inside = RF_MIN(RF_MAX(element, read->low), read->high - 1);
    const rf_segment *segment = rf_stored_segment(stored, inside / read->origin_width);
    int64_t end = (segment->first + segment->rows) * read->origin_width;
    if (end < read->high) *reach = end - element;
    return segment->owner;
}

/* The box has no picks, and its loops go up the origin, in steps from the longest down. */
static void split(task *t, rf_strided_box b) {
    for (;;) {
        while (b.loops && b.at[0].count == 1)
            memmove(b.at, b.at + 1, --b.loops * sizeof(rf_strided_box_loop));
        int64_t span = 1, inner = 1, reach;
        bool has_gaps = false;
        for (int j = b.loops - 1; j >= 0; j--) {
            has_gaps |= b.at[j].from - span > SMALL_GAP_BYTES / t->read->size;
            inner = span;
            span += (b.at[j].count - 1) * b.at[j].from;
        }
        bool has_zeros = has_gaps && !t->read->edge;
        if (has_zeros && (b.from >= t->read->high || b.from + span <= t->read->low)) {
            for (int j = 0; j < b.loops; j++) b.at[j].from = 0; /* one zero serves for all */
            continue;
        }
        int owner = owner_of(t, b.from, &reach);
        if (!is_run(&b)) reach = RF_MIN(reach, SPAN_BYTES / t->read->size);
        if (!has_gaps && span <= reach) {
            if (owner == t->owner) handle(t, b, span);
            return;
        }
        int64_t taken = has_gaps || inner > reach ? 1 : (reach - inner) / b.at[0].from + 1;
        if (has_zeros && b.from + inner <= t->read->low)
            taken = (t->read->low - inner - b.from) / b.at[0].from + 1;
        split(t, rf_strided_box_part(b, 0, 0, taken));
        b = rf_strided_box_part(b, 0, taken, b.at[0].count - taken);
    }
}

static int64_t picked_offset(const rf_strided_state *read, int64_t pick) {
    const rf_array *table = &read->table;
    return table->ndim && pick >= 0 && pick < table->dim[0] ? ((const int64_t *)table->data)[pick]
                                                            : 0;
}

static void visit(task *t, rf_strided_box b) {
    for (int j = 0; j < b.loops; j++) {
        if (!b.at[j].pick || b.at[j].count == 1) continue;
        for (int64_t i = 0; i < b.at[j].count; i++) visit(t, rf_strided_box_part(b, j, i, 1));
        return;
    }
    b.from += picked_offset(t->read, b.pick);
    split(t, rf_strided_box_ascending(b));
}

/* Elements [first, end) of a box whose loops before j go round once. */
static void cover(task *t, rf_strided_box b, int j, int64_t first, int64_t end) {
    int64_t inner = b.at[j].to, low = rf_ceil_div(first, inner), high = end / inner;
    if (first % inner)
        cover(t, rf_strided_box_part(b, j, low - 1, 1), j + 1, first % inner,
              RF_MIN(end - (low - 1) * inner, inner));
    if (low < high) visit(t, rf_strided_box_part(b, j, low, high - low));
    if (low <= high && end % inner)
        cover(t, rf_strided_box_part(b, j, high, 1), j + 1, 0, end % inner);
}

/* Returns the bytes that it was about. */
static int64_t perform(task *t, box_action what, int owner, rf_row_range rows) {
    rf_strided_box b = t->read->box;
    int64_t first = rows.first * t->read->width, count = rows.count * t->read->width;
    b.to = -first;
    t->action = what;
    t->owner = owner;
    t->packed_bytes = 0;
    if (count) cover(t, b, 0, first, first + count);
    return t->packed_bytes;
}

static void start_task(task *t, const rf_source_state *source, char *result, rf_transfer *transfer,
                       rf_error *err) {
    t->source = source;
    t->read = source->strided;
    t->result = result;
    t->transfer = transfer;
    t->err = err;
}

bool rf_strided_is_one_run(const rf_source_state *source, rf_row_range rows, int64_t *first) {
    const rf_strided_state *read = source->strided;
    rf_strided_box b = read->box;
    int64_t element = rows.first * read->width, count = rows.count * read->width, run = 1;
    for (int j = b.loops - 1; j >= 0; run *= b.at[j--].count)
        if (b.at[j].count > 1 && (b.at[j].from != run || b.at[j].pick)) break;
    if (element % run + count > run) return false;
    for (int j = 0; j < b.loops; j++)
        b = rf_strided_box_part(b, j, element / b.at[j].to % b.at[j].count, 1);
    b.from += picked_offset(read, b.pick);
    *first = b.from * read->size;
    return b.from >= read->low && b.from + count <= read->high;
}

rf_status rf_strided_read(const rf_sources *sources, const rf_source_state *source,
                          rf_row_range rows, rf_location column, rf_transfer *transfer,
                          rf_error *err) {
    const rf_pipeline *p = sources->pipeline;
    const rf_stored *stored = source->origin.stored;
    bool staged = p->medium == RF_IN_DEVICE;
    if (staged && rf_source_needs_swaps(sources, source)) return err->status;
    /* One run on the device need not come to the host. */
    int64_t first, bytes = rows.count * source->row_bytes;
    rf_location run;
    if (staged && stored && rf_strided_is_one_run(source, rows, &first) &&
        rf_stored_locate(stored, p->ranks->rank, first, bytes, 0, &run) &&
        run.medium == RF_IN_DEVICE)
        return rf_move(transfer, column, run, bytes, err);
    task t;
    start_task(&t, source, staged ? transfer->staging : column.memory + column.offset, transfer,
               err);
    perform(&t, READ, p->ranks->rank, rows);
    if (!staged || err->status != RF_OK) return err->status;
    return rf_move(transfer, column, rf_place_in_host(t.result), bytes, err);
}

/* What goes out, what comes in, and for a device, where the batch is put together. */
int64_t rf_strided_swapping_bytes(const rf_pipeline *p, const rf_source_state *source) {
    return (2 + (p->medium == RF_IN_DEVICE)) * p->bindings.capacity * source->row_bytes;
}

void rf_strided_swap(const rf_sources *sources, const rf_slot *slot, const rf_source_state *source,
                     rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    int me = p->ranks->rank, ranks = p->ranks->count;
    bool staged = p->medium == RF_IN_DEVICE;
    int64_t batch_bytes = p->bindings.capacity * source->row_bytes;
    char *outgoing = sources->strided_swapping, *incoming = outgoing + batch_bytes;
    rf_row_range mine = rf_source_range(slot, source, me);
    rf_location column = rf_source_place(slot, source);
    task t;
    start_task(&t, source, staged ? incoming + batch_bytes : column.memory + column.offset,
               p->transfers, err);
    if (staged) perform(&t, READ, me, mine);
    for (int shift = 1; shift < ranks; shift++) {
        int to = (me + shift) % ranks, from = (me + ranks - shift) % ranks;
        t.packed = outgoing;
        int64_t sent = perform(&t, PACK, me, rf_source_range(slot, source, to));
        int64_t received = perform(&t, COUNT, from, mine);
        if (!sent && !received) continue;
        rf_moment started = rf_stage_begin();
        rf_ranks_swap(p->ranks, to, outgoing, (size_t)sent, from, incoming, (size_t)received);
        rf_stage_end(RF_STAGE_COLLECTIVE, sent, started);
        t.packed = incoming;
        perform(&t, UNPACK, from, mine);
    }
    if (staged && err->status == RF_OK)
        rf_move(p->transfers, column, rf_place_in_host(t.result), mine.count * source->row_bytes,
                err);
}
