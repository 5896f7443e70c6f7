#include "cli/launch.h"

#include "io/fs/suggest.h"
#include "runner/comm/signals.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    rf_arena *arena;
    const char *path; /* of the job */
    char *bytes;      /* `size` of them, and a NUL */
    size_t size;
    char **variables;
} parcel;

static void make_room(void *context) {
    parcel *shared = context;
    shared->bytes = rf_arena_alloc(shared->arena, shared->size + 1, 1);
}

/* Rank 0 fills the parcel with `pack`, and the others get a copy. */
static rf_status share(const rf_ranks *ranks, void (*pack)(void *), parcel *shared, rf_error *err) {
    if (ranks->rank == 0) rf_arena_guard(shared->arena, pack, shared, err);
    rf_ranks_broadcast(ranks, 0, &shared->size, sizeof shared->size);
    if (ranks->rank != 0) rf_arena_guard(shared->arena, make_room, shared, err);
    if (rf_agree(ranks, err) == RF_OK) rf_ranks_broadcast(ranks, 0, shared->bytes, shared->size);
    return err->status;
}

static bool is_ours(const char *variable) {
    return strncmp(variable, "RIFFLE_", strlen("RIFFLE_")) == 0;
}

static void pack_variables(void *context) {
    parcel *shared = context;
    for (char **variable = environ; *variable; variable++)
        if (is_ours(*variable)) shared->size += strlen(*variable) + 1;
    make_room(shared);
    char *next = shared->bytes;
    for (char **variable = environ; *variable; variable++)
        if (is_ours(*variable)) next = stpcpy(next, *variable) + 1;
}

static void unpack_variables(void *context) {
    parcel *shared = context;
    RF_LIST(char *) variables = {0};
    for (char *next = shared->bytes; *next; next += strlen(next) + 1)
        RF_PUSH(shared->arena, variables, next);
    RF_PUSH(shared->arena, variables, NULL);
    shared->variables = variables.at;
}

rf_status rf_share_variables(const rf_ranks *ranks, rf_arena *arena, char ***variables,
                             rf_error *err) {
    parcel shared = {.arena = arena};
    if (share(ranks, pack_variables, &shared, err) != RF_OK) return err->status;
    rf_arena_guard(arena, unpack_variables, &shared, err);
    *variables = shared.variables;
    return rf_agree(ranks, err);
}

static void read_job(void *context) {
    parcel *shared = context;
    shared->bytes = rf_arena_alloc(shared->arena, RF_MAX_JOB_BYTES + 2, 1);
    bool is_stdin = strcmp(shared->path, "-") == 0;
    struct stat status;
    if (is_stdin || (stat(shared->path, &status) == 0 && !S_ISREG(status.st_mode)))
        rf_stop_choose(RF_STOP_AT_ONCE); /* a terminal or a pipe may never end */
    FILE *file = is_stdin ? stdin : fopen(shared->path, "re");
    if (file) shared->size = fread(shared->bytes, 1, RF_MAX_JOB_BYTES + 1, file);
    int cause = !file || ferror(file) ? errno : 0;
    if (file && file != stdin) fclose(file);
    rf_stop_choose(RF_STOP_PROMPTLY);
    if (cause)
        rf_raise(shared->arena, cause == EIO ? RF_ERR_IO : RF_ERR_JOB, (rf_pos){0},
                 "cannot read the job %s: %s", shared->path,
                 cause == ENOENT ? rf_describe_missing_file(shared->arena, shared->path)
                                 : strerror(cause));
}

rf_status rf_share_job(const rf_ranks *ranks, rf_arena *arena, const char *path, rf_job *job,
                       rf_error *err) {
    parcel shared = {.arena = arena, .path = path};
    share(ranks, read_job, &shared, err);
    job->file = strcmp(path, "-") == 0 ? "<stdin>" : path;
    job->text = shared.bytes;
    job->size = shared.size;
    return err->status;
}
