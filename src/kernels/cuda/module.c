#include "kernels/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>

rf_status rf_cuda_module_load(rf_device *dev, const unsigned char *code, const char *constants,
                              const char *const *kernels, rf_cuda_module *out, rf_error *err) {
    char *source = NULL, *image = NULL;
    size_t size;
    FILE *text = open_memstream(&source, &size);
    if (!text) return rf_fail_memory(err);
    fprintf(text, "%s\n%s\n", (const char *)code, constants);
    for (int i = 0; kernels[i]; i++) fputs(kernels[i], text);
    if (fclose(text) != 0) RF_TRY(rf_fail_memory(err));
    RF_TRY(rf_cuda_compile(source, dev->architecture, &image, err));
    CUresult result = rf_cu->cuModuleLoadData(&out->module, image);
    for (int i = 0; !result && kernels[i]; i++) {
        char name[24];
        snprintf(name, sizeof name, "kernel%d", i);
        result = rf_cu->cuModuleGetFunction(&out->kernels[i], out->module, name);
    }
    rf_driver_check(result, "load a kernel", err);
done:
    free(image);
    free(source);
    return err->status;
}

void rf_cuda_module_unload(rf_cuda_module *loaded) {
    if (loaded->module) rf_cu->cuModuleUnload(loaded->module);
    *loaded = (rf_cuda_module){0};
}
