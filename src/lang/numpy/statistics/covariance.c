/* numpy.cov and numpy.corrcoef. One pass finds the means, and a second sums the products of the
 * deviations from them, so a large offset costs no accuracy. */
#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/reduction_axes.h"
#include "lang/numpy/products/matrices.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"

#include <inttypes.h>

/* More variables than this, each a row, are surely observations. */
enum { MOST_ROW_VARIABLES = 4096 };

enum { M, Y, ROWVAR, BIAS, DDOF, FWEIGHTS, AWEIGHTS, COV_DTYPE, CORRCOEF_DTYPE = BIAS };

typedef RF_LIST(rf_node *) node_list;

static bool is_list_of_arrays(rf_context *cx, const rf_object *x) {
    bool is = rf_is_sequence(x) && x->count;
    for (int i = 0; is && i < x->count; i++)
        is = rf_is_array(x->items[i]) && rf_to_node(cx, x->items[i])->shape.ndim == 1;
    return is;
}

/* Adds m's variables, as matrices that have a row for each observation. */
static void add_variables(rf_context *cx, const rf_call *call, rf_object *m, bool in_rows,
                          node_list *parts) {
    if (in_rows && is_list_of_arrays(cx, m)) {
        for (int i = 0; i < m->count; i++) add_variables(cx, call, m->items[i], in_rows, parts);
        return;
    }
    rf_node *x = rf_to_node(cx, m);
    if (x->shape.ndim != 1 && x->shape.ndim != 2)
        RF_REFUSE(cx, "%s() takes arrays of one or two axes, not %s", call->name,
                  rf_describe(cx, m));
    if (x->shape.ndim == 1) {
        x = rf_insert_axis(cx, x, 1);
    } else if (in_rows && rf_untransposed(m)) {
        x = rf_untransposed(m);
    } else if (in_rows) {
        int64_t variables = rf_computed_dim(cx, x, 0);
        if (variables > MOST_ROW_VARIABLES)
            RF_REFUSE(cx,
                      "%s() would take each of the %" PRId64 " rows as a variable; if they are "
                      "observations, give rowvar=False",
                      call->name, variables);
        x = rf_swap_axes(cx, x, 0, 1);
    }
    RF_PUSH(cx->arena, *parts, rf_cast(cx, x, RF_F64));
}

static rf_node *read_observations(rf_context *cx, const rf_call *call) {
    bool in_rows = rf_to_flag(cx, call->arg[ROWVAR], true);
    node_list parts = {0};
    add_variables(cx, call, call->arg[M], in_rows, &parts);
    if (call->arg[Y]) add_variables(cx, call, call->arg[Y], in_rows, &parts);
    rf_align_all(cx, parts.at, parts.count);
    return rf_graph_concat(cx->g, parts.at, parts.count, 1);
}

/* NULL stays NULL. Frequencies must be whole. */
static rf_node *read_weights(rf_context *cx, rf_object *given, bool are_frequencies,
                             const rf_node *x) {
    if (!given) return NULL;
    const char *name = are_frequencies ? "fweights" : "aweights";
    rf_node *weights = rf_to_node_as(cx, given, RF_F64);
    if (weights->shape.ndim != 1)
        RF_REFUSE(cx, "%s must have one number for each observation, but is %s", name,
                  rf_describe(cx, given));
    weights = rf_align(cx, weights, x->shape.rows);
    rf_node *ok = rf_at_least(cx, weights, 0);
    if (are_frequencies)
        ok = rf_binary(cx, RF_OP_AND, ok,
                       rf_binary(cx, RF_OP_EQ, weights, rf_unary(cx, RF_OP_RINT, weights)));
    const char *message = rf_arena_printf(cx->arena, "%s must be %s0 or more, but is {0}", name,
                                          are_frequencies ? "a whole number, " : "");
    return rf_graph_check(cx->g, weights, ok, message, weights, NULL);
}

static rf_node *column_sums(rf_context *cx, rf_node *x) {
    rf_extent e = rf_extent_of(cx, x, rf_axis(0), false);
    return rf_extent_sum(cx, &e, x, RF_F64, NULL);
}

static rf_node *weighted(rf_context *cx, rf_node *x, rf_node *weights) {
    if (!weights) return x;
    return rf_binary(cx, RF_OP_MUL, x, rf_lay_out(cx, weights, (int[]){0}, &x->shape));
}

/* v[i] for each element of a square matrix, where i is its index on `axis`. */
static rf_node *along(rf_context *cx, rf_node *v, int axis, const rf_node *matrix) {
    return rf_lay_out(cx, v, &axis, &matrix->shape);
}

/* Of x's columns. `weights` and `reliability` may be NULL. */
static rf_node *covariance(rf_context *cx, rf_node *x, rf_node *ddof, rf_node *weights,
                           rf_node *reliability) {
    rf_extent e = rf_extent_of(cx, x, rf_axis(0), false);
    rf_node *count = weights ? column_sums(cx, weights) : rf_cast(cx, rf_dim(cx, x, 0), RF_F64);
    rf_node *mean = weights
                        ? rf_binary(cx, RF_OP_DIV, column_sums(cx, weighted(cx, x, weights)), count)
                        : rf_extent_moment(cx, &e, RF_MEAN, RF_F64, rf_int(cx, 0));
    rf_node *deviations = rf_binary(cx, RF_OP_SUB, x, rf_extent_spread(cx, &e, mean));
    /* Both factors take the root of the weight, which keeps the result symmetric. */
    rf_node *scaled = weighted(cx, deviations, weights ? rf_unary(cx, RF_OP_SQRT, weights) : NULL);
    rf_node *products = rf_product_across_rows(cx, scaled, scaled, RF_F64);

    /* The means were rounded, so the deviations do not quite sum to zero. */
    rf_node *rest = column_sums(cx, weighted(cx, deviations, weights));
    rf_node *excess =
        rf_binary(cx, RF_OP_MUL, along(cx, rest, 0, products), along(cx, rest, 1, products));
    products = rf_binary(cx, RF_OP_SUB, products, rf_binary(cx, RF_OP_DIV, excess, count));

    rf_node *lost = rf_cast(cx, ddof, RF_F64);
    if (reliability) {
        rf_node *squares = column_sums(cx, weighted(cx, reliability, weights));
        lost = rf_binary(cx, RF_OP_DIV, rf_binary(cx, RF_OP_MUL, lost, squares), count);
    }
    rf_node *freedom = rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_SUB, count, lost), 0);
    return rf_binary(cx, RF_OP_DIV, products, freedom);
}

/* One variable gives one number. */
static rf_node *result(rf_context *cx, const rf_call *call, rf_node *matrix, rf_object *dtype) {
    rf_dtype type = rf_to_dtype(cx, dtype, RF_F64);
    if (!rf_dtype_is_float(type))
        RF_REFUSE_AS(cx, TYPE, "%s() needs a float dtype; convert its result with astype",
                     call->name);
    if (matrix->shape.dim[1] == 1) matrix = rf_refill(cx, matrix, &(rf_shape){0});
    return rf_cast(cx, matrix, type);
}

static rf_object *call_cov(rf_context *cx, const rf_call *call) {
    rf_node *x = read_observations(cx, call);
    rf_node *ddof = call->arg[DDOF] ? rf_to_integer(cx, call->arg[DDOF], "ddof")
                                    : rf_int(cx, !rf_to_flag(cx, call->arg[BIAS], false));
    rf_node *frequency = read_weights(cx, call->arg[FWEIGHTS], true, x);
    rf_node *reliability = read_weights(cx, call->arg[AWEIGHTS], false, x);
    rf_node *weights = frequency ? weighted(cx, frequency, reliability) : reliability;
    rf_node *matrix = covariance(cx, x, ddof, weights, reliability);
    return rf_new_ndarray(cx, result(cx, call, matrix, call->arg[COV_DTYPE]));
}

static rf_object *call_corrcoef(rf_context *cx, const rf_call *call) {
    rf_node *matrix = covariance(cx, read_observations(cx, call), rf_int(cx, 1), NULL, NULL);
    rf_node *spreads[2], *index[2];
    for (int axis = 0; axis < 2; axis++) {
        index[axis] = rf_graph_iota(cx->g, &matrix->shape, axis);
        rf_node *diagonal = rf_with(cx, RF_OP_MUL, index[axis], matrix->shape.dim[1] + 1);
        spreads[axis] = rf_unary(cx, RF_OP_SQRT, rf_graph_lookup(cx->g, matrix, diagonal));
    }
    /* A variable's correlation with itself is exactly 1, if it has one. */
    rf_node *scale = rf_choose(cx, rf_binary(cx, RF_OP_EQ, index[0], index[1]), matrix,
                               rf_binary(cx, RF_OP_MUL, spreads[0], spreads[1]));
    rf_node *ratio = rf_binary(cx, RF_OP_DIV, matrix, scale);
    ratio = rf_with(cx, RF_OP_MINIMUM, rf_with(cx, RF_OP_MAXIMUM, ratio, -1), 1);
    return rf_new_array(cx, result(cx, call, ratio, call->arg[CORRCOEF_DTYPE]));
}

const rf_function rf_covariance_functions[] = {
    {"cov", "m y? rowvar? bias? ddof? fweights? aweights? dtype?", RF_FUNCTION, call_cov, 0},
    {"corrcoef", "x y? rowvar? dtype?", RF_FUNCTION, call_corrcoef, 0},
    {0},
};
