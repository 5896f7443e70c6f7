/* A reduction's cells on a GPU: how many copies they have, and flushing and finishing them. */
#include "kernels/cuda/driver.h"

extern const unsigned char rf_cells_code[];

enum {
    THREADS = 256,
    /* Atomics on one address queue up, so threads spread over copies, while those fit the cache. */
    ENOUGH_CELLS = 1 << 16,
    MOST_COPIES = 64,
    MOST_COPIED_BYTES = 16 << 20,
};

typedef enum { MERGE_SUMS, MERGE_MAXIMA, CARRY } flushing_kernel;

#define KERNEL(number, arguments, call) RF_CUDA_KERNEL(number, "256", arguments, call)
static const char *const kernels[RF_CELL_MODULES][RF_MOST_MODULE_KERNELS] = {
    [RF_FLUSHING] = {KERNEL("0", "rf_cells", "rf_merge_copies_kernel<RF_COMBINE_ADD>"),
                     KERNEL("1", "rf_cells", "rf_merge_copies_kernel<RF_COMBINE_MAX>"),
                     KERNEL("2", "rf_cells", "rf_carry_kernel")},
    [RF_FINISHING_TOTALS] = {KERNEL("0", "rf_finishing", "rf_finish_kernel<false>")},
    [RF_FINISHING_SPREADS] = {KERNEL("0", "rf_finishing", "rf_finish_kernel<true>")},
};

static rf_status launch(rf_device *dev, rf_cell_module which, int kernel, int64_t threads,
                        void *arguments, rf_error *err) {
    rf_cuda_module *loaded = &dev->cell_modules[which];
    if (!loaded->module && rf_cuda_module_load(dev, rf_cells_code, "", kernels[which], loaded, err))
        return err->status;
    return rf_cuda_launch(dev, loaded->kernels[kernel], rf_ceil_div(threads, THREADS), THREADS, 0,
                          arguments, err);
}

void rf_cuda_spread_cells(const rf_device *dev, const rf_node *accumulator, int64_t terms,
                          rf_cells *cells) {
    int bins = rf_shared_bins(&dev->tuning.limits);
    if (accumulator->kind_of == RF_ACC_FLOAT32 && accumulator->cell_rule == RF_CELL_KEYED &&
        cells->count >= ENOUGH_CELLS)
        cells->register_words = 1;
    if (cells->count == 1 || (rf_counts_into_bins(accumulator) && cells->count <= bins)) return;
    while (cells->copies < MOST_COPIES &&
           cells->copies * cells->count < RF_MIN(ENOUGH_CELLS, terms / 16) &&
           cells->copies * rf_cells_copy_words(cells) * 16 <= MOST_COPIED_BYTES)
        cells->copies *= 2;
}

rf_status rf_cuda_flush_cells(rf_device *dev, rf_accumulator kind, rf_cells cells, bool carries,
                              rf_error *err) {
    if (cells.copies > 1)
        RF_TRY(launch(dev, RF_FLUSHING, kind == RF_ACC_MAX ? MERGE_MAXIMA : MERGE_SUMS,
                      rf_cells_copy_words(&cells), &cells, err));
    if (carries && cells.limbs > 1) launch(dev, RF_FLUSHING, CARRY, cells.count, &cells, err);
done:
    return err->status;
}

rf_status rf_cuda_finish(rf_device *dev, const rf_finishing *finishing, rf_error *err) {
    rf_finishing f = *finishing;
    return launch(dev, rf_is_spread(f.statistic) ? RF_FINISHING_SPREADS : RF_FINISHING_TOTALS, 0,
                  f.count, &f, err);
}
