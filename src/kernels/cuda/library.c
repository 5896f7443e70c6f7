#include "kernels/cuda/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *_Atomic package_path;

rf_status rf_library_set_package_path(const char *folders, rf_error *err) {
    char *copy = strdup(folders), *none = NULL;
    if (!copy) return rf_fail_memory(err);
    if (!atomic_compare_exchange_strong(&package_path, &none, copy)) free(copy);
    return RF_OK;
}

static void *open_in_packages(const char *subfolder, const char *file) {
    void *library = NULL;
    for (const char *list = package_path; list && *list && !library; list += *list == ':') {
        char path[PATH_MAX];
        int length = (int)strcspn(list, ":");
        if (*list == '/' &&
            snprintf(path, sizeof path, "%.*s/%s/%s", length, list, subfolder, file) < PATH_MAX)
            library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        list += length;
    }
    return library;
}

void *rf_library_open(rf_library_place place, const char *subfolder, const char *file) {
    if (place == RF_IN_PACKAGES) return subfolder ? open_in_packages(subfolder, file) : NULL;
    return dlopen(file, RTLD_LAZY | RTLD_LOCAL | (place == RF_IN_PROCESS ? RTLD_NOLOAD : 0));
}

rf_status rf_library_bind(void *library, const char *file, const rf_symbol *symbols,
                          rf_error *err) {
    for (; symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function)
            return rf_fail(err, RF_ERR_DEVICE, "%s is too old: it lacks %s", file, symbols->name);
        memcpy(symbols->pointer, &function, sizeof function);
    }
    return RF_OK;
}

rf_status rf_library_load(const char *subfolder, const char *file, const rf_symbol *symbols,
                          rf_error *err) {
    for (rf_library_place place = 0; place < RF_LIBRARY_PLACES; place++) {
        void *library = rf_library_open(place, subfolder, file);
        if (library) return rf_library_bind(library, file, symbols, err);
    }
    return rf_fail(err, RF_ERR_DEVICE, "%s", dlerror());
}

const char *rf_library_path(void (*function)(void)) {
    Dl_info found;
    return dladdr((void *)function, &found) ? found.dli_fname : "";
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
    const char *path = rf_library_path(function);
    char target[PATH_MAX]; /* if the library was found through a link */
    if (load_beside(path, file) || (realpath(path, target) && load_beside(target, file)))
        return RF_OK;
    return rf_library_load(NULL, file, &(rf_symbol){0}, err);
}
