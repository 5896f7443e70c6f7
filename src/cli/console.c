#include "cli/console.h"

#include "base/clock.h"
#include "base/prelude.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80 };
static const double redraw_seconds = 0.1;
/* A log hears soon that a run is alive, and then less and less often. */
static const double first_log_seconds = 2, longest_log_seconds = 60;

rf_console rf_console_open(int rank) {
    const char *terminal = getenv("TERM");
    rf_console console = {.speaks = rank == 0,
                          .is_terminal =
                              isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
                          .log_interval = first_log_seconds};
    if (!console.is_terminal) console.next_update = rf_now() + first_log_seconds;
    return console;
}

void rf_console_clear(rf_console *console) {
    if (console->bar_width > 0) fprintf(stderr, "\r%*s\r", console->bar_width, "");
    console->bar_width = 0;
}

static void show_notice(void *context, const char *text) {
    rf_console *console = context;
    rf_console_clear(console);
    if (console->speaks) fprintf(stderr, "riffle: note: %s\n", text);
}

static void draw_bar(rf_console *console, const char *line) {
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int columns = (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1; /* a full line would wrap */
    console->bar_width = RF_MIN(RF_MAX((int)strlen(line), console->bar_width), columns);
    fprintf(stderr, "\r%-*.*s", console->bar_width, console->bar_width, line);
}

static void show_progress(void *context, const riffle_progress *progress) {
    rf_console *console = context;
    double now = rf_now();
    if (now < console->next_update) return;
    char line[160];
    riffle_progress_text(progress, console->is_terminal, line, sizeof line);
    if (console->is_terminal) {
        draw_bar(console, line);
        console->next_update = now + redraw_seconds;
    } else {
        fprintf(stderr, "riffle: %s\n", line);
        console->log_interval = fmin(2 * console->log_interval, longest_log_seconds);
        console->next_update = now + console->log_interval;
    }
}

void rf_console_observe(rf_console *console, riffle_context *context, bool quiet) {
    riffle_set_observer(context, console->speaks && !quiet ? show_progress : NULL, show_notice,
                        console);
    riffle_set_progress_interval(context, redraw_seconds / 2);
}

void rf_console_fail(rf_console *console, const char *text, const riffle_failure *failure) {
    rf_console_clear(console);
    if (!console->speaks) return;
    char where[sizeof failure->host + 32] = "";
    if (failure->rank >= 0)
        snprintf(where, sizeof where, "  (rank %d on %s)\n", failure->rank, failure->host);
    fprintf(stderr, "%s%s\n%s", failure->is_located ? "" : "riffle: error: ", text, where);
}

void rf_console_stopped(rf_console *console, int signal, const char *checkpoint) {
    rf_console_clear(console);
    const char *name = signal == SIGINT    ? "SIGINT"
                       : signal == SIGTERM ? "SIGTERM"
                       : signal == SIGHUP  ? "SIGHUP"
                                           : "SIGUSR1";
    if (!console->speaks) return;
    if (checkpoint)
        fprintf(stderr, "riffle: stopped by %s; the same command resumes from %s\n", name,
                checkpoint);
    else
        fprintf(stderr, "riffle: stopped by %s; no output was written\n", name);
}
