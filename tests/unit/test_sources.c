/* The sources in memory and behind callbacks, read through their table, and the hash that gives
 * sources their identities. */
#include "check.h"
#include "io/memory/source.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const char *bytes;
    int64_t rows, row_bytes;
    int64_t failing_row; /* or -1 */
    int64_t calls, rows_given;
    atomic_int callers;
    atomic_bool overlapped;
} supplier;

static int supply(void *user, int64_t first, int64_t rows, void *to) {
    supplier *s = user;
    if (++s->callers > 1) s->overlapped = true;
    CHECK(first >= 0 && rows > 0 && first + rows <= s->rows && (uintptr_t)to % 2 == 0);
    memcpy(to, s->bytes + first * s->row_bytes, (size_t)(rows * s->row_bytes));
    s->calls++;
    s->rows_given += rows;
    s->callers--;
    return first <= s->failing_row && s->failing_row < first + rows ? 7 : 0;
}

static int64_t below(int64_t limit) { return (int64_t)(seeded_bits() % (uint64_t)limit); }

static void check_reads(rf_array_source *source, const supplier *s) {
    int64_t size = s->rows * s->row_bytes;
    for (int trial = 0; trial < 60; trial++) {
        int64_t start = below(s->rows), step = trial % 3 ? 1 + below(trial % 2 ? 4 : 3000) : 1;
        int64_t count = 1 + below(rf_ceil_div(s->rows - start, step));
        char *got = malloc((size_t)(count * s->row_bytes));
        rf_error err = {0};
        CHECK(!source->ops->read(source, start, step, count, &(rf_read_target){0, got}, 1, &err));
        for (int64_t i = 0; i < count; i++)
            CHECK(!memcmp(got + i * s->row_bytes, s->bytes + (start + i * step) * s->row_bytes,
                          (size_t)s->row_bytes));
        free(got);

        int64_t first = below(size), bytes = 1 + below(size - first);
        got = malloc((size_t)bytes);
        CHECK(!source->ops->read_bytes(source, (rf_read_target){0, got}, first, bytes, 0, &err));
        CHECK(!memcmp(got, s->bytes + first, (size_t)bytes));
        free(got);
        if (trial % 10 == 0) source->ops->release(source);
    }
    CHECK(!source->ops->identity(source, &(rf_hash128){0}) && !source->ops->reads_files);
}

/* The array starts at an odd address, and ends with its block, so a sanitizer sees any overrun. */
static void check_shape(int64_t rows, int64_t width) {
    supplier s = {.rows = rows, .row_bytes = 2 * width, .failing_row = -1};
    char *block = malloc((size_t)(rows * s.row_bytes + 1));
    for (int64_t i = 0; i <= rows * s.row_bytes; i++) block[i] = (char)seeded_bits();
    s.bytes = block + 1;
    rf_source_shape shape = {"x", RF_I16, 2, {rows, width}};
    const rf_dataset_info *array, *callback, *chunked, *strided;
    rf_error err = {0};
    rf_memory_source_open(&shape, (rf_rows_in_memory){.data = s.bytes}, 0, 1, &array, &err);
    rf_callback_source_open(&shape, supply, &s, 1, &callback, &err);
    rf_callback_source_open(&shape, supply, &s, 7, &chunked, &err);
    /* Reversing all the bytes reverses both axes, and swaps the bytes of each element. */
    int64_t size = rows * s.row_bytes;
    char *reversed = malloc((size_t)size);
    for (int64_t i = 0; i < size; i++) reversed[i] = s.bytes[size - 1 - i];
    rf_strided_elements backwards = {reversed + size - 2, {-s.row_bytes, -2}, true};
    rf_strided_source_open(&shape, &backwards, &strided, &err);
    CHECK_THAT(err.status == RF_OK, "%s", err.text);
    CHECK(array->handle->in_memory->data == s.bytes && !callback->handle->in_memory);
    const rf_dataset_info *all[] = {array, callback, chunked, strided};
    for (int i = 0; i < COUNT(all); i++) {
        check_reads(all[i]->handle, &s);
        rf_memory_source_close(all[i]);
    }
    free(reversed);
    free(block);
}

enum { ROWS = 100000 };
static int16_t numbers[ROWS];

static void *read_every_third(void *context) {
    rf_array_source *source = context;
    int16_t got[100];
    for (int start = 0; start < ROWS - 300; start += 97) {
        source->ops->read(source, start, 3, 100, &(rf_read_target){0, got}, 1, &(rf_error){0});
        CHECK(got[0] == numbers[start] && got[99] == numbers[start + 297]);
    }
    return NULL;
}

static void check_callback(void) {
    for (int i = 0; i < ROWS; i++) numbers[i] = (int16_t)i;
    supplier s = {(const char *)numbers, ROWS, sizeof *numbers, .failing_row = -1};
    const rf_dataset_info *info;
    rf_error err = {0};
    rf_callback_source_open(&(rf_source_shape){"x", RF_I16, 1, {ROWS}}, supply, &s, 1, &info, &err);
    rf_array_source *source = info->handle;
    pthread_t threads[3];
    for (int i = 0; i < COUNT(threads); i++)
        pthread_create(&threads[i], NULL, read_every_third, source);
    for (int i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
    CHECK(!s.overlapped);

    int16_t got[1000];
    rf_read_target target = {0, got};
    s.calls = s.rows_given = 0;
    source->ops->read(source, 0, 10000, 10, &target, 1, &err);
    CHECK(s.rows_given == 10); /* the gaps are wide, and are skipped */
    source->ops->read(source, 0, 2, 1000, &target, 1, &err);
    CHECK(s.calls == 11); /* these are narrow, and one call spans them */

    source->ops->release(source); /* the next computation may find other rows */
    numbers[2] = -5;
    source->ops->read(source, 0, 2, 1000, &target, 1, &err);
    CHECK(err.status == RF_OK && got[1] == -5);

    s.failing_row = 5001;
    CHECK(source->ops->read(source, 5000, 2, 3, &target, 1, &err) == RF_ERR_IO);
    CHECK(!strcmp(err.text, "cannot read rows 5000 to 5004 of x: its callback returned 7"));
    err = (rf_error){0}; /* what a failed call left in the buffer is not served */
    CHECK(source->ops->read_bytes(source, target, 10002, 2, 0, &err) == RF_ERR_IO);
    rf_memory_source_close(info);
}

static void check_refusal(rf_source_shape shape, rf_rows_in_memory rows, const char *phrase) {
    const rf_dataset_info *info;
    rf_error err = {0};
    CHECK(rf_memory_source_open(&shape, rows, 1, 2, &info, &err) == RF_ERR_JOB && !info);
    CHECK_THAT(strstr(err.text, phrase), "%s", err.text);
}

static void check_partitioned(void) {
    rf_source_shape shape = {"x", RF_BOOL, 1, {5}};
    int64_t counts[] = {5, 0};
    const rf_dataset_info *info;
    rf_error err = {0};
    CHECK(!rf_memory_source_open(&shape, (rf_rows_in_memory){.rank_rows = counts}, 1, 2, &info,
                                 &err));
    counts[0] = 4;
    rf_array_source *source = info->handle;
    CHECK(info->has_loose_bools && source->in_memory->rank_rows[0] == 5);
    CHECK(source->ops->read(source, 0, 1, 1, &(rf_read_target){0, numbers}, 1, &err) &&
          strstr(err.text, "partitioned"));
    rf_memory_source_close(info);

    rf_rows_in_memory rows = {.data = numbers};
    check_refusal(shape, (rf_rows_in_memory){numbers, false, counts}, "do not add up");
    check_refusal(shape, (rf_rows_in_memory){numbers, false, (int64_t[]){6, -1}}, "do not add up");
    check_refusal(shape, (rf_rows_in_memory){0}, "NULL");
    check_refusal((rf_source_shape){"x", RF_U8, 0, {0}}, rows, "0 axes");
    check_refusal((rf_source_shape){"x", RF_U8, 2, {1, -1}}, rows, "negative");
    check_refusal((rf_source_shape){"x", RF_F64, 3, {0, 1L << 40, 1L << 20}}, rows, "2^63");
}

/* SipHash's reference vectors, for the key 0, 1, ..., 15 and the inputs 0, 1, ..., size - 1. */
static void check_hash(void) {
    const rf_hash128 key = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
    const struct {
        size_t size;
        rf_hash128 hash;
    } vectors[] = {{0, {0xe6a825ba047f81a3, 0x930255c71472f66d}},
                   {8, {0x61f55862baa9623b, 0xb49714f364e2830f}},
                   {15, {0x11a8b03399e99354, 0xd9c3cf970fec087e}}};
    unsigned char input[16];
    for (int i = 0; i < COUNT(input); i++) input[i] = (unsigned char)i;
    for (int i = 0; i < COUNT(vectors); i++) {
        rf_hash128 hash = rf_hash128_of(key, input, vectors[i].size);
        CHECK(hash.low == vectors[i].hash.low && hash.high == vectors[i].hash.high);
    }
}

int main(void) {
    check_shape(1, 1);
    check_shape(200000, 1);
    check_shape(30000, 2);
    check_shape(30000, 4);
    check_shape(9000, 7);
    check_shape(5, 200001); /* a row is larger than the callback's buffer would be */
    check_callback();
    check_partitioned();
    check_hash();
    return verdict();
}
