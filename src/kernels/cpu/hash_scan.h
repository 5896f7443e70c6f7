/* src/kernels/cpu/hash_scan.h: the two halves of a scan that hashes, as backend.h has them. */
#ifndef RF_KERNELS_CPU_HASH_SCAN_H
#define RF_KERNELS_CPU_HASH_SCAN_H
#include "kernels/cpu/executable.h"

void rf_cpu_hash_total(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state);
void rf_cpu_hash_apply(rf_executable *exe, const rf_launch *launch, const rf_scan_state *state);
#endif
