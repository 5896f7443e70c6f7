/* src/report/results.h: the values that a job printed. Call inside a guard on the arena. */
#ifndef RF_REPORT_RESULTS_H
#define RF_REPORT_RESULTS_H
#include "runner/request.h"

/* A "name = value" line each. An array of over 1000 elements shows only its edges, as in NumPy. */
void rf_results_print(rf_arena *arena, const rf_outcome *outcome, FILE *out);
/* One JSON object on one line, with every element. */
const char *rf_results_json(rf_arena *arena, const rf_outcome *outcome);
#endif
