#include "kernels/cuda/driver.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_IDLE_MODULES = 64 };

rf_step_module *rf_step_cache_find(const rf_step_cache *cache, const char *source) {
    size_t size = strlen(source);
    rf_step_module *found = cache->first;
    while (found && (found->source_size != size || memcmp(found->source, source, size) != 0))
        found = found->next;
    return found;
}

static void unload(rf_step_module *loaded) {
    if (loaded->module) rf_cu->cuModuleUnload(loaded->module);
    free(loaded->source);
    free(loaded);
}

static CUresult load(rf_step_module *loaded, const char *image, int kernels) {
    static const char *const names[] = {"step0", "step0_totals", "step0_states", "step0_advance"};
    CUfunction *functions[] = {&loaded->main, &loaded->totals, &loaded->states, &loaded->advance};
    CUresult result = rf_cu->cuModuleLoadData(&loaded->module, image);
    for (int i = 0; i < kernels && !result; i++)
        result = rf_cu->cuModuleGetFunction(functions[i], loaded->module, names[i]);
    return result;
}

CUresult rf_step_cache_acquire(rf_step_cache *cache, const char *source, const char *image,
                               int kernels, rf_step_module **out) {
    *out = NULL;
    rf_step_module *module = rf_step_cache_find(cache, source);
    if (module) {
        rf_step_module **link = &cache->first;
        while (*link != module) link = &(*link)->next;
        *link = module->next;
    } else {
        module = malloc(sizeof *module);
        if (!module) return CUDA_ERROR_OUT_OF_MEMORY;
        *module = (rf_step_module){.source = strdup(source), .source_size = strlen(source)};
        CUresult result = module->source ? load(module, image, kernels) : CUDA_ERROR_OUT_OF_MEMORY;
        if (result) {
            unload(module);
            return result;
        }
    }
    module->users++;
    module->next = cache->first;
    *out = cache->first = module;
    return CUDA_SUCCESS;
}

static void trim(rf_step_cache *cache, int most_idle) {
    int idle = 0;
    for (rf_step_module **link = &cache->first, *module; (module = *link);) {
        if (module->users || ++idle <= most_idle) {
            link = &module->next;
        } else {
            *link = module->next;
            unload(module);
        }
    }
}

void rf_step_cache_release(rf_step_cache *cache, rf_step_module *module) {
    if (module && !--module->users) trim(cache, MOST_IDLE_MODULES);
}

void rf_step_cache_close(rf_step_cache *cache) { trim(cache, 0); }
