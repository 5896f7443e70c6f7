#include "kernels/cuda/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rf_status rf_library_load(const char *file, const rf_symbol *symbols, rf_error *err) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return rf_fail(err, RF_ERR_DEVICE, "%s", dlerror());
    for (; symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function)
            return rf_fail(err, RF_ERR_DEVICE, "%s is too old: it lacks %s", file, symbols->name);
        memcpy(symbols->pointer, &function, sizeof function);
    }
    return RF_OK;
}

static bool load_beside(const char *neighbour, const char *file) {
    const char *slash = strrchr(neighbour, '/');
    char path[PATH_MAX];
    return slash &&
           snprintf(path, sizeof path, "%.*s/%s", (int)(slash - neighbour), neighbour, file) <
               PATH_MAX &&
           dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

rf_status rf_library_load_beside(void (*function)(void), const char *file, rf_error *err) {
    Dl_info found;
    char target[PATH_MAX]; /* if the library was found through a link */
    if (dladdr((void *)function, &found) &&
        (load_beside(found.dli_fname, file) ||
         (realpath(found.dli_fname, target) && load_beside(target, file))))
        return RF_OK;
    return rf_library_load(file, &(rf_symbol){0}, err);
}
