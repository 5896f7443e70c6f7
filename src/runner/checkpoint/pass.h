/* src/runner/checkpoint/pass.h: saves a pass between two rounds, and takes it up again. */
#ifndef RF_RUNNER_CHECKPOINT_PASS_H
#define RF_RUNNER_CHECKPOINT_PASS_H
#include "runner/pipeline/pipeline.h"

/* A pass under way. */
typedef struct {
    rf_pipeline *pipeline;
} rf_running_pass;
#endif
