/* tests/fuzz/made_up_host.h: a job's host that has no files. Every name in every file exists.
 * One such as "i8 1000 3" is a dataset of that type and shape, where "S" is a string and "R" a
 * record. Otherwise one that starts with a capital letter is a group, and any other is 1,000
 * numbers. Computed values are planned, and then made up. */
#ifndef RF_TESTS_FUZZ_MADE_UP_HOST_H
#define RF_TESTS_FUZZ_MADE_UP_HOST_H
#include "lang/lower/host.h"

typedef struct {
    rf_graph *graph;
    rf_map leaves;
} made_up_files;

rf_job_host made_up_host(made_up_files *files);
#endif
