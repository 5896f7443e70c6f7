/* record(), which builds an array of records from its fields. */
#include "lang/numpy/composite/records.h"

#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/fields.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"

const rf_composite *rf_to_field(rf_context *cx, rf_object *value) {
    if (rf_protocol_of(value)->serve) return RF_NUMPY(cx, "lists_as_field", value)->composite;
    if (rf_is_texts(value)) return rf_to_strings(cx, value, "a field");
    const rf_composite *given = rf_as_composite(cx, value);
    if (given && given->type->is_utc) return given;
    if (rf_has_times(cx, value)) { /* a field has no attributes to name a calendar or a unit */
        rf_times times = rf_cast_to_times(
            cx, value,
            (rf_time_type){RF_NO_UNIT, 1, rf_to_times(cx, value).type.is_duration, RF_NO_CALENDAR});
        value = rf_new_times(cx, times);
    }
    const rf_composite *composite = rf_as_composite(cx, value);
    if (composite) return composite;
    rf_node *node = rf_to_node(cx, value);
    const rf_provenance *provenance = rf_contents(cx, value)->provenance;
    return rf_composite_of_leaf(
        cx, provenance ? provenance->type : rf_type_of_numbers(cx, node->dtype), node);
}

/* The leading axes that all the columns with axes have in common. */
static rf_shape common_axes(rf_context *cx, const rf_composite **columns, int count) {
    RF_LIST(rf_node *) firsts = {0};
    for (int i = 0; i < count; i++)
        if (columns[i]->shape.ndim)
            RF_PUSH(cx->arena, firsts, rf_coded_leaf(cx, columns[i], 0).node);
    if (!firsts.count) RF_REFUSE(cx, "record() needs at least one field that is an array");
    rf_align_all(cx, firsts.at, firsts.count);
    rf_shape shape = firsts.at[0]->shape;
    for (int i = 0; i < count; i++) {
        const rf_shape *own = &columns[i]->shape;
        int shared = 1;
        while (shared < RF_MIN(shape.ndim, own->ndim) && own->dim[shared] == shape.dim[shared])
            shared++;
        if (own->ndim) shape = rf_shape_of(shape.rows, shared, shape.dim);
    }
    return shape;
}

/* A leaf of a single value, for every element of `shape`. */
static rf_node *repeated(rf_context *cx, rf_node *leaf, rf_shape shape) {
    rf_check_ndim(cx, shape.ndim + leaf->shape.ndim);
    for (int axis = 0; axis < leaf->shape.ndim; axis++)
        shape.dim[shape.ndim++] = rf_computed_dim(cx, leaf, axis);
    return rf_broadcast_to(cx, leaf, &shape);
}

static int nesting_of(const rf_type *type) {
    int deepest = 0;
    for (int i = 0; i < type->member_count; i++) {
        int depth = nesting_of(type->members[i].type) + 1;
        deepest = RF_MAX(deepest, depth);
    }
    return deepest;
}

static void add_column(rf_context *cx, rf_record_layout *l, const char *name,
                       const rf_composite *column, const rf_shape *shape) {
    enum { DEEPEST = 16, MOST_LEAVES = 4096 };
    if (l->leaves.count + rf_leaf_count(column->type) > MOST_LEAVES)
        RF_REFUSE(cx, "a record is limited to 4,096 fields, with those of its inner records");
    if (!*name) RF_REFUSE(cx, "a field's name cannot be empty");
    if (nesting_of(column->type) >= DEEPEST)
        RF_REFUSE(cx, "records can be nested at most %d deep", DEEPEST);
    int own_axes = RF_MAX(column->shape.ndim - shape->ndim, 0);
    const int64_t *dim = column->shape.dim + shape->ndim;
    for (int axis = 0; axis < own_axes; axis++)
        if (!dim[axis]) RF_REFUSE(cx, "the field '%s' is empty, which HDF5 does not allow", name);
    rf_record_add_member(cx, l,
                         (rf_member){name, rf_type_with_axes(cx, column->type, own_axes, dim)});
    for (int k = 0; k < rf_leaf_count(column->type); k++) {
        rf_strings coded = rf_coded_leaf(cx, column, k);
        rf_node *leaf = coded.node;
        leaf = column->shape.ndim ? rf_align(cx, leaf, shape->rows) : repeated(cx, leaf, *shape);
        RF_PUSH(cx->arena, l->leaves,
                (rf_field_array){.node = leaf, .dictionary = coded.dictionary});
    }
}

/* The records have the leading axes that the fields share, but no more than `most_axes`. */
static rf_object *join_fields(rf_context *cx, const rf_argument *fields, int count, int most_axes) {
    rf_pos whole = cx->g->at;
    const rf_composite **columns = RF_NEW(cx->arena, const rf_composite *, count);
    for (int i = 0; i < count; i++) {
        cx->g->at = fields[i].at;
        columns[i] = rf_to_field(cx, fields[i].value);
    }
    cx->g->at = whole;
    rf_composite record = {.shape = common_axes(cx, columns, count)};
    record.shape =
        rf_shape_of(record.shape.rows, RF_MIN(record.shape.ndim, most_axes), record.shape.dim);
    rf_record_layout l = {0};
    for (int i = 0; i < count; i++)
        add_column(cx, &l, fields[i].keyword, columns[i], &record.shape);
    return rf_with_record_layout(cx, record, &l);
}

static rf_object *call_record(rf_context *cx, const rf_call *call) {
    if (!call->argument_count || call->positional_count)
        RF_REFUSE_AS(cx, TYPE,
                     "record() takes named fields; write record(a=x, b=y) or record(**fields)");
    return join_fields(cx, call->arguments, call->argument_count, RF_MAX_DIMS);
}

static rf_object *call_records_of(rf_context *cx, const rf_call *call) {
    if (call->argument_count < 2 || call->positional_count != 1)
        RF_REFUSE(cx, "records_of() takes the number of axes, and then named fields");
    int64_t ndim = rf_to_computed_integer(cx, call->arguments->value, "the number of axes");
    if (ndim < 1 || ndim > RF_MAX_DIMS)
        RF_REFUSE(cx, "records_of() makes arrays of 1 to %d axes", RF_MAX_DIMS);
    rf_object *records = join_fields(cx, call->arguments + 1, call->argument_count - 1, (int)ndim);
    if (records->composite->shape.ndim < ndim)
        RF_REFUSE(cx, "the fields differ in their first %d axes", (int)ndim);
    return records;
}

const rf_function rf_record_functions[] = {
    {"record", NULL, RF_BARE, call_record, 0},
    {"records_of", NULL, RF_FOR_PROGRAMS, call_records_of, 0},
    {0},
};
