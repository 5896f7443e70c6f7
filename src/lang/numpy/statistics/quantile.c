/* quantile, percentile and median. Each cell of the result is made of one or two values of known
 * rank, which lower/radix_select.h finds across rows, and one step of a pass finds within a row. */
#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/quantile_methods.h"
#include "lang/lower/radix_select.h"
#include "lang/lower/shape.h"
#include "lang/numpy/statistics/laid_extent.h"
#include "lang/numpy/statistics/weighted_quantile.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/times.h"

#include <math.h>

enum { PERCENT = 1, SKIPS_NAN = 2 }; /* a variant's bits */
/* Longer lines and wider rows have enough values in each cell to be selected across rows. */
enum { LONGEST_LINE = 1 << 16 };

typedef struct {
    const rf_quantile_method *method; /* NULL for a median */
    rf_node *q;
    bool q_is_weak, skips_nan;
    const rf_time_type *times; /* if set, the values are the keys of those (lower/ticks.h) */
} request;

/* The values, arranged for selection. Counts and ranks are scalars for WHOLE. For CELLS they have a
 * row for each cell. For LINES the values have the shape (rows, cells, length), and the counts and
 * ranks start with its first two axes. */
typedef struct {
    enum { WHOLE, CELLS, LINES } kind;
    rf_population from;
    rf_node *where; /* NULL, or which values count */
} arrangement;

static int64_t q_count(rf_context *cx, const request *r) {
    return r->q && r->q->shape.ndim ? rf_compute_now(cx, rf_size(cx, &r->q->shape)).i64 : 1;
}

/* How many values of each cell are marked. */
static rf_node *count_marked(rf_context *cx, const arrangement *a, rf_node *marks) {
    if (a->kind == LINES)
        return rf_graph_row_reduce(cx->g, RF_SUM, rf_cast(cx, marks, RF_I64), rf_axis(2));
    if (!a->from.cell) return rf_graph_count(cx->g, marks);
    return rf_sum_by_key(cx, rf_choose(cx, marks, a->from.cell, rf_int(cx, -1)),
                         rf_int(cx, a->from.cell_count), NULL);
}

static rf_node *cell_of_each(rf_context *cx, const rf_extent *e) {
    const rf_shape *shape = &e->x->shape;
    rf_node *cell = rf_int(cx, 0);
    if (e->key) cell = rf_lay_out(cx, e->key, (int[]){0}, shape);
    if (e->key && e->where) cell = rf_choose(cx, e->where, cell, rf_int(cx, 0));
    for (int axis = 0; axis < shape->ndim; axis++)
        if (!(e->axes & rf_axis(axis)))
            cell = rf_binary(cx, RF_OP_ADD,
                             axis ? rf_with(cx, RF_OP_MUL, cell, shape->dim[axis]) : cell,
                             rf_graph_iota(cx->g, shape, axis));
    return cell;
}

static rf_node *values_in_each_cell(rf_context *cx, const rf_extent *e) {
    rf_node *count = rf_int(cx, 1);
    for (int axis = 0; axis < e->x->shape.ndim; axis++)
        if (e->axes & rf_axis(axis))
            count = rf_binary(cx, RF_OP_MUL, count, rf_dim(cx, e->x, axis));
    return count;
}

/* Selection takes several passes. They take the groups from the store, to find them only once. */
static void keep_groups(rf_context *cx, rf_extent *e, arrangement *a) {
    const rf_grouping *by = e->grouping;
    if (!by->cell) { /* the values go along with the sort that finds the groups */
        a->from.values = e->x = rf_arrange(cx, by, e->x);
        if (e->where) a->where = e->where = rf_arrange(cx, by, e->where);
    }
    e->key = by->cell ? rf_measured_index(cx, by) : rf_last_true(cx, by->starts);
    a->from.shuns_sorts = rf_dtype_size(e->x->dtype) == 8; /* which would take two */
    if (e->x->shape.ndim > 1) return;
    int64_t groups = a->from.cell_count;
    e->key = rf_cast(cx, e->key,
                     groups <= UINT16_MAX   ? RF_U16
                     : groups <= UINT32_MAX ? RF_U32
                                            : RF_I64);
    e->key = rf_cast(cx, rf_graph_kept(cx->g, e->key), RF_I64);
}

static arrangement in_cells(rf_context *cx, rf_extent *e, const request *r) {
    arrangement a = {.kind = CELLS,
                     .from = {.values = e->x,
                              .cell_count = rf_compute_now(cx, rf_size(cx, &e->shape)).i64,
                              .cell_sizes = values_in_each_cell(cx, e)},
                     .where = e->where};
    if (e->grouping) keep_groups(cx, e, &a);
    if (e->key || a.from.cell_count != 1)
        a.from.cell = cell_of_each(cx, e);
    else if (!r->q || !r->q->shape.ndim)
        a.kind = WHOLE;
    if (e->key)
        a.from.cell_sizes = rf_sum_by_key(cx, a.from.cell, rf_int(cx, a.from.cell_count), NULL);
    return a;
}

static bool has_short_lines(rf_context *cx, const rf_extent *e) {
    return !rf_extent_spans_rows(e) && rf_graph_holds_rows(cx->g, &e->x->shape) &&
           rf_shape_width(&e->x->shape) / rf_shape_width(&e->shape) <= LONGEST_LINE;
}

static rf_node *as_one_row(rf_context *cx, rf_node *x) {
    int64_t dim[RF_MAX_DIMS] = {1};
    memcpy(dim + 1, x->shape.dim, (size_t)x->shape.ndim * sizeof *dim);
    rf_shape shape = rf_graph_known_shape(cx->g, x->shape.ndim + 1, dim);
    return rf_graph_regroup(cx->g, x, &shape);
}

/* Selection across rows takes several passes and hundreds of nodes, which is too much for each of
 * thousands of small arrays. So those become one row, with what a mask has dropped left out. */
static rf_extent within_a_row_if_small(rf_context *cx, rf_extent e) {
    if (rf_graph_edition(cx->g) < 3 || !rf_graph_has_many_inputs(cx->g) || e.key ||
        !rf_extent_spans_rows(&e) || e.x->shape.ndim == RF_MAX_DIMS)
        return e;
    rf_node *x = e.x, *where = e.where;
    if (x->kind == RF_NODE_FILTER && !where) {
        x = e.x->args[0];
        where = rf_lay_out(cx, e.x->args[1], (int[]){0}, &x->shape);
    }
    int64_t rows = x->shape.dim[0], width = rf_shape_width(&x->shape);
    if (rows < 1 || !width || rows > LONGEST_LINE / width) return e;
    rf_extent in_row = rf_extent_of(cx, as_one_row(cx, x), e.axes << 1, false);
    if (where) in_row.where = as_one_row(cx, where);
    return has_short_lines(cx, &in_row) ? in_row : e;
}

/* x, of the values' shape, with the reduced axes last and made one. */
static rf_node *as_lines(rf_context *cx, const rf_extent *e, rf_node *x) {
    rf_shape moved = x->shape;
    int place[RF_MAX_DIMS] = {0}, next = 1;
    for (int reduced = 0; reduced < 2; reduced++)
        for (int axis = 1; axis < x->shape.ndim; axis++) {
            if ((bool)(e->axes & rf_axis(axis)) != reduced) continue;
            moved.dim[next] = x->shape.dim[axis];
            place[axis] = next++;
        }
    int64_t cells = rf_shape_width(&e->shape);
    return rf_graph_reshape(cx->g, rf_lay_out(cx, x, place, &moved), 3,
                            (int64_t[]){0, cells, rf_shape_width(&moved) / cells});
}

static arrangement in_lines(rf_context *cx, const rf_extent *e) {
    return (arrangement){
        .kind = LINES,
        .from = {.values = as_lines(cx, e, e->x), .cell_sizes = values_in_each_cell(cx, e)},
        .where = e->where ? as_lines(cx, e, e->where) : NULL};
}

/* That of the ranks of `count` quantiles: the cells, and then an axis for q. */
static rf_shape shape_by_q(rf_context *cx, const arrangement *a, int64_t count) {
    const rf_shape *of = &a->from.values->shape;
    if (a->kind == LINES) return rf_shape_of(of->rows, 3, (int64_t[]){0, of->dim[1], count});
    return rf_graph_known_shape(cx->g, a->kind == CELLS ? 2 : 0,
                                (int64_t[]){a->from.cell_count, count});
}

/* A scalar, or one number for each cell, for each of that cell's quantiles. */
static rf_node *for_each_q(rf_context *cx, rf_node *x, const rf_shape *shape) {
    return x->shape.ndim ? rf_lay_out(cx, x, (int[]){0, 1}, shape) : x;
}

static void select_values(rf_context *cx, const arrangement *a, const rf_shape *shape,
                          rf_node *const ranks[2], rf_node *values[2]) {
    if (a->kind == WHOLE) {
        rf_select_neighbours(cx, &a->from, ranks, values);
        return;
    }
    int count = ranks[1] && ranks[1] != ranks[0] ? 2 : 1, last = shape->ndim - 1;
    rf_node *parts[2];
    for (int i = 0; i < count; i++) parts[i] = rf_broadcast_to(cx, ranks[i], shape);
    rf_node *all = rf_graph_concat(cx->g, parts, count, last);
    rf_node *found = a->kind == LINES ? rf_graph_row_select(cx->g, a->from.values, all)
                                      : rf_select_in_cells(cx, &a->from, all);
    for (int i = 0; i < 2; i++)
        values[i] =
            rf_take_range(cx, found, last, i % count * shape->dim[last], 1, shape->dim[last]);
}

/* An integer cannot say that a quantile is not defined, so then the run fails. */
static rf_node *checked(rf_context *cx, const request *r, rf_node *quantile, rf_node *is_defined) {
    if (r->times || rf_dtype_is_float(quantile->dtype)) return quantile;
    return rf_graph_check(cx->g, quantile, is_defined,
                          "there are no values to take this quantile of; convert them to floats "
                          "to get NaN instead",
                          NULL, NULL);
}

/* The quantiles, in the shape of their ranks. They are NaN or NaT unless *defined, and are still to
 * be `checked`. */
static rf_node *find_quantiles(rf_context *cx, arrangement a, const request *r,
                               const rf_shape *shape, rf_node **defined) {
    rf_node *x = a.from.values, *n = a.from.cell_sizes, *nans = rf_int(cx, 0);
    bool may_be_nan = rf_dtype_is_float(x->dtype) || r->times;
    if (may_be_nan) {
        rf_node *is_nan =
            r->times ? rf_is_nat(cx, rf_ticks_of_keys(cx, x)) : rf_unary(cx, RF_OP_ISNAN, x);
        nans = count_marked(cx, &a, a.where ? rf_binary(cx, RF_OP_AND, is_nan, a.where) : is_nan);
    }
    if (a.where) { /* the values that are left out go above all ranks */
        n = count_marked(cx, &a, a.where);
        a.from.values = rf_choose(cx, a.where, x, rf_float_as(cx, INFINITY, x->dtype));
    }
    n = for_each_q(cx, n, shape);
    nans = for_each_q(cx, nans, shape);
    if (r->skips_nan && may_be_nan) n = rf_binary(cx, RF_OP_SUB, n, nans);
    rf_node *is_defined = rf_at_least(cx, n, 1), *q = r->q, *values[2];
    if (!r->skips_nan && may_be_nan)
        is_defined = rf_binary(cx, RF_OP_AND, is_defined, rf_with(cx, RF_OP_EQ, nans, 0));

    if (q && q->shape.ndim)
        q = rf_graph_lookup(cx->g, q, rf_graph_iota(cx->g, shape, shape->ndim - 1));
    rf_quantile_place place = q ? rf_place_quantile(cx, r->method, n, q) : rf_place_median(cx, n);
    select_values(cx, &a, shape, place.ranks, values);
    *defined = is_defined;
    if (r->times)
        return rf_choose(cx, is_defined, rf_time_between(cx, &place, values, r->times->is_duration),
                         rf_int(cx, RF_NAT));
    rf_node *quantile = rf_quantile_between(cx, &place, values, r->q_is_weak);
    if (!rf_dtype_is_float(quantile->dtype)) return quantile;
    return rf_choose(cx, is_defined, quantile, rf_float_as(cx, NAN, quantile->dtype));
}

/* In one pass. The result has the axes of the cells, and then one for q. */
static rf_node *find_in_strips(rf_context *cx, const rf_laid_extent *laid, const request *r,
                               int64_t count) {
    arrangement a = in_lines(cx, &laid->extent);
    rf_shape by_q = shape_by_q(cx, &a, count), shape = laid->cells;
    rf_node *is_defined, *found = find_quantiles(cx, a, r, &by_q, &is_defined);
    shape.dim[shape.ndim++] = count;
    found = rf_from_strips(cx->g, laid->strips, found, &shape, laid->gone);
    if (is_defined->shape.ndim && !rf_dtype_is_float(found->dtype) && !r->times)
        is_defined = rf_from_strips(cx->g, laid->strips, is_defined, &shape, laid->gone);
    return checked(cx, r, found, is_defined);
}

/* NumPy's shape for the result: the axes of q, and then those of the cells. */
static rf_shape result_shape(rf_context *cx, const rf_shape *cells, const rf_node *q) {
    if (!q || !q->shape.ndim) return *cells;
    rf_shape shape = q->shape;
    rf_check_ndim(cx, shape.ndim + cells->ndim);
    for (int axis = 0; axis < cells->ndim; axis++)
        shape.dim[shape.ndim++] =
            axis ? cells->dim[axis] : rf_compute_now(cx, cells->rows->length).i64;
    return rf_checked_shape(cx, shape.rows, shape.ndim, shape.dim);
}

/* Brings the last axis, which is q's, to the front, and gives the result its shape. */
static rf_node *with_q_first(rf_context *cx, rf_node *quantiles, const rf_shape *shape) {
    if (!quantiles->shape.ndim) return rf_graph_full(cx->g, shape, quantiles);
    int last = quantiles->shape.ndim - 1;
    int64_t count = quantiles->shape.dim[last];
    if (count == 1 && shape->rows == quantiles->shape.rows)
        return rf_graph_reshape(cx->g, quantiles, shape->ndim, shape->dim);
    if (!shape->ndim || rf_graph_fits(cx->g, quantiles)) {
        rf_node *index = rf_graph_flat_index(cx->g, shape);
        rf_node *cells = rf_with(cx, RF_OP_FLOOR_DIV, rf_size(cx, shape), count);
        rf_node *first = rf_with(cx, RF_OP_MUL, rf_binary(cx, RF_OP_MOD, index, cells), count);
        return rf_graph_lookup(
            cx->g, quantiles,
            rf_binary(cx, RF_OP_ADD, first, rf_binary(cx, RF_OP_FLOOR_DIV, index, cells)));
    }
    rf_node **parts = RF_NEW(cx->arena, rf_node *, count);
    for (int64_t i = 0; i < count; i++) parts[i] = rf_take_range(cx, quantiles, last, i, 1, 1);
    return rf_graph_regroup(cx->g, rf_graph_concat_rows(cx->g, parts, (int)count), shape);
}

/* A result with no elements, which still has NumPy's dtype. */
static rf_node *nothing(rf_context *cx, rf_dtype dtype, const request *r, const rf_shape *shape) {
    if (r->times) return rf_graph_full(cx->g, shape, rf_int(cx, RF_NAT));
    rf_node *one = rf_int(cx, 1), *zero = rf_int_as(cx, 0, dtype);
    rf_quantile_place place =
        r->q ? rf_place_quantile(cx, r->method, one, rf_int_as(cx, 0, r->q->dtype))
             : rf_place_median(cx, one);
    return rf_graph_full(cx->g, shape,
                         rf_quantile_between(cx, &place, (rf_node *[]){zero, zero}, r->q_is_weak));
}

/* `options` are the call's keepdims=, where=, by= and groups=. */
static rf_object *quantiles_of(rf_context *cx, const request *r, rf_object *array, rf_object *axis,
                               rf_object *const *options) {
    if (rf_has_times(cx, array)) {
        rf_times x = rf_to_times(cx, array);
        request of_keys = *r;
        of_keys.times = &x.type;
        array = rf_new_array(cx, rf_keys_of_ticks(cx, x.ticks));
        x.ticks = rf_to_node(cx, quantiles_of(cx, &of_keys, array, axis, options));
        return rf_new_times(cx, x);
    }
    rf_call reduction = {
        .arg = {array, axis, options[0], NULL, options[1], options[2], options[3]}};
    rf_extent e = rf_read_extent(cx, &reduction, 2);
    rf_shape shape = result_shape(cx, &e.shape, r->q);
    int64_t count = q_count(cx, r);
    if (!count || !rf_shape_width(&e.shape))
        return rf_new_array(cx, nothing(cx, e.x->dtype, r, &shape));
    rf_laid_extent laid;
    if (rf_lay_extent(cx, &e, &laid))
        return rf_new_array(cx, with_q_first(cx, find_in_strips(cx, &laid, r, count), &shape));
    e = within_a_row_if_small(cx, rf_extent_in_any_order(cx, e));
    arrangement a = has_short_lines(cx, &e) ? in_lines(cx, &e) : in_cells(cx, &e, r);
    if (a.kind == CELLS && !a.from.cell_count)
        return rf_new_array(cx, nothing(cx, e.x->dtype, r, &shape));
    rf_shape by_q = shape_by_q(cx, &a, count);
    rf_node *is_defined, *found = find_quantiles(cx, a, r, &by_q, &is_defined);
    return rf_new_array(cx, with_q_first(cx, checked(cx, r, found, is_defined), &shape));
}

static rf_object *call_median(rf_context *cx, const rf_call *call) {
    enum { ARRAY, AXIS, OUT, OVERWRITE_INPUT, OPTIONS };
    request r = {.skips_nan = call->variant & SKIPS_NAN};
    return quantiles_of(cx, &r, call->arg[ARRAY], call->arg[AXIS], call->arg + OPTIONS);
}

static rf_node *read_q(rf_context *cx, rf_object *given, bool is_percent) {
    rf_node *q = rf_to_node(cx, given), *fraction = q;
    if (is_percent)
        fraction =
            rf_with(cx, RF_OP_DIV, rf_dtype_is_float(q->dtype) ? q : rf_cast(cx, q, RF_F64), 100);
    rf_node *ok =
        rf_binary(cx, RF_OP_AND, rf_at_least(cx, fraction, 0), rf_with(cx, RF_OP_LE, fraction, 1));
    return rf_graph_check(cx->g, fraction, ok,
                          is_percent ? "a percentile must be from 0 to 100, but q is {0}"
                                     : "a quantile must be from 0 to 1, but q is {0}",
                          q, NULL);
}

static rf_object *call_quantile(rf_context *cx, const rf_call *call) {
    enum { ARRAY, Q, AXIS, OUT, OVERWRITE_INPUT, METHOD, OPTIONS };
    const char *method = call->arg[METHOD] ? rf_to_text(cx, call->arg[METHOD], "method") : "linear";
    request r = {.method = rf_quantile_method_named(cx, method),
                 .q = read_q(cx, call->arg[Q], call->variant & PERCENT),
                 .q_is_weak = call->arg[Q]->kind == RF_OBJECT_NUMBER,
                 .skips_nan = call->variant & SKIPS_NAN};
    enum { WEIGHTS = OPTIONS + 4 };
    if (!call->arg[WEIGHTS])
        return quantiles_of(cx, &r, call->arg[ARRAY], call->arg[AXIS], call->arg + OPTIONS);
    if (strcmp(method, "inverted_cdf") != 0)
        RF_REFUSE(cx, "only method=\"inverted_cdf\" takes weights");
    for (int other = OPTIONS + 1; other < WEIGHTS; other++)
        if (call->arg[other])
            RF_REFUSE_AS(cx, UNSUPPORTED, "weights= goes with neither where= nor by=");
    rf_weighted w = {call->arg[ARRAY], call->arg[WEIGHTS],
                     call->arg[AXIS],  r.q,
                     r.skips_nan,      rf_to_flag(cx, call->arg[OPTIONS], false)};
    return rf_weighted_quantiles(cx, &w);
}

#define MEDIAN "a axis? out! overwrite_input? keepdims? where? by? groups?"
#define QUANTILE "a q axis? out! overwrite_input? method? keepdims? where? by? groups? weights?"

const rf_function rf_quantile_functions[] = {
    {"median", MEDIAN, RF_FUNCTION, call_median, 0},
    {"nanmedian", MEDIAN, RF_FUNCTION, call_median, SKIPS_NAN},
    {"quantile", QUANTILE, RF_FUNCTION, call_quantile, 0},
    {"nanquantile", QUANTILE, RF_FUNCTION, call_quantile, SKIPS_NAN},
    {"percentile", QUANTILE, RF_FUNCTION, call_quantile, PERCENT},
    {"nanpercentile", QUANTILE, RF_FUNCTION, call_quantile, PERCENT | SKIPS_NAN},
    {0},
};
