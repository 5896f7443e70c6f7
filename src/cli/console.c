#include "cli/console.h"

#include "base/clock.h"
#include "base/prelude.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 24, USUAL_COLUMNS = 80 };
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

static rf_short_text duration_text(double seconds) {
    int whole = (int)fmin(ceil(seconds), 1e9);
    rf_short_text duration;
    if (whole < 60)
        snprintf(duration.text, sizeof duration.text, "%d s", whole);
    else if (whole < 3600)
        snprintf(duration.text, sizeof duration.text, "%d min %02d s", whole / 60, whole % 60);
    else
        snprintf(duration.text, sizeof duration.text, "%d h %02d min", whole / 3600,
                 whole / 60 % 60);
    return duration;
}

/* ", 1.2 GiB/s, 3 s left", in rows for a pass that reads nothing; "" until there is a rate. */
static void describe_pace(double seconds, int64_t rows_done, int64_t rows, int64_t bytes_per_row,
                          char *text, size_t size) {
    text[0] = '\0';
    if (rows_done <= 0 || seconds <= 0) return;
    double rate = (double)rows_done / seconds;
    rf_short_text left = duration_text(fmax((double)(rows - rows_done), 0) / rate);
    if (bytes_per_row > 0)
        snprintf(text, size, ", %s/s, %s left",
                 rf_size_text((int64_t)fmin(rate * (double)bytes_per_row, 0x1p62)).text, left.text);
    else
        snprintf(text, size, ", %.*f M rows/s, %s left", rate < 1e6 ? 3 : 1, rate / 1e6, left.text);
}

static void draw_bar(rf_console *console, int pass_count, double fraction, const char *pace) {
    char cells[BAR_CELLS + 1] = "", line[160];
    for (int i = 0; i < BAR_CELLS; i++) cells[i] = i < (int)(fraction * BAR_CELLS) ? '#' : '-';
    int width = snprintf(line, sizeof line, "pass %d of %d [%s] %3d%%%s", console->pass, pass_count,
                         cells, (int)(100 * fraction), pace);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int columns = (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1; /* a full line would wrap */
    console->bar_width = RF_MIN(RF_MAX(width, console->bar_width), columns);
    fprintf(stderr, "\r%-*.*s", console->bar_width, console->bar_width, line);
}

static void show_progress(void *context, const riffle_progress *progress) {
    rf_console *console = context;
    int pass = progress->pass, pass_count = progress->pass_count;
    int64_t rows_done = progress->rows_done, rows = progress->rows;
    double now = rf_now();
    if (pass != console->pass || rows_done == 0) {
        console->pass_started = now;
        console->first_row = rows_done;
    }
    console->pass = pass;
    if (now < console->next_update) return;

    char pace[96];
    describe_pace(now - console->pass_started, rows_done - console->first_row,
                  rows - console->first_row, progress->bytes_per_row, pace, sizeof pace);
    double fraction = rows > 0 ? fmin((double)rows_done / (double)rows, 1) : 1;
    if (console->is_terminal) {
        draw_bar(console, pass_count, fraction, pace);
        console->next_update = now + redraw_seconds;
    } else {
        fprintf(stderr, "riffle: pass %d of %d: %d%% of %" PRId64 " rows%s\n", pass, pass_count,
                (int)(100 * fraction), rows, pace);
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
