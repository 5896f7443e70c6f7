/* src/report/side_file.h: a file that an option asks for beside a job's outputs, such as
 * --report's. For rank 0, inside a guard on the arena: failures raise. */
#ifndef RF_REPORT_SIDE_FILE_H
#define RF_REPORT_SIDE_FILE_H
#include "runner/request.h"

/* Before the run: refuses a path that cannot be written, or that holds something that the
 * job's path or parameters name. The run itself refuses the files that its job names. */
void rf_side_files_check(const rf_request *request, const char *job_path);
FILE *rf_side_file_open(rf_arena *arena, rf_side_file file);
/* `cause` is the errno of a write that has failed, or 0. The stream is closed either way. */
void rf_side_file_close(rf_arena *arena, rf_side_file file, FILE *stream, int cause);
#endif
