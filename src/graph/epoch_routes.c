/* Chooses how the rows of an epoch are brought into its order.
 *
 * Taking rows commutes with work that stays within rows, and passes through filters. So it is
 * pushed down the expression, and ends in one of two ways. A source whose rows are cheap to read
 * one by one is read so. Anything else is streamed: the trainer's own rows are kept, and put in
 * their places by one exchange. That is done at the narrowest arrays. For (image / 255)[mask], the
 * bytes of a compressed image are exchanged, and not the floats; for a contiguous image, only the
 * numbers of the rows that pass the mask are. */
#include "base/source.h"
#include "graph/epoch.h"
#include "graph/intern.h"
#include "graph/move.h"
#include "graph/spans.h"

enum {
    /* One read costs as much as streaming this many bytes through an exchange... */
    READ_BYTES = 384,
    /* ...or this many, if it is a call to a library or to the program. */
    SERIAL_READ_BYTES = 256 << 10,
};
/* Reading rows one by one needs no scratch and starts at once, which is worth this factor. */
#define WORTH_READING_DIRECTLY 1.5

/* A row set that the arrays are made from. Its rows become theirs by passing `mask`, and then the
 * masks of the levels that follow. The last level is their own row set, and has none. */
typedef struct level {
    const rf_rows *rows;
    rf_node *mask;
    const struct level *next;
} level;

typedef struct {
    enum { STREAMS, READS, READS_IN_ORDER, IS_INDEX, PASSES_FILTER, PASSES_WORK } how;
    int64_t streamed_bytes; /* for each row, here and below */
    rf_spans spans;         /* that it reads */
    rf_node *taken;
} route;

typedef struct {
    rf_graph *g;
    const rf_epoch *epoch;
    int64_t own_count;
    const rf_rows *own_rows; /* of the results */
    /* They are a root row set. Otherwise they are a filter of the arrays' rows, in their order. */
    bool are_root;
    rf_map levels, routes;
} router;

static const level *level_of(router *r, level draft) {
    void **slot = rf_map_slot(r->g->arena, &r->levels, &draft, sizeof draft);
    if (!*slot) *slot = rf_arena_copy(r->g->arena, &draft, sizeof draft);
    return *slot;
}

static const level *level_before(router *r, const level *at, const rf_node *filter) {
    return level_of(r, (level){filter->args[1]->shape.rows, filter->args[1], at});
}

static rf_node *row_numbers(rf_graph *g, const rf_rows *rows) {
    rf_shape shape = rf_shape_of(rows, 1, NULL);
    return rf_graph_iota(g, &shape, 0);
}

static rf_node *permuted(const router *r, rf_op direction, rf_node *numbers) {
    rf_graph *g = r->g;
    if (!r->epoch->shuffles) return numbers;
    rf_node *key = rf_graph_const(g, (rf_scalar){.dtype = RF_U64, .u64 = r->epoch->key});
    return rf_graph_cast(
        g, rf_graph_map(g, direction, key, numbers, rf_graph_int(g, r->epoch->rows)), RF_I64);
}

static rf_node *streamed(const router *r, const level *at, rf_node *x) {
    rf_graph *g = r->g;
    for (; at->mask; at = at->next) x = rf_graph_filter(g, x, at->mask);
    rf_node *position = permuted(r, RF_OP_RANDOM_UNPERMUTE, row_numbers(g, at->rows)), *is_own;
    rf_node *own_row = rf_epoch_own_row(g, r->epoch, position, &is_own);
    if (r->own_count < r->epoch->rows) {
        rf_graph_promise_count(g, is_own, rf_graph_int(g, r->own_count));
        x = rf_graph_filter(g, x, is_own);
        own_row = rf_graph_filter(g, own_row, is_own);
    }
    if (!r->epoch->shuffles) return x;
    return rf_graph_slice(g, rf_graph_place(g, x, own_row), r->own_rows, rf_graph_int(g, 0),
                          rf_graph_int(g, 1));
}

/* The rows to take, by their numbers in the level's row set. */
static rf_node *index_at(const router *r, const level *at) {
    if (at->mask || !r->are_root) return streamed(r, at, row_numbers(r->g, at->rows));
    return permuted(r, RF_OP_RANDOM_PERMUTE,
                    rf_epoch_position(r->g, r->epoch, row_numbers(r->g, r->own_rows)));
}

/* The fields of a record are read together. */
static double joint_row_bytes(const rf_graph *g, const rf_array_source *handle) {
    double bytes = 0;
    for (int i = 0; i < g->nodes.count; i++)
        if (g->nodes.at[i]->kind == RF_NODE_SOURCE && g->nodes.at[i]->dataset->handle == handle)
            bytes += (double)rf_node_row_bytes(g->nodes.at[i]);
    return bytes;
}

/* Whether reading the trainer's spans costs little more than streaming `all` of them. */
static bool is_cheap_to_read(const router *r, rf_spans spans, int64_t all) {
    const rf_array_source *source = spans.source->dataset->handle;
    if (source->in_memory) return spans.rows == 1 || !source->in_memory->on_device;
    /* A GPU would take the rows of a persisted array with a transfer each. */
    if (source->stored && (spans.rows > 1 || source->gpu_number)) return false;
    rf_source_layout layout = source->ops->layout(source, 1, 0);
    double row_bytes = joint_row_bytes(r->g, source);
    int64_t rows_read = spans.rows + (layout.route == RF_READ_DIRECT ? 0 : layout.chunk_rows - 1);
    double least = layout.route == RF_READ_SERIAL ? SERIAL_READ_BYTES
                                                  : READ_BYTES * (double)(layout.row_cuts + 1);
    return (double)r->own_count * RF_MAX((double)rows_read * row_bytes, least) <=
           WORTH_READING_DIRECTLY * (double)all * (double)spans.rows * row_bytes;
}

/* A check is left out, since it must see every row. */
static bool stays_within_rows(const rf_node *x) {
    if (rf_node_is_fetched(x) || x->kind == RF_NODE_CHECK || rf_node_scans(x) ||
        x->kind == RF_NODE_GATHER)
        return false;
    for (int i = 0; i < x->arg_count; i++)
        if (rf_node_streams(x, i) && x->args[i]->shape.rows != x->shape.rows) return false;
    return true;
}

static route *route_of(router *r, const level *at, rf_node *x);

static int64_t bytes_below(router *r, const level *at, const rf_node *x) {
    int64_t bytes = 0;
    for (int i = 0; i < x->arg_count; i++)
        if (rf_node_streams(x, i) && (!i || x->args[i] != x->args[i - 1]))
            bytes += route_of(r, at, x->args[i])->streamed_bytes;
    return bytes;
}

static route choose_route(router *r, const level *at, rf_node *x) {
    rf_spans spans;
    if (!rf_node_row_bytes(x) || (x->kind == RF_NODE_IOTA && !x->axis))
        return (route){.how = IS_INDEX};
    bool has_spans = rf_graph_spans_of(r->g, x, &spans);
    if (has_spans && !r->epoch->shuffles && x->kind != RF_NODE_STRIDED && spans.step > 0)
        return (route){.how = READS_IN_ORDER};
    if (has_spans && is_cheap_to_read(r, spans, RF_MAX(rf_rows_at_most(at->rows), r->epoch->rows)))
        return (route){READS, .spans = spans};
    if (x->kind == RF_NODE_FILTER)
        return (route){PASSES_FILTER,
                       .streamed_bytes =
                           route_of(r, level_before(r, at, x), x->args[0])->streamed_bytes};
    if (stays_within_rows(x) && bytes_below(r, at, x) < rf_node_row_bytes(x))
        return (route){PASSES_WORK, .streamed_bytes = bytes_below(r, at, x)};
    return (route){STREAMS, .streamed_bytes = rf_node_row_bytes(x)};
}

static route *route_of(router *r, const level *at, rf_node *x) {
    const void *name[] = {at, x};
    void **slot = rf_map_slot(r->g->arena, &r->routes, name, sizeof name);
    if (*slot) return *slot;
    route chosen = choose_route(r, at, x);
    return *slot = rf_arena_copy(r->g->arena, &chosen, sizeof chosen);
}

static rf_node *take(router *r, const level *at, rf_node *x);

static rf_node *take_operands(router *r, const level *at, const rf_node *x) {
    rf_node draft = *x;
    draft.shape = rf_shape_of(r->own_rows, x->shape.ndim, x->shape.dim);
    draft.args = RF_NEW(r->g->arena, rf_node *, x->arg_count);
    for (int i = 0; i < x->arg_count; i++)
        draft.args[i] = rf_node_streams(x, i) ? take(r, at, x->args[i]) : x->args[i];
    r->g->at = x->check_message.at;
    return rf_graph_intern(r->g, draft);
}

static rf_node *follow(router *r, const level *at, rf_node *x, const route *way) {
    rf_graph *g = r->g;
    rf_shape shape = rf_shape_of(r->own_rows, x->shape.ndim, x->shape.dim);
    switch (way->how) {
    case READS: return rf_graph_read_spans(g, x, way->spans, index_at(r, at));
    case READS_IN_ORDER: return rf_graph_gather_ascending(g, x, index_at(r, at));
    case IS_INDEX: return rf_graph_cast(g, rf_graph_spread(g, index_at(r, at), &shape), x->dtype);
    case PASSES_FILTER: return take(r, level_before(r, at, x), x->args[0]);
    case PASSES_WORK: return take_operands(r, at, x);
    case STREAMS: break;
    }
    return streamed(r, at, x);
}

static rf_node *take(router *r, const level *at, rf_node *x) {
    route *way = route_of(r, at, x);
    if (!way->taken) way->taken = follow(r, at, x, way);
    return way->taken;
}

/* Whether the array can be taken with no pass over rows that are not. */
static bool is_only_read(router *r, rf_node *x) {
    return x->addressable &&
           !route_of(r, level_of(r, (level){.rows = x->shape.rows}), x)->streamed_bytes;
}

void rf_graph_take_epoch(rf_graph *g, const rf_epoch *epoch, rf_node **arrays, int count) {
    router r = {g, epoch, .own_count = rf_epoch_own_rows(epoch)};
    if (!epoch->shuffles && r.own_count == epoch->rows) return;
    bool are_addressable = true, are_only_read = true;
    for (int i = 0; !epoch->shuffles && i < count; i++) {
        are_addressable &= arrays[i]->addressable;
        are_only_read &= is_only_read(&r, arrays[i]);
    }
    bool slices = !epoch->shuffles && epoch->world == 1 && are_addressable;
    r.are_root = epoch->shuffles || are_only_read || slices;
    r.own_rows =
        r.are_root ? rf_graph_rows(g, rf_graph_int(g, r.own_count))
                   : index_at(&r, level_of(&r, (level){.rows = arrays[0]->shape.rows}))->shape.rows;
    for (int i = 0; i < count; i++)
        arrays[i] =
            slices ? rf_graph_slice(g, arrays[i], r.own_rows,
                                    rf_graph_int(g, epoch->start * epoch->size), rf_graph_int(g, 1))
                   : take(&r, level_of(&r, (level){.rows = arrays[i]->shape.rows}), arrays[i]);
}
