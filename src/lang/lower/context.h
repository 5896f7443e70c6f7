/* src/lang/lower/context.h: what the functions of the language share while they build one graph.
 * It has nothing of a job's text or variables. Failures unwind, and point at g->at unless that is
 * zero. */
#ifndef RF_LANG_LOWER_CONTEXT_H
#define RF_LANG_LOWER_CONTEXT_H
#include "base/text.h"
#include "lang/common/nesting.h"
#include "lang/lower/host.h"

struct rf_function;
struct rf_call;

typedef struct rf_context {
    rf_arena *arena;
    rf_graph *g;
    const rf_job_host *host;
    rf_map lengths;          /* the ids of nodes that cannot be negative */
    rf_map value_ranges;     /* the ids of nodes to their rf_value_range */
    rf_map outputs;          /* file and name to the rf_object there */
    rf_map computed;         /* the ids of nodes to the rf_scalar that was computed */
    rf_map printed;          /* the names in use */
    rf_map inputs;           /* input, name and leaf to what is known of that: see rf_input_slot */
    rf_map attribute_values; /* by their digests */
    rf_map guarded;          /* source nodes' ids to what jobs get: see inputs/mixing.h */
    rf_map pieces;           /* see box.h */
    RF_LIST(struct rf_object *) growing; /* the outputs' datasets that rows are appended to */
    int64_t spent;                       /* see rf_spend */
    int steps, depth;                    /* see rf_count_step and rf_descend */
    int guards;                          /* how many are open */
    rf_node *bools[2];                   /* loops ask for these very often */
    /* Set by a front end whose objects must never change. A write then leaves its outcome in
     * `written`: see object/views.h. */
    bool keeps_objects;
    struct rf_object *written;
    /* Some nodes would take far less work if host->will_run had allowed a look at the data. */
    bool wants_probes;
    struct rf_object *seeded; /* the generator of np.random's own functions, or NULL */
    /* The registry's rf_lookup_builtin, for functions that are written in terms of others. */
    struct rf_object *(*lookup_builtin)(struct rf_context *cx, const char *path);
    /* What stands in for a function on some arguments, as on times. NULL if nothing does. */
    struct rf_object *(*overload)(struct rf_context *cx, const struct rf_function *function,
                                  const struct rf_call *call);
} rf_context;

/* Calls body(data), and returns err->status, which holds what it raised. The context stays usable
 * after a failure, but for an output that was being written to, which may be left half changed. The
 * limits of rf_spend and rf_count_step hold for each outermost guard by itself. */
rf_status rf_context_guard(rf_context *cx, void (*body)(void *), void *data, rf_error *err);

/* The job is wrong. */
#define RF_REFUSE(cx, ...) rf_raise((cx)->arena, RF_ERR_JOB, (cx)->g->at, __VA_ARGS__)
/* Likewise where Python would not raise ValueError: RF_REFUSE_AS(cx, INDEX, ...). See rf_cause. */
#define RF_REFUSE_AS(cx, cause, ...)                                                               \
    rf_raise((cx)->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_##cause), (cx)->g->at, __VA_ARGS__)

/* Accounts for building or walking that many bytes of strings and lists. A short job can ask for
 * a great deal of that, so the total is limited. */
void rf_spend(rf_context *cx, int64_t bytes);

/* Accounts for one expression, or one item of a loop. The total is limited, so every loop ends. */
void rf_count_step(rf_context *cx);
/* Around whatever recurses as deep as the job's values nest: calls, iterators, lists in lists. */
void rf_descend(rf_context *cx);
static inline void rf_ascend(rf_context *cx) { cx->depth--; }

/* The value of a scalar node. Unless it is constant this costs passes, so prefer to keep nodes. */
rf_scalar rf_compute_now(rf_context *cx, rf_node *scalar);

/* The run fails unless the scalar `ok` holds, as with rf_graph_check, whatever else is computed. */
void rf_require(rf_context *cx, rf_node *ok, const char *message, rf_node *detail0,
                rf_node *detail1);

/* The run goes on, but warns, unless the scalar `ok` holds. In the message, each {} stands for the
 * next of the scalars in `details`. */
void rf_warn_unless(rf_context *cx, rf_node *ok, const char *message, rf_node *const *details);

/* For messages: `before` and " line 12", or `otherwise` if `at` is in no text. */
const char *rf_line_text(rf_context *cx, const char *before, rf_pos at, const char *otherwise);
/* "; did you mean 'name'?", or "" for NULL. */
const char *rf_suggestion(rf_context *cx, const char *name);
/* The best of the built-in names that were offered, if the wanted one is a mere slip from it, and
 * else NULL. A looser guess would lead from one real function to another. */
const char *rf_mistyped_builtin(const rf_nearest *nearest);

/* Shorthand for graph.h. */

static inline rf_node *rf_int(rf_context *cx, int64_t value) { return rf_graph_int(cx->g, value); }
static inline rf_node *rf_cast(rf_context *cx, rf_node *x, rf_dtype dtype) {
    return rf_graph_cast(cx->g, x, dtype);
}
static inline rf_node *rf_int_as(rf_context *cx, int64_t value, rf_dtype dtype) {
    rf_scalar scalar = {.dtype = RF_I64, .i64 = value};
    return rf_graph_const(cx->g, rf_scalar_cast(scalar, dtype));
}
static inline rf_node *rf_bool(rf_context *cx, bool value) {
    if (!cx->bools[value]) cx->bools[value] = rf_int_as(cx, value, RF_BOOL);
    return cx->bools[value];
}
static inline rf_node *rf_float_as(rf_context *cx, double value, rf_dtype dtype) {
    rf_scalar scalar = {.dtype = RF_F64, .f64 = value};
    return rf_graph_const(cx->g, rf_scalar_cast(scalar, dtype));
}
static inline rf_node *rf_unary(rf_context *cx, rf_op op, rf_node *x) {
    return rf_graph_map(cx->g, op, x, NULL, NULL);
}
static inline rf_node *rf_binary(rf_context *cx, rf_op op, rf_node *a, rf_node *b) {
    return rf_graph_map(cx->g, op, a, b, NULL);
}
/* x op constant, in x's dtype. */
static inline rf_node *rf_with(rf_context *cx, rf_op op, rf_node *x, int64_t constant) {
    return rf_binary(cx, op, x, rf_int_as(cx, constant, x->dtype));
}
static inline rf_node *rf_at_least(rf_context *cx, rf_node *x, int64_t least) {
    return rf_binary(cx, RF_OP_LE, rf_int_as(cx, least, x->dtype), x);
}
static inline rf_node *rf_choose(rf_context *cx, rf_node *condition, rf_node *a, rf_node *b) {
    if (condition->kind == RF_NODE_CONST && rf_shape_equal(&a->shape, &b->shape))
        return condition->value.b8 ? a : b;
    return rf_graph_map(cx->g, RF_OP_WHERE, condition, a, b);
}
static inline rf_node *rf_reduce_all(rf_context *cx, rf_statistic what, rf_node *x,
                                     rf_dtype dtype) {
    return rf_graph_reduce(cx->g, &(rf_reduction){.what = what, .x = x, .dtype = dtype});
}
static inline bool rf_is_const(const rf_node *node) { return node->kind == RF_NODE_CONST; }
static inline bool rf_is_exactly(const rf_node *node, int64_t value) {
    return rf_is_const(node) && node->dtype == RF_I64 && node->value.i64 == value;
}
#endif
