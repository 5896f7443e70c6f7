/* 10,000 computations on one context, with failures and cancellations among them. After a warm-up
 * the heap, the mappings, the open files and the threads must not grow. Under the sanitizers,
 * nothing may be left at the end either. */
#include "client.h"

#include <dirent.h>
#include <malloc.h>

enum { ROWS = 70000, KINDS = 10 };
static int64_t numbers[ROWS];

typedef struct {
    int64_t heap, mappings, files, threads;
} holdings;

static int64_t entries_in(const char *path) {
    DIR *folder = opendir(path);
    int64_t count = 0;
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count;
}

static holdings measure(void) {
    struct mallinfo2 heap = mallinfo2();
    holdings held = {(int64_t)(heap.uordblks + heap.hblkhd), 0, entries_in("/proc/self/fd"),
                     entries_in("/proc/self/task")};
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; maps && (c = getc(maps)) != EOF;) held.mappings += c == '\n';
    if (maps) fclose(maps);
    return held;
}

static void cancel(void *unused, const riffle_progress *progress) {
    (void)unused, (void)progress;
    riffle_cancel(rf);
}

/* Each has constants of its own, so no two are the same computation. */
static void compute(int64_t i) {
    riffle_value *few = OP(wrap_integers(numbers, 100), "+", INT(i));
    riffle_value *many = OP(wrap_integers(numbers, ROWS), "+", INT(i));
    riffle_target target = {.value = CALL("cumsum", AT(few, OP(few, ">=", INT(i + 50))))};
    riffle_batch batch;
    switch (i % KINDS) {
    case 0: REFUSED(!CALL("summ", few), "summ"); break;
    case 1:
        target.value = AT(few, OP(few, "+", INT(100)));
        CHECK(riffle_compute(rf, 1, &target) == RIFFLE_ERROR_DATA);
        break;
    case 2:
        riffle_set_observer(rf, cancel, NULL, NULL);
        CHECK(write_file("cancelled.h5", many) == RIFFLE_CANCELLED);
        riffle_set_observer(rf, NULL, NULL, NULL);
        break;
    case 3: OK(write_file("out.h5", few)); break;
    case 4: CHECK(int_of(CALL("min", AT(riffle_open(rf, "out.h5"), TEXT("x")))) == i - 1); break;
    case 5: {
        riffle_stream *stream = riffle_stream_open(rf, RIFFLE_HOST, 1, &many);
        OK(riffle_stream_next(stream, &batch));
        CHECK(batch.rows && *(int64_t *)batch.arrays->data == i + batch.first_row);
        riffle_stream_close(stream);
        break;
    }
    case 6: CHECK(int_of(AT(CALL("sort", riffle_unary(rf, "-", few)), INT(0))) == -i - 99); break;
    case 7: { /* a value that planning needs */
        riffle_value *n = OP(CALL("max", few), "-", INT(i));
        CHECK(int_of(CALL("sum", CALL("ones", riffle_tuple(rf, RIFFLE_ARGS(INT(2), n))))) == 198);
        break;
    }
    case 8: {
        riffle_outcome *outcome =
            riffle_run_text(rf, "job.rf", i / KINDS % 2 ? "print(n=1)" : "(", NULL);
        CHECK(!outcome == !(i / KINDS % 2));
        riffle_outcome_free(outcome);
        break;
    }
    default:
        OK(riffle_compute(rf, 1, &target));
        CHECK(target.array.shape[0] == 50 && *(int64_t *)target.array.data == i + 50);
        free(target.array.data);
    }
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    OK(riffle_set_option(rf, "batch-rows", "8192"));
    for (int i = 0; i < ROWS; i++) numbers[i] = i;
    /* On a GPU that other tests share, each launch waits for its turn. */
    int64_t computations = has_argument(argv, "cuda") ? 1000 : 10000;
    holdings warm = {0};
    for (int64_t i = 0; i < computations && !failure_count; i++) {
        if (i == computations / 2) warm = measure();
        uint64_t mark = riffle_mark(rf);
        compute(i);
        riffle_release_since(rf, mark);
    }
    holdings end = measure();
    CHECK_THAT(end.heap <= warm.heap + (256 << 10), "the heap grew by %ld bytes",
               (long)(end.heap - warm.heap));
    CHECK_THAT(end.mappings <= warm.mappings + 50, "%ld more mappings",
               (long)(end.mappings - warm.mappings));
    CHECK(end.files == warm.files && end.threads == warm.threads);
    return finish();
}
