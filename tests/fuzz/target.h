/* tests/fuzz/target.h: what libFuzzer calls. A target aborts if a contract is broken. */
#ifndef RF_TESTS_FUZZ_TARGET_H
#define RF_TESTS_FUZZ_TARGET_H
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* A target may change its inputs in its own way, or leave that to libFuzzer's. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* For a mutator: puts `piece` in place of the bytes [from, to), and returns the new size. */
static inline size_t replace_bytes(uint8_t *data, size_t size, size_t most, size_t from, size_t to,
                                   const char *piece) {
    size_t length = strlen(piece), rest = size - to;
    if (from + length + rest > most) return LLVMFuzzerMutate(data, size, most);
    memmove(data + from + length, data + to, rest);
    memcpy(data + from, piece, length);
    return from + length + rest;
}
#endif
