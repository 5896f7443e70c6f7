/* src/runner/resident.h: one kernel of a job, on data that is already on the device, for timing.
 * The job goes through the language, the planner and the back end as in a run. Only its input is
 * made up: any file holds one dataset, under any name, and that is one batch. Local. */
#ifndef RF_RUNNER_RESIDENT_H
#define RF_RUNNER_RESIDENT_H
#include "base/type.h"
#include "kernels/backend.h"

enum { RF_RESIDENT_SLOTS = 16, RF_RESIDENT_STATE_BYTES = 4096 };

/* Do not move it once it is planned. */
typedef struct {
    rf_arena arena;
    rf_dataset_info dataset;
    rf_type type;
    const rf_program *program;
    const rf_processor *processor;
    uint64_t scalars[RF_RESIDENT_SLOTS];
    void *columns[RF_RESIDENT_SLOTS];
    rf_cells cells; /* of a float32 sum; a scan keeps its state there */
    rf_bindings bindings;
    int64_t workspace_bytes;
    rf_executable *executable;
    int64_t kept; /* by a compaction */
} rf_resident;

/* The job's first pass must be one step, with one output or one sum. Close `r` even on failure. */
rf_status rf_resident_plan(rf_resident *r, const char *job, rf_dtype dtype, int64_t rows,
                           rf_error *err);
/* With the processor's present tuning. */
rf_status rf_resident_load(rf_resident *r, const rf_processor *processor, void *input, void *output,
                           rf_error *err);
/* These two may only enqueue. The first comes before each launch. */
rf_status rf_resident_reset(rf_resident *r, rf_error *err);
rf_status rf_resident_launch(rf_resident *r, rf_error *err);
void rf_resident_close(rf_resident *r);

/* Device memory that is padded like a column. */
rf_status rf_resident_zeros(const rf_processor *processor, int64_t bytes, void **out,
                            rf_error *err);
void rf_resident_release(const rf_processor *processor, void *memory, int64_t bytes);
#endif
