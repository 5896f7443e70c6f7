/* Saves and restores the windows of a pass's reductions. The ranks' cells are merged, and rank 0
 * goes on from the total while the others go on from zero. */
#include "runner/checkpoint/cells.h"

enum { PIECE_WORDS = RF_JOURNAL_PIECE_BYTES / 8 };

static bool has_cells(const rf_running_pass *pass, int slot, int family) {
    const rf_pipeline *p = pass->pipeline;
    const rf_accumulator_slot *accumulator = &p->program->accumulators.at[slot];
    const rf_window *window = rf_reductions_window(pass->reductions, family);
    return accumulator->family == family && accumulator->owner == slot &&
           accumulator->counted_space < 0 && window->first < window->cells;
}

static bool slides(const rf_pipeline *p, int family) {
    return p->program->families.at[family].group_column >= 0;
}

/* Writes this rank's share of merged cells. Returns how many come up to the last that has terms. */
static int64_t write_share(const rf_pipeline *p, const rf_cells *cells, rf_journal *journal,
                           rf_error *err) {
    uint64_t words[PIECE_WORDS];
    int64_t all = rf_cells_copy_words(cells), used = 0;
    int64_t share = rf_round_up(rf_ceil_div(all, p->ranks->count), PIECE_WORDS);
    int64_t end = RF_MIN((p->ranks->rank + 1) * share, all);
    for (int64_t at = p->ranks->rank * share; at < end && err->status == RF_OK; at += PIECE_WORDS) {
        int64_t count = RF_MIN(end - at, PIECE_WORDS);
        if (p->backend->transfer(p->device, 0, words, cells->words + at, count * 8, err)) break;
        rf_journal_write(journal, at * 8, words, count * 8, err);
        for (int64_t i = 0, cell = at % cells->count; i < count; i++) {
            if (words[i]) used = RF_MAX(used, cell + 1);
            if (++cell == cells->count) cell = 0;
        }
    }
    return used;
}

static int64_t save_accumulator(rf_checkpoint *c, const rf_pipeline *p, int slot, rf_error *err) {
    const rf_cells *cells = &p->bindings.accumulators[slot];
    int64_t words = rf_cells_copy_words(cells);
    rf_collectives_reduce(&p->collectives,
                          rf_acc_combine(p->program->accumulators.at[slot].node->kind_of),
                          p->medium, cells->words, words, err);
    int64_t used = write_share(p, cells, rf_journals_get(c, "cells", c->number, slot, err), err);
    if (p->ranks->rank > 0) p->backend->zero(p->device, cells->words, words * 8, err);
    return used;
}

void rf_cells_save(rf_checkpoint *c, const rf_running_pass *pass, FILE *out, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    const rf_program *program = p->program;
    rf_reductions_flush(pass->reductions, err);
    p->backend->wait(p->device, err);
    for (int family = 0; family < program->families.count; family++) {
        const rf_window *window = rf_reductions_window(pass->reductions, family);
        uint64_t used = 0;
        for (int slot = 0; slot < program->accumulators.count; slot++) {
            if (!has_cells(pass, slot, family)) continue;
            uint64_t used_here = (uint64_t)save_accumulator(c, p, slot, err);
            used = RF_MAX(used, used_here);
        }
        rf_ranks_reduce(p->ranks, RF_COMBINE_MAX, &used, 1);
        rf_manifest_put(out, RF_RECORD_WINDOW,
                        (rf_record){.n = {window->first, window->count, (int64_t)used}});
    }
    for (int slot = 0; slot < program->accumulators.count; slot++) {
        const rf_cells *cells = &p->bindings.accumulators[slot];
        rf_manifest_put(out, RF_RECORD_TALLY,
                        (rf_record){.n = {cells->flags, cells->first_limb, cells->limbs}});
    }
    p->backend->wait(p->device, err);
}

/* Cells beyond the saved window lack the earlier rows' terms. One that slides could grow, but only
 * at the cost of the others. */
void rf_checkpoint_limit_windows(const rf_running_pass *pass) {
    const rf_checkpoint *c = pass->pipeline->context->checkpoint;
    if (!c || !c->resumes_pass) return;
    const rf_records *saved = &c->found.of[RF_RECORD_WINDOW];
    for (int i = 0; i < RF_MIN(saved->count, pass->pipeline->program->families.count); i++)
        rf_reductions_limit_window(pass->reductions, i, RF_MAX(saved->at[i].n[1], 1));
}

/* A window's results take no more than its cells, and windows get two thirds of what is free. */
int64_t rf_cells_room(rf_checkpoint *c, rf_error *err) {
    int64_t bytes = 0;
    for (int slot = 0; slot < c->found.of[RF_RECORD_TALLY].count; slot++) {
        const rf_journal *journal = rf_journals_get(c, "cells", c->number, slot, err);
        if (journal) bytes += rf_bytes_times(journal->inherited.bytes, 3);
    }
    return bytes;
}

static rf_status check_records(const rf_checkpoint *c, const rf_running_pass *pass, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    const rf_records *windows = &c->found.of[RF_RECORD_WINDOW];
    const rf_records *accumulators = &c->found.of[RF_RECORD_TALLY];
    if (windows->count != p->program->families.count ||
        accumulators->count != p->program->accumulators.count)
        return rf_checkpoint_misfit(c, err);
    for (int i = 0; i < windows->count; i++) {
        const int64_t *n = windows->at[i].n;
        if (n[0] != rf_reductions_window(pass->reductions, i)->first || n[2] < 0 || n[2] > n[1])
            return rf_checkpoint_misfit(c, err);
    }
    for (int slot = 0; slot < accumulators->count; slot++) {
        const rf_cells *cells = &p->bindings.accumulators[slot];
        const int64_t *n = accumulators->at[slot].n;
        if (n[0] != cells->flags || n[1] != cells->first_limb || n[2] != cells->limbs)
            return rf_checkpoint_outdated(c, err);
    }
    return err->status;
}

/* Rank 0 takes those of the saved cells that lie in the present window. */
static void load_window(rf_checkpoint *c, const rf_running_pass *pass, int family, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    const int64_t *saved = c->found.of[RF_RECORD_WINDOW].at[family].n;
    const rf_window *window = rf_reductions_window(pass->reductions, family);
    int64_t skipped = window->first - saved[0], count = RF_MIN(saved[2] - skipped, window->count);
    p->backend->wait(p->device, err);
    for (int slot = 0; slot < p->program->accumulators.count; slot++) {
        if (!has_cells(pass, slot, family)) continue;
        const rf_cells *cells = &p->bindings.accumulators[slot];
        int64_t words = cells->flags + cells->limbs;
        rf_journal *journal =
            rf_journals_get(c, "cells", c->number, c->places[RF_SLOT_ACCUMULATOR][slot], err);
        if (p->ranks->rank > 0) continue;
        if (!skipped)
            rf_journals_load_all(c, journal, (rf_location){0}, rf_bytes_times(saved[1], words * 8),
                                 err);
        for (int64_t word = 0; word < words && err->status == RF_OK; word++)
            rf_journals_load(c, journal, (word * saved[1] + skipped) * 8,
                             rf_pipeline_place(p, cells->words + word * cells->count), count * 8,
                             err);
    }
}

/* A smaller window than was saved slides up to the last cell in use. One that cannot slide leaves
 * the rest to the next run of the pass. */
void rf_cells_restore(rf_checkpoint *c, const rf_running_pass *pass, rf_error *err) {
    const rf_pipeline *p = pass->pipeline;
    if (err->status == RF_OK) check_records(c, pass, err);
    if (rf_agree(p->ranks, err) != RF_OK) return;
    for (int family = 0; family < p->program->families.count; family++) {
        const int64_t *saved = c->found.of[RF_RECORD_WINDOW].at[family].n;
        const rf_window *window = rf_reductions_window(pass->reductions, family);
        load_window(c, pass, family, err);
        while (rf_agree(p->ranks, err) == RF_OK && slides(p, family) &&
               RF_MIN(saved[0] + saved[2], window->cells) > window->first + window->count) {
            rf_reductions_slide(pass->reductions, family, err);
            load_window(c, pass, family, err);
        }
    }
}
