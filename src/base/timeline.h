/* src/base/timeline.h: the spans that --trace shows, for the calling thread's group (thread.h).
 * Local.
 *
 * It holds a fixed number. When they run out, it keeps only those that meet a short window in every
 * period, and doubles the period as often as it must. Periods count from an origin that all ranks
 * share, so a long run is seen in full detail at evenly spaced times, on all ranks at once. */
#ifndef RF_BASE_TIMELINE_H
#define RF_BASE_TIMELINE_H
#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

typedef enum {
    RF_SPAN_WORK,  /* `subject` is an rf_stage */
    RF_SPAN_WAIT,  /* likewise: idle until other threads had done it */
    RF_SPAN_PHASE, /* `subject` counts the names */
} rf_span_kind;

typedef struct {
    double began, ended; /* by rf_now */
    int64_t bytes;
    int32_t subject;
    int16_t kind, thread;
} rf_timed_span;

typedef struct {
    rf_timed_span *spans;
    int64_t count, capacity;
    double origin, window, period; /* the last two are equal until spans have been left out */
    char **names;
    int name_count;
} rf_recording;

typedef struct {
    pthread_mutex_t lock;
    _Atomic bool is_on;
    rf_recording recording;
} rf_timeline;

rf_status rf_timeline_start(int64_t capacity, double origin, rf_error *err);
/* Ends the recording, and hands it over. */
rf_recording rf_timeline_stop(void);
void rf_recording_free(rf_recording *recording);

bool rf_timeline_is_on(void);
/* A thread is number 0 unless it says otherwise. */
void rf_timeline_number_thread(int number);
/* These three do nothing while it is off. The second lengthens the thread's last span, if that is
 * alike and has only just ended. */
void rf_timeline_add(rf_span_kind kind, int subject, int64_t bytes, double began, double ended);
void rf_timeline_continue(rf_span_kind kind, int subject, double began, double ended);
/* Names the time since `began`. From thread 0, and in the same order on every rank. */
void rf_timeline_phase(const char *name, double began);
#endif
