/* Memory that Riffle gives to the program, on the host or on a GPU. */
#include "kernels/cuda/memory.h"
#include "api/context.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/mman.h>

/* DLPack asks for the first. With the second, a large result is faulted in far sooner. */
enum { ALIGNMENT = 256, HUGE_PAGE_BYTES = 2 << 20 };

static void *allocate_on_host(int64_t bytes, rf_error *err) {
    bool is_large = bytes >= 2 * (int64_t)HUGE_PAGE_BYTES;
    int64_t unit = is_large ? HUGE_PAGE_BYTES : ALIGNMENT;
    void *memory = aligned_alloc((size_t)unit, (size_t)rf_round_up(RF_MAX(bytes, 1), unit));
    if (!memory)
        rf_fail(err, RF_ERR_MEMORY, "cannot allocate %s of memory", rf_size_text(bytes).text);
    if (memory && is_large) madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    return memory;
}

void *riffle_allocate(int gpu, int64_t bytes) {
    rf_error err = {0};
    void *memory = NULL;
    if (bytes < 0 || bytes > INT64_MAX / 2)
        rf_fail(&err, RF_ERR_MEMORY, "cannot allocate a size that is negative or above 2^62");
    else if (gpu == RIFFLE_NO_GPU)
        memory = allocate_on_host(bytes, &err);
    else
        rf_cuda_allocate(gpu, bytes, &memory, &err);
    rf_api_report(&err);
    return memory;
}

void riffle_free(int gpu, void *memory) {
    if (gpu == RIFFLE_NO_GPU)
        free(memory);
    else
        rf_cuda_free(gpu, memory);
}

void riffle_empty_cache(void) { rf_cuda_empty_cache(); }

riffle_status riffle_copy(int gpu, void *to, const void *from, int64_t bytes) {
    rf_error err = {0};
    if (bytes < 0 || (bytes && (!to || !from)))
        rf_fail(&err, RF_ERR_JOB, "a copy needs two addresses, and a size that is not negative");
    else if (gpu != RIFFLE_NO_GPU)
        rf_cuda_copy(gpu, to, from, bytes, &err);
    else if (bytes)
        memcpy(to, from, (size_t)bytes);
    return rf_api_report(&err);
}

riffle_status riffle_synchronize(int gpu) {
    rf_error err = {0};
    if (gpu != RIFFLE_NO_GPU) rf_cuda_synchronize(gpu, &err);
    return rf_api_report(&err);
}

int riffle_gpu_of(const void *memory) { return rf_cuda_gpu_of(memory); }

int riffle_gpu_count(void) { return rf_cuda_gpu_count(); }

int riffle_current_gpu(void) { return rf_cuda_current_gpu(); }
