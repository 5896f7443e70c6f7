/* Reductions whose cells are many. The runner takes any number of cells a window at a time, and
 * streams the terms again for each window unless their keys ascend. Two things keep that cheap: a
 * survey, after which cells have only the limbs that they need, and sorting the terms by cell. */
#include "graph/accumulators.h"
#include "graph/layout.h"
#include "graph/move.h"

enum {
    LIMBS_OF_ORDINARY_DATA = 5,
    /* In multiples of the broadcast threshold. Up to this, streaming the terms a few times costs
       less than sorting them. */
    MOST_UNSORTED = 16,
    MOST_UNSURVEYED = 2,
    PASS_OVER_TERMS = 4, /* what a pass with keys costs, beside clearing as many bytes of cells */
    QUICKLY_CLEARED_BYTES = 64 << 20,
};

/* Negative if the data alone decide. */
static double most_elements(const rf_shape *shape) {
    return shape->ndim ? (double)rf_rows_at_most(shape->rows) * (double)rf_shape_width(shape) : 1;
}

static double cell_bytes(const rf_reduction *r, bool surveyed) {
    rf_accumulator kind = r->x->dtype == RF_F64 ? RF_ACC_FLOAT64 : RF_ACC_FLOAT32;
    int words = surveyed ? LIMBS_OF_ORDINARY_DATA : rf_acc_words(kind);
    if (!rf_dtype_is_float(r->x->dtype))
        words = r->what == RF_MAX || r->x->dtype == RF_BOOL ? 1 : rf_acc_limbs(RF_ACC_SIGNED);
    int for_squares = rf_is_spread(r->what) ? 2 * words : 0;
    return most_elements(&r->shape) * 8 * (words + for_squares + (r->what >= RF_MEAN));
}

bool rf_chain_wants_survey(const rf_graph *g, rf_chain chain) {
    const rf_reduction *r = chain.links;
    double bytes = cell_bytes(r, false);
    double terms = most_elements(&r->x->shape) * rf_dtype_size(r->x->dtype) * chain.count;
    if (r->unordered) terms *= (double)PASS_OVER_TERMS / RF_MAX(g->ranks, 1);
    if (r->keys_ascend && !r->unordered && !rf_chain_wants_sorting(g, chain)) return false;
    if (bytes > QUICKLY_CLEARED_BYTES && terms >= 0 && bytes > terms) return true;
    return g->broadcast_threshold && r->shape.ndim &&
           bytes > MOST_UNSURVEYED * (double)g->broadcast_threshold;
}

static bool has_array_initial(const rf_reduction *r) {
    return r->initial && r->initial->shape.ndim;
}

bool rf_chain_wants_sorting(const rf_graph *g, rf_chain chain) {
    const rf_reduction *r = chain.links;
    if (!g->broadcast_threshold || !r->shape.ndim || most_elements(&r->shape) <= 0) return false;
    if (has_array_initial(r) && !rf_graph_fits(g, r->initial)) return true;
    return r->key && !r->keys_ascend &&
           cell_bytes(r, true) > MOST_UNSORTED * (double)g->broadcast_threshold;
}

/* Whether rows can travel whole: each has one key, and all are alike. */
static bool has_like_rows(rf_chain chain) {
    const rf_reduction *first = chain.links;
    for (const rf_reduction *r = first; r < first + chain.count; r++) {
        const rf_shape *shape = &r->x->shape;
        if (!r->key || r->key->shape.ndim > 1 || r->kept != first->kept ||
            memcmp(shape->dim + 1, first->x->shape.dim + 1, (RF_MAX_DIMS - 1) * sizeof(int64_t)) !=
                0)
            return false;
    }
    return true;
}

static rf_node *flattened(rf_graph *g, rf_node *x) {
    if (x->shape.ndim == 1) return x;
    return rf_graph_reshape(g, x, 1, (int64_t[]){0});
}

static rf_node *concatenated(rf_graph *g, rf_node **parts, int count) {
    return count == 1 ? parts[0] : rf_graph_concat_rows(g, parts, count);
}

rf_reduction rf_chain_sorted(rf_graph *g, rf_chain *unsorted) {
    rf_chain chain = *unsorted;
    rf_reduction all = chain.links[0];
    int count = chain.count + has_array_initial(&all);
    rf_chain parts = {RF_NEW(g->arena, rf_reduction, count), 0};
    for (int i = 0; i < chain.count; i++)
        if (rf_shape_width(&chain.links[i].x->shape) || count == 1)
            parts.links[parts.count++] = chain.links[i];
    if (has_array_initial(&all)) {
        rf_shape groups = rf_shape_of(all.shape.rows, 1, all.shape.dim);
        parts.links[parts.count++] = (rf_reduction){.x = all.initial,
                                                    .kept = rf_later_axes(&all.shape),
                                                    .key = rf_graph_iota(g, &groups, 0),
                                                    .shape = all.shape};
        all.initial = NULL;
    }
    if (!parts.count || !rf_shape_width(&parts.links[0].x->shape)) return all;

    *unsorted = parts;
    bool whole_rows = has_like_rows(parts);
    rf_node **terms = RF_NEW(g->arena, rf_node *, count),
            **keys = RF_NEW(g->arena, rf_node *, count);
    for (int i = 0; i < parts.count; i++) {
        const rf_reduction *r = &parts.links[i];
        terms[i] = r->where && count > 1 ? rf_graph_zero_unless(g, r->where, r->x) : r->x;
        if (!whole_rows) terms[i] = flattened(g, terms[i]);
        keys[i] = whole_rows ? r->key : flattened(g, rf_reduction_cell_of_each(g, r));
    }
    all.x = concatenated(g, terms, parts.count);
    all.kept = whole_rows ? parts.links[0].kept : 0;
    if (count > 1) all.where = NULL;
    if (all.where && !whole_rows) all.where = flattened(g, all.where);

    /* Other groups go last. */
    rf_node *order = rf_graph_cast(g, concatenated(g, keys, parts.count), RF_U64);
    order = rf_graph_map(g, RF_OP_MINIMUM, order,
                         rf_graph_cast(g, rf_reduction_groups(g, &all), RF_U64), NULL);
    if (most_elements(&all.shape) < UINT32_MAX) order = rf_graph_cast(g, order, RF_U32);
    all.x = rf_graph_sort(g, all.x, order);
    if (all.where) all.where = rf_graph_sort(g, all.where, order);
    all.key = rf_graph_cast(g, rf_graph_sort(g, order, order), RF_I64);
    all.keys_ascend = true;
    all.floors = NULL;
    return all;
}
