#include "lang/object/lists.h"

#include "lang/inputs/sequences.h"
#include "lang/object/fields.h"
#include "lang/object/str.h"

bool rf_has_lists(const rf_type *type) {
    for (int i = 0; type->kind == RF_TYPE_RECORD && i < type->member_count; i++)
        if (rf_has_lists(type->members[i].type)) return true;
    return type->kind == RF_TYPE_LIST;
}

/* `next` has the numbers of the type's first leaf, and of the first value of its first list. */
static const rf_type *with_lists(rf_context *cx, const rf_type *type, rf_lists *next) {
    if (!rf_has_lists(type)) {
        next->leaf += type->leaf_count;
        return type;
    }
    rf_type *copy = rf_arena_copy(cx->arena, type, sizeof *type);
    if (type->kind == RF_TYPE_LIST) {
        copy->lists = rf_arena_copy(cx->arena, next, sizeof *next);
        next->leaf++;
        next->first_value += type->members->type->leaf_count;
        return copy;
    }
    rf_member *members = RF_NEW(cx->arena, rf_member, type->member_count);
    for (int i = 0; i < type->member_count; i++)
        members[i] =
            (rf_member){type->members[i].name, with_lists(cx, type->members[i].type, next)};
    copy->members = members;
    return copy;
}

const rf_type *rf_type_with_lists(rf_context *cx, const rf_file_object *dataset) {
    const rf_type *type = dataset->entry.type;
    return with_lists(cx, type, &(rf_lists){.dataset = dataset, .first_value = type->leaf_count});
}

void rf_refuse_lists(rf_context *cx, const rf_composite *x) {
    for (int i = 0; x && x->type->kind == RF_TYPE_RECORD && i < x->type->member_count; i++)
        if (rf_has_lists(x->type->members[i].type))
            RF_REFUSE_AS(cx, UNSUPPORTED,
                         "the field '%s' holds lists, which cannot be a part of records here; take "
                         "it by itself, as a ragged array, and the others with x[[names]]",
                         x->type->members[i].name);
}

/* The values are the one field of records that have the list's members. */
static rf_object *read_rows(rf_context *cx, const rf_type *type) {
    const rf_lists *lists = type->lists;
    rf_sequences s = rf_read_sequences(cx, lists->dataset, lists->leaf);
    rf_type *record = rf_arena_copy(cx->arena, type, sizeof *type);
    record->kind = RF_TYPE_RECORD;
    record->leaf_count = type->members->type->leaf_count;
    rf_field_array *leaves = RF_NEW(cx->arena, rf_field_array, record->leaf_count);
    for (int i = 0; i < record->leaf_count; i++) leaves[i].number = lists->first_value + i;
    rf_composite items = {record, rf_graph_known_shape(cx->g, 1, &s.total), lists->dataset,
                          .leaves = leaves};
    return RF_NUMPY(cx, "ragged_of", rf_select_fields(cx, &items, rf_new_text(cx, "item")),
                    rf_new_array(cx, s.starts), rf_new_array(cx, s.ends),
                    rf_new_array(cx, s.lengths));
}

rf_object *rf_rows_of_lists(rf_context *cx, const rf_type *type) {
    if (!type->lists->rows) type->lists->rows = read_rows(cx, type);
    return type->lists->rows;
}

const rf_type *rf_type_of_lists(rf_context *cx, rf_object *rows, const rf_type *element) {
    rf_member item = {"item", element};
    rf_type type = {RF_TYPE_LIST,
                    RF_I64,
                    .member_count = 1,
                    .leaf_count = 1,
                    .members = rf_arena_copy(cx->arena, &item, sizeof item),
                    .lists = rf_arena_copy(cx->arena, &(rf_lists){.rows = rows}, sizeof(rf_lists))};
    return rf_arena_copy(cx->arena, &type, sizeof type);
}

const rf_type *rf_with_leaf_type(rf_context *cx, const rf_type *type, int leaf,
                                 const rf_type *own) {
    if (type->kind != RF_TYPE_RECORD) return own;
    rf_type *copy = rf_arena_copy(cx->arena, type, sizeof *type);
    rf_member *member =
        rf_arena_copy(cx->arena, type->members, (size_t)type->member_count * sizeof *member);
    copy->members = member;
    for (; leaf >= member->type->leaf_count; member++) leaf -= member->type->leaf_count;
    member->type = rf_with_leaf_type(cx, member->type, leaf, own);
    return copy;
}
