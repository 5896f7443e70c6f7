/* Leaves, and the nodes that work element by element. */
#include "graph/check_message.h"
#include "graph/intern.h"

#include <assert.h>

const void *rf_graph_share(rf_graph *g, const void *bytes, size_t size) {
    void **slot = rf_map_slot(g->arena, &g->shared_bytes, size ? bytes : "", size);
    if (!*slot) *slot = rf_arena_copy(g->arena, bytes, size);
    return *slot;
}

rf_node *rf_graph_const(rf_graph *g, rf_scalar value) {
    value = rf_scalar_at(value.dtype, &value.bits, 0);
    return rf_graph_intern(g,
                           (rf_node){.kind = RF_NODE_CONST, .dtype = value.dtype, .value = value});
}

rf_node *rf_graph_int(rf_graph *g, int64_t value) {
    return rf_graph_const(g, (rf_scalar){.dtype = RF_I64, .i64 = value});
}

rf_node *rf_graph_literal(rf_graph *g, const rf_array *array) {
    if (!array->ndim) return rf_graph_const(g, rf_scalar_at(array->dtype, array->data, 0));
    size_t bytes = (size_t)(rf_array_size(array) * rf_dtype_size(array->dtype));
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_LITERAL,
                                        .dtype = array->dtype,
                                        .shape = rf_graph_known_shape(g, array->ndim, array->dim),
                                        .data = rf_graph_share(g, array->data, bytes)});
}

rf_node *rf_graph_source(rf_graph *g, const rf_dataset_info *info) {
    assert(info->ndim);
    rf_node *source =
        rf_graph_intern(g, (rf_node){.kind = RF_NODE_SOURCE,
                                     .dtype = info->has_loose_bools ? RF_U8 : info->dtype,
                                     .shape = rf_graph_known_shape(g, info->ndim, info->dim),
                                     .dataset = info});
    return rf_graph_cast(g, source, info->dtype);
}

rf_node *rf_graph_iota(rf_graph *g, const rf_shape *shape, int axis) {
    assert(axis < shape->ndim);
    return rf_graph_intern(
        g, (rf_node){.kind = RF_NODE_IOTA, .dtype = RF_I64, .shape = *shape, .axis = axis});
}

rf_node *rf_graph_flat_index(rf_graph *g, const rf_shape *shape) {
    if (!shape->ndim) return rf_graph_int(g, 0);
    rf_node *index = rf_graph_iota(g, shape, 0);
    for (int axis = 1; axis < shape->ndim; axis++)
        index = rf_graph_scale(g, index, rf_graph_int(g, shape->dim[axis]),
                               rf_graph_iota(g, shape, axis));
    return index;
}

rf_node *rf_graph_full(rf_graph *g, const rf_shape *shape, rf_node *scalar) {
    assert(!scalar->shape.ndim);
    if (!shape->ndim) return scalar;
    return rf_graph_intern(
        g, (rf_node){
               .kind = RF_NODE_FULL, .dtype = scalar->dtype, .shape = *shape, RF_OPERANDS(scalar)});
}

static rf_shape common_shape(rf_node *const *operands, int count) {
    rf_shape shape = {0};
    for (int i = 0; i < count; i++) {
        if (!operands[i]->shape.ndim) continue;
        assert(!shape.ndim || rf_shape_equal(&shape, &operands[i]->shape));
        shape = operands[i]->shape;
    }
    return shape;
}

static rf_node *apply(rf_graph *g, rf_op op, rf_dtype type, rf_dtype result, rf_node **operands,
                      int count) {
    rf_scalar constants[3];
    int known = 0;
    for (; known < count && operands[known]->kind == RF_NODE_CONST; known++)
        constants[known] = operands[known]->value;
    if (known == count) return rf_graph_const(g, rf_op_apply(op, type, result, constants));
    if (op == RF_OP_ADD || op == RF_OP_MUL)
        for (int i = 0; i < count; i++)
            if (rf_node_is_int(operands[i], op == RF_OP_MUL)) return operands[1 - i];
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_MAP,
                                        .dtype = result,
                                        .shape = common_shape(operands, count),
                                        .op = op,
                                        .op_type = type,
                                        .args = operands,
                                        .arg_count = count});
}

rf_node *rf_graph_map_to(rf_graph *g, rf_op op, rf_dtype type, rf_node *a, rf_node *b, rf_node *c) {
    const rf_op_info *info = rf_op_describe(op);
    rf_dtype working = type == RF_F16 && !rf_op_takes(op, type) ? RF_F32 : type;
    assert(rf_op_takes(op, working));
    rf_node *operands[] = {a, b, c};
    int count = 0;
    for (; count < 3 && info->operands[count]; count++) {
        char letter = info->operands[count];
        assert(operands[count] && operands[count]->dtype == rf_op_dtype(letter, type));
        operands[count] = rf_graph_cast(g, operands[count], rf_op_dtype(letter, working));
    }
    rf_node *result = apply(g, op, working, rf_op_dtype(info->result, working), operands, count);
    return rf_graph_cast(g, result, rf_op_dtype(info->result, type));
}

rf_node *rf_graph_map(rf_graph *g, rf_op op, rf_node *a, rf_node *b, rf_node *c) {
    return rf_graph_map_to(g, op, op == RF_OP_WHERE ? b->dtype : a->dtype, a, b, c);
}

rf_node *rf_graph_cast(rf_graph *g, rf_node *x, rf_dtype dtype) {
    return x->dtype == dtype ? x : apply(g, RF_OP_CAST, x->dtype, dtype, &x, 1);
}

rf_node *rf_graph_canonical(rf_graph *g, rf_node *x) {
    return x->raw_nan ? rf_graph_map(g, RF_OP_CANONICAL, x, NULL, NULL) : x;
}

static rf_scalar detail_if_known(const rf_node *detail) {
    return detail->kind == RF_NODE_CONST ? detail->value : (rf_scalar){.dtype = RF_DTYPE_COUNT};
}

rf_node *rf_graph_check(rf_graph *g, rf_node *value, rf_node *ok, const char *message,
                        rf_node *detail0, rf_node *detail1) {
    if (!detail0) detail0 = rf_graph_int(g, 0);
    if (!detail1) detail1 = rf_graph_int(g, 0);
    assert(ok->dtype == RF_BOOL && !detail1->shape.ndim);
    if (ok->kind == RF_NODE_CONST && ok->value.b8) return value;
    if (ok->kind == RF_NODE_CONST) {
        rf_scalar details[] = {detail_if_known(detail0), detail_if_known(detail1)};
        rf_raise(g->arena, RF_BECAUSE(RF_ERR_JOB, rf_check_cause(message)), g->at, "%s",
                 rf_check_message_text(g->arena, message, details));
    }
    /* A check of scalars is made once on the host, even if the array turns out to be empty. */
    if (value->shape.ndim && !ok->shape.ndim && !detail0->shape.ndim)
        return rf_graph_map(g, RF_OP_WHERE, rf_graph_check(g, ok, ok, message, detail0, detail1),
                            value, value);
    rf_node *operands[] = {value, ok, detail0, detail1};
    return rf_graph_intern(
        g, (rf_node){.kind = RF_NODE_CHECK,
                     .dtype = value->dtype,
                     .shape = common_shape(operands, 4),
                     .check_message.message = rf_graph_share(g, message, strlen(message)),
                     .args = operands,
                     .arg_count = 4});
}

rf_node *rf_graph_lookup(rf_graph *g, rf_node *table, rf_node *index) {
    assert(table->shape.ndim && index->dtype == RF_I64);
    if (table->kind == RF_NODE_LITERAL && index->kind == RF_NODE_CONST &&
        index->value.u64 < (uint64_t)(table->shape.dim[0] * rf_shape_width(&table->shape)))
        return rf_graph_const(g, rf_scalar_at(table->dtype, table->data, index->value.i64));
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_LOOKUP,
                                        .dtype = table->dtype,
                                        .shape = index->shape,
                                        RF_OPERANDS(table, index)});
}

rf_node *rf_graph_search(rf_graph *g, rf_node *table, rf_node *x, rf_node *guess) {
    assert(table->shape.ndim == 1 && x->shape.ndim && table->dtype == x->dtype);
    assert(guess->dtype == RF_I64 && (rf_dtype_size(x->dtype) == 8 || x->dtype == RF_F32));
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_SEARCH,
                                        .dtype = RF_I64,
                                        .shape = common_shape((rf_node *[]){x, guess}, 2),
                                        RF_OPERANDS(table, x, guess)});
}
