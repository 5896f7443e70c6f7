/* Source to an image that the driver loads, from the cache or else through NVRTC. That is machine
 * code, or for a GPU that this NVRTC does not know, PTX of the newest architecture before it. */
#include "kernels/cuda/cache.h"
#include "kernels/cuda/driver.h"

#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcVersion)                                                                                \
    X(nvrtcGetNumSupportedArchs)                                                                   \
    X(nvrtcGetSupportedArchs)                                                                      \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcGetErrorString)                                                                         \
    X(nvrtcGetProgramLogSize)                                                                      \
    X(nvrtcGetProgramLog)                                                                          \
    X(nvrtcGetPTXSize)                                                                             \
    X(nvrtcGetPTX)                                                                                 \
    X(nvrtcGetCUBINSize)                                                                           \
    X(nvrtcGetCUBIN)

static struct { NVRTC_FUNCTIONS(RF_LIBRARY_POINTER) } api;

enum { OLDEST_ARCHITECTURE = 70 }; /* the first with __grid_constant__ and __nanosleep */
enum { MOST_TARGETS = 256 };

static rf_error load_failure;
static int targets[MOST_TARGETS], target_count; /* NVRTC's architectures, oldest first */

/* Newest first. A driver runs what its own major release compiles, and what older ones do. */
static const struct {
    int major;
    const char *subfolder, *file;
} releases[] = {{13, "nvidia/cu13/lib", "libnvrtc.so.13"},
                {12, "nvidia/cuda_nvrtc/lib", "libnvrtc.so.12"}};
enum { RELEASES = sizeof releases / sizeof *releases };

static int driver_major(void) {
    int version = 0;
    rf_cu->cuDriverGetVersion(&version);
    return version / 1000;
}

static rf_status bind_compiler(void *library, rf_error *err) {
    const rf_symbol symbols[] = {NVRTC_FUNCTIONS(RF_LIBRARY_SYMBOL){0}};
    if (rf_library_bind(library, "NVRTC", symbols, err) == RF_OK &&
        (api.nvrtcGetNumSupportedArchs(&target_count) || target_count < 1 ||
         target_count > MOST_TARGETS || api.nvrtcGetSupportedArchs(targets)))
        rf_fail(err, RF_ERR_DEVICE, "NVRTC does not list its architectures");
    return err->status;
}

static bool serves_all(const rf_gpu_list *gpus) {
    for (int i = 0; i < gpus->count; i++)
        if (gpus->architectures[i] >= OLDEST_ARCHITECTURE && gpus->architectures[i] < targets[0])
            return false;
    return true;
}

/* The first that has not dropped any of the GPUs, or else the first of all. NULL if there is none.
 */
static void *find_compiler(const rf_gpu_list *gpus) {
    void *first = NULL;
    for (rf_library_place place = 0; place < RF_LIBRARY_PLACES; place++)
        for (int i = 0; i < RELEASES; i++) {
            if (releases[i].major > driver_major()) continue;
            void *library = rf_library_open(place, releases[i].subfolder, releases[i].file);
            if (!library) continue;
            if (bind_compiler(library, &(rf_error){0}) == RF_OK && serves_all(gpus)) return library;
            if (!first) first = library;
        }
    return first;
}

static void load_compiler(void) {
    rf_gpu_list gpus;
    if (rf_cuda_list(&gpus, &load_failure) != RF_OK) return;
    void *library = find_compiler(&gpus);
    int major = RF_MIN(driver_major(), releases->major);
    if (!library)
        rf_fail(&load_failure, RF_ERR_DEVICE,
                "cannot load libnvrtc.so.%d, which comes with the CUDA toolkit or with pip install "
                "'riffle-engine[cuda%d]'",
                major, major);
    if (!library || bind_compiler(library, &load_failure) != RF_OK) return;
    /* NVRTC opens this by its name alone, and some builds do not look in their own folder. */
    char file[64];
    int version = rf_cuda_compiler_version();
    snprintf(file, sizeof file, "libnvrtc-builtins.so.%d.%d", version / 1000, version % 1000 / 10);
    rf_library_load_beside((void (*)(void))api.nvrtcVersion, file, &load_failure);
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

const char *rf_cuda_compiler_path(void) {
    return rf_library_path((void (*)(void))api.nvrtcVersion);
}

rf_status rf_cuda_check_architecture(int architecture, rf_error *err) {
    if (rf_cuda_load_compiler(err) != RF_OK) return err->status;
    int major = architecture / 10, minor = architecture % 10;
    if (architecture < OLDEST_ARCHITECTURE)
        return rf_fail(err, RF_ERR_DEVICE,
                       "the GPU is too old: it has compute capability %d.%d (sm_%d), and riffle's "
                       "kernels need %d.%d",
                       major, minor, architecture, OLDEST_ARCHITECTURE / 10,
                       OLDEST_ARCHITECTURE % 10);
    if (architecture >= targets[0]) return RF_OK;
    int version = rf_cuda_compiler_version();
    return rf_fail(err, RF_ERR_DEVICE,
                   "the GPU is too old for NVRTC %d.%d: it has compute capability %d.%d (sm_%d), "
                   "and needs %d.%d, or the NVRTC of CUDA 12",
                   version / 1000, version % 1000 / 10, major, minor, architecture, targets[0] / 10,
                   targets[0] % 10);
}

static int target_for(int architecture) {
    int i = target_count - 1;
    while (targets[i] > architecture) i--;
    return targets[i];
}

static void explain_failure(nvrtcProgram program, nvrtcResult result, rf_error *err) {
    size_t size = 0;
    char *log = program && api.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS
                    ? calloc(size + 1, 1)
                    : NULL;
    if (log) api.nvrtcGetProgramLog(program, log);
    rf_fail(err, RF_ERR_DEVICE, "NVRTC could not compile a kernel: %s\n%s",
            api.nvrtcGetErrorString(result), log ? log : "");
    free(log);
}

rf_status rf_cuda_compile_afresh(const char *source, int architecture, char **image, size_t *size,
                                 rf_error *err) {
    *image = NULL;
    if (rf_cuda_check_architecture(architecture, err) != RF_OK) return err->status;
    bool is_known = target_for(architecture) == architecture;
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=%s_%d", is_known ? "sm" : "compute",
             target_for(architecture));
    /* Without contraction, and with NVRTC's defaults of IEEE division and subnormals, the bits are
     * the CPU's. */
    const char *const options[] = {target, "--std=c++17", "--fmad=false", "--device-int128",
                                   "--disable-warnings"};
    nvrtcProgram program = NULL;
    nvrtcResult result = api.nvrtcCreateProgram(&program, source, "pass.cu", 0, NULL, NULL);
    if (!result)
        result = api.nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
    if (!result) result = (is_known ? api.nvrtcGetCUBINSize : api.nvrtcGetPTXSize)(program, size);
    if (!result) *image = malloc(*size);
    if (!result && !*image) result = NVRTC_ERROR_OUT_OF_MEMORY;
    if (!result) result = (is_known ? api.nvrtcGetCUBIN : api.nvrtcGetPTX)(program, *image);
    if (result) explain_failure(program, result, err);
    if (program) api.nvrtcDestroyProgram(&program);
    return err->status;
}

rf_status rf_cuda_compile(const char *source, int architecture, char **image, rf_error *err) {
    char *key;
    size_t size = 0;
    *image = NULL;
    if (asprintf(&key, "%s %d sm_%d\n%s", RF_VERSION, driver_major(), architecture, source) < 0)
        return rf_fail_memory(err);
    *image = rf_cache_get(key);
    if (!*image && rf_cuda_compile_afresh(source, architecture, image, &size, err) == RF_OK)
        rf_cache_put(key, *image, size);
    free(key);
    return err->status;
}
