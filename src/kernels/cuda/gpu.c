/* Devices, their memory and their streams. */
#include "kernels/cuda/driver.h"
#include "kernels/cuda/key_index.h"
#include "kernels/cuda/memory.h"
#include "kernels/cuda/reorder.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Only a matter of speed, so a failure leaves an address that no GPU has. */
static rf_gpu_address address_of(CUdevice device) {
    rf_gpu_address address = {-1, -1, -1};
    rf_cu->cuDeviceGetAttribute(&address.domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, device);
    rf_cu->cuDeviceGetAttribute(&address.bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device);
    rf_cu->cuDeviceGetAttribute(&address.device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, device);
    return address;
}

static CUresult get_architecture(CUdevice device, int *architecture) {
    int major = 0, minor = 0;
    CUresult result =
        rf_cu->cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    if (!result)
        result = rf_cu->cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                             device);
    *architecture = 10 * major + minor;
    return result;
}

rf_status rf_cuda_list(rf_gpu_list *list, rf_error *err) {
    int count = 0;
    list->count = 0;
    RF_TRY(rf_driver_load(err));
    rf_cu->cuDriverGetVersion(&list->driver_version);
    RF_TRY(rf_driver_check(rf_cu->cuDeviceGetCount(&count), "count the GPUs", err));
    if (!count) rf_fail(err, RF_ERR_DEVICE, "none is visible");
    for (; list->count < RF_MIN(count, RF_MOST_GPUS); list->count++) {
        CUdevice device;
        CUuuid uuid;
        RF_TRY(rf_driver_check(rf_cu->cuDeviceGet(&device, list->count), "list the GPUs", err));
        CUresult result = rf_cu->cuDeviceGetUuid_v2(&uuid, device);
        if (!result) result = get_architecture(device, &list->architectures[list->count]);
        RF_TRY(rf_driver_check(result, "identify a GPU", err));
        memcpy(&list->uuids[list->count], &uuid, sizeof uuid);
        list->addresses[list->count] = address_of(device);
    }
done:
    return err->status;
}

static rf_status allocate(rf_device *dev, int64_t bytes, void **out, rf_error *err) {
    return rf_cuda_allocate(dev->ordinal, bytes, out, err);
}

static void release(rf_device *dev, void *memory, int64_t bytes) {
    (void)bytes;
    rf_cuda_free(dev ? dev->ordinal : rf_cuda_gpu_of(memory), memory);
    if (dev && !dev->caches_memory) rf_cuda_empty_cache();
}

/* Huge pages are pinned and released sooner than the small ones that CUDA would allocate. */
static rf_status pin(int64_t bytes, void **out, rf_error *err) {
    *out = NULL;
    void *pages =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return rf_fail_memory(err);
    madvise(pages, (size_t)bytes, MADV_HUGEPAGE);
    CUresult result = rf_cu->cuMemHostRegister(pages, (size_t)bytes, 0);
    if (result)
        munmap(pages, (size_t)bytes);
    else
        *out = pages;
    return rf_driver_check(result, "pin host memory", err);
}

static void unpin(void *pages, int64_t bytes) {
    if (!pages) return;
    rf_cu->cuMemHostUnregister(pages);
    munmap(pages, (size_t)bytes);
}

/* Pinning takes longer than a whole pass over an array that is on the GPU. */
static rf_status allocate_staging(rf_device *dev, int64_t bytes, void **out, rf_error *err) {
    enum { LARGEST_KEPT_BYTES = 64 << 20 };
    if (dev->staging.is_lent || bytes > LARGEST_KEPT_BYTES) return pin(bytes, out, err);
    if (bytes > dev->staging.bytes) {
        unpin(dev->staging.pages, dev->staging.bytes);
        pin(bytes, &dev->staging.pages, err);
        dev->staging.bytes = dev->staging.pages ? bytes : 0;
    }
    *out = dev->staging.pages;
    dev->staging.is_lent = *out;
    return err->status;
}

static void release_staging(rf_device *dev, void *memory, int64_t bytes) {
    if (memory == dev->staging.pages)
        dev->staging.is_lent = false;
    else
        unpin(memory, bytes);
}

rf_status rf_cuda_launch(rf_device *dev, CUfunction kernel, int64_t blocks, int threads,
                         int shared_bytes, void *arguments, rf_error *err) {
    if (!blocks) return err->status;
    return rf_driver_check(rf_cu->cuLaunchKernel(kernel, (unsigned)blocks, 1, 1, (unsigned)threads,
                                                 1, 1, (unsigned)shared_bytes, dev->streams[0],
                                                 &arguments, NULL),
                           "launch a kernel", err);
}

rf_status rf_cuda_wait(rf_device *dev, rf_error *err) {
    return rf_driver_check(rf_cu->cuStreamSynchronize(dev->streams[0]), "run a kernel", err);
}

rf_status rf_cuda_zero(rf_device *dev, void *memory, int64_t bytes, rf_error *err) {
    if (!bytes) return err->status;
    return rf_driver_check(
        rf_cu->cuMemsetD8Async((CUdeviceptr)memory, 0, (size_t)bytes, dev->streams[0]),
        "clear device memory", err);
}

rf_status rf_cuda_enqueue_copy(rf_device *dev, void *to, const void *from, int64_t bytes,
                               rf_error *err) {
    return rf_driver_check(
        rf_cu->cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, (size_t)bytes, dev->streams[0]),
        "copy memory", err);
}

static rf_status transfer(rf_device *dev, int worker, void *to, const void *from, int64_t bytes,
                          rf_error *err) {
    CUstream stream = dev->streams[worker];
    CUresult result = rf_cu->cuCtxSetCurrent(dev->context);
    if (!result && bytes)
        result = rf_cu->cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, (size_t)bytes, stream);
    if (!result) result = rf_cu->cuStreamSynchronize(stream);
    return rf_driver_check(result, "copy memory", err);
}

/* The context itself is left to the end of the process: taking it down is slow and of no use. */
static void close_device(rf_device *dev) {
    if (!dev) return;
    if (dev->context) rf_cu->cuCtxSetCurrent(dev->context);
    rf_step_cache_close(&dev->steps);
    rf_cuda_unload_reordering(dev);
    rf_cuda_module_unload(&dev->key_index);
    for (int i = 0; i < RF_CELL_MODULES; i++) rf_cuda_module_unload(&dev->cell_modules[i]);
    for (int worker = 0; worker < dev->workers; worker++)
        rf_cu->cuStreamDestroy(dev->streams[worker]);
    if (dev->kept) rf_cu->cuMemFreeHost(dev->kept);
    unpin(dev->staging.pages, dev->staging.bytes);
    rf_cuda_empty_cache();
    free(dev);
}

static const rf_backend backend = {
    .name = "cuda",
    .input_alignment = 16, /* of the widest load */
    .allocate = allocate,
    .release = release,
    .allocate_staging = allocate_staging,
    .release_staging = release_staging,
    .zero = rf_cuda_zero,
    .transfer = transfer,
    .workspace_bytes = rf_cuda_workspace_bytes,
    .sort_bytes = rf_cuda_sort_bytes,
    .load = rf_cuda_load,
    .unload = rf_cuda_unload,
    .run = rf_cuda_run,
    .scan_total = rf_cuda_scan_total,
    .scan_apply = rf_cuda_scan_apply,
    .spread_cells = rf_cuda_spread_cells,
    .flush = rf_cuda_flush,
    .finish = rf_cuda_finish,
    .sort = rf_cuda_sort,
    .move_rows = rf_cuda_move_rows,
    .index_keys = rf_cuda_index_keys,
    .find_keys = rf_cuda_find_keys,
    .wait = rf_cuda_wait,
    .close = close_device,
};

/* One that the driver does not state stays as it is. */
static void get_limit(CUdevice device, CUdevice_attribute attribute, int *limit) {
    int value = 0;
    if (rf_cu->cuDeviceGetAttribute(&value, attribute, device) == CUDA_SUCCESS && value > 0)
        *limit = value;
}

static void get_limits(CUdevice device, rf_cuda_limits *limits) {
    get_limit(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits->block_threads);
    get_limit(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &limits->block_shared_bytes);
    limits->opt_in_shared_bytes = limits->block_shared_bytes;
    get_limit(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
              &limits->opt_in_shared_bytes);
    get_limit(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
              &limits->multiprocessor_threads);
    get_limit(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
              &limits->multiprocessor_shared_bytes);
}

static CUresult describe(CUdevice device, rf_processor *out) {
    CUresult result = rf_cu->cuDeviceGetName(out->name, sizeof out->name, device);
    if (!result) result = get_architecture(device, &out->device->architecture);
    if (!result)
        result = rf_cu->cuDeviceGetAttribute(&out->device->multiprocessors,
                                             CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    get_limits(device, &out->device->tuning.limits);
    return result;
}

rf_status rf_cuda_open(int ordinal, rf_pool *pool, rf_processor *out, int64_t *free_bytes,
                       rf_error *err) {
    int workers = rf_pool_threads(pool);
    rf_device *dev = calloc(1, sizeof *dev + (size_t)workers * sizeof(CUstream));
    *out = (rf_processor){.backend = &backend, .device = dev};
    if (!dev) return rf_fail_memory(err);
    dev->ordinal = ordinal;
    dev->pool = pool;
    dev->tuning = rf_cuda_default_tuning;
    CUdevice device;
    size_t available = 0, total;
    CUresult result = rf_cu->cuDeviceGet(&device, ordinal);
    if (!result) result = describe(device, out);
    if (!result) result = rf_cu->cuDevicePrimaryCtxRetain(&dev->context, device);
    if (!result) result = rf_cu->cuCtxSetCurrent(dev->context);
    if (!result) result = rf_cu->cuMemGetInfo(&available, &total);
    while (!result && dev->workers < workers) {
        result = rf_cu->cuStreamCreate(&dev->streams[dev->workers], CU_STREAM_NON_BLOCKING);
        dev->workers += !result;
    }
    *free_bytes = (int64_t)available;
    if (!result)
        result = rf_cu->cuMemHostAlloc((void **)&dev->kept, sizeof *dev->kept,
                                       CU_MEMHOSTALLOC_DEVICEMAP);
    return rf_driver_check(result, "open the GPU", err);
}

rf_status rf_cuda_free_bytes(rf_device *dev, int64_t *bytes, rf_error *err) {
    size_t available = 0, total;
    if (rf_cuda_make_current(dev, err) == RF_OK)
        rf_driver_check(rf_cu->cuMemGetInfo(&available, &total), "open the GPU", err);
    *bytes = (int64_t)available + rf_cuda_cached_bytes(dev->ordinal);
    return err->status;
}

void rf_cuda_cache_memory(rf_device *dev, bool caches) { dev->caches_memory = caches; }

void rf_cuda_tune(rf_device *dev, const rf_cuda_tuning *tuning) {
    rf_cuda_unload_reordering(dev);
    dev->tuning = rf_cuda_fit(dev, tuning);
}

rf_status rf_cuda_make_current(rf_device *dev, rf_error *err) {
    return rf_driver_check(rf_cu->cuCtxSetCurrent(dev->context), "select the GPU", err);
}

void *rf_cuda_stream(rf_device *dev) { return dev->streams[0]; }

bool rf_cuda_is_busy(rf_device *dev, rf_error *err) {
    CUresult result = rf_cu->cuStreamQuery(dev->streams[0]);
    if (result != CUDA_ERROR_NOT_READY) rf_driver_check(result, "run a kernel", err);
    return result == CUDA_ERROR_NOT_READY;
}
