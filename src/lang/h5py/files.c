#include "lang/h5py/files.h"

#include "base/numpy_text.h"
#include "base/text.h"
#include "lang/h5py/adding.h"
#include "lang/h5py/appending.h"
#include "lang/h5py/attributes.h"
#include "lang/h5py/raw.h"
#include "lang/h5py/sequences.h"
#include "lang/h5py/storage_attributes.h"
#include "lang/h5py/visiting.h"
#include "lang/h5py/writing.h"
#include "lang/numpy/ragged/array.h"
#include "lang/object/composite.h"
#include "lang/object/index.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/types.h"

enum { LONGEST_NAME = 4096 };

static bool skips_missing(rf_context *cx, rf_object *missing) {
    const char *choice = missing ? rf_to_text(cx, missing, "missing") : "error";
    if (strcmp(choice, "error") != 0 && strcmp(choice, "skip") != 0)
        RF_REFUSE(cx, "missing must be \"error\" or \"skip\", not \"%s\"", choice);
    return !strcmp(choice, "skip");
}

static void *find_files(rf_context *cx, rf_object *paths, bool skip) {
    if (!rf_is_sequence(paths)) paths = rf_new_sequence(cx, RF_OBJECT_TUPLE, &paths, 1);
    if (!paths->count) RF_REFUSE(cx, "open() needs at least one path, but the list is empty");
    const char **patterns = RF_NEW(cx->arena, const char *, paths->count);
    for (int i = 0; i < paths->count; i++) patterns[i] = rf_to_name(cx, paths->items[i], "a path");
    void *input;
    RF_ASK(cx, cx->g->at, open_many, patterns, paths->count, skip, &input);
    return input;
}

static rf_object *call_open(rf_context *cx, const rf_call *call) {
    enum { PATH, MODE, MISSING, DTYPE, SHAPE, OFFSET, ORDER };
    rf_object *const *arg = call->arg;
    if (!arg[DTYPE] && (arg[SHAPE] || arg[OFFSET] || arg[ORDER]))
        RF_REFUSE(cx, "shape, offset and order are for a raw binary file, which needs a dtype too");
    const char *root =
        arg[DTYPE] ? rf_raw_name(cx, arg[DTYPE], arg[SHAPE], arg[OFFSET], arg[ORDER]) : "/";
    if (call->arg[MODE] && strcmp(rf_to_text(cx, call->arg[MODE], "mode"), "r") != 0)
        RF_REFUSE(cx, "open() only reads; write create(path) for an output");
    void *input = find_files(cx, arg[PATH], skips_missing(cx, arg[MISSING]));
    return rf_input_member(cx, &(rf_file_object){.input = input}, root);
}

/* "w" replaces a file only under --overwrite, as create() does. */
static rf_object *call_file(rf_context *cx, const rf_call *call) {
    const char *mode = call->arg[1] ? rf_to_text(cx, call->arg[1], "mode") : "r";
    bool reads = !strcmp(mode, "r");
    if (!strcmp(mode, "a")) {
        rf_argument arguments[] = {{NULL, call->arg[0], cx->g->at},
                                   {"mode", call->arg[1], cx->g->at}};
        return rf_call_builtin(cx, "create", arguments, 2);
    }
    if (!reads && strcmp(mode, "w") != 0 && strcmp(mode, "w-") != 0 && strcmp(mode, "x") != 0)
        RF_REFUSE_AS(
            cx, UNSUPPORTED,
            "mode must be \"r\", \"w\" or \"a\", not \"%s\"; to change the rows of a file, "
            "write a new one",
            mode);
    const char *path =
        reads && call->arg[0]->kind == RF_OBJECT_TEXT ? rf_to_text(cx, call->arg[0], "a path") : "";
    for (int i = 0; i < cx->g->effects.files.count; i++)
        if (!strcmp(cx->g->effects.files.at[i].path, path))
            return *rf_output_slot(cx, i, "/", NULL); /* which is not on the disk yet */
    return RF_NUMPY(cx, reads ? "open" : "create", call->arg[0]);
}

static rf_object *call_identity_of(rf_context *cx, const rf_call *call) {
    const rf_object *x = call->arg[0];
    if ((x->kind != RF_OBJECT_GROUP && x->kind != RF_OBJECT_DATASET) || x->place->is_output)
        RF_REFUSE(cx, "identity_of() takes a member of an input, not %s", rf_describe(cx, x));
    const rf_entry *entry = &x->place->entry;
    return entry->link ? rf_object_new(cx, RF_OBJECT_NONE) : rf_new_int(cx, entry->identity);
}

static rf_object *call_paths_of(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0];
    bool is_member = x->kind == RF_OBJECT_GROUP || x->kind == RF_OBJECT_DATASET;
    if (is_member && x->place->is_output) RF_REFUSE(cx, "paths_of() takes an input, not an output");
    rf_file_object place = {.input = is_member ? x->place->input : find_files(cx, x, false)};
    rf_file_list files = rf_files_of(cx, &place);
    return rf_new_name_list(cx, (rf_names){.at = (const char **)files.paths, .count = files.count});
}

const rf_function rf_file_functions[] = {
    {"open", "path mode? missing? dtype? shape? offset? order?", RF_BARE, call_open, 0},
    {"File", "name mode? driver! libver! swmr!", RF_IN_H5PY | RF_CLASS, call_file, 0},
    {"identity_of", "member", RF_FOR_PROGRAMS, call_identity_of, 0},
    {"names_below", "group", RF_FOR_PROGRAMS, rf_call_names_below, 0},
    {"with_rows", "x parts", RF_FOR_PROGRAMS, rf_call_with_rows, 0},
    {"paths_of", "file", RF_FOR_PROGRAMS, call_paths_of, 0},
    {0},
};

rf_object *rf_input_member(rf_context *cx, const rf_file_object *near, const char *name) {
    rf_entry entry = rf_entry_at(cx, near->input, name);
    rf_object_kind kind = entry.kind == RF_ENTRY_GROUP ? RF_OBJECT_GROUP : RF_OBJECT_DATASET;
    rf_object *member = rf_new_member(cx, kind, near, name);
    member->place->entry = entry;
    rf_update_protocol(member);
    return member;
}

rf_object *rf_written_member(rf_context *cx, int file, const char *name) {
    rf_object *found = rf_output_member_at(cx, file, name);
    if (found) return found;
    const rf_effects *effects = &cx->g->effects;
    rf_nearest nearest = {.wanted = name};
    for (int i = 0; i < effects->datasets.count; i++)
        if (effects->datasets.at[i].file == file)
            rf_nearest_offer(&nearest, effects->datasets.at[i].name);
    RF_REFUSE_AS(cx, KEY, "%s has not been written to %s%s", name, effects->files.at[file].path,
                 nearest.best ? rf_suggestion(cx, nearest.best) : "; assign a dataset there first");
}

/* The host says why a name leads nowhere. */
static void check_found(rf_context *cx, const rf_file_object *place) {
    RF_ASK(cx, place->at, find, place->input, place->name);
}

static rf_object *group_get(rf_context *cx, rf_object *group, rf_object *name) {
    const rf_file_object *place = group->place;
    const char *full =
        rf_absolute_name(cx, place, rf_to_name(cx, name, "the name of a dataset or group"));
    if (place->is_output && cx->g->effects.files.at[place->output].adds &&
        !rf_output_member_at(cx, place->output, full))
        return rf_dataset_to_start(cx, place, full);
    if (place->is_output) return rf_written_member(cx, place->output, full);
    rf_object *member = rf_input_member(cx, place, full);
    /* A broken link fails only when it is used, so that a loop over its group can pass it by. */
    if (member->place->entry.kind == RF_ENTRY_MISSING) check_found(cx, member->place);
    return member;
}

static rf_object *read_contents(rf_context *cx, const rf_file_object *place) {
    const rf_entry *entry = &place->entry;
    if (entry->kind == RF_ENTRY_OTHER) check_found(cx, place);
    if (rf_holds_ragged(place)) return rf_read_ragged(cx, place);
    rf_object *contents = entry->type && entry->type->kind != RF_TYPE_NUMBER
                              ? rf_composite_of_dataset(cx, place)
                              : rf_new_array(cx, rf_read_leaf(cx, place, 0));
    rf_provenance provenance = {.type = entry->type, .dataset = place, .is_whole = true};
    contents->provenance = rf_arena_copy(cx->arena, &provenance, sizeof provenance);
    return contents;
}

static rf_object *dataset_contents(rf_context *cx, rf_object *x) {
    rf_file_object *place = x->place;
    if (!place->contents) place->contents = read_contents(cx, place);
    rf_join_appended(cx, place);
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
    if (place->is_output) return rf_output_member_at(cx, place->output, full);
    const rf_entry *entry = &rf_input_member(cx, place, full)->place->entry;
    return entry->kind != RF_ENTRY_MISSING && !rf_is_broken_link(entry);
}

static rf_object *single_files(rf_context *cx, const rf_file_object *place) {
    rf_file_list files = rf_files_of(cx, place);
    rf_object **roots = RF_NEW(cx->arena, rf_object *, files.count);
    for (int i = 0; i < files.count; i++)
        roots[i] = rf_input_member(cx, &(rf_file_object){.input = files.inputs[i]}, place->name);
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
        !entry->cannot_concatenate) {
        static const rf_type unreadable = {.obstacle = "cannot be read", .leaf_count = 1};
        return rf_new_type(cx, &unreadable); /* so that a loop can pass it by */
    }
    bool is_root = !place->name[1] || rf_is_raw_name(place->name);
    if (is_root && !strcmp(name, "filename")) return rf_new_text(cx, file_name(cx, place));
    if (is_root && !place->is_output && !strcmp(name, "files")) return single_files(cx, place);
    if (x->kind != RF_OBJECT_DATASET) return NULL;
    return strcmp(name, "dims") ? rf_storage_attribute(cx, place, name) : rf_axes_of(cx, x);
}

/* Its shape is h5py's, in which each sequence is one element. */
static rf_object *sequences_attribute(rf_context *cx, rf_object *x, const char *name) {
    if (!strcmp(name, "ndim")) return rf_new_int(cx, 1);
    if (!strcmp(name, "size")) return rf_length_of_sequences(cx, x);
    if (!strcmp(name, "shape"))
        return rf_new_sequence(cx, RF_OBJECT_TUPLE, (rf_object *[]){rf_length_of_sequences(cx, x)},
                               1);
    rf_object *found = member_attribute(cx, x, name);
    return found ? found : rf_ragged_attribute(cx, x, name);
}

static const rf_protocol *member_protocol(const rf_object *x) {
    static const char *const names[] = {"attrs", "name", NULL};
    static const rf_protocol group = {.class_name = "Group",
                                      .get_item = group_get,
                                      .set_item = rf_group_set,
                                      .items = member_names,
                                      .contains = has_member,
                                      .is_mapping = true,
                                      .methods = rf_group_methods,
                                      .attribute_names = names,
                                      .attribute = member_attribute};
    static const rf_protocol dataset = {.class_name = "Dataset",
                                        .as_array = dataset_contents,
                                        .get_item = rf_index_array,
                                        .set_item = rf_set_array_item,
                                        .length = rf_array_length,
                                        .methods = rf_dataset_methods,
                                        .attribute_names = names,
                                        .attribute = member_attribute};
    static const rf_protocol neither = {.as_array = dataset_contents,
                                        .get_item = rf_index_array,
                                        .set_item = rf_set_array_item,
                                        .attribute = member_attribute};
    static const rf_protocol sequences = {.class_name = "Dataset",
                                          .as_array = dataset_contents,
                                          .get_item = rf_ragged_get_item,
                                          .pick = rf_ragged_pick,
                                          .set_item = rf_ragged_set_item,
                                          .length = rf_length_of_sequences,
                                          .serve = rf_ragged_serve,
                                          .operate = rf_ragged_operate,
                                          .to_pending = rf_ragged_to_pending,
                                          .methods = rf_dataset_methods,
                                          .attribute_names = names,
                                          .attribute = sequences_attribute};
    if (x->kind == RF_OBJECT_GROUP) return &group;
    if (rf_holds_ragged(x->place)) return &sequences;
    const rf_file_object *place = x->place->is_output ? x->place->origin : x->place;
    return !place || place->entry.kind == RF_ENTRY_DATASET ? &dataset : &neither;
}

void rf_update_protocol(rf_object *member) { member->protocol = member_protocol(member); }

rf_object *rf_new_member(rf_context *cx, rf_object_kind kind, const rf_file_object *near,
                         const char *name) {
    rf_spend(cx, sizeof(rf_file_object));
    rf_object *object = rf_object_new(cx, kind);
    object->place = RF_NEW(cx->arena, rf_file_object, 1);
    *object->place = (rf_file_object){.name = name,
                                      .at = cx->g->at,
                                      .is_output = near->is_output,
                                      .input = near->input,
                                      .output = near->output,
                                      .usual_storage = near->usual_storage};
    rf_update_protocol(object);
    return object;
}

const char *rf_to_name(rf_context *cx, rf_object *x, const char *what) {
    const char *name = rf_to_text(cx, x, what);
    if (!*name) RF_REFUSE(cx, "%s cannot be empty", what);
    if (strlen(name) > LONGEST_NAME) RF_REFUSE(cx, "%s is limited to %d bytes", what, LONGEST_NAME);
    return name;
}

rf_object *rf_new_name_list(rf_context *cx, rf_names names) {
    rf_spend(cx, names.count * (int64_t)sizeof(rf_object));
    rf_object **texts = RF_NEW(cx->arena, rf_object *, names.count);
    for (int i = 0; i < names.count; i++) texts[i] = rf_new_text(cx, names.at[i]);
    return rf_new_sequence(cx, RF_OBJECT_LIST, texts, names.count);
}
