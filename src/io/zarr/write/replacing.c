#include "io/zarr/write/replacing.h"

#include "base/interrupt.h"
#include "io/fs/tree.h"
#include "io/zarr/metadata.h"

#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REFUSED = -1 }; /* in place of errno */

typedef enum { NO_NODE, GROUP, ARRAY, CHUNKS } folder_kind;

typedef struct {
    const char *label;
    char path[PATH_MAX]; /* of the folder in hand, from the store's root, with a slash */
    folder_kind kind;
    bool is_store;
    rf_error *err;
} inspection;

static bool has_file(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
}

static folder_kind kind_of(int folder) {
    if (has_file(folder, RF_ZARR_ARRAY)) return ARRAY;
    if (has_file(folder, RF_ZARR_GROUP)) return GROUP;
    if (!has_file(folder, RF_ZARR_JSON)) return NO_NODE;
    int file = openat(folder, RF_ZARR_JSON, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) return NO_NODE;
    json_object *document = json_object_from_fd(file);
    close(file);
    const char *type = json_object_get_string(json_object_object_get(document, "node_type"));
    folder_kind kind = !type ? NO_NODE : !strcmp(type, "array") ? ARRAY : GROUP;
    json_object_put(document);
    return kind;
}

/* "c", "0", "c.0.1" or "0.1". */
static bool is_chunk_key(const char *name, folder_kind in) {
    if (in == ARRAY && *name == 'c') {
        if (!name[1]) return true;
        if (name[1] == '.') name += 2;
    }
    return *name >= '0' && *name <= '9' && !name[strspn(name, "0123456789.")];
}

/* The last two are left by the file browsers of macOS and Windows, and hold nothing of the user's.
 */
static bool is_document(const char *name) {
    static const char *const names[] = {RF_ZARR_JSON,       RF_ZARR_ARRAY,        RF_ZARR_GROUP,
                                        RF_ZARR_ATTRIBUTES, RF_ZARR_CONSOLIDATED, ".DS_Store",
                                        "Thumbs.db"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(name, names[i])) return true;
    return false;
}

static int inspect_member(void *context, int folder, const char *name, int type);

static int inspect_folder(inspection *in, int parent, const char *name, folder_kind kind) {
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return errno;
    folder_kind outer = in->kind;
    in->kind = kind == CHUNKS ? kind : kind_of(folder);
    if (!*in->path) in->is_store = in->kind != NO_NODE;
    int cause =
        faccessat(folder, ".", W_OK, 0) ? errno : rf_folder_each(folder, ".", inspect_member, in);
    in->kind = outer;
    close(folder);
    return cause;
}

static int inspect_member(void *context, int folder, const char *name, int type) {
    inspection *in = context;
    bool in_array = in->kind == ARRAY || in->kind == CHUNKS;
    bool is_key = in_array && is_chunk_key(name, in->kind);
    if (!in->is_store) {
        rf_fail(
            in->err, RF_ERR_IO,
            "cannot replace %s: it is a folder, but no Zarr store; remove it, or write elsewhere",
            in->label);
        return REFUSED;
    }
    if (type == DT_REG && (is_key || (in->kind != NO_NODE && is_document(name)))) return 0;
    if (type != DT_DIR || (in_array && !is_key)) {
        rf_fail(in->err, RF_ERR_IO,
                "cannot replace %s: %s%s in it is %s, and would be lost; move that away first",
                in->label, in->path, name,
                type == DT_LNK ? "a symbolic link" : "no part of a Zarr store");
        return REFUSED;
    }
    if (rf_interrupt_check(in->err) != RF_OK) return REFUSED;
    size_t length = strlen(in->path), room = sizeof in->path - length;
    if ((size_t)snprintf(in->path + length, room, "%s/", name) >= room) return ENAMETOOLONG;
    int cause = inspect_folder(in, folder, name, in_array ? CHUNKS : NO_NODE);
    if (!cause) in->path[length] = '\0';
    return cause;
}

rf_status rf_zarr_check_replaceable(const char *path, const char *label, rf_error *err) {
    inspection in = {label, .err = err};
    int cause = inspect_folder(&in, AT_FDCWD, path, NO_NODE);
    if (cause > 0)
        rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)), "cannot replace %s/%s: %s",
                label, in.path, strerror(cause));
    return err->status;
}
