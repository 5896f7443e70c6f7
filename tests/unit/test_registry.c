/* The language's functions, called by name with no job, scope or syntax tree. */
#include "check.h"
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/random/generator.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/pending.h"
#include "lang/object/str.h"
#include "lang/registry/registry.h"

static rf_object *call(rf_context *cx, const char *name, rf_object *x) {
    return rf_call_object(cx, rf_lookup_builtin(cx, name), &(rf_argument){.value = x}, 1);
}

static rf_object *apply(rf_context *cx, const char *symbol, rf_object *a, rf_object *b) {
    rf_operator op = RF_IS;
    CHECK_THAT(rf_operator_find(symbol, !b, &op), "there is no operator %s", symbol);
    return rf_operate(cx, op, a, b);
}

static rf_object *ramp(rf_context *cx) { return call(cx, "arange", rf_new_int(cx, 1000)); }

static void finds_names(void *cx) {
    CHECK(rf_lookup_builtin(cx, "float32")->dtype == RF_F32);
    CHECK(rf_lookup_builtin(cx, "np.linalg.norm")->function ==
          rf_lookup_builtin(cx, "linalg.norm")->function);
    CHECK(rf_lookup_builtin(cx, "e")->kind == RF_OBJECT_NUMBER);
    const char *shared[] = {"sum", "min", "max", "any", "all", "abs", "round"};
    for (int i = 0; i < COUNT(shared); i++)
        CHECK(rf_lookup_builtin(cx, shared[i])->function ==
              rf_find_builtin(cx, RF_IN_NUMPY, shared[i])->function);
    CHECK(call(cx, "len", ramp(cx))->number.integer == 1000);
    CHECK(call(cx, "bool", rf_new_int(cx, 2))->kind == RF_OBJECT_NUMBER);
}

static void applies_operators(void *cx) {
    rf_object *x = ramp(cx), *mask = apply(cx, "~", apply(cx, "<=", x, rf_new_int(cx, 9)), NULL);
    CHECK(apply(cx, "-", x, NULL)->node == call(cx, "negative", x)->node);
    CHECK(apply(cx, "-", rf_new_int(cx, 5), rf_new_int(cx, 3))->number.integer == 2);
    rf_object *kept = rf_get_item(cx, x, mask);
    rf_object *total = rf_call_object(cx, rf_lookup_attribute(cx, kept, "sum"), NULL, 0);
    CHECK(rf_to_pending(cx, total).node == call(cx, "sum", kept)->node);
    rf_operator op;
    CHECK(!rf_operator_find("~", false, &op) && !rf_operator_find("<>", false, &op));
}

static void replays_a_draw(void *cx) {
    rf_object *rng = call(cx, "np.random.default_rng", rf_new_int(cx, 7));
    rf_object *random = rf_lookup_attribute(cx, rng, "random");
    rf_argument size = {.value = rf_new_int(cx, 100)};
    const rf_node *first = rf_call_object(cx, random, &size, 1)->node;
    uint64_t calls = rng->generator->calls;
    const rf_node *second = rf_call_object(cx, random, &size, 1)->node;
    rng->generator->calls = calls;
    CHECK(first != second && rf_call_object(cx, random, &size, 1)->node == second);
}

static void mistypes(void *cx) { rf_lookup_builtin(cx, "cumsun"); }

static void nests_for_ever(void *cx) {
    rf_object *list = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0);
    rf_append(cx, list, list);
    rf_to_pending(cx, list);
}

static void creates_twice(void *cx) {
    for (int i = 0; i < 2; i++) call(cx, "create", rf_new_text(cx, "out.h5"));
}

static void expect(rf_context *cx, void (*body)(void *), const char *message) {
    rf_error err = {0};
    rf_context_guard(cx, body, cx, &err);
    CHECK_THAT(!strcmp(err.text, message), "\"%s\" is not \"%s\"", err.text, message);
}

int main(void) {
    rf_arena arena = {0};
    rf_graph graph = {.arena = &arena};
    rf_job_host host = {0};
    rf_context cx = rf_context_of(&graph, &host);
    expect(&cx, mistypes, "the name 'cumsun' is not defined; did you mean 'cumsum'?");
    expect(&cx, creates_twice, "out.h5 is already created; use that one");
    expect(&cx, nests_for_ever,
           "the nesting of calls, iterators or lists is deeper than the limit of 200, or a list "
           "holds itself");
    CHECK(cx.depth == 0);
    expect(&cx, finds_names, "");
    expect(&cx, applies_operators, "");
    expect(&cx, replays_a_draw, "");
    rf_arena_free(&arena);
    return verdict();
}
