/* The draws whose elements depend on each other along an axis. */
#include "graph/move.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/derived/elimination.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/random/generator.h"
#include "lang/numpy/random/parameters.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"

#include <float.h>

enum { RNG };

static rf_node *part_of_draw(rf_context *cx, rf_node *key, int part, rf_op op,
                             const rf_shape *shape) {
    return rf_stream_draw(cx, rf_key_of_part(cx, key, part), op,
                          op == RF_OP_RANDOM_BITS ? RF_U64 : RF_F64, shape, NULL);
}

/* `outer`, and then an axis of that length. */
static rf_shape with_last_axis(rf_context *cx, const rf_shape *outer, rf_node *length) {
    rf_object *lengths = rf_shape_tuple(cx, outer);
    rf_append(cx, lengths, rf_new_length(cx, length));
    return rf_to_shape(cx, lengths, "size");
}

/* A reduction along the last axis, which it keeps. */
static rf_object *of_each_line(rf_context *cx, const char *reduction, rf_object *x) {
    return rf_with_new_axes(cx, RF_NUMPY(cx, reduction, x, rf_new_int(cx, -1)), 0, 1);
}

/* Gamma draws over their sum. As for beta(), what could make them underflow stays a logarithm. */
static rf_object *call_dirichlet(rf_context *cx, const rf_call *call) {
    enum { ALPHA = 1, SIZE };
    rf_node *alpha = rf_real_parameter(cx, call->arg[ALPHA], 0);
    if (alpha->shape.ndim != 1)
        RF_REFUSE(cx, "alpha must have one axis, but is %s", rf_describe(cx, call->arg[ALPHA]));
    alpha = rf_checked_parameter(cx, alpha, rf_is_within(cx, alpha, 0, DBL_MAX),
                                 "alpha must be finite and not negative");
    rf_shape outer = rf_to_shape(cx, call->arg[SIZE], "size"),
             shape = with_last_axis(cx, &outer, rf_dim(cx, alpha, 0));
    rf_node *key = rf_generator_next_key(cx, call->arg[RNG]);
    if (!alpha->shape.dim[0])
        return rf_new_array(cx, rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, RF_F64)));
    alpha = rf_broadcast_to(cx, alpha, &shape);
    rf_node *larger = rf_graph_map_to(cx->g, RF_OP_RANDOM_GAMMA, RF_F64,
                                      part_of_draw(cx, key, 0, RF_OP_RANDOM_BITS, &shape),
                                      rf_with(cx, RF_OP_ADD, alpha, 1), NULL);
    rf_object *shrinkage = rf_new_array(
        cx, rf_binary(cx, RF_OP_DIV, part_of_draw(cx, key, 1, RF_OP_RANDOM_EXPONENTIAL, &shape),
                      alpha));
    rf_object *factor = RF_NUMPY(
        cx, "exp", rf_operate(cx, RF_MINUS, of_each_line(cx, "min", shrinkage), shrinkage));
    rf_object *weights = rf_operate(cx, RF_TIMES, rf_new_array(cx, larger), factor);
    return rf_operate(cx, RF_DIVIDE, weights, of_each_line(cx, "sum", weights));
}

/* As in NumPy, the last outcome has whatever chance the others leave. */
static rf_object *read_chances(rf_context *cx, rf_object *given) {
    rf_node *p = rf_real_parameter(cx, given, 0);
    int last = p->shape.ndim - 1;
    if (last < 0 || !rf_computed_dim(cx, p, last))
        RF_REFUSE(cx, "pvals needs at least one chance along its last axis");
    p = rf_checked_parameter(cx, p, rf_is_within(cx, p, 0, 1), "each of pvals must be from 0 to 1");
    rf_node *place = rf_with(cx, RF_OP_ADD, rf_graph_iota(cx->g, &p->shape, last), 1);
    rf_node *is_last = rf_binary(cx, RF_OP_EQ, place, rf_dim(cx, p, last));
    rf_node *others =
        rf_binary(cx, RF_OP_MUL, p, rf_cast(cx, rf_unary(cx, RF_OP_NOT, is_last), RF_F64));
    rf_node *sum = of_each_line(cx, "sum", rf_new_array(cx, others))->node;
    sum = rf_checked_parameter(cx, sum, rf_is_within(cx, sum, 0, 1 + 1e-12),
                               "the sum of pvals[:-1] cannot be above 1");
    rf_node *rest =
        rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_SUB, rf_int_as(cx, 1, RF_F64), sum), 0);
    return RF_NUMPY(cx, "where", rf_new_array(cx, is_last), rf_new_array(cx, rest),
                    rf_new_array(cx, p));
}

/* The counts of each outcome. Neighbours are paired, the pairs are counted, and a binomial draw
 * parts each pair's count. So the depth grows with the logarithm of the number of outcomes. */
static rf_object *counts_of(rf_context *cx, rf_node *key, int level, rf_node *trials,
                            rf_object *chances) {
    int last = chances->node->shape.ndim - 1, axis = trials->shape.ndim;
    int64_t outcomes = rf_computed_dim(cx, chances->node, last);
    if (outcomes == 1) return rf_new_array(cx, rf_insert_axis(cx, trials, axis));
    rf_object *pairs = rf_in_blocks(cx, chances, last, 2, rf_new_int(cx, 0));
    rf_object *first = rf_index_along(cx, pairs, last + 1, rf_new_int(cx, 0));
    rf_object *both =
        rf_operate(cx, RF_PLUS, first, rf_index_along(cx, pairs, last + 1, rf_new_int(cx, 1)));
    rf_node *totals = counts_of(cx, key, level + 1, trials, both)->node;
    rf_node *share =
        RF_NUMPY(cx, "where", both, rf_operate(cx, RF_DIVIDE, first, both), both)->node;
    rf_node *halves[2];
    halves[0] = rf_graph_map_to(cx->g, RF_OP_RANDOM_BINOMIAL, RF_F64,
                                part_of_draw(cx, key, level, RF_OP_RANDOM_BITS, &totals->shape),
                                totals, rf_broadcast_to(cx, share, &totals->shape));
    halves[1] = rf_binary(cx, RF_OP_SUB, totals, halves[0]);
    rf_object *parted = RF_NUMPY(
        cx, "stack", rf_new_pair(cx, rf_new_array(cx, halves[0]), rf_new_array(cx, halves[1])),
        rf_new_int(cx, -1));
    return rf_slice_along(cx, rf_join_blocks(cx, parted, axis), axis, NULL,
                          rf_new_int(cx, outcomes));
}

static rf_object *call_multinomial(rf_context *cx, const rf_call *call) {
    enum { N = 1, CHANCES, SIZE };
    rf_object *chances = read_chances(cx, call->arg[CHANCES]);
    rf_node *first =
        rf_index_along(cx, chances, chances->node->shape.ndim - 1, rf_new_int(cx, 0))->node;
    rf_node *parameters[] = {rf_trial_count(cx, rf_to_node(cx, call->arg[N])), first};
    rf_shape shape = rf_draw_shape(cx, call->arg[SIZE], parameters, 2);
    rf_node *trials = rf_broadcast_to(cx, parameters[0], &shape);
    return rf_new_array(
        cx, counts_of(cx, rf_generator_next_key(cx, call->arg[RNG]), 0, trials, chances)->node);
}

static rf_object *call_multivariate_normal(rf_context *cx, const rf_call *call) {
    enum { MEAN = 1, COV, SIZE };
    rf_node *mean = rf_real_parameter(cx, call->arg[MEAN], 0);
    rf_object *factor = rf_covariance_factor(cx, call->name, call->arg[COV]);
    const rf_shape *square = &factor->node->shape;
    if (mean->shape.ndim != 1 || square->ndim != 2 ||
        rf_computed_dim(cx, mean, 0) != square->dim[1])
        RF_REFUSE(cx, "a mean of the shape %s does not suit a covariance of the shape %s",
                  rf_shape_text(cx, &mean->shape), rf_shape_text(cx, square));
    rf_shape outer = rf_to_shape(cx, call->arg[SIZE], "size"),
             shape = with_last_axis(cx, &outer, rf_int(cx, square->dim[1]));
    rf_node *normal =
        part_of_draw(cx, rf_generator_next_key(cx, call->arg[RNG]), 0, RF_OP_RANDOM_NORMAL, &shape);
    rf_object *spread =
        rf_operate(cx, RF_MATMUL, rf_new_array(cx, normal), RF_NUMPY(cx, "transpose", factor));
    return rf_operate(cx, RF_PLUS, spread, rf_new_array(cx, mean));
}

/* All the elements take one permutation. The lines along an axis are sorted by random words. */
static rf_object *call_permuted(rf_context *cx, const rf_call *call) {
    enum { X = 1, AXIS };
    rf_object *x = rf_as_array(cx, call->arg[X]);
    rf_shape shape = rf_array_shape(cx, x);
    rf_node *key = rf_generator_next_key(cx, call->arg[RNG]);
    if (call->arg[AXIS]) rf_to_axis(cx, call->arg[AXIS], shape.ndim);
    if (call->arg[AXIS] && shape.ndim > 1) {
        rf_object *words = rf_new_array(cx, part_of_draw(cx, key, 0, RF_OP_RANDOM_BITS, &shape));
        return RF_NUMPY(cx, "take_along_axis", x, RF_NUMPY(cx, "argsort", words, call->arg[AXIS]),
                        call->arg[AXIS]);
    }
    rf_object *flat = RF_NUMPY(cx, "ravel", x);
    rf_node *order = rf_graph_permutation(cx->g, rf_array_shape(cx, flat).rows, key);
    return RF_NUMPY(cx, "reshape", rf_get_item(cx, flat, rf_new_array(cx, order)),
                    rf_shape_tuple(cx, &shape));
}

const rf_function rf_vector_draw_functions[] = {
    {"dirichlet", "rng alpha size?", RF_ON_GENERATOR, call_dirichlet, 0},
    {"multinomial", "rng n pvals size?", RF_ON_GENERATOR, call_multinomial, 0},
    {"multivariate_normal", "rng mean cov size?", RF_ON_GENERATOR, call_multivariate_normal, 0},
    {"permuted", "rng x axis? out!", RF_ON_GENERATOR, call_permuted, 0},
    {0},
};
