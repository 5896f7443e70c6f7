/* src/cli/console.h: what goes to stderr: progress, notices and errors.
 * Every rank has a console, and only rank 0's prints. Use it from one thread. */
#ifndef RF_CLI_CONSOLE_H
#define RF_CLI_CONSOLE_H
#include "riffle_tools.h"

typedef struct {
    bool speaks, is_terminal;
    int bar_width; /* of the bar now on the terminal, or 0 */
    double next_update, log_interval;
} rf_console;

rf_console rf_console_open(int rank);
void rf_console_observe(rf_console *console, riffle_context *context, bool quiet);
/* Takes the bar off the terminal, which stdout may share. */
void rf_console_clear(rf_console *console);
void rf_console_fail(rf_console *console, const char *text, const riffle_failure *failure);
void rf_console_stopped(rf_console *console, int signal, const char *checkpoint); /* or NULL */
#endif
