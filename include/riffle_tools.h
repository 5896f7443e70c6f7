/* riffle_tools.h: the rest of libriffle, for a program that offers what `riffle` does: its other
 * commands, its texts, and its life under mpirun or srun. riffle.h's rules hold here too. */
#ifndef RIFFLE_TOOLS_H
#define RIFFLE_TOOLS_H
#include "riffle.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Options. */

/* As riffle_set_option. Messages call the option `source`, such as "--threads". */
riffle_status riffle_set_option_from(riffle_context *context, const char *name, const char *value,
                                     const char *source);
/* Between a pass's start and its end, progress then comes at most this often. */
void riffle_set_progress_interval(riffle_context *context, double seconds);
/* As "pass 1 of 2: 40% of 1000 rows, 1.2 GiB/s, 3 s left", or with a bar. 160 bytes are enough. */
void riffle_progress_text(const riffle_progress *progress, bool with_bar, char *text, size_t size);

/* For a program that puts off reading a store. Computations then fail if what they read of it has
 * changed since that time, in nanoseconds since 1970. `path` is as "paths_of" gives it, or NULL to
 * forget all such times. */
riffle_status riffle_expect_unchanged(riffle_context *context, const char *path, int64_t since);

/* Commands. Each returns what `riffle` prints, or NULL on failure. The text is rank 0's, and empty
 * on other ranks. Give it to free(). Lists end with NULL, or are NULL. */

char *riffle_explain(riffle_context *context, const char *path, const char *const *parameters,
                     bool emit_cuda);
char *riffle_describe(riffle_context *context, const char *pattern, const char *const *datasets);
/* What is found wrong is no failure. *problems counts the findings that would break a run. */
char *riffle_doctor(riffle_context *context, int *problems);
char *riffle_tune(riffle_context *context);

/* Fails where a run would before its first pass, but for what depends on the hosts that run it. */
riffle_status riffle_rehearse(riffle_context *context, const char *path,
                              const char *const *parameters);

/* riffle_run_file in steps, so that results can be shown before a report fails to be written. Times
 * count from the making of the context. The last two do nothing unless their option was set. */
riffle_outcome *riffle_run_command(riffle_context *context, const char *path,
                                   const char *const *parameters);
riffle_status riffle_write_report(riffle_context *context, riffle_outcome *outcome);
riffle_status riffle_write_trace(riffle_context *context, riffle_outcome *outcome);
/* What the job printed, as "name = value" lines; and one line on the run, with no line break. Both
 * last with the outcome. */
const char *riffle_outcome_text(riffle_outcome *outcome);
const char *riffle_outcome_summary(riffle_outcome *outcome);
int riffle_outcome_file_count(const riffle_outcome *outcome); /* that the job wrote */

/* Failures after which the ranks cannot go on together. */

/* `fatal` should tell the user, call riffle_abort and exit. `warning` says that a rank is slow, and
 * may be NULL. Both are called from any thread. Set them before the context gets its ranks.
 * Without them, or if `fatal` returns, a rank that meets such a failure gets it as an error, and
 * its context becomes unusable. Other ranks may then wait for ever. */
void riffle_set_fatal_handler(riffle_context *context, void (*fatal)(void *user, const char *text),
                              void (*warning)(void *user, const char *text), void *user);
/* From any thread. Removes unfinished outputs, and calls MPI_Abort if the context has ranks. */
void riffle_abort(riffle_context *context);

/* NVIDIA's Python packages. NVRTC and NCCL are then looked for under `nvidia` in these folders,
 * which have colons between them, before the system's. It is for the whole process, and only the
 * first call counts. NULL does nothing. */
riffle_status riffle_set_package_path(const char *folders);

/* Launchers. */

/* For a program that has libhdf5 to itself, before it has threads. It turns off libhdf5's exit
 * handler and, unless the user has chosen, its file locks. That sets variables of the environment.
 */
void riffle_own_hdf5(void);

/* For a process that exists to run Riffle, in place of riffle_set_communicator. If a launcher
 * started it as one of several, and unless it is to be `alone`, it joins MPI_COMM_WORLD. A child
 * that only inherits a task's variables stays alone. If MPI is not running, this loads and starts
 * it, and riffle_context_free finalizes it. With a fatal handler, a watchdog finds dead ranks. */
riffle_status riffle_join_launch(riffle_context *context, bool alone);
/* Local. Fails if the launcher started several tasks that MPI has not joined. *task is then this
 * one's number. */
riffle_status riffle_check_launch(riffle_context *context, int *task);
/* For a context that is alone because its launch could not be joined. Each call that would have
 * been collective then fails for that reason. Values can still be made, and given to loaders. */
void riffle_refuse_collectives(riffle_context *context, const char *reason);
/* Rank 0's RIFFLE_ variables, each "NAME=value", and then NULL. Launchers do not give every rank
 * the same environment. They last with the context. */
char *const *riffle_shared_variables(riffle_context *context);
/* All ranks get the status and error of the lowest rank that has failed. */
riffle_status riffle_agree(riffle_context *context, riffle_status status, const char *text);

typedef struct {
    bool is_located; /* riffle_error() begins with "file:line:column: error:" */
    int signal;      /* given to riffle_stop on some rank, if that accounts for the failure */
    int rank;        /* that failed, or -1 if all did alike */
    char host[64];
} riffle_failure;
/* More on the thread's last failure, which all ranks share and all ask about. */
riffle_failure riffle_last_failure(riffle_context *context);

/* Signals. These three may be called from any thread, at any time. */

/* As riffle_cancel, with the signal that asks for it. */
void riffle_stop(riffle_context *context, int signal);

/* What the program should do if the computation does not stop soon after a signal. */
typedef enum {
    RIFFLE_STOP_PROMPTLY = 0,  /* remove unfinished outputs, in case SIGKILL follows */
    RIFFLE_STOP_PATIENTLY = 1, /* wait: a checkpoint needs them, or they are being committed */
    RIFFLE_STOP_AT_ONCE = 2,   /* exit: it is reading a job from a pipe, which may never end */
} riffle_stop_manner;
riffle_stop_manner riffle_how_to_stop(const riffle_context *context);
/* For a process that is about to die. It removes those of all its contexts. */
void riffle_remove_unfinished_outputs(riffle_context *context);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
