/* src/runner/options.h: how to run a job. None of it changes a result. */
#ifndef RF_RUNNER_OPTIONS_H
#define RF_RUNNER_OPTIONS_H
#include "base/knobs.h"

typedef enum { RF_DEVICE_AUTO, RF_DEVICE_CPU, RF_DEVICE_CUDA } rf_device_choice;
typedef enum { RF_COLLECTIVES_AUTO, RF_COLLECTIVES_NCCL, RF_COLLECTIVES_MPI } rf_collectives_choice;

/* Zero and NULL ask for the default. Sizes are bytes for each rank. */
typedef struct {
    rf_device_choice device;
    int gpu_number; /* 1 + the ordinal of the GPU to take */
    rf_collectives_choice collectives;
    int threads;
    int64_t memory, device_memory, batch_rows;
    bool limits_rows; /* the one exception: with it, datasets are cut to `limit_rows` rows */
    int64_t limit_rows;
    rf_knobs knobs;
    const char *scratch;
    bool overwrite, no_sync;
    double timeout;          /* seconds: see comm/watchdog.h */
    const char *checkpoint;  /* a folder; NULL for no checkpoints */
    double checkpoint_every; /* seconds */
} rf_options;
#endif
