/* Looking at a value: its kind and shape, and scalars as C's numbers and strings. */
#include "api/computation.h"
#include "api/draft.h"
#include "api/values.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/registry/registry.h"

#include <stdlib.h>

typedef struct {
    const riffle_value *value;
    rf_draft_visitor *visitor;
    void *out;
} look;

/* A length that was computed from the program's memory may have changed with it. */
static rf_status take_look(riffle_context *context, void *argument, rf_error *err) {
    const look *l = argument;
    return rf_draft_visit_afresh(context, l->value->expression, (rf_openings){0}, l->visitor,
                                 l->out, err);
}

static riffle_status inspect(riffle_context *context, riffle_value *value, const void *out,
                             bool may_compute, rf_body *body, void *argument) {
    rf_error err = {0};
    rf_value_check(context, value, &err);
    if (!out) rf_fail(&err, RF_ERR_JOB, "the pointer for the result is NULL");
    rf_value_hold(value);
    riffle_status status =
        may_compute && err.status != RF_OK
            ? rf_run_together(context, &err, &(rf_intent){.action = "compute"}, body, argument)
            : rf_run_locally(context, &err, body, argument);
    rf_value_drop(value);
    return status;
}

riffle_status riffle_kind_of(riffle_context *context, riffle_value *value, riffle_kind *kind) {
    rf_error err = {0};
    rf_value_check(context, value, &err);
    if (!kind) rf_fail(&err, RF_ERR_JOB, "the pointer for the result is NULL");
    if (kind && err.status == RF_OK) *kind = value->first->result;
    return rf_api_report(&err);
}

static void find_layout(rf_context *cx, rf_object *x, void *out) {
    const rf_node *node = rf_to_node(cx, x);
    rf_array layout = {node->dtype, .ndim = node->shape.ndim};
    memcpy(layout.dim, node->shape.dim, sizeof layout.dim);
    *(riffle_array *)out = rf_public_array(&layout, RIFFLE_HOST);
}

riffle_status riffle_layout_of(riffle_context *context, riffle_value *value, riffle_array *layout) {
    return inspect(context, value, layout, false, take_look, &(look){value, find_layout, layout});
}

typedef struct {
    const riffle_value *value;
    const char *function; /* "int", "float" or "str" */
    void *out;
    bool is_found;
    rf_value result;
} conversion;

static rf_object *converted(rf_context *cx, const conversion *c, rf_object *x) {
    return rf_call_object(cx, rf_lookup_builtin(cx, c->function), &(rf_argument){.value = x}, 1);
}

/* Most lengths, names and attributes are known without a computation. */
static void find_constant(rf_context *cx, rf_object *x, void *data) {
    conversion *c = data;
    x = converted(cx, c, x);
    if (x->kind == RF_OBJECT_TEXT) {
        c->result = (rf_value){RF_VALUE_TEXT, .text = rf_plain_text(x)};
        c->is_found = c->result.text;
        return;
    }
    const rf_node *node = rf_to_node_as(cx, x, x->number.type);
    c->is_found = rf_is_const(node);
    c->result = (rf_value){RF_VALUE_ARRAY, .array.data = &node->value.bits};
}

static int ask(rf_replay *replay, void *data) {
    const conversion *c = data;
    rf_object *x = rf_replay_object(replay, c->value->expression);
    rf_ask_for_result(&replay->cx, converted(&replay->cx, c, x));
    return 0;
}

static rf_status convert(riffle_context *context, void *argument, rf_error *err) {
    conversion *c = argument;
    rf_computation computation = {ask, .data = c};
    rf_expression *e = c->value->expression;
    rf_draft_visit_afresh(context, e, e->openings, find_constant, c, err);
    /* A rank that lacks the memory to tell assumes that the others are going to compute. */
    bool computes = err->status ? err->status == RF_ERR_MEMORY && !err->agreed : !c->is_found;
    char about[16];
    snprintf(about, sizeof about, ", as %s", c->function);
    rf_intent intent = {"compute",
                        1,
                        &e,
                        rf_item_of_expressions,
                        .details.low = (uint64_t)*c->function,
                        .about_details = about};
    RF_TRY(computes ? rf_api_meet(context, &intent, err) : err->status);
    if (computes) {
        RF_TRY(rf_computation_run(context, &computation, err));
        c->result = computation.outcome.results->value;
    }
    if (c->result.kind == RF_VALUE_ARRAY) {
        memcpy(c->out, c->result.array.data, sizeof(int64_t));
        goto done;
    }
    char *text = strdup(c->result.text);
    if (!text) rf_fail_memory(err);
    if (rf_agree(computes || e->needs_ranks ? &context->runtime.ranks : &rf_ranks_alone, err) ==
        RF_OK)
        *(char **)c->out = text;
    else
        free(text);
done:
    rf_arena_free(&computation.arena);
    return err->status;
}

riffle_status riffle_to_int(riffle_context *context, riffle_value *value, int64_t *out) {
    return inspect(context, value, out, true, convert, &(conversion){value, "int", .out = out});
}

riffle_status riffle_to_float(riffle_context *context, riffle_value *value, double *out) {
    return inspect(context, value, out, true, convert, &(conversion){value, "float", .out = out});
}

riffle_status riffle_to_text(riffle_context *context, riffle_value *value, char **out) {
    return inspect(context, value, out, true, convert, &(conversion){value, "str", .out = out});
}
