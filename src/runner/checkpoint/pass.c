/* Saves and restores a pass between two rounds. Its state is then the same on all ranks, or can be
 * merged: the rows so far, the carries of scans, the cells of reductions, and the band of chunks
 * that each dataset is in the middle of. What is read ahead is read again. */
#include "kernels/scan_layout.h"
#include "runner/checkpoint/cells.h"
#include "runner/sink/sink.h"

/* Only the overflow of an exclusive scan can wait for a later round. The lowest row counts. */
static void save_faults(const rf_pipeline *p, FILE *out) {
    int64_t words = rf_round_status_words(p->program);
    const uint64_t *round_statuses = p->round_statuses + 2 * words;
    for (int64_t at = 1; at < words; at += 2) {
        const uint64_t *lowest = round_statuses + at;
        for (int rank = 1; rank < p->ranks->count; rank++) {
            const uint64_t *fault = round_statuses + rank * words + at;
            if (fault[0] && (!lowest[0] || fault[0] < lowest[0])) lowest = fault;
        }
        rf_manifest_put(out, RF_RECORD_FAULT,
                        (rf_record){.n = {(int64_t)lowest[0], (int64_t)lowest[1]}});
    }
}

static void move_carries(rf_checkpoint *c, const rf_pipeline *p, bool loads, rf_error *err) {
    for (int i = 0, scans = 0; i < p->program->steps.count; i++) {
        if (p->program->steps.at[i].kind != RF_STEP_SCAN) continue;
        rf_journal *journal = rf_journals_get(c, "carry", c->number, scans++, err);
        rf_location carry = rf_pipeline_place(p, p->scans[i].carry);
        int64_t bytes = rf_scan_row_words(&p->program->steps.at[i]) * 8;
        if (loads)
            rf_journals_load_all(c, journal, carry, bytes, err);
        else if (p->ranks->rank == 0)
            rf_journals_store(c, journal, 0, carry, bytes, err);
    }
}

/* Collective. */
static void move_bands(rf_checkpoint *c, const rf_pipeline *p, bool loads, rf_error *err) {
    for (int i = 0; i < rf_sinks_open_band_count(p->sinks); i++) {
        rf_open_band band =
            (loads ? rf_sinks_resume_bands : rf_sinks_flush_bands)(p->sinks, i, err);
        rf_journal *journal = rf_journals_get(c, "band", c->number, band.dataset, err);
        if (band.rows && loads)
            rf_journals_load_all(c, journal, rf_place_in_host(band.rows), band.bytes, err);
        else if (band.rows)
            rf_journals_store(c, journal, 0, rf_place_in_host(band.rows), band.bytes, err);
    }
}

void rf_pass_save(rf_checkpoint *c, const rf_running_pass *pass, FILE *out, rf_error *err) {
    rf_pipeline *p = pass->pipeline;
    for (int i = 0; i < p->program->spaces.count; i++)
        rf_manifest_put(out, RF_RECORD_SPACE, (rf_record){.n = {p->spaces[i].before}});
    save_faults(p, out);
    rf_cells_save(c, p, out, err);
    move_carries(c, p, false, err);
    move_bands(c, p, false, err);
}

rf_status rf_checkpoint_save_pass(rf_pipeline *p, rf_error *err) {
    rf_sinks_await(p->sinks, NULL, err);
    p->backend->wait(p->device, err);
    return rf_checkpoint_save(p->context->checkpoint, &(rf_running_pass){p}, err);
}

static rf_status restore_place(const rf_checkpoint *c, rf_pipeline *p, rf_error *err) {
    const rf_records *spaces = &c->found.of[RF_RECORD_SPACE];
    const rf_records *faults = &c->found.of[RF_RECORD_FAULT];
    if (p->local || spaces->count != p->program->spaces.count ||
        faults->count != p->program->faults.count)
        return rf_checkpoint_misfit(c, err);
    for (int i = 0; i < spaces->count; i++) {
        int64_t rows = p->spaces[i].before = spaces->at[i].n[0];
        if (rows < 0 || rows / RF_MAX(p->program->spaces.at[i].scale, 1) > p->rows)
            return rf_checkpoint_misfit(c, err);
    }
    p->cursor = (rf_overlap){.count = p->spaces[0].before};
    for (int64_t i = 0; i < faults->count; i++) {
        p->round_statuses[1 + 2 * i] = (uint64_t)faults->at[i].n[0];
        p->round_statuses[2 + 2 * i] = (uint64_t)faults->at[i].n[1];
    }
    return rf_outputs_check_forms(c, err);
}

rf_status rf_checkpoint_begin_pass(rf_pipeline *p, rf_error *err) {
    rf_checkpoint *c = p->context->checkpoint;
    if (!c) return err->status;
    c->has_news = false;
    if (!c->resumes_pass) return err->status;
    c->resumes_pass = false;
    restore_place(c, p, err);
    RF_TRY(rf_agree(c->ranks, err));
    move_carries(c, p, true, err);
    move_bands(c, p, true, err);
    rf_cells_restore(c, p, err);
done:
    return rf_agree(c->ranks, err);
}
