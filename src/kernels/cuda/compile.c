/* Source to CUBIN, from the cache or else through NVRTC. */
#include "kernels/cuda/cache.h"
#include "kernels/cuda/driver.h"

#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcVersion)                                                                                \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcGetErrorString)                                                                         \
    X(nvrtcGetProgramLogSize)                                                                      \
    X(nvrtcGetProgramLog)                                                                          \
    X(nvrtcGetCUBINSize)                                                                           \
    X(nvrtcGetCUBIN)

static struct { NVRTC_FUNCTIONS(RF_LIBRARY_POINTER) } api;

static rf_error load_failure;

static void load_compiler(void) {
    const rf_symbol symbols[] = {NVRTC_FUNCTIONS(RF_LIBRARY_SYMBOL){0}};
    char file[32];
    snprintf(file, sizeof file, "libnvrtc.so.%d", CUDA_VERSION / 1000);
    rf_library_load(file, symbols, &load_failure);
}

rf_status rf_cuda_load_compiler(rf_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_compiler);
    if (load_failure.status != RF_OK) rf_fail(err, load_failure.status, "%s", load_failure.text);
    return err->status;
}

int rf_cuda_compiler_version(void) {
    int major = 0, minor = 0;
    api.nvrtcVersion(&major, &minor);
    return 1000 * major + 10 * minor;
}

static void explain_failure(nvrtcProgram program, nvrtcResult result, rf_error *err) {
    size_t size = 0;
    char *log = program && api.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS
                    ? calloc(size + 1, 1)
                    : NULL;
    if (log) api.nvrtcGetProgramLog(program, log);
    rf_fail(err, RF_ERR_DEVICE, "NVRTC could not compile the job's kernels: %s\n%s",
            api.nvrtcGetErrorString(result), log ? log : "");
    free(log);
}

static rf_status compile(const char *source, int architecture, char **cubin, size_t *size,
                         rf_error *err) {
    char target[32];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    /* Without contraction, and with NVRTC's defaults of IEEE division and subnormals, the bits are
     * the CPU's. */
    const char *const options[] = {target, "--std=c++17", "--fmad=false", "--disable-warnings"};
    nvrtcProgram program = NULL;
    nvrtcResult result = api.nvrtcCreateProgram(&program, source, "pass.cu", 0, NULL, NULL);
    if (!result)
        result = api.nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
    if (!result) result = api.nvrtcGetCUBINSize(program, size);
    if (!result) *cubin = malloc(*size);
    if (!result) result = *cubin ? api.nvrtcGetCUBIN(program, *cubin) : NVRTC_ERROR_OUT_OF_MEMORY;
    if (result) explain_failure(program, result, err);
    if (program) api.nvrtcDestroyProgram(&program);
    return err->status;
}

rf_status rf_cuda_compile(const char *source, int architecture, char **cubin, rf_error *err) {
    char *key;
    size_t size = 0;
    *cubin = NULL;
    if (asprintf(&key, "%s %d sm_%d\n%s", RF_VERSION, CUDA_VERSION, architecture, source) < 0)
        return rf_fail_memory(err);
    *cubin = rf_cache_get(key);
    if (!*cubin && rf_cuda_load_compiler(err) == RF_OK &&
        compile(source, architecture, cubin, &size, err) == RF_OK)
        rf_cache_put(key, *cubin, size);
    free(key);
    return err->status;
}
