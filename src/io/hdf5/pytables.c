#include "io/hdf5/pytables.h"

#include "io/hdf5/types.h"

static bool is_node(hid_t object) {
    static const char *const classes[] = {"TABLE", "ARRAY", "CARRAY", "EARRAY", "GROUP"};
    char class[16];
    rf_lookup_label(object, "CLASS", class, sizeof class);
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (strcmp(class, classes[i]) == 0) return true;
    return false;
}

static bool is_bit_field(hid_t type) { return H5Tget_class(type) == H5T_BITFIELD; }

static const rf_type *with_bools(rf_arena *arena, const rf_type *type) {
    rf_type *changed = rf_arena_copy(arena, type, sizeof *type);
    int mark = rf_hdf5_mark();
    changed->is_bit_field = type->kind == RF_TYPE_NUMBER && type->dtype == RF_U8 &&
                            !type->obstacle &&
                            is_bit_field(rf_type_decode(type->stored, type->stored_size));
    if (changed->is_bit_field) changed->dtype = RF_BOOL;
    rf_hdf5_release(mark);
    if (!type->members) return changed;
    rf_member *members = RF_NEW(arena, rf_member, type->member_count);
    for (int i = 0; i < type->member_count; i++)
        members[i] = (rf_member){type->members[i].name, with_bools(arena, type->members[i].type)};
    changed->members = members;
    return changed;
}

void rf_pytables_find_bools(rf_arena *arena, hid_t dataset, rf_entry *entry) {
    const rf_type *type = entry->type;
    if (type && (type->kind == RF_TYPE_RECORD || type->dtype == RF_U8) && is_node(dataset))
        entry->type = with_bools(arena, type);
}

void rf_pytables_find_bool_attribute(const rf_lookup *in, const char *object, const char *name,
                                     rf_value *value) {
    rf_array *array = &value->array;
    if (value->kind != RF_VALUE_ARRAY || array->dtype != RF_U8 ||
        !is_bit_field(rf_hdf5_scoped(H5Aget_type(rf_lookup_open_attribute(in, object, name)))) ||
        !is_node(rf_lookup_open(in, object)))
        return;
    void *bools = rf_arena_copy(in->arena, array->data, (size_t)rf_array_size(array));
    rf_encoding_finish((rf_encoding){.dtype = RF_BOOL}, bools, rf_array_size(array));
    array->dtype = RF_BOOL;
    array->data = bools;
}
