/* The riffle program. Every rank takes the same steps and exits with the same code. */
#include "base/clock.h"
#include "base/timeline.h"
#include "cli/checkup.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/description.h"
#include "cli/launch.h"
#include "cli/report.h"
#include "cli/results.h"
#include "cli/side_file.h"
#include "cli/submit.h"
#include "cli/trace.h"
#include "cli/tune.h"
#include "runner/comm/launcher.h"
#include "runner/comm/signals.h"
#include "runner/machine/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Graphs are walked recursively, and may be 100,000 nodes deep. */
enum { STACK_BYTES = 256 << 20 };
enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_WRONG_JOB = 2,
    EXIT_RUN_AGAIN = 75,
    EXIT_PLUS_SIGNAL = 128
};

typedef struct {
    char **words, **variables;
    double started;
    rf_runtime runtime;
    rf_arena arena;
    rf_console console;
    rf_command command;
    rf_outcome outcome;
    rf_description description;
    rf_checkup checkup;
    rf_autotune sweep;
    rf_trace trace;
    int exit_code, signal;
} invocation;

/* How MPI is started cannot wait for rank 0's variables. Mistakes are reported later. */
static void preview_command(void *context) {
    invocation *self = context;
    self->command = rf_command_parse(&self->arena, self->words, environ);
}

static void parse_command(void *context) {
    invocation *self = context;
    self->command = rf_command_parse(&self->arena, self->words, self->variables);
    self->console.quiet = self->command.quiet;
    if (self->runtime.ranks.rank == 0) rf_side_files_check(&self->arena, &self->command);
    if (self->command.action == RF_ACTION_SUBMIT) rf_submit_check(&self->arena, &self->command);
}

static void announce_trial(const rf_request *request) {
    char text[128];
    snprintf(text, sizeof text,
             "this is a trial run, on at most the first %" PRId64
             " rows of each input (--limit-rows)",
             request->options.limit_rows);
    request->observer.notice(request->observer.context, text);
}

/* Each such task takes itself for rank 0. The first speaks, and the rest give it time to, since a
 * launcher may kill all tasks when one fails. */
static rf_status refuse_lone_tasks(invocation *self, rf_error *err) {
    if (rf_launcher_check(&self->runtime.ranks, err) != RF_OK && rf_launcher_task() > 0) {
        self->console.speaks = false;
        sleep(2);
    }
    return err->status;
}

/* Collective. */
static rf_status run_job(invocation *self, const rf_request *request, rf_error *err) {
    if (self->command.trace_path)
        RF_TRY(rf_trace_start(&self->trace, request, self->command.trace_path, self->started, err));
    rf_run(request, &self->outcome, err);
done:
    return err->status;
}

/* Collective. */
static rf_status do_work(invocation *self, rf_error *err) {
    const rf_command *command = &self->command;
    rf_request request = {
        .runtime = &self->runtime,
        .measures_resident_peak = true,
        .ranks = &self->runtime.ranks,
        .job = {.arguments = command->arguments.at, .argument_count = command->arguments.count},
        .options = command->options,
        .side_files = {{"report", command->report_path}, {"trace", command->trace_path}},
        .observer = rf_console_observer(&self->console),
        .arena = &self->arena,
    };
    request.front_end = rf_job_front_end(&request.job);
    if (!command->alone) RF_TRY(refuse_lone_tasks(self, err));
    if (command->action == RF_ACTION_DOCTOR) return rf_doctor(&request, &self->checkup, err);
    if (command->action == RF_ACTION_TUNE) return rf_autotune_run(&request, &self->sweep, err);
    if (command->options.limits_rows) announce_trial(&request);
    if (command->action == RF_ACTION_DESCRIBE)
        return rf_describe_files(&request, command->input, command->arguments.at,
                                 command->arguments.count, &self->description, err);
    RF_TRY(rf_share_job(&self->runtime.ranks, &self->arena, command->job_path, &request.job, err));
    if (command->action == RF_ACTION_EXPLAIN)
        rf_explain(&request, command->emit_cuda, stdout, err);
    else if (command->action == RF_ACTION_SUBMIT)
        rf_rehearse(&request, err);
    else
        run_job(self, &request, err);
done:
    return err->status;
}

/* For rank 0. */
static void present(void *context) {
    invocation *self = context;
    const rf_command *command = &self->command;
    rf_console_clear(&self->console);
    if (command->action == RF_ACTION_HELP) rf_command_print_help(command->topic, stdout);
    if (command->action == RF_ACTION_VERSION) puts("riffle " RF_VERSION);
    if (command->action == RF_ACTION_DESCRIBE)
        rf_description_print(&self->arena, &self->description, stdout);
    if (command->action == RF_ACTION_DOCTOR) rf_checkup_print(&self->checkup, stdout);
    if (command->action == RF_ACTION_TUNE) rf_tune_print(&self->sweep, stdout);
    if (command->action == RF_ACTION_SUBMIT) rf_submit(&self->arena, command);
    if (command->action == RF_ACTION_RUN)
        (command->json ? rf_results_print_json : rf_results_print)(&self->arena, &self->outcome,
                                                                   stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
        rf_raise(&self->arena, RF_ERR_IO, (rf_pos){0}, "cannot write to standard output: %s",
                 strerror(errno));
    if (command->action != RF_ACTION_RUN) return;

    double seconds = rf_now() - self->started;
    if (command->report_path)
        rf_report_write(&self->arena, command->report_path, &self->outcome, seconds);
    rf_console_summarize(&self->console, &self->outcome, seconds);
}

/* Collective. */
static rf_status obey(invocation *self, rf_error *err) {
    RF_TRY(rf_share_variables(&self->runtime.ranks, &self->arena, &self->variables, err));
    rf_arena_guard(&self->arena, parse_command, self, err);
    RF_TRY(rf_agree(&self->runtime.ranks, err));
    rf_ranks_set_timeout(&self->runtime.ranks, self->command.options.timeout);
    if (self->runtime.ranks.count == 1 && self->command.action != RF_ACTION_SUBMIT)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    if (self->command.action < RF_ACTION_HELP) RF_TRY(do_work(self, err));
    if (self->runtime.ranks.rank == 0) rf_arena_guard(&self->arena, present, self, err);
    if (rf_agree(&self->runtime.ranks, err) == RF_OK && self->trace.path)
        rf_trace_write(&self->trace, &self->outcome, err);
    if (err->status != RF_OK && self->outcome.output_count) {
        size_t used = strlen(err->text); /* hours of work are not undone for a closed pipe */
        snprintf(err->text + used, sizeof err->text - used,
                 "; the job's files are complete and in place");
    }
done:
    rf_timeline_free();
    return err->status;
}

/* Collective. */
static void report_failure(invocation *self, const rf_error *err) {
    self->signal = rf_stop_cause(&self->runtime.ranks, err);
    if (self->signal) {
        const rf_command *command = &self->command;
        const char *saved_in =
            command->action == RF_ACTION_RUN ? command->options.checkpoint : NULL;
        rf_console_stopped(&self->console, self->signal, saved_in);
        self->exit_code = saved_in ? EXIT_RUN_AGAIN : EXIT_PLUS_SIGNAL + self->signal;
    } else {
        rf_console_fail(&self->console, &self->runtime.ranks, err);
        self->exit_code = err->status == RF_ERR_JOB ? EXIT_WRONG_JOB : EXIT_FAILED;
    }
}

static void *run_rank(void *context) {
    invocation *self = context;
    rf_arena_guard(&self->arena, preview_command, self, &(rf_error){0});
    self->runtime.ranks = rf_ranks_alone;
    if (!self->command.alone) rf_ranks_start(&self->runtime.ranks, self->command.options.timeout);
    self->console = rf_console_open(self->runtime.ranks.rank);
    rf_error err = {0};
    if (obey(self, &err) != RF_OK)
        report_failure(self, &err);
    else if (rf_checkup_problems(&self->checkup))
        self->exit_code = EXIT_FAILED;
    rf_arena_free(&self->arena);
    rf_runtime_close(&self->runtime);
    rf_ranks_stop(&self->runtime.ranks);
    return NULL;
}

/* Otherwise an output file could take a closed stream's descriptor, and be sent its text. */
static void occupy_closed_streams(void) {
    int descriptor;
    do descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

int main(int argc, char **argv) {
    invocation self = {.words = argv + (argc > 0), .started = rf_now(), .exit_code = EXIT_DONE};
    occupy_closed_streams();
    /* Ignored, they become failed writes, which are reported and cleaned up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    int cause = rf_stop_listen();
    if (!cause) cause = pthread_create(&thread, &attributes, run_rank, &self);
    pthread_attr_destroy(&attributes);
    if (cause) {
        fprintf(stderr, "riffle: error: cannot start a thread with a stack of %d MiB: %s\n",
                STACK_BYTES >> 20, strerror(cause));
        return EXIT_FAILED;
    }
    pthread_join(thread, NULL);
    /* A shell leaves its loop only if the program died of the Ctrl-C. */
    if (self.exit_code == EXIT_PLUS_SIGNAL + SIGINT && self.runtime.ranks.count == 1)
        rf_stop_by(SIGINT);
    return self.exit_code;
}
