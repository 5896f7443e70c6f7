/* src/cli/tune.h: the words of --tune, and the table that `riffle tune` prints. */
#ifndef RF_CLI_TUNE_H
#define RF_CLI_TUNE_H
#include "runner/tools/autotune.h"

/* settings: key "=" value {"," key "=" value}. Later ones win. `source` is what the user called the
 * option. Call inside a guard on the arena: a mistake raises RF_ERR_JOB. */
void rf_tune_parse(rf_arena *arena, const char *source, const char *settings, rf_knobs *knobs);
void rf_tune_print(const rf_autotune *sweep, FILE *out);
#endif
