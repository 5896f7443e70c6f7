/* src/kernels/cpu/filter_rows.h: compactions that only copy whole rows of columns. Private to this
 * folder. */
#ifndef RF_KERNELS_CPU_FILTER_ROWS_H
#define RF_KERNELS_CPU_FILTER_ROWS_H
#include "kernels/cpu/executable.h"

bool rf_cpu_only_filters_rows(const rf_step *step);
/* Returns how many rows it kept. */
int64_t rf_cpu_filter_rows(const rf_executable *exe, const rf_launch *launch);
#endif
