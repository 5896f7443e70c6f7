/* A program with a checkpoint, for tests/resilience/test_script_faults.py. It is stopped in each of
 * its steps, finishes them, and then skips them. Whichever call fails, a step gives the right
 * result or an error, and works when it is tried again. */
#include "../../api/client.h"
#include "riffle_tools.h"

enum { ROWS = 70000 }; /* too many for a local pass */
static int64_t numbers[ROWS];
static riffle_value *kept;
static bool stops;

static void follow(void *user, const riffle_progress *progress) {
    (void)user;
    if (stops && progress->rows_done > 0) riffle_cancel(rf);
    stops &= progress->rows_done == 0;
}

static riffle_status persist(void) {
    riffle_value *sums = CALL("cumsum", wrap_integers(numbers, ROWS));
    return riffle_persist(rf, 1, &sums, &kept);
}

static riffle_status into_a_file(void) { return write_file("out.h5", OP(kept, "*", INT(2))); }

static riffle_status into_memory(void) {
    riffle_value *x = CALL("asarray", AT(riffle_open(rf, "out.h5"), TEXT("x")));
    riffle_target t[] = {{.value = OP(x, "+", kept)}, {.value = CALL("max", x)}};
    riffle_status status = riffle_compute(rf, 2, t);
    const int64_t *rows = t[0].array.data, *most = t[1].array.data;
    int64_t wrong = 0;
    for (int64_t i = 0; !status && i < ROWS; i++) wrong += rows[i] != 3 * (i + 1);
    CHECK(status || (!wrong && *most == 2 * ROWS));
    free(t[0].array.data);
    free(t[1].array.data);
    return status;
}

static riffle_status begin_run(void) {
    riffle_set_option(rf, "checkpoint", NULL);
    return riffle_set_option(rf, "checkpoint", "saved");
}

static riffle_status set_up(void) {
    static const char *const options[][2] = {
        {"device", "cpu"}, {"threads", "2"}, {"batch-rows", "10000"}};
    if (!rf) rf = riffle_context_new();
    riffle_status status = RIFFLE_OK;
    for (int i = 0; i < COUNT(options) && !status; i++)
        status = riffle_set_option(rf, options[i][0], options[i][1]);
    riffle_set_observer(rf, follow, NULL, NULL);
    return status || !has_mpi ? status : riffle_set_communicator(rf, MPI_Comm_c2f(MPI_COMM_WORLD));
}

int main(int argc, char **argv) {
    (void)argc;
    static riffle_status (*const steps[])(void) = {begin_run, persist, into_a_file, into_memory};
    for (int i = 0; i < ROWS; i++) numbers[i] = 1;
    riffle_own_hdf5(); /* whose exit handler crashes once it has failed to close a file */
    has_mpi = has_argument(argv, "mpi");
    if (has_mpi) MPI_Init(NULL, NULL);
    if (set_up()) OK(set_up());
    for (int i = 0; i < 2 * COUNT(steps); i++) {
        stops = i < COUNT(steps);
        for (int tries = 0; tries < 2 && steps[i % COUNT(steps)](); tries++)
            if (tries) OK((stops = false, steps[i % COUNT(steps)]()));
    }
    return finish();
}
