/* packbits() and unpackbits(). */
#include "lang/numpy/common/along.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

enum { ARRAY, AXIS };

/* Without an axis, *x is flattened. */
static int read_axis(rf_context *cx, const rf_call *call, rf_node **x) {
    if (!call->arg[AXIS] || !(*x)->shape.ndim) *x = rf_flatten(cx, *x);
    return call->arg[AXIS] ? rf_to_axis(cx, call->arg[AXIS], (*x)->shape.ndim) : 0;
}

static bool is_big_first(rf_context *cx, rf_object *order) {
    const char *name = order ? rf_to_text(cx, order, "bitorder") : "big";
    if (strcmp(name, "big") != 0 && strcmp(name, "little") != 0)
        RF_REFUSE(cx, "bitorder must be \"big\" or \"little\"");
    return *name == 'b';
}

static rf_object *call_packbits(rf_context *cx, const rf_call *call) {
    rf_node *x = rf_to_node(cx, call->arg[ARRAY]);
    if (rf_dtype_is_float(x->dtype))
        RF_REFUSE_AS(cx, TYPE, "packbits() needs bools or integers, not %s",
                     rf_dtype_name(x->dtype));
    x = rf_cast(cx, x, RF_BOOL);
    int axis = read_axis(cx, call, &x);
    bool is_big = is_big_first(cx, call->arg[2]);
    rf_object *blocks = rf_in_blocks(cx, rf_new_array(cx, x), axis, 8, rf_new_bool(cx, false));
    rf_node *bytes = rf_int_as(cx, 0, RF_U8);
    for (int i = 0; i < 8; i++) {
        rf_node *bit =
            rf_to_node_as(cx, rf_index_along(cx, blocks, axis + 1, rf_new_int(cx, i)), RF_U8);
        bytes =
            rf_binary(cx, RF_OP_OR, bytes, rf_with(cx, RF_OP_MUL, bit, 1 << (is_big ? 7 - i : i)));
    }
    return rf_new_array(cx, bytes);
}

/* The first `count` bits, with zeros after those that there are; or if it is negative, all but the
 * last so many. */
static rf_object *counted(rf_context *cx, rf_object *bits, int axis, rf_object *given) {
    rf_node *count = rf_to_integer(cx, given, "count"), *length = rf_length_along(cx, bits, axis);
    rf_require(
        cx,
        rf_at_least(cx, rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_MINIMUM, count, 0), length), 0),
        "count={0} leaves out more than the {1} bits that there are", count, length);
    rf_node *lacking = rf_with(cx, RF_OP_MAXIMUM, rf_binary(cx, RF_OP_SUB, count, length), 0);
    if (!rf_is_exactly(lacking, 0)) {
        rf_object *zeros =
            RF_NUMPY(cx, "zeros", rf_shape_with(cx, bits, axis, lacking), rf_new_dtype(cx, RF_U8));
        bits = RF_NUMPY(cx, "concatenate", rf_new_pair(cx, bits, zeros), rf_new_int(cx, axis));
    }
    return rf_slice_along(cx, bits, axis, NULL, given);
}

static rf_object *call_unpackbits(rf_context *cx, const rf_call *call) {
    enum { COUNT = 2, ORDER };
    rf_node *x = rf_to_node(cx, call->arg[ARRAY]);
    if (x->dtype != RF_U8)
        RF_REFUSE_AS(cx, TYPE, "unpackbits() needs uint8, not %s", rf_dtype_name(x->dtype));
    int axis = read_axis(cx, call, &x);
    x = rf_insert_axis(cx, x, axis + 1);
    rf_shape shape = x->shape;
    shape.dim[axis + 1] = 8;
    rf_node *place = rf_cast(cx, rf_graph_iota(cx->g, &shape, axis + 1), RF_U8);
    if (is_big_first(cx, call->arg[ORDER])) place = rf_with(cx, RF_OP_XOR, place, 7);
    x = rf_with(cx, RF_OP_AND,
                rf_binary(cx, RF_OP_SHIFT_RIGHT, rf_broadcast_to(cx, x, &shape), place), 1);
    rf_object *bits = rf_join_blocks(cx, rf_new_array(cx, x), axis);
    if (call->arg[COUNT]) bits = counted(cx, bits, axis, call->arg[COUNT]);
    return rf_new_array(cx, bits->node);
}

const rf_function rf_bit_functions[] = {
    {"packbits", "a axis? bitorder?", RF_FUNCTION, call_packbits, 0},
    {"unpackbits", "a axis? count? bitorder?", RF_FUNCTION, call_unpackbits, 0},
    {0},
};
