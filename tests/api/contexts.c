/* Contexts: their options, observers, cancelling, threads and communicators. */
#include "client.h"
#include "riffle_tools.h"

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#define SUMS "print(n=sum(arange(100_000) % 7))"
enum { SUM = 299995 };

/* What the job printed as n, or -1. */
static int64_t result_of(riffle_context *context, const char *job) {
    riffle_outcome *outcome = riffle_run_text(context, "job.rf", job, NULL);
    riffle_array n;
    int64_t value = riffle_outcome_array(outcome, "n", &n) == RIFFLE_OK ? *(int64_t *)n.data : -1;
    riffle_outcome_free(outcome);
    return value;
}

static void test_wrong_calls(void) {
    REFUSED(riffle_set_option(rf, "thread", "2"), "did you mean threads?");
    REFUSED(riffle_set_option(rf, "memory", "lots"), "memory takes a size");
    REFUSED(riffle_set_option(rf, NULL, "1"), "no option");
    REFUSED(!riffle_run_text(rf, "job.rf", SUMS, (const char *[]){"x", NULL}), "name=value");
    REFUSED(!riffle_run_file(rf, "absent.rf", NULL), "cannot read the job absent.rf");
    REFUSED(result_of(rf, "print(m=1)") < 0, "nothing called 'n'");
    REFUSED(result_of(rf, "print(n=1 +)") < 0, "job.rf:1:");
    REFUSED(riffle_set_communicator(rf, 0), "before its first value or job");
    riffle_context *other = riffle_context_new();
    if (has_mpi)
        REFUSED(riffle_set_communicator(other, MPI_Comm_c2f(MPI_COMM_NULL)), "not the handle");
    else
        REFUSED(riffle_set_communicator(other, 0), "MPI_Init");
    riffle_context_free(other);
}

typedef struct {
    pthread_t thread;
    int calls, cancel_at;
} watcher;

static void note_progress(void *user, const riffle_progress *progress) {
    watcher *w = user;
    CHECK(pthread_equal(w->thread, pthread_self()) && progress->rows == 100000);
    REFUSED(riffle_set_option(rf, "threads", "1"), "only riffle_cancel");
    if (++w->calls == w->cancel_at) riffle_cancel(rf);
}

static void test_cancelling(void) {
    const char *job = "x = arange(100_000)\ncreate('cancelled.h5')['x'] = cumsum(x)";
    bool is_last = riffle_rank(rf) == riffle_rank_count(rf) - 1;
    watcher w = {pthread_self(), .cancel_at = is_last ? 3 : 0};
    OK(riffle_set_option(rf, "batch-rows", "1000"));
    riffle_set_observer(rf, note_progress, NULL, &w);
    FAILS(result_of(rf, job) < 0, RIFFLE_CANCELLED, "");
    CHECK(w.calls >= 3 && w.calls < 20);
    if (has_mpi) MPI_Barrier(MPI_COMM_WORLD);
    CHECK(access("cancelled.h5", F_OK) != 0);
    riffle_set_observer(rf, NULL, NULL, NULL);
    OK(riffle_set_option(rf, "batch-rows", NULL));
    CHECK(result_of(rf, SUMS) == SUM);

    riffle_context *other = riffle_context_new();
    riffle_cancel(other);
    CHECK(result_of(rf, SUMS) == SUM);
    FAILS(result_of(other, SUMS) < 0, RIFFLE_CANCELLED, "");
    riffle_context_free(other);
}

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

/* A thread that has been joined may be listed for a moment longer. */
static bool comes_to_threads(int count) {
    for (int tries = 0; tries < 5000 && count_threads() != count; tries++) usleep(1000);
    return count_threads() == count;
}

/* This comes first, while no other thread is ending. */
static void test_threads_start_when_needed_and_stay(void) {
    int before = count_threads();
    riffle_context *other = riffle_context_new();
    OK(riffle_set_option(other, "device", "cpu"));
    OK(riffle_set_option(other, "threads", "3"));
    CHECK(count_threads() == before);
    CHECK(result_of(other, SUMS) == SUM && count_threads() == before + 3);
    OK(riffle_set_option(other, "threads", "5"));
    CHECK(result_of(other, SUMS) == SUM && comes_to_threads(before + 5));
    riffle_context_free(other);
    CHECK(comes_to_threads(before));
}

static void *compute_often(void *context) {
    for (int i = 0; i < 50; i++)
        if (result_of(context, SUMS) != SUM) return context;
    return NULL;
}

/* Two threads share a context, and a third has one that writes traces. */
static void test_threads_and_contexts_side_by_side(void) {
    riffle_context *traced = riffle_context_new(), *contexts[] = {rf, rf, traced};
    OK(riffle_set_option(traced, "device", "cpu"));
    OK(riffle_set_option(traced, "trace", "trace.json"));
    OK(riffle_set_option(traced, "report", "report.json"));
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, compute_often, contexts[i]);
    for (int i = 0; i < 3; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        CHECK(!failed);
    }
    riffle_context_free(traced);
}

/* The program's own receive would catch any message that the library sent on its communicator. */
static void test_a_part_of_the_world(void) {
    int rank = riffle_rank(rf), word = 0, arrived, count;
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &part);
    MPI_Comm_size(part, &count);
    MPI_Request receiving;
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, part, &receiving);
    riffle_context *other = riffle_context_new();
    OK(riffle_set_communicator(other, MPI_Comm_c2f(part)));
    OK(riffle_set_option(other, "device", "cpu"));
    OK(riffle_set_option(other, "batch-rows", "10000"));
    CHECK(riffle_rank_count(other) == count);
    if (rank > 0) CHECK(result_of(other, "print(n=sum(sort(arange(100_000) % 7)[::-1]))") == SUM);
    riffle_context_free(other);
    MPI_Test(&receiving, &arrived, MPI_STATUS_IGNORE);
    CHECK(!arrived);
    MPI_Cancel(&receiving);
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
    MPI_Comm_free(&part);
}

/* For the stand-in GPU, which runs no kernel. The folder has the job. */
static void repeat_on_both_devices(void) {
    for (int i = 0; i < 3; i++) {
        OK(riffle_set_option(rf, "device", "cuda"));
        riffle_outcome *outcome = riffle_run_file(rf, "job.rf", NULL);
        CHECK_THAT(outcome && strstr(riffle_outcome_report(outcome), "\"cuda\""), "%s",
                   riffle_error());
        riffle_outcome_free(outcome);
        OK(riffle_set_option(rf, "device", "cpu"));
        CHECK(result_of(rf, SUMS) == SUM);
    }
}

/* For the stand-in NCCL. */
static void test_a_failing_collective_is_an_error(void) {
    CHECK(result_of(rf, "print(n=1)") == 1);
    setenv("NCCL_FAILS_IN", "ncclAllGather", 1);
    FAILS(result_of(rf, "print(n=sum(cumsum(arange(100_000))))") < 0, RIFFLE_ERROR_DEVICE,
          "told to fail");
    FAILS(riffle_set_option(rf, "device", "cpu"), RIFFLE_ERROR_DEVICE, "no longer be used");
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    if (has_argument(argv, "repeat")) {
        repeat_on_both_devices();
    } else if (has_argument(argv, "failing-nccl")) {
        test_a_failing_collective_is_an_error();
    } else {
        test_threads_start_when_needed_and_stay();
        test_cancelling();
        test_wrong_calls();
        (has_mpi ? test_a_part_of_the_world : test_threads_and_contexts_side_by_side)();
    }
    return finish();
}
