/* src/cli/report.h: the file that --report asks for, as docs/command-line.md describes it.
 * For rank 0, inside a guard on the arena: failures raise. */
#ifndef RF_CLI_REPORT_H
#define RF_CLI_REPORT_H
#include "cli/command.h"
#include "runner/run.h"

/* Before the run: refuses a path that cannot be written, or that holds something of the job's. */
void rf_report_check(rf_arena *arena, const rf_command *command);
void rf_report_write(rf_arena *arena, const char *path, const rf_outcome *outcome, double seconds);
#endif
