/* concatenate() and append() of ragged arrays, among which may be ordinary ones. */
#include "graph/layout.h"
#include "lang/lower/gather.h"
#include "lang/numpy/ragged/private.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"

rf_object *rf_ragged_of_even_rows(rf_context *cx, rf_object *x) {
    rf_leaves leaves = rf_to_coded_leaves(cx, x);
    if (leaves.ndim < 2)
        RF_REFUSE(cx,
                  "%s has no rows of values, and so cannot join a ragged array; write x[:, None]",
                  rf_describe(cx, x));
    rf_node *numbers = rf_row_numbers(cx, leaves.at[0]), *width = rf_dim(cx, leaves.at[0], 1);
    rf_node *starts = rf_binary(cx, RF_OP_MUL, numbers, width);
    rf_ragged rows = {NULL, starts, rf_binary(cx, RF_OP_ADD, starts, width),
                      rf_graph_full(cx->g, &numbers->shape, width)};
    for (int i = 0; i < leaves.count; i++) leaves.at[i] = rf_merge_axes(cx, leaves.at[i], 2);
    leaves.ndim--;
    return rf_new_ragged(cx, rf_from_leaves(cx, &leaves), rows);
}

static const rf_ragged_array *as_part(rf_context *cx, rf_object *x) {
    return rf_as_ragged(cx, rf_as_ragged(cx, x) ? x : rf_ragged_of_even_rows(cx, x));
}

static rf_object *end_to_end(rf_context *cx, const rf_object *list, rf_object *dtype) {
    rf_object *values = rf_new_list(cx);
    rf_node **lengths = RF_NEW(cx->arena, rf_node *, list->count);
    for (int i = 0; i < list->count; i++) {
        const rf_ragged_array *part = as_part(cx, list->items[i]);
        rf_append(cx, values, part->values);
        lengths[i] = part->rows.lengths;
    }
    rf_node *all = rf_graph_concat_rows(cx->g, lengths, list->count);
    return rf_new_ragged(cx, RF_NUMPY(cx, "concatenate", values, rf_new_int(cx, 0), NULL, dtype),
                         rf_ragged_from_lengths(cx, NULL, all));
}

/* One number stands for one value in each row. */
static rf_object *row_by_row(rf_context *cx, const rf_object *list, const rf_ragged_array *like,
                             rf_object *given_dtype) {
    rf_object **values = RF_NEW(cx->arena, rf_object *, list->count);
    rf_ragged *parts = RF_NEW(cx->arena, rf_ragged, list->count);
    rf_node *numbers = rf_row_numbers(cx, like->rows.ends);
    for (int i = 0; i < list->count; i++) {
        rf_object *x = list->items[i];
        bool is_number = !rf_as_ragged(cx, x) && !rf_to_node(cx, x)->shape.ndim;
        const rf_ragged_array *part = is_number ? NULL : as_part(cx, x);
        values[i] = rf_to_operand(cx, is_number ? x : part->values);
        parts[i] = is_number ? (rf_ragged){numbers, numbers, rf_with(cx, RF_OP_ADD, numbers, 1),
                                           rf_graph_full(cx->g, &numbers->shape, rf_int(cx, 1))}
                             : rf_ragged_on_rows(cx, part->rows, numbers->shape.rows);
    }
    rf_dtype dtype = rf_to_dtype(cx, given_dtype, rf_result_type(cx, values, list->count));
    const rf_shape *model = &rf_to_node(cx, like->values)->shape;
    for (int i = 0; i < list->count; i++) {
        rf_node *x = rf_to_node_as(cx, values[i], dtype);
        rf_shape shape = rf_shape_of(parts[i].values->shape.rows, model->ndim, model->dim);
        if (x->shape.ndim && !rf_shape_equal(&x->shape, &shape))
            RF_REFUSE(cx, "the values of ragged arrays that are joined differ in shape: %s and %s",
                      rf_shape_text(cx, model), rf_shape_text(cx, &x->shape));
        parts[i].values = rf_broadcast_to(cx, x, &shape);
    }
    rf_ragged joined = rf_ragged_concatenate_within(cx, parts, list->count);
    return rf_new_ragged(cx, rf_new_array(cx, joined.values), joined);
}

/* With no axis, the parts are flattened. */
static rf_object *join(rf_context *cx, const rf_object *list, rf_object *axis, rf_object *dtype) {
    const rf_ragged_array *like = NULL;
    for (int i = 0; i < list->count && !like; i++) like = rf_as_ragged(cx, list->items[i]);
    if (!like) RF_REFUSE_AS(cx, TYPE, "only the arrays that are joined can be ragged");
    int along = axis ? rf_to_axis(cx, axis, rf_ragged_array_ndim(cx, like)) : -1;
    if (along == 0) return end_to_end(cx, list, dtype);
    if (along == 1) return row_by_row(cx, list, like, dtype);
    rf_object *values = rf_new_list(cx);
    for (int i = 0; i < list->count; i++)
        rf_append(cx, values,
                  axis ? rf_flat_operand(cx, like, list->items[i])
                       : RF_NUMPY(cx, "ravel", list->items[i]));
    rf_object *joined =
        RF_NUMPY(cx, "concatenate", values, rf_new_int(cx, axis ? along - 1 : 0), NULL, dtype);
    return axis ? rf_new_ragged(cx, joined, like->rows) : joined;
}

/* As in NumPy, one array stands for the list of its rows. */
rf_object *rf_ragged_join(rf_context *cx, rf_ragged_call *c) {
    rf_object *arrays = c->call.arg[0], *dtype = *rf_argument_named(c, "dtype");
    rf_object *axis = c->call.given[1] ? c->call.arg[1] : rf_new_int(cx, 0);
    if (rf_is_sequence(arrays)) return join(cx, arrays, axis, dtype);
    rf_object *values = rf_subject_of(cx, c)->values;
    if (axis && rf_to_axis(cx, axis, rf_array_shape(cx, values).ndim))
        RF_REFUSE(cx, "the rows of a ragged array can be joined only along their axis 0");
    return RF_NUMPY(cx, "concatenate", rf_new_sequence(cx, RF_OBJECT_LIST, &values, 1), axis, NULL,
                    dtype);
}

rf_object *rf_ragged_append(rf_context *cx, rf_ragged_call *c) {
    return join(cx, rf_new_pair(cx, c->call.arg[0], c->call.arg[1]), c->call.arg[2], NULL);
}
