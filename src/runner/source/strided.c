/* The elements of some rows are a few boxes of the pattern's loops. Each is cut until it lies in a
 * short span of the origin, which is read in one go and spread from there. Every rank cuts a batch
 * the same way, so the owners of a stored array know what to send without being asked. */
#include "runner/source/strided.h"

#include "runner/source/strided_box.h"

#include <stdlib.h>

enum {
    SPAN_BYTES = 128 << 10,    /* stays in a core's cache */
    SMALL_GAP_BYTES = 4 << 10, /* reading across it costs less than another read */
    CACHES_IN_A_BUDGET = 4,
    LARGEST_CACHE = 1 << 30,
};

struct rf_walk {
    rf_strided_box whole;
    rf_array table;
    int64_t low, high, edge;
    int64_t size, width, origin_width; /* an element's bytes, and the elements of a row */
    int64_t cache_bytes;               /* for rf_multifile_read_bytes */
};

typedef enum { READ, PACK, COUNT, UNPACK } errand;

typedef struct {
    const rf_source_state *source;
    const rf_walk *walk;
    errand errand;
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
static int64_t cache_bytes(const rf_pipeline *p, const rf_node *origin,
                           const rf_strided_box *whole) {
    bool in_order = !rf_node_is_wide(origin);
    for (int j = 1; j < whole->loops; j++)
        in_order &= llabs(whole->at[j].from) <= llabs(whole->at[j - 1].from);
    if (in_order) return 0;
    int sharers = 0;
    for (int i = 0; i < p->program->sources.count; i++) sharers += is_first_cached(p->program, i);
    int64_t share = p->context->machine->host.limit / CACHES_IN_A_BUDGET / RF_MAX(sharers, 1);
    return RF_MAX(RF_MIN(share, LARGEST_CACHE), 1);
}

typedef struct {
    rf_arena *arena;
    rf_source_state *source;
} making;

static void make_walk(void *context) {
    const making *m = context;
    m->source->walk = RF_NEW(m->arena, rf_walk, 1);
}

rf_status rf_strided_open(rf_pipeline *p, rf_source_state *source, rf_error *err) {
    if (rf_arena_guard(&p->arena, make_walk, &(making){&p->arena, source}, err)) return err->status;
    rf_results *results = p->context->results;
    const rf_node *node = source->planned->part, *origin = source->planned->origin;
    rf_node *const *args = node->args;
    rf_walk *walk = source->walk;
    *walk = (rf_walk){.whole = {.from = number(results, args[RF_STRIDED_START], err),
                                .pick = number(results, args[RF_STRIDED_PICK], err)},
                      .low = number(results, args[RF_STRIDED_LOW], err),
                      .high = number(results, args[RF_STRIDED_HIGH], err),
                      .edge = number(results, args[RF_STRIDED_EDGE], err),
                      .size = rf_dtype_size(node->dtype),
                      .width = rf_shape_width(&node->shape),
                      .origin_width = rf_shape_width(&origin->shape)};
    rf_strided_box *whole = &walk->whole;
    for (int i = RF_STRIDED_LOOPS; i < node->arg_count; i += RF_STRIDED_LOOP_ARGS)
        whole->at[whole->loops++] =
            (rf_strided_box_loop){number(results, args[i], err), number(results, args[i + 1], err),
                                  number(results, args[i + 2], err), 1};
    if (!whole->loops) whole->at[whole->loops++] = (rf_strided_box_loop){.count = 1, .to = 1};
    for (int j = whole->loops - 1; j > 0; j--)
        whole->at[j - 1].to = whole->at[j].to * whole->at[j].count;
    if (args[RF_STRIDED_TABLE]->shape.ndim && err->status == RF_OK)
        rf_results_array(results, args[RF_STRIDED_TABLE], &walk->table, err);
    source->row_bytes = rf_node_row_bytes(node);
    if (!source->dataset) return err->status;
    walk->cache_bytes = cache_bytes(p, origin, whole);
    source->layout =
        source->dataset->ops->layout(source->dataset, rf_pool_threads(p->pool), walk->cache_bytes);
    /* So that batches are long enough to give each thread a chunk. */
    int64_t chunk = 1;
    for (int axis = 0; axis < origin->shape.ndim; axis++) chunk *= origin->dataset->chunk[axis];
    source->layout.chunk_rows = RF_MAX(chunk / RF_MAX(walk->width, 1), 1);
    return err->status;
}

/* Elements that all exist, and if they are stored, lie in one segment. */
static void read_inside(const task *t, char *to, int64_t first, int64_t count) {
    const rf_source_state *source = t->source;
    int64_t size = t->walk->size;
    if (t->err->status != RF_OK || !count) return;
    if (source->dataset) {
        rf_moment started = rf_stage_begin();
        rf_read_target target = {source->planned->origin->dataset->leaf, to};
        source->dataset->ops->read_bytes(source->dataset, target, first * size, count * size,
                                         t->walk->cache_bytes, t->err);
        rf_stage_end(RF_STAGE_READ, count * size, started);
        return;
    }
    rf_location from = rf_place_in_host(source->whole);
    if (source->stored) {
        const rf_segment *segment =
            rf_stored_segment(source->stored, first / t->walk->origin_width);
        from = segment->place;
        first -= segment->first * t->walk->origin_width;
    }
    rf_move(t->transfer, rf_place_in_host(to), rf_place_after(from, first * size), count * size,
            t->err);
}

/* Elements before or after those that exist: zeros, or the row at `row` again and again. */
static void read_outside(const task *t, char *to, int64_t first, int64_t count, int64_t row) {
    int64_t size = t->walk->size, edge = t->walk->edge;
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
    const rf_walk *walk = t->walk;
    int64_t end = first + count, low = RF_MIN(RF_MAX(walk->low, first), end);
    int64_t high = RF_MAX(RF_MIN(walk->high, end), low);
    read_outside(t, to, first, low - first, walk->low);
    read_inside(t, to + (low - first) * walk->size, low, high - low);
    read_outside(t, to + (high - first) * walk->size, high, end - high, walk->high - walk->edge);
}

/* Whether the box is one run of elements, in the origin and in the result alike. */
static bool is_run(const rf_strided_box *b) {
    int64_t inner = 1;
    for (int j = b->loops - 1; j >= 0; inner *= b->at[j--].count)
        if (b->at[j].from != inner || b->at[j].to != inner) return false;
    return true;
}

/* Does the errand for a box that lies in `span` elements. A box is packed in its own order. */
static void handle(task *t, rf_strided_box b, int64_t span) {
    int64_t size = t->walk->size, elements = 1;
    bool runs = is_run(&b);
    for (int j = b.loops - 1; j >= 0; elements *= b.at[j--].count) {
        if (t->errand == PACK) b.at[j].to = elements;
        if (t->errand == UNPACK) b.at[j].from = elements;
    }
    int64_t packed = t->packed_bytes;
    t->packed_bytes += elements * size;
    if (t->errand == COUNT || t->err->status != RF_OK) return;
    char *to = t->errand == PACK ? t->packed + packed : t->result + b.to * size;
    if (t->errand == UNPACK) {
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
    const rf_walk *walk = t->walk;
    *reach = INT64_MAX;
    if (!t->source->stored || walk->high <= walk->low) return t->source->stored ? 0 : t->owner;
    int64_t inside = RF_MIN(RF_MAX(element, walk->low), walk->high - 1);
    const rf_segment *segment = rf_stored_segment(t->source->stored, inside / walk->origin_width);
    int64_t end = (segment->first + segment->rows) * walk->origin_width;
    if (end < walk->high) *reach = end - element;
    return segment->owner;
}

/* The box has no picks, and its loops go up the origin, in steps from the longest down. */
static void cut(task *t, rf_strided_box b) {
    for (;;) {
        while (b.loops && b.at[0].count == 1)
            memmove(b.at, b.at + 1, --b.loops * sizeof(rf_strided_box_loop));
        int64_t span = 1, inner = 1, reach;
        bool has_gaps = false;
        for (int j = b.loops - 1; j >= 0; j--) {
            has_gaps |= b.at[j].from - span > SMALL_GAP_BYTES / t->walk->size;
            inner = span;
            span += (b.at[j].count - 1) * b.at[j].from;
        }
        int owner = owner_of(t, b.from, &reach);
        if (!is_run(&b)) reach = RF_MIN(reach, SPAN_BYTES / t->walk->size);
        if (!has_gaps && span <= reach) {
            if (owner == t->owner) handle(t, b, span);
            return;
        }
        int64_t taken = has_gaps || inner > reach ? 1 : (reach - inner) / b.at[0].from + 1;
        cut(t, rf_strided_box_part(b, 0, 0, taken));
        b = rf_strided_box_part(b, 0, taken, b.at[0].count - taken);
    }
}

static void visit(task *t, rf_strided_box b) {
    for (int j = 0; j < b.loops; j++) {
        if (!b.at[j].pick || b.at[j].count == 1) continue;
        for (int64_t i = 0; i < b.at[j].count; i++) visit(t, rf_strided_box_part(b, j, i, 1));
        return;
    }
    const rf_array *table = &t->walk->table;
    if (table->ndim && b.pick >= 0 && b.pick < table->dim[0])
        b.from += ((const int64_t *)table->data)[b.pick];
    cut(t, rf_strided_box_ascending(b));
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
static int64_t run_errand(task *t, errand what, int owner, rf_row_range rows) {
    rf_strided_box b = t->walk->whole;
    int64_t first = rows.first * t->walk->width, count = rows.count * t->walk->width;
    b.to = -first;
    t->errand = what;
    t->owner = owner;
    t->packed_bytes = 0;
    if (count) cover(t, b, 0, first, first + count);
    return t->packed_bytes;
}

static void start_task(task *t, const rf_source_state *source, char *result, rf_transfer *transfer,
                       rf_error *err) {
    t->source = source;
    t->walk = source->walk;
    t->result = result;
    t->transfer = transfer;
    t->err = err;
}

rf_status rf_strided_read(const rf_pipeline *p, const rf_source_state *source, rf_row_range rows,
                          rf_location column, rf_transfer *transfer, rf_error *err) {
    bool staged = p->medium == RF_IN_DEVICE;
    if (staged && rf_source_needs_exchange(p, source)) return err->status;
    task t;
    start_task(&t, source, staged ? transfer->staging : column.memory + column.offset, transfer,
               err);
    run_errand(&t, READ, p->ranks->rank, rows);
    if (!staged || err->status != RF_OK) return err->status;
    return rf_move(transfer, column, rf_place_in_host(t.result), rows.count * source->row_bytes,
                   err);
}

/* What goes out, what comes in, and for a device, where the batch is put together. */
int64_t rf_strided_swapping_bytes(const rf_pipeline *p, const rf_source_state *source) {
    return (2 + (p->medium == RF_IN_DEVICE)) * p->bindings.capacity * source->row_bytes;
}

void rf_strided_exchange(const rf_slot *slot, const rf_source_state *source, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    int me = p->ranks->rank, ranks = p->ranks->count;
    bool staged = p->medium == RF_IN_DEVICE;
    int64_t batch_bytes = p->bindings.capacity * source->row_bytes;
    char *outgoing = p->swapping.data, *incoming = outgoing + batch_bytes;
    rf_row_range mine = rf_source_range(slot, source, me);
    rf_location column = rf_source_place(slot, source);
    task t;
    start_task(&t, source, staged ? incoming + batch_bytes : column.memory + column.offset,
               p->transfers, err);
    if (staged) run_errand(&t, READ, me, mine);
    for (int shift = 1; shift < ranks; shift++) {
        int to = (me + shift) % ranks, from = (me + ranks - shift) % ranks;
        t.packed = outgoing;
        int64_t sent = run_errand(&t, PACK, me, rf_source_range(slot, source, to));
        int64_t received = run_errand(&t, COUNT, from, mine);
        if (!sent && !received) continue;
        rf_moment started = rf_stage_begin();
        rf_ranks_swap(p->ranks, to, outgoing, (size_t)sent, from, incoming, (size_t)received);
        rf_stage_end(RF_STAGE_COLLECTIVE, sent, started);
        t.packed = incoming;
        run_errand(&t, UNPACK, from, mine);
    }
    if (staged && err->status == RF_OK)
        rf_move(p->transfers, column, rf_place_in_host(t.result), mine.count * source->row_bytes,
                err);
}
