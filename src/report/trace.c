#include "report/trace.h"

#include "base/clock.h"
#include "base/timeline.h"
#include "io/output/json.h"
#include "report/side_file.h"
#include "runner/engine/timing.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

/* Viewers slow down beyond about a million spans. */
enum { SPANS_IN_ALL = 1 << 20, MOST_SPANS_EACH = 1 << 18, FEWEST_SPANS_EACH = 1 << 13 };
/* The track of the phases comes first, and then one for each thread. */
enum { PHASE_TRACK = 1, FIRST_THREAD_TRACK };

static const char *const categories[RF_STAGE_COUNT] = {
    [RF_STAGE_READ] = "read",
    [RF_STAGE_DECODE] = "decode",
    [RF_STAGE_UPLOAD] = "copy",
    [RF_STAGE_COMPILE] = "compile",
    [RF_STAGE_COMPUTE] = "kernel",
    [RF_STAGE_COLLECTIVE] = "collective",
    [RF_STAGE_DOWNLOAD] = "copy",
    [RF_STAGE_SCRATCH_WRITE] = "scratch",
    [RF_STAGE_SCRATCH_READ] = "scratch",
    [RF_STAGE_ENCODE] = "encode",
    [RF_STAGE_WRITE] = "write",
};

rf_status rf_trace_start(rf_trace *trace, const rf_request *request, rf_side_file file,
                         double started, rf_error *err) {
    const rf_ranks *ranks = request->ranks;
    *trace = (rf_trace){request, file, .origin = started, .offset = rf_timing_clock_offset(ranks)};
    trace->measured_at = rf_now();
    rf_ranks_broadcast(ranks, 0, &trace->origin, sizeof trace->origin);
    int capacity = RF_MIN(RF_MAX(SPANS_IN_ALL / ranks->count, FEWEST_SPANS_EACH), MOST_SPANS_EACH);
    rf_timeline_start(capacity, trace->origin - trace->offset, err);
    rf_timeline_phase("start-up", started);
    return rf_agree(ranks, err);
}

void rf_trace_stop(rf_trace *trace) {
    if (trace->request) trace->recording = rf_timeline_stop();
}

void rf_trace_free(rf_trace *trace) {
    rf_recording_free(&trace->recording);
    *trace = (rf_trace){0};
}

/* Collective. Turns the spans' times into whole nanoseconds since the origin, on rank 0's clock.
 * Clocks drift, so the offset is measured again, and taken to have changed evenly. */
static void align(const rf_trace *trace, const rf_ranks *ranks, rf_recording *line) {
    double offset = rf_timing_clock_offset(ranks);
    double drift = (offset - trace->offset) / (rf_now() - trace->measured_at);
    for (int64_t i = 0; i < line->count; i++) {
        double *times[] = {&line->spans[i].began, &line->spans[i].ended};
        for (int k = 0; k < 2; k++) {
            double shift = trace->offset + drift * fmax(*times[k] - trace->measured_at, 0);
            *times[k] = round(1e9 * fmax(*times[k] + shift - trace->origin, 0));
        }
    }
}

/* What a rank sends ahead of its spans. */
typedef struct {
    int64_t count;
    double window, period;
} preface;

typedef struct {
    rf_arena *arena;
    const rf_outcome *outcome;
    const rf_recording *line;
    rf_side_file file;
    FILE *out;
    int cause;           /* of the first write that failed */
    const char **phases; /* their names, as JSON */
    int rank;            /* whose spans the timeline holds */
    preface sent;
} writing;

#define PUT(w, ...) ((void)(fprintf((w)->out, __VA_ARGS__) < 0 && ((w)->cause = errno)))

static void open_file(void *context) {
    writing *w = context;
    w->phases = RF_NEW(w->arena, const char *, w->line->name_count);
    for (int i = 0; i < w->line->name_count; i++)
        w->phases[i] = rf_json_quote(w->arena, w->line->names[i] ? w->line->names[i] : "");
    w->out = rf_side_file_open(w->arena, w->file);
    PUT(w, "{\"traceEvents\":[");
}

static void close_file(void *context) {
    writing *w = context;
    PUT(w, "\n],\"displayTimeUnit\":\"ms\"}\n");
    rf_side_file_close(w->arena, w->file, w->out, w->cause);
}

/* Process and thread 0 are the kernel's to a viewer, so numbers start above that, and no two tracks
 * share one. */
static int64_t track_id(const writing *w, int track) {
    enum { TRACKS_IN_A_RANK = 10000 };
    return (int64_t)(w->rank + 1) * TRACKS_IN_A_RANK + track;
}

static void open_event(writing *w, const char *type, int track) {
    PUT(w, ",\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%" PRId64 ",", type, w->rank + 1,
        track_id(w, track));
}

static void name_tracks(writing *w) {
    const rf_rank_stats *stats = &w->outcome->ranks[w->rank];
    const char *name =
        rf_arena_printf(w->arena, "rank %d on %s: %s", w->rank, stats->host, stats->device);
    PUT(w, "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":%s}}",
        w->rank ? "," : "", w->rank + 1, rf_json_quote(w->arena, name));
    open_event(w, "M", PHASE_TRACK);
    PUT(w, "\"name\":\"thread_name\",\"args\":{\"name\":\"passes\"}}");
    for (int thread = 0; thread < stats->threads; thread++) {
        open_event(w, "M", FIRST_THREAD_TRACK + thread);
        PUT(w, "\"name\":\"thread_name\",\"args\":{\"name\":\"thread %d%s\"}}", thread,
            thread ? "" : " (driver)");
    }
}

static void write_span(writing *w, const rf_timed_span *span) {
    bool is_phase = span->kind == RF_SPAN_PHASE, waits = span->kind == RF_SPAN_WAIT;
    open_event(w, "X", is_phase ? PHASE_TRACK : FIRST_THREAD_TRACK + span->thread);
    PUT(w, "\"ts\":%.3f,\"dur\":%.3f,", span->began / 1e3, (span->ended - span->began) / 1e3);
    if (is_phase)
        PUT(w, "\"cat\":\"phase\",\"name\":%s",
            span->subject < w->line->name_count ? w->phases[span->subject] : "\"\"");
    else
        PUT(w, "\"cat\":\"%s\",\"name\":\"%s%s\"", waits ? "wait" : categories[span->subject],
            waits ? "wait for " : "", rf_stage_name((rf_stage)span->subject));
    if (span->bytes) PUT(w, ",\"args\":{\"bytes\":%" PRId64 "}", span->bytes);
    PUT(w, "}");
}

static void write_rank(void *context) {
    writing *w = context;
    name_tracks(w);
    for (int64_t i = 0; i < w->sent.count && !w->cause; i++) write_span(w, &w->line->spans[i]);
}

static void announce_thinning(const rf_observer *observer, preface sparsest) {
    if (sparsest.window == sparsest.period) return;
    char text[128];
    snprintf(text, sizeof text,
             "the run was too long to trace whole: it shows %.3g ms in every %.3g s",
             1e3 * sparsest.window, sparsest.period);
    observer->notice(observer->context, text);
}

/* A rank sends only when asked, so that messages do not pile up on rank 0. */
static void pass_spans(const rf_ranks *ranks, int rank, preface *sent, rf_timed_span *spans) {
    if (ranks->rank == 0) {
        rf_ranks_swap(ranks, rank, "?", 1, rank, sent, sizeof *sent);
        rf_ranks_swap(ranks, rank, NULL, 0, rank, spans, (size_t)sent->count * sizeof *spans);
        return;
    }
    rf_ranks_swap(ranks, 0, NULL, 0, 0, &(char){0}, 1);
    rf_ranks_swap(ranks, 0, sent, sizeof *sent, 0, NULL, 0);
    rf_ranks_swap(ranks, 0, spans, (size_t)sent->count * sizeof *spans, 0, NULL, 0);
}

rf_status rf_trace_write(rf_trace *trace, const rf_outcome *outcome, rf_error *err) {
    const rf_request *request = trace->request;
    const rf_ranks *ranks = request->ranks;
    rf_recording *line = &trace->recording;
    align(trace, ranks, line);
    writing w = {.arena = request->arena,
                 .outcome = outcome,
                 .line = line,
                 .file = trace->file,
                 .sent = {line->count, line->window, line->period}};
    if (ranks->rank > 0) {
        pass_spans(ranks, ranks->rank, &w.sent, line->spans);
        return rf_agree(ranks, err);
    }
    preface sparsest = w.sent;
    rf_arena_guard(w.arena, open_file, &w, err);
    for (; w.rank < ranks->count; w.rank++) {
        if (w.rank) pass_spans(ranks, w.rank, &w.sent, line->spans);
        if (err->status == RF_OK) rf_arena_guard(w.arena, write_rank, &w, err);
        if (w.sent.window / w.sent.period < sparsest.window / sparsest.period) sparsest = w.sent;
    }
    if (w.out) rf_arena_guard(w.arena, close_file, &w, err);
    if (err->status == RF_OK) announce_thinning(&request->observer, sparsest);
    return rf_agree(ranks, err);
}
