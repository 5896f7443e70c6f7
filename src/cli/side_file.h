/* src/cli/side_file.h: a file that an option asks for beside a job's outputs, such as --report's.
 * For rank 0, inside a guard on the arena: failures raise. */
#ifndef RF_CLI_SIDE_FILE_H
#define RF_CLI_SIDE_FILE_H
#include "cli/command.h"
#include "runner/engine/run.h"

/* Before the run: refuses a path that cannot be written, or that holds something that the
 * command line names. The run itself refuses the files that its job names. */
void rf_side_files_check(rf_arena *arena, const rf_command *command);
FILE *rf_side_file_open(rf_arena *arena, rf_side_file file);
/* `cause` is the errno of a write that has failed, or 0. The stream is closed either way. */
void rf_side_file_close(rf_arena *arena, rf_side_file file, FILE *stream, int cause);
#endif
