/* riffle_known_array: numbers that need no computation, such as an attribute's. */
#include "api/computation.h"
#include "api/draft.h"
#include "api/values.h"

#include <stdlib.h>

typedef struct {
    const riffle_value *value;
    rf_array found; /* its data last as long as the draft, and are NULL if they are not known */
    riffle_array *out;
} inquiry;

static void find_numbers(rf_context *cx, rf_object *x, void *data) {
    (void)cx;
    rf_array *found = &((inquiry *)data)->found;
    *found = (rf_array){0};
    if (x->kind != RF_OBJECT_ARRAY) return;
    const rf_node *node = x->node;
    if (node->kind != RF_NODE_LITERAL && !rf_is_const(node)) return;
    *found = (rf_array){node->dtype, node->shape.ndim,
                        .data = rf_is_const(node) ? &node->value.bits : node->data};
    memcpy(found->dim, node->shape.dim, sizeof found->dim);
}

static rf_status inquire(riffle_context *context, void *argument, rf_error *err) {
    inquiry *q = argument;
    rf_expression *e = q->value->expression;
    if (rf_draft_visit_afresh(context, e, e->openings, find_numbers, q, err) || !q->found.data)
        return err->status;
    size_t bytes = (size_t)(rf_array_size(&q->found) * rf_dtype_size(q->found.dtype));
    void *copy = malloc(bytes + 1);
    if (!copy) return rf_fail_memory(err);
    q->found.data = memcpy(copy, q->found.data, bytes);
    *q->out = rf_public_array(&q->found, RIFFLE_HOST);
    return RF_OK;
}

riffle_status riffle_known_array(riffle_context *context, riffle_value *value, riffle_array *out) {
    if (!out) return rf_api_refuse("the pointer for the result is NULL");
    *out = (riffle_array){0};
    rf_error err = {0};
    rf_value_check(context, value, &err);
    inquiry q = {rf_value_hold(value), .out = out};
    riffle_status status = rf_run_locally(context, &err, inquire, &q);
    rf_value_drop(value);
    return status;
}
