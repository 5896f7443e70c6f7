#include "io/inputs/numpy_type.h"

#include "base/map.h"

#include <stdlib.h>

enum { DEEPEST_RECORD = 16 };

static rf_numpy_type of_one_leaf(rf_arena *arena, rf_type type, rf_field_layout leaf) {
    type.leaf_count = 1;
    leaf.values = 1;
    return (rf_numpy_type){.type = rf_arena_copy(arena, &type, sizeof type),
                           .leaves = rf_arena_copy(arena, &leaf, sizeof leaf),
                           .bytes = leaf.bytes};
}

rf_numpy_type rf_numpy_type_refused(rf_arena *arena, const char *obstacle, int64_t bytes) {
    return of_one_leaf(arena, (rf_type){.dtype = RF_U8, .obstacle = obstacle},
                       (rf_field_layout){.kind = RF_PART_UNREADABLE, .bytes = bytes});
}

static rf_numpy_type numbers(rf_arena *arena, rf_type type, bool swapped) {
    int bytes = rf_dtype_size(type.dtype);
    return of_one_leaf(arena, type,
                       (rf_field_layout){.kind = RF_PART_NUMBER,
                                         .encoding = {type.dtype, true, swapped && bytes > 1},
                                         .bytes = bytes});
}

static bool find_dtype(char kind, int64_t bytes, rf_dtype *found) {
    for (*found = RF_BOOL; *found < RF_DTYPE_COUNT; ++*found)
        if (*rf_dtype_name(*found) == kind && rf_dtype_size(*found) == bytes) return true;
    return false;
}

rf_numpy_type rf_numpy_type_named(rf_arena *arena, const char *name) {
    bool swapped = *name == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    const char *code = name + (*name && strchr("<>|=", *name));
    rf_type type = {.dtype = RF_I64, .kind = RF_TYPE_TIME};
    if ((*code == 'M' || *code == 'm') && rf_time_type_named(code, &type.time))
        return numbers(arena, type, swapped);

    char *end = NULL;
    int64_t count = *code && code[1] >= '1' && code[1] <= '9' ? strtol(code + 1, &end, 10) : 0;
    if (!count || *end || count > INT32_MAX / 4) count = -1;
    type = (rf_type){.dtype = RF_U8, .kind = RF_TYPE_STRING};
    if (count > 0 && *code == 'S') {
        type.length = count;
        return of_one_leaf(arena, type,
                           (rf_field_layout){.kind = RF_PART_FIXED_STRING, .bytes = count});
    }
    if (count > 0 && *code == 'U') {
        type.is_text = type.is_utf8 = true;
        return of_one_leaf(arena, type,
                           (rf_field_layout){.kind = RF_PART_UTF32_STRING,
                                             .encoding = {RF_U32, true, swapped},
                                             .bytes = 4 * count});
    }
    type = (rf_type){.kind = RF_TYPE_NUMBER};
    if (find_dtype(*code, count, &type.dtype)) return numbers(arena, type, swapped);
    if (*code == 'c' && (count == 8 || count == 16)) {
        type.dtype = count == 8 ? RF_F32 : RF_F64;
        rf_numpy_type part = numbers(arena, type, swapped);
        const rf_numpy_field parts[] = {{.name = "r", .type = part}, {.name = "i", .type = part}};
        return rf_numpy_record(arena, parts, 2);
    }
    const char *what =
        *code == 'O'
            ? "holds Python objects, which are not supported"
            : rf_arena_printf(arena, "has the dtype '%.40s', which is not supported", name);
    return rf_numpy_type_refused(arena, what, count);
}

/* -1 if it is unknown or too large. */
static int64_t bytes_of(const rf_numpy_field *field) {
    int64_t bytes = field->type.bytes, bound = RF_MAX(bytes, 1);
    for (int axis = 0; axis < field->ndim && bytes >= 0; axis++) {
        int64_t length = field->dim[axis];
        if (length < 0 || length > INT32_MAX || (bound *= RF_MAX(length, 1)) > INT32_MAX) return -1;
        bytes *= length;
    }
    return bytes;
}

static rf_field_layout within(rf_field_layout leaf, const rf_numpy_field *field, int64_t offset) {
    leaf.offset += offset;
    int64_t count = 1;
    for (int axis = 0; axis < field->ndim; axis++) count *= field->dim[axis];
    if (field->ndim == 0 || leaf.array_count == RF_MAX_DIMS) return leaf; /* too many to be read */
    leaf.arrays[leaf.array_count].count = (uint32_t)count;
    leaf.arrays[leaf.array_count++].stride = (uint32_t)field->type.bytes;
    leaf.values *= count;
    return leaf;
}

rf_numpy_type rf_numpy_record(rf_arena *arena, const rf_numpy_field *fields, int count) {
    RF_LIST(rf_field_layout) leaves = {0};
    rf_member *members = RF_NEW(arena, rf_member, count);
    rf_type *type = RF_NEW(arena, rf_type, 1);
    *type = (rf_type){.kind = RF_TYPE_RECORD, .dtype = RF_U8, .members = members};
    rf_numpy_type record = {.type = type};
    rf_map names = {0};
    for (int number = 0; number < count; number++) {
        const rf_numpy_field *field = &fields[number];
        int64_t offset = record.bytes, bytes = bytes_of(field);
        const rf_type *own = field->type.type;
        if (field->type.bytes < 0) return field->type;
        if (bytes < 0 || (record.bytes += bytes) > INT32_MAX)
            return rf_numpy_type_refused(arena, "has elements of more than 2 GiB", -1);
        if ((record.depth = RF_MAX(record.depth, field->type.depth + 1)) > DEEPEST_RECORD)
            return rf_numpy_type_refused(arena, "nests more than 16 records, which is the limit",
                                         -1);
        if (!*field->name && own->obstacle) continue;
        void **seen = rf_map_slot(arena, &names, field->name, strlen(field->name));
        if (*seen) return rf_numpy_type_refused(arena, "has two fields of one name", -1);
        rf_type *member = *seen = rf_arena_copy(arena, own, sizeof *own);
        member->ndim = field->ndim;
        memcpy(member->dim, field->dim, (size_t)field->ndim * sizeof *field->dim);
        members[type->member_count++] = (rf_member){field->name, member};
        for (int i = 0; i < own->leaf_count; i++)
            RF_PUSH(arena, leaves, within(field->type.leaves[i], field, offset));
    }
    if (!leaves.count || !record.bytes)
        return rf_numpy_type_refused(arena, "has records with nothing in them", record.bytes);
    type->leaf_count = leaves.count;
    record.leaves = leaves.at;
    return record;
}
