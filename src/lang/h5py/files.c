#include "lang/h5py/files.h"

#include "base/text.h"
#include "lang/h5py/attributes.h"
#include "lang/h5py/mixing.h"
#include "lang/h5py/writing.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/composite.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

static bool skips_missing(rf_context *cx, rf_object *missing) {
    const char *choice = missing ? rf_to_text(cx, missing, "missing") : "error";
    if (strcmp(choice, "error") != 0 && strcmp(choice, "skip") != 0)
        RF_REFUSE(cx, "missing must be \"error\" or \"skip\", not \"%s\"", choice);
    return !strcmp(choice, "skip");
}

static rf_object *call_open(rf_context *cx, const rf_call *call) {
    enum { PATH, MODE, MISSING };
    if (call->arg[MODE] && strcmp(rf_to_text(cx, call->arg[MODE], "mode"), "r") != 0)
        RF_REFUSE(cx, "open() only reads; write create(path) for an output");
    rf_object *paths = call->arg[PATH];
    if (!rf_is_sequence(paths)) paths = rf_new_sequence(cx, RF_OBJECT_TUPLE, &paths, 1);
    if (!paths->count) RF_REFUSE(cx, "open() needs at least one path, but the list is empty");
    const char **patterns = RF_NEW(cx->arena, const char *, paths->count);
    for (int i = 0; i < paths->count; i++) patterns[i] = rf_to_name(cx, paths->items[i], "a path");
    bool skip = skips_missing(cx, call->arg[MISSING]);
    void *input;
    RF_ASK(cx, cx->g->at, open_many, patterns, paths->count, skip, &input);
    return rf_input_member(cx, &(rf_file_object){.input = input}, "/");
}

const rf_function rf_file_functions[] = {
    {"open", "path mode? missing?", RF_BARE, call_open, 0},
    {0},
};

rf_object *rf_input_member(rf_context *cx, const rf_file_object *near, const char *name) {
    rf_entry entry = rf_entry_at(cx, near->input, name);
    rf_object_kind kind = entry.kind == RF_ENTRY_GROUP ? RF_OBJECT_GROUP : RF_OBJECT_DATASET;
    rf_object *member = rf_new_member(cx, kind, near, name);
    member->place->entry = entry;
    return member;
}

static rf_object *written_member(rf_context *cx, int file, const char *name) {
    rf_object *found = *rf_output_slot(cx, file, name, NULL);
    if (found) return found;
    const rf_effects *effects = &cx->g->effects;
    rf_nearest nearest = {.wanted = name};
    for (int i = 0; i < effects->datasets.count; i++)
        if (effects->datasets.at[i].file == file)
            rf_nearest_offer(&nearest, effects->datasets.at[i].name);
    RF_REFUSE(cx, "%s has not been written to %s%s", name, effects->files.at[file].path,
              nearest.best ? rf_suggestion(cx, nearest.best) : "; assign a dataset there first");
}

/* The host says why a name leads nowhere. */
static void check_found(rf_context *cx, const rf_file_object *place) {
    RF_ASK(cx, place->at, find, place->input, place->name);
}

rf_object *rf_group_get(rf_context *cx, const rf_object *group, rf_object *name) {
    const rf_file_object *place = group->place;
    const char *full =
        rf_absolute_name(cx, place, rf_to_name(cx, name, "the name of a dataset or group"));
    if (place->is_output) return written_member(cx, place->output, full);
    rf_object *member = rf_input_member(cx, place, full);
    /* A broken link fails only when it is used, so that a loop over its group can pass it by. */
    if (member->place->entry.kind == RF_ENTRY_MISSING) check_found(cx, member->place);
    return member;
}

rf_node *rf_read_leaf(rf_context *cx, const rf_file_object *dataset, int leaf) {
    rf_source_state source = {dataset, leaf};
    if (dataset->entry.ndim) {
        const rf_dataset_info *info;
        RF_ASK(cx, dataset->at, leaf, dataset->input, dataset->name, leaf, &info);
        return rf_guarded(cx, source, rf_graph_source(cx->g, info));
    }
    rf_value value;
    RF_ASK(cx, dataset->at, single, dataset->input, dataset->name, leaf, &value);
    if (value.kind == RF_VALUE_ARRAY)
        return rf_guarded(cx, source, rf_graph_literal(cx->g, &value.array));
    return rf_leaf_node(cx, rf_to_strings(cx, rf_from_value(cx, &value), "a string"), 0);
}

static rf_object *read_contents(rf_context *cx, const rf_file_object *place) {
    const rf_entry *entry = &place->entry;
    if (entry->kind == RF_ENTRY_OTHER) check_found(cx, place);
    rf_object *contents = entry->type && entry->type->kind != RF_TYPE_NUMBER
                              ? rf_composite_of_dataset(cx, place)
                              : rf_new_array(cx, rf_read_leaf(cx, place, 0));
    rf_provenance provenance = {.type = entry->type, .dataset = place, .is_whole = true};
    contents->provenance = rf_arena_copy(cx->arena, &provenance, sizeof provenance);
    return contents;
}

rf_object *rf_contents(rf_context *cx, rf_object *x) {
    if (x->kind != RF_OBJECT_DATASET) return x;
    rf_file_object *place = x->place;
    if (!place->contents) place->contents = read_contents(cx, place);
    if (rf_is_texts(place->contents))
        place->contents = rf_new_composite(cx, rf_to_strings(cx, place->contents, "this"));
    return rf_contents(cx, place->contents);
}

static rf_object *member_names(rf_context *cx, rf_object *group) {
    return rf_new_name_list(cx, rf_names_in(cx, group->place, false));
}

static bool has_member(rf_context *cx, rf_object *group, rf_object *name) {
    const rf_file_object *place = group->place;
    const char *text = rf_to_text(cx, name, "the name of a dataset or group");
    if (!*text) return false;
    const char *full = rf_absolute_name(cx, place, text);
    if (place->is_output) return *rf_output_slot(cx, place->output, full, NULL);
    const rf_entry *entry = &rf_input_member(cx, place, full)->place->entry;
    return entry->kind != RF_ENTRY_MISSING && !rf_is_broken_link(entry);
}

static rf_object *single_files(rf_context *cx, const rf_file_object *place) {
    rf_file_list files = rf_files_of(cx, place);
    rf_object **roots = RF_NEW(cx->arena, rf_object *, files.count);
    for (int i = 0; i < files.count; i++)
        roots[i] = rf_input_member(cx, &(rf_file_object){.input = files.inputs[i]}, "/");
    return rf_new_sequence(cx, RF_OBJECT_LIST, roots, files.count);
}

static const char *file_name(rf_context *cx, const rf_file_object *place) {
    if (place->is_output) return cx->g->effects.files.at[place->output].path;
    rf_file_list files = rf_files_of(cx, place);
    if (files.count > 1)
        RF_REFUSE(cx, "this joins %d files, so it has no one name; write .files[0].filename",
                  files.count);
    return files.paths[0];
}

static rf_object *member_attribute(rf_context *cx, rf_object *x, const char *name) {
    rf_file_object *place = x->place;
    if (!strcmp(name, "attrs")) return rf_attributes_of(cx, place);
    if (!strcmp(name, "name")) return rf_new_text(cx, place->name);
    const rf_entry *entry = &place->entry;
    if (!strcmp(name, "dtype") && entry->kind == RF_ENTRY_DATASET && !entry->type &&
        !entry->unjoinable) {
        static const rf_type unreadable = {.obstacle = "cannot be read", .leaf_count = 1};
        return rf_new_type(cx, &unreadable); /* so that a loop can pass it by */
    }
    if (x->kind == RF_OBJECT_DATASET) return strcmp(name, "dims") ? NULL : rf_axes_of(cx, x);
    if (place->name[1]) return NULL;
    if (!strcmp(name, "filename")) return rf_new_text(cx, file_name(cx, place));
    return !place->is_output && !strcmp(name, "files") ? single_files(cx, place) : NULL;
}

const rf_protocol *rf_member_protocol(const rf_object *x) {
    static const char *const names[] = {"attrs", "name", NULL};
    static const rf_protocol group = {.class_name = "Group",
                                      .items = member_names,
                                      .contains = has_member,
                                      .is_mapping = true,
                                      .methods = rf_group_methods,
                                      .attribute_names = names,
                                      .attribute = member_attribute};
    static const rf_protocol dataset = {.class_name = "Dataset",
                                        .length = rf_array_length,
                                        .methods = rf_dataset_methods,
                                        .attribute_names = names,
                                        .attribute = member_attribute};
    static const rf_protocol neither = {.attribute = member_attribute};
    if (x->kind == RF_OBJECT_GROUP) return &group;
    const rf_file_object *place = x->place->is_output ? x->place->origin : x->place;
    return !place || place->entry.kind == RF_ENTRY_DATASET ? &dataset : &neither;
}
