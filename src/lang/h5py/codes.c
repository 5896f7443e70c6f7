#include "lang/h5py/codes.h"

#include <fnmatch.h>

static bool matches(const char *name, const char *pattern) { return !fnmatch(pattern, name, 0); }

static const char *beside(rf_interpreter *in, const rf_place *dataset, const char *name) {
    return rf_absolute_name(in, &(rf_place){.name = rf_parent_name(in, dataset->name)}, name);
}

static bool exists(rf_interpreter *in, const rf_place *near, const char *name) {
    return rf_entry_at(in, near->input, name).kind != RF_ENTRY_MISSING;
}

static bool has(rf_interpreter *in, const rf_place *dataset, const char *attribute) {
    return rf_has_attribute(in, dataset->input, dataset->name, attribute);
}

static const char *group_text(rf_interpreter *in, const rf_place *dataset, const char *group,
                              const char *attribute) {
    void *file = rf_first_file(in, dataset);
    bool is_group = rf_entry_at(in, file, group).kind == RF_ENTRY_GROUP;
    return is_group ? rf_text_attribute(in, file, group, attribute) : "";
}

static bool is_compressed_by(rf_interpreter *in, const rf_place *dataset, const char *pattern) {
    const char *matrix = rf_parent_name(in, dataset->name);
    return matches(group_text(in, dataset, matrix, "encoding-type"), pattern) ||
           matches(group_text(in, dataset, matrix, "h5sparse_format"), pattern);
}

static rf_coding positions(rf_interpreter *in, const rf_place *dataset, const char *options) {
    const char *lengths =
        options ? rf_arena_printf(in->arena, "diff(f[\"%s\"]%s)", dataset->name, options) : NULL;
    return (rf_coding){.kind = RF_POSITIONS, .decoded = lengths};
}

static rf_coding as_positions(rf_interpreter *in, const rf_place *dataset) {
    const char *name = dataset->name;
    if (matches(name, "*/indptr") || /* anndata, 10x, biom */
        (matches(name, "*/jc") && exists(in, dataset, beside(in, dataset, "ir"))) || /* MATLAB */
        matches(name, "*/node*-offsets"))                                            /* Awkward */
        return positions(in, dataset, "");
    if (matches(name, "*_index") &&
        (has(in, dataset, "target") || has(in, dataset, "neurodata_type")))
        return positions(in, dataset, ", prepend=0"); /* NWB's ragged columns */
    bool counts_rows =
        (has(in, dataset, "table") && has(in, dataset, "neurodata_type")) || /* NWB's regions */
        (matches(name, "*/event_index") &&
         exists(in, dataset, beside(in, dataset, "event_time_zero"))) || /* NeXus */
        matches(name, "*/geolocation/ph_index_beg") ||                   /* ICESat-2 */
        matches(name, "/obsp/*/indices") ||                              /* anndata */
        (matches(name, "*/indices") && is_compressed_by(in, dataset, "csc*"));
    return counts_rows ? positions(in, dataset, NULL) : (rf_coding){0};
}

/* The names along the other axis of a sparse matrix, if its format has any. */
static const char *table_of_indices(rf_interpreter *in, const rf_place *dataset) {
    const char *name = dataset->name;
    if (matches(name, "/observation/matrix/indices")) return "/sample/ids"; /* biom */
    if (matches(name, "/sample/matrix/indices")) return "/observation/ids";
    if (matches(name, "/matrix/indices")) return "/matrix/features/id"; /* 10x */
    const char *genes = matches(name, "/raw/X/indices") ? "/raw/var"
                        : matches(name, "/X/indices") || matches(name, "/layers/*/indices") ? "/var"
                                                                                            : NULL;
    if (!genes) return beside(in, dataset, "genes"); /* 10x before version 3 */
    const char *index = group_text(in, dataset, genes, "_index");
    return rf_arena_printf(in->arena, "%s/%s", genes, *index ? index : "_index");
}

/* Where the categories would be, or NULL. */
static const char *table_of(rf_interpreter *in, const rf_place *dataset, const char *field) {
    const char *name = dataset->name, *last = strrchr(name, '/') + 1;
    if (field && has(in, dataset, rf_arena_printf(in->arena, "%s_meta", field))) /* pandas */
        return beside(in, dataset, rf_arena_printf(in->arena, "meta/%s/meta/table", field));
    if (field && (matches(name, "/obs") || matches(name, "/var"))) /* anndata 0.6 */
        return rf_arena_printf(in->arena, "/uns/%s_categories", field);
    if (field) return NULL;
    if (matches(last, "codes")) return beside(in, dataset, "categories");
    if (has(in, dataset, "categories")) /* anndata 0.7, where that is a reference */
        return beside(in, dataset, rf_arena_printf(in->arena, "__categories/%s", last));
    if (matches(last, "indices")) return table_of_indices(in, dataset);
    if (!matches(last, "*_label[0-9]*")) return NULL;
    const char *label = strrchr(name, '_'); /* of a MultiIndex of pandas */
    if (!matches(label, "_label*")) return NULL;
    return rf_arena_printf(in->arena, "%.*s_level%s", (int)(label - name), name,
                           label + strlen("_label"));
}

static const char *expression_for(rf_interpreter *in, const char *name, const char *field) {
    return field ? rf_arena_printf(in->arena, "f[\"%s\"][\"%s\"]", name, field)
                 : rf_arena_printf(in->arena, "f[\"%s\"]", name);
}

static rf_coding as_codes(rf_interpreter *in, const rf_place *dataset, const char *field) {
    const char *table = table_of(in, dataset, field);
    if (!table) return (rf_coding){0};
    table = beside(in, dataset, table);
    if (rf_entry_at(in, dataset->input, table).kind == RF_ENTRY_GROUP) /* nullable strings */
        table = rf_arena_printf(in->arena, "%s/values", table);
    rf_place place = {.input = dataset->input, .name = table};
    place.entry = rf_entry_at(in, place.input, table);
    if (place.entry.kind != RF_ENTRY_DATASET) return (rf_coding){0};
    const rf_type *type = rf_entry_at(in, rf_first_file(in, &place), table).type;
    if (!type) return (rf_coding){0};
    const rf_member *column =
        type->kind == RF_TYPE_RECORD ? &type->members[type->member_count - 1] : NULL;
    /* The code of a missing value is -1, which picks what is appended. */
    const char *decoded = rf_arena_printf(
        in->arena, "append(%s, [%s])[%s]", expression_for(in, table, column ? column->name : NULL),
        (column ? column->type : type)->kind == RF_TYPE_STRING ? "\"\"" : "nan",
        expression_for(in, dataset->name, field));
    return (rf_coding){RF_CODES, table, decoded};
}

rf_coding rf_coding_of(rf_interpreter *in, const rf_place *dataset, const char *field) {
    if (!dataset->entry.ndim) return (rf_coding){0};
    rf_coding coding = field ? (rf_coding){0} : as_positions(in, dataset);
    return coding.kind == RF_NOT_CODED ? as_codes(in, dataset, field) : coding;
}

bool rf_is_categories(rf_interpreter *in, const rf_place *dataset) {
    const char *name = dataset->name;
    return matches(name, "*/__categories/*") || matches(name, "*/meta/*/meta/table") ||
           matches(name, "/uns/*_categories") ||
           (matches(name, "*/categories") && exists(in, dataset, beside(in, dataset, "codes"))) ||
           ((matches(name, "*/categories/values") || matches(name, "*/categories/mask")) &&
            exists(in, dataset,
                   beside(in, &(rf_place){.name = rf_parent_name(in, name)}, "codes")));
}
