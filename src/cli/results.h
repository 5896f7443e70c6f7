/* src/cli/results.h: the values that a job printed. Call inside a guard on the arena. */
#ifndef RF_CLI_RESULTS_H
#define RF_CLI_RESULTS_H
#include "runner/engine/run.h"

/* A "name = value" line each. An array of over 1000 elements shows only its edges, as in NumPy. */
void rf_results_print(rf_arena *arena, const rf_outcome *outcome, FILE *out);
/* One JSON object on one line, with every element. */
void rf_results_print_json(rf_arena *arena, const rf_outcome *outcome, FILE *out);
#endif
