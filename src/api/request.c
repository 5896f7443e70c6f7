/* A context's requests, and its observer, which is called on the thread that waits. */
#include "api/context.h"
#include "base/clock.h"
#include "riffle_tools.h"
#include "runner/comm/stop.h"

void riffle_set_observer(riffle_context *context,
                         void (*progress)(void *user, const riffle_progress *progress),
                         void (*notice)(void *user, const char *text), void *user) {
    if (rf_api_lock(context) != RIFFLE_OK) return;
    context->observer.progress = progress;
    context->observer.notice = notice;
    context->observer.user = user;
    rf_api_unlock(context);
}

void riffle_set_progress_interval(riffle_context *context, double seconds) {
    if (rf_api_lock(context) != RIFFLE_OK) return;
    context->observer.interval = seconds;
    rf_api_unlock(context);
}

typedef struct {
    const riffle_context *context;
    const char *notice; /* or NULL for progress */
    riffle_progress progress;
} message;

static void deliver(void *argument) {
    const message *m = argument;
    if (m->notice)
        m->context->observer.notice(m->context->observer.user, m->notice);
    else
        m->context->observer.progress(m->context->observer.user, &m->progress);
}

void rf_api_notice(void *argument, const char *text) {
    const riffle_context *context = argument;
    if (context->observer.notice) rf_driver_call_back(deliver, &(message){context, .notice = text});
}

static void pass_progress(void *argument, int pass, int pass_count, int64_t rows_done, int64_t rows,
                          int64_t bytes_per_row) {
    riffle_context *context = argument;
    if (!context->observer.progress) return;
    double now = rf_now();
    bool is_midway = pass == context->observer.last_pass && rows_done > 0 && rows_done < rows;
    if (is_midway && now < context->observer.next_time) return;
    if (pass != context->observer.last_pass || rows_done == 0) {
        context->observer.pass_started = now;
        context->observer.first_row = rows_done;
    }
    context->observer.last_pass = pass;
    context->observer.next_time = now + context->observer.interval;
    riffle_progress progress = {pass,
                                pass_count,
                                rows_done,
                                rows,
                                bytes_per_row,
                                context->observer.first_row,
                                now - context->observer.pass_started};
    rf_driver_call_back(deliver, &(message){context, .progress = progress});
}

static void copy_settings(void *argument) {
    rf_request *request = argument;
    rf_options *options = &request->options;
    if (options->scratch)
        options->scratch = rf_arena_printf(request->arena, "%s", options->scratch);
    if (options->checkpoint)
        options->checkpoint = rf_arena_printf(request->arena, "%s", options->checkpoint);
    const riffle_context *context = request->observer.context;
    for (int i = 0; i < context->expected.stores.count; i++) {
        const rf_expectation *store = &context->expected.stores.at[i];
        int64_t *since = rf_arena_copy(request->arena, &store->since, sizeof store->since);
        *rf_map_slot(request->arena, &request->unchanged_since, store->path, strlen(store->path)) =
            since;
    }
}

rf_status rf_api_request(riffle_context *context, rf_arena *arena, rf_request *out, rf_error *err) {
    *out = (rf_request){.runtime = &context->runtime,
                        .ranks = &context->runtime.ranks,
                        .job = {.file = "", .text = ""},
                        .options = context->options,
                        .observer = {context, rf_api_notice, pass_progress},
                        .script = context->options.checkpoint ? &context->script : NULL,
                        .arena = arena};
    out->recipe = context->recipe;
    context->recipe = (rf_hash128){0};
    if (out->ranks->count > 1 && !out->ranks->mpi)
        return rf_fail(err, RF_ERR_JOB, "MPI has been finalized");
    rf_stop_choose(RF_STOP_PROMPTLY);
    rf_arena_guard(arena, copy_settings, out, err);
    return rf_agree(out->ranks, err);
}
