#include "lang/inputs/meaning.h"

#include "lang/inputs/netcdf.h"

const char *rf_attribute_name(rf_attribute which) {
    static const char *const names[RF_ATTRIBUTE_COUNT] = {
        "_Unsigned",     "scale_factor", "add_offset", "_FillValue", "missing_value", "valid_range",
        "valid_min",     "valid_max",    "units",      "calendar",   "flag_values",   "flag_masks",
        "flag_meanings", "conversion",   "offset",     "unit",       "dtype"};
    return names[which];
}

/* One attribute of one object, in all the files. */
typedef struct {
    const char *object, *name;
    const uint64_t *digests; /* NULL if no file has it */
} attribute_set;

typedef struct {
    rf_input_leaf source;
    rf_file_list files;
    const rf_type *type;
    const char *field;
    attribute_set own[RF_ATTRIBUTE_COUNT], inherited[RF_ATTRIBUTE_COUNT];
    rf_coding coding;
    const uint64_t *categories;
    const uint64_t *presence; /* of any attribute, to tell which files have the dataset */
    bool is_alike;
    rf_meanings meanings[2]; /* by whether they have the format */
} survey;

static attribute_set find_attribute(rf_context *cx, void *input, const char *object,
                                    const char *name) {
    bool exists = rf_has_attribute(cx, input, object, name);
    return (attribute_set){object, name, exists ? rf_digests(cx, input, object, name) : NULL};
}

/* pandas says there whether integers are times, and in what unit. */
static const char *pandas_dtype_attribute(rf_context *cx, const survey *s) {
    const rf_file_object *dataset = s->source.dataset;
    if (s->type->dtype != RF_I64 || !rf_has_attribute(cx, dataset->input, dataset->name, "CLASS"))
        return NULL;
    if (s->field && !strcmp(s->field, "index")) return "index_kind";
    if (s->field) return rf_arena_printf(cx->arena, "%s_dtype", s->field);
    return rf_has_attribute(cx, dataset->input, dataset->name, "kind") ? "kind" : "value_type";
}

static void find_attributes(rf_context *cx, survey *s) {
    const rf_file_object *dataset = s->source.dataset;
    const char *pandas = pandas_dtype_attribute(cx, s);
    if (pandas) s->own[RF_PANDAS_DTYPE] = find_attribute(cx, dataset->input, dataset->name, pandas);
    for (rf_attribute k = RF_CF_UNITS; s->field && k <= RF_CF_CALENDAR; k++)
        s->own[k] = find_attribute(cx, dataset->input, dataset->name, rf_attribute_name(k));
    if (s->field) return;
    for (rf_attribute k = 0; k < RF_PANDAS_DTYPE; k++)
        if (k <= RF_NWB_CONVERSION || s->own[RF_NWB_CONVERSION].digests)
            s->own[k] = find_attribute(cx, dataset->input, dataset->name, rf_attribute_name(k));
    const char *coordinate = rf_coordinate_of_bounds(cx, dataset);
    for (rf_attribute k = RF_CF_UNITS; coordinate && k <= RF_CF_CALENDAR; k++)
        s->inherited[k] = find_attribute(cx, dataset->input, coordinate, rf_attribute_name(k));
}

static bool is_in(const attribute_set *attribute, int file) {
    return attribute->digests && attribute->digests[file] > RF_NO_ATTRIBUTE;
}

/* NULL if the file has neither its own nor an inherited one. */
static const attribute_set *attribute_in(const survey *s, rf_attribute which, int file) {
    if (is_in(&s->own[which], file)) return &s->own[which];
    return is_in(&s->inherited[which], file) ? &s->inherited[which] : NULL;
}

static uint64_t digest_in(const survey *s, rf_attribute which, int file) {
    const attribute_set *attribute = attribute_in(s, which, file);
    return attribute ? attribute->digests[file] : RF_NO_ATTRIBUTE;
}

static bool has_dataset(const survey *s, int file) {
    return !s->presence || s->presence[file] != RF_NO_OBJECT;
}

static int first_file(const survey *s) {
    int file = 0;
    while (file < s->files.count - 1 && !has_dataset(s, file)) file++;
    return file;
}

static bool says_anything(const survey *s) {
    for (rf_attribute k = 0; k < RF_ATTRIBUTE_COUNT; k++)
        if (s->own[k].digests || s->inherited[k].digests) return true;
    return s->coding.kind != RF_NOT_CODED;
}

static bool is_alike(const survey *s) {
    for (int first = first_file(s), file = first + 1; file < s->files.count; file++) {
        if (!has_dataset(s, file)) continue;
        if (s->coding.kind == RF_POSITIONS) return false;
        if (s->categories && s->categories[file] != s->categories[first]) return false;
        for (rf_attribute k = 0; k < RF_ATTRIBUTE_COUNT; k++)
            if (digest_in(s, k, file) != digest_in(s, k, first)) return false;
    }
    return true;
}

static void find_presence(rf_context *cx, survey *s) {
    const rf_file_object *dataset = s->source.dataset;
    if (s->files.count > 1) s->presence = rf_digests(cx, dataset->input, dataset->name, "units");
}

static void find_leaf(rf_context *cx, survey *s) {
    int leaf = s->source.leaf;
    s->type = s->source.dataset->entry.type;
    while (s->type->kind == RF_TYPE_RECORD && !s->type->obstacle) {
        const rf_member *member = s->type->members;
        for (; leaf >= member->type->leaf_count; member++) leaf -= member->type->leaf_count;
        s->type = member->type;
        s->field =
            s->field ? rf_arena_printf(cx->arena, "%s.%s", s->field, member->name) : member->name;
    }
}

static survey *survey_of(rf_context *cx, rf_input_leaf source) {
    const rf_file_object *dataset = source.dataset;
    void **slot = rf_input_slot(cx, dataset->input, dataset->name, source.leaf);
    if (*slot) return *slot;
    survey *s = RF_NEW(cx->arena, survey, 1);
    *s = (survey){.source = source, .files = rf_files_of(cx, dataset), .is_alike = true};
    find_leaf(cx, s);
    if (s->type->kind == RF_TYPE_NUMBER && !s->type->obstacle) {
        find_attributes(cx, s);
        if (rf_dtype_is_integer(s->type->dtype)) s->coding = rf_coding_of(cx, dataset, s->field);
    }
    if (s->coding.kind == RF_CODES)
        s->categories = rf_digests(cx, dataset->input, s->coding.table, NULL);
    if (says_anything(s)) {
        find_presence(cx, s);
        s->is_alike = is_alike(s);
    }
    return *slot = s;
}

const void *rf_input_leaf_identity(rf_context *cx, rf_input_leaf source) {
    return rf_input_slot(cx, source.dataset->input, source.dataset->name, source.leaf);
}

const rf_type *rf_input_leaf_type(rf_context *cx, rf_input_leaf source) {
    survey s = {.source = source};
    find_leaf(cx, &s);
    return s.type;
}

bool rf_are_datasets(rf_input_leaves sources) {
    for (int i = 0; i < sources.count; i++)
        if (sources.at[i].dataset->entry.type->kind != RF_TYPE_NUMBER) return false;
    return sources.count > 0;
}

bool rf_files_alike(rf_context *cx, rf_input_leaf source) {
    return rf_files_of(cx, source.dataset).count == 1 || survey_of(cx, source)->is_alike;
}

/* Each distinct value is read once, however many files have it. */
static const rf_value *value_in(rf_context *cx, const survey *s, rf_attribute which, int file) {
    static const rf_value none = {.kind = RF_VALUE_NONE};
    const attribute_set *attribute = attribute_in(s, which, file);
    if (!attribute) return &none;
    const uint64_t *digest = &attribute->digests[file];
    void **slot = rf_map_slot(cx->arena, &cx->attribute_values, digest, sizeof *digest);
    if (*slot) return *slot;
    rf_value *value = RF_NEW(cx->arena, rf_value, 1);
    RF_ASK(cx, cx->g->at, attribute, s->files.inputs[file], attribute->object, attribute->name,
           value);
    if (value->kind == RF_VALUE_LIST && value->count == 1) *value = value->items[0];
    return *slot = value;
}

static rf_meaning *meaning_in(rf_context *cx, const survey *s, int file) {
    const char *name = s->source.dataset->name;
    rf_meaning *meaning = RF_NEW(cx->arena, rf_meaning, 1);
    *meaning = (rf_meaning){
        .file = s->files.paths[file],
        .name =
            s->field ? rf_arena_printf(cx->arena, "the field '%s' of %s", s->field, name) : name,
        .type = s->type,
        .coding = &s->coding,
        .is_static = s->source.dataset->entry.is_static,
        .categories = s->categories ? s->categories[file] : 0};
    for (rf_attribute k = 0; k < RF_ATTRIBUTE_COUNT; k++)
        meaning->values[k] = value_in(cx, s, k, file);
    return meaning;
}

static rf_meanings read_meanings(rf_context *cx, survey *s, bool with_format) {
    const rf_file_object *dataset = s->source.dataset;
    find_presence(cx, s);
    const bool *is_netcdf = with_format ? rf_netcdf_files(cx, dataset) : NULL;
    int first = first_file(s);
    bool one_serves = s->is_alike;
    for (int file = first; is_netcdf && file < s->files.count; file++)
        one_serves &= !has_dataset(s, file) || is_netcdf[file] == is_netcdf[first];
    rf_meanings meanings = {0};
    for (int file = first; file < (one_serves ? first + 1 : s->files.count); file++) {
        if (!has_dataset(s, file)) continue;
        rf_meaning *meaning = meaning_in(cx, s, file);
        rf_entry entry =
            one_serves ? dataset->entry : rf_entry_at(cx, s->files.inputs[file], dataset->name);
        meaning->rows = entry.ndim ? entry.dim[0] : 1;
        meaning->is_netcdf = is_netcdf && is_netcdf[file];
        RF_PUSH(cx->arena, meanings, meaning);
    }
    return meanings;
}

rf_meanings rf_meanings_of(rf_context *cx, rf_input_leaf source, bool with_format) {
    survey *s = survey_of(cx, source);
    rf_meanings *cached = &s->meanings[with_format];
    if (!cached->count) *cached = read_meanings(cx, s, with_format);
    return *cached;
}

rf_meanings rf_meanings_of_all(rf_context *cx, rf_input_leaves sources, bool with_format) {
    if (sources.count == 1) return rf_meanings_of(cx, sources.at[0], with_format);
    rf_meanings all = {0};
    for (int i = 0; i < sources.count; i++) {
        rf_meanings own = rf_meanings_of(cx, sources.at[i], with_format);
        rf_spend(cx, own.count * (int64_t)sizeof(rf_meaning *));
        for (int k = 0; k < own.count; k++) RF_PUSH(cx->arena, all, own.at[k]);
    }
    return all;
}

const char *rf_calendar_name(const rf_meaning *part) {
    const rf_value *value = part->values[RF_CF_CALENDAR];
    if (value->kind == RF_VALUE_NONE) return "standard";
    return value->kind == RF_VALUE_TEXT ? value->text : "(not text)";
}
