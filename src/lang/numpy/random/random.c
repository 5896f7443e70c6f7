/* Random draws. Each call on a generator has a stream of its own, and element i of the draw is
 * element i of that stream. */
#include "kernels/math/counts.h"
#include "lang/lower/shape.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/random/generator.h"
#include "lang/numpy/random/parameters.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"

#include <float.h>

static uint64_t seed_word(rf_context *cx, rf_object *x) {
    if (!rf_is_integer(cx, x))
        RF_REFUSE_AS(cx, TYPE, "a seed must be an integer or a list of them, not %s",
                     rf_describe(cx, x));
    if (!rf_is_const_int(x))
        x = rf_new_number(cx, rf_graph_const(cx->g, rf_compute_now(cx, rf_to_node(cx, x))));
    if (!rf_dtype_holds(RF_U64, x->number.integer))
        RF_REFUSE(cx, "a seed cannot be negative or over 64 bits; for a longer one, give a list");
    return (uint64_t)x->number.integer;
}

static rf_object *call_default_rng(rf_context *cx, const rf_call *call) {
    rf_object *seed = call->arg[0];
    if (seed && seed->kind == RF_OBJECT_GENERATOR) return seed;
    if (!seed)
        RF_REFUSE(cx, "%s() needs a seed, so that results repeat; write %s(0)", call->name,
                  call->name);
    bool is_list = rf_is_sequence(seed) || (rf_is_array(seed) && rf_to_node(cx, seed)->shape.ndim);
    const rf_object *items =
        is_list ? rf_items_of(cx, seed) : rf_new_sequence(cx, RF_OBJECT_LIST, &seed, 1);
    rf_spend(cx, 8 * (int64_t)items->count);
    uint64_t *words = RF_NEW(cx->arena, uint64_t, items->count + 1);
    for (int i = 0; i < items->count; i++) words[i] = seed_word(cx, items->items[i]);
    rf_object *rng = rf_object_new(cx, RF_OBJECT_GENERATOR);
    rng->generator = RF_NEW(cx->arena, struct rf_generator, 1);
    *rng->generator = (struct rf_generator){.seed = words, .seed_count = items->count};
    return rng;
}

rf_object *rf_seeded_generator(rf_context *cx) {
    if (cx->keeps_objects)
        RF_REFUSE(cx, "values keep no shared seed; draw from rng = default_rng(seed)");
    if (!cx->seeded) {
        cx->seeded = rf_object_new(cx, RF_OBJECT_GENERATOR);
        cx->seeded->generator = RF_NEW(cx->arena, struct rf_generator, 1);
    }
    return cx->seeded;
}

static rf_object *call_seed(rf_context *cx, const rf_call *call) {
    if (cx->keeps_objects)
        RF_REFUSE(cx, "a generator keeps its seed here; make another with default_rng(seed)");
    *call->arg[0]->generator =
        *call_default_rng(cx, &(rf_call){call->name, .arg = {call->arg[1]}})->generator;
    return rf_object_new(cx, RF_OBJECT_NONE);
}

rf_node *rf_generator_next_key(rf_context *cx, rf_object *rng) {
    struct rf_generator *state = rng->generator;
    if (!state->seed)
        RF_REFUSE(cx, "draws need a seed, so that results repeat; call np.random.seed(0) first, or "
                      "draw from rng = default_rng(0)");
    rf_spend(cx, 8 * (int64_t)state->seed_count);
    uint64_t key = rf_random_key(state->seed, state->seed_count, state->calls++);
    return rf_graph_const(cx->g, (rf_scalar){.dtype = RF_U64, .u64 = key});
}

rf_node *rf_stream_draw(rf_context *cx, rf_node *key, rf_op op, rf_dtype type,
                        const rf_shape *shape, rf_node *operand) {
    return rf_graph_map_to(cx->g, op, type, key, rf_graph_flat_index(cx->g, shape), operand);
}

static rf_node *draw(rf_context *cx, const rf_call *call, rf_op op, rf_dtype type,
                     const rf_shape *shape, rf_node *operand) {
    return rf_stream_draw(cx, rf_generator_next_key(cx, call->arg[0]), op, type, shape, operand);
}

static rf_dtype real_dtype(rf_context *cx, const rf_call *call, rf_object *given) {
    rf_dtype type = rf_to_dtype(cx, given, RF_F64);
    if (type != RF_F32 && type != RF_F64)
        RF_REFUSE_AS(cx, TYPE, "%s() draws float32 or float64, not %s", call->name,
                     rf_dtype_name(type));
    return type;
}

static rf_object *call_standard(rf_context *cx, const rf_call *call) {
    rf_dtype type = real_dtype(cx, call, call->arg[2]);
    rf_shape shape = rf_to_shape(cx, call->arg[1], "size");
    return rf_drawn(cx, draw(cx, call, (rf_op)call->variant, type, &shape, NULL), call->arg[1]);
}

/* uniform(low, high) and normal(loc, scale): an offset plus a multiple of a standard draw. */
static rf_object *call_scaled(rf_context *cx, const rf_call *call) {
    rf_op op = (rf_op)call->variant;
    rf_node *parameters[] = {rf_real_parameter(cx, call->arg[1], 0),
                             rf_real_parameter(cx, call->arg[2], 1)};
    rf_shape shape = rf_draw_shape(cx, call->arg[3], parameters, 2);
    rf_node *offset = parameters[0], *scale = parameters[1];
    if (op == RF_OP_RANDOM_UNIT) {
        scale = rf_binary(cx, RF_OP_SUB, scale, offset);
        scale = rf_checked_parameter(cx, scale, rf_is_within(cx, scale, 0, DBL_MAX),
                                     "high - low must be finite and not negative");
    } else {
        scale = rf_not_negative(cx, scale, "scale");
    }
    rf_node *scaled = rf_binary(cx, RF_OP_MUL, scale, draw(cx, call, op, RF_F64, &shape, NULL));
    return rf_drawn(cx, rf_binary(cx, RF_OP_ADD, offset, scaled), call->arg[3]);
}

/* An operand on which adding or taking 1 cannot wrap, unless the bounds are wrong anyway. */
static rf_object *read_bound(rf_context *cx, rf_object *x) {
    x = rf_to_operand(cx, x);
    if (rf_dtype_is_float(x->node ? x->node->dtype : x->number.type))
        RF_REFUSE_AS(cx, TYPE, "the bounds of integers() must be integers, not %s",
                     rf_describe(cx, x));
    if (!x->node || x->node->dtype == RF_U64) return x;
    return rf_new_array(cx, rf_cast(cx, x->node, RF_I64));
}

/* A bound that must fit the dtype, as uint64 so that differences wrap to the right value. */
static rf_node *bound_bits(rf_context *cx, rf_object *x, rf_dtype dtype) {
    const char *message =
        rf_arena_printf(cx->arena, "integers() could draw {0}, which is out of bounds for %s",
                        rf_dtype_name(dtype));
    return rf_cast(cx, rf_cast_exactly(cx, rf_to_node(cx, x), dtype, message), RF_U64);
}

static rf_object *call_integers(rf_context *cx, const rf_call *call) {
    enum { LOW = 1, HIGH, SIZE, DTYPE, ENDPOINT };
    rf_dtype dtype = rf_to_dtype(cx, call->arg[DTYPE], RF_I64);
    if (rf_dtype_is_float(dtype))
        RF_REFUSE_AS(cx, TYPE, "integers() cannot draw %s; write uniform()", rf_dtype_name(dtype));
    rf_object *low = call->arg[HIGH] ? read_bound(cx, call->arg[LOW]) : rf_new_int(cx, 0);
    rf_object *high = read_bound(cx, call->arg[call->arg[HIGH] ? HIGH : LOW]);
    bool endpoint = rf_to_flag(cx, call->arg[ENDPOINT], false);
    rf_object *last = endpoint ? high : rf_operate(cx, RF_MINUS, high, rf_new_int(cx, 1));

    rf_node *parts[3] = {rf_array_operate(cx, endpoint ? RF_AT_MOST : RF_LESS, low, high)};
    bool nothing_to_draw = rf_is_const(parts[0]) && !parts[0]->value.b8;
    parts[1] = bound_bits(cx, low, dtype);
    parts[2] = nothing_to_draw ? parts[1] : bound_bits(cx, last, dtype);
    rf_shape shape = rf_draw_shape(cx, call->arg[SIZE], parts, 3);
    rf_node *ok = rf_binary(cx, RF_OP_OR, parts[0], rf_with(cx, RF_OP_EQ, rf_size(cx, &shape), 0));
    rf_node *span = rf_graph_check(
        cx->g, rf_binary(cx, RF_OP_SUB, parts[2], parts[1]), ok,
        endpoint ? "integers() needs low <= high" : "integers() needs low < high", NULL, NULL);
    rf_node *offset = draw(cx, call, RF_OP_RANDOM_UP_TO, RF_U64, &shape, span);
    rf_node *x = rf_cast(cx, rf_binary(cx, RF_OP_ADD, parts[1], offset), dtype);
    return call->arg[SIZE] ? rf_new_ndarray(cx, x) : rf_new_array(cx, x);
}

static rf_object *call_exponential(rf_context *cx, const rf_call *call) {
    rf_node *scale = rf_real_parameter(cx, call->arg[1], 1);
    rf_shape shape = rf_draw_shape(cx, call->arg[2], &scale, 1);
    rf_node *standard = draw(cx, call, RF_OP_RANDOM_EXPONENTIAL, RF_F64, &shape, NULL);
    return rf_drawn(cx, rf_binary(cx, RF_OP_MUL, rf_not_negative(cx, scale, "scale"), standard),
                    call->arg[2]);
}

/* The samplers below may reject attempts, so each element has a stream of its own. */
static rf_node *own_streams(rf_context *cx, const rf_call *call, const rf_shape *shape) {
    return draw(cx, call, RF_OP_RANDOM_BITS, RF_U64, shape, NULL);
}

static rf_node *sample(rf_context *cx, rf_op op, rf_node *keys, rf_node *first, rf_node *second) {
    return rf_graph_map_to(cx->g, op, RF_F64, keys, first, second);
}

static rf_object *call_standard_gamma(rf_context *cx, const rf_call *call) {
    rf_dtype type = real_dtype(cx, call, call->arg[3]);
    rf_node *k = rf_real_parameter(cx, call->arg[1], 0);
    rf_shape shape = rf_draw_shape(cx, call->arg[2], &k, 1);
    rf_node *standard = sample(cx, RF_OP_RANDOM_GAMMA, own_streams(cx, call, &shape),
                               rf_not_negative(cx, k, "shape"), NULL);
    return rf_drawn(cx, rf_cast(cx, standard, type), call->arg[2]);
}

static rf_object *call_gamma(rf_context *cx, const rf_call *call) {
    rf_node *parameters[] = {rf_real_parameter(cx, call->arg[1], 0),
                             rf_real_parameter(cx, call->arg[2], 1)};
    rf_shape shape = rf_draw_shape(cx, call->arg[3], parameters, 2);
    rf_node *k = rf_not_negative(cx, parameters[0], "shape");
    rf_node *scale = rf_not_negative(cx, parameters[1], "scale");
    rf_node *standard = sample(cx, RF_OP_RANDOM_GAMMA, own_streams(cx, call, &shape), k, NULL);
    return rf_drawn(cx, rf_binary(cx, RF_OP_MUL, scale, standard), call->arg[3]);
}

static rf_object *call_poisson(rf_context *cx, const rf_call *call) {
    rf_node *mean = rf_real_parameter(cx, call->arg[1], 1);
    rf_shape shape = rf_draw_shape(cx, call->arg[2], &mean, 1);
    mean = rf_checked_parameter(cx, mean, rf_is_within(cx, mean, 0, RF_MOST_POISSON_MEAN),
                                "lam must be from 0 to 9.2e18");
    return rf_drawn(cx, sample(cx, RF_OP_RANDOM_POISSON, own_streams(cx, call, &shape), mean, NULL),
                    call->arg[2]);
}

static rf_object *call_binomial(rf_context *cx, const rf_call *call) {
    rf_node *parameters[] = {rf_to_node(cx, call->arg[1]), rf_real_parameter(cx, call->arg[2], 0)};
    rf_shape shape = rf_draw_shape(cx, call->arg[3], parameters, 2);
    rf_node *n = rf_trial_count(cx, parameters[0]), *p = parameters[1];
    p = rf_checked_parameter(cx, p, rf_is_within(cx, p, 0, 1), "p must be from 0 to 1");
    return rf_drawn(cx, sample(cx, RF_OP_RANDOM_BINOMIAL, own_streams(cx, call, &shape), n, p),
                    call->arg[3]);
}

/* A Poisson draw whose mean is a gamma draw. That must be in range out to ten standard deviations,
 * as in NumPy. */
static rf_object *call_negative_binomial(rf_context *cx, const rf_call *call) {
    rf_node *parameters[] = {rf_real_parameter(cx, call->arg[1], 0),
                             rf_real_parameter(cx, call->arg[2], 0)};
    rf_shape shape = rf_draw_shape(cx, call->arg[3], parameters, 2);
    rf_node *n = parameters[0], *p = parameters[1];
    n = rf_checked_parameter(cx, n, rf_is_within(cx, n, DBL_TRUE_MIN, DBL_MAX),
                             "n must be finite and above 0");
    p = rf_checked_parameter(cx, p, rf_is_within(cx, p, DBL_TRUE_MIN, 1),
                             "p must be above 0 and at most 1");
    rf_node *odds =
        rf_binary(cx, RF_OP_DIV, rf_binary(cx, RF_OP_SUB, rf_int_as(cx, 1, RF_F64), p), p);
    rf_node *far =
        rf_binary(cx, RF_OP_ADD, n, rf_with(cx, RF_OP_MUL, rf_unary(cx, RF_OP_SQRT, n), 10));
    rf_node *fits = rf_is_within(cx, rf_binary(cx, RF_OP_MUL, odds, far), 0, RF_MOST_POISSON_MEAN);
    odds = rf_graph_check(cx->g, odds, fits,
                          "draws could pass 2**63, as n is too large for p = {0}", p, NULL);

    rf_node *keys = own_streams(cx, call, &shape);
    rf_node *mean = rf_binary(cx, RF_OP_MUL, odds, sample(cx, RF_OP_RANDOM_GAMMA, keys, n, NULL));
    return rf_drawn(cx, sample(cx, RF_OP_RANDOM_POISSON, rf_unary(cx, RF_OP_NOT, keys), mean, NULL),
                    call->arg[3]);
}

/* NumPy's older spellings. */

/* rand(d0, d1, ...) and randn(). */
static rf_object *call_with_sizes(rf_context *cx, const rf_call *call) {
    if (call->positional_count == 1 && call->arg[1] && rf_is_sequence(call->arg[1]))
        RF_REFUSE_AS(cx, TYPE, "%s() takes each size by itself, as in %s(rows, columns)",
                     call->name, call->name);
    return call_standard(cx, call);
}

static rf_object *call_randint(rf_context *cx, const rf_call *call) {
    enum { SIZE = 3, DTYPE };
    rf_object *x = call_integers(cx, call);
    return call->arg[DTYPE] ? x : rf_drawn(cx, x->node, call->arg[SIZE]);
}

/* np.random.sample(), which is not rng.sample(). */
static rf_object *call_seeded_sample(rf_context *cx, const rf_call *call) {
    return call_standard(cx, &(rf_call){call->name, RF_OP_RANDOM_UNIT,
                                        .arg = {rf_seeded_generator(cx), call->arg[0]}});
}

const rf_function rf_random_functions[] = {
    {"default_rng", "seed?", RF_BARE | RF_IN_NUMPY_RANDOM, call_default_rng, 0},
    {"random", "rng size? dtype? out!", RF_ON_GENERATOR, call_standard, RF_OP_RANDOM_UNIT},
    {"standard_normal", "rng size? dtype? out!", RF_ON_GENERATOR, call_standard,
     RF_OP_RANDOM_NORMAL},
    {"uniform", "rng low? high? size?", RF_ON_GENERATOR, call_scaled, RF_OP_RANDOM_UNIT},
    {"normal", "rng loc? scale? size?", RF_ON_GENERATOR, call_scaled, RF_OP_RANDOM_NORMAL},
    {"integers", "rng low high? size? dtype? endpoint?", RF_ON_GENERATOR, call_integers, 0},
    {"standard_exponential", "rng size? dtype? method? out!", RF_ON_GENERATOR, call_standard,
     RF_OP_RANDOM_EXPONENTIAL},
    {"exponential", "rng scale? size?", RF_ON_GENERATOR, call_exponential, 0},
    {"standard_gamma", "rng shape size? dtype? out!", RF_ON_GENERATOR, call_standard_gamma, 0},
    {"gamma", "rng shape scale? size?", RF_ON_GENERATOR, call_gamma, 0},
    {"poisson", "rng lam? size?", RF_ON_GENERATOR, call_poisson, 0},
    {"binomial", "rng n p size?", RF_ON_GENERATOR, call_binomial, 0},
    {"negative_binomial", "rng n p size?", RF_ON_GENERATOR, call_negative_binomial, 0},
    {"RandomState", "seed?", RF_IN_NUMPY_RANDOM, call_default_rng, 0},
    {"Generator", "bit_generator", RF_IN_NUMPY_RANDOM, call_default_rng, 0},
    {"PCG64", "seed?", RF_IN_NUMPY_RANDOM, call_default_rng, 0},
    {"seed", "rng seed?", RF_ON_GENERATOR, call_seed, 0},
    {"rand", "rng args*?", RF_ON_GENERATOR, call_with_sizes, RF_OP_RANDOM_UNIT},
    {"randn", "rng args*?", RF_ON_GENERATOR, call_with_sizes, RF_OP_RANDOM_NORMAL},
    {"randint", "rng low high? size? dtype?", RF_ON_GENERATOR, call_randint, 0},
    {"random_sample", "rng size?", RF_ON_GENERATOR, call_standard, RF_OP_RANDOM_UNIT},
    {"sample", "size?", RF_IN_NUMPY_RANDOM, call_seeded_sample, 0},
    {0},
};
