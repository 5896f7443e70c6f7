/* A job asks each of its files one question before it asks the next. With more files than may be
 * open, each question would reopen them all. So once a file has been opened, it is also read for
 * what is likely to be asked soon: see read_ahead. */
#include "io/hdf5/inputs.h"

#include "base/interrupt.h"
#include "io/fs/descriptors.h"
#include "io/fs/suggest.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/metadata_cache.h"
#include "io/hdf5/pytables.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    /* Beyond these, reading costs more than to reopen the file, so it waits until it is asked for.
     */
    FEW_CHUNKS = 256,
    FEW_ATTRIBUTES = 64,
    SMALL_ATTRIBUTE_BYTES = 4 << 10,
    /* Objects read ahead for each that a job has asked about, after its first few. */
    AHEAD_PER_ASKED = 4,
    FIRST_FEW = 3,
};

/* One piece of work on an open file. `in.arena` is scratch. */
typedef struct task {
    void (*run)(const struct task *);
    rf_input *input;
    rf_cached_metadata *object;
    bool attributes;
    const char *attribute;
    rf_lookup in;
    rf_error *err;
} task;

typedef struct {
    uint64_t device, inode;
} identity;

static void note_identity(rf_inputs *inputs, const char *path, const struct stat *status) {
    rf_stamps_note(&inputs->arena, &inputs->stamps, path);
    identity file = {status->st_dev, status->st_ino};
    *rf_map_slot(&inputs->arena, &inputs->used, &file, sizeof file) = inputs;
}

void rf_inputs_note_use(rf_inputs *inputs, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) note_identity(inputs, path, &status);
}

bool rf_inputs_use(const rf_inputs *inputs, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 &&
           rf_map_find(&inputs->used, &(identity){status.st_dev, status.st_ino}, sizeof(identity));
}

rf_input *rf_input_at(rf_inputs *inputs, const char *path) {
    rf_arena *arena = &inputs->arena;
    void **known = rf_map_slot(arena, &inputs->by_path, path, strlen(path));
    if (*known) return *known;
    struct stat status;
    int cause = stat(path, &status) == 0 ? 0 : errno;
    if (cause)
        RF_RAISE_IO(arena, "cannot open %s: %s", path,
                    cause == ENOENT ? rf_describe_missing_file(arena, path) : strerror(cause));
    if (!S_ISREG(status.st_mode))
        RF_RAISE_IO(arena, "cannot open %s: it is a %s, not an HDF5 file", path,
                    S_ISDIR(status.st_mode) ? "directory" : "pipe or device");
    note_identity(inputs, path, &status);
    rf_input *input = RF_NEW(arena, rf_input, 1);
    *input = (rf_input){.inputs = inputs,
                        .path = rf_arena_copy(arena, path, strlen(path)),
                        .id = H5I_INVALID_HID,
                        .latest = H5I_INVALID_HID};
    return *known = input;
}

static void replace_latest(rf_input *input, hid_t id) {
    if (id >= 0) H5Iinc_ref(id);
    if (input->latest >= 0) H5Idec_ref(input->latest);
    input->latest = id;
}

static void close_place(rf_input **place) {
    if (!*place) return;
    replace_latest(*place, H5I_INVALID_HID);
    H5Fclose((*place)->id);
    (*place)->id = H5I_INVALID_HID;
    *place = NULL;
}

static void open_file(rf_input *input) {
    rf_inputs *inputs = input->inputs;
    if (input->id >= 0) return;
    rf_interrupt_raise(&inputs->arena);
    if (!inputs->most_open)
        inputs->most_open = RF_MAX(RF_MIN(rf_spare_descriptors() / 4, RF_MOST_OPEN_INPUTS), 1);
    rf_input **place = &inputs->open[inputs->next_to_close];
    inputs->next_to_close = (inputs->next_to_close + 1) % inputs->most_open;
    close_place(place);
    input->id = rf_input_file_open(input->path);
    if (input->id < 0)
        RF_RAISE_IO(&inputs->arena, "cannot open %s: %s", input->path, rf_hdf5_failure());
    *place = input;
}

void rf_inputs_release(rf_inputs *inputs) {
    if (!inputs->most_open) return;
    rf_hdf5_enter();
    for (int i = 0; i < inputs->most_open; i++) close_place(&inputs->open[i]);
    rf_hdf5_leave();
}

void rf_inputs_close(rf_inputs *inputs) {
    rf_inputs_release(inputs);
    rf_hdf5_enter();
    rf_input_files_release();
    rf_hdf5_leave();
    rf_arena_free(&inputs->arena);
}

static rf_arena *lasting(const task *t) { return &t->input->inputs->arena; }

static void run_task(void *context) {
    task *t = context;
    open_file(t->input);
    t->in.file = t->input->id;
    t->run(t);
}

static void guard_scratch(void *context) {
    task *t = context;
    rf_arena_guard(t->in.arena, run_task, t, t->err);
}

/* Raises if the system broke down, since what the task concluded is then wrong. */
static rf_status attempt(task t, rf_error *err) {
    rf_arena scratch = {0};
    t.in = (rf_lookup){.arena = &scratch, .path = t.input->path};
    t.err = err;
    size_t reported = t.input->inputs->report.size;
    rf_hdf5_enter();
    rf_arena_guard(lasting(&t), guard_scratch, &t, err);
    rf_error breakdown = {0};
    if (rf_hdf5_breakdown() && t.input->id >= 0)
        rf_fail(&breakdown, RF_ERR_IO, "cannot read %s: %s", t.input->path, rf_hdf5_breakdown());
    rf_hdf5_leave();
    rf_arena_free(&scratch);
    if (breakdown.status != RF_OK || err->status != RF_OK) t.input->inputs->report.size = reported;
    if (breakdown.status != RF_OK) rf_reraise(lasting(&t), &breakdown, (rf_pos){0});
    return err->status;
}

static void perform(task t) {
    rf_error err = {0};
    if (attempt(t, &err) != RF_OK) rf_reraise(lasting(&t), &err, (rf_pos){0});
}

/* A failure leaves the matter unknown, so it comes again if the job asks. */
static bool try_to(task t) { return attempt(t, &(rf_error){0}) == RF_OK; }

static void list_sources(void *context) {
    const task *t = context;
    const char *name = t->object->name;
    rf_view_mappings(t->in.arena, rf_lookup_open(&t->in, name), t->in.path, name);
}

/* A view that grows with its sources has its true shape only once those are held. A failure to
 * hold them comes again when its rows are asked for. */
static bool has_grown(const task *t, hid_t view) {
    hsize_t most[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(view)), NULL, most);
    int held = rf_input_files_held();
    bool may_grow = ndim < 0;
    for (int axis = 0; axis < ndim; axis++) may_grow |= most[axis] == H5S_UNLIMITED;
    rf_error err = {0};
    if (may_grow && rf_arena_guard(t->in.arena, list_sources, (void *)t, &err) == RF_ERR_MEMORY)
        rf_reraise(t->in.arena, &err, (rf_pos){0});
    rf_hdf5_forget_failure();
    return rf_input_files_held() > held;
}

static void examine(const task *t) {
    hid_t id;
    rf_entry entry = rf_lookup_entry(&t->in, t->object->name, &id);
    char home[PATH_MAX] = "";
    if (id < 0 || H5Fget_name(id, home, sizeof home) <= 0 || !strcmp(home, t->input->path))
        home[0] = '\0';
    bool is_view = entry.kind == RF_ENTRY_DATASET &&
                   H5Pget_layout(rf_hdf5_scoped(H5Dget_create_plist(id))) == H5D_VIRTUAL;
    if (is_view && has_grown(t, id)) entry = rf_lookup_entry(&t->in, t->object->name, &id);
    rf_netcdf_pad(lasting(t), &t->input->inputs->short_variables, t->in.arena, id, &entry);
    /* A view or an external link would hold other files open. */
    replace_latest(t->input, is_view || *home ? H5I_INVALID_HID : id);
    rf_cached_metadata_keep_entry(t->object, t->in.arena, entry, home, is_view);
}

static void list_names(const task *t) {
    rf_cached_metadata_keep_names(t->object, t->in.arena, t->attributes,
                                  rf_lookup_names(&t->in, t->object->name, t->attributes));
}

static void read_attribute(const task *t) {
    rf_value value = rf_attribute_read(&t->in, t->object->name, t->attribute);
    rf_pytables_find_bool_attribute(&t->in, t->object->name, t->attribute, &value);
    rf_packet packed = {.arena = t->in.arena};
    rf_put_value(&packed, &value);
    rf_cached_metadata_keep_attribute(t->object, t->attribute, rf_packet_blob(&packed));
}

static void read_attribute_if_small(const task *t) {
    H5A_info_t info;
    if (H5Aget_info_by_name(t->in.file, t->object->name, t->attribute, &info, H5P_DEFAULT) >= 0 &&
        info.data_size <= SMALL_ATTRIBUTE_BYTES)
        read_attribute(t);
}

static void read_mappings(const task *t) {
    const char *name = t->object->name;
    rf_mappings found =
        rf_view_mappings(lasting(t), rf_lookup_open(&t->in, name), t->in.path, name);
    t->object->mappings = rf_arena_copy(lasting(t), &found, sizeof found);
}

static void write_recipe(const task *t) {
    rf_cached_metadata *o = t->object;
    rf_paths uses = {0};
    rf_blob descriptor = rf_dataset_descriptor(t->in.arena, rf_lookup_open(&t->in, o->name),
                                               &o->entry, o->name, &uses);
    rf_cached_metadata_keep_descriptor(o, descriptor, uses);
}

static void write_recipe_if_short(const task *t) {
    const rf_entry *entry = &t->object->entry;
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(rf_lookup_open(&t->in, t->object->name)));
    hsize_t chunk[H5S_MAX_RANK];
    int ndim =
        H5Pget_layout(creation) == H5D_CHUNKED ? H5Pget_chunk(creation, H5S_MAX_RANK, chunk) : 0;
    int64_t chunks = 1;
    for (int axis = 0; axis < RF_MIN(ndim, entry->ndim); axis++)
        chunks *= rf_ceil_div(entry->dim[axis], RF_MAX((int64_t)chunk[axis], 1));
    if (chunks <= FEW_CHUNKS) write_recipe(t);
}

static void read_details(rf_input *input, rf_cached_metadata *o) {
    if (o->entry.kind == RF_ENTRY_MISSING) return;
    if (o->entry.type && !o->is_view)
        try_to((task){.run = write_recipe_if_short, .input = input, .object = o});
    task t = {.run = list_names, .input = input, .object = o, .attributes = true};
    if (!try_to(t) || o->names[true]->count > FEW_ATTRIBUTES) return;
    t.run = read_attribute_if_small;
    for (int i = 0; i < o->names[true]->count; i++) {
        t.attribute = o->names[true]->at[i];
        try_to(t);
    }
}

/* Reads the rest of an object, and the next few of its group. Their number grows with the job's
 * questions, so a walk of n objects opens a file about log n times, and what is read in vain stays
 * in proportion to what is used. */
static void read_ahead(rf_input *input, rf_cached_metadata *o) {
    read_details(input, o);
    int allowed = AHEAD_PER_ASKED * (input->asked - FIRST_FEW);
    if (input->read_ahead >= allowed) return;
    char name[2 * PATH_MAX];
    int folder = (int)(strrchr(o->name, '/') - o->name);
    snprintf(name, sizeof name, "%.*s", RF_MAX(folder, 1), o->name);
    rf_cached_metadata *group = rf_cached_metadata_of(input, name);
    if (!group->names[false] && !try_to((task){.run = list_names, .input = input, .object = group}))
        return;
    const rf_paths *members = group->names[false];
    for (int i = 0; i < members->count && input->read_ahead < allowed; i++) {
        snprintf(name, sizeof name, "%.*s/%s", folder, o->name, members->at[i]);
        rf_cached_metadata *sibling = rf_cached_metadata_of(input, name);
        if (sibling->examined) continue;
        input->read_ahead++;
        if (try_to((task){.run = examine, .input = input, .object = sibling}))
            read_details(input, sibling);
    }
}

static rf_cached_metadata *asked_object(rf_input *input, const char *name) {
    rf_inputs *inputs = input->inputs;
    rf_cached_metadata *o = rf_cached_metadata_of(input, name);
    if (o->asked) return o;
    bool known = o->examined;
    if (!known) perform((task){.run = examine, .input = input, .object = o});
    if (o->home) rf_inputs_note_use(inputs, o->home);
    o->asked = true;
    input->asked++;
    if (!known && inputs->by_path.count > (size_t)inputs->most_open) read_ahead(input, o);
    if (!known) { /* a reader would share the open dataset, and with it the wrong chunk cache */
        rf_hdf5_enter();
        replace_latest(input, H5I_INVALID_HID);
        rf_hdf5_leave();
    }
    return o;
}

const rf_entry *rf_input_entry(rf_input *input, const char *name) {
    return &asked_object(input, name)->entry;
}

const char *rf_input_home(rf_input *input, const char *name) {
    const char *home = asked_object(input, name)->home;
    return home ? home : input->path;
}

static void open_object(const task *t) { rf_lookup_open(&t->in, t->object->name); }

void rf_input_require(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (o->entry.kind == RF_ENTRY_MISSING || o->entry.kind == RF_ENTRY_OTHER)
        perform((task){.run = open_object, .input = input, .object = o});
}

const rf_paths *rf_input_names(rf_input *input, const char *name, bool attributes) {
    rf_cached_metadata *o = asked_object(input, name);
    if (!o->names[attributes])
        perform((task){.run = list_names, .input = input, .object = o, .attributes = attributes});
    return o->names[attributes];
}

rf_blob rf_input_attribute(rf_input *input, const char *owner, const char *name) {
    rf_cached_metadata *o = asked_object(input, owner);
    if (!rf_cached_metadata_attribute(o, name))
        perform((task){.run = read_attribute, .input = input, .object = o, .attribute = name});
    return *rf_cached_metadata_attribute(o, name);
}

static void survey_netcdf(const task *t) {
    hid_t dataset = rf_lookup_open(&t->in, t->object->name);
    if (!rf_netcdf_includes(dataset)) return;
    const rf_netcdf *file = rf_netcdf_survey(lasting(t), dataset);
    if (!rf_hdf5_breakdown()) t->input->netcdf = file;
}

const rf_netcdf *rf_input_netcdf(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (!input->netcdf && !o->tried_as_netcdf && !o->home)
        perform((task){.run = survey_netcdf, .input = input, .object = o});
    o->tried_as_netcdf = true;
    return input->netcdf;
}

const rf_mappings *rf_input_mappings(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (o->is_view && !o->mappings)
        perform((task){.run = read_mappings, .input = input, .object = o});
    return o->mappings;
}

const rf_blob *rf_input_descriptor(rf_input *input, const char *name) {
    rf_cached_metadata *o = asked_object(input, name);
    if (!o->descriptor.bytes) perform((task){.run = write_recipe, .input = input, .object = o});
    for (int i = 0; i < o->recipe_uses.count; i++)
        rf_inputs_note_use(input->inputs, o->recipe_uses.at[i]);
    return &o->descriptor;
}

const rf_paths *rf_input_other_files(rf_input *input, const char *name) {
    rf_input_descriptor(input, name);
    return &asked_object(input, name)->recipe_uses;
}
