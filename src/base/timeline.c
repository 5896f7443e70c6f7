#include "base/timeline.h"

#include "base/clock.h"
#include "base/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double first_window_seconds = 0x1p-4, negligible_gap_seconds = 5e-6;
/* Windows shrink, where they must, to leave room for this many. */
enum { FEWEST_WINDOWS = 8, MOST_THINNINGS = 64 };

static _Thread_local int16_t thread_number;
static _Thread_local int64_t last_added;

rf_status rf_timeline_start(int64_t capacity, double origin, rf_error *err) {
    rf_timeline *timeline = &rf_own_group->timeline;
    rf_timed_span *spans = malloc((size_t)capacity * sizeof *spans);
    if (!spans) return rf_fail_memory(err);
    pthread_mutex_lock(&timeline->lock);
    timeline->recording = (rf_recording){.spans = spans,
                                         .capacity = capacity,
                                         .origin = origin,
                                         .window = first_window_seconds,
                                         .period = first_window_seconds};
    timeline->is_on = true;
    pthread_mutex_unlock(&timeline->lock);
    return err->status;
}

rf_recording rf_timeline_stop(void) {
    rf_timeline *timeline = &rf_own_group->timeline;
    pthread_mutex_lock(&timeline->lock);
    rf_recording recording = timeline->recording;
    timeline->recording = (rf_recording){0};
    timeline->is_on = false;
    pthread_mutex_unlock(&timeline->lock);
    return recording;
}

void rf_recording_free(rf_recording *recording) {
    for (int i = 0; i < recording->name_count; i++) free(recording->names[i]);
    free(recording->names);
    free(recording->spans);
    *recording = (rf_recording){0};
}

bool rf_timeline_is_on(void) { return rf_own_group->timeline.is_on; }

/* NULL while the timeline is off. */
static rf_recording *lock_recording(void) {
    rf_timeline *timeline = &rf_own_group->timeline;
    if (!timeline->is_on) return NULL;
    pthread_mutex_lock(&timeline->lock);
    if (timeline->is_on) return &timeline->recording;
    pthread_mutex_unlock(&timeline->lock);
    return NULL;
}

static void unlock_recording(void) { pthread_mutex_unlock(&rf_own_group->timeline.lock); }

void rf_timeline_number_thread(int number) { thread_number = (int16_t)number; }

static bool meets_window(const rf_recording *line, const rf_timed_span *span) {
    double last_opened = floor((span->ended - line->origin) / line->period) * line->period;
    return span->began - line->origin <= last_opened + line->window;
}

/* Phases are kept whatever the windows, unless they would take over the timeline. */
static bool is_wanted(const rf_recording *line, const rf_timed_span *span) {
    return (span->kind == RF_SPAN_PHASE && span->subject < line->capacity / 4) ||
           meets_window(line, span);
}

static void thin_out(rf_recording *line, double now) {
    for (int i = 0; i < MOST_THINNINGS && line->count > line->capacity / 4 * 3; i++) {
        if (2 * FEWEST_WINDOWS * line->period <= now - line->origin)
            line->period *= 2;
        else
            line->window /= 2;
        int64_t kept = 0;
        for (int64_t at = 0; at < line->count; at++)
            if (is_wanted(line, &line->spans[at])) line->spans[kept++] = line->spans[at];
        line->count = kept;
    }
}

void rf_timeline_add(rf_span_kind kind, int subject, int64_t bytes, double began, double ended) {
    rf_timed_span span = {began, ended, bytes, subject, (int16_t)kind, thread_number};
    rf_recording *line = lock_recording();
    if (!line) return;
    if (line->count == line->capacity) thin_out(line, ended);
    if (line->count < line->capacity && is_wanted(line, &span)) {
        last_added = line->count++;
        line->spans[last_added] = span;
    }
    unlock_recording();
}

void rf_timeline_continue(rf_span_kind kind, int subject, double began, double ended) {
    rf_recording *line = lock_recording();
    if (!line) return;
    rf_timed_span *last = &line->spans[last_added < line->count ? last_added : 0];
    bool continues = last_added < line->count && last->thread == thread_number &&
                     last->kind == (int16_t)kind && last->subject == subject &&
                     began - last->ended < negligible_gap_seconds;
    if (continues) last->ended = ended;
    unlock_recording();
    if (!continues) rf_timeline_add(kind, subject, 0, began, ended);
}

/* Short of memory, a phase goes without its name. */
void rf_timeline_phase(const char *name, double began) {
    if (!rf_timeline_is_on()) return;
    rf_recording *line = &rf_own_group->timeline.recording; /* no other thread uses the names */
    int subject = line->name_count;
    char **names = realloc(line->names, ((size_t)subject + 1) * sizeof *names);
    if (!names) return;
    line->names = names;
    line->names[line->name_count++] = strdup(name);
    rf_timeline_add(RF_SPAN_PHASE, subject, 0, began, rf_now());
}
