/* Saves and restores a pass between two rounds. Its state is then the same on all ranks, or can be
 * merged: the rows so far, the carries of scans, the cells of reductions, and the band of chunks
 * that each dataset is in the middle of. What is read ahead is read again. */
#include "kernels/scan_layout.h"
#include "runner/checkpoint/cells.h"

static void move_carries(rf_checkpoint *c, const rf_running_pass *pass, bool loads, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    for (int i = 0, scans = 0; i < p->program->steps.count; i++) {
        if (p->program->steps.at[i].kind != RF_STEP_SCAN) continue;
        int slot = loads ? c->places[RF_SLOT_SCAN][scans] : scans;
        scans++;
        rf_journal *journal = rf_journals_get(c, "carry", c->number, slot, err);
        rf_location carry = rf_steps_carry(pass->steps, i);
        int64_t bytes = rf_scan_row_words(&p->program->steps.at[i]) * 8;
        if (loads)
            rf_journals_load_all(c, journal, carry, bytes, err);
        else if (p->ranks->rank == 0)
            rf_journals_store(c, journal, 0, carry, bytes, err);
    }
}

/* Collective. */
static void move_bands(rf_checkpoint *c, const rf_running_pass *pass, bool loads, rf_error *err) {
    for (int i = 0; i < rf_sinks_open_band_count(pass->sinks); i++) {
        rf_open_band band =
            (loads ? rf_sinks_resume_bands : rf_sinks_flush_bands)(pass->sinks, i, err);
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
    for (int i = 0; i < p->program->faults.count; i++) {
        rf_pending_fault fault = rf_round_pending_fault(pass->reports, i);
        rf_manifest_put(out, RF_RECORD_FAULT,
                        (rf_record){.n = {(int64_t)fault.row_after, (int64_t)fault.value}});
    }
    rf_cells_save(c, pass, out, err);
    move_carries(c, pass, false, err);
    move_bands(c, pass, false, err);
}

rf_status rf_checkpoint_save_pass(const rf_running_pass *pass, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    p->backend->wait(p->device, err);
    return rf_checkpoint_save(p->context->checkpoint, pass, err);
}

static rf_status restore_place(const rf_checkpoint *c, const rf_running_pass *pass, rf_error *err) {
    rf_pipeline *p = pass->pipeline;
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
    rf_sources_skip(pass->sources, p->spaces[0].before);
    for (int i = 0; i < faults->count; i++)
        rf_round_restore_fault(
            pass->reports, i,
            (rf_pending_fault){(uint64_t)faults->at[i].n[0], (uint64_t)faults->at[i].n[1]});
    return rf_outputs_check_forms(c, err);
}

rf_status rf_checkpoint_begin_pass(const rf_running_pass *pass, rf_error *err) {
    rf_checkpoint *c = pass->pipeline->context->checkpoint;
    if (!c) return err->status;
    c->has_news = false;
    if (rf_outputs_begin_pass(c, pass->pipeline, err) != RF_OK || !c->resumes_pass)
        return err->status;
    c->resumes_pass = false;
    restore_place(c, pass, err);
    RF_TRY(rf_agree(c->ranks, err));
    RF_TRY(rf_arrays_resume_pass(c, pass->pipeline, err));
    move_carries(c, pass, true, err);
    move_bands(c, pass, true, err);
    rf_cells_restore(c, pass, err);
done:
    return rf_agree(c->ranks, err);
}
