/* Python's built-in functions. */
#include "lang/call.h"
#include "lang/convert.h"
#include "lang/dict.h"
#include "lang/items.h"
#include "lang/protocol.h"
#include "lang/text.h"

#include <math.h>

static rf_object *call_len(rf_interpreter *in, const rf_call *call) {
    return rf_length_of(in, call->arg[0]);
}

/* The Python number of the same kind and value. */
static rf_object *to_number(rf_interpreter *in, const rf_call *call) {
    const char *what = rf_arena_printf(in->arena, "the argument of %s()", call->name);
    rf_object *x = rf_to_scalar(in, call->arg[0], what);
    return x->kind == RF_OBJECT_NUMBER ? x : rf_new_number(in, x->node);
}

static rf_object *call_int(rf_interpreter *in, const rf_call *call) {
    if (call->arg[0]->kind == RF_OBJECT_TEXT) {
        const char *text = rf_to_text(in, call->arg[0], "this");
        rf_wide value;
        if (!rf_numeral_read_integer(in->arena, text, &value))
            RF_REFUSE(in, "'%s' is not an integer", text);
        return rf_new_int(in, value);
    }
    rf_object *x = to_number(in, call);
    if (x->number.type != RF_F64)
        return x->node ? rf_new_number(in, rf_cast(in, x->node, RF_I64))
                       : rf_new_int(in, x->number.integer);
    if (!x->node && fabs(x->number.real) < 0x1p127) return rf_new_int(in, (rf_wide)x->number.real);
    rf_node *real = rf_to_node(in, x);
    rf_node *ok = rf_with(in, RF_OP_LT, rf_unary(in, RF_OP_ABS, real), INT64_MAX);
    real = rf_graph_check(in->g, real, ok, "cannot convert {0} to an integer", real, NULL);
    return rf_new_number(in, rf_cast(in, real, RF_I64));
}

static rf_object *call_float(rf_interpreter *in, const rf_call *call) {
    rf_object *x = call->arg[0];
    if (x->kind != RF_OBJECT_TEXT)
        return rf_new_number(
            in, rf_to_node_as(in, rf_to_scalar(in, x, "the argument of float()"), RF_F64));
    const char *text = rf_to_text(in, x, "this");
    double value;
    if (!rf_numeral_read_float(in->arena, text, &value))
        RF_REFUSE(in, "'%s' is not a number", text);
    return rf_new_float(in, value);
}

static rf_object *call_bool(rf_interpreter *in, const rf_call *call) {
    return rf_new_number(in, rf_to_truth(in, call->arg[0]));
}

/* The variant is the conversion. */
static rf_object *call_str(rf_interpreter *in, const rf_call *call) {
    if (!call->given[0]) return rf_new_text(in, "");
    rf_object *x = call->arg[0] ? call->arg[0] : rf_object_new(in, RF_OBJECT_NONE);
    return rf_format_object(in, x, (char)call->variant, "");
}

static rf_object *call_sequence(rf_interpreter *in, const rf_call *call) {
    rf_object *result = rf_new_sequence(in, (rf_object_kind)call->variant, NULL, 0);
    if (call->given[0]) rf_extend(in, result, call->arguments[0].value);
    return result;
}

static rf_object *call_dict(rf_interpreter *in, const rf_call *call) {
    return rf_dict_of_arguments(in, call);
}

static rf_object *call_bare_class(rf_interpreter *in, const rf_call *call) {
    RF_REFUSE(in, "%s cannot be called; it is only for isinstance(x, %s)", call->name, call->name);
}

static bool is_of_class(const rf_object *x, const char *name) {
    if (x->kind == RF_OBJECT_NUMBER) {
        if (x->number.type == RF_F64) return !strcmp(name, "float");
        return !strcmp(name, "int") || (x->number.type == RF_BOOL && !strcmp(name, "bool"));
    }
    if (x->kind == RF_OBJECT_ARRAY) {
        if (x->node->shape.ndim) return !strcmp(name, "ndarray");
        return x->node->dtype == RF_F64 && !strcmp(name, "float");
    }
    const char *own = rf_protocol_of(x)->class_name;
    return own && !strcmp(own, name);
}

static bool is_instance(rf_interpreter *in, const rf_object *x, const rf_object *class) {
    if (class->kind == RF_OBJECT_DTYPE)
        return x->kind == RF_OBJECT_ARRAY && !x->node->shape.ndim && x->node->dtype == class->dtype;
    if (class->kind != RF_OBJECT_FUNCTION || !(class->function->spellings & RF_CLASS))
        RF_REFUSE(
            in, "isinstance() takes a class such as str, int or Group, or a tuple of them, not %s",
            rf_describe(in, class));
    return is_of_class(x, class->function->name);
}

static rf_object *call_isinstance(rf_interpreter *in, const rf_call *call) {
    const rf_object *x = call->arg[0], *classes = call->arg[1];
    if (classes->kind != RF_OBJECT_TUPLE) return rf_new_bool(in, is_instance(in, x, classes));
    rf_spend(in, 8 * (int64_t)classes->count);
    bool found = false;
    for (int i = 0; i < classes->count && !found; i++)
        found = is_instance(in, x, classes->items[i]);
    return rf_new_bool(in, found);
}

enum { PLAIN = RF_BARE | RF_ITERATES, CLASS = PLAIN | RF_CLASS };

const rf_function rf_python_functions[] = {
    {"len", "x", PLAIN, call_len, 0},
    {"int", "x", CLASS, call_int, 0},
    {"float", "x", CLASS, call_float, 0},
    {"bool", "x", CLASS, call_bool, 0},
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
    {"item", "x", RF_ON_ARRAY, to_number, 0},
    {0},
};
