/* src/kernels/backend.h: what runs a program's steps, and the memory that it runs them in.
 * Every slot is required, and Local: it involves no other rank. Only `transfer` may be called from
 * threads other than the driver's. The runner owns all the memory; a back end only says how much it
 * needs. */
#ifndef RF_KERNELS_BACKEND_H
#define RF_KERNELS_BACKEND_H
#include "base/pool.h"
#include "kernels/math/finish.h"
#include "kernels/reorder.h"
#include "plan/program.h"

/* Columns start at multiples of this, and may be read up to this far past their last element. */
enum { RF_COLUMN_ALIGNMENT = 256 };

typedef struct rf_device rf_device;
typedef struct rf_executable rf_executable;
struct rf_key_search; /* see math/key_index.h */

/* A table's elements. */
typedef struct {
    void *data;
    int64_t count;
} rf_span;

/* What stays the same through a pass. The arrays are indexed by the program's slots, and outlive
 * the executable. All that they point to is the back end's memory. */
typedef struct {
    int64_t capacity;        /* the most root rows in a batch */
    const uint64_t *scalars; /* their bits */
    const rf_span *tables;
    const rf_cells *accumulators; /* their windows may move between launches */
    uint64_t *faults;             /* see math/fault.h */
    void *workspace;              /* zeroed */
    bool reads_in_place; /* some input columns are not in any cache, since nothing has just filled
                            them */
} rf_bindings;

/* One step's share of a batch. */
typedef struct {
    int step;
    void *const *columns;
    int64_t rows, first_row; /* in the step's space; rows may be 0 */
} rf_launch;

/* Each is one state (math/scan_run.h) for each element of a row: `carry` sums all earlier rounds,
 * `start` all before this rank's batch, and `total` that batch. `totals` has each rank's total.
 * For a hash (math/hash_scan.h), `total` is the state after the batch. The runner gives `start`, or
 * NULL while that is not known, and moves the carry on. */
typedef struct {
    uint64_t *carry, *start, *total, *totals;
    int rank, ranks;
} rf_scan_state;

typedef struct {
    const char *name;
    bool is_host; /* its memory is ordinary memory */
    /* A column that is only read may start at any multiple of this and of its dtype's size. */
    int input_alignment;

    rf_status (*allocate)(rf_device *dev, int64_t bytes, void **out, rf_error *err);
    /* Accepts no memory. With no device, any thread may call it, even after that has closed. */
    void (*release)(rf_device *dev, void *memory, int64_t bytes);
    /* Host memory that transfers fastest. */
    rf_status (*allocate_staging)(rf_device *dev, int64_t bytes, void **out, rf_error *err);
    void (*release_staging)(rf_device *dev, void *memory, int64_t bytes);
    rf_status (*zero)(rf_device *dev, void *memory, int64_t bytes, rf_error *err);
    /* Copies between any two memories, and returns when done. Worker 0 waits for earlier steps. */
    rf_status (*transfer)(rf_device *dev, int worker, void *to, const void *from, int64_t bytes,
                          rf_error *err);

    /* Needs only the capacity and the counts of `bindings`. -1 if the host is out of memory. */
    int64_t (*workspace_bytes)(const rf_device *dev, const rf_program *program,
                               const rf_bindings *bindings);
    /* Chooses the copies and register sums that make the cells fastest for so many terms. Cells
     * also work without any. */
    void (*spread_cells)(const rf_device *dev, const rf_node *accumulator, int64_t terms,
                         rf_cells *cells);
    /* A workspace that serves any sort of up to `count` keys. */
    int64_t (*sort_bytes)(const rf_device *dev, int64_t count, int key_bytes);
    rf_status (*load)(rf_device *dev, const rf_program *program, const rf_bindings *bindings,
                      rf_executable **out, rf_error *err);
    void (*unload)(rf_executable *exe); /* accepts NULL */

    /* These may only enqueue, and `wait` reports late failures. A kernel that defines a space sets
     * *kept to its rows before it returns. */
    rf_status (*run)(rf_executable *exe, const rf_launch *launch, int64_t *kept, rf_error *err);
    /* A scan along axis 0: between the two calls, the runner gathers `total` into `totals`. For
     * one rank they are the same memory. */
    rf_status (*scan_total)(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state,
                            rf_error *err);
    rf_status (*scan_apply)(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state,
                            rf_error *err);
    /* Brings all that an accumulator has taken into the first copy of its cells, and may carry
     * their limbs. Those that share cells are flushed in the order of their slots. */
    rf_status (*flush)(rf_executable *exe, int slot, bool carries, rf_error *err);
    rf_status (*finish)(rf_device *dev, const rf_finishing *finishing, rf_error *err);
    rf_status (*sort)(rf_device *dev, const rf_sorting *sorting, rf_error *err);
    rf_status (*move_rows)(rf_device *dev, const rf_row_move *move, rf_error *err);
    /* Fills the search's index from its table; and then looks its keys up there. */
    rf_status (*index_keys)(rf_device *dev, const struct rf_key_search *search, rf_error *err);
    rf_status (*find_keys)(rf_device *dev, const struct rf_key_search *search, rf_error *err);
    rf_status (*wait)(rf_device *dev, rf_error *err);
    void (*close)(rf_device *dev); /* accepts NULL */
} rf_backend;

/* A back end with the device that it drives. */
typedef struct {
    const rf_backend *backend;
    rf_device *device;
    char name[64];
} rf_processor;
#endif
