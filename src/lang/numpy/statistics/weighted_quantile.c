#include "lang/numpy/statistics/weighted_quantile.h"

#include "lang/numpy/common/along.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"

#include <float.h>

/* As float64, in the shape of the values. */
static rf_object *read_weights(rf_context *cx, const rf_weighted *w, rf_node *x) {
    rf_node *weights = rf_to_node_as(cx, w->weights, RF_F64);
    rf_node *ok = rf_binary(cx, RF_OP_AND, rf_at_least(cx, weights, 0),
                            rf_unary(cx, RF_OP_ISFINITE, weights));
    weights = rf_graph_check(cx->g, weights, ok,
                             "a weight must be finite and not negative, but is {0}", weights, NULL);
    rf_axis_list along =
        rf_to_axes(cx, weights->shape.ndim == x->shape.ndim ? NULL : w->axis, x->shape.ndim);
    bool fits = along.count == weights->shape.ndim;
    for (int k = 0; fits && k < along.count; k++)
        fits = rf_computed_dim(cx, weights, k) == rf_computed_dim(cx, x, along.at[k]);
    if (!fits)
        RF_REFUSE(cx, "weights of shape %s fit neither the values, of shape %s, nor their axis",
                  rf_shape_text(cx, &weights->shape), rf_shape_text(cx, &x->shape));
    weights = rf_lay_out(cx, weights, along.at, &x->shape);
    if (w->skips_nan)
        weights = rf_choose(cx, rf_binary(cx, RF_OP_EQ, x, x), weights, rf_int_as(cx, 0, RF_F64));
    return rf_new_array(cx, weights);
}

rf_object *rf_weighted_quantiles(rf_context *cx, const rf_weighted *w) {
    rf_object *x = rf_new_array(cx, rf_to_node(cx, w->values)),
              *weights = read_weights(cx, w, x->node);
    int ndim = x->node->shape.ndim, axis = w->axis ? rf_to_axis(cx, w->axis, ndim) : 0;
    if (!w->axis) {
        x = RF_NUMPY(cx, "ravel", x);
        weights = RF_NUMPY(cx, "ravel", weights);
    }
    rf_object *along = rf_new_int(cx, axis), *order = RF_NUMPY(cx, "argsort", x, along);
    rf_object *sorted = RF_NUMPY(cx, "take_along_axis", x, order, along);
    rf_object *so_far =
        RF_NUMPY(cx, "cumsum", RF_NUMPY(cx, "take_along_axis", weights, order, along), along);
    rf_node *total = RF_NUMPY(cx, "expand_dims", RF_NUMPY(cx, "sum", weights, along), along)->node;
    if (axis) total = RF_NUMPY(cx, "expand_dims", RF_NUMPY(cx, "max", so_far, along), along)->node;
    if (!w->skips_nan)
        total = rf_graph_check(cx->g, total, rf_with(cx, RF_OP_NE, total, 0),
                               "the weights sum to zero", NULL, NULL);
    rf_object *shares = rf_operate(cx, RF_DIVIDE, so_far, rf_new_array(cx, total));
    /* NaN sorts last. It is the answer if it counts, or if nothing else does. */
    rf_object *last = rf_index_along(cx, sorted, axis, rf_new_int(cx, -1));
    rf_object *takes_last = w->skips_nan
                                ? RF_NUMPY(cx, "logical_not", RF_NUMPY(cx, "any", weights, along))
                                : RF_NUMPY(cx, "isnan", last);
    const rf_object *wanted = rf_items_of(cx, RF_NUMPY(cx, "ravel", rf_new_array(cx, w->q)));
    if (w->q->shape.ndim > 1 || !wanted->count)
        RF_REFUSE_AS(cx, UNSUPPORTED, "with weights, q is one number or a list of them");
    rf_object *found = rf_new_list(cx);
    for (int i = 0; i < wanted->count; i++) {
        /* Even the share 0 needs some weight. */
        rf_object *q = RF_NUMPY(cx, "maximum", wanted->items[i],
                                rf_new_array(cx, rf_float_as(cx, DBL_TRUE_MIN, RF_F64)));
        rf_object *place = RF_NUMPY(cx, "count_nonzero", rf_operate(cx, RF_LESS, shares, q), along,
                                    rf_new_bool(cx, true));
        rf_object *value = rf_index_along(cx, RF_NUMPY(cx, "take_along_axis", sorted, place, along),
                                          axis, rf_new_int(cx, 0));
        value = RF_NUMPY(cx, "where", takes_last, last, value);
        if (w->keeps_dims)
            value = w->axis ? RF_NUMPY(cx, "expand_dims", value, along)
                            : rf_with_new_axes(cx, value, ndim, 0);
        rf_append(cx, found, value);
    }
    return w->q->shape.ndim ? RF_NUMPY(cx, "stack", found)
                            : rf_new_array(cx, found->items[0]->node);
}
