/* Reductions in strips. Each strip has cells of its own, so a window can slide along them. */
#include "graph/accumulators.h"
#include "graph/chunking.h"
#include "graph/fold.h"
#include "graph/layout.h"
#include "graph/move.h"

enum { LONGEST_SERIES = 1 << 16, HALF_WORD = 32 };

static rf_node *with(rf_graph *g, rf_op op, rf_node *a, int64_t b) {
    return rf_graph_map(g, op, a, rf_graph_const(g, (rf_scalar){.dtype = a->dtype, .i64 = b}),
                        NULL);
}

static rf_node *both(rf_graph *g, rf_node *a, rf_node *b) {
    return !a ? b : !b ? a : rf_graph_map(g, RF_OP_AND, a, b, NULL);
}

/* The axes of x that the result lacks, or all bits if its shape is not made of the others. */
static rf_axes gone_from(const rf_reduction *r) {
    const rf_shape *of = &r->x->shape;
    rf_axes gone = r->shape.ndim == of->ndim ? 0 : (rf_later_axes(of) & ~r->kept) | !r->key;
    int next = 0;
    for (int axis = 0; axis < of->ndim; axis++) {
        if (gone & rf_axis(axis)) continue;
        int64_t length = r->kept & rf_axis(axis) ? of->dim[axis] : 1;
        if ((axis || !r->key) && r->shape.dim[next] != length) return ~0U;
        next++;
    }
    return next == r->shape.ndim ? gone : ~0U;
}

/* Of one group, for one element of a tile. */
static int64_t bytes_in_cells(const rf_reduction *r) {
    rf_accumulator kind = r->x->dtype == RF_F64 ? RF_ACC_FLOAT64 : RF_ACC_FLOAT32;
    int words = rf_acc_words(rf_dtype_is_float(r->x->dtype) ? kind : RF_ACC_SIGNED);
    return 8 * (int64_t)((rf_is_spread(r->what) ? 3 * words : words) + 2);
}

static int64_t group_count(const rf_reduction *r) { return r->key ? r->shape.dim[0] : 1; }

/* A reduction along time that goes row by row, and could take whole series instead. */
typedef struct {
    rf_reduction reduction;
    const rf_node *result;
} candidate;

/* Of one dataset, in some strips whose rows are series. */
typedef struct {
    bool are_read; /* whatever that costs, as for a quantile */
    RF_LIST(candidate) candidates;
} series_use;

static series_use *use_of(rf_graph *g, const rf_strips *s, const rf_node *x) {
    const void *key[] = {s, rf_chunking_under(g, x)->dataset};
    void **slot = rf_map_slot(g->arena, &g->series_uses, key, sizeof key);
    if (!*slot) *slot = RF_NEW(g->arena, series_use, 1);
    return *slot;
}

/* A series in each row shares its pass with quantiles, and adds to one cell for long. But it needs
 * a whole strip at a time. If that is too much for this reduction alone, it sets *unread. */
static const rf_strips *choose_strips(rf_graph *g, const rf_reduction *r, const rf_node *x,
                                      series_use **unread) {
    const rf_chunking *c = rf_chunking_under(g, x);
    bool keeps_all = r->kept == rf_later_axes(&x->shape);
    int64_t series_bytes = RF_MIN(RF_MAX(group_count(r), 1), RF_WIDEST_ROW) * bytes_in_cells(r);
    bool has_many_cells = keeps_all && !r->keys_ascend &&
                          rf_shape_width(&x->shape) > rf_room_for_state(g) / series_bytes;
    rf_strip_needs needs = {RF_SERIES_BY_SERIES, .is_costly_in_rows = has_many_cells,
                            .drops_rows = true};
    const rf_strips *s =
        !r->key && keeps_all && !c->is_tiled && !c->is_checked ? rf_strips_for(g, x, needs) : NULL;
    if (s) {
        bool is_cheap = x->shape.dim[0] <= LONGEST_SERIES && rf_strip_is_small(g, c, &x->shape);
        if (is_cheap || use_of(g, s, x)->are_read) return s;
        *unread = use_of(g, s, x);
    }
    needs.order =
        c->strips && c->strips->order == RF_STRIP_BY_STRIP ? RF_STRIP_BY_STRIP : RF_ROW_BY_ROW;
    needs.drops_rows = !r->key;
    if (keeps_all) needs.series_bytes = series_bytes;
    return rf_strips_for(g, x, needs);
}

static rf_node *lay_key(rf_graph *g, const rf_strips *s, rf_node *key) {
    bool is_column = key->shape.ndim == 1 && s->order == RF_ROW_BY_ROW;
    return is_column ? rf_strips_column(g, s, key) : rf_to_strips(g, s, key);
}

/* The strips of the cells: `s` along the kept axes, with the groups for rows. */
static const rf_strips *strips_of_cells(rf_graph *g, const rf_reduction *r, const rf_strips *s) {
    const rf_rows *groups = r->key ? r->shape.rows : rf_graph_rows(g, rf_graph_int(g, 1));
    rf_strips cells = *s;
    cells.shape = rf_shape_of(groups, s->shape.ndim, s->shape.dim);
    rf_strips_unpad(&cells);
    if (cells.order == RF_STRIP_BY_STRIP) cells.order = RF_ROW_BY_ROW;
    cells.cut &= r->kept;
    for (int axis = 1; axis < s->shape.ndim; axis++)
        if (!(r->kept & rf_axis(axis)))
            cells.shape.dim[axis] = cells.tile[axis] = 1, cells.lead[axis] = 0;
    return rf_graph_share(g, &cells, sizeof cells);
}

/* For each row, which of the strips of cells it adds to. */
static rf_node *strip_numbers(rf_graph *g, const rf_strips *s, rf_axes kept) {
    rf_index_map map = rf_strips_row_map(g, s);
    if (s->order == RF_SERIES_BY_SERIES) return rf_graph_iota(g, &map.shape, 0);
    rf_affine number = {0};
    int64_t step = 1;
    for (int axis = s->shape.ndim - 1, j = __builtin_popcount(s->cut); axis > 0; axis--) {
        j -= (bool)(s->cut & rf_axis(axis));
        if (!(s->cut & kept & rf_axis(axis))) continue;
        number.step[j] = rf_graph_int(g, step);
        step *= rf_strips_along(s, axis);
    }
    return rf_index_map_value(g, &map, &number);
}

/* Gives `laid` the keys and the shape of cells for each strip. Keys ascend if no strip comes back
 * to earlier cells, and a window can hold all the groups of one. */
static void add_strips_to_keys(rf_graph *g, const rf_reduction *r, const rf_strips *s,
                               const rf_strips *cells, rf_reduction *laid) {
    rf_axes reduced = s->cut & ~r->kept;
    rf_node *strip = strip_numbers(g, s, r->kept);
    laid->shape = rf_strips_map(g, cells).shape;
    laid->keys_ascend = !reduced || cells->cut < (reduced & -reduced);
    if (!r->key) {
        laid->key = strip;
        return;
    }
    rf_node *groups = r->shape.rows->length, *first = rf_term_times(g, strip, groups);
    int64_t width = rf_shape_width(&laid->shape);
    int64_t most = RF_MIN(rf_room_for_state(g) / bytes_in_cells(r), RF_WIDEST_ROW) / width;
    laid->keys_ascend &= group_count(r) != RF_UNKNOWN && group_count(r) <= most;
    if (laid->keys_ascend) {
        laid->floors = first;
        laid->shape = rf_graph_known_shape(
            g, 2, (int64_t[]){laid->shape.dim[0] / group_count(r), group_count(r) * width});
    }
    rf_node *is_in = rf_graph_map(g, RF_OP_LT, rf_graph_cast(g, laid->key, RF_U64),
                                  rf_graph_cast(g, groups, RF_U64), NULL);
    rf_node *key = rf_term_add(g, rf_graph_spread(g, first, &laid->key->shape), laid->key);
    laid->key = rf_graph_map(g, RF_OP_WHERE, is_in, key, rf_graph_int(g, -1));
}

static rf_node *reduce_in(rf_graph *g, const rf_reduction *r, const rf_strips *s) {
    rf_axes gone = gone_from(r);
    if (s->cut & r->kept && gone == ~0U) return NULL;
    rf_reduction laid = *r;
    laid.x = rf_to_strips(g, s, r->x);
    laid.kept = s->order == RF_SERIES_BY_SERIES ? 0 : r->kept << (s->order == RF_STRIP_BY_STRIP);
    laid.key = r->key ? lay_key(g, s, r->key) : NULL;
    laid.keys_ascend = false;
    laid.unordered = NULL;
    /* Cells of padding are dropped, but must not overflow. */
    bool may_overflow = r->what == RF_SUM && !rf_dtype_is_float(r->dtype) && r->x->dtype != RF_BOOL;
    laid.where = both(g, r->where ? rf_to_strips(g, s, r->where) : NULL,
                      rf_strips_within(g, s, may_overflow ? ~0U : ~r->kept));
    if (!(s->cut & r->kept)) return rf_reduction_result(g, &laid);

    const rf_strips *cells = strips_of_cells(g, r, s);
    add_strips_to_keys(g, r, s, cells, &laid);
    if (r->initial && r->initial->shape.ndim) {
        rf_index_map map = rf_strips_map(g, cells);
        map.shape = laid.shape;
        laid.initial =
            rf_index_map_push_down(g, &map, rf_graph_regroup(g, r->initial, &cells->shape));
    }
    return rf_from_strips(g, cells, rf_reduction_result(g, &laid), &r->shape, gone);
}

/* The array with tall chunks that a 1-D x is element-wise work on, once it is flat; or NULL. */
static rf_node *flattened_under(rf_graph *g, rf_map *seen, rf_node *x) {
    void **slot = rf_map_slot(g->arena, seen, &x->id, sizeof x->id);
    if (*slot) return NULL;
    *slot = seen;
    if (x->kind == RF_NODE_RESHAPE || rf_strided_only_regroups(x))
        return rf_has_tall_chunks(g, x->args[0]) ? x->args[0] : NULL;
    rf_node *found = NULL;
    bool maps = x->kind == RF_NODE_MAP || x->kind == RF_NODE_LOOKUP || x->kind == RF_NODE_SEARCH;
    for (int i = 0; maps && !found && i < x->arg_count; i++)
        if (rf_node_streams(x, i)) found = flattened_under(g, seen, x->args[i]);
    return found;
}

/* Such an x in the shape that it had before, or NULL if it has other ingredients. */
static rf_node *unflattened(rf_graph *g, rf_map *done, rf_node *x, const rf_shape *shape) {
    if (x->kind == RF_NODE_RESHAPE || rf_strided_only_regroups(x))
        return rf_shape_equal(&x->args[0]->shape, shape) ? x->args[0] : NULL;
    if (x->kind == RF_NODE_FULL) return rf_graph_full(g, shape, x->args[0]);
    if (x->kind == RF_NODE_IOTA) return rf_graph_flat_index(g, shape);
    if (x->kind != RF_NODE_MAP && x->kind != RF_NODE_LOOKUP && x->kind != RF_NODE_SEARCH)
        return NULL;
    void **slot = rf_map_slot(g->arena, done, &x->id, sizeof x->id);
    if (*slot) return *slot;
    rf_node draft = *x;
    draft.shape = *shape;
    draft.args = RF_NEW(g->arena, rf_node *, x->arg_count);
    for (int i = 0; i < x->arg_count; i++) {
        draft.args[i] =
            rf_node_streams(x, i) ? unflattened(g, done, x->args[i], shape) : x->args[i];
        if (!draft.args[i]) return NULL;
    }
    return *slot = rf_graph_intern(g, draft);
}

/* Gives a reduction of flattened arrays, such as a histogram, their own shape. The count of a mask
 * names a row set, and so must stay as it is. */
static void unflatten(rf_graph *g, rf_reduction *r) {
    bool is_flat = r->x->shape.rows->factor || r->x->shape.dim[0] > RF_WIDEST_ROW;
    if (!is_flat || (r->x->dtype == RF_BOOL && !r->key && !r->where)) return;
    rf_reduction shaped = *r;
    rf_node **arrays[] = {&shaped.x, &shaped.key, &shaped.where}, *tall = NULL;
    rf_map seen = {0}, done = {0};
    for (int i = 0; i < 3 && !tall; i++)
        if (*arrays[i]) tall = flattened_under(g, &seen, *arrays[i]);
    for (int i = 0; i < 3 && tall; i++)
        if (*arrays[i] && !(*arrays[i] = unflattened(g, &done, *arrays[i], &tall->shape))) return;
    *r = shaped;
}

const rf_reduction *rf_strips_restated_sum(rf_graph *g, const rf_node *result) {
    return rf_map_find(&g->restated_sums, &result->id, sizeof result->id);
}

rf_node *rf_strips_reduce(rf_graph *g, const rf_reduction *reduction) {
    rf_reduction r = *reduction;
    if (rf_graph_edition(g) < 3 || (r.shape.ndim && (!r.shape.dim[0] || !rf_shape_width(&r.shape))))
        return NULL;
    if (r.x->shape.ndim == 1) unflatten(g, &r);
    rf_node *arrays[] = {r.x, r.where, r.key};
    const rf_strips *s = NULL;
    series_use *unread = NULL;
    for (int i = 0; i < 3 && !s; i++)
        if (arrays[i] && rf_has_cut_rows(g, arrays[i]))
            s = choose_strips(g, &r, arrays[i], &unread);
    rf_node *result = s ? reduce_in(g, &r, s) : NULL;
    if (result && unread && !r.initial)
        RF_PUSH(g->arena, unread->candidates, (candidate){r, result});
    if (result && r.what == RF_SUM)
        *rf_map_slot(g->arena, &g->restated_sums, &result->id, sizeof result->id) =
            rf_arena_copy(g->arena, reduction, sizeof r);
    return result;
}

void rf_strips_note_series(rf_graph *g, const rf_strips *s, const rf_node *x) {
    series_use *use = use_of(g, s, x);
    use->are_read = true;
    while (use->candidates.count) {
        candidate c = use->candidates.at[--use->candidates.count];
        rf_node *shared = reduce_in(g, &c.reduction, s);
        *rf_map_slot(g->arena, &g->substitutes, &c.result->id, sizeof(int)) = shared;
    }
}

const rf_node *rf_strips_substitute(const rf_graph *g, const rf_node *node) {
    return rf_map_find(&g->substitutes, &node->id, sizeof node->id);
}

/* Each strip gives a part of every row's result. Sums wrap, so their halves are added apart. */
static rf_node *join_parts(rf_graph *g, rf_statistic what, rf_node *parts, const rf_strips *s,
                           const rf_shape *shape) {
    rf_reduction r = {what,
                      parts,
                      parts->dtype,
                      rf_later_axes(&parts->shape),
                      .key = rf_strips_row_numbers(g, s),
                      .shape = *shape};
    if (what != RF_SUM) return rf_graph_reduce(g, &r);
    rf_node *words = rf_graph_cast(g, parts, r.dtype = RF_U64);
    r.x = with(g, RF_OP_AND, words, UINT32_MAX);
    rf_node *low = rf_graph_reduce(g, &r);
    r.x = with(g, RF_OP_SHIFT_RIGHT, words, HALF_WORD);
    rf_node *high = with(g, RF_OP_SHIFT_LEFT, rf_graph_reduce(g, &r), HALF_WORD);
    return rf_graph_cast(g, rf_graph_map(g, RF_OP_ADD, high, low, NULL), parts->dtype);
}

/* Where no order can show, and every axis that is cut is reduced. */
static rf_node *reduce_across_strips(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes,
                                     const rf_shape *shape) {
    const rf_strips *s = rf_strips_for(g, x, (rf_strip_needs){RF_ROW_BY_ROW, .whole = ~axes});
    if (!s) return NULL;
    rf_node *laid = rf_to_strips(g, s, x), *within = rf_strips_within(g, s, axes);
    if (what != RF_SUM) laid = rf_graph_to_key(g, what, laid);
    if (within) laid = rf_graph_zero_unless(g, within, laid);
    rf_statistic of_words = what == RF_SUM ? RF_SUM : RF_MAX;
    rf_node *words =
        join_parts(g, of_words, rf_graph_row_reduce(g, of_words, laid, axes), s, shape);
    return what == RF_SUM ? words : rf_graph_from_key(g, what, words, x->dtype);
}

/* Whether floats are added in the same order in both shapes. */
static bool folds_alike(const rf_shape *a, const rf_shape *b, rf_axes axes) {
    rf_fold fold = rf_fold_over(a, axes);
    return fold.extent <= RF_UNROLLED_EXTENT || fold.part == rf_fold_over(b, axes).part;
}

rf_node *rf_strips_row_reduce(rf_graph *g, rf_statistic what, rf_node *x, rf_axes axes) {
    bool rounds = what == RF_SUM && rf_dtype_is_float(x->dtype);
    if (!rf_has_tall_chunks(g, x) || (rounds && rf_node_is_wide(x))) return NULL;
    int64_t dim[RF_MAX_DIMS] = {0};
    int ndim = 1;
    for (int axis = 1; axis < x->shape.ndim; axis++)
        if (!(axes & rf_axis(axis))) dim[ndim++] = x->shape.dim[axis];
    rf_shape shape = rf_shape_of(x->shape.rows, ndim, dim);
    const rf_strips *s = rf_strips_for(g, x, (rf_strip_needs){RF_ROW_BY_ROW, .whole = axes});
    if (!s) return rounds ? NULL : reduce_across_strips(g, what, x, axes, &shape);
    rf_node *laid = rf_to_strips(g, s, x);
    if (rounds && !folds_alike(&x->shape, &laid->shape, axes)) return NULL;
    return rf_from_strips(g, s, rf_graph_row_reduce(g, what, laid, axes), &shape, axes);
}
