/* tests/fuzz/target.h: what libFuzzer calls. A target aborts if a contract is broken. */
#ifndef RF_TESTS_FUZZ_TARGET_H
#define RF_TESTS_FUZZ_TARGET_H
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
#endif
