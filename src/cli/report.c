#include "cli/report.h"

#include "cli/json.h"
#include "io/join.h"
#include "io/output.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REPORT_VERSION = 1 };

static const char *const stage_names[RF_STAGE_COUNT] = {
    [RF_STAGE_READ] = "read",
    [RF_STAGE_UPLOAD] = "upload",
    [RF_STAGE_COMPILE] = "compile",
    [RF_STAGE_COMPUTE] = "compute",
    [RF_STAGE_COLLECTIVE] = "collective",
    [RF_STAGE_DOWNLOAD] = "download",
    [RF_STAGE_SCRATCH_WRITE] = "scratch_write",
    [RF_STAGE_SCRATCH_READ] = "scratch_read",
    [RF_STAGE_ENCODE] = "encode",
    [RF_STAGE_WRITE] = "write",
};

_Noreturn static void fail_to_write(rf_arena *arena, const char *path, int cause) {
    rf_raise(arena, RF_ERR_IO, (rf_pos){0}, "cannot write the report %s: %s", path,
             strerror(cause));
}

_Noreturn static void refuse(rf_arena *arena, const char *path, const char *what) {
    rf_raise(arena, RF_ERR_JOB, (rf_pos){0}, "--report %s would replace %s", path, what);
}

/* This also protects the files that a job names by itself, and not through a parameter. */
static void refuse_hdf5_file(rf_arena *arena, const char *path) {
    if (rf_is_hdf5_file(path)) refuse(arena, path, "an HDF5 file");
}

void rf_report_check(rf_arena *arena, const rf_command *command) {
    const char *path = command->report_path;
    if (rf_output_same_path(path, command->job_path)) refuse(arena, path, "the job file");
    for (int i = 0; i < command->arguments.count; i++) {
        const char *argument = command->arguments.at[i];
        if (rf_output_same_path(path, strchr(argument, '=') + 1))
            refuse(arena, path, rf_arena_printf(arena, "the file of %s", argument));
    }
    refuse_hdf5_file(arena, path);

    struct stat status;
    rf_error err = {0};
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode)) fail_to_write(arena, path, EISDIR);
        if (access(path, W_OK) != 0) fail_to_write(arena, path, errno);
    } else if (rf_output_check(path, true, &err) != RF_OK) {
        rf_raise(arena, err.status, (rf_pos){0}, "--report: %s", err.text);
    }
}

static void add_seconds(rf_arena *arena, json_object *parent, double seconds) {
    rf_json_add_float(arena, parent, "seconds", round(seconds * 1e6) / 1e6);
}

static void add_rank(rf_arena *arena, json_object *list, int rank, const rf_rank_stats *stats) {
    json_object *entry = rf_json_add_object(arena, list, NULL);
    rf_json_add_integer(arena, entry, "rank", rank);
    rf_json_add_text(arena, entry, "host", stats->host);
    rf_json_add_text(arena, entry, "device", stats->device);
    rf_json_add_integer(arena, entry, "threads", stats->threads);
    rf_json_add_integer(arena, entry, "memory_budget", stats->memory_budget);
    rf_json_add_integer(arena, entry, "peak_resident_bytes", stats->peak_resident_bytes);
    rf_json_add_integer(arena, entry, "peak_device_bytes", stats->peak_device_bytes);
}

static void add_pass_on_rank(rf_arena *arena, json_object *list, int rank,
                             const rf_pass_stats *stats) {
    json_object *entry = rf_json_add_object(arena, list, NULL);
    rf_json_add_integer(arena, entry, "rank", rank);
    rf_json_add_integer(arena, entry, "rows", stats->rows);
    rf_json_add_integer(arena, entry, "rounds", stats->rounds);
    add_seconds(arena, entry, stats->seconds);
    json_object *stages = rf_json_add_object(arena, entry, "stages");
    for (int i = 0; i < RF_STAGE_COUNT; i++) {
        json_object *stage = rf_json_add_object(arena, stages, stage_names[i]);
        rf_json_add_integer(arena, stage, "bytes", stats->stages[i].bytes);
        add_seconds(arena, stage, stats->stages[i].seconds);
    }
}

typedef struct {
    const rf_outcome *outcome;
    double seconds;
} timed_outcome;

static void add_report(rf_arena *arena, json_object *root, const void *context) {
    const timed_outcome *run = context;
    const rf_outcome *outcome = run->outcome;
    rf_json_add_integer(arena, root, "version", REPORT_VERSION);
    rf_json_add_text(arena, root, "backend", outcome->backend);
    rf_json_add_text(arena, root, "collectives", outcome->collectives);
    add_seconds(arena, root, run->seconds);
    json_object *ranks = rf_json_add_array(arena, root, "ranks");
    for (int rank = 0; rank < outcome->rank_count; rank++)
        add_rank(arena, ranks, rank, &outcome->ranks[rank]);
    json_object *passes = rf_json_add_array(arena, root, "passes");
    for (int pass = 0; pass < outcome->pass_count; pass++) {
        json_object *entry = rf_json_add_object(arena, passes, NULL);
        rf_json_add_integer(arena, entry, "pass", pass + 1);
        json_object *list = rf_json_add_array(arena, entry, "ranks");
        for (int rank = 0; rank < outcome->rank_count; rank++)
            add_pass_on_rank(arena, list, rank,
                             &outcome->passes[pass * outcome->rank_count + rank]);
    }
}

void rf_report_write(rf_arena *arena, const char *path, const rf_outcome *outcome, double seconds) {
    refuse_hdf5_file(arena, path); /* the job may have made one since the check */
    const char *text = rf_json_text(arena, true, add_report, &(timed_outcome){outcome, seconds});
    FILE *file = fopen(path, "we");
    if (!file) fail_to_write(arena, path, errno);
    int cause = fprintf(file, "%s\n", text) < 0 ? errno : 0;
    if (fclose(file) != 0) cause = errno;
    if (cause) fail_to_write(arena, path, cause);
}
