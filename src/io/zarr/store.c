#include "io/zarr/store.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "io/fs/coherence.h"
#include "io/fs/file.h"
#include "io/fs/link_switch.h"
#include "io/zarr/parsing.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LARGEST_DOCUMENT = 256 << 20 };

/* In their order of precedence. */
static const char *const kinds[] = {RF_ZARR_JSON, RF_ZARR_ARRAY, RF_ZARR_GROUP};

/* 0 if it is there, ENOENT if it is not, and another errno if that is unknown. */
static int look_for(const char *folder, const char *file) {
    char path[PATH_MAX];
    struct stat status;
    if (snprintf(path, sizeof path, "%s/%s", folder, file) >= PATH_MAX) return ENOENT;
    if (lstat(path, &status) == 0)
        return S_ISLNK(status.st_mode) && rf_switch_hides(path) ? ENOENT : 0;
    bool is_absent = errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG || errno == EACCES;
    return is_absent ? ENOENT : errno;
}

/* One that cannot be looked at counts, so that reading it says why. */
bool rf_zarr_is_node(const char *folder) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (look_for(folder, kinds[i]) != ENOENT) return true;
    return false;
}

bool rf_zarr_has_document(rf_arena *arena, const char *folder, const char *file) {
    int cause = look_for(folder, file);
    if (cause && cause != ENOENT)
        RF_RAISE_IO_AS(arena, rf_cause_of_errno(cause), "cannot open %s/%s: %s", folder, file,
                       strerror(cause));
    return !cause;
}

const char *rf_zarr_folder_of(rf_input *input, const char *name) {
    rf_arena *arena = &input->inputs->arena;
    if (strstr(rf_arena_printf(arena, "%s/", name), "/../")) return NULL;
    return rf_arena_printf(arena, "%s%s", input->path, name[1] ? name : "");
}

rf_paths rf_zarr_documents_in(rf_arena *arena, const char *folder) {
    rf_paths paths = {0};
    const char *attributes = rf_arena_printf(arena, "%s/" RF_ZARR_ATTRIBUTES, folder);
    rf_refresh_name(attributes);
    const char *document = NULL;
    for (size_t i = 0; !document && i < sizeof kinds / sizeof *kinds; i++)
        if (rf_zarr_has_document(arena, folder, kinds[i])) document = kinds[i];
    if (document) RF_PUSH(arena, paths, rf_arena_printf(arena, "%s/%s", folder, document));
    if (document && document != kinds[0] && rf_zarr_has_document(arena, folder, RF_ZARR_ATTRIBUTES))
        RF_PUSH(arena, paths, attributes);
    return paths;
}

/* The bytes are from malloc, and are the caller's to free even on failure. */
static rf_status read_document(const char *path, rf_blob *text, rf_error *err) {
    struct statx status;
    int cause = rf_stat_fresh(path, &status);
    if (cause)
        return rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)), "cannot open %s: %s",
                       path, strerror(cause));
    if (!S_ISREG(status.stx_mode) || status.stx_size > LARGEST_DOCUMENT)
        return rf_fail(err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_FILE),
                       "cannot read %s: it is not a plain file of at most %s", path,
                       rf_size_text(LARGEST_DOCUMENT).text);
    char *bytes = malloc(status.stx_size + 1);
    *text = (rf_blob){bytes, status.stx_size};
    rf_file *file;
    if (!bytes) return rf_fail_memory(err);
    if (rf_file_open(path, path, false, &file, err) != RF_OK) return err->status;
    rf_file_read(file, 0, bytes, (int64_t)text->size, err);
    return rf_file_close(file, false, err);
}

typedef struct {
    rf_arena *arena;
    rf_zarr_object *object;
    rf_blob texts[2];
} reading;

static void parse_documents(void *context) {
    const reading *r = context;
    const char *file = strrchr(r->object->documents.at[0], '/') + 1;
    r->object->node = rf_zarr_parse(r->arena, file, r->texts[0], r->texts[1]);
    rf_zarr_apply_conventions(r->arena, &r->object->node);
}

static void read_node(rf_arena *arena, rf_zarr_object *object) {
    reading r = {.arena = arena, .object = object};
    rf_error err = {0};
    for (int i = 0; i < object->documents.count && err.status == RF_OK; i++)
        read_document(object->documents.at[i], &r.texts[i], &err);
    if (err.status == RF_OK) rf_arena_guard(arena, parse_documents, &r, &err);
    for (int i = 0; i < 2; i++) free((void *)r.texts[i].bytes);
    if (err.status != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
}

typedef struct {
    rf_arena *arena;
    const char *path;
    rf_blob text;
    json_object *json;
} loading;

static void parse_json(void *context) {
    loading *l = context;
    l->json = rf_zarr_json_parse(l->arena, strrchr(l->path, '/') + 1, l->text);
}

json_object *rf_zarr_document_at(rf_arena *arena, const char *path) {
    loading l = {arena, .path = path};
    rf_error err = {0};
    if (read_document(path, &l.text, &err) == RF_OK) rf_arena_guard(arena, parse_json, &l, &err);
    free((void *)l.text.bytes);
    if (err.status == RF_ERR_DATA)
        RF_RAISE_IO(arena, "%.*s %s", (int)(strrchr(path, '/') - path), path, err.text);
    if (err.status != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
    return l.json;
}

/* Before Zarr 2 had "dimension_separator", a store could nest its chunks and not say so. */
static void find_separator(rf_arena *arena, rf_zarr_object *object) {
    rf_zarr_node *node = &object->node;
    struct stat status;
    if (node->version == 2 && node->layout.ndim > 1 && !node->names_separator &&
        stat(rf_arena_printf(arena, "%s/0", object->folder), &status) == 0 &&
        S_ISDIR(status.st_mode))
        node->layout.separator = '/';
}

rf_zarr_object rf_zarr_object_in(rf_arena *arena, const char *folder) {
    rf_zarr_object object = {folder, .documents = rf_zarr_documents_in(arena, folder)};
    if (!object.documents.count) return (rf_zarr_object){0};
    read_node(arena, &object);
    find_separator(arena, &object);
    return object;
}

/* The state of an rf_input. */
typedef struct {
    rf_map objects;
    int64_t opened;
    bool was_opened_earlier; /* by a program that has put off reading it */
} store;

static store *store_of(rf_input *input) {
    if (input->state) return input->state;
    const rf_map *times = input->inputs->stamps.unchanged_since;
    const int64_t *since = times ? rf_map_find(times, input->path, strlen(input->path)) : NULL;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    store fresh = {.opened = since ? *since : now.tv_sec * INT64_C(1000000000) + now.tv_nsec,
                   .was_opened_earlier = since};
    return input->state = rf_arena_copy(&input->inputs->arena, &fresh, sizeof fresh);
}

int64_t rf_zarr_changed_after(rf_input *input, const char *folder) {
    return store_of(input)->opened + (rf_is_coherent(folder) ? 0 : RF_CLOCK_SKEW);
}

static void check_unchanged(rf_input *input, const rf_zarr_object *object) {
    for (int i = 0; i < object->documents.count; i++) {
        struct stat status;
        if (stat(object->documents.at[i], &status) == 0 &&
            rf_modified_after(&status, rf_zarr_changed_after(input, object->folder)))
            RF_RAISE_IO(&input->inputs->arena,
                        "%s was changed during the run, so nothing was written",
                        object->documents.at[i]);
    }
}

const rf_zarr_object *rf_zarr_object_at(rf_input *input, const char *name) {
    static const rf_zarr_object missing;
    rf_arena *arena = &input->inputs->arena;
    void **known = rf_map_slot(arena, &store_of(input)->objects, name, strlen(name));
    if (*known) return *known;
    rf_interrupt_raise(arena);
    const char *folder = rf_zarr_folder_of(input, name);
    rf_zarr_object found = folder ? rf_zarr_object_in(arena, folder) : missing;
    if (!found.folder) return *known = (void *)&missing;
    struct stat status;
    if (stat(found.folder, &status) != 0)
        RF_RAISE_IO_AS(arena, rf_cause_of_errno(errno), "cannot open %s: %s", found.folder,
                       strerror(errno));
    rf_zarr_object *object = rf_arena_copy(arena, &found, sizeof found);
    object->identity = rf_hash(input->path, strlen(input->path)) + status.st_ino;
    if (store_of(input)->was_opened_earlier) check_unchanged(input, object);
    return *known = object;
}

typedef struct {
    rf_arena *arena;
    const char *folder;
    DIR *listing;
    rf_paths names;
} members;

static _Noreturn void fail_to_list(const members *m) {
    RF_RAISE_IO_AS(m->arena, rf_cause_of_errno(errno), "cannot list %s: %s", m->folder,
                   strerror(errno));
}

/* The last is an output that is still being written. */
static bool is_no_member(const char *name) {
    return !strcmp(name, ".") || !strcmp(name, "..") ||
           (*name == '.' && !strcmp(strrchr(name, '.'), ".partial"));
}

/* A member that is closed to this user is not passed over in silence. */
static void list_members(void *context) {
    members *m = context;
    for (const struct dirent *entry; errno = 0, (entry = readdir(m->listing));) {
        const char *name = entry->d_name;
        if (entry->d_type == DT_REG || is_no_member(name)) continue;
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", m->folder, name) >= PATH_MAX) continue;
        if (rf_zarr_is_node(path))
            RF_PUSH(m->arena, m->names, rf_arena_copy(m->arena, name, strlen(name)));
        else if (errno == EACCES)
            RF_RAISE_IO_AS(m->arena, RF_CAUSE_PERMISSION, "cannot open %s: %s", path,
                           strerror(errno));
    }
    if (errno) fail_to_list(m);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

rf_paths rf_zarr_members(rf_input *input, const rf_zarr_object *group) {
    if (!group->folder || group->node.is_array) return (rf_paths){0};
    return rf_zarr_members_in(&input->inputs->arena, group->folder);
}

rf_paths rf_zarr_members_in(rf_arena *arena, const char *folder) {
    members m = {arena, .folder = folder};
    if (!(m.listing = opendir(m.folder))) fail_to_list(&m);
    rf_error err = {0};
    rf_arena_guard(m.arena, list_members, &m, &err);
    closedir(m.listing);
    if (err.status != RF_OK) rf_reraise(m.arena, &err, (rf_pos){0});
    if (m.names.count) qsort(m.names.at, (size_t)m.names.count, sizeof *m.names.at, compare_names);
    return m.names;
}
