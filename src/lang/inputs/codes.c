#include "lang/inputs/codes.h"

#include <fnmatch.h>

static bool matches(const char *name, const char *pattern) { return !fnmatch(pattern, name, 0); }

static const char *beside(rf_context *cx, const rf_file_object *dataset, const char *name) {
    return rf_absolute_name(cx, &(rf_file_object){.name = rf_parent_name(cx, dataset->name)}, name);
}

static bool exists(rf_context *cx, const rf_file_object *near, const char *name) {
    return rf_entry_at(cx, near->input, name).kind != RF_ENTRY_MISSING;
}

static bool has(rf_context *cx, const rf_file_object *dataset, const char *attribute) {
    return rf_has_attribute(cx, dataset->input, dataset->name, attribute);
}

static const char *group_text(rf_context *cx, const rf_file_object *dataset, const char *group,
                              const char *attribute) {
    void *file = rf_first_file(cx, dataset);
    bool is_group = rf_entry_at(cx, file, group).kind == RF_ENTRY_GROUP;
    return is_group ? rf_text_attribute(cx, file, group, attribute) : "";
}

static bool is_compressed_by(rf_context *cx, const rf_file_object *dataset, const char *pattern) {
    const char *matrix = rf_parent_name(cx, dataset->name);
    return matches(group_text(cx, dataset, matrix, "encoding-type"), pattern) ||
           matches(group_text(cx, dataset, matrix, "h5sparse_format"), pattern);
}

static rf_coding positions(rf_context *cx, const rf_file_object *dataset, const char *options) {
    const char *lengths =
        options ? rf_arena_printf(cx->arena, "diff(f[\"%s\"]%s)", dataset->name, options) : NULL;
    return (rf_coding){.kind = RF_POSITIONS, .decoded = lengths};
}

static rf_coding as_positions(rf_context *cx, const rf_file_object *dataset) {
    const char *name = dataset->name;
    if (matches(name, "*/indptr") || /* anndata, 10x, biom */
        (matches(name, "*/jc") && exists(cx, dataset, beside(cx, dataset, "ir"))) || /* MATLAB */
        matches(name, "*/node*-offsets"))                                            /* Awkward */
        return positions(cx, dataset, "");
    if (matches(name, "*_index") &&
        (has(cx, dataset, "target") || has(cx, dataset, "neurodata_type")))
        return positions(cx, dataset, ", prepend=0"); /* NWB's ragged columns */
    bool counts_rows =
        (has(cx, dataset, "table") && has(cx, dataset, "neurodata_type")) || /* NWB's regions */
        (matches(name, "*/event_index") &&
         exists(cx, dataset, beside(cx, dataset, "event_time_zero"))) || /* NeXus */
        matches(name, "*/geolocation/ph_index_beg") ||                   /* ICESat-2 */
        matches(name, "/obsp/*/indices") ||                              /* anndata */
        (matches(name, "*/indices") && is_compressed_by(cx, dataset, "csc*"));
    return counts_rows ? positions(cx, dataset, NULL) : (rf_coding){0};
}

/* The names along the other axis of a sparse matrix, if its format has any. */
static const char *table_of_indices(rf_context *cx, const rf_file_object *dataset) {
    const char *name = dataset->name;
    if (matches(name, "/observation/matrix/indices")) return "/sample/ids"; /* biom */
    if (matches(name, "/sample/matrix/indices")) return "/observation/ids";
    if (matches(name, "/matrix/indices")) return "/matrix/features/id"; /* 10x */
    const char *genes = matches(name, "/raw/X/indices") ? "/raw/var"
                        : matches(name, "/X/indices") || matches(name, "/layers/*/indices") ? "/var"
                                                                                            : NULL;
    if (!genes) return beside(cx, dataset, "genes"); /* 10x before version 3 */
    const char *index = group_text(cx, dataset, genes, "_index");
    return rf_arena_printf(cx->arena, "%s/%s", genes, *index ? index : "_index");
}

/* Where the categories would be, or NULL. */
static const char *table_of(rf_context *cx, const rf_file_object *dataset, const char *field) {
    const char *name = dataset->name, *last = strrchr(name, '/') + 1;
    if (field && has(cx, dataset, rf_arena_printf(cx->arena, "%s_meta", field))) /* pandas */
        return beside(cx, dataset, rf_arena_printf(cx->arena, "meta/%s/meta/table", field));
    if (field && (matches(name, "/obs") || matches(name, "/var"))) /* anndata 0.6 */
        return rf_arena_printf(cx->arena, "/uns/%s_categories", field);
    if (field) return NULL;
    if (matches(last, "codes")) return beside(cx, dataset, "categories");
    if (has(cx, dataset, "categories")) /* anndata 0.7, where that is a reference */
        return beside(cx, dataset, rf_arena_printf(cx->arena, "__categories/%s", last));
    if (matches(last, "indices")) return table_of_indices(cx, dataset);
    if (!matches(last, "*_label[0-9]*")) return NULL;
    const char *label = strrchr(name, '_'); /* of a MultiIndex of pandas */
    if (!matches(label, "_label*")) return NULL;
    return rf_arena_printf(cx->arena, "%.*s_level%s", (int)(label - name), name,
                           label + strlen("_label"));
}

static const char *expression_for(rf_context *cx, const char *name, const char *field) {
    return field ? rf_arena_printf(cx->arena, "f[\"%s\"][\"%s\"]", name, field)
                 : rf_arena_printf(cx->arena, "f[\"%s\"]", name);
}

static rf_coding as_codes(rf_context *cx, const rf_file_object *dataset, const char *field) {
    const char *table = table_of(cx, dataset, field);
    if (!table) return (rf_coding){0};
    table = beside(cx, dataset, table);
    if (rf_entry_at(cx, dataset->input, table).kind == RF_ENTRY_GROUP) /* nullable strings */
        table = rf_arena_printf(cx->arena, "%s/values", table);
    rf_file_object place = {.input = dataset->input, .name = table};
    place.entry = rf_entry_at(cx, place.input, table);
    if (place.entry.kind != RF_ENTRY_DATASET) return (rf_coding){0};
    const rf_type *type = rf_entry_at(cx, rf_first_file(cx, &place), table).type;
    if (!type) return (rf_coding){0};
    const rf_member *column =
        type->kind == RF_TYPE_RECORD ? &type->members[type->member_count - 1] : NULL;
    /* The code of a missing value is -1, which picks what is appended. */
    const char *decoded = rf_arena_printf(
        cx->arena, "append(%s, [%s])[%s]", expression_for(cx, table, column ? column->name : NULL),
        (column ? column->type : type)->kind == RF_TYPE_STRING ? "\"\"" : "nan",
        expression_for(cx, dataset->name, field));
    return (rf_coding){RF_CODES, table, decoded};
}

rf_coding rf_coding_of(rf_context *cx, const rf_file_object *dataset, const char *field) {
    if (!dataset->entry.ndim) return (rf_coding){0};
    rf_coding coding = field ? (rf_coding){0} : as_positions(cx, dataset);
    return coding.kind == RF_NOT_CODED ? as_codes(cx, dataset, field) : coding;
}

bool rf_is_categories(rf_context *cx, const rf_file_object *dataset) {
    const char *name = dataset->name;
    return matches(name, "*/__categories/*") || matches(name, "*/meta/*/meta/table") ||
           matches(name, "/uns/*_categories") ||
           (matches(name, "*/categories") && exists(cx, dataset, beside(cx, dataset, "codes"))) ||
           ((matches(name, "*/categories/values") || matches(name, "*/categories/mask")) &&
            exists(cx, dataset,
                   beside(cx, &(rf_file_object){.name = rf_parent_name(cx, name)}, "codes")));
}
