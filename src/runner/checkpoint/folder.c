/* Takes a checkpoint's folder, and reads what it holds. */
#include "io/fs/coherence.h"
#include "runner/checkpoint/state.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Collective, and agrees. A folder on each host's own disk would fail only at the resume. */
static rf_status check_shared(const rf_checkpoint *c, rf_error *err) {
    char probe[PATH_MAX] = "";
    rf_file *file = NULL;
    if (c->ranks->count == 1) return err->status;
    if (c->ranks->rank == 0) {
        snprintf(probe, sizeof probe, "%s", rf_folder_private_path(&c->folder));
        rf_file_create(probe, &file, err);
        rf_file_close(file, false, err);
    }
    rf_ranks_broadcast(c->ranks, 0, probe, sizeof probe);
    char here[2 * PATH_MAX];
    snprintf(here, sizeof here, "%.*s%s", PATH_MAX, c->path, strrchr(probe, '/'));
    rf_refresh_name(c->path);
    rf_refresh_name(here);
    if (access(here, F_OK) != 0)
        rf_fail(err, RF_ERR_IO, "the checkpoint %s is not in a folder that all ranks see (%s)",
                c->path, strerror(errno));
    rf_agree(c->ranks, err);
    if (c->ranks->rank == 0) unlink(probe);
    return err->status;
}

static bool is_complete(const rf_manifest *m) {
    int plans = m->of[RF_RECORD_PLAN].count, positions = m->of[RF_RECORD_POSITION].count;
    int values = m->of[RF_RECORD_VALUE].count, lowerings = m->of[RF_RECORD_LOWERING].count;
    return m->of[RF_RECORD_RELEASE].count == 1 && m->of[RF_RECORD_JOB].count == 1 &&
           m->of[RF_RECORD_SETTINGS].count == 1 && m->of[RF_RECORD_SETTINGS].at->n[1] > 0 &&
           positions <= 1 && values <= plans && values >= plans - 1 &&
           (!positions || values < plans) && lowerings <= 1 &&
           m->of[RF_RECORD_CURRENT].count == lowerings * positions;
}

static bool knows_lowering(const rf_manifest *m) {
    const rf_records *lowering = &m->of[RF_RECORD_LOWERING];
    return !lowering->count ||
           (lowering->at->n[0] >= RF_FIRST_EDITION && lowering->at->n[0] <= RF_LATEST_EDITION);
}

/* Collective, and agrees. Gives all ranks the manifest that rank 0 has read, if there is one. */
static rf_status share_manifest(rf_checkpoint *c, char **bytes, size_t size, rf_error *err) {
    int64_t announced = *bytes ? (int64_t)size : -1;
    rf_ranks_broadcast(c->ranks, 0, &announced, sizeof announced);
    if (announced < 0) return err->status;
    size = (size_t)announced;
    if (!*bytes) *bytes = malloc(size + 1);
    if (!*bytes) rf_fail_memory(err);
    RF_TRY(rf_agree(c->ranks, err));
    rf_ranks_broadcast(c->ranks, 0, *bytes, size);
    if (rf_manifest_parse(&c->arena, *bytes, size, c->manifest_path, &c->found, err) == RF_OK &&
        !is_complete(&c->found))
        rf_checkpoint_misfit(c, err);
    if (err->status == RF_OK && !knows_lowering(&c->found)) rf_checkpoint_outdated(c, err);
done:
    return rf_agree(c->ranks, err);
}

/* Collective, and agrees. Comes once the folder is known to hold nothing of another's. */
static rf_status adopt_folder(rf_checkpoint *c, rf_error *err) {
    c->has_folder = true;
    c->adopted = c->ranks->rank == 0;
    if (c->adopted) rf_folder_clean_up(&c->folder);
    return rf_agree(c->ranks, err); /* or a new journal might be removed */
}

/* Collective, and agrees. */
static rf_status lock_folder(rf_checkpoint *c, char **bytes, size_t *size, rf_error *err) {
    if (c->ranks->rank == 0) rf_folder_open(&c->folder, c->path, bytes, size, err);
    return rf_agree(c->ranks, err) == RF_OK ? check_shared(c, err) : err->status;
}

/* Collective, and agrees. */
static bool has_same_key(const rf_checkpoint *c, rf_error *err) {
    const rf_records *saved = &c->found.of[RF_RECORD_KEY];
    return saved->count && rf_script_plan_make_key(c->script_plan, err) == RF_OK &&
           memcmp(saved->at->n, &c->script_plan->key, sizeof(rf_hash128)) == 0;
}

rf_status rf_checkpoint_find_folder(rf_checkpoint *c, rf_error *err) {
    char *bytes = NULL;
    size_t size = 0;
    if (c->script_plan && !rf_ranks_any(c->ranks, c->ranks->rank == 0 && !access(c->path, F_OK)))
        return err->status;
    RF_TRY(lock_folder(c, &bytes, &size, err));
    RF_TRY(share_manifest(c, &bytes, size, err));
    if (c->script_plan && !has_same_key(c, err)) {
        c->found = (rf_manifest){0};
        rf_folder_close(&c->folder);
        goto done;
    }
    if (bytes && (c->script_plan ||
                  (rf_identity_check(c, err) == RF_OK && rf_additions_look_up(c, err) == RF_OK)))
        rf_journals_inherit(c, err);
    RF_TRY(rf_agree(c->ranks, err));
    if (c->ranks->rank == 0) {
        c->folder.body = bytes;
        c->folder.body_size = c->found.body_size;
        bytes = NULL;
    }
    adopt_folder(c, err);
done:
    free(bytes);
    return err->status;
}

rf_status rf_checkpoint_need_folder(rf_checkpoint *c, rf_error *err) {
    char *bytes = NULL;
    if (c->has_folder || rf_agree(c->ranks, err) != RF_OK) return err->status;
    RF_TRY(rf_script_plan_make_key(c->script_plan, err));
    RF_TRY(lock_folder(c, &bytes, &(size_t){0}, err));
    if (bytes) rf_folder_clear(&c->folder, err);
    rf_script_keep_settings(c->request, c->graph, err);
    RF_TRY(rf_agree(c->ranks, err));
    adopt_folder(c, err);
done:
    free(bytes);
    return err->status;
}
