#include "lang/numpy/binning.h"

#include "lang/lower/shape.h"
#include "lang/numpy/creation.h"
#include "lang/numpy/sums.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"

static rf_node *both(rf_interpreter *in, rf_node *a, rf_node *b) {
    return rf_binary(in, RF_OP_AND, a, b);
}

/* The outer edges for a range's ends, which are checked unless the scalar `unused` is true. */
static void span_range(rf_interpreter *in, rf_object *const ends[2], rf_node *unused,
                       rf_node *outer[2]) {
    rf_dtype type = rf_linspace_type(in, ends);
    rf_node *low = rf_to_node_as(in, ends[0], type), *high = rf_to_node_as(in, ends[1], type);
    rf_node *finite =
        both(in, rf_unary(in, RF_OP_ISFINITE, low), rf_unary(in, RF_OP_ISFINITE, high));
    low = rf_graph_check(in->g, low, rf_binary(in, RF_OP_OR, finite, unused),
                         "the histogram's range, from {0} to {1}, is not finite; give range=(low, "
                         "high), or filter with isfinite",
                         low, high);
    low = rf_graph_check(in->g, low,
                         rf_binary(in, RF_OP_OR, rf_binary(in, RF_OP_LE, low, high), unused),
                         "the histogram's range must increase, but is from {0} to {1}", low, high);
    rf_node *is_point = rf_binary(in, RF_OP_EQ, low, high), *half = rf_float_as(in, 0.5, type);
    outer[0] = rf_choose(in, is_point, rf_binary(in, RF_OP_SUB, low, half), low);
    outer[1] = rf_choose(in, is_point, rf_binary(in, RF_OP_ADD, high, half), high);
}

void rf_read_range(rf_interpreter *in, rf_object *range, rf_object *ends[2]) {
    const rf_object *items =
        rf_is_sequence(range) || rf_is_array(range) ? rf_items_of(in, range) : NULL;
    if (!items || items->count != 2) RF_REFUSE(in, "range must be a pair, as in range=(0, 1)");
    for (int i = 0; i < 2; i++) ends[i] = rf_to_scalar(in, items->items[i], "each end of range");
}

typedef struct {
    rf_node *outer[2], *count;
    rf_node *spans_unit; /* with no range and no values, the bins span 0 to 1 */
    rf_dtype dtype;
} even_edges;

static rf_node *edge_at(rf_interpreter *in, const even_edges *e, rf_node *index) {
    rf_node *usual = rf_linspace_at(in, index, e->outer[0], e->outer[1], e->count);
    rf_node *unit =
        rf_linspace_at(in, index, rf_int_as(in, 0, RF_F64), rf_int_as(in, 1, RF_F64), e->count);
    return rf_choose(in, e->spans_unit, rf_cast(in, unit, e->dtype), rf_cast(in, usual, e->dtype));
}

static rf_binning even_bins(rf_interpreter *in, rf_node *x, rf_object *bins, rf_object *range,
                            bool like_values) {
    rf_node *count = bins ? rf_to_integer(in, bins, "bins") : rf_int(in, 10);
    rf_node *sensible =
        both(in, rf_at_least(in, count, 1), rf_with(in, RF_OP_LE, count, INT32_MAX));
    even_edges e = {.count = rf_graph_check(in->g, count, sensible,
                                            "bins must be positive and below 2^31, but is {0}",
                                            count, NULL),
                    .spans_unit = range ? rf_int_as(in, false, RF_BOOL)
                                        : rf_with(in, RF_OP_EQ, rf_size(in, &x->shape), 0)};
    rf_object *operands[3] = {[2] = rf_new_array(in, x)};
    if (range) rf_read_range(in, range, operands);
    for (int i = 0; !range && i < 2; i++) {
        rf_reduction end = {.what = i ? RF_MAX : RF_MIN, .x = x, .dtype = x->dtype};
        operands[i] = rf_new_array(in, rf_graph_reduce(in->g, &end));
    }
    span_range(in, operands, e.spans_unit, e.outer);
    e.dtype = rf_result_type(in, operands, like_values ? 3 : 2);
    if (!rf_dtype_is_float(e.dtype) || (!like_values && !range && !x->shape.dim[0]))
        e.dtype = RF_F64;

    rf_shape shape = rf_vector_shape(in, rf_with(in, RF_OP_ADD, e.count, 1));
    rf_node *index = rf_graph_iota(in->g, &shape, 0), *edges = edge_at(in, &e, index);
    rf_node *rises =
        rf_binary(in, RF_OP_LT, edges, edge_at(in, &e, rf_with(in, RF_OP_ADD, index, 1)));
    edges = rf_graph_check(
        in->g, edges, rf_binary(in, RF_OP_OR, rises, rf_binary(in, RF_OP_EQ, index, e.count)),
        "too many bins ({1}) for the range: the edge {0} repeats", edges, e.count);
    return (rf_binning){.edges = edges,
                        .count = e.count,
                        .low = edge_at(in, &e, rf_int(in, 0)),
                        .high = edge_at(in, &e, e.count),
                        .even = true};
}

static rf_node *checked_edges(rf_interpreter *in, rf_node *edges) {
    static const char message[] = "the edges in bins must increase, but fall to {0}";
    if (edges->kind == RF_NODE_LITERAL) {
        for (int64_t i = 1; i < edges->shape.dim[0]; i++) {
            rf_scalar pair[2];
            for (int k = 0; k < 2; k++)
                pair[k] =
                    rf_scalar_cast(rf_scalar_at(edges->dtype, edges->data, i - 1 + k), RF_F64);
            if (!rf_op_apply(RF_OP_LE, RF_F64, RF_BOOL, pair).b8)
                rf_require(in, rf_int_as(in, false, RF_BOOL), message,
                           rf_graph_lookup(in->g, edges, rf_int(in, i)), NULL);
        }
        return edges;
    }
    rf_node *index = rf_graph_iota(in->g, &edges->shape, 0);
    rf_node *before = rf_graph_lookup(
        in->g, edges, rf_with(in, RF_OP_MAXIMUM, rf_with(in, RF_OP_SUB, index, 1), 0));
    return rf_graph_check(in->g, edges, rf_binary(in, RF_OP_LE, before, edges), message, edges,
                          NULL);
}

static rf_binning given_bins(rf_interpreter *in, rf_node *edges) {
    if (edges->shape.ndim != 1) RF_REFUSE(in, "bins must be a count, or a 1-D array of edges");
    rf_node *count =
        rf_with(in, RF_OP_MAXIMUM, rf_with(in, RF_OP_SUB, edges->shape.rows->length, 1), 0);
    return (rf_binning){.edges = checked_edges(in, edges),
                        .count = count,
                        .high = rf_graph_lookup(in->g, edges, count)};
}

rf_binning rf_read_binning(rf_interpreter *in, rf_node *x, rf_object *bins, rf_object *range,
                           bool like_values) {
    if (bins && bins->kind == RF_OBJECT_TEXT)
        RF_REFUSE(in, "choosing bins by a rule is not supported; give their number or their edges");
    rf_node *edges = bins ? rf_to_node(in, bins) : NULL;
    if (edges && edges->shape.ndim) return given_bins(in, edges);
    return even_bins(in, x, bins, range, like_values);
}

rf_node *rf_find_bins(rf_interpreter *in, rf_node *x, const rf_binning *b) {
    rf_dtype compared = rf_promote(x->dtype, b->edges->dtype);
    rf_dtype type =
        rf_dtype_is_float(compared) ? RF_MAX(compared, RF_F32) : rf_widest_integer(compared);
    x = rf_cast(in, x, type);
    rf_node *high = rf_cast(in, b->high, type), *guess = rf_int(in, 0);
    if (b->even) {
        rf_node *low = rf_cast(in, b->low, type);
        rf_node *scale = rf_binary(in, RF_OP_DIV, rf_cast(in, b->count, type),
                                   rf_binary(in, RF_OP_SUB, high, low));
        rf_node *position = rf_binary(in, RF_OP_MUL, rf_binary(in, RF_OP_SUB, x, low), scale);
        guess = rf_cast(in, rf_with(in, RF_OP_ADD, position, 1), RF_I64);
    }
    rf_node *edges_below = rf_graph_search(in->g, rf_cast(in, b->edges, type), x, guess);
    return rf_with(in, RF_OP_SUB,
                   rf_choose(in, rf_binary(in, RF_OP_EQ, x, high), b->count, edges_below), 1);
}

rf_node *rf_bin_widths(rf_interpreter *in, const rf_binning *b, rf_node *index) {
    rf_node *upper = rf_graph_lookup(in->g, b->edges, rf_with(in, RF_OP_ADD, index, 1));
    return rf_cast(in, rf_binary(in, RF_OP_SUB, upper, rf_graph_lookup(in->g, b->edges, index)),
                   RF_F64);
}
