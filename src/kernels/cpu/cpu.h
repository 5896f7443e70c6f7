/* src/kernels/cpu/cpu.h: the CPU back end. It interprets a program over tiles that fit in cache,
 * with vectorised loops, on the threads of a pool. */
#ifndef RF_KERNELS_CPU_CPU_H
#define RF_KERNELS_CPU_CPU_H
#include "kernels/backend.h"

/* The pool is borrowed. */
rf_status rf_cpu_open(rf_pool *pool, rf_processor *out, rf_error *err);

/* The rest run on the calling thread alone. A mask has a 0 or a 1 in each byte. */
enum { RF_SPARE_PLACES = 16 };
int rf_cpu_count_true(const char *mask, int n);
/* `places` needs RF_SPARE_PLACES beyond the true ones. */
void rf_cpu_list_true(int32_t *places, const char *mask, int n);
/* any |= other */
void rf_cpu_or_masks(char *any, const char *other, int n);
/* A gather by uint32, of rows that are in the cache. */
void rf_cpu_gather_cached_rows(const rf_row_move *move);
#endif
