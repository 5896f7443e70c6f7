#include "api/job.h"

#include "base/setting.h"
#include "io/fs/suggest.h"
#include "report/side_file.h"
#include "runner/comm/share.h"
#include "runner/comm/stop.h"
#include "runner/engine/run.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

int rf_count_texts(const char *const *texts) {
    int count = 0;
    while (texts && texts[count]) count++;
    return count;
}

void rf_announce_trial(const rf_request *request) {
    if (!request->options.limits_rows) return;
    char text[128];
    snprintf(text, sizeof text,
             "this is a trial run, on at most the first %" PRId64
             " rows of each input (--limit-rows)",
             request->options.limit_rows);
    request->observer.notice(request->observer.context, text);
}

/* A text over the limit is cut one byte past it. */
static rf_shared_bytes read_job(rf_arena *arena, const void *argument) {
    const char *path = argument;
    rf_shared_bytes job = {.bytes = rf_arena_alloc(arena, RF_MAX_JOB_BYTES + 2, 1)};
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;
    if (is_stdin || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        rf_stop_choose(RF_STOP_AT_ONCE); /* a terminal or a pipe may never end */
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    if (file) job.size = fread(job.bytes, 1, RF_MAX_JOB_BYTES + 1, file);
    int cause = !file || ferror(file) ? errno : 0;
    if (file && file != stdin) fclose(file);
    rf_stop_choose(RF_STOP_PROMPTLY);
    if (cause)
        rf_raise(arena, RF_BECAUSE(cause == EIO ? RF_ERR_IO : RF_ERR_JOB, rf_cause_of_errno(cause)),
                 (rf_pos){0}, "cannot read the job %s: %s", path,
                 cause == ENOENT ? rf_describe_missing_file(arena, path) : strerror(cause));
    return job;
}

typedef struct {
    const rf_job_source *source;
    const rf_side_file *side_files; /* or NULL */
    rf_request *request;
} filling;

static const char *copy_text(rf_arena *arena, const char *text) {
    return text ? rf_arena_copy(arena, text, strlen(text)) : NULL;
}

static void fill_request(void *argument) {
    const filling *f = argument;
    const rf_job_source *source = f->source;
    rf_request *request = f->request;
    rf_arena *arena = request->arena;
    if (!source->path) RF_RAISE_USAGE(arena, "the job's path or name is NULL");
    int count = rf_count_texts(source->parameters);
    const char **parameters = RF_NEW(arena, const char *, count);
    for (int i = 0; i < count; i++) {
        parameters[i] = copy_text(arena, source->parameters[i]);
        if (parameters[i][0] == '=' || !strchr(parameters[i], '='))
            RF_RAISE_USAGE(arena, "a parameter is name=value, not '%s'", parameters[i]);
    }
    bool is_stdin = !source->text && strcmp(source->path, "-") == 0;
    request->job = (rf_job){.file = is_stdin ? "<stdin>" : copy_text(arena, source->path),
                            .text = copy_text(arena, source->text),
                            .size = source->text ? strlen(source->text) : 0,
                            .arguments = parameters,
                            .argument_count = count};
    request->front_end = rf_job_front_end(&request->job);
    if (!f->side_files) return;
    for (int i = 0; i < RF_SIDE_FILE_COUNT; i++)
        request->side_files[i] =
            (rf_side_file){f->side_files[i].noun, copy_text(arena, f->side_files[i].path)};
    if (request->ranks->rank == 0)
        rf_side_files_check(request, is_stdin ? "/dev/stdin" : source->path);
}

rf_status rf_job_request(riffle_context *context, const rf_job_source *source, bool runs,
                         rf_arena *arena, rf_request *out, rf_error *err) {
    RF_TRY(rf_api_request(context, arena, out, err));
    rf_arena_guard(arena, fill_request, &(filling){source, runs ? context->side_files : NULL, out},
                   err);
    RF_TRY(rf_agree(out->ranks, err));
    rf_announce_trial(out);
    out->script = NULL;
    if (source->text) return RF_OK;
    rf_shared_bytes file;
    RF_TRY(rf_share(out->ranks, arena, read_job, source->path, &file, err));
    out->job.text = file.bytes;
    out->job.size = file.size;
done:
    return err->status;
}
