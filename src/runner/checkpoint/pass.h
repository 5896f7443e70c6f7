/* src/runner/checkpoint/pass.h: saves a pass between two rounds, and takes it up again. */
#ifndef RF_RUNNER_CHECKPOINT_PASS_H
#define RF_RUNNER_CHECKPOINT_PASS_H
#include "runner/sink/sink.h"

/* A pass under way. */
typedef struct {
    rf_pipeline *pipeline;
} rf_running_pass;

/* Copies what the pass writes to the journals. It is all zero without a checkpoint. */
rf_write_observer rf_checkpoint_write_observer(rf_pipeline *p);
#endif
