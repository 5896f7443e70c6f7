#include "runner/pipeline/steps.h"

#include "kernels/scan_layout.h"

struct rf_steps {
    rf_pipeline *pipeline;
    rf_scan_state *scans; /* by step */
    uint64_t *is_known;   /* by rank, for relay_hash */
};

rf_status rf_steps_open(rf_pipeline *p, rf_steps **out, rf_error *err) {
    rf_scan_state *scans = RF_PASS_NEW(p, rf_scan_state, p->program->steps.count, err);
    uint64_t *is_known = RF_PASS_NEW(p, uint64_t, p->ranks->count, err);
    *out = RF_PASS_NEW(p, rf_steps, 1, err);
    if (*out) **out = (rf_steps){p, scans, is_known};
    return err->status;
}

bool rf_steps_carve(rf_steps *steps, rf_pass_layout *layout) {
    rf_pipeline *p = steps->pipeline;
    const rf_program *program = p->program;
    rf_slab *working = &layout->working;
    for (int i = 0; i < program->steps.count; i++) {
        if (program->steps.at[i].kind != RF_STEP_SCAN) continue;
        int64_t bytes = rf_scan_row_words(&program->steps.at[i]) * 8;
        rf_scan_state *scan = &steps->scans[i];
        scan->carry = rf_slab_carve(working, bytes);
        scan->start = rf_slab_carve(working, bytes);
        scan->total = rf_slab_carve(working, bytes);
        scan->totals =
            p->ranks->count > 1 ? rf_slab_carve(working, bytes * p->ranks->count) : scan->total;
        scan->rank = p->ranks->rank;
        scan->ranks = p->ranks->count;
    }
    int64_t workspace = p->backend->workspace_bytes(p->device, program, &p->bindings);
    p->bindings.workspace = rf_slab_carve(working, RF_MAX(workspace, 0));
    return workspace >= 0;
}

int64_t rf_steps_gathered_words(const rf_steps *steps) {
    const rf_program *program = steps->pipeline->program;
    int64_t words = 1;
    for (int i = 0; i < program->steps.count; i++)
        if (program->steps.at[i].kind == RF_STEP_SCAN)
            words = RF_MAX(words, rf_scan_row_words(&program->steps.at[i]));
    return words;
}

void rf_steps_run_predicates(const rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    rf_moment started = rf_stage_begin();
    rf_launch launch = {0, slot->columns, rf_slot_rows(slot, p->ranks->rank),
                        slot->starts[p->ranks->rank]};
    for (int64_t kept; launch.step < p->program->predicate_steps && err->status == RF_OK;
         launch.step++)
        p->backend->run(p->executable, &launch, &kept, err);
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
}

/* Where the state before a rank's batch is, once the totals have been gathered. */
static uint64_t *hash_before(const rf_scan_state *scan, const int64_t *counts, int rank) {
    while (--rank >= 0)
        if (counts[rank]) return scan->totals + (int64_t)rank * RF_HASH_STATE_WORDS;
    return scan->carry;
}

/* Hashes do not combine as sums do. A batch in which a segment ends knows the state after it by
 * itself. Any other lies within one segment, and takes its turn after the batch before it. */
static void relay_hash(rf_steps *steps, const rf_launch *launch, const int64_t *counts,
                       rf_error *err) {
    rf_pipeline *p = steps->pipeline;
    const rf_scan_state *scan = &steps->scans[launch->step];
    uint64_t *before = hash_before(scan, counts, scan->rank), is_known = true;
    rf_scan_state own = {.start = before == scan->carry ? before : NULL, .total = scan->total};
    if (launch->rows && err->status == RF_OK)
        p->backend->scan_total(p->executable, launch, &own, err);
    if (launch->rows && !own.start && err->status == RF_OK)
        p->backend->transfer(p->device, 0, &is_known, own.total, sizeof is_known, err);
    rf_collectives_gather(&p->collectives, RF_IN_HOST, &is_known, steps->is_known, 1, err);
    own.start = before;
    for (int rank = 0; rank < scan->ranks; rank++) {
        if (rank && steps->is_known[rank]) continue;
        if (rank && rank == scan->rank && err->status == RF_OK)
            p->backend->scan_total(p->executable, launch, &own, err);
        rf_collectives_gather(&p->collectives, p->medium, scan->total, scan->totals,
                              RF_HASH_STATE_WORDS, err);
    }
    if (launch->rows && err->status == RF_OK)
        p->backend->scan_apply(p->executable, launch, &own, err);
    uint64_t *after = hash_before(scan, counts, scan->ranks);
    if (after != scan->carry && err->status == RF_OK)
        p->backend->transfer(p->device, 0, scan->carry, after, sizeof(rf_hash_state), err);
}

void rf_steps_run(rf_steps *steps, const rf_slot *slot, int step, rf_error *err) {
    rf_pipeline *p = steps->pipeline;
    const rf_step *planned = &p->program->steps.at[step];
    const rf_space_state *space = &p->spaces[planned->space];
    const rf_scan_state *scan = &steps->scans[step];
    rf_launch launch = {step, slot->columns, space->counts[p->ranks->rank], space->first};
    if (rf_step_hashes(planned)) {
        relay_hash(steps, &launch, space->counts, err);
        return;
    }
    if (planned->kind == RF_STEP_SCAN) {
        if (err->status == RF_OK) p->backend->scan_total(p->executable, &launch, scan, err);
        rf_collectives_gather(&p->collectives, p->medium, scan->total, scan->totals,
                              rf_scan_row_words(planned), err);
        if (err->status == RF_OK) p->backend->scan_apply(p->executable, &launch, scan, err);
        return;
    }
    int64_t kept = 0;
    if (err->status == RF_OK) p->backend->run(p->executable, &launch, &kept, err);
    if (planned->kind != RF_STEP_KERNEL || planned->kernel.defines < 0) return;
    rf_collectives_gather(&p->collectives, RF_IN_HOST, (const uint64_t *)&kept,
                          (uint64_t *)p->spaces[planned->kernel.defines].counts, 1, err);
    rf_spaces_place(p, planned->kernel.defines);
}

rf_location rf_steps_carry(const rf_steps *steps, int step) {
    return rf_pipeline_place(steps->pipeline, steps->scans[step].carry);
}
