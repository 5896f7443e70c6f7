/* src/cli/tune.h: the words of --tune, and the table that `riffle tune` prints. */
#ifndef RF_CLI_TUNE_H
#define RF_CLI_TUNE_H
#include "runner/tools/autotune.h"

void rf_tune_print(const rf_autotune *sweep, FILE *out);
#endif
