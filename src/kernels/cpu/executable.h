/* src/kernels/cpu/executable.h: a program made ready for the CPU. Private to this folder. */
#ifndef RF_KERNELS_CPU_EXECUTABLE_H
#define RF_KERNELS_CPU_EXECUTABLE_H
#include "kernels/backend.h"
#include "kernels/cpu/tile_loops.h"

typedef struct {
    void *pages;
    int64_t bytes;
} rf_mapped_pages;
enum { RF_MOST_SPARE_MAPPINGS = 4 };

struct rf_device {
    rf_pool *pool;
    rf_mapped_pages spares[RF_MOST_SPARE_MAPPINGS]; /* released, and not yet unmapped */
    int spare_count;
};

/* A register holds one instruction's values for one tile. */
enum { RF_REGISTER_BYTES = RF_TILE * 8 };

typedef struct {
    int reg;
    bool invariant; /* the same in every tile, so computed once */
    /* Of a search for the row numbers, of a lookup at its answers, or of a test whether that gives
     * the row numbers: the slot of the table that is searched (repeats.h). Otherwise -1. */
    int ends;
    bool is_implied; /* only such instructions read it, and they need it only in a thinned tile */
    rf_loop *loop;
    const int32_t *offsets; /* its access over a whole tile, where tiles are whole rows */
} rf_cpu_instruction;

/* The elements are cut into spans, and each span into chunks, which are handed out to workers. They
 * are done in tiles: some whole rows, or, when a row is wider than RF_TILE, a part of one. */
typedef struct {
    rf_cpu_instruction *instructions;
    const int32_t **emit_offsets;
    int tile;
    int64_t span, chunk;
    bool by_columns; /* spans are rows, and a worker takes the same chunk of them all */
    bool whole_rows;
    bool defers; /* a compaction whose values can be computed for the kept rows alone */
} rf_cpu_kernel;

/* Lanes of register sums, for a whole number of rows of `columns`. Each worker has its own, or
 * where the kernel goes by columns they share one row of them. A keyed accumulator has none. */
typedef struct {
    const rf_step *step;
    const rf_access *cell_of_column;
    int64_t columns, lanes;
    bool shares_lanes;
    int64_t lanes_at; /* in the workspace if so, and else in a worker's area */
} rf_cpu_accumulator;

typedef struct {
    char *area; /* its registers, then its accumulators */
    const void **values;
    int prepared_step; /* whose invariants its registers hold */
} rf_cpu_worker;

struct rf_executable {
    rf_arena arena;
    rf_pool *pool;
    const rf_tile_loops *loops;
    const rf_program *program;
    rf_bindings bindings;
    rf_cpu_kernel *kernels; /* by step */
    rf_cpu_accumulator *accumulators;
    rf_cpu_worker *workers;
    char *common; /* for the step under way: compacted chunks, or the states of a scan's runs */
    int64_t shared_bytes, area_bytes, common_bytes; /* in the workspace's order */
};

/* Plans registers and memory. With a workspace in `bindings`, the result is ready to run. */
rf_status rf_cpu_lay_out(rf_executable *exe, rf_error *err);
/* Where elements [first, first + n) of a kernel lie, from the start of the first one's row. */
void rf_cpu_offsets(const rf_step *step, const rf_access *access, int64_t first, int n,
                    int32_t *offsets);

void rf_cpu_run_kernel(rf_executable *exe, const rf_launch *launch, int64_t *kept);
int64_t rf_cpu_compaction_bytes(const rf_step *step, const rf_cpu_kernel *kernel,
                                const rf_program *program, int64_t rows);

/* Accumulates a tile that starts at element `first` of the batch. */
void rf_cpu_accumulate(const rf_executable *exe, int worker, int slot, int64_t first,
                       const void *terms, const int64_t *keys, int n);
void rf_cpu_spread_cells(const rf_device *dev, const rf_node *accumulator, int64_t terms,
                         rf_cells *cells);
void rf_cpu_flush(rf_executable *exe, int slot, bool carries);
rf_status rf_cpu_finish(rf_device *dev, const rf_finishing *finishing, rf_error *err);

int64_t rf_cpu_scan_bytes(const rf_step *step, int64_t rows);
void rf_cpu_scan_total(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state);
void rf_cpu_scan_apply(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state);
void rf_cpu_row_scan(rf_executable *exe, const rf_launch *launch);
void rf_cpu_correlate(rf_executable *exe, const rf_launch *launch);
#endif
