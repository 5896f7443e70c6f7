/* How a context gets its ranks, and how they share settings and failures. */
#include "api/context.h"
#include "io/fs/lockfile.h"
#include "io/hdf5/process.h"
#include "riffle_tools.h"
#include "runner/comm/launcher.h"
#include "runner/comm/meeting.h"
#include "runner/comm/share.h"

#include <unistd.h>

void riffle_own_hdf5(void) { rf_hdf5_own_process(); }

void riffle_set_fatal_handler(riffle_context *context, void (*fatal)(void *user, const char *text),
                              void (*warning)(void *user, const char *text), void *user) {
    if (rf_api_lock(context) != RIFFLE_OK) return;
    context->program_handler = (rf_fatal_handler){user, fatal, .warning = warning};
    rf_api_unlock(context);
}

void riffle_abort(riffle_context *context) {
    rf_lockfiles_abandon();
    if (context) rf_ranks_end_all(&context->runtime.ranks);
}

/* The driver is amid a collective that cannot end, and what follows would use its missing result.
 * So it stays here for good, once no other thread can touch the caller's memory. */
_Noreturn static void retire(riffle_context *context, const char *text) {
    rf_ranks_release_waiters(&context->runtime.ranks);
    if (context->runtime.devices) rf_pool_close(context->runtime.devices->pool);
    rf_fail(&context->fatal, RF_ERR_DEVICE, "%s\n  (the context can no longer be used)", text);
    for (;;) rf_driver_yield();
}

static void handle_fatal(void *argument, const char *text) {
    riffle_context *context = argument;
    const rf_fatal_handler *program = &context->program_handler;
    if (program->fatal) program->fatal(program->context, text);
    retire(context, text);
}

static void leave_at_finalize(void *context) { rf_api_part(context); }

static rf_fatal_handler handler_of(riffle_context *context) {
    return (rf_fatal_handler){context, handle_fatal, .finalizing = leave_at_finalize};
}

static rf_status check_is_new(const riffle_context *context, rf_error *err) {
    const rf_runtime *runtime = &context->runtime;
    if (!runtime->ranks.mpi && runtime->ranks.count == 1 && !runtime->is_measured) return RF_OK;
    return rf_fail(err, RF_ERR_JOB, "a context gets its ranks once, before its first value or job");
}

static rf_status adopt_communicator(riffle_context *context, void *handle, rf_error *err) {
    if (check_is_new(context, err) != RF_OK) return err->status;
    rf_ranks_adopt(&context->runtime.ranks, *(int *)handle, handler_of(context), err);
    rf_ranks_set_timeout(&context->runtime.ranks, context->options.timeout);
    return err->status;
}

riffle_status riffle_set_communicator(riffle_context *context, int fortran_handle) {
    return rf_api_run(context, adopt_communicator, &fortran_handle);
}

static rf_status join_launch(riffle_context *context, void *alone, rf_error *err) {
    if (check_is_new(context, err) != RF_OK) return err->status;
    context->runtime.owns_launch = true;
    if (*(bool *)alone) return RF_OK;
    return rf_ranks_start(&context->runtime.ranks, context->options.timeout, handler_of(context),
                          context->program_handler, err);
}

riffle_status riffle_join_launch(riffle_context *context, bool alone) {
    return rf_api_run(context, join_launch, &alone);
}

static rf_status leave(riffle_context *context, void *has_failed, rf_error *err) {
    context->leaves_in_failure = *(bool *)has_failed;
    if (context->runtime.ranks.mpi) rf_meeting_leave(&context->runtime.ranks);
    return err->status;
}

void riffle_leave(riffle_context *context, bool has_failed) {
    if (riffle_rank_count(context) > 1) rf_api_run(context, leave, &has_failed);
}

int riffle_rank(const riffle_context *context) { return context ? context->runtime.ranks.rank : 0; }

int riffle_rank_count(const riffle_context *context) {
    return context ? context->runtime.ranks.count : 1;
}

static rf_status check_launch(riffle_context *context, void *task, rf_error *err) {
    if (task) *(int *)task = rf_launcher_task();
    return rf_launcher_check(&context->runtime.ranks, err);
}

riffle_status riffle_check_launch(riffle_context *context, int *task) {
    return rf_api_run(context, check_launch, task);
}

void riffle_refuse_collectives(riffle_context *context, const char *reason) {
    if (rf_api_lock(context) != RIFFLE_OK) return;
    rf_fail(&context->unjoined, RF_ERR_JOB, "%s", reason ? reason : "");
    rf_api_unlock(context);
}

static bool is_ours(const char *variable) {
    return strncmp(variable, "RIFFLE_", strlen("RIFFLE_")) == 0;
}

static rf_shared_bytes pack_variables(rf_arena *arena, const void *unused) {
    (void)unused;
    rf_shared_bytes packed = {0};
    for (char **variable = environ; *variable; variable++)
        if (is_ours(*variable)) packed.size += strlen(*variable) + 1;
    char *next = packed.bytes = rf_arena_alloc(arena, packed.size + 1, 1);
    for (char **variable = environ; *variable; variable++)
        if (is_ours(*variable)) next = stpcpy(next, *variable) + 1;
    return packed;
}

typedef struct {
    rf_arena *arena;
    rf_shared_bytes packed;
    RF_LIST(char *) list;
} variables;

static void unpack_variables(void *argument) {
    variables *v = argument;
    for (char *next = v->packed.bytes; *next; next += strlen(next) + 1)
        RF_PUSH(v->arena, v->list, next);
    RF_PUSH(v->arena, v->list, NULL);
}

static rf_status share_variables(riffle_context *context, void *argument, rf_error *err) {
    variables *v = argument;
    v->arena = &context->arena;
    if (rf_share(&context->runtime.ranks, v->arena, pack_variables, NULL, &v->packed, err) == RF_OK)
        rf_arena_guard(v->arena, unpack_variables, v, err);
    return rf_agree(&context->runtime.ranks, err);
}

char *const *riffle_shared_variables(riffle_context *context) {
    variables v = {0};
    return rf_api_run(context, share_variables, &v) == RIFFLE_OK ? v.list.at : NULL;
}

static rf_status agree(riffle_context *context, void *own, rf_error *err) {
    *err = *(rf_error *)own;
    return rf_agree(&context->runtime.ranks, err);
}

riffle_status riffle_agree(riffle_context *context, riffle_status status, const char *text) {
    rf_error own = {0};
    if (status != RIFFLE_OK) rf_fail(&own, (rf_status)status, "%s", text ? text : "");
    return rf_api_run(context, agree, &own);
}
