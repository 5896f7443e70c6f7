/* A program's computations share one checkpoint, which knows each by what it computes. */
#include "client.h"

#include <glob.h>

enum { ROWS = 100000 };

static int64_t first_row, stop_at, reads;
static int64_t weights[ROWS];

static void follow(void *user, const riffle_progress *progress) {
    (void)user;
    if (first_row < 0) first_row = progress->rows_done;
    if (stop_at && progress->rows_done >= stop_at) riffle_cancel(rf);
}

/* Afterwards `first_row` is where the first pass began, or -1 if none ran. */
static void start_run(int64_t row_to_stop_at) {
    OK(riffle_set_option(rf, "checkpoint", NULL));
    OK(riffle_set_option(rf, "checkpoint", "saved"));
    first_row = -1;
    stop_at = row_to_stop_at;
}

static bool has_unfinished(void) {
    glob_t found;
    if (has_mpi) MPI_Barrier(MPI_COMM_WORLD);
    bool has = glob("saved/*.unfinished", 0, NULL, &found) == 0;
    globfree(&found);
    return has;
}

static riffle_value *read_x(const char *path) { return AT(riffle_open(rf, path), TEXT("x")); }

static riffle_value *running_sum(riffle_value *left, const char *symbol) {
    return CALL("cumsum", OP(CALL("asarray", left), symbol, CALL("asarray", read_x("b.h5"))));
}

static int64_t triangle(int64_t row) { return row * (row + 1) / 2; }

static void check_sums(riffle_value *sums, int64_t factor, bool own_rows) {
    riffle_target target = {.value = sums, .own_rows = own_rows};
    OK(riffle_compute(rf, 1, &target));
    int64_t wrong = 0, *rows = target.array.data;
    for (int64_t i = 0; i < target.array.shape[0]; i++)
        wrong += rows[i] != factor * triangle(target.first_row + i);
    CHECK(!wrong && target.array.shape[0] >= ROWS / (own_rows ? riffle_rank_count(rf) : 1));
    free(rows);
}

static void test_files(void) {
    start_run(ROWS / 2);
    CHECK(write_file("out.h5", running_sum(read_x("a.h5"), "-")) == RIFFLE_CANCELLED);
    start_run(0);
    OK(write_file("other.h5", running_sum(read_x("a.h5"), "+")));
    CHECK(first_row == 0 && has_unfinished());
    start_run(0);
    OK(write_file("other.h5", running_sum(read_x("a.h5"), "+")));
    CHECK(first_row == -1);
    OK(write_file("out.h5", running_sum(read_x("a.h5"), "-")));
    CHECK(first_row >= ROWS / 2 && !has_unfinished());
    check_sums(read_x("out.h5"), 4, false);
    FAILS(write_file("out.h5", read_x("b.h5")), RIFFLE_ERROR_IO, "already exists");
}

static void test_results_in_memory(bool own_rows) {
    const char *symbol = own_rows ? "+" : "-";
    start_run(ROWS / 2);
    riffle_target target = {.value = running_sum(read_x("a.h5"), symbol), .own_rows = own_rows};
    CHECK(riffle_compute(rf, 1, &target) == RIFFLE_CANCELLED);
    start_run(0);
    check_sums(target.value, own_rows ? 6 : 4, !own_rows);
    CHECK(first_row >= ROWS / 2);
    for (int is_split = 0; is_split < 2; is_split++) {
        start_run(0);
        check_sums(target.value, own_rows ? 6 : 4, is_split);
        CHECK(first_row == -1);
    }
}

static void test_operands_in_memory(void) {
    for (int64_t i = 0; i < ROWS; i++) weights[i] = 2 * i;
    int64_t first = riffle_rank(rf) ? 777 : 0, end = has_mpi && !first ? 777 : ROWS;
    riffle_array own = {weights + first, RIFFLE_INT64, 1, {end - first}, RIFFLE_HOST};
    start_run(0);
    check_sums(running_sum(wrap_integers(weights, ROWS), "+"), 3, false);
    start_run(0);
    check_sums(running_sum(riffle_wrap_own_rows(rf, &own, NULL, NULL), "+"), 3, false);
    CHECK(first_row == -1);
    riffle_value *total = CALL("sum", riffle_wrap_own_rows(rf, &own, NULL, NULL));
    int64_t expected = 2 * triangle(ROWS - 1);
    static const int64_t changed[] = {0, 776, 777, ROWS / 2, ROWS - 1};
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++) {
        weights[changed[i]]++;
        CHECK(int_of(total) == ++expected);
    }
}

static void test_persisted_arrays(void) {
    riffle_value *sums = running_sum(read_x("b.h5"), "+"), *kept;
    start_run(ROWS / 2);
    CHECK(riffle_persist(rf, 1, &sums, &kept) == RIFFLE_CANCELLED);
    for (int run = 0; run < 2; run++) {
        start_run(0);
        OK(riffle_persist(rf, 1, &sums, &kept));
        check_sums(OP(kept, "*", INT(5)), 10, false);
        CHECK(run ? first_row == -1 : first_row >= ROWS / 2);
    }
    check_sums(OP(kept, "*", INT(7)), 14, false);
}

static int read_count(void *user, int64_t first, int64_t rows, void *to) {
    (void)user, (void)first;
    for (int64_t i = 0; i < rows; i++) ((int64_t *)to)[i] = reads;
    return 0;
}

static void test_callbacks_run_again(void) {
    riffle_array layout = {NULL, RIFFLE_INT64, 1, {10}, RIFFLE_HOST};
    for (reads = 1; reads < 3; reads++) {
        start_run(0);
        OK(write_file("read.h5", riffle_wrap_reader(rf, &layout, read_count, NULL, NULL)));
        CHECK(int_of(CALL("sum", read_x("read.h5"))) == 10 * reads);
    }
}

static void test_jobs(void) {
    static const char job[] = "x = open('a.h5')['x'][:]\n"
                              "print(n=sum(x), first=x[:3] + 1, shape=zeros((2, max(x))).shape)";
    char *printed[2];
    for (int run = 0; run < 2; run++) {
        start_run(0);
        riffle_outcome *outcome = riffle_run_text(rf, "job", job, NULL);
        CHECK_THAT(outcome, "%s", riffle_error());
        printed[run] = strdup(outcome ? riffle_outcome_json(outcome) : "");
        riffle_outcome_free(outcome);
        CHECK(first_row == -run);
    }
    CHECK(strstr(printed[0], "499995") && !strcmp(printed[0], printed[1]));
    free(printed[0]);
    free(printed[1]);
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    OK(write_file("a.h5", OP(CALL("arange", INT(ROWS)), "*", INT(5))));
    OK(write_file("b.h5", CALL("arange", INT(ROWS))));
    OK(riffle_set_option(rf, "batch-rows", "5000"));
    OK(riffle_set_option(rf, "overwrite", NULL));
    riffle_set_observer(rf, follow, NULL, NULL);
    test_files();
    test_results_in_memory(false);
    test_results_in_memory(true);
    test_operands_in_memory();
    test_persisted_arrays();
    test_callbacks_run_again();
    test_jobs();
    CHECK(!has_unfinished());
    return finish();
}
