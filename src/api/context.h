/* src/api/context.h: a riffle_context from inside, and how a call of the C interface enters it.
 * Whatever uses the runtime, the engine, MPI or CUDA is a body, which runs on a driver (driver.h).
 * A call here that returns a failing riffle_status has also set the thread's riffle_error. */
#ifndef RF_API_CONTEXT_H
#define RF_API_CONTEXT_H
#include "api/driver.h"
#include "riffle.h"
#include "runner/machine/runtime.h"
#include "runner/script/script.h"

#include <stdatomic.h>
#include <sys/types.h>

/* See riffle_expect_unchanged. */
typedef struct {
    const char *path;
    int64_t since;
} rf_expectation;

struct riffle_context {
    pid_t process; /* that made it */
    double made_at;
    pthread_mutex_t lock; /* guards the rest, but for the group */
    bool is_running;      /* a body is, so a call that gets the lock comes from a callback */
    rf_error fatal;       /* why the context can no longer be used */
    rf_error unjoined;    /* why it must not compute: see riffle_refuse_collectives */
    rf_thread_group group;
    rf_caller caller;
    rf_driver *driver;
    rf_runtime runtime;
    rf_hash128 recipe; /* of what the latest meeting (intent.h) asked for, until it has a request */
    rf_script script;  /* is open from the first computation under the option "checkpoint" */

    rf_options options; /* it owns their texts, and those of the side files */
    rf_side_file side_files[RF_SIDE_FILE_COUNT];
    struct {
        rf_arena arena;
        RF_LIST(rf_expectation) stores;
    } expected;
    unsigned options_version; /* rises whenever an option is set */
    struct {
        void (*progress)(void *user, const riffle_progress *progress);
        void (*notice)(void *user, const char *text);
        void *user;
        double interval, next_time; /* for progress within a pass */
        int last_pass;
        double pass_started;
        int64_t first_row;
    } observer;
    struct {
        bool (*function)(void *user);
        void *user;
        _Atomic bool has_cancelled; /* the call that is running */
    } poll;
    int stop_signal; /* what the cancel flag held when it last stopped a call */
    _Atomic bool removed_outputs;
    rf_fatal_handler program_handler;
    rf_arena arena; /* for texts that last with the context */

    /* The ranks have failed together to make a value. One may have brought that failure to their
     * meeting from the end of its chain of calls, so the others do not meet at the end of theirs.
     */
    bool has_failed_to_make;
    bool leaves_in_failure;           /* see riffle_leave */
    uint64_t draft_signer;            /* the number of the signer for the shared draft, or 0 */
    struct rf_draft_graph *drafts[2]; /* the shared one and this rank's own; or NULL */
    uint64_t streams_opened;
    riffle_stream *streams; /* a list of those that are open */
    /* The program's handles (values.h). Their own lock guards them. */
    struct {
        pthread_mutex_t lock;
        riffle_value *newest;
        riffle_value *untried; /* arrays whose memory is not yet known: see writes.c */
        atomic_uint_least64_t made;
    } values;
};

/* Makes `err` the thread's riffle_error if it is a failure, and returns its status. */
riffle_status rf_api_report(const rf_error *err);
/* Likewise, for a wrong call. */
riffle_status rf_api_refuse(const char *fmt, ...) RF_PRINTF(1, 2);
/* For a NULL handle, which an earlier failure has most likely given. That error is kept. */
static inline riffle_status rf_api_refuse_null(const char *noun) {
    return riffle_error_status() ? riffle_error_status() : rf_api_refuse("the %s is NULL", noun);
}
const rf_error *rf_api_error(void);
void rf_api_restore(const rf_error *earlier); /* as that gave it */

/* The lock may be taken again by the thread that has it. This fails, without the lock, for a NULL
 * context (keeping an earlier error), in a callback, in a forked child, and if it is unusable. */
riffle_status rf_api_lock(riffle_context *context);
void rf_api_unlock(riffle_context *context);

typedef rf_status rf_body(riffle_context *context, void *argument, rf_error *err);

/* Locks the context and runs the body on its driver. If the body fails with RF_ERR_STOPPED, the
 * cancel flag is cleared. */
riffle_status rf_api_run(riffle_context *context, rf_body *body, void *argument);

/* A body on a driver of its own, which may call rf_driver_yield. Start as {body, argument}, and do
 * not move it. Resume it until it has finished: that frees the driver. */
typedef struct {
    rf_body *body;
    void *argument;
    bool has_finished;
    /* Private: */
    riffle_context *context;
    rf_driver *driver;
    rf_error err;
} rf_coroutine;

/* As rf_api_run, but it also returns, with RIFFLE_OK, when the body yields. */
riffle_status rf_api_resume(riffle_context *context, rf_coroutine *coroutine);

/* For a body. Gives a notice to the observer of the context that is the argument. */
void rf_api_notice(void *argument, const char *text);
/* Waits until all ranks have called it, and then closes all that they share: streams, drafts,
 * devices and communicators. False if the context cannot be entered. */
bool rf_api_part(riffle_context *context);

/* For a body. A request with the context's runtime, observer and options, which it copies into the
 * arena. It has an empty job, no front end and no side files. Collective, and agrees. */
rf_status rf_api_request(riffle_context *context, rf_arena *arena, rf_request *out, rf_error *err);
#endif
