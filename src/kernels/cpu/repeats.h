/* src/kernels/cpu/repeats.h: searches for consecutive integers, whose answers come in runs. That is
 * how the values of a ragged array find their rows, and what those rows have for them. */
#ifndef RF_KERNELS_CPU_REPEATS_H
#define RF_KERNELS_CPU_REPEATS_H
#include "kernels/backend.h"
#include "kernels/math/isa.h"

/* Searches of the int64 table `ends` for first, first + 1..., into a tile's register. */
typedef struct {
    rf_span ends;
    int64_t first, guess; /* at the first answer; any will do */
    int n, room;          /* the register has room for so many elements */
} rf_consecutive;

/* Each returns the last answer. */
typedef struct {
    int64_t (*search)(int64_t *out, rf_consecutive r);
    /* Looks each answer up in a table, by its size class. */
    int64_t (*look_up[4])(void *out, rf_span table, rf_consecutive r);
    /* Whether what is looked up in an int64 table is the very number that was sought. */
    int64_t (*match)(uint8_t *out, rf_span table, rf_consecutive r);
} rf_repeat_loops;
RF_ISA_DECLARE(rf_repeat_loops, rf_repeat_loops_for);
#endif
