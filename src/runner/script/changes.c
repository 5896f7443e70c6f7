#include "runner/script/changes.h"

#include "io/fs/output_path.h"
#include "runner/script/contents.h"
#include "runner/state/persisted.h"

#include <inttypes.h>

/* A change's entry in the log. */
typedef struct {
    int64_t addition;
    uint64_t id;
} entry;

typedef struct {
    rf_script_changes *changes;
    const rf_request *request;
    rf_script *script;
    rf_catalog *catalog;
    const char *path;
    const rf_change *change;
    rf_hash128 key;
    bool has_unknown_input;   /* whose changes would not show */
    bool is_first_assignment; /* to its object, in this run */
} recalling;

static void add(rf_hash128 *hash, rf_hash128 more) {
    *hash = rf_hash128_of(*hash, &more, sizeof more);
}

/* Its entry is that of the last change that assigned it. */
static rf_hash128 key_of_object(const recalling *r) {
    return rf_script_key(r->change->name, rf_script_key(r->path, (rf_hash128){0}));
}

/* Collective. */
static void add_files(recalling *r) {
    const rf_catalog *catalog = r->catalog;
    rf_file_set_identity files = {.exists = true};
    for (int i = 0; catalog->metadata && i < r->change->paths.count; i++)
        if (!rf_output_same_path(r->change->paths.at[i], r->path))
            rf_stamps_identify(rf_metadata_stamps(catalog->metadata), r->change->paths.at[i],
                               &files);
    rf_ranks_broadcast(r->request->ranks, 0, &files, sizeof files);
    r->has_unknown_input |= !files.exists;
    if (files.exists) add(&r->key, files.hash);
}

static rf_status add_arrays(recalling *r, const rf_machine *machine, rf_error *err) {
    for (int i = 0; i < r->change->arrays.count && err->status == RF_OK; i++) {
        const rf_dataset_info *array = r->change->arrays.at[i];
        rf_hash128 contents = {0};
        if (array->handle->stored)
            contents = rf_persisted_of(array->handle->stored)->key;
        else if (rf_contents_can_be_hashed(machine, array))
            rf_script_hash_operand(r->request, machine, array, &contents, err);
        r->has_unknown_input |= !contents.low && !contents.high && rf_contents_bytes(array);
        add(&r->key, contents);
        r->key = rf_hash128_of(r->key, array->dim, (size_t)array->ndim * sizeof *array->dim);
        r->key = rf_hash128_of(r->key, &array->dtype, sizeof array->dtype);
    }
    return err->status;
}

/* Returns how often the key has come before in this run. */
static int64_t count(const recalling *r, rf_hash128 key) {
    rf_arena *arena = &r->script->arena;
    void **slot = rf_map_slot(arena, &r->script->change_counts, &key, sizeof key);
    if (!*slot) *slot = RF_NEW(arena, int64_t, 1);
    RF_PUSH(arena, r->changes->counts, *slot);
    return (*(int64_t *)*slot)++;
}

static void add_count(void *context) {
    recalling *r = context;
    add(&r->key, (rf_hash128){.low = (uint64_t)count(r, r->key)});
    r->is_first_assignment = r->change->assigns && !count(r, key_of_object(r));
}

static void note_as_new(void *context) {
    recalling *r = context;
    rf_arena *arena = &r->changes->arena;
    rf_hash128 object = key_of_object(r);
    RF_PUSH(arena, r->changes->fresh, (rf_new_change){r->key, r->path});
    if (!r->change->assigns) return;
    RF_PUSH(arena, r->changes->fresh, (rf_new_change){object, r->path});
    *rf_map_slot(arena, &r->changes->assigned, &object, sizeof object) = r->changes;
}

/* The number of the addition that brought what has that key into the file, or -1. */
static int64_t addition_of(const recalling *r, rf_hash128 key, rf_error *err) {
    void *file = r->change->earlier;
    bool is_logged = false;
    entry logged;
    char id[17];
    if (!file || rf_script_find(r->request, key, &is_logged, err) != RF_OK || !is_logged ||
        rf_script_read(r->request, &logged, sizeof logged, err) != RF_OK)
        return -1;
    snprintf(id, sizeof id, "%016" PRIx64, logged.id);
    return rf_catalog_has_record(r->catalog, file, "riffle_id", (int)logged.addition, id, err)
               ? logged.addition
               : -1;
}

/* A change is undone when its object is assigned anew. */
static rf_change_state state_of(const recalling *r, rf_error *err) {
    rf_hash128 object = key_of_object(r);
    if (rf_map_find(&r->changes->assigned, &object, sizeof object)) return RF_CHANGE_IS_NEW;
    int64_t made = addition_of(r, r->key, err), assigned = addition_of(r, object, err);
    if (made >= 0 && made >= assigned) return RF_CHANGE_IS_MADE;
    return assigned >= 0 && r->is_first_assignment ? RF_CHANGE_REPLACES : RF_CHANGE_IS_NEW;
}

rf_status rf_script_change_recall(rf_script_changes *changes, const rf_request *request,
                                  rf_machine *machine, rf_catalog *catalog, rf_output_file *file,
                                  const rf_change *change, rf_change_state *out, rf_error *err) {
    recalling r = {changes, request, request->script, catalog, file->path, .change = change};
    r.key = key_of_object(&r);
    RF_TRY(rf_script_open(request, err));
    add(&r.key, change->calls);
    add_files(&r);
    RF_TRY(add_arrays(&r, machine, err));
    rf_arena_guard(&r.script->arena, add_count, &r, err);
    RF_TRY(rf_agree(request->ranks, err));
    *out = state_of(&r, err);
    if (*out == RF_CHANGE_IS_MADE && r.has_unknown_input)
        rf_fail(err, RF_ERR_JOB,
                "cannot tell whether these are the rows that an earlier run gave %s in %s, since a "
                "change to their source would not show. Read them into memory first; or if they "
                "are new, remove the checkpoint",
                change->name, file->path);
    else if (*out == RF_CHANGE_IS_MADE)
        rf_script_say_skipping(request);
    else if (rf_arena_guard(&changes->arena, note_as_new, &r, err) == RF_OK)
        file->id = rf_hash128_of(r.key, &file->id, sizeof file->id).low | 1;
done:
    return rf_agree(request->ranks, err);
}

rf_status rf_script_changes_record(const rf_script_changes *changes, const rf_request *request,
                                   const rf_effects *effects, rf_error *err) {
    for (int i = 0; i < changes->fresh.count; i++)
        for (const rf_output_file *file = effects->files.at;
             file < effects->files.at + effects->files.count; file++) {
            if (strcmp(file->path, changes->fresh.at[i].path) != 0) continue;
            rf_script_write(request, &(entry){file->addition, file->id}, sizeof(entry), err);
            rf_script_end_entry(request, changes->fresh.at[i].key, err);
        }
    return changes->fresh.count ? rf_agree(request->ranks, err) : err->status;
}

void rf_script_changes_close(rf_script_changes *changes, bool has_failed) {
    for (int i = 0; has_failed && i < changes->counts.count; i++) --*changes->counts.at[i];
    rf_arena_free(&changes->arena);
    *changes = (rf_script_changes){0};
}
