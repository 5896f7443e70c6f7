/* src/runner/request.h: what a caller asks of the runner, and what it gets back. */
#ifndef RF_RUNNER_REQUEST_H
#define RF_RUNNER_REQUEST_H
#include "base/hash128.h"
#include "base/map.h"
#include "base/stages.h"
#include "kernels/cuda/tuning.h"
#include "lang/lang.h"
#include "runner/options.h"

#include <stdio.h>

/* One pass on one rank. The stage totals are those of the driver thread. */
typedef struct {
    int64_t rows, rounds;
    double seconds;
    rf_stage_totals stages;
} rf_pass_stats;

typedef struct {
    char host[64], device[64]; /* "cpu (avx2)", or the GPU's name */
    int threads;
    int64_t memory_budget, peak_resident_bytes, peak_device_bytes;
    double commit_seconds;           /* finishing, syncing and renaming the outputs */
    rf_knobs tuning[RF_TUNED_COUNT]; /* none are set on the CPU */
} rf_rank_stats;

typedef struct {
    const char *name;
    rf_value value;
    const char *end; /* see rf_print */
} rf_result;

/* The same on every rank. Passes count those that stream; the small sums and tables that each rank
 * works out for itself between them are left out. */
typedef struct {
    const rf_result *results;
    int result_count;
    const char *const *outputs;
    int output_count;
    const char *backend, *collectives; /* "cpu" or "cuda"; "none", "mpi" or "nccl" */
    int pass_count, rank_count;
    const rf_pass_stats *passes; /* [pass * rank_count + rank] */
    const rf_rank_stats *ranks;
} rf_outcome;

/* Called on every rank, from the calling thread. */
typedef struct {
    void *context;
    void (*notice)(void *context, const char *text);
    /* At the start of each pass (from 1) and after each round. Rows are of all ranks together. */
    void (*progress)(void *context, int pass, int pass_count, int64_t rows_done, int64_t rows,
                     int64_t bytes_per_row);
} rf_observer;

/* A file that an option asks for beside a job's outputs, such as --report's. */
typedef struct {
    const char *noun; /* the option's name, without its dashes */
    const char *path; /* NULL if it is not asked for */
} rf_side_file;
enum { RF_REPORT_FILE, RF_TRACE_FILE, RF_SIDE_FILE_COUNT };

/* Whatever says what to compute. `build` fills an empty graph and its effects, the same on every
 * rank. It may fail on one rank alone. */
typedef struct {
    void *context;
    rf_status (*build)(void *context, const rf_job_host *host, rf_graph *graph, rf_error *err);
} rf_front_end;

typedef struct {
    struct rf_runtime *runtime;
    const struct rf_ranks *ranks; /* the runtime's */
    rf_front_end front_end;
    rf_job job; /* as outputs and checkpoints record it, whatever the front end */
    rf_options options;
    /* Set if the options' checkpoint is of a whole script (script/script.h), and not of one job. */
    struct rf_script *script;
    rf_hash128 recipe; /* for that, a hash of all that the front end is given; or else zero */
    rf_side_file side_files[RF_SIDE_FILE_COUNT]; /* that the caller is going to write */
    rf_map unchanged_since;                      /* as in rf_stamps (io/fs/file_identity.h) */
    rf_observer observer;
    bool measures_resident_peak; /* which means reading a file of /proc */
    rf_arena *arena;             /* holds the graph and the outcome */
} rf_request;

static inline bool rf_has_recipe(const rf_request *request) {
    return request->recipe.low || request->recipe.high;
}
#endif
