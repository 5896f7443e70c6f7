/* src/cli/report.h: the file that --report asks for, as docs/command-line.md describes it.
 * For rank 0, inside a guard on the arena: failures raise. */
#ifndef RF_CLI_REPORT_H
#define RF_CLI_REPORT_H
#include "runner/engine/run.h"

void rf_report_write(rf_arena *arena, const char *path, const rf_outcome *outcome, double seconds);
#endif
