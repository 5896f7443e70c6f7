/* src/cli/console.h: everything that goes to stderr: progress, notices, the summary and errors.
 * Every rank has a console, and only rank 0's prints. Use it from one thread. */
#ifndef RF_CLI_CONSOLE_H
#define RF_CLI_CONSOLE_H
#include "runner/engine/run.h"

typedef struct {
    bool speaks, quiet, is_terminal;
    int bar_width; /* of the bar now on the terminal, or 0 */
    int pass;
    double pass_started;
    int64_t first_row; /* above 0 in a pass that was resumed */
    double next_update, log_interval;
} rf_console;

rf_console rf_console_open(int rank);
rf_observer rf_console_observer(rf_console *console);
/* Takes the bar off the terminal, which stdout may share. */
void rf_console_clear(rf_console *console);
void rf_console_summarize(rf_console *console, const rf_outcome *outcome, double seconds);
void rf_console_fail(rf_console *console, const rf_ranks *ranks, const rf_error *err);
void rf_console_stopped(rf_console *console, int signal, const char *checkpoint); /* or NULL */
#endif
