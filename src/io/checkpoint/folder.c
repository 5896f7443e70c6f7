#include "io/checkpoint/folder.h"

#include "base/map.h"
#include "io/fs/coherence.h"
#include "io/fs/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_MANIFEST = 1 << 30 };

typedef struct {
    char text[PATH_MAX + 32];
} path_text;

rf_journal_name rf_name_journal(const char *role, int64_t a, int64_t b) {
    rf_journal_name name;
    snprintf(name.text, sizeof name.text, "riffle-%s-%" PRId64 "-%" PRId64 ".saved", role, a, b);
    return name;
}

bool rf_is_journal_name(const char *name) {
    return fnmatch("riffle-*-[0-9]*-[0-9]*.saved", name, FNM_PATHNAME) == 0;
}

static path_text manifest_in(const char *folder) {
    path_text path;
    snprintf(path.text, sizeof path.text, "%.*s/" RF_MANIFEST_NAME, PATH_MAX, folder);
    return path;
}

static path_text label_of(const rf_checkpoint_folder *folder) {
    path_text label;
    snprintf(label.text, sizeof label.text, "the checkpoint %.*s", PATH_MAX, folder->path);
    return label;
}

static rf_status fail_to(const char *action, const rf_checkpoint_folder *folder, rf_error *err) {
    const char *cause = strerror(errno);
    return rf_fail(err, RF_ERR_IO, "cannot %s %s: %s", action, label_of(folder).text, cause);
}

static rf_status read_manifest(const rf_checkpoint_folder *folder, char **bytes, size_t *size,
                               rf_error *err) {
    path_text path = manifest_in(folder->path);
    struct statx status;
    errno = rf_stat_fresh(path.text, &status);
    if (errno) return errno == ENOENT ? RF_OK : fail_to("read", folder, err);
    if (!S_ISREG(status.stx_mode) || status.stx_size > LARGEST_MANIFEST)
        return rf_fail_damaged(path.text, "it is no manifest", err);
    *size = (size_t)status.stx_size;
    *bytes = malloc(*size + 1);
    if (!*bytes) return rf_fail_memory(err);
    rf_file *file;
    if (rf_file_open(path.text, path.text, false, &file, err) == RF_OK)
        rf_file_read(file, 0, *bytes, (int64_t)*size, err);
    rf_file_close(file, false, err);
    return err->status;
}

rf_status rf_folder_open(rf_checkpoint_folder *folder, const char *path, char **bytes, size_t *size,
                         rf_error *err) {
    char absolute[PATH_MAX];
    folder->path = path;
    *bytes = NULL;
    *size = 0;
    rf_refresh_name(path);
    if ((mkdir(path, 0777) != 0 && errno != EEXIST) || !realpath(path, absolute))
        return fail_to("make the folder for", folder, err);
    RF_TRY(rf_lockfile_take(manifest_in(absolute).text, label_of(folder).text, DEFFILEMODE,
                            &folder->lock, err));
    read_manifest(folder, bytes, size, err);
done:
    return err->status;
}

const char *rf_folder_private_path(const rf_checkpoint_folder *folder) {
    return rf_lockfile_temporary(folder->lock);
}

/* Some file systems cannot sync a folder, and need not. */
static rf_status sync_names(const rf_checkpoint_folder *folder, rf_error *err) {
    int descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL && errno != ENOTSUP))
        fail_to("write", folder, err);
    if (descriptor >= 0) close(descriptor);
    return err->status;
}

static rf_status write_draft(const char *path, const char *body, size_t size, rf_error *err) {
    rf_manifest_ending ending = rf_manifest_end(body, size);
    rf_file *file;
    if (rf_file_create(path, &file, err) == RF_OK &&
        rf_file_write(file, 0, body, (int64_t)size, err) == RF_OK)
        rf_file_write(file, (int64_t)size, ending.text, (int64_t)strlen(ending.text), err);
    rf_file_close(file, err->status == RF_OK, err);
    return err->status;
}

rf_status rf_folder_publish(rf_checkpoint_folder *folder, char *body, size_t size, rf_error *err) {
    const char *draft = rf_folder_private_path(folder);
    if (write_draft(draft, body, size, err) == RF_OK && sync_names(folder, err) == RF_OK &&
        rf_lockfile_confirm(folder->lock, label_of(folder).text, err) == RF_OK &&
        rename(draft, manifest_in(folder->path).text) != 0)
        fail_to("write", folder, err);
    if (err->status != RF_OK) {
        unlink(draft);
        free(body);
        return err->status;
    }
    free(folder->body);
    folder->body = body;
    folder->body_size = size;
    return sync_names(folder, err);
}

typedef struct {
    const rf_checkpoint_folder *folder;
    rf_arena arena;
    DIR *listing;
} cleaning;

static rf_records listed_files(cleaning *s) {
    const rf_checkpoint_folder *folder = s->folder;
    if (!folder->body) return (rf_records){0};
    rf_manifest_ending ending = rf_manifest_end(folder->body, folder->body_size);
    char *bytes = RF_NEW(&s->arena, char, folder->body_size + sizeof ending);
    char *end = stpcpy(mempcpy(bytes, folder->body, folder->body_size), ending.text);
    rf_manifest manifest;
    rf_error err = {0};
    if (rf_manifest_parse(&s->arena, bytes, (size_t)(end - bytes), "", &manifest, &err) != RF_OK)
        rf_reraise(&s->arena, &err, (rf_pos){0});
    return manifest.of[RF_RECORD_FILE];
}

static void remove_unlisted(void *context) {
    cleaning *s = context;
    rf_records files = listed_files(s);
    rf_map listed = {0};
    for (int i = 0; i < files.count; i++)
        *rf_map_slot(&s->arena, &listed, files.at[i].text, files.at[i].size) = s;
    for (const struct dirent *entry; (entry = readdir(s->listing));)
        if (rf_is_journal_name(entry->d_name) &&
            !rf_map_find(&listed, entry->d_name, strlen(entry->d_name)))
            unlinkat(dirfd(s->listing), entry->d_name, 0);
}

/* What cannot be removed now does no harm, and is tried again next time. */
void rf_folder_clean_up(const rf_checkpoint_folder *folder) {
    rf_error of_no_consequence = {0};
    if (rf_lockfile_confirm(folder->lock, "", &of_no_consequence) != RF_OK) return;
    cleaning s = {folder, .listing = opendir(folder->path)};
    if (!s.listing) return;
    rf_arena_guard(&s.arena, remove_unlisted, &s, &of_no_consequence);
    rf_arena_free(&s.arena);
    closedir(s.listing);
}

rf_status rf_folder_clear(rf_checkpoint_folder *folder, rf_error *err) {
    RF_TRY(rf_lockfile_confirm(folder->lock, label_of(folder).text, err));
    if (unlink(manifest_in(folder->path).text) != 0 && errno != ENOENT)
        return fail_to("remove", folder, err);
    free(folder->body);
    folder->body = NULL;
    if (sync_names(folder, err) == RF_OK) rf_folder_clean_up(folder);
done:
    return err->status;
}

void rf_folder_close(rf_checkpoint_folder *folder) {
    rf_lockfile_release(folder->lock);
    free(folder->body);
    *folder = (rf_checkpoint_folder){0};
}
