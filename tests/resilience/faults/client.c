/* A program on the C interface, for tests/api/test_allocations.py. Whichever request for memory
 * fails, each step gives the right result or says that memory ran out, and works when it is tried
 * again. */
#include "../../api/client.h"
#include "fault.h"

#include <pthread.h>
#include <unistd.h>

enum { ROWS = 70002 }; /* too many for a local pass */
static int64_t numbers[ROWS];
static const int64_t total = (int64_t)ROWS * (ROWS - 1) / 2;
static int wraps, releases;

static void count_release(void *unused) {
    (void)unused;
    releases++;
}

static int read_numbers(void *unused, int64_t first_row, int64_t rows, void *to) {
    (void)unused;
    memcpy(to, numbers + first_row, (size_t)rows * sizeof *numbers);
    return 0;
}

static riffle_value *wrap(bool by_reader) {
    riffle_array array = {numbers, RIFFLE_INT64, 1, {ROWS}, RIFFLE_HOST};
    wraps++;
    return by_reader ? riffle_wrap_reader(rf, &array, read_numbers, count_release, NULL)
                     : riffle_wrap(rf, &array, count_release, NULL);
}

static riffle_status into_memory(void) {
    riffle_value *x = wrap(false), *odd = AT(x, OP(OP(x, "%", INT(2)), "==", INT(1)));
    riffle_target t[] = {{.value = CALL("sum", x)}, {.value = CALL("cumsum", odd)}};
    riffle_status status = riffle_compute(rf, 2, t);
    const int64_t *sum = t[0].array.data, *sums = t[1].array.data;
    CHECK(status ? !sum && !sums : *sum == total && sums[ROWS / 2 - 1] == (int64_t)ROWS * ROWS / 4);
    free(t[0].array.data);
    free(t[1].array.data);
    return status;
}

static riffle_status into_a_file(void) {
    riffle_status status = write_file("out.h5", wrap(true));
    CHECK((access("out.h5", F_OK) == 0) == (status == RIFFLE_OK));
    return status;
}

static riffle_status from_a_file(void) {
    riffle_value *x = AT(riffle_open(rf, "o*.h5"), TEXT("x"));
    riffle_value *width = OP(CALL("sum", x), "%", INT(7));
    riffle_value *grid = CALL("ones", riffle_tuple(rf, RIFFLE_ARGS(INT(1), width)));
    char *text = NULL;
    riffle_status status = riffle_to_text(rf, CALL("sum", OP(grid, "*", CALL("max", x))), &text);
    CHECK(status ? !text : strtod(text, NULL) == total % 7 * (ROWS - 1));
    free(text);
    return status;
}

static riffle_status into_a_stream(void) {
    riffle_value *x = wrap(false);
    riffle_stream *stream = riffle_stream_open(rf, RIFFLE_HOST, RIFFLE_ARGS(x, CALL("sort", x)));
    riffle_batch batch;
    riffle_status status;
    int64_t sum = 0;
    while ((status = riffle_stream_next(stream, &batch)) == RIFFLE_OK && batch.arrays)
        for (int64_t i = 0; i < batch.rows; i++) sum += ((int64_t *)batch.arrays[1].data)[i];
    riffle_stream_close(stream);
    if (has_mpi) MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK(status || sum == total);
    return status;
}

static riffle_status into_the_store(void) {
    riffle_source backwards = {{numbers + ROWS - 1, RIFFLE_INT64, 1, {ROWS}, RIFFLE_HOST},
                               .has_strides = true,
                               .strides = {-(int64_t)sizeof *numbers},
                               .release = count_release};
    wraps++;
    riffle_value *x = riffle_wrap_source(rf, &backwards), *kept[2];
    riffle_status status = riffle_persist(rf, RIFFLE_ARGS(x, AT(x, OP(x, "<", INT(9)))), kept);
    CHECK(status ? !kept[0] && !kept[1] : kept[0] && kept[1]);
    if (status) return status;
    int64_t sum = 0;
    status = riffle_to_int(rf, OP(CALL("sum", kept[0]), "+", AT(kept[1], INT(0))), &sum);
    CHECK(status || sum == total + 8);
    return status;
}

static void *load(void *loader) {
    riffle_context *alone = riffle_context_new();
    riffle_set_option(alone, "threads", "2");
    riffle_loader_run(loader, alone);
    riffle_context_free(alone);
    return NULL;
}

/* The rows of 256 bytes are read directly, and the others go through the exchange. */
static riffle_status into_batches(void) {
    enum { LINE = 32, LINES = 2000, SIZE = 300 };
    riffle_value *x = AT(riffle_open(rf, "out.h5"), TEXT("x")), *none = riffle_none(rf);
    riffle_value *lines = METHOD(AT(x, riffle_slice(rf, none, INT(LINES * LINE), none)), "reshape",
                                 INT(LINES), INT(LINE));
    riffle_loader *loader =
        riffle_loader_new(&(riffle_batching){SIZE, .shuffles = true, .rank = 1, .world = 2},
                          RIFFLE_ARGS(lines, AT(x, riffle_slice(rf, none, INT(LINES), none))));
    pthread_t thread;
    if (!loader) return riffle_error_status();
    CHECK(pthread_create(&thread, NULL, load, loader) == 0);
    riffle_batch batch;
    riffle_status status;
    int64_t rows = 0;
    while ((status = riffle_loader_next(loader, &batch)) == RIFFLE_OK && batch.arrays) {
        const int64_t *line = batch.arrays[0].data, *number = batch.arrays[1].data;
        CHECK(batch.first_row == 2 * rows + batch.rows);
        for (int64_t i = 0; i < batch.rows; i++) CHECK(line[i * LINE + 1] == number[i] * LINE + 1);
        rows += batch.rows;
        for (int i = 0; i < 2; i++) riffle_free_batch(RIFFLE_NO_GPU, batch.arrays[i].data);
    }
    pthread_join(thread, NULL);
    riffle_loader_free(loader);
    CHECK(status || rows == LINES / 2);
    return status;
}

static riffle_status set_up(void) {
    static const char *const options[][2] = {
        {"device", "cpu"}, {"threads", "2"}, {"no-sync", "true"}, {"batch-rows", "30000"}};
    riffle_status status = RIFFLE_OK;
    for (int i = 0; i < COUNT(options) && !status; i++)
        status = riffle_set_option(rf, options[i][0], options[i][1]);
    return status;
}

static riffle_status make_context(void) {
    if (!rf) rf = riffle_context_new();
    return rf ? RIFFLE_OK : riffle_error_status();
}

static riffle_status join_ranks(void) {
    return has_mpi ? riffle_set_communicator(rf, MPI_Comm_c2f(MPI_COMM_WORLD)) : RIFFLE_OK;
}

int main(int argc, char **argv) {
    (void)argc;
    static riffle_status (*const steps[])(void) = {make_context,  join_ranks,     set_up,
                                                   into_memory,   into_a_file,    from_a_file,
                                                   into_a_stream, into_the_store, into_batches};
    for (int i = 0; i < ROWS; i++) numbers[i] = i;
    has_mpi = has_argument(argv, "mpi");
    if (has_mpi) MPI_Init(NULL, NULL);
    for (int i = 0; i < COUNT(steps); i++) {
        if (steps[i]() == RIFFLE_OK) continue;
        CHECK_THAT(strstr(riffle_error(), "memory"), "%s", riffle_error());
        if (fault_is_among(EXHAUSTED)) break;
        OK(steps[i]());
    }
    riffle_context_free(rf);
    rf = NULL;
    CHECK(releases == wraps);
    return finish();
}
