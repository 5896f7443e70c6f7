#include "lang/object/leaves.h"

#include "lang/lower/shape.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/provenance.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/views.h"

static rf_leaves to_leaves(rf_context *cx, rf_object *x, bool takes_codes) {
    if (rf_is_sequence(x)) rf_unify_times(cx, &x, 1, "a list");
    const rf_composite *composite =
        rf_is_texts(x) ? rf_to_strings(cx, x, "this") : rf_as_composite(cx, x);
    int count = composite ? rf_leaf_count(composite->type) : 1;
    rf_spend(cx, count * (int64_t)sizeof(rf_node));
    rf_leaves leaves = {composite, RF_NEW(cx->arena, rf_node *, count), count, 0,
                        RF_NEW(cx->arena, const rf_ragged *, count)};
    for (int i = 0; i < count; i++) {
        if (composite && takes_codes) {
            rf_strings leaf = rf_coded_leaf(cx, composite, i);
            leaves.at[i] = leaf.node;
            leaves.dictionaries[i] = leaf.dictionary;
        } else {
            leaves.at[i] = composite ? rf_leaf_node(cx, composite, i) : rf_to_node(cx, x);
        }
    }
    leaves.ndim = composite ? composite->shape.ndim : leaves.at[0]->shape.ndim;
    if (leaves.ndim) rf_align_all(cx, leaves.at, count);
    return leaves;
}

rf_leaves rf_to_leaves(rf_context *cx, rf_object *x) { return to_leaves(cx, x, false); }

rf_leaves rf_to_coded_leaves(rf_context *cx, rf_object *x) { return to_leaves(cx, x, true); }

rf_shape rf_leaves_shape(const rf_leaves *x) {
    return rf_shape_of(x->at[0]->shape.rows, x->ndim, x->at[0]->shape.dim);
}

rf_object *rf_from_leaves(rf_context *cx, const rf_leaves *x) {
    if (!x->composite) return rf_new_array(cx, x->at[0]);
    rf_field_array *leaves = RF_NEW(cx->arena, rf_field_array, x->count);
    for (int i = 0; i < x->count; i++)
        leaves[i] = (rf_field_array){.node = x->at[i],
                                     .dictionary = x->dictionaries ? x->dictionaries[i] : NULL};
    return rf_new_composite(
        cx, &(rf_composite){.type = x->composite->type,
                            .shape = rf_leaves_shape(x),
                            .leaves = leaves,
                            .is_scalar = !x->ndim && x->composite->type->kind == RF_TYPE_TIME});
}

rf_object *rf_view_from_leaves(rf_context *cx, const rf_leaves *x, rf_object *base) {
    if (!x->composite) return rf_new_view(cx, x->at[0], base);
    return rf_may_share(rf_from_leaves(cx, x), base);
}

rf_object *rf_reordered(rf_context *cx, const rf_leaves *x, rf_object *source) {
    rf_object *result = x->composite ? rf_from_leaves(cx, x) : rf_new_ndarray(cx, x->at[0]);
    result->provenance =
        rf_provenance_of_part(cx, rf_contents(cx, source)->provenance, NULL, x->at[0]);
    return result;
}

static rf_node *reshape_leaf(rf_context *cx, rf_node *leaf, int ndim, const rf_shape *to) {
    int64_t dim[2 * RF_MAX_DIMS] = {0};
    int count = to->ndim;
    memcpy(dim, to->dim, sizeof to->dim);
    for (int axis = ndim; axis < leaf->shape.ndim; axis++) dim[count++] = leaf->shape.dim[axis];
    rf_check_ndim(cx, count);
    rf_shape shape = to->ndim ? rf_checked_shape(cx, to->rows, count, dim)
                              : rf_graph_known_shape(cx->g, count, dim);
    int64_t width = rf_shape_width(&shape), old_width = rf_shape_width(&leaf->shape);
    if (ndim && to->ndim && width && old_width && old_width % width == 0)
        return rf_graph_reshape(cx->g, leaf, count, dim);
    return rf_refill(cx, old_width ? leaf : rf_int_as(cx, 0, leaf->dtype), &shape);
}

void rf_leaves_reshape(rf_context *cx, rf_leaves *x, const rf_shape *shape) {
    for (int i = 0; i < x->count; i++) x->at[i] = reshape_leaf(cx, x->at[i], x->ndim, shape);
    x->ndim = shape->ndim;
}

void rf_leaves_flatten(rf_context *cx, rf_leaves *x) {
    for (int i = 0; i < x->count; i++)
        x->at[i] = x->ndim ? rf_merge_axes(cx, x->at[i], x->ndim) : rf_insert_axis(cx, x->at[i], 0);
    x->ndim = 1;
}

void rf_leaves_insert_axis(rf_context *cx, rf_leaves *x, int axis) {
    for (int i = 0; i < x->count; i++) x->at[i] = rf_insert_axis(cx, x->at[i], axis);
    x->ndim++;
}

static rf_object *in_shape(rf_context *cx, rf_object *array, void *shape) {
    rf_leaves x = rf_to_coded_leaves(cx, array);
    rf_leaves_reshape(cx, &x, shape);
    return rf_reshaped(cx, rf_view_from_leaves(cx, &x, array), array);
}

static rf_object *in_shape_of_base(rf_context *cx, rf_object *base, void *how, rf_object *view) {
    (void)how;
    rf_shape shape = rf_array_shape(cx, base);
    return in_shape(cx, view, &shape);
}

rf_object *rf_link_reshaped(rf_context *cx, rf_object *view, rf_object *base) {
    static const rf_view_kind reshaping = {in_shape, in_shape_of_base};
    rf_shape shape = rf_array_shape(cx, view);
    view->is_contiguous = base->is_contiguous;
    return rf_link_view(cx, view, base, &reshaping, rf_arena_copy(cx->arena, &shape, sizeof shape));
}
