#include "io/multifile/common_type.h"

#include "io/fs/serialize.h"
#include "io/hdf5/format.h"

static const char *type_text(rf_arena *arena, const rf_type *type) {
    const char *element = type->kind == RF_TYPE_RECORD   ? "records"
                          : type->kind == RF_TYPE_STRING ? "strings"
                                                         : rf_dtype_name(type->dtype);
    if (type->kind == RF_TYPE_SEQUENCE) return rf_arena_printf(arena, "sequences of %s", element);
    if (type->kind == RF_TYPE_TIME)
        element = rf_arena_printf(arena, "%s%s", rf_time_type_name(arena, type->time),
                                  type->has_cf_units ? "" : " in h5py's opaque type");
    if (type->ndim == 0) return element;
    return rf_arena_printf(arena, "%s of shape %s", element,
                           rf_axes_text(arena, type->ndim, type->dim));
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

static const rf_type *common_number(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                                    rf_type_difference *difference) {
    if (rf_blobs_equal((rf_blob){ours->stored, ours->stored_size},
                       (rf_blob){theirs->stored, theirs->stored_size}))
        return ours;
    if (ours->dtype == RF_BOOL) return ours; /* h5py's enum and PyTables' bit field */
    rf_stored_comparison found = rf_stored_numbers_compare(ours, theirs);
    bool our_enum = found.ours_is_enum, their_enum = found.theirs_is_enum;
    if (found.ours_includes_theirs) return ours;
    if (found.theirs_includes_ours) return theirs;
    if (our_enum && their_enum)
        return differ(difference, "an enum", "one whose names have other values");
    if (our_enum || their_enum)
        return differ(difference, our_enum ? "an enum" : rf_dtype_name(ours->dtype),
                      their_enum ? "an enum" : rf_dtype_name(theirs->dtype));
    return found.same_precision || !ours->stored ? ours : as_made_by_a_job(arena, ours);
}

bool rf_common_enum_exists(rf_arena *arena, const rf_type *a, const rf_type *b) {
    rf_stored_comparison found = rf_stored_numbers_compare(a, b);
    return !found.ours_is_enum || !found.theirs_is_enum ||
           common_number(arena, a, b, &(rf_type_difference){0});
}

static const char *member_text(rf_arena *arena, const rf_type *record, int index) {
    return index < record->member_count
               ? rf_arena_printf(arena, "records whose field %d is '%s'", index + 1,
                                 record->members[index].name)
               : rf_arena_printf(arena, "records that end after field %d", index);
}

static const rf_type *common_record(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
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
            difference->field = rf_field_within(arena, members[i].name, difference->field);
            return NULL;
        }
        all_ours &= members[i].type == our;
        all_theirs &= members[i].type == their;
        leaf_count += members[i].type->leaf_count;
    }
    if (all_ours || all_theirs) return all_ours ? ours : theirs;
    rf_type *common = as_made_by_a_job(arena, ours);
    common->members = members;
    common->leaf_count = leaf_count;
    return common;
}

const rf_type *rf_common_type(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                              rf_type_difference *difference) {
    if (ours == theirs || (ours->obstacle && theirs->obstacle)) return ours;
    if (ours->obstacle || theirs->obstacle)
        return differ(difference, ours->obstacle ? "an unreadable type" : type_text(arena, ours),
                      theirs->obstacle ? "an unreadable type" : type_text(arena, theirs));
    if (ours->kind != theirs->kind || !rf_time_types_equal(ours->time, theirs->time) ||
        ours->has_cf_units != theirs->has_cf_units || ours->ndim != theirs->ndim ||
        memcmp(ours->dim, theirs->dim, (size_t)ours->ndim * sizeof *ours->dim) != 0 ||
        ours->dtype != theirs->dtype)
        return differ(difference, type_text(arena, ours), type_text(arena, theirs));
    if (ours->kind == RF_TYPE_NUMBER) return common_number(arena, ours, theirs, difference);
    if (ours->kind == RF_TYPE_RECORD) return common_record(arena, ours, theirs, difference);
    return ours->length == 0 || (theirs->length && theirs->length <= ours->length) ? ours : theirs;
}
