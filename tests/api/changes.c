/* A value is the same whatever else is made, released or computed, and follows its inputs. */
#include "client.h"

#include <dirent.h>
#include <unistd.h>

enum { ROWS = 100000 }; /* too many for a local pass */
static int64_t numbers[ROWS];
static const int64_t total = (int64_t)ROWS * (ROWS - 1) / 2;

#define METHOD0(owner, name) riffle_call_method(rf, owner, name, 0, NULL)
#define KEYWORD(name, value) riffle_keyword(rf, name, value)

/* Setting an option makes the context lower each value again, with only what that one needs. */
static void forget(void) { OK(riffle_set_option(rf, "threads", "2")); }

static void test_what_a_job_would_use_up(void) {
    riffle_value *pairs = CALL("zip", CALL("range", INT(3)), CALL("range", INT(5), INT(9)));
    riffle_value *once = CALL("list", pairs), *again = CALL("list", pairs);
    CHECK(int_of(CALL("len", once)) == 3 && int_of(CALL("len", again)) == 3);
    CHECK(int_of(AT(AT(pairs, INT(2)), INT(1))) == 7);
    REFUSED(!CALL("next", pairs), "list");
    riffle_value *rng = CALL("default_rng", INT(1));
    REFUSED(!CALL("dict", KEYWORD("a", rng)), "generator");
    REFUSED(!CALL("len", riffle_list(rf, RIFFLE_ARGS(rng))), "generator");
}

static void test_an_assignment_reaches_views_alone(void) {
    riffle_value *x = CALL("arange", INT(ROWS)), *none = riffle_none(rf);
    riffle_value *before = riffle_binary(rf, x, "+", INT(0));
    riffle_value *tail = AT(x, riffle_slice(rf, INT(-2), none, none));
    OK(riffle_assign(rf, x, INT(-1), INT(5)));
    riffle_kind kind = RIFFLE_KIND_OTHER;
    OK(riffle_kind_of(rf, riffle_binary(rf, tail, "*=", INT(2)), &kind));
    CHECK(kind == RIFFLE_KIND_NONE);
    forget();
    REFUSED(riffle_assign(rf, x, INT(ROWS), INT(0)), "out of range");
    CHECK(int_of(AT(x, INT(-1))) == 10 && int_of(CALL("sum", before)) == total);
    riffle_release(x);
    CHECK(METHOD(tail, "fill", INT(3)) && int_of(CALL("sum", tail)) == 6);
}

static void test_looking_into_an_output(void) {
    riffle_value *out = riffle_create(rf, "out.h5"), *attrs = riffle_attribute(rf, out, "attrs");
    OK(riffle_assign(rf, out, TEXT("a"), CALL("arange", INT(3))));
    riffle_value *names = METHOD0(out, "keys");
    OK(riffle_assign(rf, out, TEXT("b"), CALL("arange", INT(3))));
    CHECK(int_of(CALL("len", names)) == 1);
    REFUSED(!CALL("len", out), "keys()");
    forget();
    CHECK(int_of(CALL("len", names)) == 1 && int_of(CALL("len", METHOD0(out, "keys"))) == 2);

    OK(riffle_assign(rf, attrs, TEXT("k"), INT(7)));
    CHECK(METHOD(riffle_attribute(rf, AT(out, TEXT("b")), "attrs"), "update", attrs));
    riffle_value *other = riffle_create(rf, "./out.h5");
    REFUSED(!METHOD(riffle_attribute(rf, other, "attrs"), "update", attrs), "change");
    REFUSED(riffle_compute(rf, 2, (riffle_target[]){{.value = out}, {.value = other}}), "twice");
    OK(riffle_compute(rf, 1, &(riffle_target){.value = out}));
    riffle_value *b = AT(riffle_open(rf, "out.h5"), TEXT("b"));
    CHECK(int_of(AT(riffle_attribute(rf, b, "attrs"), TEXT("k"))) == 7);
}

static void test_names_mean_what_they_do_in_a_job(void) {
    CHECK(int_of(CALL("min", INT(3), INT(0))) == 0 && int_of(CALL("np.min", INT(3), INT(0))) == 3);
    riffle_array layout = {.dtype = RIFFLE_INT8};
    riffle_value *x = wrap_integers(numbers, 3);
    OK(riffle_layout_of(rf, METHOD(x, "astype", riffle_constant(rf, "bool")), &layout));
    CHECK(layout.dtype == RIFFLE_BOOL);
    REFUSED(!riffle_constant(rf, "create"), "riffle_call");
}

static void test_a_target_overlaps_an_input(void) {
    static int64_t memory[6];
    riffle_target target = {OP(wrap_integers(memory, 3), "+", INT(1)),
                            {memory + 2, .dtype = RIFFLE_INT64},
                            .capacity = 24};
    REFUSED(riffle_compute(rf, 1, &target), "overlaps");
    target.array.data = memory + 3;
    OK(riffle_compute(rf, 1, &target));
    CHECK(memory[2] == 0 && memory[3] == 1 && memory[5] == 1);
}

static void count_warnings(void *count, const char *text) {
    CHECK_THAT(!strncmp(text, "warning: sample() is to draw 2", 30), "%s", text);
    ++*(int *)count;
}

static void test_a_warning_belongs_to_its_value(void) {
    int warnings = 0;
    riffle_set_observer(rf, NULL, count_warnings, &warnings);
    riffle_value *x = wrap_integers(numbers, 2), *rng = CALL("default_rng", INT(1));
    riffle_value *chosen = METHOD(rng, "sample", INT(2), INT(2), KEYWORD("weights", x));
    CHECK(int_of(CALL("sum", x)) == 1 && warnings == 0);
    CHECK(int_of(CALL("sum", chosen)) == 1 && warnings == 1);
    riffle_set_observer(rf, NULL, NULL, NULL);
}

/* Another context writes it, so that this one learns of it only from the file system. */
static void write_elsewhere(const char *path, const char *value) {
    if (has_mpi) MPI_Barrier(MPI_COMM_WORLD);
    char job[200];
    snprintf(job, sizeof job, "create('%s')['x'] = %s", path, value);
    riffle_context *other = riffle_context_new();
    OK(riffle_set_option(other, "device", "cpu"));
    OK(riffle_set_option(other, "overwrite", "true"));
    OK(riffle_set_option(other, "no-sync", "true"));
    riffle_outcome *outcome = riffle_rank(rf) ? NULL : riffle_run_text(other, "job", job, NULL);
    CHECK_THAT(outcome || riffle_rank(rf), "%s", riffle_error());
    riffle_outcome_free(outcome);
    riffle_context_free(other);
    usleep(20000); /* a file is not trusted in the tick in which it was written */
    if (has_mpi) MPI_Barrier(MPI_COMM_WORLD);
}

static bool has_open_input(void) {
    DIR *folder = opendir("/proc/self/fd");
    bool found = false;
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char path[4096] = "";
        if (readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1) > 0)
            found |= strstr(path, ".h5") != NULL;
    }
    if (folder) closedir(folder);
    return found;
}

static int64_t rows_of(riffle_value *x) {
    riffle_array layout = {0};
    OK(riffle_layout_of(rf, x, &layout));
    return layout.shape[0];
}

static void test_a_glob_gains_files(void) {
    write_elsewhere("part1.h5", "ones(5)");
    riffle_value *x = AT(riffle_open(rf, "part*.h5"), TEXT("x")), *length = CALL("len", x);
    CHECK(int_of(length) == 5 && int_of(CALL("sum", x)) == 5);
    write_elsewhere("part2.h5", "ones(6)");
    CHECK(int_of(length) == 11);
    write_elsewhere("part3.h5", "ones(7)");
    CHECK(int_of(CALL("sum", x)) == 18 && rows_of(x) == 18);
    write_elsewhere("part1.h5", "ones(1)");
    CHECK(rows_of(AT(riffle_open(rf, "part1.h5"), TEXT("x"))) == 1);
    write_elsewhere("part4.h5", "ones(8)");
    CHECK(rows_of(AT(riffle_open(rf, "part*.h5"), TEXT("x"))) == 22);
    OK(riffle_set_option(rf, "limit-rows", "3"));
    CHECK(int_of(length) == 3 && int_of(CALL("sum", x)) == 3);
    OK(riffle_set_option(rf, "limit-rows", NULL));
    CHECK(int_of(CALL("sum", x)) == 22);
}

static void test_a_file_becomes_another_kind(void) {
    static const char *const kinds[] = {"arange(3)",       "['a', 'bcd', 'ef']", "ones((3, 900))",
                                        "['a' * 900] * 3", "record(a=ones(3))",  "arange(3)"};
    write_elsewhere("kind.h5", "1");
    for (int i = 0; i < COUNT(kinds); i++) {
        forget();
        riffle_value *x = AT(riffle_open(rf, "kind.h5"), TEXT("x"));
        write_elsewhere("kind.h5", kinds[i]);
        riffle_value *reversed = AT(x, riffle_slice(rf, riffle_none(rf), riffle_none(rf), INT(-1)));
        CHECK(!has_open_input());
        CHECK(int_of(CALL("len", reversed)) == 3);
        OK(write_file("copy.h5", reversed));
        CHECK(!has_open_input());
    }
}

static long reads_so_far(void) {
    char text[200] = "";
    FILE *file = fopen("/proc/self/io", "r");
    size_t size = file ? fread(text, 1, sizeof text - 1, file) : 0;
    if (file) fclose(file);
    const char *count = size ? strstr(text, "syscr:") : NULL;
    return count ? strtol(count + 6, NULL, 10) : 0;
}

/* To lower the chain again would be to read the file again. */
static void test_mistakes_and_reopening_keep_earlier_work(void) {
    write_elsewhere("kept.h5", "arange(3)");
    forget();
    riffle_value *sum = AT(riffle_open(rf, "kept.h5"), TEXT("x"));
    sum = OP(sum, "+", sum);
    riffle_value *out = riffle_create(rf, "sums.h5");
    REFUSED(riffle_assign(rf, out, TEXT("sum"), riffle_none(rf)), "None"); /* half done */
    OK(riffle_assign(rf, out, TEXT("sum"), sum));
    long reads = reads_so_far();
    for (int i = 0; i < 100; i++) {
        sum = OP(sum, "+", AT(riffle_open(rf, "kept.h5"), TEXT("x")));
        REFUSED(!CALL("summ", sum), "summ");
        REFUSED(riffle_assign(rf, out, TEXT("sum"), sum), "already exists");
        FAILS(!riffle_open(rf, "absent.h5"), RIFFLE_ERROR_IO, "absent.h5");
    }
    CHECK_THAT(reads_so_far() - reads < 50, "%ld reads", reads_so_far() - reads);
    CHECK(int_of(CALL("sum", sum)) == 102 * 3);
}

static bool is_released;

static void note_release(void *unused) {
    (void)unused;
    is_released = true;
}

static void release_all(void *unused, const riffle_progress *progress) {
    (void)unused, (void)progress;
    riffle_release_since(rf, 0);
    CHECK(!is_released);
}

static void *release_and_allocate(void *memory, const riffle_array *layout) {
    (void)layout;
    release_all(NULL, NULL);
    return memory;
}

static riffle_value *watched_sum(void) {
    is_released = false;
    riffle_array array = {numbers, RIFFLE_INT64, 1, {ROWS}, RIFFLE_HOST};
    return CALL("sum", riffle_wrap(rf, &array, note_release, NULL));
}

static void test_callbacks_release_what_is_being_computed(void) {
    int64_t results[2] = {0};
    riffle_value *sum = watched_sum();
    riffle_target targets[] = {{sum, .allocate = release_and_allocate, .user = &results[0]},
                               {sum, .allocate = release_and_allocate, .user = &results[1]}};
    OK(riffle_compute(rf, 2, targets));
    CHECK(results[0] == total && results[1] == total && is_released);

    riffle_set_observer(rf, release_all, NULL, NULL);
    CHECK(int_of(watched_sum()) == total && is_released);
    OK(write_file("released.h5", watched_sum()));
    CHECK(is_released);
    riffle_value *width = OP(watched_sum(), "%", INT(7));
    riffle_value *grid = METHOD(CALL("zeros", INT(0)), "reshape", INT(0), width);
    riffle_set_observer(rf, NULL, NULL, NULL);
    CHECK(int_of(AT(riffle_attribute(rf, grid, "shape"), INT(1))) == total % 7);
}

static int fail_on_the_last_rank(void *unused, int64_t first_row, const riffle_array *rows) {
    (void)unused, (void)first_row, (void)rows;
    return riffle_rank(rf) == riffle_rank_count(rf) - 1 ? 9 : 0;
}

static void *deny_the_last_rank(void *memory, const riffle_array *layout) {
    return fail_on_the_last_rank(NULL, 0, layout) ? NULL : memory;
}

static void test_one_rank_differs(void) {
    static int64_t memory[ROWS];
    OK(riffle_set_option(rf, "batch-rows", "7000"));
    riffle_value *x = CALL("cumsum", wrap_integers(numbers, ROWS)), *last = AT(x, INT(-1));
    FAILS(riffle_compute(rf, 1, &(riffle_target){x, .write = fail_on_the_last_rank}),
          RIFFLE_ERROR_IO, "code 9");
    for (int i = 0; i < 2; i++) {
        riffle_target target = {i ? x : last, .allocate = deny_the_last_rank, .user = memory};
        FAILS(riffle_compute(rf, 1, &target), RIFFLE_ERROR_MEMORY, "no memory");
    }
    for (int taken = 1; has_mpi && taken < 6; taken++) {
        riffle_stream *stream = riffle_stream_open(rf, RIFFLE_HOST, 1, &x);
        riffle_batch batch;
        for (int i = 0; i < taken; i++) OK(riffle_stream_next(stream, &batch));
        if (riffle_rank(rf) > 0) REFUSED(riffle_stream_next(stream, &batch), "closed");
        riffle_stream_close(stream);
    }
    CHECK(int_of(last) == total);
    OK(riffle_set_option(rf, "batch-rows", NULL));
}

static void test_no_rows(void) {
    riffle_value *x = wrap_integers(NULL, 0);
    riffle_target targets[] = {{.value = x}, {CALL("sort", x), .own_rows = true}};
    OK(riffle_compute(rf, 2, targets));
    for (int i = 0; i < 2; i++) {
        CHECK(targets[i].array.ndim == 1 && targets[i].array.shape[0] == 0);
        free(targets[i].array.data);
    }
    riffle_stream *stream = riffle_stream_open(rf, RIFFLE_HOST, 1, &x);
    riffle_batch batch;
    do OK(riffle_stream_next(stream, &batch));
    while (batch.arrays && !batch.rows);
    CHECK(!batch.arrays);
    riffle_stream_close(stream);
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    for (int i = 0; i < ROWS; i++) numbers[i] = i;
    test_what_a_job_would_use_up();
    test_an_assignment_reaches_views_alone();
    test_looking_into_an_output();
    test_names_mean_what_they_do_in_a_job();
    test_a_target_overlaps_an_input();
    test_a_warning_belongs_to_its_value();
    test_a_glob_gains_files();
    test_a_file_becomes_another_kind();
    test_mistakes_and_reopening_keep_earlier_work();
    test_one_rank_differs();
    test_no_rows();
    test_callbacks_release_what_is_being_computed();
    return finish();
}
