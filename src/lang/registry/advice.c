#include "lang/registry/advice.h"

#include "lang/object/call.h"

typedef struct {
    const char *names; /* each with a space on both sides */
    const char *advice;
} absent_names;

/* Code comes last in a piece of advice, after "write". */
static const absent_names absent[] = {
    /* Element by element. */
    {" choose piecewise ", "nest calls of where()"},

    /* Reductions and products. */
    {" accumulate ", "there are cumprod(), cummin() and cummax(), and for add.accumulate, write "
                     "cumsum(x, axis=0)"},
    {" reduce ", "there are prod(), min(), max(), any() and all(), and for add.reduce, write "
                 "sum(x, axis=0)"},
    {" reduceat ", "for add.reduceat with starts that rise from 0, write "
                   "sum(x, axis=0, by=searchsorted(starts, arange(len(x)), \"right\") - 1)"},
    {" histogram_bin_edges ", "write histogram(x, bins)[1]"},
    {" norm ", "write linalg.norm(x)"},
    {" inner ", "for vectors and matrices, write a @ b.T"},
    {" vdot ", "write a.ravel() @ b.ravel()"},
    {" cross ", "for a last axis of 3, write a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - "
                "a[..., [2, 0, 1]] * b[..., [1, 2, 0]]"},
    {" trace ", "for a matrix, write sum(x[arange(min(x.shape)), arange(min(x.shape))])"},
    {" inv solve lstsq det eig eigh svd cholesky qr ",
     "save the small matrix, such as cov(x, rowvar=False), and go on in NumPy"},
    {" convolve ", "for mode=\"valid\" and weights no longer than x, write "
                   "window(x, len(weights) - 1, 0)[len(weights) - 1:] @ weights[::-1]"},
    {" correlate ", "for mode=\"valid\" and weights no longer than x, write "
                    "window(x, len(weights) - 1, 0)[len(weights) - 1:] @ weights"},
    {" sliding_window_view stride_tricks ",
     "for windows of n over one axis, write window(x, n - 1, 0)[n - 1:]"},

    /* Order and sets. */
    {" partition ", "topk() finds the largest few; otherwise write sort(x)"},
    {" argpartition ", "topk() finds the largest few; otherwise write argsort(x)"},
    {" union1d ", "write unique(append(a, b))"},
    {" setdiff1d ", "write unique(a[~isin(a, b)])"},
    {" setxor1d ", "write unique(append(a[~isin(a, b)], b[~isin(b, a)]))"},
    {" in1d ", "write isin(a, b).ravel()"},

    /* Indices and shapes. */
    {" at ", "only add, subtract, maximum and minimum have it"},
    {" compress ", "for axis=0, write x[flatnonzero(mask)]"},
    {" extract ", "write x.ravel()[flatnonzero(mask)]"},
    {" r_ c_ dstack block ", "join the parts with concatenate() or stack()"},
    {" ix_ ", "for x[ix_(rows, columns)], write x[rows[:, None], columns]"},
    {" unravel_index ", "for a matrix, write divmod(idx, shape[1])"},
    {" ravel_multi_index ", "for a matrix, write int64(rows) * shape[1] + columns"},
    {" diag diagonal ",
     "for the diagonal of a matrix, write x[arange(min(x.shape)), arange(min(x.shape))]"},

    /* Draws. */
    {" permuted ", "write take_along_axis(x, argsort(rng.random(x.shape), axis), axis)"},
    {" lognormal ", "write exp(rng.normal(mean, sigma, size))"},
    {" beta chisquare dirichlet geometric laplace multinomial standard_t weibull ",
     "build it from uniform, normal, exponential, gamma, poisson, binomial or negative_binomial "
     "draws"},
    {" seed rand randn randint RandomState ", "draw from rng = default_rng(seed)"},

    /* Python and h5py. */
    {" map ", "write [f(item) for item in items]"},
    {" filter ", "write [item for item in items if f(item)]"},
    {" set frozenset ", "use a list, or keep the items as the keys of a dict"},
    {" type hasattr getattr ", "test what a value is with isinstance()"},
    {" File ", "open(path) reads, and create(path) writes"},
    {" close flush ", "leave it out, as files close when the job ends"},
    {" visit visititems ", "loop over group.items()"},
    {" format ", "build strings with f\"{x}\" and +"},
};

/* Real names with no stand-in, which would pass for slips from names that mean something else. */
static const char near_misses[] =
    " aiter anext array_equiv bin byte bytes_ cdouble dist dsplit dtypes fsum info int_ intc isnat "
    "isqrt "
    "long ma mode "
    "modf ndenumerate record sem short sinc str_ tau tri uint uintp vars ";

static bool is_listed(rf_context *cx, const char *names, const char *name) {
    return strstr(names, rf_arena_printf(cx->arena, " %s ", name));
}

/* Strings and lists have a partition() or an insert() of their own. */
static bool takes_advice(const rf_object *owner, const char *name) {
    if (!owner || !strcmp(name, "format")) return true;
    if (owner->kind == RF_OBJECT_MODULE) return owner->module != RF_IN_NUMPY_STRINGS;
    return owner->kind != RF_OBJECT_TEXT && owner->kind != RF_OBJECT_DICT && !rf_is_sequence(owner);
}

void rf_refuse_if_absent(rf_context *cx, const rf_object *owner, const char *name) {
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        if (takes_advice(owner, name) && is_listed(cx, absent[i].names, name))
            RF_REFUSE_AS(cx, UNSUPPORTED, "'%s' is not supported; %s", name, absent[i].advice);
    if (is_listed(cx, near_misses, name))
        RF_REFUSE_AS(cx, UNSUPPORTED, "'%s' is not supported", name);
}
