/* src/kernels/math/loops.h: the tables of loops behind rf_op_loop, one for each instruction set. */
#ifndef RF_KERNELS_MATH_LOOPS_H
#define RF_KERNELS_MATH_LOOPS_H
#include "kernels/math/isa.h"
#include "kernels/math/op.h"

typedef struct {
    rf_loop *op[RF_OP_COUNT][RF_DTYPE_COUNT];      /* NULL where the type is not taken */
    rf_loop *cast[RF_DTYPE_COUNT][RF_DTYPE_COUNT]; /* from, to */
} rf_loop_table;

RF_ISA_DECLARE(rf_loop_table, rf_loops);
#endif
