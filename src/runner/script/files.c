/* A file is the script's own while it has the size and time that a run left it with. One that has
 * been edited since holds someone else's work. */
#include "runner/script/files.h"

#include "io/fs/coherence.h"
#include "io/fs/tree.h"

#include <errno.h>
#include <fcntl.h>

/* A rename changes neither. Both are zero if there is no file. */
typedef struct {
    rf_hash128 file, version;
} file_keys;

/* A folder has the sum of a hash of each file in it, and the latest of their times. */
typedef struct {
    uint64_t size, modified;
} version;

static int add_member(void *context, int folder, const char *name, int type) {
    if (type == DT_DIR) return rf_folder_each(folder, name, add_member, context);
    version *whole = context;
    struct statx status;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status))
        return errno;
    uint64_t modified = rf_nanoseconds(status.stx_mtime);
    whole->size += rf_hash128_of((rf_hash128){status.stx_size, modified}, name, strlen(name)).low;
    whole->modified = RF_MAX(whole->modified, modified);
    return 0;
}

/* For the file at `place`, which has or is to have the name `path`. Returns errno, or 0. */
static int find_keys(const char *place, const char *path, file_keys *keys) {
    struct statx status;
    *keys = (file_keys){0};
    int cause = rf_stat_fresh(place, &status);
    if (cause) return cause;
    uint64_t born = status.stx_mask & STATX_BTIME ? rf_nanoseconds(status.stx_btime) : 0;
    version v = {status.stx_size, rf_nanoseconds(status.stx_mtime)};
    if (S_ISDIR(status.stx_mode)) {
        v = (version){0};
        if ((cause = rf_folder_each(AT_FDCWD, place, add_member, &v))) return cause;
    }
    keys->file = rf_script_key(path, rf_script_key("file", (rf_hash128){status.stx_ino, born}));
    keys->version = rf_script_key(path, rf_script_key("version", (rf_hash128){v.size, v.modified}));
    rf_outlast_tick(v.modified, false); /* so that an edit which follows at once still shows */
    return 0;
}

static void add_version(rf_hash128 *state, const file_keys *keys) {
    *state = rf_hash128_of(*state, &keys->version, sizeof keys->version);
}

static bool may_replace(const rf_script_plan *plan, const file_keys *keys, rf_error *err) {
    const rf_script *script = plan->request->script;
    const void *maker = rf_value_table_find(&script->outputs, keys->file);
    if (maker) return memcmp(maker, &plan->key, sizeof plan->key) == 0;
    return rf_result_log_find(script->log, keys->version, err);
}

rf_status rf_script_files_examine(rf_script_plan *plan, rf_hash128 *state, rf_error *err) {
    const rf_ranks *ranks = plan->request->ranks;
    *state = (rf_hash128){0};
    if (!plan->files.count) return err->status;
    for (int i = 0; i < plan->files.count; i++) {
        rf_script_file *file = &plan->files.at[i];
        file_keys keys = {0};
        file->may_replace = ranks->rank == 0 && find_keys(file->path, file->path, &keys) == 0 &&
                            may_replace(plan, &keys, err);
        rf_ranks_broadcast(ranks, 0, &file->may_replace, sizeof file->may_replace);
        add_version(state, &keys);
    }
    rf_ranks_broadcast(ranks, 0, state, sizeof *state);
    return rf_agree(ranks, err);
}

bool rf_script_plan_may_replace(const void *context, const char *path) {
    const rf_script_plan *plan = context;
    for (int i = 0; i < plan->files.count; i++)
        if (!strcmp(plan->files.at[i].path, path)) return plan->files.at[i].may_replace;
    return false;
}

static void note_maker(const rf_script_plan *plan, const file_keys *keys, rf_error *err) {
    if (plan->request->ranks->rank == 0 && err->status == RF_OK)
        rf_value_table_add(&plan->request->script->outputs, keys->file, &plan->key,
                           sizeof plan->key, err);
}

rf_status rf_script_files_accept(const rf_script_plan *plan, rf_error *err) {
    for (int i = 0; plan->request->ranks->rank == 0 && i < plan->files.count; i++) {
        file_keys keys;
        const char *path = plan->files.at[i].path;
        if (find_keys(path, path, &keys) == 0) note_maker(plan, &keys, err);
    }
    return rf_agree(plan->request->ranks, err);
}

void rf_script_files_log_stores(const rf_script_plan *plan, const rf_effects *effects) {
    for (int i = 0; plan->request->ranks->rank == 0 && i < effects->files.count; i++) {
        const rf_output_file *file = &effects->files.at[i];
        rf_error of_no_consequence = {0};
        file_keys keys;
        if (!file->addition || !file->traits->is_folder || find_keys(file->path, file->path, &keys))
            continue;
        rf_script_end_entry(plan->request, keys.version, &of_no_consequence);
        note_maker(plan, &keys, &of_no_consequence);
    }
}

rf_status rf_script_files_announce(const rf_script_plan *plan, const rf_outputs *outputs,
                                   rf_hash128 *state, rf_error *err) {
    const rf_request *request = plan->request;
    *state = (rf_hash128){0};
    for (int i = 0; i < plan->files.count; i++) {
        const rf_shard *part = &outputs->parts.at[i];
        const char *path = plan->files.at[i].path;
        file_keys keys = {0};
        int cause =
            part->owned ? find_keys(part->format->temporary_path(part->owned), path, &keys) : 0;
        if (cause) rf_fail(err, RF_ERR_IO, "cannot write %s: %s", path, strerror(cause));
        RF_TRY(rf_agree(request->ranks, err));
        rf_ranks_broadcast(request->ranks, part->owner, &keys, sizeof keys);
        add_version(state, &keys);
        rf_script_end_entry(request, keys.version, err);
        note_maker(plan, &keys, err);
    }
done:
    return rf_agree(request->ranks, err);
}
