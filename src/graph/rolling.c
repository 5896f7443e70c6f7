/* Statistics of moving windows. Each is worked out for the windows that end at each row. Where they
 * reach ahead, those go on past the last row, and the first are dropped. */
#include "graph/chunking.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "graph/windows.h"

#include <math.h>

enum { MOST_REPEATED_STEPS = 6 };

typedef struct {
    rf_graph *g;
    rf_node *x;
    rf_node *length;     /* of a window, or less where that changes nothing */
    const rf_rows *ends; /* at which windows end */
} rolling;

static rf_node *map(const rolling *r, rf_op op, rf_node *a, rf_node *b) {
    return rf_graph_map(r->g, op, a, b, NULL);
}

static rf_node *with(const rolling *r, rf_op op, rf_node *a, int64_t b) {
    return map(r, op, a, rf_graph_int(r->g, b));
}

static rf_node *constant(const rolling *r, double value, rf_dtype dtype) {
    return rf_graph_const(r->g, rf_scalar_cast((rf_scalar){.dtype = RF_F64, .f64 = value}, dtype));
}

static rf_node *filled(const rolling *r, const rf_node *like, rf_node *rows, rf_node *value) {
    rf_shape shape = rf_shape_of(rf_graph_rows(r->g, rows), like->shape.ndim, like->shape.dim);
    return rf_graph_full(r->g, &shape, value);
}

/* Row i, for each end, is row i - delay of x, or `fill` if there is none. Only the window's length
 * or less delays a row, so that x has enough. */
static rf_node *delayed(const rolling *r, rf_node *x, rf_node *delay, rf_node *fill) {
    rf_graph *g = r->g;
    rf_node *zero = rf_graph_int(g, 0), *one = rf_graph_int(g, 1), *parts[2];
    rf_node *all = r->ends->length, *lead = map(r, RF_OP_MINIMUM, delay, all);
    parts[0] = filled(r, x, lead, fill);
    parts[1] = rf_graph_slice(g, x, rf_graph_rows(g, map(r, RF_OP_SUB, all, lead)), zero, one);
    return rf_graph_slice(g, rf_graph_concat_rows(g, parts, 2), r->ends, zero, one);
}

/* NaN, or for integers 0. */
static rf_node *missing(const rolling *r) {
    return constant(r, rf_dtype_is_float(r->x->dtype) ? NAN : 0, r->x->dtype);
}

static rf_node *entering(const rolling *r) {
    if (r->ends == r->x->shape.rows) return r->x;
    rf_node *more = map(r, RF_OP_SUB, r->ends->length, r->x->shape.rows->length);
    rf_node *both =
        rf_graph_concat_rows(r->g, (rf_node *[]){r->x, filled(r, r->x, more, missing(r))}, 2);
    return rf_graph_slice(r->g, both, r->ends, rf_graph_int(r->g, 0), rf_graph_int(r->g, 1));
}

static rf_node *leaving(const rolling *r) { return delayed(r, r->x, r->length, missing(r)); }

static rf_node *end_numbers(const rolling *r) {
    rf_shape shape = rf_shape_of(r->ends, 1, r->x->shape.dim);
    return rf_graph_iota(r->g, &shape, 0);
}

/* By how much the number of terms changes at each end: int8, and 1-D for integers. */
static rf_node *changes(const rolling *r) {
    bool has_floats = rf_dtype_is_float(r->x->dtype);
    rf_node *enters = has_floats ? map(r, RF_OP_ISFINITE, entering(r), NULL)
                                 : map(r, RF_OP_LT, end_numbers(r), r->x->shape.rows->length);
    rf_node *leaves = has_floats ? map(r, RF_OP_ISFINITE, leaving(r), NULL)
                                 : map(r, RF_OP_LE, r->length, end_numbers(r));
    return map(r, RF_OP_SUB, rf_graph_cast(r->g, enters, RF_I8),
               rf_graph_cast(r->g, leaves, RF_I8));
}

static rf_dtype dtype_of_terms(rf_dtype dtype) {
    if (rf_dtype_is_float(dtype)) return dtype == RF_F64 ? RF_F64 : RF_F32;
    return dtype == RF_U64 ? RF_U64 : RF_I64;
}

/* `changed` is NULL for floats. */
static rf_node *moment_of(rf_graph *g, rf_statistic what, rf_node *in, rf_node *out,
                          rf_node *changed, int64_t least, int64_t ddof) {
    return rf_graph_intern(g,
                           (rf_node){.kind = RF_NODE_ROLLING,
                                     .dtype = RF_F64,
                                     .shape = in->shape,
                                     .statistic = what,
                                     RF_OPERANDS(in, out, rf_term_node(g, changed),
                                                 rf_graph_int(g, least), rf_graph_int(g, ddof))});
}

static rf_node *moment(const rolling *r, rf_statistic what, int64_t least, int64_t ddof) {
    rf_graph *g = r->g;
    rf_dtype dtype = dtype_of_terms(r->x->dtype);
    rf_node *in = rf_graph_cast(g, entering(r), dtype), *out = rf_graph_cast(g, leaving(r), dtype);
    return moment_of(g, what, in, out, rf_dtype_is_float(dtype) ? NULL : changes(r), least, ddof);
}

/* The largest key so far within each block, where one starts at each row whose `place` is a
 * multiple of the window's length. */
static rf_node *largest_in_blocks(const rolling *r, rf_statistic what, rf_node *x, rf_node *place,
                                  rf_node *of_missing) {
    rf_graph *g = r->g;
    rf_node *keys = rf_graph_to_key(g, what, x);
    if (rf_dtype_is_float(x->dtype))
        keys = rf_graph_map(g, RF_OP_WHERE, map(r, RF_OP_ISFINITE, x, NULL), keys, of_missing);
    rf_node *starts = with(r, RF_OP_EQ, map(r, RF_OP_MOD, place, r->length), 0);
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_SCAN,
                                        .dtype = RF_U64,
                                        .shape = x->shape,
                                        .combine = RF_COMBINE_MAX,
                                        RF_OPERANDS(keys, starts)});
}

/* The rows are cut into blocks as long as a window. A window is then the end of one block and the
 * start of the next (van Herk, Gil and Werman), which a backward and a forward scan give. With
 * `needs_all`, a missing term makes NaN of its windows. */
static rf_node *extreme(const rolling *r, rf_statistic what, bool needs_all) {
    rf_graph *g = r->g;
    rf_dtype dtype = r->x->dtype, narrow = rf_dtype_size(dtype) > 4 ? RF_U64 : RF_U32;
    rf_node *of_missing = needs_all ? rf_graph_to_key(g, what, missing(r)) : constant(r, 0, RF_U64);
    rf_shape column = rf_shape_of(r->x->shape.rows, 1, r->x->shape.dim);
    rf_node *back = map(r, RF_OP_SUB, column.rows->length, rf_graph_iota(g, &column, 0));
    rf_node *ends = largest_in_blocks(r, what, rf_graph_reverse(g, r->x), back, of_missing);
    ends = rf_graph_reverse(g, rf_graph_cast(g, ends, narrow));
    ends = delayed(r, ends, with(r, RF_OP_SUB, r->length, 1), rf_graph_cast(g, of_missing, narrow));
    rf_node *ahead = entering(r);
    if (!rf_dtype_is_float(dtype) && ahead != r->x) {
        rf_node *exists = map(r, RF_OP_LT, end_numbers(r), column.rows->length);
        ahead = rf_graph_map(g, RF_OP_WHERE, rf_graph_spread(g, exists, &ahead->shape), ahead,
                             rf_graph_from_key(g, what, of_missing, dtype));
    }
    rf_node *starts = largest_in_blocks(r, what, ahead, end_numbers(r), of_missing);
    rf_node *keys = map(r, RF_OP_MAXIMUM, starts, rf_graph_cast(g, ends, RF_U64));
    return rf_graph_cast(g, rf_graph_from_key(g, what, keys, dtype), RF_F64);
}

/* Missing floats have the key of NaN or the lowest, which is another NaN's. That often spares
 * counting them. */
static rf_node *extreme_of_enough(const rolling *r, rf_statistic what, int64_t least,
                                  int64_t span) {
    bool has_floats = rf_dtype_is_float(r->x->dtype);
    bool needs_all = has_floats && least == span && rf_node_is_int(r->length, span);
    rf_node *result = extreme(r, what, needs_all);
    if (needs_all || least == 1) return result;
    rf_node *counts = rf_graph_scan(r->g, RF_SUM, changes(r), RF_I64, false);
    rf_node *too_few = with(r, RF_OP_LT, counts, least);
    if (!has_floats) too_few = rf_graph_spread(r->g, too_few, &result->shape);
    return rf_graph_map(r->g, RF_OP_WHERE, too_few, constant(r, NAN, RF_F64), result);
}

/* Whether x is a few element-wise steps from datasets, and so costs less to repeat than to keep. */
static bool is_near_datasets(const rf_node *x, int steps) {
    if (x->kind == RF_NODE_SLICE) x = x->args[0];
    if (!x->shape.ndim || x->kind == RF_NODE_SOURCE || x->kind == RF_NODE_IOTA) return true;
    bool is_near = steps && (x->kind == RF_NODE_MAP || x->kind == RF_NODE_FULL ||
                             (x->kind == RF_NODE_VIEW && steps < MOST_REPEATED_STEPS));
    for (int i = 0; is_near && i < x->arg_count; i++)
        is_near = is_near_datasets(x->args[i], steps - 1);
    return is_near;
}

static rf_node *to_read_twice(rf_graph *g, rf_node *x) {
    return rf_node_rereads(x) || is_near_datasets(x, MOST_REPEATED_STEPS) ? x : rf_graph_kept(g, x);
}

/* For each row of the strips, x's row that is `shift` later, or `missing` if there is none. Sets
 * *exists to which it is, as int8. */
static rf_node *shifted(const rolling *r, const rf_strips *s, int64_t shift, rf_node **exists) {
    rf_graph *g = r->g;
    rf_index_map rows = rf_strips_map(g, s);
    rows.index[0].start = rf_term(g, shift - s->lead[0]);
    rf_node *row = rf_graph_cast(g, with(r, RF_OP_ADD, rf_strips_row_numbers(g, s), shift), RF_U64);
    rf_node *is_in = map(r, RF_OP_LT, row, rf_graph_cast(g, s->shape.rows->length, RF_U64));
    *exists = rf_graph_cast(g, is_in, RF_I8);
    return rf_graph_map(g, RF_OP_WHERE, rf_graph_spread(g, is_in, &rows.shape),
                        rf_index_map_push_down(g, &rows, r->x), missing(r));
}

static int64_t state_bytes(rf_statistic what, rf_dtype dtype) {
    enum { COPIES = 16 }; /* a batch is cut into stretches, each with a state of its own */
    int64_t words = rf_acc_words(dtype == RF_F64 ? RF_ACC_FLOAT64 : RF_ACC_FLOAT32);
    return COPIES * 8 * words * (rf_is_spread(what) ? 3 : 1);
}

/* Each strip has so much padding that its windows start empty and end empty. NULL if x is not
 * walked in strips. */
static rf_node *in_strips(rf_graph *g, rf_statistic what, rf_moving_window w) {
    int64_t rows = rf_rows_at_most(w.x->shape.rows);
    if (rows == RF_UNKNOWN || !rf_has_tall_chunks(g, w.x)) return NULL;
    bool is_extreme = what == RF_MIN || what == RF_MAX, has_floats = rf_dtype_is_float(w.x->dtype);
    w.before = RF_MIN(w.before, rows);
    w.after = RF_MIN(w.after, rows);
    rf_strip_needs needs = {RF_ROW_BY_ROW, .series_bytes = state_bytes(what, w.x->dtype),
                            .lead = w.after, .trail = w.before + 1};
    const rf_strips *s = rf_strips_for(g, w.x, needs);
    if (!s) return NULL;
    rolling r = {g, .x = is_extreme && !has_floats ? rf_graph_cast(g, w.x, RF_F64) : w.x};
    rf_node *enters, *leaves, *in = shifted(&r, s, w.after, &enters), *result;
    if (is_extreme) {
        result = rf_graph_rolling(g, what,
                                  &(rf_moving_window){in, w.before + w.after, .least = w.least});
    } else {
        rf_dtype dtype = dtype_of_terms(w.x->dtype);
        rf_node *out = rf_graph_cast(g, shifted(&r, s, -w.before - 1, &leaves), dtype);
        rf_node *changed = has_floats ? NULL : map(&r, RF_OP_SUB, enters, leaves);
        result = moment_of(g, what, rf_graph_cast(g, in, dtype), out, changed, w.least, w.ddof);
    }
    return rf_from_strips(g, s, result, &w.x->shape, 0);
}

rf_node *rf_graph_rolling(rf_graph *g, rf_statistic what, const rf_moving_window *window) {
    rolling r = {g, to_read_twice(g, window->x), .ends = window->x->shape.rows};
    const rf_rows *rows = r.ends;
    int64_t span = window->before + window->after + 1, least = window->least;
    if (what != RF_SUM) least = RF_MAX(least, rf_is_spread(what) ? RF_MAX(window->ddof, 0) + 1 : 1);
    if (least > span || !span || !rf_shape_width(&r.x->shape) || !r.x->shape.dim[0])
        return rf_graph_full(g, &r.x->shape, constant(&r, least ? NAN : 0, RF_F64));
    rf_node *result = in_strips(
        g, what, (rf_moving_window){window->x, window->before, window->after, least, window->ddof});
    if (result) return result;
    rf_node *after = rf_graph_int(g, window->after);
    if (window->after) {
        after = map(&r, RF_OP_MINIMUM, after, rows->length);
        r.ends = rf_graph_rows(g, map(&r, RF_OP_ADD, rows->length, after));
    }
    r.length = with(&r, RF_OP_ADD, after, window->before + 1);
    result = what == RF_MIN || what == RF_MAX ? extreme_of_enough(&r, what, least, span)
                                              : moment(&r, what, least, window->ddof);
    return rf_graph_slice(g, result, rows, after, rf_graph_int(g, 1));
}
