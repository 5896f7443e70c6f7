/* Row sets, and the nodes that move an array from one to another. */
#include "graph/chunking.h"
#include "graph/reordering.h"
#include "graph/wide.h"

#include <assert.h>

static const rf_rows *intern_rows(rf_graph *g, rf_rows draft) {
    int64_t key[] = {draft.length->id, draft.parent ? draft.parent->id : -1, draft.factor};
    void **slot = rf_map_slot(g->arena, &g->row_sets, key, sizeof key);
    if (!*slot) {
        draft.id = g->row_set_count++;
        draft.depth = draft.parent ? draft.parent->depth + 1 : 0;
        *slot = rf_arena_copy(g->arena, &draft, sizeof draft);
    }
    return *slot;
}

/* The 1-D mask whose true rows `length` counts, or NULL. */
static rf_node *counted_mask(const rf_graph *g, const rf_node *length) {
    if (rf_graph_promised(g, length)) return rf_graph_promised(g, length);
    const rf_node *accumulator = rf_node_counting_accumulator(length);
    return accumulator && rf_accumulator_counts_mask(accumulator)
               ? accumulator->args[RF_ACCUMULATOR_TERMS]
               : NULL;
}

const rf_rows *rf_graph_rows(rf_graph *g, rf_node *length) {
    assert(length->dtype == RF_I64 && !length->shape.ndim);
    rf_node *mask = counted_mask(g, length);
    return intern_rows(
        g, (rf_rows){.length = length, .parent = mask ? mask->shape.rows : NULL, .mask = mask});
}

/* A length names its row set, so each mask needs a node of its own, which `axis` tells apart. */
void rf_graph_promise_count(rf_graph *g, rf_node *mask, rf_node *count) {
    if (rf_graph_promised(g, mask)) return;
    rf_node *length = rf_graph_intern(g, (rf_node){.kind = RF_NODE_MAP,
                                                   .dtype = RF_I64,
                                                   .op = RF_OP_MAXIMUM,
                                                   .op_type = RF_I64,
                                                   .axis = mask->id,
                                                   RF_OPERANDS(count, count)});
    *rf_map_slot(g->arena, &g->promises, &mask->id, sizeof mask->id) = length;
    *rf_map_slot(g->arena, &g->promises, &length->id, sizeof length->id) = mask;
}

const rf_rows *rf_graph_finer_rows(rf_graph *g, const rf_rows *parent, int64_t factor) {
    rf_node *length = rf_graph_map(g, RF_OP_MUL, parent->length, rf_graph_int(g, factor), NULL);
    return intern_rows(g, (rf_rows){.length = length, .parent = parent, .factor = factor});
}

rf_shape rf_shape_of(const rf_rows *rows, int ndim, const int64_t *dim) {
    assert(ndim <= RF_MAX_DIMS);
    rf_shape shape = {.ndim = ndim};
    if (!ndim) return shape;
    shape.rows = rows;
    shape.dim[0] = rows->length->kind == RF_NODE_CONST ? rows->length->value.i64 : RF_UNKNOWN;
    for (int axis = 1; axis < ndim; axis++) shape.dim[axis] = dim[axis];
    return shape;
}

rf_shape rf_graph_known_shape(rf_graph *g, int ndim, const int64_t *dim) {
    return rf_shape_of(ndim ? rf_graph_rows(g, rf_graph_int(g, dim[0])) : NULL, ndim, dim);
}

bool rf_shape_equal(const rf_shape *a, const rf_shape *b) {
    return a->rows == b->rows && a->ndim == b->ndim && !memcmp(a->dim, b->dim, sizeof a->dim);
}

static rf_shape shape_on(const rf_rows *rows, const rf_node *x) {
    return rf_shape_of(rows, x->shape.ndim, x->shape.dim);
}

rf_node *rf_graph_fetch(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start,
                        rf_node *step) {
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_SLICE,
                                        .dtype = x->dtype,
                                        .shape = shape_on(rows, x),
                                        RF_OPERANDS(x, start, step)});
}

/* x, computed only once `scalar` has passed its checks. */
static rf_node *after(rf_graph *g, rf_node *scalar, rf_node *x) {
    rf_node *always = rf_graph_map(g, RF_OP_EQ, scalar, scalar, NULL);
    return always->kind == RF_NODE_CONST ? x : rf_graph_map(g, RF_OP_WHERE, always, x, x);
}

/* Slices the operands instead, so that only the wanted rows are ever read or generated. */
static rf_node *push_slice(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start,
                           rf_node *step) {
    rf_node draft = *x;
    draft.shape = shape_on(rows, x);
    draft.args = RF_NEW(g->arena, rf_node *, x->arg_count);
    for (int i = 0; i < x->arg_count; i++)
        draft.args[i] =
            rf_node_streams(x, i) ? rf_graph_slice(g, x->args[i], rows, start, step) : x->args[i];
    rf_node *sliced = rf_graph_intern(g, draft);
    if (x->kind == RF_NODE_IOTA && x->axis == 0) return rf_graph_scale(g, sliced, step, start);
    if (x->kind == RF_NODE_IOTA || x->kind == RF_NODE_FULL)
        return after(g, start, after(g, step, sliced));
    return sliced;
}

static rf_node *slice(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start, rf_node *step) {
    assert(x->shape.ndim && start->dtype == RF_I64 && step->dtype == RF_I64);
    if (rows == x->shape.rows && rf_node_is_int(start, 0) && rf_node_is_int(step, 1)) return x;
    if (x->kind == RF_NODE_SLICE)
        return rf_graph_fetch(g, x->args[0], rows, rf_graph_scale(g, start, x->args[2], x->args[1]),
                              rf_graph_map(g, RF_OP_MUL, step, x->args[2], NULL));
    if (x->kind == RF_NODE_MERGE && rf_node_is_int(step, 1))
        return rf_graph_merged(g, x->args[0], rows, rf_graph_scale(g, start, step, x->args[1]));
    rf_node *rearranged = rf_tiled_slice(g, x, rows, start, step);
    if (!rearranged && rf_node_rereads(x))
        rearranged = rf_graph_slice_layout(g, x, rows, start, step);
    if (rearranged) return rearranged;
    bool would_descend =
        x->kind == RF_NODE_GATHER && (step->kind != RF_NODE_CONST || step->value.i64 < 0);
    if (rf_node_is_fetched(x) || !x->addressable || would_descend)
        return rf_graph_fetch(g, x, rows, start, step);

    int key[] = {x->id, rows->id, start->id, step->id};
    void **slot = rf_map_slot(g->arena, &g->sliced, key, sizeof key);
    if (!*slot) *slot = push_slice(g, x, rows, start, step);
    return *slot;
}

rf_node *rf_graph_slice(rf_graph *g, rf_node *x, const rf_rows *rows, rf_node *start,
                        rf_node *step) {
    return rf_graph_note_origin(g, slice(g, x, rows, start, step), x, start, step);
}

rf_node *rf_graph_kept(rf_graph *g, rf_node *x) {
    return rf_graph_fetch(g, x, x->shape.rows, rf_graph_int(g, 0), rf_graph_int(g, 1));
}

rf_node *rf_graph_stored(rf_graph *g, rf_node *x) {
    return !x->shape.ndim || rf_node_is_fetched(x) ? x : rf_graph_kept(g, x);
}

static rf_node *kept_rows(rf_graph *g, rf_node *mask) {
    return rf_graph_filter(g, rf_graph_iota(g, &mask->shape, 0), mask);
}

static rf_node *filter(rf_graph *g, rf_node *x, rf_node *mask) {
    assert(mask->dtype == RF_BOOL && mask->shape.ndim == 1 && mask->shape.rows == x->shape.rows);
    if (rf_node_is_wide(x)) return rf_wide_take(g, x, kept_rows(g, mask));
    rf_shape shape = shape_on(rf_graph_rows(g, rf_graph_count(g, mask)), x);
    rf_node *kept = rf_graph_intern(
        g,
        (rf_node){.kind = RF_NODE_FILTER, .dtype = x->dtype, .shape = shape, RF_OPERANDS(x, mask)});
    bool has_chunks = rf_graph_edition(g) >= 3 && rf_chunking_under(g, x)->bytes > 0;
    return has_chunks ? rf_strips_note_take(g, kept, x, kept_rows(g, mask), true) : kept;
}

rf_node *rf_graph_filter(rf_graph *g, rf_node *x, rf_node *mask) {
    return rf_graph_note_origin(g, filter(g, x, mask), x, mask, NULL);
}
