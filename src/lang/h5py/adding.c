#include "lang/h5py/adding.h"

#include "lang/h5py/appending.h"
#include "lang/h5py/files.h"
#include "lang/h5py/writing_private.h"

enum { MOST_ADDITIONS = 1 << 30 };

/* 0 if the file has none. */
static int64_t recorded_number(rf_context *cx, void *input, const char *path, const char *name) {
    if (!rf_has_attribute(cx, input, "/", name)) return 0;
    rf_value value;
    RF_ASK(cx, cx->g->at, attribute, input, "/", name, &value);
    int64_t number = -1;
    if (value.kind == RF_VALUE_ARRAY && rf_array_size(&value.array) == 1)
        number = rf_scalar_cast(rf_scalar_at(value.array.dtype, value.array.data, 0), RF_I64).i64;
    if (number < 0 || number >= MOST_ADDITIONS)
        rf_raise(cx->arena, RF_ERR_IO, cx->g->at, "cannot add to %s: its attribute %s is damaged",
                 path, name);
    return number;
}

/* To write a table again would lose what its format has and Riffle's arrays lack. Raw binary
 * does not say what it holds. */
static void check_format(rf_context *cx, const char *path, const rf_output_traits *traits) {
    if (!traits || traits->holds == RF_HOLDS_TABLE || traits->is_headerless)
        RF_REFUSE_AS(
            cx, UNSUPPORTED,
            "cannot add to %s: mode=\"a\" is for HDF5, netCDF-4, Zarr and .npy; write each "
            "part to a file of its own, and open them with a glob",
            path);
}

const rf_file_object *rf_open_earlier(rf_context *cx, rf_output_file *file) {
    rf_earlier_output found = {0};
    check_format(cx, file->path, file->traits);
    if (cx->host->open_output) RF_ASK(cx, cx->g->at, open_output, file->path, &found);
    if (!found.file) return NULL;
    const rf_file_object *root =
        rf_input_member(cx, &(rf_file_object){.input = found.file}, "/")->place;
    file->traits = rf_output_traits_of(root->entry.format, found.version);
    check_format(cx, file->path, file->traits);
    if (recorded_number(cx, found.file, file->path, RF_FORMAT_ATTRIBUTE) > RF_RECORD_FORMAT)
        RF_REFUSE(cx, "cannot add to %s, which a later release of Riffle has written", file->path);
    file->shards = found.shards;
    file->addition = 1 + (int)recorded_number(cx, found.file, file->path, RF_ADDITIONS_ATTRIBUTE);
    file->is_done = cx->host->has_added && cx->host->has_added(cx->host->context, file->path);
    return root;
}

static rf_object *enter_earlier(rf_context *cx, const rf_file_object *parent, rf_object *earlier) {
    rf_object *member = rf_new_member(cx, earlier->kind, parent, earlier->place->name);
    member->place->at = (rf_pos){0};
    member->place->origin = member->place->earlier = earlier->place;
    if (earlier->kind == RF_OBJECT_DATASET) member->place->contents = earlier;
    rf_update_protocol(member);
    return member;
}

void rf_begin_adding(rf_context *cx, rf_file_object *root, const rf_file_object *earlier) {
    root->input = earlier->input;
    root->origin = root->earlier = earlier;
    root->is_one_value = earlier->entry.kind != RF_ENTRY_GROUP;
    if (root->is_one_value)
        *rf_one_value_slot(cx, root->output) =
            enter_earlier(cx, root, rf_input_member(cx, earlier, "/"));
}

void **rf_one_value_slot(rf_context *cx, int file) { return rf_output_slot(cx, file, "/.", NULL); }

rf_object *rf_one_value_of(rf_context *cx, int file) { return *rf_one_value_slot(cx, file); }

rf_object *rf_output_member_at(rf_context *cx, int file, const char *name) {
    const rf_output_file *output = &cx->g->effects.files.at[file];
    rf_object *member = *rf_output_slot(cx, file, name, NULL);
    if (member || !output->addition) return member;
    if (rf_one_value_of(cx, file))
        return output->traits->holds == RF_HOLDS_ARRAY ? rf_one_value_of(cx, file) : NULL;
    const rf_object *parent = rf_output_member_at(cx, file, rf_parent_name(cx, name));
    if (!parent || parent->kind != RF_OBJECT_GROUP || !parent->place->earlier) return NULL;
    rf_object *earlier = rf_input_member(cx, parent->place->earlier, name);
    if (earlier->place->entry.kind == RF_ENTRY_MISSING) return NULL;
    return *rf_output_slot(cx, file, name, NULL) = enter_earlier(cx, parent->place, earlier);
}

bool rf_give_way(rf_context *cx, rf_object *taken, rf_object_kind kind) {
    rf_file_object *place = taken->place;
    const rf_output_file *file = &cx->g->effects.files.at[place->output];
    if (!place->earlier || place->is_retaken || place->growth || taken->kind != kind) return false;
    if (!place->name[1])
        RF_REFUSE_AS(cx, FILE_EXISTS,
                     "%s already has its %s; add to that, or to replace it leave out mode=\"a\"",
                     file->path, kind == RF_OBJECT_GROUP ? "root" : "one value");
    if (!file->overwrites && !file->is_done && !cx->host->may_overwrite)
        RF_REFUSE_AS(cx, FILE_EXISTS, "%s already exists in %s; choose another name, %s",
                     place->name, file->path,
                     kind == RF_OBJECT_GROUP ? "or write require_group()"
                                             : "append to it, or pass --overwrite to replace it");
    place->is_retaken = true;
    if (kind == RF_OBJECT_GROUP) return true;
    rf_add_output_object(cx, place, (rf_output_object){.kind = RF_REMOVE});
    *rf_output_slot(cx, place->output, place->name, NULL) = NULL;
    return true;
}

/* Keeps the items of a list whose files are kept, and gives them those files' new numbers. */
#define RENUMBER(list, numbers)                                                                    \
    do {                                                                                           \
        int kept = 0;                                                                              \
        for (int item = 0; item < (list).count; item++) {                                          \
            (list).at[item].file = (numbers)[(list).at[item].file];                                \
            if ((list).at[item].file >= 0) (list).at[kept++] = (list).at[item];                    \
        }                                                                                          \
        (list).count = kept;                                                                       \
    } while (0)

/* A view that gains no dataset needs no new shards, and is edited as any file. */
static void leave_alone_what_stays(rf_context *cx) {
    rf_effects *effects = &cx->g->effects;
    int count = effects->files.count, *numbers = RF_NEW(cx->arena, int, count);
    bool *changes = RF_NEW(cx->arena, bool, count), *gains_rows = RF_NEW(cx->arena, bool, count);
    for (int i = 0; i < effects->datasets.count; i++)
        gains_rows[effects->datasets.at[i].file] = true;
    for (int i = 0; i < effects->objects.count; i++) changes[effects->objects.at[i].file] = true;
    for (int i = 0; i < effects->attributes.count; i++)
        changes[effects->attributes.at[i].file] = true;
    effects->files.count = 0;
    for (int i = 0; i < count; i++) {
        rf_output_file file = effects->files.at[i];
        bool stays = file.addition && (file.is_done || !(changes[i] || gains_rows[i]));
        if (file.addition && !gains_rows[i]) file.shards = 1;
        numbers[i] = stays ? -1 : effects->files.count;
        if (!stays) effects->files.at[effects->files.count++] = file;
    }
    effects->files_left_alone = count - effects->files.count;
    RENUMBER(effects->datasets, numbers);
    RENUMBER(effects->objects, numbers);
    RENUMBER(effects->members, numbers);
    RENUMBER(effects->attributes, numbers);
}

void rf_finish_outputs(rf_context *cx) {
    rf_finish_appending(cx);
    leave_alone_what_stays(cx);
}
