/* tests/fuzz/made_up_job.h: evaluates and plans any text as a job, on the made-up host. To repeat a
 * finding, put the prelude of made_up_job.c before it. */
#ifndef RF_TESTS_FUZZ_MADE_UP_JOB_H
#define RF_TESTS_FUZZ_MADE_UP_JOB_H
#include "made_up_host.h"
#include "plan/stored/stored.h"

/* Do not move it. */
typedef struct {
    char *text;
    rf_arena arena;
    rf_graph graph;
    made_up_files files;
    rf_plan plan;
    rf_plain_graph plain;
} made_up_job;

/* False if the job is refused. Free it in either case. */
bool made_up_job_plan(made_up_job *job, const uint8_t *data, size_t size);
/* Writes a plan of the job as a checkpoint would. It must read back as the same plan. */
rf_plan_text made_up_job_store(made_up_job *job, const rf_plan *plan);
void made_up_job_free(made_up_job *job);
#endif
