/* Python's built-in functions. */
#include "lang/numpy/operators/number_functions.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/protocol.h"
#include "lang/object/set.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/python/classes.h"

static rf_object *call_len(rf_context *cx, const rf_call *call) {
    return rf_length_of(cx, call->arg[0]);
}

/* The Python number of the same kind and value. */
static rf_object *to_number(rf_context *cx, const rf_call *call) {
    const char *what = rf_arena_printf(cx->arena, "the argument of %s()", call->name);
    rf_object *x = rf_to_scalar(cx, call->arg[0], what);
    return x->kind == RF_OBJECT_NUMBER ? x : rf_new_number(cx, x->node);
}

/* One index counts through all the elements. */
static rf_object *call_item(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0], *index = call->arg[1];
    rf_call one = *call;
    if (index)
        one.arg[0] =
            rf_get_item(cx, index->kind == RF_OBJECT_TUPLE ? x : RF_NUMPY(cx, "ravel", x), index);
    else if (rf_has_axes(cx, x))
        one.arg[0] = RF_NUMPY(cx, "reshape", x, rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0));
    return to_number(cx, &one);
}

static rf_object *call_int(rf_context *cx, const rf_call *call) {
    if (call->arg[0]->kind == RF_OBJECT_TEXT) {
        const char *text = rf_to_text(cx, call->arg[0], "this");
        rf_wide value;
        if (!rf_numeral_read_integer(cx->arena, text, &value))
            RF_REFUSE(cx, "'%s' is not an integer", text);
        return rf_new_int(cx, value);
    }
    return rf_number_to_int(cx, to_number(cx, call));
}

static rf_object *call_float(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0];
    if (x->kind != RF_OBJECT_TEXT)
        return rf_new_number(
            cx, rf_to_node_as(cx, rf_to_scalar(cx, x, "the argument of float()"), RF_F64));
    const char *text = rf_to_text(cx, x, "this");
    double value;
    if (!rf_numeral_read_float(cx->arena, text, &value))
        RF_REFUSE(cx, "'%s' is not a number", text);
    return rf_new_float(cx, value);
}

static rf_object *call_bool(rf_context *cx, const rf_call *call) {
    return rf_new_number(cx, rf_to_truth(cx, call->arg[0]));
}

static rf_object *call_pow(rf_context *cx, const rf_call *call) {
    return rf_operate(cx, RF_POWER, call->arg[0], call->arg[1]);
}

static rf_object *call_divmod(rf_context *cx, const rf_call *call) {
    rf_object *quotient = rf_operate(cx, RF_FLOOR_DIVIDE, call->arg[0], call->arg[1]);
    return rf_new_pair(cx, quotient, rf_operate(cx, RF_MODULO, call->arg[0], call->arg[1]));
}

/* The variant is the conversion. */
static rf_object *call_str(rf_context *cx, const rf_call *call) {
    if (!call->given[0]) return rf_new_text(cx, "");
    rf_object *x = call->arg[0] ? call->arg[0] : rf_object_new(cx, RF_OBJECT_NONE);
    return rf_format_object(cx, x, (char)call->variant, "");
}

static rf_object *call_sequence(rf_context *cx, const rf_call *call) {
    rf_object *result = rf_new_sequence(cx, (rf_object_kind)call->variant, NULL, 0);
    if (call->given[0]) rf_extend(cx, result, call->arguments[0].value);
    return result;
}

/* The variant is true for frozenset(). An array's values are told apart before they are listed. */
static rf_object *call_set(rf_context *cx, const rf_call *call) {
    rf_object *items = call->arg[0];
    if (items && rf_is_array(items) && rf_array_shape(cx, items).ndim == 1)
        items = RF_NUMPY(cx, "unique", items);
    return rf_new_set(cx, items, call->variant);
}

static rf_object *call_format(rf_context *cx, const rf_call *call) {
    const char *spec = call->arg[1] ? rf_to_text(cx, call->arg[1], "a format") : "";
    return rf_format_object(cx, call->arg[0], 0, spec);
}

static rf_object *call_dict(rf_context *cx, const rf_call *call) {
    return rf_dict_of_arguments(cx, call);
}

static rf_object *call_bare_class(rf_context *cx, const rf_call *call) {
    RF_REFUSE(cx, "%s cannot be called; it is only for isinstance(x, %s)", call->name, call->name);
}

const char *rf_class_name(const rf_object *x) {
    if (x->kind == RF_OBJECT_NUMBER)
        return x->number.type == RF_F64 ? "float" : x->number.type == RF_BOOL ? "bool" : "int";
    if (rf_is_numpy_scalar(x)) return NULL;
    if (x->kind == RF_OBJECT_COMPOSITE && x->composite->is_scalar && rf_time_type_of(x))
        return rf_time_type_of(x)->is_duration ? "timedelta64" : "datetime64";
    if (x->kind == RF_OBJECT_ARRAY || rf_is_attribute_array(x)) return "ndarray";
    return rf_protocol_of(x)->class_name;
}

static bool is_of_class(const rf_object *x, const char *name) {
    if (rf_is_numpy_scalar(x)) return x->node->dtype == RF_F64 && !strcmp(name, "float");
    if (!strcmp(name, "File")) return x->kind == RF_OBJECT_GROUP && !x->place->name[1];
    const char *own = rf_class_name(x);
    return own && (!strcmp(own, name) || (!strcmp(own, "bool") && !strcmp(name, "int")));
}

static bool is_instance(rf_context *cx, const rf_object *x, const rf_object *class) {
    if (class->kind == RF_OBJECT_DTYPE)
        return rf_is_numpy_scalar(x) && x->node->dtype == class->dtype;
    if (class->kind != RF_OBJECT_FUNCTION || !(class->function->spellings & RF_CLASS))
        RF_REFUSE(
            cx, "isinstance() takes a class such as str, int or Group, or a tuple of them, not %s",
            rf_describe(cx, class));
    bool is_abstract = (class->function->spellings & RF_IN_NUMPY) && !class->function->parameters &&
                       strcmp(class->function->name, "ndarray") != 0;
    if (!is_abstract) return is_of_class(x, class->function->name);
    if (!rf_is_numpy_scalar(x)) return false;
    return RF_NUMPY(cx, "issubdtype", rf_new_dtype(cx, x->node->dtype),
                    rf_new_function(cx, class->function, NULL))
        ->number.integer;
}

static rf_object *call_isinstance(rf_context *cx, const rf_call *call) {
    const rf_object *x = call->arg[0], *classes = call->arg[1];
    if (classes->kind != RF_OBJECT_TUPLE) return rf_new_bool(cx, is_instance(cx, x, classes));
    rf_spend(cx, 8 * (int64_t)classes->count);
    bool found = false;
    for (int i = 0; i < classes->count && !found; i++)
        found = is_instance(cx, x, classes->items[i]);
    return rf_new_bool(cx, found);
}

/* It has nothing to do, since arithmetic never warns. */
static rf_object *call_errstate(rf_context *cx, const rf_call *call) {
    for (int i = 0; i < call->argument_count; i++)
        if (!strcmp(rf_to_text(cx, call->arguments[i].value, "a mode"), "raise"))
            RF_REFUSE_AS(cx, UNSUPPORTED,
                         "arithmetic cannot be made to raise; write assert isfinite(x).all()");
    return rf_object_new(cx, RF_OBJECT_NONE);
}

enum { PLAIN = RF_BARE | RF_ITERATES, CLASS = PLAIN | RF_CLASS };

const rf_function rf_python_functions[] = {
    {"len", "x", PLAIN, call_len, 0},
    {"int", "x", CLASS, call_int, 0},
    {"float", "x", CLASS, call_float, 0},
    {"bool", "x", CLASS, call_bool, 0},
    {"pow", "base exp mod!", PLAIN, call_pow, 0},
    {"divmod", "x y", PLAIN, call_divmod, 0},
    {"str", "x?", CLASS, call_str, 's'},
    {"repr", "x", PLAIN, call_str, 'r'},
    {"tuple", "x?", CLASS, call_sequence, RF_OBJECT_TUPLE},
    {"list", "x?", CLASS, call_sequence, RF_OBJECT_LIST},
    {"set", "iterable?", CLASS, call_set, false},
    {"frozenset", "iterable?", CLASS, call_set, true},
    {"format", "value spec?", PLAIN, call_format, 0},
    {"dict", NULL, CLASS, call_dict, 0},
    {"bytes", NULL, CLASS, call_bare_class, 0},
    {"Group", NULL, CLASS | RF_IN_H5PY, call_bare_class, 0},
    {"Dataset", NULL, CLASS | RF_IN_H5PY, call_bare_class, 0},
    {"ndarray", NULL, CLASS | RF_IN_NUMPY, call_bare_class, 0},
    {"isinstance", "x class", PLAIN, call_isinstance, 0},
    {"errstate", NULL, RF_IN_NUMPY, call_errstate, 0},
    {"seterr", NULL, RF_IN_NUMPY, call_errstate, 0},
    {"item", "x args*?", RF_ON_ARRAY, call_item, 0},
    {0},
};
