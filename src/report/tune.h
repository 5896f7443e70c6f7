/* src/report/tune.h: the table that `riffle tune` prints. */
#ifndef RF_REPORT_TUNE_H
#define RF_REPORT_TUNE_H
#include "runner/tools/autotune.h"

void rf_tune_print(const rf_autotune *autotune, FILE *out);
#endif
