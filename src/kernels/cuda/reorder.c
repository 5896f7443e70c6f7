#include "kernels/cuda/reorder.h"

#include "kernels/cuda/device/sort_arguments.h"
#include "kernels/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>

extern const unsigned char rf_reorder_code[];

enum {
    MOVE_THREADS = 256,
    MOVE_ITEMS = 4,
    UNIT_SIZES = 5, /* 1 to 16 bytes */
    STRIDED_KERNEL = UNIT_SIZES,
    MOST_DIGITS = 8,
    STARTS_BYTES = MOST_DIGITS * RF_DIGIT_BINS * 4,
    COUNTING_BLOCKS = 4, /* for each multiprocessor */
};

typedef enum { SORT_COUNT, SORT_STARTS, SORT_PASS } sort_kernel;

struct rf_cuda_reordering {
    rf_cuda_module move, sort[2]; /* of 4- and 8-byte keys */
};

#define MOVE_KERNEL(number, unit)                                                                  \
    RF_CUDA_KERNEL(number, "THREADS", "rf_row_move",                                               \
                   "rf_move_rows_kernel<" unit ", THREADS, ITEMS>")

static const char *const move_kernels[] = {
    MOVE_KERNEL("0", "uint8_t"),
    MOVE_KERNEL("1", "uint16_t"),
    MOVE_KERNEL("2", "uint32_t"),
    MOVE_KERNEL("3", "uint64_t"),
    MOVE_KERNEL("4", "uint4"),
    RF_CUDA_KERNEL("5", "THREADS", "rf_strided_move", "rf_move_strided_kernel<THREADS, ITEMS>"),
    NULL,
};
static const char *const sort_kernels[] = {
    RF_CUDA_KERNEL("0", "RF_SORT_COUNTING_THREADS", "rf_sort_arguments",
                   "rf_sort_count_kernel<Key>"),
    RF_CUDA_KERNEL("1", "RF_DIGIT_BINS", "rf_sort_arguments", "rf_sort_starts_kernel"),
    RF_CUDA_KERNEL("2", "THREADS, BLOCKS", "rf_sort_arguments",
                   "rf_sort_tile<Key, THREADS, ITEMS, WINDOW>::sort"),
    NULL,
};

static struct rf_cuda_reordering *modules_of(rf_device *dev) {
    if (!dev->reordering) dev->reordering = calloc(1, sizeof *dev->reordering);
    return dev->reordering;
}

void rf_cuda_unload_reordering(rf_device *dev) {
    struct rf_cuda_reordering *all = dev->reordering;
    if (!all) return;
    rf_cuda_module_unload(&all->move);
    for (int i = 0; i < 2; i++) rf_cuda_module_unload(&all->sort[i]);
    free(dev->reordering);
    dev->reordering = NULL;
}

static rf_status load_moves(rf_device *dev, rf_error *err) {
    if (!modules_of(dev)) return rf_fail_memory(err);
    if (dev->reordering->move.module) return RF_OK;
    char constants[64];
    snprintf(constants, sizeof constants, "constexpr int THREADS = %d, ITEMS = %d;", MOVE_THREADS,
             MOVE_ITEMS);
    return rf_cuda_module_load(dev, rf_reorder_code, constants, move_kernels,
                               &dev->reordering->move, err);
}

static rf_status launch_move(rf_device *dev, int kernel, int64_t units, void *arguments,
                             rf_error *err) {
    return rf_cuda_launch(dev, dev->reordering->move.kernels[kernel],
                          rf_ceil_div(units, (int64_t)MOVE_THREADS * MOVE_ITEMS), MOVE_THREADS, 0,
                          arguments, err);
}

rf_status rf_cuda_move_strided(rf_device *dev, const rf_strided_move *move, rf_error *err) {
    if (load_moves(dev, err) != RF_OK) return err->status;
    rf_strided_move arguments = *move;
    return launch_move(dev, STRIDED_KERNEL, move->count, &arguments, err);
}

rf_status rf_cuda_move_rows(rf_device *dev, const rf_row_move *move, rf_error *err) {
    if (load_moves(dev, err) != RF_OK || !move->count || !move->row_bytes) return err->status;
    int unit = __builtin_ctzll((uintptr_t)move->from | (uintptr_t)move->to |
                               (uint64_t)move->row_bytes | 1U << (UNIT_SIZES - 1));
    int64_t units = move->count * (move->row_bytes >> unit);
    rf_row_move arguments = *move;
    return launch_move(dev, unit, units, &arguments, err);
}

/* The workspace has the starts, the posts, and spare keys and order, at these offsets. */
typedef struct {
    rf_sort_tuning tile;
    int shared_bytes;
    int64_t tiles, posts, keys, order, end;
} sort_layout;

static sort_layout lay_out(const rf_device *dev, int64_t count, int key_bytes) {
    sort_layout l = {.tile = rf_sort_geometry(&dev->tuning, key_bytes)};
    l.shared_bytes = rf_sort_shared_bytes(key_bytes, l.tile.threads, l.tile.items);
    l.tiles = rf_ceil_div(count, (int64_t)l.tile.threads * l.tile.items);
    l.posts = STARTS_BYTES;
    l.keys = l.posts + l.tiles * RF_DIGIT_BINS * 4;
    l.order = l.keys + rf_round_up(count * key_bytes, RF_COLUMN_ALIGNMENT);
    l.end = l.order + count * 4;
    return l;
}

int64_t rf_cuda_sort_bytes(const rf_device *dev, int64_t count, int key_bytes) {
    return lay_out(dev, count, key_bytes).end;
}

static rf_status load_sort(rf_device *dev, const sort_layout *l, int key_bytes, rf_cuda_module *out,
                           rf_error *err) {
    char constants[160];
    snprintf(constants, sizeof constants,
             "using Key = uint%d_t;\n"
             "constexpr int THREADS = %d, ITEMS = %d, BLOCKS = %d, WINDOW = %d;",
             8 * key_bytes, l->tile.threads, l->tile.items, l->tile.blocks, l->tile.window);
    if (rf_cuda_module_load(dev, rf_reorder_code, constants, sort_kernels, out, err) != RF_OK)
        return err->status;
    return rf_driver_check(
        rf_cu->cuFuncSetAttribute(out->kernels[SORT_PASS],
                                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, l->shared_bytes),
        "give the sort its shared memory", err);
}

/* Sets *varying to a bit for each digit that needs a pass. There is one at least, since the first
 * pass makes the order. */
static rf_status count_digits(rf_device *dev, const CUfunction *kernels, rf_sort_arguments *a,
                              unsigned *varying, rf_error *err) {
    int64_t blocks = RF_MIN(rf_ceil_div(a->count, RF_SORT_COUNTING_THREADS),
                            (int64_t)COUNTING_BLOCKS * dev->multiprocessors);
    RF_TRY(rf_cuda_zero(dev, a->starts, STARTS_BYTES, err));
    RF_TRY(rf_cuda_launch(dev, kernels[SORT_COUNT], blocks, RF_SORT_COUNTING_THREADS, 0, a, err));
    RF_TRY(rf_cuda_launch(dev, kernels[SORT_STARTS], a->digits, RF_DIGIT_BINS, 0, a, err));
    RF_TRY(rf_cuda_wait(dev, err));
    for (int digit = 0; digit < a->digits; digit++)
        *varying |= (unsigned)!a->is_shared[digit] << digit;
    if (!*varying) *varying = 1;
done:
    return err->status;
}

rf_status rf_cuda_sort(rf_device *dev, const rf_sorting *sorting, rf_error *err) {
    if (!sorting->count) return err->status;
    if (!modules_of(dev)) return rf_fail_memory(err);
    rf_cuda_module *loaded = &dev->reordering->sort[sorting->key_bytes == 8];
    sort_layout l = lay_out(dev, sorting->count, sorting->key_bytes);
    char *workspace = sorting->workspace;
    rf_sort_arguments a = {.keys = sorting->keys,
                           .starts = sorting->workspace,
                           .posts = (uint32_t *)(workspace + l.posts),
                           .is_shared = (uint8_t *)dev->kept,
                           .count = (uint32_t)sorting->count,
                           .digits = (int)rf_ceil_div(RF_MAX(sorting->bits, 1), RF_DIGIT_BITS)};
    unsigned varying = 0;
    if (!loaded->module) RF_TRY(load_sort(dev, &l, sorting->key_bytes, loaded, err));
    RF_TRY(count_digits(dev, loaded->kernels, &a, &varying, err));
    for (; varying; varying &= varying - 1) {
        bool to_result = __builtin_popcount(varying) % 2; /* so that the last pass goes there */
        a.digit = __builtin_ctz(varying);
        a.keys_out = to_result ? sorting->sorted : workspace + l.keys;
        a.order_out = to_result ? sorting->order : (uint32_t *)(workspace + l.order);
        RF_TRY(rf_cuda_zero(dev, a.posts, l.keys - l.posts, err));
        RF_TRY(rf_cuda_launch(dev, loaded->kernels[SORT_PASS], l.tiles, l.tile.threads,
                              l.shared_bytes, &a, err));
        a.keys = a.keys_out;
        a.order = a.order_out;
    }
done:
    return err->status;
}
