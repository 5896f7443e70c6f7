/* Element-wise work on ragged arrays, which is the same work on their values. */
#include "lang/numpy/operators/operators.h"
#include "lang/numpy/ragged/private.h"
#include "lang/object/convert.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"
#include "lang/object/strings.h"

static rf_ragged aligned(rf_context *cx, rf_ragged leaf, const void *like) {
    return rf_ragged_align(cx, leaf, *(const rf_ragged *)like);
}

/* x has one element, or one row of elements, for each row of `like`, or one for all of them. */
static rf_object *spread(rf_context *cx, const rf_ragged_array *like, rf_leaves x) {
    for (int i = 0; i < x.count; i++) {
        const rf_shape *own = &x.at[i]->shape;
        bool is_for_all = own->dim[0] == 1;
        rf_shape shape =
            rf_shape_of(is_for_all ? like->rows.values->shape.rows : rf_ragged_array_rows(like),
                        own->ndim, own->dim);
        if (own->dim[0] != RF_UNKNOWN && shape.dim[0] != RF_UNKNOWN && !is_for_all &&
            own->dim[0] != shape.dim[0])
            RF_REFUSE(cx,
                      "an array of %lld rows does not fit a ragged array of %lld; to work on "
                      "the values themselves, use .values and ragged(values, r.offsets)",
                      (long long)own->dim[0], (long long)shape.dim[0]);
        x.at[i] = rf_broadcast_to(cx, x.at[i], &shape);
        if (!is_for_all) x.at[i] = rf_ragged_spread(cx, like->rows, x.at[i]);
    }
    return rf_from_leaves(cx, &x);
}

rf_object *rf_flat_operand(rf_context *cx, const rf_ragged_array *like, rf_object *x) {
    if (!x) return NULL;
    int ndim = rf_ragged_array_ndim(cx, like);
    const rf_ragged_array *other = rf_as_ragged(cx, x);
    if (other && rf_ragged_array_ndim(cx, other) != ndim)
        RF_REFUSE(cx,
                  "ragged arrays of %d and %d axes cannot be broadcast together; add one to the "
                  "values, as in r[:, :, None]",
                  ndim, rf_ragged_array_ndim(cx, other));
    if (other)
        return rf_as_ragged(cx, rf_take_from_leaves(cx, other, aligned, &like->rows))->values;
    if (!rf_is_array(x) && !rf_is_sequence(x) && x->kind != RF_OBJECT_RANGE) return x;
    rf_leaves leaves = rf_to_coded_leaves(cx, x);
    if (leaves.ndim < ndim - 1) return x;
    rf_shape shape = rf_leaves_shape(&leaves);
    if (ndim == 2 && leaves.ndim == 1) return spread(cx, like, leaves);
    if (leaves.ndim != ndim || shape.dim[1] != 1)
        RF_REFUSE(cx,
                  "an array of shape %s cannot be broadcast with a ragged array of %d axes; it "
                  "needs as many, with a length of 1 on axis 1",
                  rf_shape_text(cx, &shape), ndim);
    shape = rf_shape_of(shape.rows, ndim - 1, shape.dim + 1);
    rf_leaves_reshape(cx, &leaves, &shape);
    return spread(cx, like, leaves);
}

static const rf_ragged_array *first_ragged(rf_context *cx, rf_object *const *items, int count) {
    for (int i = 0; i < count; i++)
        if (items[i] && rf_as_ragged(cx, items[i])) return rf_as_ragged(cx, items[i]);
    return NULL;
}

static rf_object *in_rows_of(rf_context *cx, const rf_ragged_array *like, rf_object *result) {
    if (result->kind != RF_OBJECT_TUPLE) return rf_new_ragged(cx, result, like->rows);
    rf_object *each = rf_new_sequence(cx, RF_OBJECT_TUPLE, result->items, result->count);
    for (int i = 0; i < each->count; i++) each->items[i] = in_rows_of(cx, like, each->items[i]);
    return each;
}

rf_object *rf_ragged_elementwise(rf_context *cx, rf_ragged_call *c) {
    rf_object **arg = c->call.arg;
    const rf_ragged_array *like = NULL;
    for (int slot = 0; slot < RF_MAX_PARAMETERS && !like; slot++)
        if (c->slots >> slot & 1) like = first_ragged(cx, arg + slot, 1);
    if (!like)
        RF_REFUSE_AS(cx, TYPE, "%s() takes no ragged array there, nor a list of them",
                     c->call.name);
    if (!strcmp(c->call.name, "where") && !arg[1])
        RF_REFUSE_AS(cx, TYPE, "where() of a ragged mask needs the two values to choose from");
    for (int slot = 0; slot < RF_MAX_PARAMETERS; slot++)
        if (c->slots >> slot & 1) arg[slot] = rf_flat_operand(cx, like, arg[slot]);
    return in_rows_of(cx, like, rf_lower_flat(cx, c));
}

rf_object *rf_ragged_select(rf_context *cx, rf_ragged_call *c) {
    enum { CONDITIONS, CHOICES, OTHERWISE };
    rf_object **arg = c->call.arg;
    const rf_ragged_array *like = first_ragged(cx, arg + OTHERWISE, 1);
    for (int slot = CONDITIONS; slot <= CHOICES; slot++) {
        if (!rf_is_sequence(arg[slot])) RF_REFUSE_AS(cx, TYPE, "select() takes two lists");
        if (!like) like = first_ragged(cx, arg[slot]->items, arg[slot]->count);
    }
    if (!like) RF_REFUSE_AS(cx, TYPE, "the default of select() cannot be a list of ragged arrays");
    for (int slot = CONDITIONS; slot <= CHOICES; slot++) {
        rf_object *flat = rf_new_list(cx);
        for (int i = 0; i < arg[slot]->count; i++)
            rf_append(cx, flat, rf_flat_operand(cx, like, arg[slot]->items[i]));
        arg[slot] = flat;
    }
    arg[OTHERWISE] = rf_flat_operand(cx, like, arg[OTHERWISE]);
    return in_rows_of(cx, like, rf_lower_flat(cx, c));
}

rf_object *rf_ragged_record(rf_context *cx, rf_ragged_call *c) {
    int count = c->call.argument_count;
    rf_argument *fields =
        rf_arena_copy(cx->arena, c->call.arguments, (size_t)count * sizeof *fields);
    const rf_ragged_array *like = NULL;
    for (int i = 0; i < count && !like; i++) like = rf_as_ragged(cx, fields[i].value);
    for (int i = 0; i < count; i++) fields[i].value = rf_flat_operand(cx, like, fields[i].value);
    c->call.arguments = fields;
    return in_rows_of(cx, like, rf_lower_flat(cx, c));
}

rf_object *rf_ragged_operate(rf_context *cx, rf_operator op, rf_object *a, rf_object *b) {
    const rf_ragged_array *like = first_ragged(cx, (rf_object *[]){a, b}, 2);
    rf_object *flat =
        rf_operate(cx, op, rf_flat_operand(cx, like, a), rf_flat_operand(cx, like, b));
    return in_rows_of(cx, like, flat);
}
