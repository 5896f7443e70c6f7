#include "kernels/cuda/driver.h"

enum { OLDEST_CUDA = 12 };

static rf_driver_api api;
const rf_driver_api *const rf_cu = &api;

rf_status rf_driver_check(CUresult result, const char *doing, rf_error *err) {
    if (result == CUDA_SUCCESS) return err->status;
    const char *reason = NULL;
    api.cuGetErrorString(result, &reason);
    return rf_fail(err, result == CUDA_ERROR_OUT_OF_MEMORY ? RF_ERR_MEMORY : RF_ERR_DEVICE,
                   "CUDA could not %s: %s", doing, reason ? reason : "unknown error");
}

rf_status rf_driver_load(rf_error *err) {
    const rf_symbol symbols[] = {RF_DRIVER_FUNCTIONS(RF_LIBRARY_SYMBOL){0}};
    int version = 0;
    RF_TRY(rf_library_load(NULL, "libcuda.so.1", symbols, err));
    RF_TRY(rf_driver_check(api.cuInit(0), "start", err));
    RF_TRY(rf_driver_check(api.cuDriverGetVersion(&version), "tell its version", err));
    if (version / 1000 < OLDEST_CUDA)
        rf_fail(err, RF_ERR_DEVICE, "the driver runs CUDA %d, and riffle needs %d or later",
                version / 1000, OLDEST_CUDA);
done:
    return err->status;
}
