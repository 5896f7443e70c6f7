#include "lang/numpy/statistics/binning.h"

#include "lang/lower/shape.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/creation/creation.h"
#include "lang/numpy/statistics/bin_rules.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"
#include "lang/object/str.h"

static rf_node *both(rf_context *cx, rf_node *a, rf_node *b) {
    return rf_binary(cx, RF_OP_AND, a, b);
}

/* The outer edges for a range's ends, which are checked unless the scalar `unused` is true. */
static void span_range(rf_context *cx, rf_object *const ends[2], rf_node *unused,
                       rf_node *outer[2]) {
    rf_dtype type = rf_linspace_type(cx, ends);
    rf_node *low = rf_to_node_as(cx, ends[0], type), *high = rf_to_node_as(cx, ends[1], type);
    rf_node *finite =
        both(cx, rf_unary(cx, RF_OP_ISFINITE, low), rf_unary(cx, RF_OP_ISFINITE, high));
    low = rf_graph_check(cx->g, low, rf_binary(cx, RF_OP_OR, finite, unused),
                         "the histogram's range, from {0} to {1}, is not finite; give range=(low, "
                         "high), or filter with isfinite",
                         low, high);
    low = rf_graph_check(cx->g, low,
                         rf_binary(cx, RF_OP_OR, rf_binary(cx, RF_OP_LE, low, high), unused),
                         "the histogram's range must increase, but is from {0} to {1}", low, high);
    rf_node *is_point = rf_binary(cx, RF_OP_EQ, low, high), *half = rf_float_as(cx, 0.5, type);
    outer[0] = rf_choose(cx, is_point, rf_binary(cx, RF_OP_SUB, low, half), low);
    outer[1] = rf_choose(cx, is_point, rf_binary(cx, RF_OP_ADD, high, half), high);
}

void rf_read_range(rf_context *cx, rf_object *range, rf_object *ends[2]) {
    const rf_object *items =
        rf_is_sequence(range) || rf_is_array(range) ? rf_items_of(cx, range) : NULL;
    if (!items || items->count != 2) RF_REFUSE(cx, "range must be a pair, as in range=(0, 1)");
    for (int i = 0; i < 2; i++) ends[i] = rf_to_scalar(cx, items->items[i], "each end of range");
}

typedef struct {
    rf_node *outer[2], *count;
    rf_node *spans_unit; /* with no range and no values, the bins span 0 to 1 */
    rf_dtype dtype;
} even_edges;

static rf_node *edge_at(rf_context *cx, const even_edges *e, rf_node *index) {
    rf_node *usual = rf_linspace_at(cx, index, e->outer[0], e->outer[1], e->count);
    rf_node *unit =
        rf_linspace_at(cx, index, rf_int_as(cx, 0, RF_F64), rf_int_as(cx, 1, RF_F64), e->count);
    return rf_choose(cx, e->spans_unit, rf_cast(cx, unit, e->dtype), rf_cast(cx, usual, e->dtype));
}

static rf_binning even_bins(rf_context *cx, rf_node *x, rf_object *bins, rf_object *range,
                            bool like_values) {
    rf_node *count = bins ? rf_to_integer(cx, bins, "bins") : rf_int(cx, 10);
    rf_node *sensible =
        both(cx, rf_at_least(cx, count, 1), rf_with(cx, RF_OP_LE, count, INT32_MAX));
    even_edges e = {.count = rf_graph_check(cx->g, count, sensible,
                                            "bins must be positive and below 2^31, but is {0}",
                                            count, NULL),
                    .spans_unit = range ? rf_int_as(cx, false, RF_BOOL)
                                        : rf_with(cx, RF_OP_EQ, rf_size(cx, &x->shape), 0)};
    rf_object *operands[3] = {[2] = rf_new_array(cx, x)};
    if (range) rf_read_range(cx, range, operands);
    for (int i = 0; !range && i < 2; i++) {
        rf_reduction end = {.what = i ? RF_MAX : RF_MIN, .x = x, .dtype = x->dtype};
        operands[i] = rf_new_array(cx, rf_graph_reduce(cx->g, &end));
    }
    span_range(cx, operands, e.spans_unit, e.outer);
    e.dtype = rf_result_type(cx, operands, like_values ? 3 : 2);
    if (!rf_dtype_is_float(e.dtype) || (!like_values && !range && !x->shape.dim[0]))
        e.dtype = RF_F64;

    rf_shape shape = rf_vector_shape(cx, rf_with(cx, RF_OP_ADD, e.count, 1));
    rf_node *index = rf_graph_iota(cx->g, &shape, 0), *edges = edge_at(cx, &e, index);
    rf_node *rises =
        rf_binary(cx, RF_OP_LT, edges, edge_at(cx, &e, rf_with(cx, RF_OP_ADD, index, 1)));
    edges = rf_graph_check(
        cx->g, edges, rf_binary(cx, RF_OP_OR, rises, rf_binary(cx, RF_OP_EQ, index, e.count)),
        "too many bins ({1}) for the range: the edge {0} repeats", edges, e.count);
    return (rf_binning){.edges = edges,
                        .count = e.count,
                        .low = edge_at(cx, &e, rf_int(cx, 0)),
                        .high = edge_at(cx, &e, e.count),
                        .even = true};
}

static rf_node *checked_edges(rf_context *cx, rf_node *edges) {
    static const char message[] = "the edges in bins must increase, but fall to {0}";
    if (edges->kind == RF_NODE_LITERAL) {
        for (int64_t i = 1; i < edges->shape.dim[0]; i++) {
            rf_scalar pair[2];
            for (int k = 0; k < 2; k++)
                pair[k] =
                    rf_scalar_cast(rf_scalar_at(edges->dtype, edges->data, i - 1 + k), RF_F64);
            if (!rf_op_apply(RF_OP_LE, RF_F64, RF_BOOL, pair).b8)
                rf_require(cx, rf_int_as(cx, false, RF_BOOL), message,
                           rf_graph_lookup(cx->g, edges, rf_int(cx, i)), NULL);
        }
        return edges;
    }
    rf_node *index = rf_graph_iota(cx->g, &edges->shape, 0);
    rf_node *before = rf_graph_lookup(
        cx->g, edges, rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_SUB, index, 1), 0));
    return rf_graph_check(cx->g, edges, rf_binary(cx, RF_OP_LE, before, edges), message, edges,
                          NULL);
}

static rf_binning given_bins(rf_context *cx, rf_node *edges) {
    if (edges->shape.ndim != 1) RF_REFUSE(cx, "bins must be a count, or a 1-D array of edges");
    rf_node *count =
        rf_with(cx, RF_OP_MAXIMUM, rf_with(cx, RF_OP_SUB, edges->shape.rows->length, 1), 0);
    return (rf_binning){.edges = checked_edges(cx, edges),
                        .count = count,
                        .high = rf_graph_lookup(cx->g, edges, count)};
}

rf_binning rf_read_binning(rf_context *cx, rf_node *x, rf_object *bins, rf_object *range,
                           bool like_values) {
    if (bins && bins->kind == RF_OBJECT_TEXT) {
        if (!like_values)
            RF_REFUSE_AS(
                cx, TYPE,
                "a rule chooses bins only in one dimension; give their number or their edges");
        rf_binning whole = even_bins(cx, x, rf_new_int(cx, 1), range, false);
        bins = rf_bins_by_rule(cx, rf_to_text(cx, bins, "bins"), x, range != NULL, &whole);
    }
    rf_node *edges = bins ? rf_to_node(cx, bins) : NULL;
    if (edges && edges->shape.ndim) return given_bins(cx, edges);
    return even_bins(cx, x, bins, range, like_values);
}

rf_node *rf_find_bins(rf_context *cx, rf_node *x, const rf_binning *b) {
    rf_dtype compared = rf_promote(x->dtype, b->edges->dtype);
    rf_dtype type =
        rf_dtype_is_float(compared) ? RF_MAX(compared, RF_F32) : rf_widest_integer(compared);
    x = rf_cast(cx, x, type);
    rf_node *high = rf_cast(cx, b->high, type), *guess = rf_int(cx, 0);
    if (b->even) {
        rf_node *low = rf_cast(cx, b->low, type);
        rf_node *scale = rf_binary(cx, RF_OP_DIV, rf_cast(cx, b->count, type),
                                   rf_binary(cx, RF_OP_SUB, high, low));
        rf_node *position = rf_binary(cx, RF_OP_MUL, rf_binary(cx, RF_OP_SUB, x, low), scale);
        guess = rf_cast(cx, rf_with(cx, RF_OP_ADD, position, 1), RF_I64);
    }
    rf_node *edges_below = rf_graph_search(cx->g, rf_cast(cx, b->edges, type), x, guess);
    return rf_with(cx, RF_OP_SUB,
                   rf_choose(cx, rf_binary(cx, RF_OP_EQ, x, high), b->count, edges_below), 1);
}

rf_node *rf_bin_widths(rf_context *cx, const rf_binning *b, rf_node *index) {
    rf_node *upper = rf_graph_lookup(cx->g, b->edges, rf_with(cx, RF_OP_ADD, index, 1));
    return rf_cast(cx, rf_binary(cx, RF_OP_SUB, upper, rf_graph_lookup(cx->g, b->edges, index)),
                   RF_F64);
}
