/* A CUDA driver whose memory is the host's, and which runs no kernel. card.c has the rest. */
#include <cuda.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUCCEEDS(declaration, ...)                                                                 \
    CUresult declaration {                                                                         \
        __VA_ARGS__;                                                                               \
        return CUDA_SUCCESS;                                                                       \
    }

static void *new_handle(void) {
    static uintptr_t count;
    return (void *)++count;
}

SUCCEEDS(cuInit(unsigned flags))
SUCCEEDS(cuDriverGetVersion(int *version),
         *version = getenv("CARD_DRIVER") ? atoi(getenv("CARD_DRIVER")) : CUDA_VERSION)
SUCCEEDS(cuGetErrorString(CUresult result, const char **text), *text = "the card refuses")
SUCCEEDS(cuDeviceGet(CUdevice *device, int ordinal), *device = ordinal)
SUCCEEDS(cuDeviceGetName(char *name, int size, CUdevice device), snprintf(name, size, "Stand-in"))
SUCCEEDS(cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device),
         *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 40 : 0)
SUCCEEDS(cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device), *context = new_handle())
SUCCEEDS(cuCtxSetCurrent(CUcontext context))
SUCCEEDS(cuCtxPushCurrent(CUcontext context))
SUCCEEDS(cuCtxPopCurrent(CUcontext *context))
SUCCEEDS(cuCtxSynchronize(void))
SUCCEEDS(cuCtxGetDevice(CUdevice *device), *device = -1)

SUCCEEDS(cuMemGetInfo(size_t *available, size_t *total), *available = *total = 1 << 30)
SUCCEEDS(cuMemAlloc(CUdeviceptr *address, size_t size), *address = (CUdeviceptr)calloc(size, 1))
SUCCEEDS(cuMemFree(CUdeviceptr address), free((void *)address))
SUCCEEDS(cuMemGetAddressRange(CUdeviceptr *base, size_t *size, CUdeviceptr address),
         *base = address, *size = malloc_usable_size((void *)address))
/* Any address is the memory of the GPU that CARD_OF_MEMORY names, or else of the first. */
SUCCEEDS(cuPointerGetAttributes(unsigned count, CUpointer_attribute *asked, void **answers,
                                CUdeviceptr address),
         *(unsigned *)answers[0] = CU_MEMORYTYPE_DEVICE,
         *(int *)answers[1] = getenv("CARD_OF_MEMORY") ? atoi(getenv("CARD_OF_MEMORY")) : 0)
SUCCEEDS(cuMemHostAlloc(void **memory, size_t size, unsigned flags), *memory = calloc(size, 1))
SUCCEEDS(cuMemFreeHost(void *memory), free(memory))
SUCCEEDS(cuMemHostRegister(void *memory, size_t size, unsigned flags))
SUCCEEDS(cuMemHostUnregister(void *memory))
SUCCEEDS(cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream),
         memset((void *)to, byte, size))
SUCCEEDS(cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
         memmove((void *)to, (void *)from, size))

SUCCEEDS(cuStreamCreate(CUstream *stream, unsigned flags), *stream = new_handle())
SUCCEEDS(cuStreamDestroy(CUstream stream))
SUCCEEDS(cuStreamSynchronize(CUstream stream))
SUCCEEDS(cuStreamQuery(CUstream stream))

SUCCEEDS(cuModuleLoadData(CUmodule *module, const void *image), *module = new_handle())
SUCCEEDS(cuModuleUnload(CUmodule module))
SUCCEEDS(cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name),
         *function = new_handle())
SUCCEEDS(cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value))
SUCCEEDS(cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared),
         *blocks = 1)
SUCCEEDS(cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra))

/* NVRTC asks the driver for its cache through this. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) { return CUDA_ERROR_NOT_SUPPORTED; }
