#include "base/timeline.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double first_window_seconds = 0x1p-4, negligible_gap_seconds = 5e-6;
/* Windows shrink, where they must, to leave room for this many. */
enum { FEWEST_WINDOWS = 8, MOST_THINNINGS = 64 };

bool rf_timeline_is_on;
static rf_timeline line;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int16_t thread_number;
static _Thread_local int64_t last_added;

rf_status rf_timeline_start(int64_t capacity, double origin, rf_error *err) {
    line = (rf_timeline){.spans = malloc((size_t)capacity * sizeof *line.spans),
                         .capacity = capacity,
                         .origin = origin,
                         .window = first_window_seconds,
                         .period = first_window_seconds};
    rf_timeline_is_on = line.spans;
    return line.spans ? err->status : rf_fail_memory(err);
}

rf_timeline *rf_timeline_stop(void) {
    rf_timeline_is_on = false;
    return &line;
}

void rf_timeline_free(void) {
    for (int i = 0; i < line.name_count; i++) free(line.names[i]);
    free(line.names);
    free(line.spans);
    *rf_timeline_stop() = (rf_timeline){0};
}

void rf_timeline_number_thread(int number) { thread_number = (int16_t)number; }

static bool meets_window(const rf_timed_span *span) {
    double last_opened = floor((span->ended - line.origin) / line.period) * line.period;
    return span->began - line.origin <= last_opened + line.window;
}

/* Phases are kept whatever the windows, unless they would take over the timeline. */
static bool is_wanted(const rf_timed_span *span) {
    return (span->kind == RF_SPAN_PHASE && span->subject < line.capacity / 4) || meets_window(span);
}

static void thin_out(double now) {
    for (int i = 0; i < MOST_THINNINGS && line.count > line.capacity / 4 * 3; i++) {
        if (2 * FEWEST_WINDOWS * line.period <= now - line.origin)
            line.period *= 2;
        else
            line.window /= 2;
        int64_t kept = 0;
        for (int64_t at = 0; at < line.count; at++)
            if (is_wanted(&line.spans[at])) line.spans[kept++] = line.spans[at];
        line.count = kept;
    }
}

void rf_timeline_add(rf_span_kind kind, int subject, int64_t bytes, double began, double ended) {
    rf_timed_span span = {began, ended, bytes, subject, (int16_t)kind, thread_number};
    pthread_mutex_lock(&lock);
    if (line.count == line.capacity) thin_out(ended);
    if (line.count < line.capacity && is_wanted(&span)) {
        last_added = line.count++;
        line.spans[last_added] = span;
    }
    pthread_mutex_unlock(&lock);
}

void rf_timeline_continue(rf_span_kind kind, int subject, double began, double ended) {
    pthread_mutex_lock(&lock);
    rf_timed_span *last = &line.spans[last_added];
    bool continues = last_added < line.count && last->thread == thread_number &&
                     last->kind == (int16_t)kind && last->subject == subject &&
                     began - last->ended < negligible_gap_seconds;
    if (continues) last->ended = ended;
    pthread_mutex_unlock(&lock);
    if (!continues) rf_timeline_add(kind, subject, 0, began, ended);
}

/* Short of memory, a phase goes without its name. */
void rf_timeline_phase(const char *name, double began) {
    if (!rf_timeline_is_on) return;
    int subject = line.name_count;
    char **names = realloc(line.names, ((size_t)subject + 1) * sizeof *names);
    if (!names) return;
    line.names = names;
    line.names[line.name_count++] = strdup(name);
    rf_timeline_add(RF_SPAN_PHASE, subject, 0, began, rf_now());
}
