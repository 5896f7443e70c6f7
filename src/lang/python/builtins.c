/* Python's built-in functions. */
#include "lang/numpy/operators/number_functions.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/items.h"
#include "lang/object/pending.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"

static rf_object *call_len(rf_context *cx, const rf_call *call) {
    return rf_length_of(cx, call->arg[0]);
}

/* The Python number of the same kind and value. */
static rf_object *to_number(rf_context *cx, const rf_call *call) {
    const char *what = rf_arena_printf(cx->arena, "the argument of %s()", call->name);
    rf_object *x = rf_to_scalar(cx, call->arg[0], what);
    return x->kind == RF_OBJECT_NUMBER ? x : rf_new_number(cx, x->node);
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

static rf_object *call_dict(rf_context *cx, const rf_call *call) {
    return rf_dict_of_arguments(cx, call);
}

static rf_object *call_bare_class(rf_context *cx, const rf_call *call) {
    RF_REFUSE(cx, "%s cannot be called; it is only for isinstance(x, %s)", call->name, call->name);
}

static bool is_of_class(const rf_object *x, const char *name) {
    if (x->kind == RF_OBJECT_NUMBER) {
        if (x->number.type == RF_F64) return !strcmp(name, "float");
        return !strcmp(name, "int") || (x->number.type == RF_BOOL && !strcmp(name, "bool"));
    }
    if (x->kind == RF_OBJECT_ARRAY) {
        if (!rf_is_numpy_scalar(x)) return !strcmp(name, "ndarray");
        return x->node->dtype == RF_F64 && !strcmp(name, "float");
    }
    if (rf_is_attribute_array(x)) return !strcmp(name, "ndarray");
    const char *own = rf_protocol_of(x)->class_name;
    return own && !strcmp(own, name);
}

static bool is_instance(rf_context *cx, const rf_object *x, const rf_object *class) {
    if (class->kind == RF_OBJECT_DTYPE)
        return rf_is_numpy_scalar(x) && x->node->dtype == class->dtype;
    if (class->kind != RF_OBJECT_FUNCTION || !(class->function->spellings & RF_CLASS))
        RF_REFUSE(
            cx, "isinstance() takes a class such as str, int or Group, or a tuple of them, not %s",
            rf_describe(cx, class));
    return is_of_class(x, class->function->name);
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

static rf_object *call_print(rf_context *cx, const rf_call *call) {
    for (int i = 0; i < call->argument_count; i++) {
        const char *name = call->arguments[i].keyword;
        cx->g->at = call->arguments[i].at;
        if (!name) RF_REFUSE(cx, "print() takes named values; write print(name=value)");
        void **taken = rf_map_slot(cx->arena, &cx->printed, name, strlen(name));
        if (*taken)
            RF_REFUSE(cx,
                      "'%s' is printed twice; give this one another name, in a loop with "
                      "print(**{name: value})",
                      name);
        *taken = call->arguments[i].value;
        name = rf_arena_copy(cx->arena, name, strlen(name)); /* results outlive the host's names */
        rf_print print = {name, rf_to_pending(cx, call->arguments[i].value)};
        RF_PUSH(cx->arena, cx->g->effects.prints, print);
    }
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
    {"dict", NULL, CLASS, call_dict, 0},
    {"bytes", NULL, CLASS, call_bare_class, 0},
    {"Group", NULL, CLASS | RF_IN_H5PY, call_bare_class, 0},
    {"Dataset", NULL, CLASS | RF_IN_H5PY, call_bare_class, 0},
    {"ndarray", NULL, CLASS | RF_IN_NUMPY, call_bare_class, 0},
    {"isinstance", "x class", PLAIN, call_isinstance, 0},
    {"print", NULL, RF_BARE, call_print, 0},
    {"item", "x", RF_ON_ARRAY, to_number, 0},
    {0},
};
