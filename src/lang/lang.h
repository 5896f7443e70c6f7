/* src/lang/lang.h: evaluates a job's text into a graph and its effects. To call the language's
 * functions with no text, see registry/registry.h.
 * Deterministic: every rank that gets the same answers from its host builds the same graph. */
#ifndef RF_LANG_LANG_H
#define RF_LANG_LANG_H
#include "lang/lower/host.h"
#include "lang/syntax/source.h"

/* Fills `graph`, which starts as {.arena = arena}. */
rf_status rf_job_evaluate(const rf_job *job, const rf_job_host *host, rf_graph *graph,
                          rf_error *err);
/* The same, but the job begins with a variable for the array, under the array's own name. */
rf_status rf_job_evaluate_on(const rf_job *job, const rf_dataset_info *array,
                             const rf_job_host *host, rf_graph *graph, rf_error *err);
#endif
