/* What one name in several files stands for, or why the files cannot be concatenated there. */
#include "io/arrow/types.h"
#include "io/multifile/common_type.h"
#include "io/multifile/digest.h"
#include "io/multifile/dimension.h"
#include "io/multifile/inquiry.h"

int rf_first_holder(const rf_inquiry *q) {
    int file = 0;
    while (file < q->query->path_count && !rf_is_in(q, file)) file++;
    file %= q->query->path_count;
    rf_input_require(rf_input_of(q, file), q->query->name);
    return file;
}

static const char *kind_text(const rf_entry *entry) {
    return entry->kind == RF_ENTRY_GROUP     ? "a group"
           : entry->kind == RF_ENTRY_DATASET ? "a dataset"
                                             : "a named type";
}

/* Adds a later file's dataset to `combined`. Returns NULL, or why they cannot be concatenated. */
static const char *add_dataset(const rf_inquiry *q, rf_entry *combined, const rf_entry *first,
                               const rf_entry *next, rf_map *types_seen) {
    void **seen = rf_map_slot(q->arena, types_seen, &next->type, sizeof next->type);
    rf_type_difference d;
    if (rf_is_table_format(first->format) != rf_is_table_format(next->format))
        return rf_arena_printf(q->arena, "cannot be joined to %s, as only one of them is a table",
                               next->file);
    if (!*seen && rf_is_table_format(first->format))
        combined->type = rf_arrow_common_type(q->arena, combined->type, next->type, next->file);
    else if (!*seen && !(combined->type = rf_common_type(q->arena, combined->type, next->type, &d)))
        return rf_arena_printf(q->arena, "holds %s%s%s%s, but in %s it holds %s", d.ours,
                               d.field ? " in field '" : "", d.field ? d.field : "",
                               d.field ? "'" : "", next->file, d.theirs);
    *seen = combined;
    bool alike = next->ndim == first->ndim;
    for (int axis = 1; alike && axis < first->ndim; axis++)
        alike = next->dim[axis] == first->dim[axis];
    if (!alike)
        return rf_arena_printf(q->arena,
                               "has shape %s, but in %s it has shape %s; joined files may differ "
                               "only along axis 0",
                               rf_axes_text(q->arena, first->ndim, first->dim), next->file,
                               rf_axes_text(q->arena, next->ndim, next->dim));
    combined->is_padded = false;
    if (first->ndim > 0 &&
        __builtin_add_overflow(combined->dim[0], next->dim[0], &combined->dim[0]))
        return "has 2^63 rows or more, with those of the other files";
    return NULL;
}

static rf_entry with_obstacle(const rf_entry *entry, const char *obstacle) {
    rf_entry spoilt = *entry;
    if (spoilt.kind == RF_ENTRY_GROUP) spoilt.kind = RF_ENTRY_OTHER;
    spoilt.type = NULL;
    spoilt.obstacle = obstacle;
    spoilt.cannot_concatenate = true;
    return spoilt;
}

static rf_concat_role role_from(const rf_inquiry *q, int file) {
    const rf_entry *entry = rf_entry_in(q, file);
    if (rf_is_prefetching(q) && q->query->kind == RF_ASK_ROWS)
        return (rf_concat_role){.is_static = q->query->is_static};
    if (q->query->path_count == 1 || !entry->type || !entry->ndim) return (rf_concat_role){0};
    return rf_concat_role_of(q->inputs, q->arena, q->query->paths + file,
                             q->query->path_count - file, q->query->name);
}

static const char *static_mismatch(const rf_inquiry *q, rf_concat_role role,
                                   const char *difference) {
    const char *lacked = role.lacked ? rf_arena_printf(q->arena, " '%s'", role.lacked) : "";
    return rf_arena_printf(q->arena,
                           "lacks the joined dimension%s, so the files must agree on it, but %s; "
                           "take it from src.files[0], or write concatenate([file[\"%s\"] for file "
                           "in src.files])",
                           lacked, difference, q->query->name);
}

/* Returns NULL, or why a later file's dataset cannot be the same as the first's. */
static const char *match_dataset(const rf_inquiry *q, rf_concat_role role, const rf_entry *first,
                                 const rf_entry *next, rf_map *types_seen) {
    if (next->ndim != first->ndim || memcmp(next->dim, first->dim, sizeof first->dim) != 0)
        return static_mismatch(q, role,
                               rf_arena_printf(q->arena, "it has shape %s there and %s in %s",
                                               rf_axes_text(q->arena, first->ndim, first->dim),
                                               rf_axes_text(q->arena, next->ndim, next->dim),
                                               next->file));
    rf_entry unused = *first;
    return add_dataset(q, &unused, first, next, types_seen);
}

rf_entry rf_metadata_entries(const rf_inquiry *q) {
    const rf_entry *first = NULL;
    rf_concat_role role = {0};
    const char *lacking = NULL;
    rf_entry combined = {.kind = RF_ENTRY_MISSING, .file = rf_path_of(q, 0)};
    rf_map types_seen = {0};
    for (int file = 0; file < q->query->path_count; file++) {
        const rf_entry *next = rf_entry_in(q, file);
        if (next->kind == RF_ENTRY_MISSING) {
            if (!lacking) lacking = next->file;
            continue;
        }
        if (!first) {
            combined = *(first = next);
            role = role_from(q, file);
            if (role.obstacle) return with_obstacle(first, role.obstacle);
            combined.is_static = role.is_static;
            continue;
        }
        /* What has no rows, such as a link that is broken everywhere, is as the first file's. */
        if (first->obstacle && next->obstacle && first->kind == next->kind && first->ndim == 0)
            continue;
        if (first->obstacle || next->obstacle)
            return with_obstacle(first->obstacle ? first : next,
                                 first->obstacle ? first->obstacle : next->obstacle);
        const char *obstacle = NULL;
        if (first->kind != next->kind)
            obstacle = rf_arena_printf(q->arena, "is %s, but in %s it is %s", kind_text(first),
                                       next->file, kind_text(next));
        else if (role.is_static)
            obstacle = match_dataset(q, role, first, next, &types_seen);
        else if (first->kind == RF_ENTRY_DATASET)
            obstacle = add_dataset(q, &combined, first, next, &types_seen);
        if (obstacle) return with_obstacle(first, obstacle);
    }
    if (combined.type && lacking && !q->query->skip_missing)
        return with_obstacle(&combined,
                             rf_arena_printf(q->arena,
                                             "is missing from %s; to pass over such files, "
                                             "write open(..., missing=\"skip\")",
                                             lacking));
    combined.is_one_piece &= q->query->path_count == 1 && combined.dim[0] <= q->query->most_rows;
    if (combined.ndim > 0) combined.dim[0] = RF_MIN(combined.dim[0], q->query->most_rows);
    combined.stored_dim[0] = RF_MIN(combined.stored_dim[0], combined.dim[0]);
    return combined;
}

rf_entry rf_metadata_dataset(const rf_inquiry *q) {
    const char *name = q->query->name;
    rf_first_holder(q);
    rf_entry entry = rf_metadata_entries(q);
    if (entry.obstacle) RF_RAISE_IO(q->arena, "%s in %s %s", name, entry.file, entry.obstacle);
    if (!entry.type)
        RF_RAISE_IO(q->arena, "%s in %s is %s, not a dataset", name, entry.file, kind_text(&entry));
    return entry;
}

void rf_metadata_check_static(const rf_inquiry *q) {
    const char *name = q->query->name;
    int first = rf_first_holder(q);
    uint64_t digest = rf_input_digest(q->inputs, rf_path_of(q, first), name);
    for (int file = first + 1; file < q->query->path_count; file++)
        if (rf_is_in(q, file) && rf_input_digest(q->inputs, rf_path_of(q, file), name) != digest)
            RF_RAISE_IO(q->arena, "%s in %s %s", name, rf_path_of(q, first),
                        static_mismatch(q, role_from(q, first),
                                        rf_arena_printf(q->arena, "its values differ in %s",
                                                        rf_path_of(q, file))));
}
