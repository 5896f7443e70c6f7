/* Python's built-in functions. */
#include "lang/call.h"
#include "lang/convert.h"
#include "lang/items.h"
#include "lang/text.h"

#include <math.h>

static rf_object *call_len(rf_interpreter *in, const rf_call *call) {
    rf_object *x = call->arg[0];
    if (x->kind == RF_OBJECT_TEXT) x = rf_characters(in, x);
    if (rf_is_sequence(x)) return rf_new_int(in, x->count);
    if (x->kind == RF_OBJECT_DICT) return rf_new_int(in, (rf_wide)x->entries->count);
    const rf_node *node = rf_is_array(x) ? rf_to_node(in, x) : NULL;
    if (!node || !node->shape.ndim) RF_REFUSE(in, "%s has no len()", rf_describe(in, x));
    return rf_new_length(in, node->shape.rows->length);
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

static rf_object *call_str(rf_interpreter *in, const rf_call *call) {
    return rf_format_object(in, call->arg[0], 's', "");
}

static rf_object *call_sequence(rf_interpreter *in, const rf_call *call) {
    const rf_object *items = rf_items_of(in, call->arg[0]);
    return rf_new_sequence(in, (rf_object_kind)call->variant, items->items, items->count);
}

const rf_function rf_python_functions[] = {
    {"len", "x", RF_BARE, call_len, 0},
    {"int", "x", RF_BARE, call_int, 0},
    {"float", "x", RF_BARE, call_float, 0},
    {"bool", "x", RF_BARE, call_bool, 0},
    {"str", "x", RF_BARE, call_str, 0},
    {"tuple", "x", RF_BARE, call_sequence, RF_OBJECT_TUPLE},
    {"list", "x", RF_BARE, call_sequence, RF_OBJECT_LIST},
    {"item", "x", RF_ON_ARRAY, to_number, 0},
    {0},
};
