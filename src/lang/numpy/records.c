#include "lang/numpy/records.h"

#include "base/text.h"
#include "lang/h5py/files.h"
#include "lang/lower/shape.h"
#include "lang/numpy/rearranging.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

enum { MOST_NAMES_SHOWN = 8 };

const char *rf_field_names_text(rf_context *cx, const rf_type *record) {
    const char *text = "";
    int shown = RF_MIN(record->member_count, MOST_NAMES_SHOWN);
    for (int i = 0; i < shown; i++)
        text = rf_arena_printf(cx->arena, "%s%s'%s'", text, i ? ", " : "", record->members[i].name);
    if (shown == record->member_count) return text;
    return rf_arena_printf(cx->arena, "%s and %d more", text, record->member_count - shown);
}

typedef struct {
    const rf_member *member;
    int first_leaf;
} field;

static field find_field(rf_context *cx, const rf_type *record, rf_object *name) {
    rf_nearest nearest = {.wanted = rf_to_text(cx, name, "a field's name")};
    rf_spend(cx, record->member_count);
    for (int i = 0, leaf = 0; i < record->member_count; i++) {
        const rf_member *member = &record->members[i];
        if (!strcmp(member->name, nearest.wanted)) return (field){member, leaf};
        leaf += rf_leaf_count(member->type);
    }
    for (int i = 0; i < record->member_count; i++)
        rf_nearest_offer(&nearest, record->members[i].name);
    const char *all = rf_arena_printf(cx->arena, "; there are %s", rf_field_names_text(cx, record));
    RF_REFUSE(cx, "there is no field '%s'%s", nearest.wanted,
              nearest.best ? rf_suggestion(cx, nearest.best) : all);
}

rf_object *rf_field_type(rf_context *cx, const rf_type *record, rf_object *name) {
    if (record->kind != RF_TYPE_RECORD || record->ndim || record->obstacle)
        RF_REFUSE(cx, "the dtype %s has no fields", rf_type_text(cx, record));
    return rf_new_type(cx, find_field(cx, record, name).member->type);
}

rf_object *rf_split_fields(rf_context *cx, rf_object **index) {
    rf_object *whole = *index;
    if (whole->kind != RF_OBJECT_TUPLE) {
        if (!rf_is_texts(whole)) return NULL;
        *index = NULL;
        return whole;
    }
    RF_LIST(rf_object *) names = {0}, rest = {0};
    for (int i = 0; i < whole->count; i++)
        if (whole->items[i]->kind == RF_OBJECT_TEXT)
            RF_PUSH(cx->arena, names, whole->items[i]);
        else
            RF_PUSH(cx->arena, rest, whole->items[i]);
    if (!names.count) return NULL;
    *index = rest.count ? rf_new_sequence(cx, RF_OBJECT_TUPLE, rest.at, rest.count) : NULL;
    return names.count > 1 ? rf_new_sequence(cx, RF_OBJECT_LIST, names.at, names.count)
                           : names.at[0];
}

static rf_shape with_member_axes(rf_context *cx, const rf_shape *shape, const rf_type *type) {
    if (!shape->ndim) return rf_graph_known_shape(cx->g, type->ndim, type->dim);
    rf_check_ndim(cx, shape->ndim + type->ndim);
    rf_shape longer = *shape;
    for (int axis = 0; axis < type->ndim; axis++) longer.dim[longer.ndim++] = type->dim[axis];
    return longer;
}

static rf_object *one_field(rf_context *cx, const rf_composite *x, field chosen) {
    const rf_type *type = chosen.member->type;
    if (type->kind == RF_TYPE_NUMBER || type->obstacle) { /* the host refuses the latter */
        rf_object *numbers = rf_new_array(cx, rf_leaf_node(cx, x, chosen.first_leaf));
        if (numbers->memory || !x->is_scalar)
            numbers->memory = rf_leaf_memory(cx, x, chosen.first_leaf);
        rf_provenance provenance = {.type = rf_type_with_axes(cx, type, 0, NULL),
                                    .sources = rf_sources_of_leaf(cx, x, chosen.first_leaf)};
        numbers->provenance = rf_arena_copy(cx->arena, &provenance, sizeof provenance);
        return numbers;
    }
    rf_composite part = *x;
    part.type = type;
    part.shape = with_member_axes(cx, &x->shape, type);
    part.is_scalar &= !type->ndim;
    part.leaves += chosen.first_leaf;
    return rf_new_composite(cx, &part);
}

/* A record type and its leaves, as they are put together. */
typedef struct {
    RF_LIST(rf_member) members;
    RF_LIST(rf_field_array) leaves;
    rf_map names;
} layout;

static void add_member(rf_context *cx, layout *l, rf_member member) {
    void **taken = rf_map_slot(cx->arena, &l->names, member.name, strlen(member.name));
    if (*taken) RF_REFUSE(cx, "the field '%s' is named twice", member.name);
    *taken = l;
    rf_spend(cx, rf_leaf_count(member.type) * (int64_t)sizeof(rf_type));
    RF_PUSH(cx->arena, l->members, member);
}

static rf_object *with_layout(rf_context *cx, rf_composite x, const layout *l) {
    rf_type type = {.kind = RF_TYPE_RECORD,
                    .members = l->members.at,
                    .member_count = l->members.count,
                    .leaf_count = l->leaves.count};
    x.type = rf_arena_copy(cx->arena, &type, sizeof type);
    x.leaves = l->leaves.at;
    return rf_new_composite(cx, &x);
}

rf_object *rf_select_fields(rf_context *cx, const rf_composite *x, rf_object *names) {
    if (x->type->kind != RF_TYPE_RECORD)
        RF_REFUSE(cx, "%s has no fields, so it cannot be indexed by a string",
                  rf_describe_composite(cx, x));
    if (!rf_is_sequence(names)) return one_field(cx, x, find_field(cx, x->type, names));
    if (!names->count) RF_REFUSE(cx, "the list of fields is empty");
    layout l = {0};
    for (int i = 0; i < names->count; i++) {
        field chosen = find_field(cx, x->type, names->items[i]);
        add_member(cx, &l, *chosen.member);
        for (int k = 0; k < rf_leaf_count(chosen.member->type); k++) {
            rf_field_array leaf = x->leaves[chosen.first_leaf + k];
            leaf.memory = rf_leaf_memory(cx, x, chosen.first_leaf + k);
            RF_PUSH(cx->arena, l.leaves, leaf);
        }
    }
    return with_layout(cx, *x, &l);
}

/* Any value that can be a field, as a composite, even if it is of numbers. */
static const rf_composite *to_column(rf_context *cx, rf_object *value) {
    if (rf_is_texts(value)) return rf_to_strings(cx, value, "a field");
    const rf_composite *composite = rf_as_composite(cx, value);
    if (composite && !composite->calendar) return composite;
    rf_node *node = rf_to_node(cx, value);
    const rf_provenance *provenance = rf_contents(cx, value)->provenance;
    return rf_composite_of_leaf(
        cx, provenance ? provenance->type : rf_type_of_numbers(cx, node->dtype), node);
}

/* The leading axes that all the columns with axes have in common. */
static rf_shape common_axes(rf_context *cx, const rf_composite **columns, int count) {
    RF_LIST(rf_node *) frames = {0};
    for (int i = 0; i < count; i++)
        if (columns[i]->shape.ndim) RF_PUSH(cx->arena, frames, rf_leaf_node(cx, columns[i], 0));
    if (!frames.count) RF_REFUSE(cx, "record() needs at least one field that is an array");
    rf_align_all(cx, frames.at, frames.count);
    rf_shape shape = frames.at[0]->shape;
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

static void add_column(rf_context *cx, layout *l, const char *name, const rf_composite *column,
                       const rf_shape *shape) {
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
    add_member(cx, l, (rf_member){name, rf_type_with_axes(cx, column->type, own_axes, dim)});
    for (int k = 0; k < rf_leaf_count(column->type); k++) {
        rf_node *leaf = rf_leaf_node(cx, column, k);
        leaf = column->shape.ndim ? rf_align(cx, leaf, shape->rows) : repeated(cx, leaf, *shape);
        RF_PUSH(cx->arena, l->leaves, (rf_field_array){.node = leaf});
    }
}

static rf_object *call_record(rf_context *cx, const rf_call *call) {
    int count = call->argument_count;
    if (!count || call->positional_count)
        RF_REFUSE(cx, "record() takes named fields; write record(a=x, b=y) or record(**fields)");
    rf_pos whole = cx->g->at;
    const rf_composite **columns = RF_NEW(cx->arena, const rf_composite *, count);
    for (int i = 0; i < count; i++) {
        cx->g->at = call->arguments[i].at;
        columns[i] = to_column(cx, call->arguments[i].value);
    }
    cx->g->at = whole;
    rf_composite record = {.shape = common_axes(cx, columns, count)};
    layout l = {0};
    for (int i = 0; i < count; i++)
        add_column(cx, &l, call->arguments[i].keyword, columns[i], &record.shape);
    return with_layout(cx, record, &l);
}

const rf_function rf_record_functions[] = {
    {"record", NULL, RF_BARE, call_record, 0},
    {0},
};
