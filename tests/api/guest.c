/* The library leaves its host program as it found it. test_guest.py checks that nothing is printed.
 * With the argument "comma", the environment names a locale that has a decimal comma. */
#include "client.h"
#include "riffle_tools.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define WRITES "create('out.h5')['x'] = arange(100_000) * 0.5"

typedef struct {
    void (*handlers[NSIG])(int);
    bool blocked[NSIG];
    cpu_set_t cpus;
    uint64_t environment;
    char number[16];
} process_state;

static void observe_process(process_state *state) {
    memset(state, 0, sizeof *state);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = {0};
        sigaction(signal, NULL, &action);
        state->handlers[signal] = action.sa_handler;
        state->blocked[signal] = sigismember(&blocked, signal) == 1;
    }
    sched_getaffinity(0, sizeof state->cpus, &state->cpus);
    for (char **variable = environ; *variable; variable++)
        for (const char *c = *variable; *c; c++)
            state->environment = state->environment * 131 + (unsigned char)*c;
    snprintf(state->number, sizeof state->number, "%.1f", 0.5);
}

static bool runs(riffle_context *context, const char *job) {
    riffle_outcome *outcome = riffle_run_text(context, "job.rf", job, NULL);
    riffle_outcome_free(outcome);
    return outcome;
}

static void test_numbers_have_a_decimal_point(void) {
    OK(riffle_set_option(rf, "memory", "0.5G"));
    const char *job = "x = param('x', 0.0) + 1.25\nprint(x=x, text=f'{x:.1f}', all=arange(2) * x)";
    riffle_outcome *outcome = riffle_run_text(rf, "job.rf", job, (const char *[]){"x=0.25", NULL});
    CHECK_THAT(outcome, "%s", riffle_error());
    if (!outcome) return;
    CHECK(!strcmp(riffle_outcome_json(outcome), "{\"x\":1.5,\"text\":\"1.5\",\"all\":[0.0,1.5]}"));
    CHECK(!strcmp(riffle_outcome_text(outcome), "x = 1.5\ntext = 1.5\nall = [0.0, 1.5]\n"));
    CHECK(strstr(riffle_outcome_report(outcome), "\"memory_budget\": 536870912"));
    CHECK(strchr(riffle_outcome_summary(outcome), '.'));
    riffle_outcome_free(outcome);
}

static void test_a_limit_on_file_size_is_an_error(void) {
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    OK(riffle_set_option(rf, "report", "report.json"));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, before.rlim_max});
    bool ran = runs(rf, "print(n=1)");
    setrlimit(RLIMIT_FSIZE, &before);
    FAILS(!ran, RIFFLE_ERROR_IO, "report.json");
    OK(riffle_set_option(rf, "report", NULL));
}

/* If one of the library's threads took the signal, it would end the process. */
static void test_signals_wait_for_the_program(void) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    kill(getpid(), SIGUSR2);
    CHECK(runs(rf, WRITES));
    CHECK(sigtimedwait(&only, NULL, &(struct timespec){0}) == SIGUSR2);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static void test_a_forked_child_is_refused(void) {
    pid_t child = fork();
    if (!child) {
        bool is_refused = !runs(rf, WRITES) && strstr(riffle_error(), "after a fork");
        riffle_context_free(rf);
        _exit(!is_refused);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0 && runs(rf, WRITES));
}

int main(int argc, char **argv) {
    (void)argc;
    setlocale(LC_ALL, "");
    process_state before, after;
    observe_process(&before);
    if (has_argument(argv, "comma")) CHECK(!strcmp(before.number, "0,5"));
    start(argv);
    test_numbers_have_a_decimal_point();
    CHECK_THAT(runs(rf, WRITES), "%s", riffle_error());
    FAILS(!runs(rf, "print(x=open('out.h5')['y'][0])"), RIFFLE_ERROR_IO, "out.h5");
    char *description = riffle_describe(rf, "out.h5", (const char *[]){"x", NULL});
    CHECK(description && strstr(description, "mean 24999.75"));
    free(description);
    test_a_limit_on_file_size_is_an_error();
    test_signals_wait_for_the_program();
    test_a_forked_child_is_refused();
    observe_process(&after);
    CHECK(!memcmp(&before, &after, sizeof before));
    return finish();
}
