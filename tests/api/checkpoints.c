/* A computation has no text, so its checkpoint knows it by its graph and its outputs. */
#include "client.h"

#include <sys/stat.h>

enum { ROWS = 100000 };

static int64_t first_row, stop_at;
static int notices;

static void follow(void *user, const riffle_progress *progress) {
    (void)user;
    if (first_row < 0) first_row = progress->rows_done;
    if (stop_at && progress->rows_done >= stop_at) riffle_cancel(rf);
}

static void count_notice(void *user, const char *text) {
    (void)user;
    CHECK_THAT(strstr(text, "resuming from saved"), "%s", text);
    notices++;
}

static riffle_value *read_x(const char *path) { return AT(riffle_open(rf, path), TEXT("x")); }

static riffle_value *running_sum(const char *symbol, const char *left, const char *right) {
    riffle_value *all = riffle_slice(rf, riffle_none(rf), riffle_none(rf), riffle_none(rf));
    return CALL("cumsum", OP(AT(read_x(left), all), symbol, AT(read_x(right), all)));
}

static bool has_checkpoint(void) { return stat("saved/riffle.manifest", &(struct stat){0}) == 0; }

static int read_zeros(void *user, int64_t first, int64_t rows, void *to) {
    (void)user, (void)first;
    memset(to, 0, (size_t)rows * sizeof(int64_t));
    return 0;
}

static void test_sources_that_cannot_be_checked(void) {
    static int64_t data[10];
    riffle_array layout = {NULL, RIFFLE_INT64, 1, {10}, RIFFLE_HOST};
    const char *phrase = "nothing would show that its rows had changed";
    REFUSED(write_file("out.h5", wrap_integers(data, 10)), phrase);
    REFUSED(write_file("out.h5", riffle_wrap_reader(rf, &layout, read_zeros, NULL, NULL)), phrase);
    CHECK(!has_checkpoint());
}

static void test_only_the_same_computation_resumes(void) {
    stop_at = ROWS / 2;
    CHECK(write_file("out.h5", running_sum("-", "a.h5", "b.h5")) == RIFFLE_CANCELLED);
    stop_at = 0;
    const char *phrase = "it is of another computation";
    REFUSED(write_file("out.h5", running_sum("+", "a.h5", "b.h5")), phrase);
    REFUSED(write_file("other.h5", running_sum("-", "a.h5", "b.h5")), phrase);
    REFUSED(write_file("out.h5", running_sum("-", "b.h5", "a.h5")), "cannot resume");
    REFUSED(!riffle_run_text(rf, "job", "print(n=1)", NULL), phrase);
    CHECK(has_checkpoint() && !notices);

    first_row = -1;
    OK(write_file("out.h5", running_sum("-", "a.h5", "b.h5")));
    CHECK(first_row >= ROWS / 2 && notices == 1 && !has_checkpoint());
    riffle_value *row = CALL("arange", INT(ROWS));
    riffle_value *wanted = OP(OP(row, "*", OP(row, "+", INT(1))), "*", INT(2));
    CHECK(int_of(CALL("count_nonzero", OP(wanted, "==", read_x("out.h5")))) == ROWS);
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    OK(write_file("a.h5", OP(CALL("arange", INT(ROWS)), "*", INT(5))));
    OK(write_file("b.h5", CALL("arange", INT(ROWS))));
    OK(riffle_set_option(rf, "batch-rows", "5000"));
    OK(riffle_set_option(rf, "checkpoint", "saved"));
    riffle_set_observer(rf, follow, count_notice, NULL);
    test_sources_that_cannot_be_checked();
    test_only_the_same_computation_resumes();
    return finish();
}
