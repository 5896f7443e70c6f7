#include "io/zarr/write/replacing.h"

#include "base/interrupt.h"
#include "io/fs/file.h"
#include "io/fs/tree.h"
#include "io/zarr/metadata.h"

#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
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

/* Like the next, returns errno or REFUSED, or 0. *size is -1 unless it is a plain file. */
static int size_of(int folder, const char *name, int64_t *size) {
    struct stat status;
    *size = -1;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? 0 : errno;
    if (S_ISREG(status.st_mode)) *size = status.st_size;
    return 0;
}

static int read_kind(inspection *in, int64_t size) {
    char path[2 * PATH_MAX], *text = calloc((size_t)size + 1, 1);
    rf_file *file = NULL;
    snprintf(path, sizeof path, "%s/%s" RF_ZARR_JSON, in->label, in->path);
    if (!text) return ENOMEM;
    if (rf_file_open(path, path, false, &file, in->err) == RF_OK &&
        rf_file_read(file, 0, text, size, in->err) == RF_OK) {
        json_object *document = json_tokener_parse(text);
        const char *type = json_object_get_string(json_object_object_get(document, "node_type"));
        in->kind = !type ? NO_NODE : !strcmp(type, "array") ? ARRAY : GROUP;
        json_object_put(document);
    }
    free(text);
    return rf_file_close(file, false, in->err) == RF_OK ? 0 : REFUSED;
}

/* A long document is not parsed if no chunks lie beside it. It then lists all of a large store. */
static int find_kind(inspection *in, int folder) {
    enum { LONG_DOCUMENT = 1 << 20 };
    int64_t array = -1, group = -1, size = -1;
    int cause = size_of(folder, RF_ZARR_ARRAY, &array);
    if (!cause) cause = size_of(folder, RF_ZARR_GROUP, &group);
    if (!cause) cause = size_of(folder, RF_ZARR_JSON, &size);
    in->kind = array >= 0 ? ARRAY : group >= 0 || size >= 0 ? GROUP : NO_NODE;
    if (cause || array >= 0 || size < 0) return cause;
    return size > LONG_DOCUMENT && faccessat(folder, "c", F_OK, 0) != 0 ? 0 : read_kind(in, size);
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
    in->kind = kind;
    int cause = kind == CHUNKS ? 0 : find_kind(in, folder);
    if (!*in->path) in->is_store = in->kind != NO_NODE;
    if (!cause && faccessat(folder, ".", W_OK, 0) != 0) cause = errno;
    if (!cause) cause = rf_folder_each(folder, ".", inspect_member, in);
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

rf_status rf_zarr_check_replaceable(const char *path, rf_error *err) {
    inspection in = {path, .err = err};
    int cause = inspect_folder(&in, AT_FDCWD, path, NO_NODE);
    if (cause > 0)
        rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)), "cannot replace %s/%s: %s",
                path, in.path, strerror(cause));
    return err->status;
}
