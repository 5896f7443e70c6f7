#include "lang/files.h"

#include "base/text.h"
#include "lang/call.h"
#include "lang/convert.h"
#include "lang/job.h"
#include "lang/text.h"

enum { LONGEST_NAME = 4096 };

/* The object called `name` in the same file as `near`. */
static rf_object *new_member(rf_interpreter *in, rf_object_kind kind, rf_place near,
                             const char *name) {
    rf_object *object = rf_object_new(in, kind);
    near.name = name;
    near.at = in->g->at;
    object->place = rf_arena_copy(in->arena, &near, sizeof near);
    return object;
}

static const char *to_name(rf_interpreter *in, rf_object *x, const char *what) {
    const char *name = rf_to_text(in, x, what);
    if (!*name) RF_REFUSE(in, "%s cannot be empty", what);
    if (strlen(name) > LONGEST_NAME) RF_REFUSE(in, "%s is limited to %d bytes", what, LONGEST_NAME);
    return name;
}

/* Absolute, with no empty or "." steps. */
static char *absolute_name(rf_interpreter *in, const rf_place *group, rf_object *name) {
    const char *text = to_name(in, name, "the name of a dataset or group");
    const char *step = rf_arena_printf(in->arena, "%s/%s", *text == '/' ? "" : group->name, text);
    rf_spend(in, (int64_t)strlen(step));
    char *plain = RF_NEW(in->arena, char, strlen(step) + 2), *end = plain;
    *plain = '/';
    for (size_t length; *step; step += length + (step[length] == '/')) {
        length = strcspn(step, "/");
        if (!length || (length == 1 && *step == '.')) continue;
        *end++ = '/';
        end = mempcpy(end, step, length);
    }
    return plain;
}

static void **output_slot(rf_interpreter *in, int file, const char *name) {
    const char *key = rf_arena_printf(in->arena, "%d%s", file, name);
    rf_spend(in, 2 * (int64_t)strlen(key));
    return rf_map_slot(in->arena, &in->outputs, key, strlen(key));
}

static rf_object *call_open(rf_interpreter *in, const rf_call *call) {
    if (rf_is_sequence(call->arg[0]))
        RF_REFUSE(in, "opening a list of files is not supported; open each one by its path");
    if (call->arg[1] && strcmp(rf_to_text(in, call->arg[1], "mode"), "r") != 0)
        RF_REFUSE(in, "open() only reads; write create(path) for an output");
    const char *path = to_name(in, call->arg[0], "a path");
    rf_place place = {0};
    rf_error err = {0};
    if (in->host->open(in->host->context, path, &place.input, &err) != RF_OK)
        rf_reraise(in->arena, &err, in->g->at);
    return new_member(in, RF_OBJECT_GROUP, place, "/");
}

static rf_object *call_create(rf_interpreter *in, const rf_call *call) {
    rf_effects *effects = &in->g->effects;
    rf_output_file file = {.path = to_name(in, call->arg[0], "a path"), .at = in->g->at};
    rf_spend(in, effects->files.count);
    for (int i = 0; i < effects->files.count; i++)
        if (!strcmp(effects->files.at[i].path, file.path))
            RF_REFUSE(in, "%s is already created on line %d; use that one", file.path,
                      effects->files.at[i].at.line_no);
    rf_place place = {.is_output = true, .output = effects->files.count};
    RF_PUSH(in->arena, effects->files, file);
    rf_object *root = new_member(in, RF_OBJECT_GROUP, place, "/");
    *output_slot(in, place.output, "/") = root;
    return root;
}

static rf_object *written_member(rf_interpreter *in, int file, const char *name) {
    rf_object *found = *output_slot(in, file, name);
    if (found) return found;
    const rf_effects *effects = &in->g->effects;
    rf_nearest nearest = {.wanted = name};
    for (int i = 0; i < effects->datasets.count; i++)
        if (effects->datasets.at[i].file == file)
            rf_nearest_offer(&nearest, effects->datasets.at[i].name);
    RF_REFUSE(in, "%s has not been written to %s%s", name, effects->files.at[file].path,
              nearest.best ? rf_suggestion(in, nearest.best) : "; assign a dataset there first");
}

rf_object *rf_group_get(rf_interpreter *in, const rf_object *group, rf_object *name) {
    const rf_place *place = group->place;
    const char *full = absolute_name(in, place, name);
    if (place->is_output) return written_member(in, place->output, full);
    bool is_group;
    rf_error err = {0};
    if (in->host->find(in->host->context, place->input, full, &is_group, &err) != RF_OK)
        rf_reraise(in->arena, &err, in->g->at);
    return new_member(in, is_group ? RF_OBJECT_GROUP : RF_OBJECT_DATASET, *place, full);
}

static void check_writable(rf_interpreter *in, const rf_place *place) {
    if (!place->is_output)
        RF_REFUSE(in, "a file from open() is read-only; write to one from create(path)");
}

static void make_parents(rf_interpreter *in, const rf_place *file, const char *name) {
    for (const char *slash = strchr(name + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *parent = rf_arena_copy(in->arena, name, (size_t)(slash - name));
        void **slot = output_slot(in, file->output, parent);
        if (!*slot) *slot = new_member(in, RF_OBJECT_GROUP, *file, parent);
        if (((rf_object *)*slot)->kind != RF_OBJECT_GROUP)
            RF_REFUSE(in, "cannot write %s, because %s is a dataset and not a group", name, parent);
    }
}

void rf_group_set(rf_interpreter *in, const rf_object *group, rf_object *name, rf_object *value) {
    const rf_place *place = group->place;
    check_writable(in, place);
    const char *full = absolute_name(in, place, name);
    if (value->kind == RF_OBJECT_GROUP)
        RF_REFUSE(in, "copying a group is not supported; assign each of its datasets");
    if (value->kind == RF_OBJECT_TEXT)
        RF_REFUSE(in, "datasets of strings are not supported; write .attrs[\"name\"] = text");
    void **slot = output_slot(in, place->output, full);
    const rf_object *taken = *slot;
    if (taken)
        RF_REFUSE(in, "%s already exists, as a %s from line %d; choose another name", full,
                  taken->kind == RF_OBJECT_GROUP ? "group" : "dataset", taken->place->at.line_no);
    make_parents(in, place, full);

    rf_object *dataset = new_member(in, RF_OBJECT_DATASET, *place, full);
    dataset->node = rf_to_node(in, value);
    *slot = dataset;
    rf_output_dataset output = {.file = place->output,
                                .name = full,
                                .node = rf_graph_canonical(in->g, dataset->node),
                                .at = in->g->at};
    RF_PUSH(in->arena, in->g->effects.datasets, output);
}

rf_node *rf_dataset_node(rf_interpreter *in, rf_object *dataset) {
    if (dataset->node) return dataset->node;
    const rf_job_host *host = in->host;
    const rf_place *place = dataset->place;
    const rf_dataset_info *info;
    rf_scalar value = {0};
    rf_error err = {0};
    if (host->dataset(host->context, place->input, place->name, &info, &err) != RF_OK ||
        (!info->ndim && host->scalar(host->context, info, &value, &err) != RF_OK))
        rf_reraise(in->arena, &err, place->at);
    dataset->node = info->ndim ? rf_graph_source(in->g, info) : rf_graph_const(in->g, value);
    return dataset->node;
}

rf_object *rf_attributes_of(rf_interpreter *in, const rf_object *owner) {
    return new_member(in, RF_OBJECT_ATTRIBUTES, *owner->place, owner->place->name);
}

static rf_object *from_value(rf_interpreter *in, const rf_value *value) {
    if (value->kind == RF_VALUE_NONE) return rf_object_new(in, RF_OBJECT_NONE);
    if (value->kind == RF_VALUE_TEXT) return rf_new_text(in, value->text);
    if (value->kind == RF_VALUE_ARRAY)
        return rf_new_array(in, rf_graph_literal(in->g, &value->array));
    rf_object **items = RF_NEW(in->arena, rf_object *, value->count);
    for (int i = 0; i < value->count; i++) items[i] = from_value(in, &value->items[i]);
    return rf_new_sequence(in, RF_OBJECT_LIST, items, value->count);
}

rf_object *rf_attribute_get(rf_interpreter *in, const rf_object *attributes, rf_object *name) {
    const rf_place *place = attributes->place;
    if (place->is_output)
        RF_REFUSE(in, "reading an output's attributes is not supported; keep the value in a name");
    const char *key = to_name(in, name, "an attribute's name");
    rf_value value;
    rf_error err = {0};
    if (in->host->attribute(in->host->context, place->input, place->name, key, &value, &err) !=
        RF_OK)
        rf_reraise(in->arena, &err, in->g->at);
    return from_value(in, &value);
}

/* A list of numbers is stored as an array. */
static rf_object *storable(rf_interpreter *in, rf_object *value) {
    if (value->kind == RF_OBJECT_TEXT || value->kind == RF_OBJECT_NUMBER || rf_is_array(value))
        return value;
    if (!rf_is_sequence(value))
        RF_REFUSE(in, "an attribute holds numbers, strings or a list of either, not %s",
                  rf_describe(in, value));
    int texts = 0;
    for (int i = 0; i < value->count; i++) texts += value->items[i]->kind == RF_OBJECT_TEXT;
    if (texts && texts < value->count)
        RF_REFUSE(in, "a list in an attribute must be all numbers or all strings");
    return texts ? value : rf_to_operand(in, value);
}

void rf_attribute_set(rf_interpreter *in, const rf_object *attributes, rf_object *name,
                      rf_object *value) {
    static const char ours[] = "riffle_";
    const rf_place *place = attributes->place;
    check_writable(in, place);
    const char *key = to_name(in, name, "an attribute's name");
    if (!strncmp(key, ours, strlen(ours)))
        RF_REFUSE(in, "attribute names that start with %s are reserved; choose another", ours);
    rf_output_attribute output = {place->output, place->name, key,
                                  rf_to_pending(in, storable(in, value))};
    RF_PUSH(in->arena, in->g->effects.attributes, output);
}

const rf_function rf_file_functions[] = {
    {"open", "path mode? missing!", RF_BARE, call_open, 0},
    {"create", "path compression! compression_opts! shards!", RF_BARE, call_create, 0},
    {0},
};
