/* A run may die after it has added to a file, and before it has removed its checkpoint. So the
 * manifest names each addition before it is made, and the file's record tells whether it was. */
#include "runner/checkpoint/state.h"

#include <stdio.h>
#include <stdlib.h>

void rf_additions_announce(const rf_checkpoint *c, FILE *out) {
    const rf_effects *effects = c->context.outputs->effects;
    for (int i = 0; i < effects->files.count; i++) {
        const rf_output_file *file = &effects->files.at[i];
        if (file->adds)
            rf_manifest_put(out, RF_RECORD_ADDITION,
                            (rf_record){.n = {file->addition}, .text = file->path});
    }
}

/* Collective, and agrees. The job's own catalog must meet its files in the job's order. */
static bool was_made(const rf_checkpoint *c, const rf_record *addition, bool *may_differ,
                     rf_error *err) {
    const rf_job *job = &c->request->job;
    rf_catalog catalog = {0};
    rf_job_host host = rf_catalog_host(&catalog, c->ranks, &c->request->options);
    rf_earlier_output found = {0};
    int number = (int)(addition->n[0] & INT32_MAX);
    bool is_made =
        host.open_output(&catalog, addition->text, &found, err) == RF_OK &&
        rf_catalog_has_record(&catalog, found.file, "riffle_job", number, job->text, err);
    for (int i = 0; is_made && i < job->argument_count; i++)
        is_made = rf_catalog_has_record(&catalog, found.file, "riffle_parameters", number,
                                        job->arguments[i], err);
    rf_catalog_close(&catalog);
    *may_differ |= is_made || found.version; /* a store gets its chunks before they count */
    return rf_agree(c->ranks, err) == RF_OK && is_made;
}

rf_status rf_additions_look_up(rf_checkpoint *c, rf_error *err) {
    rf_records *additions = &c->found.of[RF_RECORD_ADDITION];
    int made = 0;
    bool may_differ = false;
    for (int i = 0; i < additions->count && err->status == RF_OK; i++) {
        if (!was_made(c, &additions->at[i], &may_differ, err)) continue;
        rf_record addition = additions->at[i];
        additions->at[i] = additions->at[made];
        additions->at[made++] = addition;
        char text[PATH_MAX + 100];
        snprintf(text, sizeof text, "the run that was interrupted has added to %.*s already",
                 PATH_MAX, addition.text);
        c->request->observer.notice(c->request->observer.context, text);
    }
    c->announced = *additions;
    additions->count = made;
    if (made) c->added_from = c->found.of[RF_RECORD_INPUT];
    if (!may_differ) return err->status;
    /* The job now finds other files, so what it has saved no longer fits. */
    for (int kind = RF_RECORD_INPUT; kind < RF_RECORD_KINDS; kind++)
        if (kind != RF_RECORD_OUTPUT && kind != RF_RECORD_ADDITION) c->found.of[kind].count = 0;
    return err->status;
}

/* The output itself, a file in it, or one of its shards. */
static bool is_part_of(const char *path, const char *output) {
    char part[PATH_MAX], whole[PATH_MAX];
    if (!realpath(path, part) || !realpath(output, whole)) return false;
    const char *ending = strrchr(strrchr(whole, '/') + 1, '.');
    size_t all = strlen(whole), stem = ending ? (size_t)(ending - whole) : all;
    return (!strncmp(part, whole, all) && (!part[all] || part[all] == '/')) ||
           (!strncmp(part, whole, stem) && part[stem] == '.' && strstr(part + stem, "-of-"));
}

rf_status rf_additions_check_input(const rf_checkpoint *c, const rf_stamp *input, rf_error *err) {
    if (!c->found.of[RF_RECORD_ADDITION].count) return RF_OK;
    for (int i = 0; i < c->announced.count; i++)
        if (is_part_of(input->path, c->announced.at[i].text)) return RF_OK;
    for (int i = 0; i < c->added_from.count; i++) { /* it is most likely in its old place */
        const rf_record *then = &c->added_from.at[(c->input_count + i) % c->added_from.count];
        if (then->n[0] == (int64_t)input->size && then->n[1] == (int64_t)input->modified &&
            !strcmp(then->text, input->path))
            return RF_OK;
    }
    return rf_fail(
        err, RF_ERR_JOB,
        "cannot resume from the checkpoint %s: its run has added to %s, and the input %s "
        "is new or has changed. Remove the checkpoint to add that too",
        c->path, c->announced.at->text, input->path);
}

bool rf_checkpoint_has_added(const rf_checkpoint *c, const char *path) {
    for (int i = 0; c && i < c->found.of[RF_RECORD_ADDITION].count; i++)
        if (!strcmp(c->found.of[RF_RECORD_ADDITION].at[i].text, path)) return true;
    return false;
}
