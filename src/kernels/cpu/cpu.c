#include "kernels/cpu/cpu.h"

#include "base/text.h"
#include "kernels/cpu/executable.h"
#include "kernels/cpu/key_index.h"
#include "kernels/cpu/products.h"
#include "kernels/cpu/reorder.h"
#include "kernels/cpu/row_select.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Memory of this size comes straight from the system, so that freeing it gives it back. */
enum { MAPPED_BYTES = 256 << 10, HUGE_PAGE_BYTES = 2 << 20, LAZILY_ZEROED_BYTES = 32 << 20 };

/* Faulting pages in is most of a small computation's time, so a few small mappings are kept
 * for the next that needs their size. Any other need frees them, so they do not add to a peak. */
enum { LARGEST_SPARE_BYTES = 4 << 20 };

static void free_spares(rf_device *dev) {
    while (dev->spare_count) {
        const rf_mapped_pages *spare = &dev->spares[--dev->spare_count];
        munmap(spare->pages, (size_t)spare->bytes);
    }
}

/* NULL on failure. */
static void *map(rf_device *dev, int64_t bytes) {
    for (rf_mapped_pages *spare = dev->spares; spare < dev->spares + dev->spare_count; spare++) {
        if (spare->bytes != bytes) continue;
        void *pages = spare->pages;
        *spare = dev->spares[--dev->spare_count];
        return pages;
    }
    free_spares(dev);
    void *pages =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, (size_t)bytes, MADV_HUGEPAGE);
    return pages;
}

static rf_status allocate(rf_device *dev, int64_t bytes, void **out, rf_error *err) {
    *out = bytes >= MAPPED_BYTES
               ? map(dev, bytes)
               : aligned_alloc(RF_COLUMN_ALIGNMENT,
                               (size_t)rf_round_up(bytes + 1, RF_COLUMN_ALIGNMENT));
    if (*out) return RF_OK;
    return rf_fail(err, RF_ERR_MEMORY, "cannot allocate %s of memory; lower --memory",
                   rf_size_text(bytes).text);
}

static void release(rf_device *dev, void *memory, int64_t bytes) {
    if (bytes < MAPPED_BYTES || !memory)
        free(memory);
    else if (dev && bytes <= LARGEST_SPARE_BYTES && dev->spare_count < RF_MOST_SPARE_MAPPINGS)
        dev->spares[dev->spare_count++] = (rf_mapped_pages){memory, bytes};
    else
        munmap(memory, (size_t)bytes);
}

/* Much is given back to the system instead, so that limbs which no term reaches cost nothing. */
static rf_status zero(rf_device *dev, void *memory, int64_t bytes, rf_error *err) {
    (void)dev;
    int64_t head = (int64_t)(-(uintptr_t)memory % HUGE_PAGE_BYTES);
    int64_t pages = (bytes - head) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if (bytes < LAZILY_ZEROED_BYTES || madvise((char *)memory + head, (size_t)pages, MADV_DONTNEED))
        head = pages = 0;
    memset(memory, 0, (size_t)head);
    memset((char *)memory + head + pages, 0, (size_t)(bytes - head - pages));
    return err->status;
}

static rf_status transfer(rf_device *dev, int worker, void *to, const void *from, int64_t bytes,
                          rf_error *err) {
    (void)dev, (void)worker;
    memcpy(to, from, (size_t)bytes);
    return err->status;
}

static int64_t workspace_bytes(const rf_device *dev, const rf_program *program,
                               const rf_bindings *bindings) {
    rf_executable trial = {.pool = dev->pool, .program = program, .bindings = *bindings};
    rf_error err = {0};
    trial.bindings.workspace = NULL;
    rf_cpu_lay_out(&trial, &err);
    rf_arena_free(&trial.arena);
    if (err.status != RF_OK) return -1;
    return trial.shared_bytes + rf_pool_threads(dev->pool) * trial.area_bytes + trial.common_bytes;
}

static void unload(rf_executable *exe) {
    if (exe) rf_arena_free(&exe->arena);
    free(exe);
}

static rf_status load(rf_device *dev, const rf_program *program, const rf_bindings *bindings,
                      rf_executable **out, rf_error *err) {
    rf_executable *exe = *out = malloc(sizeof *exe);
    if (!exe) return rf_fail_memory(err);
    *exe = (rf_executable){.pool = dev->pool,
                           .loops = RF_ISA_PICK(rf_tile_loops_for),
                           .program = program,
                           .bindings = *bindings};
    if (rf_cpu_lay_out(exe, err) == RF_OK) return RF_OK;
    unload(exe);
    *out = NULL;
    return err->status;
}

static rf_status run(rf_executable *exe, const rf_launch *launch, int64_t *kept, rf_error *err) {
    if (exe->program->steps.at[launch->step].kind == RF_STEP_ROW_SCAN)
        rf_cpu_row_scan(exe, launch);
    else if (exe->program->steps.at[launch->step].kind == RF_STEP_ROW_SELECT)
        RF_ISA_PICK(rf_row_selector_for)->run(exe, launch);
    else if (exe->program->steps.at[launch->step].kind == RF_STEP_PRODUCT)
        rf_multiplier_of(&exe->program->steps.at[launch->step])->run(exe, launch);
    else
        rf_cpu_run_kernel(exe, launch, kept);
    return err->status;
}

static rf_status scan_total(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state,
                            rf_error *err) {
    rf_cpu_scan_total(exe, launch, state);
    return err->status;
}

static rf_status scan_apply(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state,
                            rf_error *err) {
    rf_cpu_scan_apply(exe, launch, state);
    return err->status;
}

static rf_status flush(rf_executable *exe, int slot, bool carries, rf_error *err) {
    rf_cpu_flush(exe, slot, carries);
    return err->status;
}

static rf_status wait_for_nothing(rf_device *dev, rf_error *err) {
    (void)dev;
    return err->status;
}

static void close_device(rf_device *dev) {
    if (dev) free_spares(dev);
    free(dev);
}

static const rf_backend backend = {
    .name = "cpu",
    .is_host = true,
    .input_alignment = 1,
    .allocate = allocate,
    .release = release,
    .allocate_staging = allocate,
    .release_staging = release,
    .zero = zero,
    .transfer = transfer,
    .workspace_bytes = workspace_bytes,
    .sort_bytes = rf_cpu_sort_bytes,
    .load = load,
    .unload = unload,
    .run = run,
    .scan_total = scan_total,
    .scan_apply = scan_apply,
    .spread_cells = rf_cpu_spread_cells,
    .flush = flush,
    .finish = rf_cpu_finish,
    .sort = rf_cpu_sort,
    .move_rows = rf_cpu_move_rows,
    .index_keys = rf_cpu_index_keys,
    .find_keys = rf_cpu_find_keys,
    .wait = wait_for_nothing,
    .close = close_device,
};

rf_status rf_cpu_open(rf_pool *pool, rf_processor *out, rf_error *err) {
    *out = (rf_processor){.backend = &backend, .device = calloc(1, sizeof(rf_device))};
    if (!out->device) return rf_fail_memory(err);
    out->device->pool = pool;
    snprintf(out->name, sizeof out->name, "cpu (%s)", rf_isa_name(rf_isa_best()));
    return RF_OK;
}
