#include "kernels/cuda/memory.h"

#include "base/fork.h"
#include "kernels/cuda/driver.h"

#include <pthread.h>

enum {
    MOST_CACHED_BLOCKS = 256,
    CACHED_ONE_IN = 16,
    SLACK_ONE_IN = 4, /* a cached block may be this much larger than is asked for */
};

typedef struct {
    CUdeviceptr address;
    size_t bytes;
    uint64_t number; /* among those that were ever freed */
} cached_block;

typedef struct {
    CUcontext context; /* NULL until it is first used, and then it and the next two are fixed */
    CUstream stream;
    size_t most_cached_bytes;
    size_t cached_bytes;
    uint64_t freed, idle; /* no kernel uses the blocks whose numbers are below `idle` */
    int count;
    cached_block *blocks; /* oldest first */
} gpu_memory;

/* They belong to the process, as each GPU's primary context does. */
static gpu_memory gpus[RF_MOST_GPUS];
static cached_block all_blocks[RF_MOST_GPUS][MOST_CACHED_BLOCKS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_driver;
RF_GUARD_ACROSS_FORK(&lock, NULL)

/* With the lock. */
static rf_status load_driver(rf_error *err) {
    if (!has_driver) has_driver = rf_driver_load(err) == RF_OK;
    return err->status;
}

/* With the lock. */
static rf_status open_gpu(int ordinal, rf_error *err) {
    gpu_memory made = {.blocks = all_blocks[ordinal]};
    CUdevice device;
    size_t available, total = 0;
    RF_TRY(load_driver(err));
    CUresult result = rf_cu->cuDeviceGet(&device, ordinal);
    if (!result) result = rf_cu->cuDevicePrimaryCtxRetain(&made.context, device);
    if (!result) result = rf_cu->cuCtxPushCurrent(made.context);
    RF_TRY(rf_driver_check(result, "open the GPU", err));
    result = rf_cu->cuMemGetInfo(&available, &total);
    if (!result) result = rf_cu->cuStreamCreate(&made.stream, CU_STREAM_NON_BLOCKING);
    rf_cu->cuCtxPopCurrent(&(CUcontext){0});
    made.most_cached_bytes = total / CACHED_ONE_IN;
    if (rf_driver_check(result, "open the GPU", err) == RF_OK) gpus[ordinal] = made;
done:
    return err->status;
}

/* Makes the GPU the thread's current one, until `leave`. NULL on failure. */
static gpu_memory *enter(int ordinal, rf_error *err) {
    if (ordinal < 0 || ordinal >= RF_MOST_GPUS) {
        rf_fail(err, RF_ERR_DEVICE, "there is no GPU %d", ordinal);
        return NULL;
    }
    gpu_memory *gpu = &gpus[ordinal];
    pthread_mutex_lock(&lock);
    if (!gpu->context) open_gpu(ordinal, err);
    CUcontext context = gpu->context;
    pthread_mutex_unlock(&lock);
    if (!context) return NULL;
    CUresult result = rf_cu->cuCtxPushCurrent(context);
    rf_driver_check(result, "select the GPU", err);
    return result ? NULL : gpu;
}

static void leave(void) { rf_cu->cuCtxPopCurrent(&(CUcontext){0}); }

/* With the lock. */
static cached_block take_out(gpu_memory *gpu, int index) {
    cached_block block = gpu->blocks[index];
    memmove(gpu->blocks + index, gpu->blocks + index + 1,
            (size_t)(--gpu->count - index) * sizeof block);
    gpu->cached_bytes -= block.bytes;
    return block;
}

/* Frees the oldest blocks until the cache has room for one more, and has at most `bytes`. It is
 * called with the lock, and lets it go meanwhile, since freeing waits for the GPU. */
static void shrink_cache(gpu_memory *gpu, size_t bytes) {
    while (gpu->cached_bytes > bytes || gpu->count == MOST_CACHED_BLOCKS) {
        CUdeviceptr address = take_out(gpu, 0).address;
        pthread_mutex_unlock(&lock);
        rf_cu->cuMemFree(address);
        pthread_mutex_lock(&lock);
    }
}

static void empty_cache(gpu_memory *gpu) {
    pthread_mutex_lock(&lock);
    shrink_cache(gpu, 0);
    pthread_mutex_unlock(&lock);
}

static CUresult synchronize(gpu_memory *gpu) {
    pthread_mutex_lock(&lock);
    uint64_t freed = gpu->freed;
    pthread_mutex_unlock(&lock);
    CUresult result = rf_cu->cuCtxSynchronize();
    pthread_mutex_lock(&lock);
    if (!result) gpu->idle = RF_MAX(gpu->idle, freed);
    pthread_mutex_unlock(&lock);
    return result;
}

/* The smallest that serves, and the oldest of those. Its address is 0 if there is none. */
static cached_block take_cached(gpu_memory *gpu, size_t bytes, bool *is_idle) {
    pthread_mutex_lock(&lock);
    int best = -1;
    for (int i = 0; i < gpu->count; i++) {
        size_t size = gpu->blocks[i].bytes;
        if (size >= bytes && size - bytes <= bytes / SLACK_ONE_IN &&
            (best < 0 || size < gpu->blocks[best].bytes))
            best = i;
    }
    cached_block block = best < 0 ? (cached_block){0} : take_out(gpu, best);
    *is_idle = block.number < gpu->idle;
    pthread_mutex_unlock(&lock);
    return block;
}

static CUresult obtain(gpu_memory *gpu, size_t bytes, CUdeviceptr *address) {
    bool is_idle;
    *address = take_cached(gpu, bytes, &is_idle).address;
    if (*address) return is_idle ? CUDA_SUCCESS : synchronize(gpu);
    CUresult result = rf_cu->cuMemAlloc(address, bytes);
    if (result != CUDA_ERROR_OUT_OF_MEMORY) return result;
    empty_cache(gpu);
    return rf_cu->cuMemAlloc(address, bytes);
}

rf_status rf_cuda_allocate(int ordinal, int64_t bytes, void **out, rf_error *err) {
    *out = NULL;
    gpu_memory *gpu = enter(ordinal, err);
    if (!gpu) return err->status;
    CUdeviceptr address = 0;
    CUresult result =
        obtain(gpu, (size_t)rf_round_up(RF_MAX(bytes, 1), RF_COLUMN_ALIGNMENT), &address);
    if (!result)
        memcpy(out, &address, sizeof *out);
    else if (address)
        rf_cu->cuMemFree(address);
    leave();
    return rf_driver_check(result, "allocate device memory (lower --device-memory)", err);
}

void rf_cuda_free(int ordinal, void *memory) {
    gpu_memory *gpu = memory ? enter(ordinal, &(rf_error){0}) : NULL;
    if (!gpu) return;
    cached_block block = {.address = (CUdeviceptr)memory};
    if (rf_cu->cuMemGetAddressRange(&(CUdeviceptr){0}, &block.bytes, block.address) ||
        block.bytes > gpu->most_cached_bytes) {
        rf_cu->cuMemFree(block.address);
    } else {
        pthread_mutex_lock(&lock);
        shrink_cache(gpu, gpu->most_cached_bytes - block.bytes);
        block.number = gpu->freed++;
        gpu->blocks[gpu->count++] = block;
        gpu->cached_bytes += block.bytes;
        pthread_mutex_unlock(&lock);
    }
    leave();
}

int64_t rf_cuda_cached_bytes(int ordinal) {
    pthread_mutex_lock(&lock);
    int64_t bytes = (int64_t)gpus[ordinal].cached_bytes;
    pthread_mutex_unlock(&lock);
    return bytes;
}

void rf_cuda_empty_cache(void) {
    for (int ordinal = 0; ordinal < RF_MOST_GPUS; ordinal++) {
        gpu_memory *gpu = rf_cuda_cached_bytes(ordinal) ? enter(ordinal, &(rf_error){0}) : NULL;
        if (!gpu) continue;
        empty_cache(gpu);
        leave();
    }
}

rf_status rf_cuda_copy(int ordinal, void *to, const void *from, int64_t bytes, rf_error *err) {
    const gpu_memory *gpu = bytes ? enter(ordinal, err) : NULL;
    if (!gpu) return err->status;
    CUresult result =
        rf_cu->cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, (size_t)bytes, gpu->stream);
    if (!result) result = rf_cu->cuStreamSynchronize(gpu->stream);
    leave();
    return rf_driver_check(result, "copy memory", err);
}

rf_status rf_cuda_synchronize(int ordinal, rf_error *err) {
    gpu_memory *gpu = enter(ordinal, err);
    if (!gpu) return err->status;
    CUresult result = synchronize(gpu);
    leave();
    return rf_driver_check(result, "finish the program's own kernels", err);
}

static bool can_ask(void) {
    pthread_mutex_lock(&lock);
    rf_status status = load_driver(&(rf_error){0});
    pthread_mutex_unlock(&lock);
    return status == RF_OK;
}

int rf_cuda_gpu_count(void) {
    int count = 0;
    return can_ask() && !rf_cu->cuDeviceGetCount(&count) ? RF_MIN(count, RF_MOST_GPUS) : 0;
}

int rf_cuda_current_gpu(void) {
    CUdevice device = -1; /* which is its ordinal */
    return can_ask() && !rf_cu->cuCtxGetDevice(&device) ? device : -1;
}

int rf_cuda_gpu_of(const void *memory) {
    if (!can_ask()) return -1;
    unsigned type = 0;
    int ordinal = -1;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    CUresult result =
        rf_cu->cuPointerGetAttributes(2, asked, (void *[]){&type, &ordinal}, (CUdeviceptr)memory);
    return !result && type == CU_MEMORYTYPE_DEVICE ? ordinal : -1;
}
