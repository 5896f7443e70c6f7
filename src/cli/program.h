/* src/cli/program.h: the riffle program, for main() and for the Python package's command. */
#ifndef RF_CLI_PROGRAM_H
#define RF_CLI_PROGRAM_H

/* Takes over the process's signals, and returns the exit code. Both lists end with NULL. `launch`
 * has the words that start the program again, as a batch script must; NULL stands for this
 * executable. */
int rf_program_run(const char *const *launch, char *const *arguments);
#endif
