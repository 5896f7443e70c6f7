/* Scratch space keeps its bytes across the stripes of its files. */
#include "check.h"
#include "io/fs/scratch.h"

#include <string.h>

enum { FIRST = (62 << 20) + 5, BYTES = 10 << 20, PART = BYTES / 8 };

static char given[BYTES], found[BYTES];

static void check_on(int threads) {
    rf_error err = {0};
    rf_scratch *scratch = rf_scratch_open(".", threads, &err);
    for (int at = 0; at < BYTES && rf_scratch_extend(scratch, FIRST + at + PART, &err) == RF_OK;
         at += PART)
        rf_scratch_write(scratch, FIRST + at, given + at, PART, &err);
    rf_scratch_discard(scratch, FIRST + PART, 5 * PART);
    rf_scratch_read(scratch, FIRST, found, BYTES, &err);
    CHECK_THAT(err.status == RF_OK, "%s", err.text);
    CHECK(!memcmp(found, given, PART));
    CHECK(!memcmp(found + 6 * PART, given + 6 * PART, 2 * PART));
    rf_scratch_close(scratch, NULL);
}

int main(void) {
    for (int i = 0; i < BYTES; i++) given[i] = (char)(i % 251);
    check_on(1);
    check_on(3);
    return verdict();
}
