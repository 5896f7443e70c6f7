/* src/kernels/cpu/cpu.h: the CPU back end. It interprets a program over tiles that fit in cache,
 * with vectorised loops, on the threads of a pool. */
#ifndef RF_KERNELS_CPU_CPU_H
#define RF_KERNELS_CPU_CPU_H
#include "kernels/backend.h"

/* The pool is borrowed. */
rf_status rf_cpu_open(rf_pool *pool, rf_processor *out, rf_error *err);
#endif
