#include "api/context.h"

#include "api/draft.h"
#include "api/options.h"
#include "api/stream.h"
#include "base/clock.h"
#include "runner/comm/meeting.h"

#include <stdlib.h>
#include <unistd.h>

enum { PARTING_SECONDS = 10 };

int riffle_api_version(void) { return RIFFLE_API_VERSION; }

const char *riffle_version(void) { return RF_VERSION; }

riffle_context *riffle_context_new(void) {
    riffle_context *context = malloc(sizeof *context);
    if (!context) {
        rf_error err = {0};
        rf_fail_memory(&err);
        rf_api_report(&err);
        return NULL;
    }
    *context = (riffle_context){
        .process = getpid(),
        .made_at = rf_now(),
        .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
        .values.lock = PTHREAD_MUTEX_INITIALIZER,
        .group = RF_NEW_THREAD_GROUP,
        .runtime.ranks = rf_ranks_alone,
        .side_files = {[RF_REPORT_FILE] = {"report"}, [RF_TRACE_FILE] = {"trace"}}};
    rf_caller_open(&context->caller, &context->group);
    return context;
}

void riffle_set_poll(riffle_context *context, bool (*poll)(void *user), void *user) {
    if (rf_api_lock(context) != RIFFLE_OK) return;
    context->poll.function = poll;
    context->poll.user = user;
    rf_api_unlock(context);
}

/* False if the poll cancels the wait. */
static bool take_turn(riffle_context *context) {
    if (!context->poll.function) return !pthread_mutex_lock(&context->lock);
    do {
        struct timespec deadline = rf_next_poll();
        if (!pthread_mutex_clocklock(&context->lock, CLOCK_MONOTONIC, &deadline)) return true;
    } while (!context->poll.function(context->poll.user));
    return false;
}

riffle_status rf_api_lock(riffle_context *context) {
    static const char reentered[] = "a callback may call only riffle_cancel on its context";
    if (!context) return rf_api_refuse_null("context");
    if (context->process != getpid())
        return rf_api_refuse("a context cannot be used after a fork, since its threads are not "
                             "copied; make a new one in the child");
    if (rf_own_group == &context->group) return rf_api_refuse(reentered);
    if (!take_turn(context)) return rf_api_report(&(rf_error){RF_ERR_STOPPED, .text = "stopped"});
    riffle_status status =
        context->is_running ? rf_api_refuse(reentered) : rf_api_report(&context->fatal);
    if (status != RIFFLE_OK) pthread_mutex_unlock(&context->lock);
    return status;
}

void rf_api_unlock(riffle_context *context) { pthread_mutex_unlock(&context->lock); }

static void run_body(void *argument) {
    rf_coroutine *call = argument;
    riffle_context *context = call->context;
    /* A GPU that has failed says so again when it is used, and the body may only be cleaning up. */
    rf_runtime_enter(&context->runtime, &(rf_error){0});
    call->body(context, call->argument, &call->err);
    if (call->err.status != RF_ERR_STOPPED) return;
    context->stop_signal = rf_interrupt_signal();
    rf_interrupt_clear(&context->group.interrupt);
}

static void poll_program(void *argument) {
    riffle_context *context = argument;
    if (context->poll.has_cancelled || !context->poll.function(context->poll.user)) return;
    context->poll.has_cancelled = true;
    riffle_cancel(context);
}

/* With the lock. */
static riffle_status advance(riffle_context *context, rf_driver **driver, rf_coroutine *call) {
    bool has_begun = call->context;
    call->context = context;
    call->has_finished = !*driver && rf_driver_open(&context->group, driver, &call->err) != RF_OK;
    if (call->has_finished) return rf_api_report(&call->err);
    context->is_running = true;
    context->poll.has_cancelled = false;
    rf_poll poll = {context->poll.function ? poll_program : NULL, context};
    call->has_finished =
        has_begun ? rf_driver_resume(*driver, poll) : rf_driver_run(*driver, run_body, call, poll);
    context->is_running = false;
    /* A poll cancels only its own call, even if too late. */
    if (context->poll.has_cancelled) rf_interrupt_clear(&context->group.interrupt);
    return rf_api_report(call->has_finished ? &call->err : &context->fatal);
}

riffle_status rf_api_run(riffle_context *context, rf_body *body, void *argument) {
    riffle_status status = rf_api_lock(context);
    if (status != RIFFLE_OK) return status;
    status =
        advance(context, &context->driver, &(rf_coroutine){.body = body, .argument = argument});
    rf_api_unlock(context);
    return status;
}

riffle_status rf_api_resume(riffle_context *context, rf_coroutine *coroutine) {
    riffle_status status = rf_api_lock(context);
    if (status != RIFFLE_OK) return status;
    status = coroutine->has_finished ? rf_api_report(&coroutine->err)
                                     : advance(context, &coroutine->driver, coroutine);
    if (coroutine->has_finished) {
        rf_driver_close(coroutine->driver);
        coroutine->driver = NULL;
    }
    rf_api_unlock(context);
    return status;
}

static bool waits_for_others(void *context, double seconds) {
    return !((riffle_context *)context)->leaves_in_failure || seconds < PARTING_SECONDS;
}

static rf_status await_others(riffle_context *context, void *unused, rf_error *err) {
    (void)unused;
    const rf_ranks *ranks = &context->runtime.ranks;
    if (rf_meeting_part(ranks, (rf_patience){waits_for_others, context})) return RF_OK;
    rf_fail(err, RF_ERR_JOB, "a rank has failed, and the others have not ended within %d s",
            PARTING_SECONDS);
    rf_ranks_abort(ranks, err);
}

static rf_status close_runtime(riffle_context *context, void *unused, rf_error *err) {
    (void)unused;
    rf_draft_close(context);
    rf_runtime_close(&context->runtime);
    rf_ranks_stop(&context->runtime.ranks);
    return err->status;
}

bool rf_api_part(riffle_context *context) {
    if (rf_api_lock(context) != RIFFLE_OK) return false;
    bool is_usable =
        !context->runtime.ranks.mpi || rf_api_run(context, await_others, NULL) == RIFFLE_OK;
    for (riffle_stream *stream = context->streams; is_usable && stream;)
        stream = rf_stream_end(stream);
    is_usable =
        is_usable && (!context->driver || rf_api_run(context, close_runtime, NULL) == RIFFLE_OK);
    rf_api_unlock(context);
    return is_usable;
}

/* What the threads of an unusable context hold is left to them. A forked child has no threads, and
 * must not close its parent's files. */
void riffle_context_free(riffle_context *context) {
    if (!context || context->process != getpid()) return;
    if (!rf_api_part(context)) return;
    while (context->streams) riffle_stream_close(context->streams);
    riffle_release_since(context, 0);
    rf_driver_close(context->driver);
    rf_caller_close(&context->caller);
    rf_options_free(context);
    rf_arena_free(&context->arena);
    pthread_mutex_destroy(&context->lock);
    pthread_mutex_destroy(&context->values.lock);
    free(context);
}
