#include "kernels/cuda/library.h"

#include <dlfcn.h>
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
