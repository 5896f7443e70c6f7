/* A libcuda.so.1 that shows the driver beneath it as another card, and refuses what that card
 * would.
 *
 *   CARD_ARCHITECTURES  one for each visible GPU, such as "61 80"
 *   CARD_LIMITS         in the order of the enum below
 *   CARD_PLACE          a number for the UUID, and the PCI bus
 *   CARD_LOG            a file that gets a line for each image that is loaded, and each launch */
#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BENEATH(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum { THREADS, SHARED, OPT_IN_SHARED, MULTIPROCESSOR_THREADS, MULTIPROCESSOR_SHARED };
enum { UUID, BUS };
enum { MOST_KERNELS = 1 << 14, RESERVED_SHARED = 1024 };

typedef struct {
    CUfunction function;
    int static_shared, most_dynamic_shared;
} kernel;

static kernel kernels[MOST_KERNELS];
static int kernel_count, opened;
static const char *last_image; /* its kernels are looked up before it is freed */

/* 0 past the end. */
static int setting(const char *variable, int index) {
    char *at = getenv(variable);
    long value = 0;
    for (int i = 0; i <= index; i++) value = strtol(at, &at, 10);
    return (int)value;
}

static int architecture(int device) { return setting("CARD_ARCHITECTURES", device); }
static int limit(int which) { return setting("CARD_LIMITS", which); }

static void note(const char *what, int first, int second) {
    FILE *log = fopen(getenv("CARD_LOG"), "a");
    fprintf(log, "%s %d %d\n", what, first, second);
    fclose(log);
}

CUresult cuDeviceGetCount(int *count) {
    for (*count = 0; architecture(*count);) ++*count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    *uuid = (CUuuid){{(char)setting("CARD_PLACE", UUID), (char)device}};
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = architecture(device) / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = architecture(device) % 10; break;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: *value = setting("CARD_PLACE", BUS) + device; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = limit(THREADS); break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = limit(SHARED); break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        *value = limit(OPT_IN_SHARED);
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        *value = limit(MULTIPROCESSOR_THREADS);
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        *value = limit(MULTIPROCESSOR_SHARED);
        break;
    default: return BENEATH(cuDeviceGetAttribute)(value, attribute, device);
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    opened = device;
    return BENEATH(cuDevicePrimaryCtxRetain)(context, device);
}

static bool is_cubin(const char *image) { return memcmp(image, ELFMAG, SELFMAG) == 0; }

static int target_of(const char *image) {
    if (!is_cubin(image))
        return (int)strtol(strstr(image, ".target sm_") + strlen(".target sm_"), NULL, 10);
    const Elf64_Ehdr *head = (const Elf64_Ehdr *)image;
    return (int)(head->e_flags >> (head->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xFF);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    int target = target_of(image), own = architecture(opened);
    if (target > own || (is_cubin(image) && target / 10 != own / 10))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    note(is_cubin(image) ? "cubin" : "ptx", target, opened);
    last_image = image;
    return BENEATH(cuModuleLoadData)(module, image);
}

/* That of PTX is not counted. From sm_90 on, the section includes what the driver reserves. */
static int static_shared(const char *image, const char *name) {
    if (!is_cubin(image)) return 0;
    const Elf64_Ehdr *head = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + head->e_shoff);
    char wanted[128];
    snprintf(wanted, sizeof wanted, ".nv.shared.%s", name);
    for (int i = 0; i < head->e_shnum; i++)
        if (strcmp(image + sections[head->e_shstrndx].sh_offset + sections[i].sh_name, wanted) == 0)
            return (int)sections[i].sh_size - (target_of(image) >= 90 ? RESERVED_SHARED : 0);
    return 0;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    int bytes = static_shared(last_image, name);
    if (bytes > limit(SHARED) || kernel_count == MOST_KERNELS) return CUDA_ERROR_INVALID_IMAGE;
    CUresult result = BENEATH(cuModuleGetFunction)(function, module, name);
    if (!result) kernels[kernel_count++] = (kernel){*function, bytes, limit(SHARED) - bytes};
    return result;
}

static kernel *find(CUfunction function) {
    kernel *found = &kernels[kernel_count - 1]; /* a handle may be used again */
    while (found->function != function) found--;
    return found;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        kernel *k = find(function);
        if (k->static_shared + value > limit(OPT_IN_SHARED)) return CUDA_ERROR_INVALID_VALUE;
        k->most_dynamic_shared = value;
    }
    return BENEATH(cuFuncSetAttribute)(function, attribute, value);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra) {
    const kernel *k = find(function);
    int threads = (int)(block_x * block_y * block_z);
    if (!grid_x || !threads || threads > limit(THREADS) || (int)shared > k->most_dynamic_shared)
        return CUDA_ERROR_INVALID_VALUE;
    note("launch", threads, k->static_shared + (int)shared);
    return BENEATH(cuLaunchKernel)(function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                   shared, stream, arguments, extra);
}
