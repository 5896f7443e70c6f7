/* Whether a checkpoint is of this job, these parameters and these inputs. */
#include "runner/checkpoint/state.h"

#include <inttypes.h>

RF_PRINTF(3, 4)
static rf_status refuse(const rf_checkpoint *c, rf_error *err, const char *fmt, ...) {
    char change[1200];
    va_list args;
    va_start(args, fmt);
    vsnprintf(change, sizeof change, fmt, args);
    va_end(args);
    return rf_fail(err, RF_ERR_JOB,
                   "cannot resume from the checkpoint %s: %s. Undo that, or remove the checkpoint "
                   "to start afresh",
                   c->path, change);
}

static rf_status check_job(const rf_checkpoint *c, rf_error *err) {
    const rf_job *job = &c->request->job;
    const rf_record *saved = c->found.of[RF_RECORD_JOB].at;
    size_t same = 0, line = 1;
    for (; same < RF_MIN(job->size, saved->size) && job->text[same] == saved->text[same]; same++)
        line += job->text[same] == '\n';
    if (same == job->size && same == saved->size) return RF_OK;
    return refuse(c, err, "the job %s has changed, on line %zu", job->file, line);
}

static bool share_name(const char *a, const char *b) {
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

static rf_status check_parameters(const rf_checkpoint *c, rf_error *err) {
    const rf_job *job = &c->request->job;
    const rf_records *saved = &c->found.of[RF_RECORD_PARAMETER];
    for (int i = 0; i < saved->count; i++) {
        const char *then = saved->at[i].text, *now = NULL;
        for (int k = 0; k < job->argument_count; k++)
            if (share_name(then, job->arguments[k])) now = job->arguments[k];
        if (!now) return refuse(c, err, "the parameter %s is no longer given", then);
        if (strcmp(then, now) != 0)
            return refuse(c, err, "the parameter %s has become %s", then, now);
    }
    for (int k = 0; k < job->argument_count; k++) {
        int i = 0;
        while (i < saved->count && !share_name(job->arguments[k], saved->at[i].text)) i++;
        if (i == saved->count) return refuse(c, err, "the parameter %s is new", job->arguments[k]);
    }
    return RF_OK;
}

static int64_t row_limit(const rf_checkpoint *c) {
    return c->request->options.limits_rows ? c->request->options.limit_rows : -1;
}

rf_status rf_identity_check(const rf_checkpoint *c, rf_error *err) {
    int64_t limit = c->found.of[RF_RECORD_SETTINGS].at->n[0];
    if (check_job(c, err) != RF_OK || check_parameters(c, err) != RF_OK || limit == row_limit(c))
        return err->status;
    return limit < 0 ? refuse(c, err, "--limit-rows is new")
                     : refuse(c, err, "--limit-rows was %" PRId64, limit);
}

void rf_identity_record(const rf_checkpoint *c) {
    const rf_job *job = &c->request->job;
    const rf_records *outputs = &c->found.of[RF_RECORD_OUTPUT];
    FILE *out = c->history.stream;
    rf_manifest_begin(out, RF_MANIFEST_FORMAT);
    rf_manifest_put(out, RF_RECORD_RELEASE, (rf_record){.text = RF_VERSION});
    rf_manifest_put(out, RF_RECORD_JOB, (rf_record){.text = job->text, .size = job->size});
    for (int i = 0; i < job->argument_count; i++)
        rf_manifest_put(out, RF_RECORD_PARAMETER, (rf_record){.text = job->arguments[i]});
    rf_manifest_put(
        out, RF_RECORD_SETTINGS,
        (rf_record){.n = {row_limit(c), c->graph->broadcast_threshold, c->graph->ranks}});
    rf_manifest_put(out, RF_RECORD_LOWERING, (rf_record){.n = {rf_graph_edition(c->graph)}});
    for (int i = 0; i < outputs->count; i++) rf_manifest_put(out, RF_RECORD_OUTPUT, outputs->at[i]);
    const rf_records *additions = &c->found.of[RF_RECORD_ADDITION];
    for (int i = 0; i < additions->count; i++)
        rf_manifest_put(out, RF_RECORD_ADDITION, additions->at[i]);
}

/* Names the difference between the files met by now, and the first `count` that were saved. */
static rf_status blame_list(const rf_checkpoint *c, const rf_stamps *stamps, int count,
                            rf_error *err) {
    const rf_record *saved = c->found.of[RF_RECORD_INPUT].at;
    int same = 0;
    while (same < RF_MIN(count, stamps->files.count) &&
           !strcmp(saved[same].text, stamps->files.at[same].path))
        same++;
    if (same == count && same == stamps->files.count)
        return refuse(c, err, "its inputs are joined in another order");
    if (same < stamps->files.count) {
        const char *path = stamps->files.at[same].path;
        int later = same;
        while (later < count && strcmp(saved[later].text, path) != 0) later++;
        if (later == count) return refuse(c, err, "the input %s is new", path);
    }
    return refuse(c, err, "the input %s is gone from its place among the inputs", saved[same].text);
}

static rf_status check_inputs(const rf_checkpoint *c, const rf_stamps *stamps,
                              const rf_record *plan, rf_error *err) {
    const rf_record *then = &c->found.of[RF_RECORD_PLAN].at[c->plan_number];
    const rf_records *inputs = &c->found.of[RF_RECORD_INPUT];
    if (then->n[1] < 0 || then->n[1] > inputs->count) return rf_checkpoint_misfit(c, err);
    for (int i = c->input_count; i < RF_MIN(stamps->files.count, then->n[1]); i++) {
        const rf_stamp *now = &stamps->files.at[i];
        const rf_record *saved = &inputs->at[i];
        if (strcmp(now->path, saved->text) != 0) return blame_list(c, stamps, (int)then->n[1], err);
        if ((int64_t)now->size != saved->n[0] || (int64_t)now->modified != saved->n[1])
            return refuse(c, err, "the input %s has changed", now->path);
    }
    if (plan->n[1] != then->n[1] || plan->n[2] != then->n[2])
        return blame_list(c, stamps, (int)then->n[1], err);
    return RF_OK;
}

rf_status rf_identity_add_plan(rf_checkpoint *c, const rf_catalog *catalog, rf_error *err) {
    static rf_stamps none;
    const rf_stamps *stamps = catalog->metadata ? rf_metadata_stamps(catalog->metadata) : &none;
    rf_record plan = {
        .n = {(int64_t)c->plain.fingerprint, stamps->files.count, (int64_t)catalog->order}};
    if (c->plan_number < c->found.of[RF_RECORD_PLAN].count) check_inputs(c, stamps, &plan, err);
    for (; c->input_count < stamps->files.count; c->input_count++) {
        const rf_stamp *stamp = &stamps->files.at[c->input_count];
        if (err->status == RF_OK) rf_additions_check_input(c, stamp, err);
        rf_manifest_put(c->history.stream, RF_RECORD_INPUT,
                        (rf_record){.n = {(int64_t)stamp->size, (int64_t)stamp->modified},
                                    .text = stamp->path});
    }
    rf_manifest_put(c->history.stream, RF_RECORD_PLAN, plan);
    return err->status;
}
