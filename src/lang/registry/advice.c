#include "lang/registry/advice.h"

#include "lang/object/call.h"

typedef struct {
    const char *names; /* each with a space on both sides */
    const char *advice;
} absent_names;

/* Code comes last in a piece of advice, after "write". */
static const absent_names absent[] = {
    {" dt ", "times have their fields themselves, as in t.hour"},
    {" days total_seconds ", "divide by a unit, as in d / np.timedelta64(1, \"D\")"},
    {" busday_count busday_offset is_busday ", "t.weekday < 5 is true from Monday to Friday"},
    {" reduceat ", "it is a method of add() and its kin, as in add.reduceat(x, starts)"},
    {" vectorize frompyfunc ", "call the function on the whole array, with where() in place of if"},
    {" lstsq eig eigh eigvals eigvalsh svd svdvals pinv qr ",
     "save the small matrix, such as cov(x, rowvar=False), and go on in NumPy"},
};

/* Real names with no stand-in, which would pass for slips from names that mean something else. */
static const char near_misses[] =
    " aiter anext bin bytes_ cdouble csingle dist dtypes emath fsum geterr info "
    "isqrt long ma mode ndenumerate record "
    "sem setattr str_ tau vars ";

static bool is_listed(rf_context *cx, const char *names, const char *name) {
    return strstr(names, rf_arena_printf(cx->arena, " %s ", name));
}

/* Strings and lists have a partition() or an insert() of their own. */
static bool takes_advice(const rf_object *owner) {
    if (!owner) return true;
    if (owner->kind == RF_OBJECT_MODULE) return owner->module != RF_IN_NUMPY_STRINGS;
    return owner->kind != RF_OBJECT_TEXT && owner->kind != RF_OBJECT_DICT && !rf_is_sequence(owner);
}

void rf_refuse_if_absent(rf_context *cx, const rf_object *owner, const char *name) {
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        if (takes_advice(owner) && is_listed(cx, absent[i].names, name))
            RF_REFUSE_AS(cx, UNSUPPORTED, "'%s' is not supported; %s", name, absent[i].advice);
    if (is_listed(cx, near_misses, name))
        RF_REFUSE_AS(cx, UNSUPPORTED, "'%s' is not supported", name);
}
