#include "report/side_file.h"

#include "io/fs/output_path.h"
#include "io/multifile/metadata.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

_Noreturn static void fail_to_write(rf_arena *arena, rf_side_file file, int cause) {
    RF_RAISE_IO(arena, "cannot write the %s %s: %s", file.noun, file.path, strerror(cause));
}

_Noreturn static void refuse(rf_arena *arena, rf_side_file file, const char *what) {
    rf_raise(arena, RF_ERR_JOB, (rf_pos){0}, "--%s %s would replace %s", file.noun, file.path,
             what);
}

/* It is likely to be the data of some other job. */
static void refuse_data_file(rf_arena *arena, rf_side_file file) {
    const char *kind = rf_data_file_kind(file.path);
    if (kind) refuse(arena, file, kind);
}

static void check(rf_arena *arena, rf_side_file file, const rf_job *job, const char *job_path) {
    const char *path = file.path;
    if (!path) return;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if ((!exists || S_ISREG(status.st_mode)) && rf_output_same_path(path, job_path))
        refuse(arena, file, "the job file");
    for (int i = 0; i < job->argument_count; i++) {
        const char *argument = job->arguments[i];
        const char *value = strchr(argument, '=') + 1;
        if (rf_output_same_path(path, value) ||
            (*value == '@' && rf_output_same_path(path, value + 1)))
            refuse(arena, file, rf_arena_printf(arena, "the file of %s", argument));
    }
    refuse_data_file(arena, file);

    rf_error err = {0};
    if (exists) {
        if (S_ISDIR(status.st_mode)) fail_to_write(arena, file, EISDIR);
        if (access(path, W_OK) != 0) fail_to_write(arena, file, errno);
    } else if (rf_output_check(path, true, &err) != RF_OK) {
        rf_raise(arena, err.status, (rf_pos){0}, "--%s: %s", file.noun, err.text);
    }
}

void rf_side_files_check(const rf_request *request, const char *job_path) {
    rf_arena *arena = request->arena;
    rf_side_file report = request->side_files[RF_REPORT_FILE],
                 trace = request->side_files[RF_TRACE_FILE];
    check(arena, report, &request->job, job_path);
    check(arena, trace, &request->job, job_path);
    if (report.path && trace.path && rf_output_same_path(report.path, trace.path))
        refuse(arena, trace, "the report");
}

FILE *rf_side_file_open(rf_arena *arena, rf_side_file file) {
    refuse_data_file(arena, file); /* the job may have made one since the check */
    FILE *stream = fopen(file.path, "we");
    if (!stream) fail_to_write(arena, file, errno);
    return stream;
}

void rf_side_file_close(rf_arena *arena, rf_side_file file, FILE *stream, int cause) {
    if (fclose(stream) != 0 && !cause) cause = errno;
    if (cause) fail_to_write(arena, file, cause);
}
