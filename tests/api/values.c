/* What values, riffle_compute and streams promise, and how they fail. */
#include "client.h"

#include <pthread.h>
#include <unistd.h>

enum { ROWS = 100000 }; /* too many for a local pass */
static int64_t numbers[ROWS];
static const int64_t total = (int64_t)ROWS * (ROWS - 1) / 2;

static int64_t over_ranks(int64_t mine) {
    if (has_mpi) MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return mine;
}

static void test_mistakes(void) {
    riffle_value *x = wrap_integers(numbers, ROWS), *none = NULL;
    REFUSED(!CALL("summ", x), "did you mean 'sum'");
    REFUSED(!OP(CALL("sqrt", CALL("summ", x)), "+", INT(1)), "summ"); /* the first error stays */
    REFUSED(riffle_compute(rf, 1, &(riffle_target){.value = none}), "summ");
    FAILS(!OP(x, "+", CALL("arange", INT(3))), RIFFLE_ERROR_DATA, "100000 rows and 3");
    REFUSED(!OP(x, "<>", x), "not a binary operator");
    REFUSED(!riffle_unary(rf, "*", x), "not a unary operator");
    REFUSED(!riffle_call(rf, NULL, 0, NULL), "NULL");
    REFUSED(!riffle_call(rf, "sum", -1, NULL), "array of");
    REFUSED(!riffle_attribute(rf, x, "sum"), "riffle_call_method");
    REFUSED(!CALL("print", x), "riffle_compute");
    riffle_value *axis = riffle_keyword(rf, "axis", INT(0));
    REFUSED(!CALL("sum", axis, x), "after a keyword");
    REFUSED(!OP(x, "+", axis), "only be an argument");
    REFUSED(riffle_assign(rf, riffle_list(rf, 1, &x), INT(0), INT(1)), "only an array");
    REFUSED(!METHOD(riffle_list(rf, RIFFLE_ARGS(x)), "append", x), "never change");
    REFUSED(!riffle_wrap(rf, &(riffle_array){numbers, .ndim = 9}, NULL, NULL), "1 to 8 axes");
    REFUSED(!wrap_integers(numbers, -1), "-1");
    REFUSED(!wrap_integers(NULL, 5), "NULL");
    REFUSED(!wrap_integers(numbers, INT64_MAX), "");
    FAILS(!riffle_open(rf, "absent.h5"), RIFFLE_ERROR_IO, "absent.h5");
    if (riffle_rank_count(rf) > 1) {
        int64_t sum;
        REFUSED(riffle_to_int(rf, CALL("sum", wrap_integers(numbers, 1 + riffle_rank(rf))), &sum),
                "differs in its layout");
        REFUSED(
            riffle_to_int(rf, CALL("sum", riffle_rank(rf) == 1 ? riffle_text(rf, NULL) : x), &sum),
            "NULL");
    }
    riffle_context *other = riffle_context_new();
    REFUSED(!riffle_call(other, "sum", 1, &x), "another context");
    riffle_context_free(other);

    riffle_value *beyond = AT(x, OP(x, "*", INT(2)));
    riffle_target target = {.value = beyond};
    FAILS(riffle_compute(rf, 1, &target), RIFFLE_ERROR_DATA, "out of range");
    CHECK(!target.array.data);
    /* A check belongs to the values that need it. */
    CHECK(int_of(CALL("sum", x)) == total);
}

static void test_looking(void) {
    riffle_value *x = METHOD(wrap_integers(numbers, ROWS), "reshape", INT(-1), INT(4));
    riffle_value *all = riffle_slice(rf, riffle_none(rf), riffle_none(rf), riffle_none(rf));
    riffle_value *first = AT(x, riffle_tuple(rf, RIFFLE_ARGS(all, INT(0))));
    riffle_value *some = AT(x, OP(first, "<", INT(40)));
    riffle_array layout;
    OK(riffle_layout_of(rf, METHOD(some, "astype", riffle_constant(rf, "float32")), &layout));
    CHECK(layout.dtype == RIFFLE_FLOAT32 && layout.ndim == 2);
    CHECK(layout.shape[0] == -1 && layout.shape[1] == 4);
    CHECK(int_of(CALL("len", some)) == 10);
    CHECK(int_of(AT(riffle_attribute(rf, x, "shape"), INT(0))) == ROWS / 4);
    riffle_kind kind;
    OK(riffle_kind_of(rf, riffle_attribute(rf, x, "shape"), &kind));
    CHECK(kind == RIFFLE_KIND_TUPLE);
    double mean = 0;
    OK(riffle_to_float(rf, CALL("mean", some), &mean));
    CHECK(mean == 19.5);
    char *text = NULL;
    OK(riffle_to_text(rf, CALL("max", some), &text));
    CHECK(text && !strcmp(text, "39"));
    free(text);
    int64_t unused;
    REFUSED(riffle_to_int(rf, x, &unused), "");
    REFUSED(riffle_to_int(rf, riffle_uint(rf, UINT64_MAX), &unused), "out of bounds");
}

static void *from_pool(void *pool, const riffle_array *layout) {
    return layout->shape[0] <= ROWS ? pool : NULL;
}

static int add_up(void *sum, int64_t first_row, const riffle_array *rows) {
    for (int64_t i = 0; i < rows->shape[0]; i++) {
        if (((int64_t *)rows->data)[i] != first_row + i) return 7;
        *(int64_t *)sum += first_row + i;
    }
    return 0;
}

static void test_targets(void) {
    static int64_t given[ROWS], pool[ROWS];
    riffle_value *x = wrap_integers(numbers, ROWS);
    riffle_value *odd = AT(x, OP(OP(x, "%", INT(2)), "==", INT(1)));
    int64_t seen = 0;
    riffle_target t[] = {
        {.value = odd},
        {.value = CALL("sum", x)},
        {x, {given, .dtype = RIFFLE_INT64}, .capacity = sizeof given, .own_rows = true},
        {odd, .allocate = from_pool, .user = pool},
        {x, .write = add_up, .user = &seen},
    };
    OK(riffle_compute(rf, COUNT(t), t));
    CHECK(t[0].array.shape[0] == ROWS / 2 && t[3].array.data == pool);
    for (int64_t i = 0; t[0].array.data && i < ROWS / 2; i++)
        CHECK(((int64_t *)t[0].array.data)[i] == 2 * i + 1 && pool[i] == 2 * i + 1);
    CHECK(t[1].array.ndim == 0 && t[1].array.data && *(int64_t *)t[1].array.data == total);
    CHECK(over_ranks(t[2].array.shape[0]) == ROWS && over_ranks(seen) == total);
    for (int64_t i = 0; i < t[2].array.shape[0]; i++) CHECK(given[i] == t[2].first_row + i);
    free(t[0].array.data);
    free(t[1].array.data);

    riffle_target small = {odd, {given, .dtype = RIFFLE_INT64}, .capacity = 8};
    REFUSED(riffle_compute(rf, 1, &small), "needs 400000 bytes");
    riffle_target narrow = {CALL("sum", x), {given, .dtype = RIFFLE_INT32}, .capacity = 8};
    REFUSED(riffle_compute(rf, 1, &narrow), "is int64");
    riffle_target large = {CALL("arange", INT(ROWS + 1)), .allocate = from_pool, .user = pool};
    FAILS(riffle_compute(rf, 1, &large), RIFFLE_ERROR_MEMORY, "no memory");
    riffle_target unwanted = {odd, .write = add_up, .user = &seen};
    FAILS(riffle_compute(rf, 1, &unwanted), RIFFLE_ERROR_IO, "code 7");
}

static void count_release(void *count) { ++*(int *)count; }

static int read_numbers(void *broken_from, int64_t first_row, int64_t rows, void *to) {
    if (first_row + rows > *(int64_t *)broken_from) return 5;
    memcpy(to, numbers + first_row, (size_t)rows * sizeof *numbers);
    return 0;
}

static void test_memory_is_read_anew(void) {
    int releases = 0;
    riffle_array array = {numbers, RIFFLE_INT64, 1, {ROWS}, RIFFLE_HOST};
    uint64_t mark = riffle_mark(rf);
    riffle_value *x = riffle_wrap(rf, &array, count_release, &releases), *sum = CALL("sum", x);
    riffle_value *grid = CALL("zeros", riffle_tuple(rf, RIFFLE_ARGS(INT(2), CALL("min", x))));
    riffle_value *width = AT(riffle_attribute(rf, grid, "shape"), INT(1));
    riffle_release(x);
    CHECK(int_of(sum) == total && int_of(width) == 0);
    numbers[0] = 1;
    CHECK(int_of(width) == 1 && int_of(sum) == total + 1);
    numbers[0] = 0;
    CHECK(releases == 0);
    riffle_release_since(rf, mark);
    CHECK(releases == 1);
    array.ndim = 0;
    CHECK(!riffle_wrap(rf, &array, count_release, &releases) && releases == 2);

    array.ndim = 1;
    int64_t broken_from = ROWS, unused;
    sum = CALL("sum", riffle_wrap_reader(rf, &array, read_numbers, NULL, &broken_from));
    CHECK(int_of(sum) == total);
    broken_from = ROWS - 1;
    FAILS(riffle_to_int(rf, sum, &unused), RIFFLE_ERROR_IO, "5");
}

static void test_files(void) {
    riffle_value *out = riffle_create(rf, "a.h5"), *x = wrap_integers(numbers, ROWS);
    riffle_value *group = METHOD(out, "create_group", TEXT("g"));
    riffle_value *gzip = riffle_keyword(rf, "compression", TEXT("gzip"));
    riffle_value *dataset =
        METHOD(group, "create_dataset", TEXT("x"), riffle_keyword(rf, "data", x), gzip);
    OK(riffle_assign(rf, riffle_attribute(rf, dataset, "attrs"), TEXT("units"), TEXT("m")));
    REFUSED(riffle_assign(rf, group, TEXT("x"), x), "already exists");
    OK(riffle_assign(rf, out, TEXT("most"), CALL("max", x)));
    int64_t unused;
    REFUSED(riffle_to_int(rf, CALL("sum", dataset), &unused), "not computed with it");
    REFUSED(!AT(riffle_list(rf, RIFFLE_ARGS(out)), INT(0)), "through a list");
    CHECK(access("a.h5", F_OK) != 0);
    OK(riffle_compute(rf, 1, &(riffle_target){.value = out}));

    riffle_value *file = riffle_open(rf, "a.h5"), *read = AT(file, TEXT("g/x"));
    CHECK(int_of(CALL("sum", read)) == total && int_of(AT(file, TEXT("most"))) == ROWS - 1);
    char *units = NULL;
    OK(riffle_to_text(rf, AT(riffle_attribute(rf, read, "attrs"), TEXT("units")), &units));
    CHECK(units && !strcmp(units, "m"));
    free(units);

    /* A file that has changed is not answered for from memory. */
    OK(write_file("b.h5", x));
    riffle_value *b = AT(riffle_open(rf, "b.h5"), TEXT("x")), *sum = CALL("sum", b);
    CHECK(int_of(sum) == total && int_of(CALL("len", b)) == ROWS);
    OK(write_file("b.h5", CALL("ones", INT(ROWS + 1))));
    CHECK(int_of(sum) == ROWS + 1 && int_of(CALL("len", b)) == ROWS + 1);

    CHECK(write_file("c.h5", AT(x, OP(x, "+", INT(1)))) == RIFFLE_ERROR_DATA);
    CHECK(access("c.h5", F_OK) != 0);
}

static void test_draws(void) {
    static const char job[] = "rng = default_rng(3)\n"
                              "a, b = rng.integers(0, 1000000, 99), rng.integers(0, 1000000, 99)\n"
                              "print(a=sum(a), b=sum(b))\n";
    riffle_outcome *outcome = riffle_run_text(rf, "draws.rf", job, NULL);
    riffle_array a = {0}, b = {0};
    OK(riffle_outcome_array(outcome, "a", &a));
    OK(riffle_outcome_array(outcome, "b", &b));
    riffle_value *rng = CALL("default_rng", INT(3));
    riffle_value *first = CALL("sum", METHOD(rng, "integers", INT(0), INT(1000000), INT(99)));
    REFUSED(!METHOD(rng, "integers", TEXT("many")), "");
    riffle_value *second = CALL("sum", METHOD(rng, "integers", INT(0), INT(1000000), INT(99)));
    for (int time = 0; time < 2 && a.data && b.data; time++)
        CHECK(int_of(second) == *(int64_t *)b.data && int_of(first) == *(int64_t *)a.data);
    riffle_outcome_free(outcome);
}

static void count_passes(void *passes, const riffle_progress *progress) {
    *(int *)passes += progress->rows_done == 0;
}

static void test_planning_values_are_computed_once(void) {
    OK(write_file("m.h5",
                  METHOD(CALL("default_rng", INT(1)), "normal", INT(9), INT(1), INT(ROWS))));
    int alone = 0, shared = 0;
    riffle_value *e = AT(riffle_open(rf, "m.h5"), TEXT("x"));
    riffle_set_observer(rf, count_passes, NULL, &alone);
    CHECK(int_of(CALL("median", OP(e, "+", riffle_float(rf, 0.5)))) == 9);
    riffle_set_observer(rf, count_passes, NULL, &shared);
    riffle_value *n = CALL("int", OP(CALL("median", e), "+", riffle_float(rf, 0.5)));
    riffle_value *square = CALL("ones", riffle_tuple(rf, RIFFLE_ARGS(INT(2), n, OP(n, "+", n))));
    CHECK(int_of(CALL("sum", square)) == 2 * 9 * 18 && int_of(n) == 9);
    riffle_set_observer(rf, NULL, NULL, NULL);
    CHECK_THAT(alone > 0 && shared == alone, "%d passes, and %d alone", shared, alone);
}

/* More calls than one graph could hold, and a chain deeper than this thread's stack could. */
static void test_many_calls(void) {
    riffle_value *x = wrap_integers(numbers, 10), *count = INT(0);
    for (int i = 0; i < (has_mpi ? 3000 : 120000); i++) {
        riffle_value *step = INT(i), *next = OP(count, "+", step);
        riffle_release(OP(x, "+", step));
        riffle_release(step);
        riffle_release(count);
        count = next;
    }
    int64_t n = has_mpi ? 3000 : 120000;
    CHECK(int_of(count) == n * (n - 1) / 2);
}

/* Takes one batch of (x, -x). False at the end. */
static bool take_batch(riffle_stream *stream, int64_t step, int64_t *rows) {
    riffle_batch batch;
    OK(riffle_stream_next(stream, &batch));
    for (int64_t i = 0; i < batch.rows; i++) {
        int64_t x = ((int64_t *)batch.arrays[0].data)[i];
        CHECK(x == (batch.first_row + i) * step && ((int64_t *)batch.arrays[1].data)[i] == -x);
    }
    CHECK(batch.rows <= 7000);
    *rows += over_ranks(batch.rows); /* the program may communicate between batches */
    return batch.arrays;
}

static riffle_stream *stream_of(riffle_value *x) {
    return riffle_stream_open(rf, RIFFLE_HOST, RIFFLE_ARGS(x, riffle_unary(rf, "-", x)));
}

static void test_streams(void) {
    OK(riffle_set_option(rf, "batch-rows", "7000"));
    riffle_value *x = wrap_integers(numbers, ROWS);
    riffle_stream *all = stream_of(x);
    riffle_stream *thirds = stream_of(AT(x, OP(OP(x, "%", INT(3)), "==", INT(0))));
    int64_t rows[2] = {0};
    while (take_batch(all, 1, &rows[0]) | take_batch(thirds, 3, &rows[1]))
        CHECK(int_of(CALL("sum", x)) == total);
    CHECK(rows[0] == ROWS && rows[1] == (ROWS + 2) / 3);
    riffle_stream_close(all);
    riffle_stream_close(thirds);

    riffle_batch batch;
    riffle_stream *scalar = stream_of(CALL("sum", x));
    REFUSED(riffle_stream_next(scalar, &batch), "no rows");
    riffle_stream *early = stream_of(x);
    CHECK(take_batch(early, 1, rows));
    riffle_stream_close(early);
    REFUSED(true, "no rows"); /* closing is no failure */

    riffle_stream *cancelled = stream_of(x);
    CHECK(take_batch(cancelled, 1, rows));
    riffle_cancel(rf);
    riffle_status status;
    do status = riffle_stream_next(cancelled, &batch);
    while (batch.arrays);
    CHECK(status == RIFFLE_CANCELLED);
    /* The context closes the rest: one that has not begun, and one that is under way. */
    CHECK(stream_of(x) && take_batch(stream_of(x), 1, rows));
    OK(riffle_set_option(rf, "batch-rows", NULL));
}

static void cancel_midway(void *unused, const riffle_progress *progress) {
    (void)unused;
    bool is_last_rank = riffle_rank(rf) == riffle_rank_count(rf) - 1;
    if (progress->rows_done == 0 && is_last_rank) riffle_cancel(rf);
}

static void test_cancelling(void) {
    riffle_set_observer(rf, cancel_midway, NULL, NULL);
    CHECK(write_file("endless.h5",
                     CALL("sum", CALL("sqrt", CALL("arange", INT(INT64_C(1) << 50))))) ==
          RIFFLE_CANCELLED);
    riffle_set_observer(rf, NULL, NULL, NULL);
    CHECK(access("endless.h5", F_OK) != 0);
    CHECK(int_of(CALL("sum", wrap_integers(numbers, ROWS))) == total);
}

static void *sum_many(void *right) {
    for (int64_t i = 0; i < 50; i++) {
        int64_t sum = 0;
        riffle_to_int(rf, CALL("sum", OP(wrap_integers(numbers, ROWS), "*", INT(i))), &sum);
        *(int *)right += sum == i * total;
    }
    return NULL;
}

static void test_threads(void) {
    pthread_t threads[3];
    int right[COUNT(threads)] = {0};
    for (int i = 0; i < COUNT(threads); i++) pthread_create(&threads[i], NULL, sum_many, &right[i]);
    for (int i = 0; i < COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        CHECK(right[i] == 50);
    }
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    for (int i = 0; i < ROWS; i++) numbers[i] = i;
    test_mistakes();
    test_looking();
    test_targets();
    test_memory_is_read_anew();
    test_files();
    test_draws();
    test_planning_values_are_computed_once();
    test_many_calls();
    test_cancelling();
    if (!has_mpi) test_threads();
    test_streams();
    return finish();
}
