/* Reductions across rows. Statistics of the same array share their accumulators. */
#include "graph/accumulators.h"
#include "graph/chunking.h"
#include "graph/layout.h"
#include "graph/wide.h"

#include <assert.h>
#include <math.h>

static void **record_of(rf_graph *g, const rf_node *finish) {
    return rf_map_slot(g->arena, &g->reductions, &finish->id, sizeof finish->id);
}

const rf_reduction *rf_graph_reduction_of(rf_graph *g, const rf_node *finish) {
    const rf_reduction *restated = rf_strips_restated_sum(g, finish);
    return !restated && finish->kind == RF_NODE_FINISH ? *record_of(g, finish) : restated;
}

static const rf_reduction *continued(rf_graph *g, const rf_reduction *r) {
    const rf_reduction *earlier = r->initial ? rf_graph_reduction_of(g, r->initial) : NULL;
    return earlier && earlier->what == RF_SUM && !earlier->unordered &&
                   earlier->x->shape.rows == r->x->shape.rows &&
                   rf_shape_equal(&earlier->shape, &r->shape)
               ? earlier
               : NULL;
}

/* One accumulator takes one dtype: that of all the terms, or else the widest of the result's kind.
 */
static void unify_terms(rf_graph *g, rf_chain chain, rf_dtype result) {
    rf_node **initial = &chain.links[0].initial;
    rf_dtype dtype = *initial ? (*initial)->dtype : chain.links[0].x->dtype;
    bool mixed = false;
    for (int i = 0; i < chain.count; i++) mixed |= chain.links[i].x->dtype != dtype;
    if (mixed || (*initial && !rf_dtype_is_float(dtype)))
        dtype = rf_dtype_is_float(result) ? RF_F64 : rf_dtype_is_signed(result) ? RF_I64 : RF_U64;
    if (*initial && dtype == RF_F16) dtype = RF_F32;
    if (*initial) *initial = rf_graph_cast(g, *initial, dtype);
    for (int i = 0; i < chain.count; i++)
        chain.links[i].x = rf_graph_cast(g, chain.links[i].x, dtype);
}

/* All of a reduction's accumulators are filled in one pass, so arrays that no pass could stream
 * together meet in the store. */
static void meet(rf_graph *g, rf_chain chain) {
    int shallowest = 0, depth = chain.links[0].x->shape.rows->depth, deepest = depth;
    for (int storing = 0; storing < 2; storing++)
        for (rf_reduction *r = chain.links; r < chain.links + chain.count; r++) {
            rf_node **arrays[] = {&r->x, &r->key, &r->where};
            for (int i = 0; i < 3; i++) {
                rf_node *x = *arrays[i];
                if (!x) continue;
                shallowest = RF_MAX(shallowest, x->shallowest_root);
                deepest = RF_MIN(deepest, x->deepest_root);
                if (storing && shallowest > deepest && x->deepest_root < depth)
                    *arrays[i] = rf_graph_stored(g, x);
            }
        }
}

static rf_chain chain_of(rf_graph *g, const rf_reduction *last) {
    rf_chain chain = {0};
    for (const rf_reduction *r = last; r; r = continued(g, r)) chain.count++;
    chain.links = RF_NEW(g->arena, rf_reduction, chain.count);
    int at = chain.count;
    for (const rf_reduction *r = last; r; r = continued(g, r)) {
        chain.links[--at] = *r;
        chain.links[at].dtype = last->dtype;
        chain.links[at].keys_ascend &= chain.count == 1;
        if (at) chain.links[at].initial = NULL;
    }
    unify_terms(g, chain, last->dtype);
    meet(g, chain);
    return chain;
}

static rf_reduction counting(rf_graph *g, const rf_reduction *r) {
    rf_node *yes = rf_graph_const(g, (rf_scalar){.dtype = RF_BOOL, .b8 = true});
    return (rf_reduction){.what = RF_SUM,
                          .x = r->where ? r->where : rf_graph_full(g, &r->x->shape, yes),
                          .dtype = RF_I64,
                          .kept = r->kept,
                          .key = r->key,
                          .keys_ascend = r->keys_ascend,
                          .floors = r->floors,
                          .shape = r->shape};
}

rf_node *rf_reduction_aggregate(rf_graph *g, const rf_reduction *r, rf_node **operands) {
    operands[RF_AGGREGATE_CELLS] = rf_reduction_cells(g, r);
    return rf_graph_intern(g,
                           (rf_node){.kind = RF_NODE_AGGREGATE,
                                     .dtype = r->dtype,
                                     .shape = r->x->shape,
                                     .statistic = r->what,
                                     .axes = r->kept,
                                     .data = rf_graph_share(g, r->shape.dim, sizeof r->shape.dim),
                                     .value.i64 = r->shape.ndim ? r->shape.rows->id : -1,
                                     .args = operands,
                                     .arg_count = RF_AGGREGATE_OPERANDS});
}

rf_node *rf_reduction_finish(rf_graph *g, const rf_reduction *r, rf_node *aggregate) {
    rf_node *result = rf_graph_intern(g, (rf_node){.kind = RF_NODE_FINISH,
                                                   .dtype = r->dtype,
                                                   .shape = r->shape,
                                                   .statistic = r->what,
                                                   RF_OPERANDS(aggregate)});
    aggregate->result = result;
    return result;
}

static rf_node *accumulate(rf_graph *g, rf_chain chain) {
    bool surveys = rf_chain_wants_survey(g, chain);
    rf_chain surveyed = chain;
    rf_reduction sorted;
    if (rf_chain_wants_sorting(g, chain)) {
        sorted = rf_chain_sorted(g, &surveyed);
        chain = (rf_chain){&sorted, 1};
        meet(g, chain);
    }
    if (!surveys) surveyed.count = 0;
    rf_reduction unordered = {.x = chain.links->unordered};
    if (surveys && unordered.x && !chain.links->initial && surveyed.count == 1)
        surveyed = (rf_chain){&unordered, 1};
    const rf_reduction *r = chain.links;
    bool spreads = rf_is_spread(r->what);
    rf_node *operands[RF_AGGREGATE_OPERANDS];
    for (int i = 0; i < RF_AGGREGATE_OPERANDS; i++) operands[i] = rf_graph_int(g, 0);
    operands[RF_AGGREGATE_SUMS] = rf_chain_accumulator(g, chain, false, surveyed);
    if (spreads) operands[RF_AGGREGATE_SQUARES] = rf_chain_accumulator(g, chain, true, surveyed);
    if (r->what >= RF_MEAN && (r->key || r->where)) {
        rf_reduction count = counting(g, r);
        operands[RF_AGGREGATE_COUNTS] =
            rf_chain_accumulator(g, (rf_chain){&count, 1}, false, surveyed);
    }
    if (r->key && r->keys_ascend) operands[RF_AGGREGATE_GROUPS] = r->floors ? r->floors : r->key;
    if (r->initial) operands[RF_AGGREGATE_EXTRA] = r->initial;
    if (spreads && r->ddof) operands[RF_AGGREGATE_EXTRA] = r->ddof;
    return rf_reduction_aggregate(g, r, operands);
}

rf_node *rf_reduction_result(rf_graph *g, const rf_reduction *r) {
    if (rf_node_is_wide(r->x)) return rf_wide_reduce(g, r);
    rf_node *result = rf_reduction_finish(g, r, accumulate(g, chain_of(g, r)));
    void **record = record_of(g, result);
    if (!*record) *record = rf_arena_copy(g->arena, r, sizeof *r);
    return result;
}

/* Sums that go on from one another stay on their own rows, which they must share. */
static rf_node *finish(rf_graph *g, const rf_reduction *r) {
    if (!r->initial || !rf_graph_reduction_of(g, r->initial)) {
        rf_node *in_strips = rf_strips_reduce(g, r);
        return in_strips ? in_strips : rf_reduction_result(g, r);
    }
    rf_reduction later = *r;
    const rf_reduction *restated = rf_strips_restated_sum(g, r->initial);
    if (restated) later.initial = rf_reduction_result(g, restated);
    return rf_reduction_result(g, &later);
}

static rf_node *extreme(rf_graph *g, const rf_reduction *r) {
    rf_reduction of_keys = *r;
    of_keys.what = RF_MAX;
    of_keys.dtype = RF_U64;
    of_keys.x = rf_graph_to_key(g, r->what, r->x);
    rf_node *key = finish(g, &of_keys);
    if (rf_dtype_is_float(r->x->dtype)) { /* whose key 0 is no number's */
        rf_scalar beaten = {.dtype = RF_F64, .f64 = r->what == RF_MIN ? INFINITY : -INFINITY};
        rf_node *least = rf_graph_cast(g, rf_graph_const(g, beaten), r->x->dtype);
        key = rf_graph_map(g, RF_OP_MAXIMUM, key, rf_graph_to_key(g, r->what, least), NULL);
    }
    return rf_graph_from_key(g, r->what, key, r->x->dtype);
}

/* The count of a mask names a row set, and so must stay as it is. */
static bool is_large_total(const rf_reduction *r) {
    const rf_shape *shape = &r->x->shape;
    return !r->kept && !r->key && !r->where && !r->initial && r->x->dtype != RF_BOOL &&
           shape->dim[0] > RF_WIDEST_ROW / RF_MAX(rf_shape_width(shape), 1);
}

rf_node *rf_graph_reduce(rf_graph *g, const rf_reduction *r) {
    assert(r->x->shape.ndim && (!r->initial || r->what == RF_SUM));
    assert(!r->key || (r->key->dtype == RF_I64 && r->key->shape.rows == r->x->shape.rows));
    rf_reduction total = *r;
    if (is_large_total(r)) total.x = rf_graph_ungroup(g, r->x);
    r = &total;
    if (rf_node_is_wide(r->x) && !rf_has_tall_chunks(g, r->x)) return rf_wide_reduce(g, r);
    if (r->what == RF_MIN || r->what == RF_MAX) return extreme(g, r);
    assert(rf_dtype_is_float(r->dtype) ||
           (r->what == RF_SUM && !rf_dtype_is_float(r->x->dtype) && r->dtype != RF_BOOL));
    return finish(g, r);
}

rf_node *rf_graph_terms(rf_graph *g, const rf_reduction *r) {
    if (r->key || r->where) {
        rf_reduction count = counting(g, r);
        return finish(g, &count);
    }
    int64_t from_each_row = rf_shape_extent(&r->x->shape, ~r->kept);
    return rf_graph_map(g, RF_OP_MUL, r->x->shape.rows->length, rf_graph_int(g, from_each_row),
                        NULL);
}

rf_node *rf_graph_count(rf_graph *g, rf_node *mask) {
    assert(mask->dtype == RF_BOOL);
    if (!mask->shape.ndim) return rf_graph_cast(g, mask, RF_I64);
    if (rf_graph_promised(g, mask)) return rf_graph_promised(g, mask);
    return finish(g, &(rf_reduction){.what = RF_SUM, .x = mask, .dtype = RF_I64});
}
