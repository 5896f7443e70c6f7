/* Ranks that do not make the same calls. It needs three ranks. */
#include "client.h"

#define DIFFER(failed, phrase)                                                                     \
    do {                                                                                           \
        REFUSED(failed, phrase);                                                                   \
        CHECK(riffle_error_cause() == RIFFLE_CAUSE_RANKS);                                         \
        CHECK(int_of(CALL("sum", x)) == total);                                                    \
    } while (0)

enum { ROWS = 100000 };
static const int64_t total = (int64_t)ROWS * (ROWS - 1) / 2;
static riffle_value *x;
static int rank;

static void values_are_local(void) {
    if (rank != 1) return;
    riffle_array layout;
    riffle_value *read = AT(riffle_open(rf, "in.h5"), TEXT("x"));
    OK(riffle_layout_of(rf, OP(read, "+", x), &layout));
    CHECK(layout.shape[0] == ROWS && int_of(CALL("len", read)) == ROWS);
    REFUSED(!CALL("no_such_function", x), "no_such_function");
}

static void targets_and_arrays(void) {
    riffle_target target = {.value = x, .own_rows = rank == 2};
    DIFFER(riffle_compute(rf, 1, &target), "rank 2: compute arange(100000), as own rows");
    int64_t numbers[] = {1, 2, rank == 1}, sum;
    DIFFER(riffle_to_int(rf, CALL("sum", wrap_integers(numbers, 3)), &sum),
           "\n  ranks 0 and 2: <int64 array of 3>\n  rank 1: ");
    riffle_array own = {numbers, RIFFLE_INT64, 1, {3}, RIFFLE_HOST};
    riffle_value *a = riffle_wrap_own_rows(rf, &own, NULL, NULL);
    riffle_value *b = riffle_wrap_own_rows(rf, &own, NULL, NULL);
    CHECK(int_of(CALL("sum", a)) == 10);
    DIFFER(riffle_to_int(rf, CALL("sum", rank ? a : b), &sum), "rank 0: compute sum(");
    DIFFER(rank ? !riffle_wrap_own_rows(rf, &own, NULL, NULL)
                : riffle_to_int(rf, CALL("max", a), &sum),
           "ranks 1 and 2: wrap their own rows");
}

static void jobs(void) {
    const char *parameters[] = {rank ? "n=1" : "n=2", NULL};
    DIFFER(!riffle_run_text(rf, "job", "print(n=param('n', 0))", parameters),
           "rank 0: run job n=2");
}

/* A stream that the ranks fail to close together is closed with the context. */
static void streams(void) {
    OK(riffle_set_option(rf, "batch-rows", "5000"));
    riffle_stream *a = riffle_stream_open(rf, RIFFLE_HOST, 1, &x);
    riffle_stream *b = riffle_stream_open(rf, RIFFLE_HOST, 1, &x);
    riffle_batch batch;
    int64_t sum;
    OK(riffle_stream_next(a, &batch));
    OK(riffle_stream_next(b, &batch));
    DIFFER(riffle_stream_next(rank ? a : b, &batch), "a stream");
    OK(riffle_stream_next(a, &batch));
    CHECK(batch.first_row == 15000 + 5000 * rank);
    if (rank == 0) riffle_stream_close(a);
    if (rank != 0) REFUSED(riffle_to_int(rf, CALL("max", x), &sum), "rank 0: go on with or close");
}

static void one_leaves(void) {
    int64_t sum;
    for (int i = 0; rank != 1 && i < 2; i++)
        REFUSED(riffle_to_int(rf, CALL("min", x), &sum), "rank 1 has ended");
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    rank = riffle_rank(rf);
    x = CALL("arange", INT(ROWS));
    OK(write_file("in.h5", x));
    values_are_local();
    targets_and_arrays();
    jobs();
    streams();
    one_leaves();
    if (!has_argument(argv, "finalizes")) return finish();
    MPI_Finalize();
    riffle_context_free(rf);
    return verdict();
}
