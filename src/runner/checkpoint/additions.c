/* A run may die after it has added to a file, and before it has removed its checkpoint. So the
 * manifest names each addition before it is made, and the file's record tells whether it was. */
#include "runner/checkpoint/state.h"

#include <stdio.h>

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
        additions->at[made++] = additions->at[i];
        char text[PATH_MAX + 100];
        snprintf(text, sizeof text, "the run that was interrupted has added to %.*s already",
                 PATH_MAX, additions->at[i].text);
        c->request->observer.notice(c->request->observer.context, text);
    }
    additions->count = made;
    if (!may_differ) return err->status;
    /* The job now finds other files, so what it has saved no longer fits. */
    for (int kind = RF_RECORD_INPUT; kind < RF_RECORD_KINDS; kind++)
        if (kind != RF_RECORD_OUTPUT && kind != RF_RECORD_ADDITION) c->found.of[kind].count = 0;
    return err->status;
}

bool rf_checkpoint_has_added(const rf_checkpoint *c, const char *path) {
    for (int i = 0; c && i < c->found.of[RF_RECORD_ADDITION].count; i++)
        if (!strcmp(c->found.of[RF_RECORD_ADDITION].at[i].text, path)) return true;
    return false;
}
