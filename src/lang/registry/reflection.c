/* Python's functions that find attributes and classes by name. */
#include "lang/object/protocol.h"
#include "lang/object/str.h"
#include "lang/python/classes.h"
#include "lang/registry/registry.h"

static rf_object *argument(rf_context *cx, const rf_call *call, int position) {
    return call->arg[position] ? call->arg[position] : rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *call_getattr(rf_context *cx, const rf_call *call) {
    const char *name = rf_to_text(cx, call->arg[1], "an attribute's name");
    if (!call->given[2]) return rf_lookup_attribute(cx, call->arg[0], name);
    rf_object *found = rf_find_attribute(cx, call->arg[0], name);
    return found ? found : argument(cx, call, 2);
}

static rf_object *call_hasattr(rf_context *cx, const rf_call *call) {
    const char *name = rf_to_text(cx, call->arg[1], "an attribute's name");
    return rf_new_bool(cx, rf_find_attribute(cx, call->arg[0], name) != NULL);
}

static rf_object *call_type(rf_context *cx, const rf_call *call) {
    const rf_object *x = call->arg[0];
    if (rf_is_numpy_scalar(x)) return rf_new_dtype(cx, x->node->dtype);
    const char *name = rf_class_name(x);
    rf_object *class = name ? rf_find_builtin(cx, RF_BARE, name) : NULL;
    if (!class || class->kind != RF_OBJECT_FUNCTION || !(class->function->spellings & RF_CLASS))
        RF_REFUSE_AS(cx, UNSUPPORTED, "%s has no class in a job", rf_describe(cx, x));
    return class;
}

static rf_object *call_callable(rf_context *cx, const rf_call *call) {
    return rf_new_bool(cx, rf_protocol_of(call->arg[0])->call != NULL);
}

const rf_function rf_reflection_functions[] = {
    {"getattr", "object name default?", RF_BARE | RF_ITERATES, call_getattr, 0},
    {"hasattr", "object name", RF_BARE | RF_ITERATES, call_hasattr, 0},
    {"type", "object", RF_BARE | RF_ITERATES, call_type, 0},
    {"callable", "object", RF_BARE | RF_ITERATES, call_callable, 0},
    {0},
};
