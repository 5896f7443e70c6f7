/* The riffle program, a client of libriffle. Every rank takes the same steps and exits with the
 * same code. */
#include "cli/program.h"

#include "cli/command.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "cli/submit.h"
#include "riffle_tools.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ABORT_SECONDS = 10 };
enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_WRONG_JOB = 2,
    EXIT_RUN_AGAIN = 75,
    EXIT_PLUS_SIGNAL = 128
};

typedef struct {
    const char *const *launch;
    char *const *words, *const *variables;
    riffle_context *context;
    rf_arena arena;
    rf_console console;
    rf_command command;
    riffle_outcome *outcome; /* of run */
    char *text;              /* of another command */
    int problems;            /* that doctor found */
} invocation;

static void abort_ranks(void *context, const char *text) {
    static atomic_flag aborting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&aborting)) pause();
    fprintf(stderr, "%sriffle: error: %s\n", isatty(STDERR_FILENO) ? "\n" : "", text);
    alarm(ABORT_SECONDS); /* what follows may hang too */
    riffle_abort(context);
    _exit(EXIT_FAILED);
}

static void warn_of_slow_rank(void *context, const char *text) {
    (void)context;
    fprintf(stderr, "riffle: note: %s\n", text);
}

/* Collective. Runs one of the program's own steps, which may fail on this rank alone. */
static bool step(invocation *self, void (*body)(void *)) {
    rf_error err = {0};
    rf_arena_guard(&self->arena, body, self, &err);
    return riffle_agree(self->context, (riffle_status)err.status, err.text) == RIFFLE_OK;
}

static void parse_command(void *context) {
    invocation *self = context;
    self->command = rf_command_parse(&self->arena, self->context, self->words, self->variables);
    if (self->command.action == RF_ACTION_SUBMIT) rf_submit_check(&self->arena, &self->command);
}

/* Collective. How MPI is started cannot wait for rank 0's variables, so the command is parsed
 * twice. Only the second time are its mistakes reported. */
static bool start(invocation *self) {
    self->variables = environ;
    rf_arena_guard(&self->arena, parse_command, self, &(rf_error){0});
    riffle_set_fatal_handler(self->context, abort_ranks, warn_of_slow_rank, self->context);
    riffle_status joined = riffle_join_launch(self->context, self->command.alone);
    self->console = rf_console_open(riffle_rank(self->context));
    if (joined != RIFFLE_OK) return false;
    self->variables = riffle_shared_variables(self->context);
    return self->variables && step(self, parse_command);
}

/* Tasks that MPI has not joined each take themselves for rank 0. The first speaks, and the rest
 * give it time to, since a launcher may kill all tasks when one fails. */
static bool check_launch(invocation *self) {
    int task = 0;
    if (self->command.alone || riffle_check_launch(self->context, &task) == RIFFLE_OK) return true;
    if (task > 0) {
        self->console.speaks = false;
        sleep(2);
    }
    return false;
}

/* Collective. */
static bool do_work(invocation *self) {
    const rf_command *command = &self->command;
    riffle_context *context = self->context;
    const char *const *arguments = command->arguments.at;
    if (command->action >= RF_ACTION_HELP) return true;
    if (!check_launch(self)) return false;
    rf_console_observe(&self->console, context, command->quiet);
    if (command->action == RF_ACTION_SUBMIT)
        return command->is_script ||
               riffle_rehearse(context, command->job_path, arguments) == RIFFLE_OK;
    /* With one queue, not eight, CUDA starts and ends 0.1 s sooner. Several ranks keep the eight,
     * so that uploads do not wait behind a collective. */
    if (riffle_rank_count(context) == 1) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    if (command->action == RF_ACTION_RUN)
        self->outcome = riffle_run_command(context, command->job_path, arguments);
    if (command->action == RF_ACTION_EXPLAIN)
        self->text = riffle_explain(context, command->job_path, arguments, command->emit_cuda);
    if (command->action == RF_ACTION_DESCRIBE)
        self->text = riffle_describe(context, command->input, arguments);
    if (command->action == RF_ACTION_DOCTOR) self->text = riffle_doctor(context, &self->problems);
    if (command->action == RF_ACTION_TUNE) self->text = riffle_tune(context);
    return self->outcome || self->text;
}

static const char *require(invocation *self, const char *text) {
    if (!text) rf_raise_library_error(&self->arena);
    return text;
}

static void print_results(void *context) {
    invocation *self = context;
    const rf_command *command = &self->command;
    if (riffle_rank(self->context) > 0) return;
    rf_console_clear(&self->console);
    if (command->action == RF_ACTION_HELP) rf_command_print_help(command->topic, stdout);
    if (command->action == RF_ACTION_VERSION) printf("riffle %s\n", riffle_version());
    if (command->action == RF_ACTION_SUBMIT) rf_submit(&self->arena, command, self->launch);
    if (self->text) fputs(self->text, stdout);
    if (self->outcome && command->json) puts(require(self, riffle_outcome_json(self->outcome)));
    if (self->outcome && !command->json)
        fputs(require(self, riffle_outcome_text(self->outcome)), stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
        RF_RAISE_IO(&self->arena, "cannot write to standard output: %s", strerror(errno));
}

static void print_summary(void *context) {
    invocation *self = context;
    if (self->console.speaks && !self->command.quiet)
        fprintf(stderr, "riffle: %s\n", require(self, riffle_outcome_summary(self->outcome)));
}

/* Collective. */
static bool obey(invocation *self) {
    if (!start(self) || !do_work(self) || !step(self, print_results)) return false;
    return !self->outcome || (riffle_write_report(self->context, self->outcome) == RIFFLE_OK &&
                              step(self, print_summary) &&
                              riffle_write_trace(self->context, self->outcome) == RIFFLE_OK);
}

/* Collective. Returns the exit code. */
static int report_failure(invocation *self) {
    riffle_failure failure = riffle_last_failure(self->context);
    if (failure.signal) {
        const char *saved_in =
            self->command.action == RF_ACTION_RUN ? self->command.checkpoint : NULL;
        rf_console_stopped(&self->console, failure.signal, saved_in);
        return saved_in ? EXIT_RUN_AGAIN : EXIT_PLUS_SIGNAL + failure.signal;
    }
    rf_error err = {0};
    rf_fail(&err, (rf_status)riffle_error_status(), "%s", riffle_error());
    if (riffle_outcome_file_count(self->outcome)) rf_note_files_in_place(&err);
    rf_console_fail(&self->console, err.text, &failure);
    return err.status == RF_ERR_JOB ? EXIT_WRONG_JOB : EXIT_FAILED;
}

/* Otherwise an output file could take a closed stream's descriptor, and be sent its text. */
static void occupy_closed_streams(void) {
    int descriptor;
    do descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

int rf_program_run(const char *const *launch, char *const *arguments) {
    invocation self = {launch, arguments, .context = riffle_context_new()};
    occupy_closed_streams();
    riffle_own_hdf5();
    /* Ignored, they become failed writes, which are reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool has_begun = self.context && !riffle_set_package_path(getenv("RIFFLE_PACKAGE_PATH"));
    int cause = has_begun ? rf_signals_listen(self.context) : ENOMEM;
    if (cause) {
        fprintf(stderr, "riffle: error: cannot start: %s\n", strerror(cause));
        return EXIT_FAILED;
    }

    int code = !obey(&self) ? report_failure(&self) : self.problems ? EXIT_FAILED : EXIT_DONE;
    bool is_alone = riffle_rank_count(self.context) == 1;
    riffle_outcome_free(self.outcome);
    free(self.text);
    rf_arena_free(&self.arena);
    rf_signals_forget_context();
    riffle_context_free(self.context);
    /* A shell leaves its loop only if the program died of the Ctrl-C. */
    if (code == EXIT_PLUS_SIGNAL + SIGINT && is_alone) rf_die_of(SIGINT);
    return code;
}
