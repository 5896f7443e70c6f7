#include "lang/lower/key_sums.h"

#include "lang/lower/shape.h"

rf_node *rf_sum_by_key(rf_context *cx, rf_node *key, rf_node *cells, rf_node *weights) {
    rf_reduction sum = {
        .what = RF_SUM,
        .x = weights ? weights : rf_graph_full(cx->g, &key->shape, rf_int_as(cx, true, RF_BOOL)),
        .key = key,
        .shape = rf_vector_shape(cx, cells)};
    sum.dtype = sum.x->dtype == RF_BOOL ? RF_I64 : sum.x->dtype;
    return rf_graph_reduce(cx->g, &sum);
}
