/* src/cli/spawn.h: runs another program, which is found on the PATH, and waits for it. Local. */
#ifndef RF_CLI_SPAWN_H
#define RF_CLI_SPAWN_H
#include <stdio.h>

/* `words` end with NULL. `output` takes standard error too, and NULL leaves a stream as it is.
 * Returns errno, or 0 and the wait status. */
int rf_spawn(const char *const *words, FILE *input, FILE *output, int *status);
#endif
