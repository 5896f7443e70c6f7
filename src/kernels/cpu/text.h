/* src/kernels/cpu/text.h: the step that works on each string. Private to this folder. */
#ifndef RF_KERNELS_CPU_TEXT_H
#define RF_KERNELS_CPU_TEXT_H
#include "kernels/cpu/executable.h"

void rf_cpu_text(rf_executable *exe, const rf_launch *launch);
#endif
