/* src/kernels/cuda/device/arguments.h: what the host passes to kernels. C11 and NVRTC. */
#ifndef RF_KERNELS_CUDA_DEVICE_ARGUMENTS_H
#define RF_KERNELS_CUDA_DEVICE_ARGUMENTS_H
#include "kernels/math/cells.h"
#include "kernels/math/hash_scan.h"

enum { RF_WARP = 32 };

/* A fused kernel gets this, and then its slots: see rf_instruction_slots in geometry.h. */
typedef struct {
    uint32_t elements;
    uint32_t stride; /* elements between one thread's packs */
    uint32_t epoch;  /* of this launch's entries in `tiles`; never 0 */
    int64_t first_row;
    uint64_t *tiles, *kept, *faults;
} rf_kernel_head;

typedef struct {
    const void *in;
    const uint8_t *resets;
    void *out;
    uint64_t *states, *carry, *start, *total, *totals, *fault, *tiles;
    uint32_t rows, epoch;
    int rank, ranks;
    const void *leaving; /* of a moving window, whose changes are in `resets` */
    int64_t least, ddof;
} rf_scan_arguments;

typedef struct {
    rf_hash_batch batch;
    const rf_hash_state *before;
    rf_hash_state *total;
} rf_hash_arguments;

typedef struct {
    const void *keys;
    const int64_t *ranks;
    void *out;
    uint32_t targets;      /* ranks in all */
    const int64_t *bounds; /* of a correlation, whose weights are in `ranks` */
} rf_select_arguments;

/* This takes several of a fused kernel's slots. */
typedef struct {
    rf_cells cells;
    int64_t first_bin; /* in shared memory, or -1 */
} rf_cells_argument;
#endif
