#include "graph/chunking.h"

#include "graph/move.h"

#include <stdlib.h>

enum {
    LARGEST_SMALL_STRIP = 32 << 20,
    /* What is repeated so often costs little, in whatever order it is read. */
    NEGLIGIBLE_REPEATS = 8,
    MOST_CHUNKS_IN_COMMON = 4,
};

static const rf_chunking anywhere;

/* Where an axis of one array runs in another. */
typedef struct {
    int axis;
    int64_t step;
} direction;

static void **slot_of(rf_graph *g, rf_map *map, const rf_node *x) {
    return rf_map_slot(g->arena, map, &x->id, sizeof x->id);
}

static double chunks_along(const rf_chunking *c, int axis, int64_t length) {
    return c->chunk[axis] ? (double)rf_ceil_div(c->phase[axis] + length, c->chunk[axis]) : 1;
}

double rf_slab_bytes(const rf_chunking *c, const rf_shape *shape) {
    double bytes = c->bytes;
    for (int axis = 1; axis < shape->ndim; axis++) bytes *= chunks_along(c, axis, shape->dim[axis]);
    return bytes;
}

double rf_strip_bytes(const rf_chunking *c, const rf_shape *shape) {
    int64_t rows = rf_rows_at_most(shape->rows);
    return rows == RF_UNKNOWN ? __builtin_inf() : c->bytes * chunks_along(c, 0, rows);
}

bool rf_strip_is_small(const rf_graph *g, const rf_chunking *c, const rf_shape *shape) {
    double small = (double)RF_MIN(g->broadcast_threshold / 2, LARGEST_SMALL_STRIP);
    return rf_strip_bytes(c, shape) <= RF_MAX(c->bytes, small);
}

static rf_chunking in_rows(const rf_graph *g, const rf_node *x) {
    if (rf_graph_fits(g, x)) return anywhere;
    rf_chunking c = {.chunk = {1}};
    for (int axis = 1; axis < x->shape.ndim; axis++) c.chunk[axis] = x->shape.dim[axis];
    return c;
}

static rf_chunking of_dataset(const rf_graph *g, const rf_node *x) {
    const int64_t *chunk = rf_dataset_chunk(x->dataset);
    if (!chunk) return in_rows(g, x);
    rf_chunking c = {.bytes = rf_dtype_size(x->dtype), .dataset = x};
    for (int axis = 0; axis < x->shape.ndim; axis++)
        c.bytes *= (double)(c.chunk[axis] = chunk[axis]);
    return c;
}

static rf_chunking of_tiles(const rf_graph *g, const rf_node *x, const rf_tiled *t) {
    if (rf_graph_fits(g, x)) return anywhere;
    rf_chunking c = {.chunk = {t->height}, .is_tiled = true, .strips = t->strips};
    c.bytes = (double)t->height * rf_dtype_size(x->dtype);
    for (int axis = 1; axis < x->shape.ndim; axis++)
        c.bytes *= (double)(c.chunk[axis] = t->tile[axis] ? t->tile[axis] : x->shape.dim[axis]);
    return c;
}

/* Of x, which starts at `starts` in an array with the chunking `of`. */
static rf_chunking seen_along(const rf_node *x, const rf_chunking *of, const direction *directions,
                              const int64_t *starts) {
    rf_chunking c = *of;
    int64_t repeats = directions[0].step ? 1 : NEGLIGIBLE_REPEATS;
    memset(c.chunk, 0, sizeof c.chunk);
    memset(c.phase, 0, sizeof c.phase);
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        direction d = directions[axis];
        int64_t chunk = of->chunk[d.axis];
        if (axis && !d.step) repeats = RF_MIN(repeats * x->shape.dim[axis], NEGLIGIBLE_REPEATS);
        if (!d.step || !chunk) continue;
        c.chunk[axis] = rf_ceil_div(chunk, llabs(d.step));
        if (d.step == 1 && starts[d.axis] >= 0)
            c.phase[axis] = (of->phase[d.axis] + starts[d.axis]) % chunk;
    }
    if (repeats < NEGLIGIBLE_REPEATS) return c;
    return (rf_chunking){.is_checked = of->is_checked && of->bytes > 0};
}

static int64_t known_or(const rf_node *term, int64_t otherwise) {
    return !term ? 0 : term->kind == RF_NODE_CONST ? term->value.i64 : otherwise;
}

static rf_chunking of_view(rf_graph *g, const rf_node *x) {
    direction directions[RF_MAX_DIMS] = {{0, 1}};
    for (int axis = 1; axis < x->args[0]->shape.ndim; axis++)
        if (x->view->step[axis])
            directions[x->view->from[axis]] = (direction){axis, x->view->step[axis]};
    return seen_along(x, rf_chunking_under(g, x->args[0]), directions, x->view->start);
}

static rf_chunking of_slice(rf_graph *g, const rf_node *x) {
    direction directions[RF_MAX_DIMS] = {{0, known_or(x->args[2], 1)}};
    for (int axis = 1; axis < x->shape.ndim; axis++) directions[axis] = (direction){axis, 1};
    int64_t starts[RF_MAX_DIMS] = {known_or(x->args[1], 0)};
    return seen_along(x, rf_chunking_under(g, x->args[0]), directions, starts);
}

static rf_chunking of_strided(rf_graph *g, const rf_node *x) {
    const rf_node *origin = x->args[RF_STRIDED_ORIGIN];
    rf_node *offsets[RF_MAX_DIMS], *picks[RF_MAX_DIMS];
    if (!rf_strided_steps(g, x, offsets, picks)) return in_rows(g, x);
    if (!offsets[0] && !picks[0]) return anywhere;
    if (origin->kind != RF_NODE_SOURCE) return in_rows(g, x);
    direction directions[RF_MAX_DIMS] = {{0}};
    int64_t starts[RF_MAX_DIMS] = {0}, stride = 1;
    int64_t start = RF_MAX(known_or(x->args[RF_STRIDED_START], 0), 0);
    for (int of = origin->shape.ndim - 1; of >= 0; stride *= origin->shape.dim[of--]) {
        starts[of] = of ? start / stride % origin->shape.dim[of] : start / stride;
        for (int axis = 0; axis < x->shape.ndim; axis++) {
            int64_t step = known_or(offsets[axis], rf_shape_width(&origin->shape));
            if (llabs(step) >= stride) directions[axis] = (direction){of, step / stride};
        }
    }
    for (int axis = 0; axis < x->shape.ndim; axis++)
        if (picks[axis]) directions[axis] = (direction){0, 1};
    rf_chunking c = seen_along(x, rf_chunking_under(g, origin), directions, starts);
    c.is_picked = picks[0];
    return c;
}

static rf_chunking of_taken(rf_graph *g, const rf_node *x, const rf_derivation *d) {
    const rf_chunking *of = rf_chunking_under(g, d->whole);
    if (!of->bytes && rf_graph_fits(g, d->whole)) return anywhere;
    if (!d->ascends && !of->is_tiled && !rf_strip_is_small(g, of, &d->whole->shape))
        return in_rows(g, x);
    direction directions[RF_MAX_DIMS] = {{0}};
    for (int of_whole = 0; of_whole < d->whole->shape.ndim; of_whole++)
        for (int axis = 0; axis < x->shape.ndim; axis++)
            if (d->map.index[of_whole].step[axis]) directions[axis] = (direction){of_whole, 1};
    rf_chunking c = seen_along(x, of, directions, (int64_t[RF_MAX_DIMS]){0});
    c.is_picked = true;
    if (of->is_tiled) c.chunk[0] = 0; /* the store gives its rows in any order */
    return c;
}

/* A length that is whole chunks of both, unless that is far longer than either. */
static int64_t in_common(int64_t a, int64_t b) {
    int64_t longer = RF_MAX(a, b), shorter = RF_MIN(a, b);
    for (int times = 1; shorter && times <= MOST_CHUNKS_IN_COMMON; times++)
        if (times * longer % shorter == 0) return times * longer;
    return longer;
}

/* Of x, which is made of two arrays of its shape. */
static rf_chunking joined(const rf_graph *g, const rf_node *x, const rf_chunking *a,
                          const rf_chunking *b) {
    rf_chunking c = a->bytes >= b->bytes ? *a : *b;
    double bytes[] = {a->bytes, b->bytes};
    for (int axis = 1; axis < x->shape.ndim; axis++) {
        int64_t length = x->shape.dim[axis];
        int64_t own[] = {RF_MIN(a->chunk[axis], length), RF_MIN(b->chunk[axis], length)};
        int64_t common = RF_MIN(in_common(own[0], own[1]), length);
        if (common != RF_MIN(c.chunk[axis], length)) c.chunk[axis] = common, c.phase[axis] = 0;
        for (int i = 0; i < 2; i++)
            if (own[i]) bytes[i] *= (double)rf_ceil_div(common, own[i]);
    }
    double most = RF_MAX(c.bytes, (double)g->broadcast_threshold);
    c.bytes = RF_MAX(bytes[0], bytes[1]);
    if (c.bytes > most) return in_rows(g, x);
    c.chunk[0] = RF_MAX(a->chunk[0], b->chunk[0]);
    c.is_picked = a->is_picked || b->is_picked;
    c.is_checked = a->is_checked || b->is_checked;
    c.is_tiled = a->is_tiled || b->is_tiled;
    /* Strips with more room around them may serve the other too. */
    bool takes_b = !a->strips || (b->strips && b->strips->trail > a->strips->trail);
    c.strips = takes_b ? b->strips : a->strips;
    return c;
}

static rf_chunking of_operands(rf_graph *g, const rf_node *x) {
    rf_chunking c = anywhere;
    for (int i = 0; i < x->arg_count; i++)
        if (x->kind == RF_NODE_CONCAT_ROWS ? i % 2 == 0 : rf_node_streams(x, i))
            c = joined(g, x, &c, rf_chunking_under(g, x->args[i]));
    c.is_checked |= x->kind == RF_NODE_CHECK;
    return c;
}

static rf_chunking find(rf_graph *g, const rf_node *x) {
    const rf_derivation *d = rf_derivation_of(g, x);
    if (d) return d->tiled ? of_tiles(g, x, d->tiled) : of_taken(g, x, d);
    switch (x->kind) {
    case RF_NODE_IOTA:
    case RF_NODE_FULL: return anywhere;
    case RF_NODE_SOURCE: return of_dataset(g, x);
    case RF_NODE_VIEW: return of_view(g, x);
    case RF_NODE_SLICE: return of_slice(g, x);
    case RF_NODE_STRIDED: return of_strided(g, x);
    case RF_NODE_CONCAT_ROWS:
        return x->arg_count <= 2 * RF_MOST_CHOSEN_PARTS ? of_operands(g, x) : in_rows(g, x);
    case RF_NODE_MAP:
    case RF_NODE_LOOKUP:
    case RF_NODE_SEARCH:
    case RF_NODE_CHECK: return of_operands(g, x);
    default: return in_rows(g, x);
    }
}

const rf_chunking *rf_chunking_under(rf_graph *g, const rf_node *x) {
    if (x->shape.ndim < 2 || !rf_shape_width(&x->shape)) return &anywhere;
    void **slot = slot_of(g, &g->chunkings, x);
    if (!*slot) {
        rf_chunking c = find(g, x);
        bool is_anywhere = !c.bytes && !c.is_picked && !c.is_checked && !c.is_tiled &&
                           !memcmp(c.chunk, anywhere.chunk, sizeof c.chunk);
        *slot = is_anywhere ? (void *)&anywhere : rf_arena_copy(g->arena, &c, sizeof c);
    }
    return *slot;
}

void rf_chunking_forget(rf_graph *g, const rf_node *x) {
    *slot_of(g, &g->chunkings, x) = (void *)&anywhere;
}

const rf_derivation *rf_derivation_of(rf_graph *g, const rf_node *x) {
    return rf_map_find(&g->derivations, &x->id, sizeof x->id);
}

rf_node *rf_note_derivation(rf_graph *g, rf_node *x, const rf_derivation *derivation) {
    void **slot = slot_of(g, &g->derivations, x);
    bool is_circular = derivation->whole && derivation->whole->id >= x->id;
    if (!*slot && !is_circular) *slot = rf_arena_copy(g->arena, derivation, sizeof *derivation);
    return x;
}
