#include "kernels/cuda/cache.h"

#include "base/map.h"

#include <inttypes.h>
#include <limits.h>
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

static bool entry_path(const char *key, char path[PATH_MAX]) {
    static const char *const places[][2] = {
        {"RIFFLE_CACHE", ""}, {"XDG_CACHE_HOME", "/riffle"}, {"HOME", "/.cache/riffle"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *folder = getenv(places[i][0]);
        if (folder && *folder)
            return snprintf(path, PATH_MAX, "%s%s/%016" PRIx64 ".kernels", folder, places[i][1],
                            rf_hash(key, strlen(key))) < PATH_MAX;
    }
    return false;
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

void rf_cache_put(const char *key, const char *bytes, size_t size) {
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    if (!entry_path(key, path)) return;
    make_folders_above(path);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int descriptor = mkstemp(temporary);
    if (descriptor < 0) return;
    header head = {FORMAT, size, strlen(key), rf_hash(bytes, size)};
    bool whole = write(descriptor, &head, sizeof head) == (ssize_t)sizeof head &&
                 write(descriptor, bytes, size) == (ssize_t)size &&
                 write(descriptor, key, head.key_size) == (ssize_t)head.key_size;
    if (close(descriptor) != 0 || !whole || rename(temporary, path) != 0) unlink(temporary);
}
