/* src/runner/outputs.h: a job's output files, which rank 0 lays out and all ranks fill.
 * Every call but the last is collective, and agrees. */
#ifndef RF_RUNNER_OUTPUTS_H
#define RF_RUNNER_OUTPUTS_H
#include "runner/catalog.h"
#include "runner/known.h"

/* Start as {0}. */
typedef struct {
    const rf_request *request;
    const rf_effects *effects;
    struct rf_open_output *files;
    int64_t *offsets; /* by dataset, once it is laid out */
} rf_outputs;

/* Refuses outputs that are inputs or each other; with `free`, also those that cannot be made. */
rf_status rf_outputs_check(const rf_request *request, const rf_effects *effects,
                           const rf_catalog *catalog, bool free, rf_error *err);
rf_status rf_outputs_create(rf_outputs *outputs, const rf_request *request,
                            const rf_effects *effects, rf_error *err);
/* Makes room in the files for the datasets that the program writes. */
rf_status rf_outputs_lay_out(rf_outputs *outputs, rf_known *known, const rf_program *program,
                             rf_error *err);
rf_place rf_outputs_place(const rf_outputs *outputs, int dataset);
/* Adds scalars and attributes, and once every file is whole, gives each its name. */
rf_status rf_outputs_commit(rf_outputs *outputs, rf_known *known, rf_error *err);
void rf_outputs_close(rf_outputs *outputs); /* removes what is not committed */
#endif
