#include "lang/object/fields.h"

#include "lang/object/provenance.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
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

/* A table may have thousands of columns, and a job may name each. The members are the slot's key.
 */
static const rf_map *fields_by_name(rf_context *cx, const rf_type *record) {
    void **slot = rf_input_slot(cx, (void *)record->members, "", record->member_count);
    if (*slot) return *slot;
    rf_spend(cx, record->member_count * (int64_t)sizeof(field));
    rf_map *by_name = RF_NEW(cx->arena, rf_map, 1);
    field *fields = RF_NEW(cx->arena, field, record->member_count);
    for (int i = 0, leaf = 0; i < record->member_count; i++) {
        const rf_member *member = &record->members[i];
        fields[i] = (field){member, leaf};
        *rf_map_slot(cx->arena, by_name, member->name, strlen(member->name)) = &fields[i];
        leaf += rf_leaf_count(member->type);
    }
    return *slot = by_name;
}

static field find_field(rf_context *cx, const rf_type *record, rf_object *name) {
    rf_nearest nearest = {.wanted = rf_to_text(cx, name, "a field's name")};
    const field *found =
        rf_map_find(fields_by_name(cx, record), nearest.wanted, strlen(nearest.wanted));
    if (found) return *found;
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
        rf_node *leaf = rf_leaf_node(cx, x, chosen.first_leaf);
        rf_object *numbers = x->is_scalar ? rf_new_array(cx, leaf) : rf_new_ndarray(cx, leaf);
        rf_provenance provenance = {.type = rf_type_with_axes(cx, type, 0, NULL),
                                    .sources = rf_inputs_of_leaf(cx, x, chosen.first_leaf)};
        numbers->provenance = rf_arena_copy(cx->arena, &provenance, sizeof provenance);
        return numbers;
    }
    rf_composite part = *x;
    part.type = type;
    part.shape = with_member_axes(cx, &x->shape, type);
    part.is_scalar &= !type->ndim;
    part.leaves += chosen.first_leaf;
    rf_object *field = rf_new_composite(cx, &part);
    return type->kind == RF_TYPE_LIST ? RF_NUMPY(cx, "lists_of", field) : field;
}

void rf_record_add_member(rf_context *cx, rf_record_layout *l, rf_member member) {
    void **taken = rf_map_slot(cx->arena, &l->names, member.name, strlen(member.name));
    if (*taken) RF_REFUSE(cx, "the field '%s' is named twice", member.name);
    *taken = l;
    rf_spend(cx, rf_leaf_count(member.type) * (int64_t)sizeof(rf_type));
    RF_PUSH(cx->arena, l->members, member);
}

rf_object *rf_with_record_layout(rf_context *cx, rf_composite x, const rf_record_layout *l) {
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
        RF_REFUSE_AS(cx, INDEX, "%s has no fields, so it cannot be indexed by a string",
                     rf_describe_composite(cx, x));
    if (!rf_is_sequence(names)) return one_field(cx, x, find_field(cx, x->type, names));
    if (!names->count) RF_REFUSE(cx, "the list of fields is empty");
    rf_record_layout l = {0};
    for (int i = 0; i < names->count; i++) {
        field chosen = find_field(cx, x->type, names->items[i]);
        rf_record_add_member(cx, &l, *chosen.member);
        for (int k = 0; k < rf_leaf_count(chosen.member->type); k++)
            RF_PUSH(cx->arena, l.leaves, x->leaves[chosen.first_leaf + k]);
    }
    return rf_with_record_layout(cx, *x, &l);
}

rf_object *rf_with_fields(rf_context *cx, const rf_composite *x, rf_object *names,
                          const rf_field_array *leaves) {
    rf_composite changed = *x;
    rf_field_array *own = rf_own_leaves(cx, &changed);
    for (int i = 0; i < (rf_is_sequence(names) ? names->count : 1); i++) {
        field chosen = find_field(cx, x->type, rf_is_sequence(names) ? names->items[i] : names);
        for (int k = 0; k < rf_leaf_count(chosen.member->type); k++)
            own[chosen.first_leaf + k] = *leaves++;
    }
    return rf_new_composite(cx, &changed);
}
