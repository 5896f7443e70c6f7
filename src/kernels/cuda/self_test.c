/* One kernel, taken through all that a job's kernels go through. */
#include "kernels/cuda/driver.h"

#include <stdlib.h>

/* The square rounds to 1 + 2^-11, so the answer is 2^-11. A fused multiply-add would give more. */
static const char source[] =
    "struct arguments { float x, *answer; };\n"
    "extern \"C\" __global__ void self_test("
    "const __grid_constant__ arguments a) { *a.answer = a.x * a.x - 1; }\n";
static const float given = 1 + 0x1p-12F, expected = 0x1p-11F;

rf_status rf_cuda_self_test(rf_device *dev, rf_error *err) {
    struct {
        float x, *answer;
    } arguments = {given, (float *)dev->kept};
    char *image = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    *arguments.answer = 0;
    RF_TRY(rf_cuda_compile_afresh(source, dev->architecture, &image, &(size_t){0}, err));
    CUresult result = rf_cu->cuModuleLoadData(&module, image);
    if (!result) result = rf_cu->cuModuleGetFunction(&kernel, module, "self_test");
    RF_TRY(rf_driver_check(result, "load a kernel", err));
    RF_TRY(rf_cuda_launch(dev, kernel, 1, 1, 0, &arguments, err));
    RF_TRY(rf_cuda_wait(dev, err));
    if (*arguments.answer != expected)
        rf_fail(err, RF_ERR_DEVICE, "a test kernel on the GPU gave %.9g, and not %.9g",
                *arguments.answer, expected);
done:
    if (module) rf_cu->cuModuleUnload(module);
    free(image);
    return err->status;
}
