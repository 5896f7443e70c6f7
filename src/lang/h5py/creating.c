#include "lang/h5py/creating.h"

#include "base/leaves.h"
#include "lang/h5py/adding.h"
#include "lang/h5py/files.h"
#include "lang/h5py/storage_options.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <inttypes.h>

const rf_output_traits *rf_traits_at(rf_context *cx, const rf_file_object *output) {
    return cx->g->effects.files.at[output->output].traits;
}

static const char *path_at(rf_context *cx, const rf_file_object *output) {
    return cx->g->effects.files.at[output->output].path;
}

static const rf_output_traits *choose_format(rf_context *cx, const char *path, rf_object *version) {
    const rf_output_traits *traits = rf_output_traits_for(path);
    if (!traits)
        RF_REFUSE_AS(cx, UNSUPPORTED, "cannot create %s: Riffle writes no %s files; it writes %s",
                     path, strrchr(path, '.'), rf_written_formats_text(cx->arena));
    const char *store = strcasestr(path, ".zarr/"), *last = strrchr(path, '/');
    if (store && traits->format == RF_FORMAT_HDF5 && !strchr(last, '.'))
        RF_REFUSE(cx,
                  "%s would be an HDF5 file inside a Zarr store; write "
                  "create(\"%.*s\", mode=\"a\")[\"%s\"] = ...",
                  path, (int)(store - path) + (int)strlen(".zarr"), path, store + strlen(".zarr/"));
    if (!version) return traits;
    if (traits->format != RF_FORMAT_ZARR)
        RF_REFUSE(cx, "zarr_format is for a path that ends in .zarr, and %s would be %s", path,
                  traits->name);
    int64_t number = rf_to_computed_integer(cx, version, "zarr_format");
    if (number != 2 && number != 3)
        RF_REFUSE(cx, "zarr_format must be 2 or 3, not %" PRId64, number);
    return rf_output_traits_of(RF_FORMAT_ZARR, (int)number);
}

static const char *without_last_slashes(rf_context *cx, const char *path) {
    size_t length = strlen(path);
    while (path[length - 1] == '/') length--;
    return rf_arena_copy(cx->arena, path, length);
}

static int count_shards(rf_context *cx, const rf_output_traits *traits, rf_object *given) {
    int64_t shards = given ? rf_to_computed_integer(cx, given, "shards") : 1;
    if (shards < 1 || shards > RF_MOST_SHARDS)
        RF_REFUSE(cx, "shards must be from 1 to %d, not %" PRId64, RF_MOST_SHARDS, shards);
    if (shards > 1) rf_check_takes(cx, traits, RF_TAKES_VIEW | RF_TAKES_SHARDS, "shards");
    return (int)shards;
}

static bool mode_adds(rf_context *cx, rf_object *mode) {
    const char *text = mode ? rf_to_text(cx, mode, "mode") : "w";
    if (strcmp(text, "w") != 0 && strcmp(text, "a") != 0)
        RF_REFUSE(cx, "mode must be \"w\", or \"a\" to add to a file, not \"%s\"", text);
    return *text == 'a';
}

rf_object *rf_call_create(rf_context *cx, const rf_call *call) {
    enum { PATH, COMPRESSION, LEVEL, SHARDS, SHUFFLE, CHECKSUM, OVERWRITE, ZARR_FORMAT, MODE };
    rf_effects *effects = &cx->g->effects;
    const char *path = rf_to_name(cx, call->arg[PATH], "a path");
    const rf_output_traits *traits = choose_format(cx, path, call->arg[ZARR_FORMAT]);
    rf_output_file file = {.path = traits->is_folder ? without_last_slashes(cx, path) : path,
                           .traits = traits,
                           .at = cx->g->at,
                           .adds = mode_adds(cx, call->arg[MODE]),
                           .overwrites = rf_to_flag(cx, call->arg[OVERWRITE], false)};
    rf_spend(cx, effects->files.count);
    for (int i = 0; i < effects->files.count; i++)
        if (!strcmp(effects->files.at[i].path, file.path))
            RF_REFUSE(cx, "%s is already created%s; use that one", file.path,
                      rf_line_text(cx, " on", effects->files.at[i].at, ""));
    const rf_file_object *earlier = file.adds ? rf_open_earlier(cx, &file) : NULL;
    if (call->arg[ZARR_FORMAT] && file.traits != traits)
        RF_REFUSE(cx, "%s has another format than zarr_format says; leave that out", path);
    traits = file.traits;
    int shards = count_shards(cx, traits, call->arg[SHARDS]);
    if (!earlier)
        file.shards = traits->options & RF_TAKES_VIEW ? shards : 1;
    else if (call->arg[SHARDS] && traits->options & RF_TAKES_VIEW && shards != file.shards)
        RF_REFUSE(cx, "%s has %d shard%s, and so has what is added to it; leave out shards=", path,
                  file.shards, file.shards > 1 ? "s" : "");
    rf_storage *storage = RF_NEW(cx->arena, rf_storage, 1);
    rf_object *filters[] = {call->arg[COMPRESSION], call->arg[LEVEL], call->arg[SHUFFLE],
                            call->arg[CHECKSUM]};
    rf_set_filters(cx, traits, storage, filters, call->given[COMPRESSION]);
    if (shards > file.shards) storage->shard_count = shards;
    rf_file_object place = {
        .is_output = true, .output = effects->files.count, .usual_storage = storage};
    RF_PUSH(cx->arena, effects->files, file);
    rf_object *root = rf_new_member(cx, RF_OBJECT_GROUP, &place, "/");
    *rf_output_slot(cx, place.output, "/", NULL) = root;
    if (earlier) rf_begin_adding(cx, root->place, earlier);
    return root;
}

void rf_check_is_tree(rf_context *cx, const rf_file_object *output, const char *what) {
    const rf_output_traits *traits = rf_traits_at(cx, output);
    if (traits->holds != RF_HOLDS_TREE)
        RF_REFUSE_AS(cx, UNSUPPORTED, "%s is %s, which has no %s; write a .h5 or a .zarr for those",
                     path_at(cx, output), traits->name, what);
}

/* Each step becomes a folder, beside the files that describe its group. */
static void check_folder_name(rf_context *cx, const rf_file_object *near, const char *name) {
    enum { LONGEST_STEP = 255 };
    static const char taken[] = "zarr.json .zarray .zgroup .zattrs .zmetadata";
    for (const char *step = name + 1; *step; step += *step == '/') {
        size_t length = strcspn(step, "/");
        const char *reason = length > LONGEST_STEP         ? "is longer than 255 bytes"
                             : strspn(step, ".") == length ? "is all dots"
                             : memchr(step, '\\', length)  ? "has a backslash"
                             : rf_words_include(taken, step, length)
                                 ? "is the name of a file of its metadata"
                                 : NULL;
        if (reason)
            RF_REFUSE(cx, "%s cannot hold %s, because '%.*s' %s; choose another name",
                      path_at(cx, near), name, (int)length, step, reason);
        step += length;
    }
}

void rf_check_room_for(rf_context *cx, const rf_file_object *near, rf_object_kind kind,
                       const char *name) {
    const rf_output_traits *traits = rf_traits_at(cx, near);
    const rf_file_object *root = ((rf_object *)*rf_output_slot(cx, near->output, "/", NULL))->place;
    if (kind == RF_OBJECT_GROUP || strchr(name + 1, '/')) rf_check_is_tree(cx, near, "groups");
    if (!name[1] && traits->holds == RF_HOLDS_TREE && !traits->has_root_array)
        RF_REFUSE(cx, "the root of %s is a group; give the dataset a name, as in out[\"x\"]",
                  traits->name);
    if (root->is_one_value || (root->members.count && traits->holds == RF_HOLDS_ARRAY))
        RF_REFUSE(cx, "%s already has its one value, so it cannot take %s; create another file",
                  path_at(cx, near), name);
    if (root->members.count && !name[1])
        RF_REFUSE(cx, "%s already has members, so its root cannot be a dataset; give it a name",
                  path_at(cx, near));
    if (traits->is_folder) check_folder_name(cx, near, name);
}

static void check_fields(rf_context *cx, const rf_file_object *output, const rf_type *type) {
    const rf_output_traits *traits = rf_traits_at(cx, output);
    for (int i = 0; i < type->member_count; i++) {
        const rf_type *field = type->members[i].type;
        bool is_nested = field->kind == RF_TYPE_RECORD && !rf_type_is_complex(field);
        const char *fault = field->ndim                   ? "an array"
                            : traits->version > 2         ? NULL
                            : is_nested                   ? "a record"
                            : field->kind == RF_TYPE_TIME ? "a time"
                                                          : NULL;
        if (fault)
            RF_REFUSE_AS(
                cx, UNSUPPORTED,
                "the field '%s' of %s is %s, which zarr-python cannot read from a record in "
                "%s; write each field on its own",
                type->members[i].name, output->name, fault, traits->name);
        check_fields(cx, output, field);
    }
}

void rf_check_zarr_records(rf_context *cx, const rf_file_object *place, rf_output_dataset *output) {
    if (!output->type || output->type->kind != RF_TYPE_RECORD || rf_type_is_complex(output->type))
        return;
    check_fields(cx, place, output->type);
    output->storage.shard_count = 0;
    if (output->storage.shard[0])
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "zarr-python cannot read records from shards; leave out shards=, or write "
                     "each field of %s on its own",
                     place->name);
}
