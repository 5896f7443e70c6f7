/* src/kernels/cuda/geometry.h: how each step is laid out on a GPU. The source of a kernel and its
 * launch both follow this. No choice here changes a result. */
#ifndef RF_KERNELS_CUDA_GEOMETRY_H
#define RF_KERNELS_CUDA_GEOMETRY_H
#include "kernels/cuda/device/arguments.h"
#include "plan/program.h"

/* `packs` is for one 4-byte column and little arithmetic; heavier kernels take fewer. */
typedef struct {
    int threads, packs;
    int pause_ns;  /* before looking back, which spares the cache polls that must fail */
    int ahead_kib; /* how far ahead a kernel that looks back prefetches its input */
} rf_tile_tuning;

typedef struct {
    int threads, items; /* at least a thread for each bin of a digit */
    int blocks;         /* that a multiprocessor should hold, which bounds the registers */
    int window;         /* earlier tiles that a look-back reads at a time */
} rf_sort_tuning;

/* What a GPU allows. */
typedef struct {
    int block_threads;
    int block_shared_bytes, opt_in_shared_bytes; /* the second is for a kernel that asks */
    int multiprocessor_threads, multiprocessor_shared_bytes;
} rf_cuda_limits;

typedef struct {
    rf_tile_tuning map, compact, scan;
    rf_tile_tuning draw;           /* maps that draw random numbers */
    int drawing_threads;           /* the most in one of those; 0 for all that the GPU holds */
    int fewest_draws;              /* elements for each of them; 0 for a tile's share */
    int plain_threads;             /* in a block of the forms that have no tiles */
    rf_sort_tuning sort32, sort64; /* by the bits of a key */
    rf_cuda_limits limits;         /* which the shapes above give way to */
} rf_cuda_tuning;
extern const rf_cuda_tuning rf_cuda_default_tuning;

enum { RF_PACK_ITEMS = 4 }; /* 16 bytes of the commonest dtypes */

typedef enum {
    RF_FORM_MAP,
    RF_FORM_COMPACT,
    RF_FORM_ROW_REDUCE,
    RF_FORM_CHAINED_SCAN,
    RF_FORM_FLOAT_SCAN,
    RF_FORM_RUN_SCAN,
    RF_FORM_ROW_SCAN,
    RF_FORM_ROW_SELECT,
    RF_FORM_PRODUCT, /* see products.h */
} rf_form;

typedef struct {
    rf_form form;
    int threads, items, packs, pause_ns;
    int most_threads;    /* of a map, or 0 for all that the GPU holds at once */
    int fewest_each;     /* elements for a thread of a map, or 0 for a tile's share */
    int ahead;           /* tiles */
    bool keeps_columns;  /* each thread must stay on one column of the rows */
    int widest_output;   /* bytes of a compacted element */
    int run_rows;        /* scans along axis 0 */
    int run_lanes;       /* threads that share a run */
    int selecting_lanes; /* threads that find one rank within a row */
    int states_threads;  /* the most in a block of a scan's middle kernel */
    int shared_bins;     /* that a block has room for */
} rf_geometry;

rf_geometry rf_geometry_of(const rf_program *program, const rf_step *step,
                           const rf_cuda_tuning *tuning);
rf_sort_tuning rf_sort_geometry(const rf_cuda_tuning *tuning, int key_bytes);
int rf_shared_bins(const rf_cuda_limits *limits);
static inline int64_t rf_tile_elements(const rf_geometry *g) {
    return (int64_t)g->threads * g->items * g->packs;
}

/* The row width of the pack that holds a load's elements, or 0 if they are loaded one by one. */
int rf_pack_width(const rf_step *step, const rf_instruction *load);

/* Whether instruction `index` is a search in a float table that comes with a guess, as one among
 * even bins does. */
bool rf_searches_evenly(const rf_kernel *kernel, int index);

/* A fused kernel's slots are its instructions' and then its emits', in order: a column, a scalar, a
 * table and its size, or an rf_cells_argument. */
static inline int rf_instruction_slots(const rf_instruction *instruction) {
    if (instruction->code == RF_DO_ENTRY || instruction->code == RF_DO_LOOKUP ||
        instruction->code == RF_DO_SEARCH)
        return 2;
    return instruction->code == RF_DO_LOAD || instruction->code == RF_DO_SCALAR;
}
static inline int rf_emit_slots(const rf_emit *emit) {
    return emit->kind == RF_EMIT_ACCUMULATE ? (int)sizeof(rf_cells_argument) / 8 : 1;
}

static inline bool rf_counts_into_bins(const rf_node *accumulator) {
    return accumulator->kind_of == RF_ACC_COUNT && accumulator->cell_rule == RF_CELL_KEYED;
}
/* Whether emit `index` counts into bins that will be in shared memory, whatever the data. Emits
 * take that memory in order, each with a bin to spare. */
bool rf_bins_surely_fit(const rf_program *program, const rf_kernel *kernel, int index, int room);
#endif
