#include "kernels/cuda/cache.h"

#include "base/map.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT = 1, LARGEST_ENTRY = 1 << 30 };

/* Then come the value and the key. */
typedef struct {
    uint64_t format, size, key_size, checksum;
} header;

bool rf_cache_path(const char *name, const char *suffix, char path[PATH_MAX]) {
    static const char *const places[][2] = {
        {"RIFFLE_CACHE", ""}, {"XDG_CACHE_HOME", "/riffle"}, {"HOME", "/.cache/riffle"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *folder = getenv(places[i][0]);
        if (folder && *folder)
            return snprintf(path, PATH_MAX, "%s%s/%s%s", folder, places[i][1], name, suffix) <
                   PATH_MAX;
    }
    return false;
}

static bool entry_path(const char *key, char path[PATH_MAX]) {
    char name[24];
    snprintf(name, sizeof name, "%016" PRIx64, rf_hash(key, strlen(key)));
    return rf_cache_path(name, ".kernels", path);
}

char *rf_cache_get(const char *key) {
    char path[PATH_MAX], *bytes = NULL;
    FILE *file = entry_path(key, path) ? fopen(path, "rb") : NULL;
    if (!file) return NULL;
    header head;
    if (fread(&head, sizeof head, 1, file) == 1 && head.format == FORMAT &&
        head.key_size == strlen(key) && head.size < LARGEST_ENTRY)
        bytes = malloc(head.size + head.key_size);
    if (bytes && (fread(bytes, head.size + head.key_size, 1, file) != 1 ||
                  memcmp(bytes + head.size, key, head.key_size) != 0 ||
                  rf_hash(bytes, head.size) != head.checksum)) {
        free(bytes);
        bytes = NULL;
    }
    fclose(file);
    return bytes;
}

static void make_folders_above(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

int rf_cache_write(char path[PATH_MAX], const struct iovec *parts, int count) {
    char temporary[PATH_MAX + 8];
    make_folders_above(path);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int descriptor = mkstemp(temporary), cause = 0;
    if (descriptor < 0) return errno;
    for (int i = 0; i < count && !cause; i++) {
        ssize_t written = write(descriptor, parts[i].iov_base, parts[i].iov_len);
        if (written != (ssize_t)parts[i].iov_len) cause = written < 0 ? errno : ENOSPC;
    }
    if (close(descriptor) != 0 || (!cause && rename(temporary, path) != 0)) cause = errno;
    if (cause) unlink(temporary);
    return cause;
}

void rf_cache_put(const char *key, const char *bytes, size_t size) {
    char path[PATH_MAX];
    header head = {FORMAT, size, strlen(key), rf_hash(bytes, size)};
    const struct iovec parts[] = {
        {&head, sizeof head}, {(void *)bytes, size}, {(void *)key, head.key_size}};
    if (entry_path(key, path)) rf_cache_write(path, parts, sizeof parts / sizeof *parts);
}
