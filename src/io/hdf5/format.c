/* A job sends one query to all its files before it sends the next. With more files than may be
 * open, each query would reopen them all. So once a file has been opened, it is also read for
 * what is likely to be asked soon: see read_ahead. So is a file that a program
 * walks, since it is closed after each call. Likewise, opening a small dataset costs more
 * than reading it, so what its rows need is taken while it is open. */
#include "io/hdf5/format.h"

#include "base/interrupt.h"
#include "io/fs/descriptors.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/descriptor.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/netcdf.h"
#include "io/hdf5/open_files.h"
#include "io/hdf5/pytables.h"
#include "io/hdf5/virtual.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    MOST_OPEN_INPUTS = 32,
    /* Beyond these, reading costs more than to reopen the file, so it waits until it is asked for.
     */
    FEW_CHUNKS = 256,
    FEW_ATTRIBUTES = 64,
    SMALL_ATTRIBUTE_BYTES = 4 << 10,
    /* Objects read ahead for each that a job has asked about, after its first few. */
    AHEAD_PER_ASKED = 4,
    FIRST_FEW = 3,
    /* A job that has asked about so many may only be walking the file, or copying it. */
    MANY_OBJECTS = 64,
    MANY_OPENINGS = 16,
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

/* A group that is being read ahead, and the next of its members. */
typedef struct {
    const rf_cached_metadata *group;
    int next;
} walk_step;

/* The state of an rf_input. */
typedef struct {
    hid_t id;
    hid_t latest; /* the object being examined, which stays open for its details */
    const rf_cached_metadata *latest_object;
    bool is_being_written, has_user_block, has_small_cache;
    int read_ahead, openings;
    RF_LIST(walk_step) walk; /* from the root down */
    rf_map walked;           /* the groups that it has entered, by identity */
} file_state;

/* The state of an rf_inputs. */
typedef struct {
    file_state *open[MOST_OPEN_INPUTS];
    int most_open, next_to_close;
    rf_held_files held;
    rf_short_variables short_variables;
} inputs_state;

static inputs_state *state_of_inputs(rf_inputs *inputs) {
    if (!inputs->states[RF_FORMAT_HDF5]) {
        inputs_state *all = inputs->states[RF_FORMAT_HDF5] =
            RF_NEW(&inputs->arena, inputs_state, 1);
        all->most_open = RF_MAX(RF_MIN(rf_spare_descriptors() / 4, MOST_OPEN_INPUTS), 1);
    }
    return inputs->states[RF_FORMAT_HDF5];
}

static file_state *state_of(rf_input *input) {
    file_state closed = {.id = H5I_INVALID_HID, .latest = H5I_INVALID_HID};
    if (!input->state) input->state = rf_arena_copy(&input->inputs->arena, &closed, sizeof closed);
    return input->state;
}

static void replace_latest(file_state *file, hid_t id) {
    if (id >= 0) H5Iinc_ref(id);
    if (file->latest >= 0) H5Idec_ref(file->latest);
    file->latest = id;
}

static void close_place(file_state **place) {
    if (!*place) return;
    replace_latest(*place, H5I_INVALID_HID);
    H5Fclose((*place)->id);
    (*place)->id = H5I_INVALID_HID;
    *place = NULL;
}

static hid_t open_file(rf_input *input) {
    rf_arena *arena = &input->inputs->arena;
    inputs_state *all = state_of_inputs(input->inputs);
    file_state *file = state_of(input);
    rf_input_files_hold_in(&all->held);
    if (file->id >= 0) return file->id;
    rf_interrupt_raise(arena);
    file_state **place = &all->open[all->next_to_close];
    all->next_to_close = (all->next_to_close + 1) % all->most_open;
    close_place(place);
    file->id = rf_input_file_open(input->path);
    if (file->id < 0) RF_RAISE_IO(arena, "cannot open %s: %s", input->path, rf_hdf5_failure());
    *place = file;
    file->openings++;
    file->has_small_cache = false;
    hsize_t user_block = 1;
    H5Pget_userblock(rf_hdf5_scoped(H5Fget_create_plist(file->id)), &user_block);
    file->has_user_block = user_block > 0;
    file->is_being_written = rf_hdf5_is_writable(file->id) || rf_input_is_swmr(file->id);
    if (rf_hdf5_is_writable(file->id)) rf_stamps_exempt(arena, &input->inputs->stamps, input->path);
    return file->id;
}

static void close_files(rf_inputs *inputs, bool held_too) {
    inputs_state *all = inputs->states[RF_FORMAT_HDF5];
    rf_hdf5_enter();
    for (int i = 0; i < all->most_open; i++) close_place(&all->open[i]);
    if (held_too) rf_input_files_release(&all->held);
    rf_hdf5_leave();
}

static rf_arena *lasting(const task *t) { return &t->input->inputs->arena; }

static void run_task(void *context) {
    task *t = context;
    t->in.file = open_file(t->input);
    rf_inputs *inputs = t->input->inputs;
    const rf_held_files *held = &state_of_inputs(inputs)->held;
    t->run(t);
    for (const rf_held_file *file = held->first; file; file = file->next)
        if (file->is_writable) rf_stamps_exempt(&inputs->arena, &inputs->stamps, file->path);
}

static void guard_scratch(void *context) {
    task *t = context;
    rf_arena_guard(t->in.arena, run_task, t, t->err);
}

/* Raises if the system broke down, since what the task concluded is then wrong. */
static rf_status attempt(task t, rf_error *err) {
    rf_arena scratch = {0};
    t.in = (rf_lookup){.arena = &scratch, .file = H5I_INVALID_HID, .path = t.input->path};
    t.err = err;
    size_t reported = t.input->inputs->report.size;
    rf_hdf5_enter();
    rf_arena_guard(lasting(&t), guard_scratch, &t, err);
    rf_error breakdown = {0};
    if (rf_hdf5_breakdown() && t.in.file >= 0)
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

static hid_t object_of(const task *t) {
    const file_state *file = state_of(t->input);
    return file->latest >= 0 && file->latest_object == t->object
               ? file->latest
               : rf_lookup_open(&t->in, t->object->name);
}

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

/* True only of a contiguous dataset, though not of all. It is much quicker than copying the
 * properties. With a user block, any dataset has a plausible offset, so those count as unknown. */
static bool is_contiguous(const task *t, hid_t dataset) {
    return !state_of(t->input)->has_user_block && H5Dget_offset(dataset) != HADDR_UNDEF;
}

static void examine(const task *t) {
    file_state *file = state_of(t->input);
    if (t->input->asked >= MANY_OBJECTS && !file->is_being_written && !file->has_small_cache) {
        rf_hdf5_limit_cache(file->id);
        file->has_small_cache = true;
    }
    hid_t id;
    rf_entry entry = rf_lookup_entry(&t->in, t->object->name, &id);
    char home[PATH_MAX] = "";
    if (id < 0 || H5Fget_name(id, home, sizeof home) <= 0 || !strcmp(home, t->input->path))
        home[0] = '\0';
    entry.is_one_piece = entry.kind == RF_ENTRY_DATASET && !*home && is_contiguous(t, id);
    bool is_view = entry.kind == RF_ENTRY_DATASET && !entry.is_one_piece &&
                   H5Pget_layout(rf_hdf5_scoped(H5Dget_create_plist(id))) == H5D_VIRTUAL;
    if (is_view && has_grown(t, id)) entry = rf_lookup_entry(&t->in, t->object->name, &id);
    if (!entry.is_one_piece)
        rf_netcdf_pad(lasting(t), &state_of_inputs(t->input->inputs)->short_variables, t->in.arena,
                      id, &entry);
    /* A view or an external link would hold other files open. */
    replace_latest(state_of(t->input), is_view || *home ? H5I_INVALID_HID : id);
    state_of(t->input)->latest_object = t->object;
    rf_cached_metadata_keep_entry(t->object, t->in.arena, entry, home, is_view);
}

static void list_names(const task *t) {
    bool has_none = t->attributes && !rf_has_attributes(object_of(t));
    rf_cached_metadata_keep_names(
        t->object, t->in.arena, t->attributes,
        has_none ? (rf_paths){0} : rf_lookup_names(&t->in, t->object->name, t->attributes));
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

static void write_descriptor(const task *t) {
    rf_cached_metadata *o = t->object;
    rf_paths uses = {0};
    rf_blob descriptor =
        rf_dataset_descriptor(t->in.arena, object_of(t), &o->entry, o->name, &uses);
    rf_cached_metadata_keep_descriptor(o, descriptor, uses);
}

static void write_descriptor_if_short(const task *t) {
    const rf_entry *entry = &t->object->entry;
    hid_t dataset = object_of(t);
    hsize_t chunk[H5S_MAX_RANK];
    int ndim = 0;
    if (!is_contiguous(t, dataset)) {
        hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
        if (H5Pget_layout(creation) == H5D_CHUNKED)
            ndim = H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    }
    int64_t chunks = 1;
    for (int axis = 0; axis < RF_MIN(ndim, entry->ndim); axis++)
        chunks *= rf_ceil_div(entry->dim[axis], RF_MAX((int64_t)chunk[axis], 1));
    if (chunks <= FEW_CHUNKS) write_descriptor(t);
}

static void note_storage(const task *t) {
    rf_input_storage storage;
    memset(&storage, 0, sizeof storage);
    hid_t dataset = object_of(t), creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    rf_dataset_storage(dataset, creation, &storage);
    if (storage.is_elsewhere || rf_fill_is_set(creation) || rf_hdf5_failure()) return;
    rf_packet packed = {.arena = t->in.arena};
    rf_put_sparse(&packed, &storage, sizeof storage);
    t->object->storage = rf_arena_copy(lasting(t), packed.bytes, packed.size);
}

static bool is_walked(rf_input *input) {
    const file_state *file = state_of(input);
    return file->openings >= MANY_OPENINGS && input->asked >= MANY_OBJECTS &&
           !file->is_being_written;
}

/* Returns whether it has the names of the attributes. */
static bool read_essentials(rf_input *input, rf_cached_metadata *o) {
    if (o->entry.type && !o->is_view)
        try_to((task){.run = write_descriptor_if_short, .input = input, .object = o});
    if (o->descriptor.bytes && is_walked(input))
        try_to((task){.run = note_storage, .input = input, .object = o});
    return try_to((task){.run = list_names, .input = input, .object = o, .attributes = true});
}

static void read_details(rf_input *input, rf_cached_metadata *o) {
    if (o->entry.kind == RF_ENTRY_MISSING || !read_essentials(input, o) ||
        o->names[true]->count > FEW_ATTRIBUTES)
        return;
    task t = {.run = read_attribute_if_small, .input = input, .object = o};
    for (int i = 0; i < o->names[true]->count; i++) {
        t.attribute = o->names[true]->at[i];
        try_to(t);
    }
}

static void look_ahead_at(rf_input *input, rf_cached_metadata *o) {
    if (o->examined) return;
    rf_interrupt_raise(&input->inputs->arena);
    state_of(input)->read_ahead++;
    if (try_to((task){.run = examine, .input = input, .object = o})) read_details(input, o);
}

static bool has_members(rf_input *input, rf_cached_metadata *group) {
    return group->names[false] ||
           try_to((task){.run = list_names, .input = input, .object = group});
}

static rf_cached_metadata *member_of(rf_input *input, const rf_cached_metadata *group, int index) {
    char name[2 * PATH_MAX];
    snprintf(name, sizeof name, "%s/%s", group->name[1] ? group->name : "",
             group->names[false]->at[index]);
    return rf_cached_metadata_of(input, name);
}

static void walk_into(rf_input *input, rf_cached_metadata *o) {
    rf_arena *arena = &input->inputs->arena;
    file_state *file = state_of(input);
    if (o->entry.kind != RF_ENTRY_GROUP || o->entry.link || o->home || strlen(o->name) >= PATH_MAX)
        return;
    void **entered =
        rf_map_slot(arena, &file->walked, &o->entry.identity, sizeof o->entry.identity);
    if (!*entered && has_members(input, o)) RF_PUSH(arena, file->walk, (walk_step){o, 0});
    *entered = o;
}

/* Goes on through the whole file, depth first. */
static void walk_ahead(rf_input *input, int allowed) {
    file_state *file = state_of(input);
    if (!file->walked.count) walk_into(input, rf_cached_metadata_of(input, "/"));
    while (file->walk.count && file->read_ahead < allowed) {
        walk_step *step = &file->walk.at[file->walk.count - 1];
        if (step->next == step->group->names[false]->count) {
            file->walk.count--;
            continue;
        }
        rf_cached_metadata *member = member_of(input, step->group, step->next++);
        look_ahead_at(input, member);
        walk_into(input, member);
    }
}

/* Reads the rest of an object, and the next few of its group. Their number grows with the job's
 * queries, so a walk of n objects opens a file about log n times, and what is read in vain stays
 * in proportion to what is used. */
static void read_ahead(rf_input *input, rf_cached_metadata *o) {
    read_details(input, o);
    int allowed = AHEAD_PER_ASKED * (input->asked + 1 - FIRST_FEW); /* with this one */
    const file_state *file = state_of(input);
    if (file->read_ahead >= allowed) return;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", RF_MAX((int)(strrchr(o->name, '/') - o->name), 1), o->name);
    rf_cached_metadata *group = rf_cached_metadata_of(input, name);
    if (!has_members(input, group)) return;
    for (int i = 0; i < group->names[false]->count && file->read_ahead < allowed; i++)
        look_ahead_at(input, member_of(input, group, i));
    if (is_walked(input)) walk_ahead(input, allowed);
}

static void open_object(const task *t) { rf_lookup_open(&t->in, t->object->name); }

static void survey_netcdf(const task *t) {
    hid_t dataset = rf_lookup_open(&t->in, t->object->name);
    if (!rf_netcdf_includes(dataset)) return;
    const rf_netcdf *file = rf_netcdf_survey(lasting(t), dataset);
    if (!rf_hdf5_breakdown()) t->input->netcdf = file;
}

static void survey_scales(const task *t) {
    const rf_netcdf *file = rf_netcdf_survey(lasting(t), rf_lookup_open(&t->in, t->object->name));
    if (!rf_hdf5_breakdown()) t->input->scales = file;
}

/* The table. */

static bool may_stay_open(rf_input *input, const rf_cached_metadata *o) {
    return (o->entry.is_one_piece || o->entry.kind == RF_ENTRY_GROUP) &&
           !state_of(input)->is_being_written && input->asked >= MANY_OBJECTS;
}

static void examine_object(rf_input *input, rf_cached_metadata *o) {
    perform((task){.run = examine, .input = input, .object = o});
    rf_inputs *inputs = input->inputs;
    const file_state *file = state_of(input);
    if (inputs->by_path.count > (size_t)state_of_inputs(inputs)->most_open || is_walked(input))
        read_ahead(input, o);
    else if (may_stay_open(input, o))
        return;
    else if (o->entry.type && file->latest >= 0 && !file->is_being_written)
        read_essentials(input, o);
    /* A reader would share the open dataset, and with it the wrong chunk cache. */
    rf_hdf5_enter();
    replace_latest(input->state, H5I_INVALID_HID);
    rf_hdf5_leave();
}

static void require_object(rf_input *input, rf_cached_metadata *o) {
    perform((task){.run = open_object, .input = input, .object = o});
}

static void names_of(rf_input *input, rf_cached_metadata *o, bool attributes) {
    perform((task){.run = list_names, .input = input, .object = o, .attributes = attributes});
}

static void attribute_of(rf_input *input, rf_cached_metadata *o, const char *name) {
    perform((task){.run = read_attribute, .input = input, .object = o, .attribute = name});
}

static void mappings_of(rf_input *input, rf_cached_metadata *o) {
    perform((task){.run = read_mappings, .input = input, .object = o});
}

static void make_latest(const task *t) {
    file_state *file = state_of(t->input);
    if (file->latest >= 0 && file->latest_object == t->object) return;
    replace_latest(file, object_of(t));
    file->latest_object = t->object;
}

/* What the stored numbers stand for is likely to be asked later. */
static void descriptor_of(rf_input *input, rf_cached_metadata *o) {
    bool lists_names = may_stay_open(input, o) && !o->names[true];
    if (lists_names) perform((task){.run = make_latest, .input = input, .object = o});
    perform((task){.run = write_descriptor, .input = input, .object = o});
    if (lists_names)
        try_to((task){.run = list_names, .input = input, .object = o, .attributes = true});
}

static void dimensions_of(rf_input *input, rf_cached_metadata *o) {
    perform((task){.run = survey_netcdf, .input = input, .object = o});
}

static void scales_of(rf_input *input, rf_cached_metadata *o) {
    perform((task){.run = survey_scales, .input = input, .object = o});
}

static bool has_signature(const rf_sample *sample) {
    return !memcmp(sample->head, RF_HDF5_SIGNATURE, sizeof sample->head);
}

static void release_inputs(rf_inputs *inputs) { close_files(inputs, false); }
static void close_inputs(rf_inputs *inputs) { close_files(inputs, true); }

const rf_input_format rf_hdf5_input_format = {.name = "an HDF5 file",
                                              .chunks = &rf_hdf5_chunk_format,
                                              .fallback_text = "through libhdf5 on one thread",
                                              .recognises = has_signature,
                                              .examine = examine_object,
                                              .require = require_object,
                                              .list_names = names_of,
                                              .read_attribute = attribute_of,
                                              .read_mappings = mappings_of,
                                              .describe = descriptor_of,
                                              .read_dimensions = dimensions_of,
                                              .read_scales = scales_of,
                                              .release = release_inputs,
                                              .close = close_inputs};

bool rf_hdf5_recognises(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    rf_hdf5_enter();
#if H5_VERSION_GE(1, 12, 0)
    bool is_hdf5 = H5Fis_accessible(path, H5P_DEFAULT) > 0;
#else
    bool is_hdf5 = H5Fis_hdf5(path) > 0;
#endif
    rf_hdf5_leave();
    return is_hdf5;
}
