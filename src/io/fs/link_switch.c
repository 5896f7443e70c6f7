/* In the switch, `members` lists the paths, `old` and `new` have their versions by number, and the
 * link `now` leads to one of those two. */
#include "io/fs/link_switch.h"

#include "io/fs/clone.h"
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

#define SWITCH ".addition.partial"

typedef rf_member_path path;

path rf_member_in(const char *folder, const char *member) {
    path made;
    snprintf(made.text, sizeof made.text, "%.*s/%.*s", PATH_MAX - 1, folder, PATH_MAX - 1, member);
    return made;
}

static path version_of(const char *target, const char *side, size_t number) {
    char name[64];
    snprintf(name, sizeof name, SWITCH "/%s/%zu", side, number);
    return rf_member_in(target, name);
}

path rf_switch_kept(const rf_atomic_file *folder, size_t number) {
    return version_of(folder->target, "old", number);
}

/* It is relative, so that the folder can be moved. */
static path link_for(const char *member, size_t number) {
    char up[PATH_MAX + 4] = ".", *end = up + 1;
    for (; (member = strchr(member, '/')) && end < up + PATH_MAX; member++)
        end = stpcpy(end, "/..");
    return version_of(up, "now", number);
}

/* Like most here, returns errno, or 0. *type is 0 if there is nothing. */
static int find_type(const char *place, int (*look)(const char *, struct stat *), mode_t *type) {
    struct stat status;
    int cause = look(place, &status) ? errno : 0;
    *type = cause ? 0 : status.st_mode & S_IFMT;
    return cause == ENOENT ? 0 : cause;
}

static int read_link(const char *place, path *text) {
    ssize_t length = readlink(place, text->text, sizeof text->text - 1);
    text->text[length < 0 ? 0 : length] = '\0';
    return length < 0 ? errno : 0;
}

/* Some file systems have no hard links, and most let only a file's owner make one. */
static rf_status duplicate(const char *from, const char *to, const rf_permissions *permissions,
                           const char *label, rf_error *err) {
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0) return RF_OK;
    int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (copy < 0) return rf_fail_to_write(label, errno, err);
    if (rf_clone_file(from, copy, label, err) == RF_OK)
        rf_permissions_give(permissions, copy, label, err);
    return close(copy) ? rf_fail_to_write(label, errno, err) : err->status;
}

rf_status rf_switch_keep(const rf_atomic_file *folder, const char *member, size_t number,
                         rf_error *err) {
    path live = rf_member_in(folder->target, member), label = rf_member_in(folder->label, member);
    rf_permissions *permissions = NULL;
    mode_t type;
    int cause = find_type(live.text, stat, &type), fresh = -1;
    if (cause || !type) return cause ? rf_fail_to_write(label.text, cause, err) : RF_OK;
    if (rf_permissions_read(live.text, label.text, &permissions, err) || !permissions) goto done;
    fresh = open(rf_member_in(folder->temporary, member).text, O_RDONLY | O_CLOEXEC);
    if (fresh < 0) RF_TRY(rf_fail_to_write(label.text, errno, err));
    RF_TRY(rf_permissions_give(permissions, fresh, label.text, err));
    if (!S_ISDIR(type))
        duplicate(live.text, rf_switch_kept(folder, number).text, permissions, label.text, err);
done:
    if (fresh >= 0) close(fresh);
    free(permissions);
    return err->status;
}

static int write_list(const char *target, rf_member_list members) {
    FILE *list = fopen(rf_member_in(target, SWITCH "/members").text, "wxe");
    if (!list) return errno;
    int cause = fwrite(members.bytes, 1, members.size, list) == members.size ? 0 : errno;
    return fclose(list) && !cause ? errno : cause;
}

/* The links that turn it are made now, so that a full disk cannot prevent that. */
static int make_parts(const char *target) {
    static const char *const folders[] = {SWITCH, SWITCH "/old", SWITCH "/new"};
    static const char *const links[][2] = {
        {"old", SWITCH "/now"}, {"old", SWITCH "/to-old"}, {"new", SWITCH "/to-new"}};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (mkdir(rf_member_in(target, folders[i]).text, ACCESSPERMS) != 0) return errno;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        if (symlink(links[i][0], rf_member_in(target, links[i][1]).text) != 0) return errno;
    return 0;
}

rf_status rf_switch_make(const rf_atomic_file *folder, rf_member_list members, rf_error *err) {
    int cause = make_parts(folder->target);
    if (!cause) cause = write_list(folder->target, members);
    size_t number = 0;
    for (const char *member = NULL;
         !cause && (member = argz_next(members.bytes, members.size, member)); number++) {
        if (rf_switch_keep(folder, member, number, err) != RF_OK) return err->status;
        if (rename(rf_member_in(folder->temporary, member).text,
                   version_of(folder->target, "new", number).text) != 0)
            cause = errno;
    }
    return cause ? rf_fail_to_write(folder->label, cause, err) : RF_OK;
}

/* Where the file system cannot exchange the two, as on NFS, `to` is missing for a moment. */
static int replace_keeping(const char *from, const char *to, const char *aside) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0) return 0;
    if (errno != EINVAL && errno != ENOSYS) return errno;
    return rename(to, aside) || rename(from, to) ? errno : 0;
}

/* A folder has no second name, so it changes places with its link. */
static int connect_member(const char *target, const char *member, size_t number) {
    path live = rf_member_in(target, member), old = version_of(target, "old", number);
    path link = rf_member_in(target, SWITCH "/link"), text = link_for(member, number);
    mode_t type;
    int cause = find_type(live.text, lstat, &type);
    if (cause) return cause;
    if (S_ISDIR(type)) {
        if (symlink(text.text, old.text) != 0) return errno;
        if (renameat2(AT_FDCWD, old.text, AT_FDCWD, live.text, RENAME_EXCHANGE) == 0) return 0;
        if (errno != EINVAL && errno != ENOSYS) return errno;
        if (unlink(old.text) != 0 || rename(live.text, old.text) != 0) return errno;
    }
    return symlink(text.text, link.text) || rename(link.text, live.text) ? errno : 0;
}

rf_status rf_switch_connect(const rf_atomic_file *folder, rf_member_list members, rf_error *err) {
    size_t number = 0;
    for (const char *member = NULL; (member = argz_next(members.bytes, members.size, member));) {
        int cause = connect_member(folder->target, member, number++);
        if (cause) return rf_fail_to_write(rf_member_in(folder->label, member).text, cause, err);
    }
    return RF_OK;
}

int rf_switch_turn(const rf_atomic_file *folder, bool to_new) {
    path side = rf_member_in(folder->target, to_new ? SWITCH "/to-new" : SWITCH "/to-old");
    return rename(side.text, rf_member_in(folder->target, SWITCH "/now").text) ? errno : 0;
}

/* ENOENT unless it lies in a folder that is reached with no link and no "..". The switch may have
 * come with a store from anywhere, and must not lead out of it. */
static int check_place(path place) {
    char resolved[PATH_MAX];
    *strrchr(place.text, '/') = '\0';
    if (!realpath(place.text, resolved)) return errno == ENOTDIR ? ENOENT : errno;
    return strcmp(resolved, place.text) ? ENOENT : 0;
}

/* What another program has put in the place of a link stays. */
static int restore_member(const char *target, const char *member, const char *side, size_t number) {
    path live = rf_member_in(target, member), version = version_of(target, side, number), text;
    mode_t type;
    int cause = check_place(live);
    if (!cause) cause = check_place(version);
    if (!cause) cause = find_type(version.text, lstat, &type);
    if (cause) return cause == ENOENT ? 0 : cause;
    cause = read_link(live.text, &text);
    if (cause == ENOENT) return S_ISDIR(type) && rename(version.text, live.text) ? errno : 0;
    if (cause && cause != EINVAL) return cause;
    if (strcmp(text.text, link_for(member, number).text) != 0) return 0;
    if (!type) return unlink(live.text) ? errno : 0;
    if (!S_ISDIR(type)) return rename(version.text, live.text) ? errno : 0;
    return replace_keeping(version.text, live.text, rf_member_in(target, SWITCH "/link").text);
}

static int restore_members(const char *target) {
    path side;
    int cause = read_link(rf_member_in(target, SWITCH "/now").text, &side);
    FILE *list = cause ? NULL : fopen(rf_member_in(target, SWITCH "/members").text, "re");
    if (!cause && !list) cause = errno;
    if (cause) return cause == ENOENT ? 0 : cause; /* it is not yet whole, or no longer */
    char *member = NULL;
    for (size_t number = 0, room = 0; !cause && getdelim(&member, &room, '\0', list) > 0; number++)
        cause = restore_member(target, member, strcmp(side.text, "new") ? "old" : "new", number);
    if (!cause && !feof(list)) cause = errno;
    free(member);
    fclose(list);
    return cause;
}

bool rf_switch_is_in(const char *folder) {
    mode_t type;
    return find_type(rf_member_in(folder, SWITCH).text, lstat, &type) == 0 && type;
}

int rf_switch_remove(const char *target, bool sync) {
    path own = rf_member_in(target, SWITCH);
    mode_t type;
    int cause = find_type(own.text, lstat, &type);
    if (cause || !type) return cause;
    cause = check_place(own); /* or all would be passed over, and then removed */
    if (!cause) cause = restore_members(target);
    if (!cause && sync) cause = rf_tree_sync(target);
    return cause ? cause : rf_tree_remove(own.text);
}

bool rf_switch_hides(const char *place) {
    path text;
    mode_t type;
    return read_link(place, &text) == 0 && strstr(text.text, "/" SWITCH "/now/") &&
           find_type(place, stat, &type) == 0 && !type;
}
