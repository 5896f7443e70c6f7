/* src/cli/script.h: Python scripts, which riffle submit takes as it does jobs. Local; call inside a
 * guard on the arena. */
#ifndef RF_CLI_SCRIPT_H
#define RF_CLI_SCRIPT_H
#include "base/arena.h"

/* Whether its name ends with ".py", and it imports more than a job can. */
bool rf_is_script(const char *path);
/* The full path of the interpreter: `given`, or with NULL that of this program's Python
 * environment, or else python3. Raises unless that can import riffle and compile the script. */
const char *rf_script_interpreter(rf_arena *arena, const char *given, const char *path);
#endif
