#include "io/inputs/inputs.h"

#include "base/numpy_text.h"
#include "io/fs/suggest.h"
#include "io/inputs/format.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    uint64_t device, inode;
} identity;

static void note_identity(rf_inputs *inputs, const struct stat *status) {
    identity file = {status->st_dev, status->st_ino};
    *rf_map_slot(&inputs->arena, &inputs->used, &file, sizeof file) = inputs;
}

void rf_inputs_note_use(rf_inputs *inputs, const char *path) {
    struct stat status;
    inputs->stamps.has_indirect = true;
    if (stat(path, &status) != 0) return;
    rf_stamps_note(&inputs->arena, &inputs->stamps, path);
    note_identity(inputs, &status);
}

static bool is_used(const rf_inputs *inputs, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 &&
           rf_map_find(&inputs->used, &(identity){status.st_dev, status.st_ino}, sizeof(identity));
}

/* The path need not exist, and nor need the folders on the way to it. */
static bool lies_in_used_folder(const rf_inputs *inputs, const char *path) {
    char copy[PATH_MAX], real[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    for (char *part = copy; !realpath(part, real); part = dirname(part))
        if (!strcmp(part, ".") || !strcmp(part, "/")) return false;
    for (char *slash; (slash = strrchr(real, '/')); *slash = '\0')
        if (is_used(inputs, real)) return true;
    return false;
}

static bool holds_used_file(const rf_inputs *inputs, const char *path) {
    char folder[PATH_MAX], file[PATH_MAX];
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode) || !realpath(path, folder))
        return false;
    size_t length = strlen(folder);
    for (int i = 0; i < inputs->stamps.files.count; i++)
        if (realpath(inputs->stamps.files.at[i].path, file) && !strncmp(file, folder, length) &&
            file[length] == '/')
            return true;
    return false;
}

bool rf_inputs_use(const rf_inputs *inputs, const char *path) {
    return is_used(inputs, path) || holds_used_file(inputs, path) ||
           (inputs->has_folders && lies_in_used_folder(inputs, path));
}

rf_input *rf_input_at(rf_inputs *inputs, const char *path) {
    rf_arena *arena = &inputs->arena;
    void **known = rf_map_slot(arena, &inputs->by_path, path, strlen(path));
    if (*known) return *known;
    struct stat status;
    int cause = stat(path, &status) == 0 ? 0 : errno;
    if (cause)
        RF_RAISE_IO_AS(arena, rf_cause_of_errno(cause), "cannot open %s: %s", path,
                       cause == ENOENT ? rf_describe_missing_file(arena, path) : strerror(cause));
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        RF_RAISE_IO(arena, "cannot open %s: it is a pipe or device, not a file", path);
    if (S_ISREG(status.st_mode)) rf_stamps_note(arena, &inputs->stamps, path);
    note_identity(inputs, &status);
    inputs->has_folders |= S_ISDIR(status.st_mode);
    rf_input *input = RF_NEW(arena, rf_input, 1);
    *input = (rf_input){.inputs = inputs,
                        .path = rf_arena_copy(arena, path, strlen(path)),
                        .is_folder = S_ISDIR(status.st_mode)};
    return *known = input;
}

void rf_inputs_release(rf_inputs *inputs) {
    for (int i = 0; i < RF_FORMAT_COUNT; i++)
        if (inputs->states[i] && inputs->formats[i]->release) inputs->formats[i]->release(inputs);
}

void rf_inputs_close(rf_inputs *inputs) {
    for (int i = 0; i < RF_FORMAT_COUNT; i++)
        if (inputs->states[i] && inputs->formats[i]->close) inputs->formats[i]->close(inputs);
    rf_arena_free(&inputs->arena);
}

static const rf_input_format *format_of(const rf_cached_metadata *examined) {
    return examined->input->inputs->formats[examined->entry.format];
}

/* A view, a broken link, or a name that is missing from a group which a link may lead to. */
static bool may_rest_on_unnoted_files(const rf_cached_metadata *o, const char *name) {
    return o->is_view || (o->entry.kind == RF_ENTRY_OTHER && o->entry.obstacle) ||
           (o->entry.kind == RF_ENTRY_MISSING && !o->input->is_folder &&
            strrchr(name, '/') != name);
}

static rf_cached_metadata *asked_object(rf_input *input, const char *name) {
    rf_cached_metadata *o = rf_cached_metadata_of(input, name);
    if (o->asked) return o;
    if (input->is_folder) rf_input_format_of(input)->note_files(input, name);
    if (!o->examined)
        (rf_is_raw_name(name) ? input->inputs->formats[RF_FORMAT_NPY] : rf_input_format_of(input))
            ->examine(input, o);
    if (o->home) rf_inputs_note_use(input->inputs, o->home);
    input->inputs->stamps.may_miss_changes |= may_rest_on_unnoted_files(o, name);
    o->asked = true;
    input->asked++;
    return o;
}

const rf_entry *rf_input_entry(rf_input *input, const char *name) {
    return &asked_object(input, name)->entry;
}

const char *rf_input_home(rf_input *input, const char *name) {
    const char *home = asked_object(input, name)->home;
    return home ? home : input->path;
}

void rf_input_require(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (o->entry.kind == RF_ENTRY_MISSING || o->entry.kind == RF_ENTRY_OTHER)
        format_of(o)->require(input, o);
}

const rf_paths *rf_input_names(rf_input *input, const char *name, bool attributes) {
    rf_cached_metadata *o = asked_object(input, name);
    if (!o->names[attributes]) format_of(o)->list_names(input, o, attributes);
    return o->names[attributes];
}

rf_blob rf_input_attribute(rf_input *input, const char *owner, const char *name) {
    rf_cached_metadata *o = asked_object(input, owner);
    if (!rf_cached_metadata_attribute(o, name)) format_of(o)->read_attribute(input, o, name);
    return *rf_cached_metadata_attribute(o, name);
}

const rf_netcdf *rf_input_netcdf(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (!input->netcdf && !o->tried_as_netcdf && !o->home && format_of(o)->read_dimensions)
        format_of(o)->read_dimensions(input, o);
    o->tried_as_netcdf = true;
    return input->netcdf;
}

const rf_netcdf *rf_input_scales(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (!input->scales && !o->home && format_of(o)->read_scales)
        format_of(o)->read_scales(input, o);
    return o->home ? NULL : input->scales;
}

void rf_input_read_storage(rf_input *input, const char *name, rf_input_storage *storage) {
    rf_cached_metadata *o = asked_object(input, name);
    *storage = (rf_input_storage){.ndim = o->entry.ndim, .suits_a_pass = true};
    memcpy(storage->dim, o->entry.dim, sizeof storage->dim);
    memcpy(storage->most, o->entry.dim, sizeof storage->most);
    if (format_of(o)->read_storage) format_of(o)->read_storage(input, o, storage);
}

const rf_mappings *rf_input_mappings(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (o->is_view && !o->mappings) format_of(o)->read_mappings(input, o);
    return o->mappings;
}

const rf_blob *rf_input_descriptor(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (!o->descriptor.bytes) format_of(o)->describe(input, o);
    for (int i = 0; i < o->other_files.count; i++)
        rf_inputs_note_use(input->inputs, o->other_files.at[i]);
    return &o->descriptor;
}

const rf_paths *rf_input_other_files(rf_input *input, const char *name) {
    rf_input_descriptor(input, name);
    return &asked_object(input, name)->other_files;
}
