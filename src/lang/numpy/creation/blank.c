#include "lang/numpy/creation/blank.h"

#include "lang/object/composite.h"
#include "lang/object/lists.h"
#include "lang/object/types.h"

static rf_shape extended(rf_context *cx, rf_shape shape, int ndim, const int64_t *dim) {
    rf_check_ndim(cx, shape.ndim + ndim);
    for (int axis = 0; axis < ndim; axis++) shape.dim[shape.ndim + axis] = dim[axis];
    if (!shape.ndim) return rf_graph_known_shape(cx->g, ndim, shape.dim);
    return rf_checked_shape(cx, shape.rows, shape.ndim + ndim, shape.dim);
}

/* Fills in the type's leaves from *next on. */
static void add_leaves(rf_context *cx, rf_shape shape, const rf_type *type, rf_field_array **next) {
    shape = extended(cx, shape, type->ndim, type->dim);
    for (int i = 0; i < type->member_count; i++) add_leaves(cx, shape, type->members[i].type, next);
    if (type->kind == RF_TYPE_RECORD) return;
    if (type->kind == RF_TYPE_STRING)
        shape = extended(cx, shape, 1, (int64_t[]){RF_MAX(type->length, 1)});
    (*next)++->node = rf_graph_full(cx->g, &shape, rf_int_as(cx, 0, type->dtype));
}

rf_object *rf_blank_composite(rf_context *cx, const rf_shape *shape, const rf_type *type) {
    if (rf_type_has_obstacle(type) || rf_has_lists(type) || type->kind == RF_TYPE_SEQUENCE ||
        type->ndim)
        RF_REFUSE_AS(cx, UNSUPPORTED, "an array of the dtype %s cannot be made",
                     rf_type_text(cx, type));
    rf_field_array *leaves = RF_NEW(cx->arena, rf_field_array, rf_leaf_count(type)), *next = leaves;
    add_leaves(cx, *shape, type, &next);
    return rf_new_composite(cx, &(rf_composite){.type = type, .shape = *shape, .leaves = leaves});
}
