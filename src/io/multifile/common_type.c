#include "io/multifile/common_type.h"

#include "io/fs/serialize.h"
#include "io/hdf5/types.h"
#include "io/multifile/metadata.h"

#include <inttypes.h>

const char *rf_axes_text(rf_arena *arena, int ndim, const int64_t *dim) {
    const char *text = "";
    for (int axis = 0; axis < ndim; axis++)
        text = rf_arena_printf(arena, "%s%s%" PRId64, text, axis ? ", " : "", dim[axis]);
    return rf_arena_printf(arena, "(%s%s)", text, ndim == 1 ? "," : "");
}

static const char *type_text(rf_arena *arena, const rf_type *type) {
    const char *element = type->kind == RF_TYPE_RECORD   ? "records"
                          : type->kind == RF_TYPE_STRING ? "strings"
                                                         : rf_dtype_name(type->dtype);
    if (type->ndim == 0) return element;
    return rf_arena_printf(arena, "%s of shape %s", element,
                           rf_axes_text(arena, type->ndim, type->dim));
}

static const char *field_within(rf_arena *arena, const char *outer, const char *inner) {
    return outer && inner ? rf_arena_printf(arena, "%s.%s", outer, inner) : outer ? outer : inner;
}

static const rf_type *differ(rf_type_difference *difference, const char *ours, const char *theirs) {
    *difference = (rf_type_difference){.ours = ours, .theirs = theirs};
    return NULL;
}

static rf_type *as_made_by_a_job(rf_arena *arena, const rf_type *type) {
    rf_type *copy = rf_arena_copy(arena, type, sizeof *type);
    copy->stored = NULL;
    copy->stored_size = 0;
    return copy;
}

static hid_t stored_type(const rf_type *type) {
    return type->stored ? rf_type_decode(type->stored, type->stored_size) : H5I_INVALID_HID;
}

/* Whether each name of the enum `part` has the same value in `whole`. */
static bool includes_names(hid_t whole, hid_t part) {
    hid_t whole_base = rf_hdf5_scoped(H5Tget_super(whole));
    hid_t part_base = rf_hdf5_scoped(H5Tget_super(part));
    bool includes = RF_MAX(H5Tget_size(whole), H5Tget_size(part)) <= sizeof(uint64_t);
    for (int i = 0; includes && i < H5Tget_nmembers(part); i++) {
        uint64_t value = 0, other = 0;
        char *name = H5Tget_member_name(part, (unsigned)i);
        includes = name && H5Tenum_valueof(whole, name, &other) >= 0 &&
                   H5Tget_member_value(part, (unsigned)i, &value) >= 0 &&
                   H5Tconvert(part_base, whole_base, 1, &value, NULL, H5P_DEFAULT) >= 0 &&
                   memcmp(&value, &other, H5Tget_size(whole)) == 0;
        H5free_memory(name);
    }
    return includes;
}

static const rf_type *join_numbers(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                                   rf_type_difference *difference) {
    if (rf_blobs_equal((rf_blob){ours->stored, ours->stored_size},
                       (rf_blob){theirs->stored, theirs->stored_size}))
        return ours;
    if (ours->dtype == RF_BOOL) return ours; /* h5py's enum and PyTables' bit field */
    rf_hdf5_enter();
    hid_t a = stored_type(ours), b = stored_type(theirs);
    bool our_enum = H5Tget_class(a) == H5T_ENUM, their_enum = H5Tget_class(b) == H5T_ENUM;
    bool alike = H5Tget_precision(a) == H5Tget_precision(b);
    const rf_type *fuller = !our_enum || !their_enum ? NULL
                            : includes_names(a, b)   ? ours
                            : includes_names(b, a)   ? theirs
                                                     : NULL;
    rf_hdf5_leave();
    if (fuller) return fuller;
    if (our_enum && their_enum)
        return differ(difference, "an enum", "one whose names have other values");
    if (our_enum || their_enum)
        return differ(difference, our_enum ? "an enum" : rf_dtype_name(ours->dtype),
                      their_enum ? "an enum" : rf_dtype_name(theirs->dtype));
    return alike || !ours->stored ? ours : as_made_by_a_job(arena, ours);
}

bool rf_enums_agree(rf_arena *arena, const rf_type *a, const rf_type *b) {
    rf_hdf5_enter();
    bool are_enums =
        H5Tget_class(stored_type(a)) == H5T_ENUM && H5Tget_class(stored_type(b)) == H5T_ENUM;
    rf_hdf5_leave();
    return !are_enums || join_numbers(arena, a, b, &(rf_type_difference){0});
}

static const char *member_text(rf_arena *arena, const rf_type *record, int index) {
    return index < record->member_count
               ? rf_arena_printf(arena, "records whose field %d is '%s'", index + 1,
                                 record->members[index].name)
               : rf_arena_printf(arena, "records that end after field %d", index);
}

static const rf_type *join_records(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                                   rf_type_difference *difference) {
    int count = RF_MAX(ours->member_count, theirs->member_count), leaf_count = 0;
    rf_member *members = RF_NEW(arena, rf_member, count);
    bool all_ours = true, all_theirs = true;
    for (int i = 0; i < count; i++) {
        if (i == ours->member_count || i == theirs->member_count ||
            strcmp(ours->members[i].name, theirs->members[i].name) != 0)
            return differ(difference, member_text(arena, ours, i), member_text(arena, theirs, i));
        const rf_type *our = ours->members[i].type, *their = theirs->members[i].type;
        members[i] =
            (rf_member){ours->members[i].name, rf_common_type(arena, our, their, difference)};
        if (!members[i].type) {
            difference->field = field_within(arena, members[i].name, difference->field);
            return NULL;
        }
        all_ours &= members[i].type == our;
        all_theirs &= members[i].type == their;
        leaf_count += members[i].type->leaf_count;
    }
    if (all_ours || all_theirs) return all_ours ? ours : theirs;
    rf_type *joined = as_made_by_a_job(arena, ours);
    joined->members = members;
    joined->leaf_count = leaf_count;
    return joined;
}

const rf_type *rf_common_type(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                              rf_type_difference *difference) {
    if (ours == theirs || (ours->obstacle && theirs->obstacle)) return ours;
    if (ours->obstacle || theirs->obstacle)
        return differ(difference, ours->obstacle ? "an unreadable type" : type_text(arena, ours),
                      theirs->obstacle ? "an unreadable type" : type_text(arena, theirs));
    if (ours->kind != theirs->kind || ours->ndim != theirs->ndim ||
        memcmp(ours->dim, theirs->dim, (size_t)ours->ndim * sizeof *ours->dim) != 0 ||
        (ours->kind == RF_TYPE_NUMBER && ours->dtype != theirs->dtype))
        return differ(difference, type_text(arena, ours), type_text(arena, theirs));
    if (ours->kind == RF_TYPE_NUMBER) return join_numbers(arena, ours, theirs, difference);
    if (ours->kind == RF_TYPE_RECORD) return join_records(arena, ours, theirs, difference);
    return ours->length == 0 || (theirs->length && theirs->length <= ours->length) ? ours : theirs;
}

/* Returns the place after the type's last leaf. */
static rf_leaf_shape *list_leaves(rf_arena *arena, const rf_type *type, rf_leaf_shape above,
                                  rf_leaf_shape *next) {
    for (int axis = 0; axis < type->ndim; axis++, above.ndim++)
        if (above.ndim < RF_MAX_DIMS) above.dim[above.ndim] = type->dim[axis];
    if (type->kind != RF_TYPE_RECORD || type->obstacle) {
        above.type = type;
        *next = above;
        return next + 1;
    }
    for (int i = 0; i < type->member_count; i++) {
        rf_leaf_shape member = above;
        member.field = field_within(arena, above.field, type->members[i].name);
        next = list_leaves(arena, type->members[i].type, member, next);
    }
    return next;
}

const rf_leaf_shape *rf_leaves_of(rf_arena *arena, const rf_entry *entry) {
    rf_leaf_shape *leaves = RF_NEW(arena, rf_leaf_shape, entry->type->leaf_count),
                  top = {.ndim = entry->ndim};
    memcpy(top.dim, entry->dim, sizeof top.dim);
    list_leaves(arena, entry->type, top, leaves);
    return leaves;
}

void rf_leaf_check(rf_arena *arena, const rf_leaf_shape *leaf, const char *file, const char *name) {
    const char *obstacle = leaf->type->obstacle;
    if (!obstacle && leaf->ndim + (leaf->type->kind == RF_TYPE_STRING) > RF_MAX_DIMS)
        obstacle = rf_arena_printf(arena, "has more than %d axes, which is the limit", RF_MAX_DIMS);
    if (obstacle && leaf->field)
        RF_RAISE_IO(arena, "field '%s' of %s in %s %s", leaf->field, name, file, obstacle);
    if (obstacle) RF_RAISE_IO(arena, "%s in %s %s", name, file, obstacle);
}
