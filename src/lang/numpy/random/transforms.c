/* The distributions that are formulas of standard draws. docs/random-and-math.md has each formula,
 * and released ones never change. */
#include "kernels/math/counts.h"
#include "lang/numpy/random/generator.h"
#include "lang/numpy/random/parameters.h"
#include "lang/object/call.h"

#include <float.h>
#include <math.h>

enum { MOST_PARAMETERS = 3 };

typedef struct {
    rf_context *cx;
    rf_node *key; /* of the call's stream */
    int parts;    /* the standard draws so far */
    rf_shape shape;
    rf_node *p[MOST_PARAMETERS];
} drawing;

static rf_node *number(const drawing *d, double value) { return rf_float_as(d->cx, value, RF_F64); }
static rf_node *of(const drawing *d, rf_op op, rf_node *x) { return rf_unary(d->cx, op, x); }
static rf_node *plus(const drawing *d, rf_node *a, rf_node *b) {
    return rf_binary(d->cx, RF_OP_ADD, a, b);
}
static rf_node *minus(const drawing *d, rf_node *a, rf_node *b) {
    return rf_binary(d->cx, RF_OP_SUB, a, b);
}
static rf_node *times(const drawing *d, rf_node *a, rf_node *b) {
    return rf_binary(d->cx, RF_OP_MUL, a, b);
}
static rf_node *over(const drawing *d, rf_node *a, rf_node *b) {
    return rf_binary(d->cx, RF_OP_DIV, a, b);
}

/* No expression may have two of these, since C leaves their order open. */
static rf_node *standard(drawing *d, rf_op op) {
    rf_node *key = rf_key_of_part(d->cx, d->key, d->parts++);
    return rf_stream_draw(d->cx, key, op, op == RF_OP_RANDOM_BITS ? RF_U64 : RF_F64, &d->shape,
                          NULL);
}

static rf_node *exponential(drawing *d) { return standard(d, RF_OP_RANDOM_EXPONENTIAL); }

static rf_node *gamma_draw(drawing *d, rf_node *shape) {
    return rf_graph_map_to(d->cx->g, RF_OP_RANDOM_GAMMA, RF_F64, standard(d, RF_OP_RANDOM_BITS),
                           shape, NULL);
}

/* Strictly between -1/2 and 1/2, and symmetric. */
static rf_node *centred(drawing *d) {
    return plus(d, minus(d, standard(d, RF_OP_RANDOM_UNIT), number(d, 0.5)), number(d, 0x1p-54));
}

static rf_node *located(const drawing *d, rf_node *x) {
    return plus(d, d->p[0], times(d, d->p[1], x));
}

static rf_node *lognormal(drawing *d) {
    return of(d, RF_OP_EXP, located(d, standard(d, RF_OP_RANDOM_NORMAL)));
}

static rf_node *laplace(drawing *d) {
    rf_node *v = centred(d),
            *size = of(d, RF_OP_LOG1P, times(d, number(d, -2), of(d, RF_OP_ABS, v)));
    return located(d, rf_binary(d->cx, RF_OP_COPYSIGN, size, v));
}

static rf_node *logistic(drawing *d) {
    rf_node *v = centred(d), *half = number(d, 0.5);
    return located(d, of(d, RF_OP_LOG, over(d, plus(d, half, v), minus(d, half, v))));
}

static rf_node *gumbel(drawing *d) {
    return located(d, of(d, RF_OP_NEG, of(d, RF_OP_LOG, exponential(d))));
}

static rf_node *rayleigh(drawing *d) {
    return times(d, d->p[0], of(d, RF_OP_SQRT, times(d, number(d, 2), exponential(d))));
}

static rf_node *pareto(drawing *d) { return of(d, RF_OP_EXPM1, over(d, exponential(d), d->p[0])); }

static rf_node *power(drawing *d) {
    return of(d, RF_OP_EXP, of(d, RF_OP_NEG, over(d, exponential(d), d->p[0])));
}

static rf_node *weibull(drawing *d) {
    rf_node *x = rf_binary(d->cx, RF_OP_POW, exponential(d), over(d, number(d, 1), d->p[0]));
    return rf_graph_map(d->cx->g, RF_OP_WHERE, rf_with(d->cx, RF_OP_EQ, d->p[0], 0), number(d, 0),
                        x);
}

static rf_node *cauchy(drawing *d) {
    return of(d, RF_OP_TAN, times(d, number(d, M_PI), centred(d)));
}

static rf_node *triangular(drawing *d) {
    rf_context *cx = d->cx;
    rf_node *left = d->p[0], *peak = d->p[1], *right = d->p[2];
    rf_node *ok = rf_binary(cx, RF_OP_AND, rf_binary(cx, RF_OP_LE, left, peak),
                            rf_binary(cx, RF_OP_LE, peak, right));
    ok = rf_binary(cx, RF_OP_AND, ok, rf_binary(cx, RF_OP_LT, left, right));
    rf_node *base =
        rf_graph_check(cx->g, minus(d, right, left), ok,
                       "triangular() needs left <= mode <= right, and left < right", NULL, NULL);
    rf_node *below = times(d, standard(d, RF_OP_RANDOM_UNIT), base), *rise = minus(d, peak, left);
    rf_node *rising = plus(d, left, of(d, RF_OP_SQRT, times(d, below, rise)));
    rf_node *falling =
        minus(d, right, of(d, RF_OP_SQRT, times(d, minus(d, base, below), minus(d, right, peak))));
    return rf_choose(cx, rf_binary(cx, RF_OP_LE, below, rise), rising, falling);
}

static rf_node *geometric(drawing *d) {
    rf_node *rate = of(d, RF_OP_NEG, of(d, RF_OP_LOG1P, of(d, RF_OP_NEG, d->p[0])));
    rf_node *trials = of(d, RF_OP_CEIL, over(d, exponential(d), rate));
    return rf_with(d->cx, RF_OP_MAXIMUM, rf_cast(d->cx, trials, RF_I64), 1);
}

static rf_node *chisquare_of(drawing *d, rf_node *df) {
    return times(d, number(d, 2), gamma_draw(d, times(d, number(d, 0.5), df)));
}

static rf_node *chisquare(drawing *d) { return chisquare_of(d, d->p[0]); }

/* Each of a Poisson number of terms adds two degrees of freedom. */
static rf_node *noncentral_chisquare(drawing *d) {
    rf_node *mean = times(d, number(d, 0.5), d->p[1]);
    mean = rf_checked_parameter(d->cx, mean, rf_is_within(d->cx, mean, 0, RF_MOST_POISSON_MEAN),
                                "nonc / 2 must be up to 9.2e18");
    rf_node *terms = rf_graph_map_to(d->cx->g, RF_OP_RANDOM_POISSON, RF_F64,
                                     standard(d, RF_OP_RANDOM_BITS), mean, NULL);
    return chisquare_of(d, plus(d, d->p[0], times(d, number(d, 2), rf_cast(d->cx, terms, RF_F64))));
}

static rf_node *fisher(drawing *d) {
    rf_node *above = over(d, chisquare(d), d->p[0]);
    return over(d, above, over(d, chisquare_of(d, d->p[1]), d->p[1]));
}

static rf_node *student(drawing *d) {
    rf_node *z = standard(d, RF_OP_RANDOM_NORMAL);
    return times(d, z, of(d, RF_OP_SQRT, over(d, d->p[0], chisquare(d))));
}

/* A gamma draw of a small shape can underflow. So each is one of the shape plus 1, times a factor
 * that stays a logarithm until the two have been divided. */
static rf_node *beta(drawing *d) {
    rf_node *larger[2], *shrinkage[2], *one = number(d, 1);
    for (int i = 0; i < 2; i++) {
        larger[i] = gamma_draw(d, plus(d, d->p[i], one));
        shrinkage[i] = over(d, exponential(d), d->p[i]);
    }
    rf_node *odds = times(d, over(d, larger[1], larger[0]),
                          of(d, RF_OP_EXP, minus(d, shrinkage[0], shrinkage[1])));
    return over(d, one, plus(d, one, odds));
}

/* Michael, Schucany and Haas: one of the two roots of a quadratic, whose product is mean ** 2. */
static rf_node *wald(drawing *d) {
    rf_node *mean = d->p[0], *z = standard(d, RF_OP_RANDOM_NORMAL), *one = number(d, 1),
            *two = number(d, 2);
    rf_node *w = over(d, times(d, mean, times(d, z, z)), times(d, two, d->p[1]));
    rf_node *ratio = plus(d, plus(d, one, w), of(d, RF_OP_SQRT, times(d, w, plus(d, w, two))));
    rf_node *chance = times(d, standard(d, RF_OP_RANDOM_UNIT), plus(d, one, ratio));
    return rf_choose(d->cx, rf_binary(d->cx, RF_OP_LE, chance, ratio), over(d, mean, ratio),
                     times(d, mean, ratio));
}

/* The area under x ** -a beyond x, times a - 1. */
static rf_node *tail(const drawing *d, rf_node *x) {
    return rf_binary(d->cx, RF_OP_POW, x, minus(d, number(d, 1), d->p[0]));
}

/* Hoermann and Derflinger's rejection-inversion. An attempt fails less than once in 40 times. */
static rf_node *zipf(drawing *d) {
    enum { ATTEMPTS = 8 };
    rf_context *cx = d->cx;
    rf_node *one = number(d, 1), *half = number(d, 0.5), *excess = minus(d, d->p[0], one),
            *found = one;
    excess = rf_checked_parameter(cx, excess, rf_is_within(cx, excess, DBL_TRUE_MIN, DBL_MAX),
                                  "a - 1 must be finite and above 0");
    rf_node *top = plus(d, tail(d, number(d, 1.5)), excess),
            *span = minus(d, top, tail(d, number(d, 0x1p63)));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        rf_node *area = minus(d, top, times(d, span, standard(d, RF_OP_RANDOM_UNIT)));
        rf_node *x = rf_binary(cx, RF_OP_POW, area, over(d, number(d, -1), excess));
        rf_node *k = rf_binary(cx, RF_OP_MAXIMUM, of(d, RF_OP_FLOOR, plus(d, x, half)), one);
        rf_node *limit =
            plus(d, tail(d, plus(d, k, half)), over(d, times(d, excess, tail(d, k)), k));
        /* Far out, the share that fails is below the rounding errors of that test. */
        rf_node *holds = rf_binary(cx, RF_OP_OR, rf_binary(cx, RF_OP_LE, area, limit),
                                   rf_at_least(cx, k, 1 << 20));
        found = rf_choose(cx, holds, k, found);
    }
    return rf_cast(cx, found, RF_I64);
}

typedef enum { ANY, NOT_NEGATIVE, POSITIVE, CHANCE } rule;

enum {
    LOGNORMAL,
    LAPLACE,
    LOGISTIC,
    GUMBEL,
    RAYLEIGH,
    PARETO,
    POWER,
    WEIBULL,
    CAUCHY,
    TRIANGULAR,
    GEOMETRIC,
    CHISQUARE,
    NONCENTRAL,
    FISHER,
    STUDENT,
    BETA,
    WALD,
    ZIPF
};

static const struct {
    rf_node *(*formula)(drawing *d);
    struct {
        const char *name;
        rule rule; /* left out, one that may not be negative is 1, and any other 0 */
    } parameters[MOST_PARAMETERS];
} distributions[] = {
    [LOGNORMAL] = {lognormal, {{"mean", ANY}, {"sigma", NOT_NEGATIVE}}},
    [LAPLACE] = {laplace, {{"loc", ANY}, {"scale", NOT_NEGATIVE}}},
    [LOGISTIC] = {logistic, {{"loc", ANY}, {"scale", NOT_NEGATIVE}}},
    [GUMBEL] = {gumbel, {{"loc", ANY}, {"scale", NOT_NEGATIVE}}},
    [RAYLEIGH] = {rayleigh, {{"scale", NOT_NEGATIVE}}},
    [PARETO] = {pareto, {{"a", POSITIVE}}},
    [POWER] = {power, {{"a", POSITIVE}}},
    [WEIBULL] = {weibull, {{"a", NOT_NEGATIVE}}},
    [CAUCHY] = {.formula = cauchy},
    [TRIANGULAR] = {triangular, {{"left", ANY}, {"mode", ANY}, {"right", ANY}}},
    [GEOMETRIC] = {geometric, {{"p", CHANCE}}},
    [CHISQUARE] = {chisquare, {{"df", POSITIVE}}},
    [NONCENTRAL] = {noncentral_chisquare, {{"df", POSITIVE}, {"nonc", NOT_NEGATIVE}}},
    [FISHER] = {fisher, {{"dfnum", POSITIVE}, {"dfden", POSITIVE}}},
    [STUDENT] = {student, {{"df", POSITIVE}}},
    [BETA] = {beta, {{"a", POSITIVE}, {"b", POSITIVE}}},
    [ZIPF] = {zipf, {{"a", ANY}}},
    [WALD] = {wald, {{"mean", POSITIVE}, {"scale", POSITIVE}}},
};

static rf_node *checked(rf_context *cx, rf_node *x, const char *name, rule r) {
    if (r == ANY) return x;
    if (r == NOT_NEGATIVE) return rf_not_negative(cx, x, name);
    rf_node *ok = r == CHANCE ? rf_is_within(cx, x, DBL_TRUE_MIN, 1)
                              : rf_unary(cx, RF_OP_NOT, rf_with(cx, RF_OP_LE, x, 0));
    return rf_checked_parameter(cx, x, ok,
                                rf_arena_printf(cx->arena, "%s must be above 0%s", name,
                                                r == CHANCE ? " and at most 1" : ""));
}

static rf_object *call_formula(rf_context *cx, const rf_call *call) {
    drawing d = {.cx = cx};
    int count = 0;
    for (; count < MOST_PARAMETERS && distributions[call->variant].parameters[count].name;
         count++) {
        rule r = distributions[call->variant].parameters[count].rule;
        rf_node *given = rf_real_parameter(cx, call->arg[1 + count], r == NOT_NEGATIVE);
        d.p[count] = checked(cx, given, distributions[call->variant].parameters[count].name, r);
    }
    rf_object *size = call->arg[1 + count];
    d.shape = rf_draw_shape(cx, size, d.p, count);
    d.key = rf_generator_next_key(cx, call->arg[0]);
    return rf_drawn(cx, distributions[call->variant].formula(&d), size);
}

const rf_function rf_transform_functions[] = {
    {"lognormal", "rng mean? sigma? size?", RF_ON_GENERATOR, call_formula, LOGNORMAL},
    {"laplace", "rng loc? scale? size?", RF_ON_GENERATOR, call_formula, LAPLACE},
    {"logistic", "rng loc? scale? size?", RF_ON_GENERATOR, call_formula, LOGISTIC},
    {"gumbel", "rng loc? scale? size?", RF_ON_GENERATOR, call_formula, GUMBEL},
    {"rayleigh", "rng scale? size?", RF_ON_GENERATOR, call_formula, RAYLEIGH},
    {"pareto", "rng a size?", RF_ON_GENERATOR, call_formula, PARETO},
    {"power", "rng a size?", RF_ON_GENERATOR, call_formula, POWER},
    {"weibull", "rng a size?", RF_ON_GENERATOR, call_formula, WEIBULL},
    {"standard_cauchy", "rng size?", RF_ON_GENERATOR, call_formula, CAUCHY},
    {"triangular", "rng left mode right size?", RF_ON_GENERATOR, call_formula, TRIANGULAR},
    {"geometric", "rng p size?", RF_ON_GENERATOR, call_formula, GEOMETRIC},
    {"chisquare", "rng df size?", RF_ON_GENERATOR, call_formula, CHISQUARE},
    {"noncentral_chisquare", "rng df nonc size?", RF_ON_GENERATOR, call_formula, NONCENTRAL},
    {"f", "rng dfnum dfden size?", RF_ON_GENERATOR, call_formula, FISHER},
    {"standard_t", "rng df size?", RF_ON_GENERATOR, call_formula, STUDENT},
    {"beta", "rng a b size?", RF_ON_GENERATOR, call_formula, BETA},
    {"zipf", "rng a size?", RF_ON_GENERATOR, call_formula, ZIPF},
    {"wald", "rng mean scale size?", RF_ON_GENERATOR, call_formula, WALD},
    {0},
};
