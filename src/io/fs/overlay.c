#include "io/fs/overlay.h"

#include "io/fs/output_path.h"
#include "io/fs/tree.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

rf_status rf_overlay_check(const rf_atomic_file *folder, rf_error *err) {
    rf_member_path probe = rf_member_in(folder->temporary, "link");
    if (symlink(".", probe.text) == 0 && unlink(probe.text) == 0) return RF_OK;
    if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS)
        return rf_fail_to_write(folder->label, errno, err);
    return rf_fail(err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_UNSUPPORTED),
                   "cannot add to %s: its file system has no symbolic links, which it takes to "
                   "add all or nothing",
                   folder->label);
}

bool rf_overlay_will_switch(rf_overlay *overlay, const char *member) {
    return argz_add(&overlay->switched.bytes, &overlay->switched.size, member) == 0;
}

typedef struct {
    const rf_atomic_file *folder;
    rf_member_list *moved;
    char member[PATH_MAX];
} listing;

/* A folder that the target lacks is moved whole. Returns errno, or 0. */
static int list_member(void *context, int parent, const char *name, int type) {
    listing *l = context;
    size_t length = strlen(l->member), room = sizeof l->member - length;
    if ((size_t)snprintf(l->member + length, room, "%s%s", length ? "/" : "", name) >= room)
        return ENAMETOOLONG;
    struct stat status;
    int cause = type != DT_DIR                                                    ? ENOENT
                : lstat(rf_member_in(l->folder->target, l->member).text, &status) ? errno
                : S_ISDIR(status.st_mode)                                         ? 0
                                                                                  : ENOTDIR;
    if (cause == ENOENT)
        cause = argz_add(&l->moved->bytes, &l->moved->size, l->member);
    else if (!cause)
        cause = rf_folder_each(parent, name, list_member, l);
    if (!cause) l->member[length] = '\0';
    return cause;
}

static size_t first_moved(const rf_overlay *overlay) {
    return argz_count(overlay->switched.bytes, overlay->switched.size);
}

static rf_status move_members(rf_overlay *overlay, const rf_atomic_file *folder, rf_error *err) {
    rf_member_list *moved = &overlay->moved;
    listing l = {folder, .moved = moved};
    int cause = rf_folder_each(AT_FDCWD, folder->temporary, list_member, &l);
    if (cause) return rf_fail_to_write(rf_member_in(folder->label, l.member).text, cause, err);
    size_t first = first_moved(overlay);
    for (const char *member = NULL; (member = argz_next(moved->bytes, moved->size, member));
         overlay->moved_count++) {
        if (rf_switch_keep(folder, member, first + overlay->moved_count, err)) break;
        if (rename(rf_member_in(folder->temporary, member).text,
                   rf_member_in(folder->target, member).text) != 0)
            return rf_fail_to_write(rf_member_in(folder->label, member).text, errno, err);
    }
    return err->status;
}

/* The disk must not have one step without those before it. */
static rf_status end_step(const rf_overlay *overlay, const rf_atomic_file *folder, rf_error *err) {
    int cause = overlay->syncs ? rf_tree_sync(folder->target) : 0;
    return cause ? rf_fail_to_write(folder->label, cause, err) : RF_OK;
}

rf_status rf_overlay_commit(rf_overlay *overlay, const rf_atomic_file *folder, bool sync,
                            rf_error *err) {
    overlay->has_switch = true;
    overlay->syncs = sync;
    if (rf_switch_make(folder, overlay->switched, err) || end_step(overlay, folder, err) ||
        move_members(overlay, folder, err) || rf_switch_connect(folder, overlay->switched, err) ||
        end_step(overlay, folder, err))
        return err->status;
    int cause = rf_switch_turn(folder, true);
    overlay->is_turned = !cause;
    return cause ? rf_fail_to_write(folder->label, cause, err) : end_step(overlay, folder, err);
}

void rf_overlay_revert(rf_overlay *overlay, const rf_atomic_file *folder) {
    if (overlay->is_turned && rf_switch_turn(folder, false) != 0) return;
    if (overlay->is_turned) end_step(overlay, folder, &(rf_error){0});
    const char *member = NULL;
    for (size_t i = 0, first = first_moved(overlay); i < overlay->moved_count; i++) {
        member = argz_next(overlay->moved.bytes, overlay->moved.size, member);
        rf_member_path live = rf_member_in(folder->target, member);
        if (rename(rf_switch_kept(folder, first + i).text, live.text) != 0 && errno == ENOENT)
            rf_tree_remove(live.text);
    }
}

/* A switch that cannot be removed at a second try harms no reader, and is left to the next run. */
void rf_overlay_close(rf_overlay *overlay, const rf_atomic_file *folder) {
    if (overlay->has_switch && rf_switch_remove(folder->target, overlay->syncs) != 0)
        rf_switch_remove(folder->target, overlay->syncs);
    free(overlay->switched.bytes);
    free(overlay->moved.bytes);
}

void rf_overlay_tidy(const char *path) {
    char target[PATH_MAX];
    rf_lockfile *lock_file;
    rf_error of_no_consequence = {0};
    if (!rf_switch_is_in(path) || rf_resolve_target(path, target, &of_no_consequence) ||
        rf_lockfile_take(target, path, DEFFILEMODE, &lock_file, &of_no_consequence))
        return;
    rf_switch_remove(target, true);
    rf_lockfile_release(lock_file);
}
