/* The functions that take an array as its bytes: view() and hash64(). */
#include "lang/numpy/composite/byte_functions.h"

#include "lang/lower/bytes.h"
#include "lang/lower/string_bytes.h"
#include "lang/numpy/composite/composite_methods.h"
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/leaves.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"
#include "lang/object/views.h"
#include "lang/strings/functions.h"

static bool is_fixed_string(const rf_type *type) {
    return type->kind == RF_TYPE_STRING && type->length && !type->is_text;
}

/* The bytes of fixed strings, with those of the last axis end to end. */
static rf_node *bytes_of_strings(rf_context *cx, rf_object *x) {
    const rf_composite *strings = rf_as_composite(cx, x);
    if (!is_fixed_string(strings->type))
        RF_REFUSE_AS(cx, TYPE, "view() takes numbers, or strings of a fixed length, not %s",
                     rf_describe(cx, x));
    rf_node *bytes = rf_resize_strings(cx, rf_leaf_node(cx, strings, 0), strings->type->length);
    rf_shape shape = strings->shape;
    if (shape.ndim < 2) return rf_flatten(cx, bytes);
    shape.dim[shape.ndim - 1] *= strings->type->length;
    return rf_graph_reshape(cx->g, bytes, shape.ndim, shape.dim);
}

static rf_object *strings_of_bytes(rf_context *cx, rf_node *bytes, const rf_type *type) {
    bytes = bytes->shape.ndim ? bytes : rf_flatten(cx, bytes);
    int ndim = bytes->shape.ndim;
    rf_check_ndim(cx, ndim + 1);
    rf_node *count = rf_count_items(cx, bytes, type->length);
    rf_shape shape = bytes->shape;
    if (ndim > 1) shape.dim[ndim - 1] /= type->length;
    shape.dim[ndim] = type->length;
    shape = rf_shape_of(ndim > 1 ? shape.rows : rf_graph_rows(cx->g, count), ndim + 1, shape.dim);
    return rf_new_composite(cx, rf_composite_of_leaf(cx, type, rf_refill(cx, bytes, &shape)));
}

static rf_object *viewed_as(rf_context *cx, rf_object *x, void *dtype) {
    const rf_type *type = rf_try_type(cx, dtype);
    bool gives_times = type && type->kind == RF_TYPE_TIME;
    if (type && !gives_times && !is_fixed_string(type))
        RF_REFUSE_AS(cx, TYPE, "view() gives numbers, or strings of a fixed length, not %s",
                     rf_type_text(cx, type));
    rf_node *numbers = rf_time_type_of(x)       ? rf_to_times(cx, x).ticks
                       : rf_as_composite(cx, x) ? bytes_of_strings(cx, x)
                                                : rf_to_node(cx, x);
    if (gives_times)
        return rf_new_times(cx, (rf_times){rf_reinterpret(cx, numbers, RF_I64), type->time});
    if (!type) return rf_new_view(cx, rf_reinterpret(cx, numbers, rf_to_dtype(cx, dtype, 0)), x);
    return strings_of_bytes(cx, rf_reinterpret(cx, numbers, RF_U8), type);
}

static rf_object *dtype_of(rf_context *cx, rf_object *x) {
    const rf_composite *composite = rf_as_composite(cx, x);
    return composite ? rf_new_type(cx, composite->type)
                     : rf_new_dtype(cx, rf_to_node(cx, x)->dtype);
}

static rf_object *viewed_back(rf_context *cx, rf_object *base, void *dtype, rf_object *view) {
    (void)dtype;
    rf_leaves back = rf_to_leaves(cx, viewed_as(cx, view, dtype_of(cx, base)));
    rf_shape shape = rf_array_shape(cx, base);
    if (shape.ndim) back.at[0] = rf_align(cx, back.at[0], shape.rows);
    return back.composite ? rf_from_leaves(cx, &back) : rf_new_ndarray(cx, back.at[0]);
}

rf_object *rf_view_as(rf_context *cx, rf_object *x, rf_object *dtype) {
    static const rf_view_kind reinterpreting = {viewed_as, viewed_back};
    return rf_link_view(cx, viewed_as(cx, x, dtype), x, &reinterpreting, dtype);
}

static rf_object *call_view(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0], *dtype = call->arg[1];
    if (!dtype) {
        rf_leaves same = rf_to_coded_leaves(cx, x);
        return rf_link_reshaped(cx, rf_view_from_leaves(cx, &same, x), x);
    }
    return rf_view_as(cx, x, dtype);
}

/* Each row of the records as uint8: its records in order, with their fields packed. */
static rf_node *packed_rows(rf_context *cx, rf_object *records) {
    rf_leaves x = rf_to_leaves(cx, records);
    if (!x.ndim) rf_leaves_insert_axis(cx, &x, 0);
    rf_shape shape = rf_leaves_shape(&x);
    int64_t count = rf_shape_width(&shape);
    for (rf_node **leaf = x.at; leaf < x.at + x.count; leaf++) {
        int64_t dim[] = {0, count, count ? rf_shape_width(&(*leaf)->shape) / count : 0};
        *leaf = rf_reinterpret(cx, rf_graph_reshape(cx->g, *leaf, 3, dim), RF_U8);
    }
    return rf_graph_concat(cx->g, x.at, x.count, 2);
}

static bool has_fixed_size(const rf_type *type) {
    for (int i = 0; i < type->member_count; i++)
        if (!has_fixed_size(type->members[i].type)) return false;
    return type->kind != RF_TYPE_STRING || type->length;
}

rf_node *rf_read_hash_seed(rf_context *cx, rf_object *seed, const rf_shape *shape) {
    if (!seed) return rf_int_as(cx, 0, RF_U64);
    seed = rf_to_operand(cx, seed);
    if (!rf_dtype_is_integer(rf_own_dtype(cx, seed)))
        RF_REFUSE_AS(cx, TYPE, "seed must be an integer, not %s", rf_describe(cx, seed));
    rf_node *words = rf_to_node_as(cx, seed, RF_U64);
    return words->shape.ndim ? rf_broadcast_to(cx, words, shape) : words;
}

static rf_object *call_hash64(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0];
    if (rf_has_times(cx, x)) x = rf_new_array(cx, rf_to_times(cx, x).ticks);
    bool is_text = rf_holds_strings(cx, x);
    const rf_composite *composite = is_text ? rf_to_strings(cx, x, "x") : rf_as_composite(cx, x);
    if (composite && !is_text && !has_fixed_size(composite->type))
        RF_REFUSE_AS(cx, TYPE,
                     "records with strings of varying length have no fixed bytes; hash one field "
                     "after another, as in hash64(t[\"b\"], seed=hash64(t[\"a\"]))");
    if (is_text) {
        rf_strings strings = rf_coded_leaf(cx, composite, 0);
        rf_shape shape = rf_strings_shape(strings);
        return rf_new_array(
            cx, rf_hash_strings(cx, strings, rf_read_hash_seed(cx, call->arg[1], &shape)));
    }
    rf_node *items = composite ? packed_rows(cx, x) : rf_to_node(cx, x);
    int ndim = composite ? composite->shape.ndim : items->shape.ndim;
    rf_shape shape = rf_shape_of(items->shape.rows, ndim > 0, items->shape.dim);
    rf_node *seed = rf_read_hash_seed(cx, call->arg[1], &shape);
    return rf_new_array(cx, rf_hash_bytes(cx, items, shape.ndim, false, seed));
}

const rf_function rf_byte_functions[] = {
    {"view", "a dtype? type!", RF_ON_ARRAY, call_view, 0},
    {"hash64", "x seed?", RF_BARE, call_hash64, 0},
    {0},
};
