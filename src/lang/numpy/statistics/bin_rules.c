/* Each rule gives a width. The count is rounded up from it, so it depends on the last bit, and each
 * rule takes NumPy's steps in NumPy's dtypes. */
#include "lang/numpy/statistics/bin_rules.h"

#include "lang/numpy/creation/creation.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"

#include <math.h>

typedef struct {
    rf_object *x;
    double count;
    rf_object *spread; /* from the least value to the greatest */
    const rf_binning *whole;
} sample;

static rf_object *float64(rf_context *cx, double value) {
    return rf_new_array(cx, rf_float_as(cx, value, RF_F64));
}

/* The powers and logarithms of known numbers are Riffle's own, which no platform changes. */
static double known(rf_op op, double a, double b) {
    return rf_op_apply(op, RF_F64, RF_F64, (rf_scalar[]){{RF_F64, .f64 = a}, {RF_F64, .f64 = b}})
        .f64;
}

static rf_object *by_sqrt(rf_context *cx, const sample *s) {
    return rf_operate(cx, RF_DIVIDE, s->spread, float64(cx, sqrt(s->count)));
}

static rf_object *by_sturges(rf_context *cx, const sample *s) {
    return rf_operate(cx, RF_DIVIDE, s->spread, float64(cx, known(RF_OP_LOG2, s->count, 0) + 1));
}

static rf_object *by_rice(rf_context *cx, const sample *s) {
    return rf_operate(cx, RF_DIVIDE, s->spread,
                      rf_new_float(cx, 2 * known(RF_OP_POW, s->count, 1.0 / 3)));
}

static rf_object *by_scott(rf_context *cx, const sample *s) {
    double factor = known(RF_OP_POW, 24 * sqrt(M_PI) / s->count, 1.0 / 3);
    return rf_operate(cx, RF_TIMES, rf_new_float(cx, factor), RF_NUMPY(cx, "std", s->x));
}

static rf_object *by_freedman_diaconis(rf_context *cx, const sample *s) {
    rf_object *quartiles =
        RF_NUMPY(cx, "percentile", s->x, rf_new_pair(cx, rf_new_int(cx, 75), rf_new_int(cx, 25)));
    rf_object *const *each = rf_items_of(cx, quartiles)->items;
    return rf_operate(cx, RF_TIMES, rf_operate(cx, RF_MINUS, each[0], each[1]),
                      rf_new_float(cx, 2 * known(RF_OP_POW, s->count, -1.0 / 3)));
}

static rf_object *by_doane(rf_context *cx, const sample *s) {
    double n = s->count;
    if (n < 3) return float64(cx, 0);
    rf_object *sigma = RF_NUMPY(cx, "std", s->x);
    rf_object *z = rf_operate(cx, RF_DIVIDE,
                              rf_operate(cx, RF_MINUS, s->x, RF_NUMPY(cx, "mean", s->x)), sigma);
    rf_object *cubes = rf_operate(cx, RF_TIMES, z, rf_operate(cx, RF_TIMES, z, z));
    rf_object *error = float64(cx, sqrt(6 * (n - 2) / ((n + 1) * (n + 3))));
    rf_object *skew =
        rf_operate(cx, RF_DIVIDE, RF_NUMPY(cx, "abs", RF_NUMPY(cx, "mean", cubes)), error);
    rf_object *bins =
        rf_operate(cx, RF_PLUS, float64(cx, 1 + known(RF_OP_LOG2, n, 0)),
                   RF_NUMPY(cx, "log2", rf_operate(cx, RF_PLUS, float64(cx, 1), skew)));
    return RF_NUMPY(cx, "where", sigma, rf_operate(cx, RF_DIVIDE, s->spread, bins), float64(cx, 0));
}

/* Tries every count up to the root of the size. Row k has the edges of k + 1 bins, and their counts
 * come from one sort and one search. */
static rf_object *by_stone(rf_context *cx, const sample *s) {
    double n = s->count;
    if (n < 2) return float64(cx, 0);
    int64_t most = RF_MAX(100, (int64_t)sqrt(n));
    rf_shape shape = rf_graph_known_shape(cx->g, 2, (int64_t[]){most, most + 1});
    rf_node *place = rf_graph_iota(cx->g, &shape, 1),
            *bins = rf_with(cx, RF_OP_ADD, rf_graph_iota(cx->g, &shape, 0), 1);
    rf_node *edges = rf_linspace_at(cx, place, s->whole->low, s->whole->high, bins);
    if (rf_dtype_is_float(s->x->node->dtype)) edges = rf_cast(cx, edges, s->x->node->dtype);
    rf_object *below =
        RF_NUMPY(cx, "searchsorted", RF_NUMPY(cx, "sort", RF_NUMPY(cx, "ravel", s->x)),
                 rf_new_array(cx, edges));
    below = RF_NUMPY(cx, "where", rf_new_array(cx, rf_binary(cx, RF_OP_LT, place, bins)), below,
                     float64(cx, n));
    rf_object *shares = rf_operate(cx, RF_DIVIDE, RF_NUMPY(cx, "diff", below), float64(cx, n));
    rf_object *overlap = RF_NUMPY(cx, "sum", RF_NUMPY(cx, "square", shares), rf_new_int(cx, 1));
    rf_object *widths =
        rf_operate(cx, RF_DIVIDE, s->spread,
                   RF_NUMPY(cx, "arange", rf_new_int(cx, 1), rf_new_int(cx, most + 1)));
    rf_object *risk = rf_operate(cx, RF_MINUS, float64(cx, 2),
                                 rf_operate(cx, RF_TIMES, float64(cx, n + 1), overlap));
    rf_object *best = RF_NUMPY(cx, "argmin", rf_operate(cx, RF_DIVIDE, risk, widths));
    return rf_operate(cx, RF_DIVIDE, s->spread,
                      rf_new_number(cx, rf_with(cx, RF_OP_ADD, best->node, 1)));
}

/* Outliers can make the quartiles' width tiny, so it has a floor. */
static rf_object *by_default(rf_context *cx, const sample *s) {
    rf_object *floor = rf_operate(cx, RF_DIVIDE, by_sqrt(cx, s), rf_new_int(cx, 2));
    return RF_NUMPY(cx, "minimum", RF_NUMPY(cx, "maximum", by_freedman_diaconis(cx, s), floor),
                    by_sturges(cx, s));
}

static const struct {
    const char *name;
    rf_object *(*width)(rf_context *cx, const sample *s);
} rules[] = {{"auto", by_default},    {"fd", by_freedman_diaconis},
             {"doane", by_doane},     {"scott", by_scott},
             {"stone", by_stone},     {"rice", by_rice},
             {"sturges", by_sturges}, {"sqrt", by_sqrt}};

static rf_object *spread_of(rf_context *cx, rf_object *x) {
    rf_node *most = RF_NUMPY(cx, "max", x)->node, *least = RF_NUMPY(cx, "min", x)->node;
    rf_dtype dtype = rf_dtype_is_float(most->dtype) ? most->dtype : RF_U64;
    return rf_new_array(
        cx, rf_binary(cx, RF_OP_SUB, rf_cast(cx, most, dtype), rf_cast(cx, least, dtype)));
}

rf_object *rf_bins_by_rule(rf_context *cx, const char *rule, rf_node *x, bool has_outliers,
                           const rf_binning *whole) {
    size_t i = 0;
    while (strcmp(rules[i].name, rule) != 0)
        if (++i == sizeof rules / sizeof *rules)
            RF_REFUSE(cx,
                      "'%s' is not a rule for bins; there are auto, fd, doane, scott, stone, rice, "
                      "sturges and sqrt",
                      rule);
    sample s = {rf_new_array(cx, x), .whole = whole};
    if (has_outliers) {
        rf_dtype compared = rf_dtype_is_float(x->dtype) ? x->dtype : RF_F64;
        s.x = rf_get_item(cx, s.x,
                          RF_NUMPY(cx, "between", s.x,
                                   rf_new_array(cx, rf_cast(cx, whole->low, compared)),
                                   rf_new_array(cx, rf_cast(cx, whole->high, compared))));
    }
    s.count = (double)rf_compute_now(cx, rf_size(cx, &s.x->node->shape)).i64;
    if (!s.count) return rf_new_int(cx, 1);
    s.spread = spread_of(cx, s.x);
    rf_object *width = rules[i].width(cx, &s);
    rf_object *is_wide = rf_operate(cx, RF_GREATER, width, rf_new_int(cx, 0));
    if (!rf_dtype_is_float(x->dtype)) width = RF_NUMPY(cx, "maximum", width, rf_new_int(cx, 1));
    rf_object *span = rf_new_array(cx, rf_binary(cx, RF_OP_SUB, whole->high, whole->low));
    rf_node *count = rf_unary(cx, RF_OP_CEIL, rf_operate(cx, RF_DIVIDE, span, width)->node);
    return rf_new_number(cx,
                         rf_choose(cx, is_wide->node, rf_cast(cx, count, RF_I64), rf_int(cx, 1)));
}
