/* The journals of a checkpoint: which there are, and what the ranks have put in them together. */
#include "io/fs/coherence.h"
#include "runner/checkpoint/state.h"
#include "runner/output/shared_writes.h"

#include <search.h>

static int by_name(const void *a, const void *b) {
    return strcmp(((const rf_journal *)a)->name, ((const rf_journal *)b)->name);
}

/* Takes it out of the list. */
static void drop(rf_checkpoint *c, rf_journal **link) {
    rf_journal *journal = *link;
    *link = journal->next;
    tdelete(journal, &c->journals_by_name, by_name);
    rf_journal_free(journal);
}

static rf_journal *add(rf_checkpoint *c, const char *name, rf_error *err) {
    rf_journal *journal;
    if (rf_journal_new(c->path, name, &journal, err) != RF_OK) return NULL;
    rf_journal *const *filed = tsearch(journal, &c->journals_by_name, by_name);
    if (!filed || *filed != journal) {
        filed ? rf_checkpoint_misfit(c, err) : rf_fail_memory(err);
        rf_journal_free(journal);
        return NULL;
    }
    journal->next = c->journals;
    journal->pages = c->pages;
    journal->number = c->journals_made++;
    return c->journals = journal;
}

rf_status rf_journals_inherit(rf_checkpoint *c, rf_error *err) {
    const rf_records *files = &c->found.of[RF_RECORD_FILE];
    for (int i = 0; i < files->count && err->status == RF_OK; i++) {
        const rf_record *file = &files->at[i];
        if (!rf_is_journal_name(file->text) || file->n[0] <= 0) return rf_checkpoint_misfit(c, err);
        rf_journal *journal = add(c, file->text, err);
        if (!journal) break;
        journal->saved = journal->inherited = rf_pieces_of(file->n[0], (uint32_t)file->n[1]);
        if (c->ranks->rank == 0) rf_journal_check_size(journal, err);
    }
    return err->status;
}

static rf_status put(void *context, int64_t number, int64_t offset, const void *bytes, int64_t size,
                     rf_error *err) {
    const rf_checkpoint *c = context;
    rf_journal *journal = c->journals;
    while (journal && journal->number != number) journal = journal->next;
    return journal ? rf_journal_put(journal, offset, bytes, size, err) : err->status;
}

static bool owns_journal(void *context, int64_t number) {
    const rf_checkpoint *c = context;
    (void)number;
    return c->ranks->rank == 0;
}

rf_status rf_journals_share(rf_checkpoint *c, const char *scratch, rf_error *err) {
    const char *place = c->script_plan ? c->request->script->path : c->path;
    if (!c->pages)
        rf_shared_writes_start(c->ranks, rf_is_coherent(place),
                               (rf_shared_files){c, put, owns_journal}, scratch, &c->pages, err);
    for (rf_journal *journal = c->journals; journal; journal = journal->next)
        journal->pages = c->pages;
    return rf_agree(c->ranks, err);
}

rf_journal *rf_journals_find(const rf_checkpoint *c, const char *role, int64_t a, int64_t b) {
    rf_journal_name name = rf_name_journal(role, a, b);
    rf_journal *const *found =
        tfind(&(rf_journal){.name = name.text}, &c->journals_by_name, by_name);
    return found ? *found : NULL;
}

rf_journal *rf_journals_get(rf_checkpoint *c, const char *role, int64_t a, int64_t b,
                            rf_error *err) {
    if (err->status != RF_OK) return NULL;
    rf_journal *journal = rf_journals_find(c, role, a, b);
    if (!journal) journal = add(c, rf_name_journal(role, a, b).text, err);
    if (journal) journal->is_needed = true;
    return journal;
}

/* Collective. Empties each rank's `mine`, and returns them together. */
static rf_pieces pool_pieces(const rf_checkpoint *c, rf_pieces *mine) {
    rf_pieces all = {0};
    rf_ranks_gather(c->ranks, mine, c->gathered, sizeof *mine);
    for (int rank = 0; rank < c->ranks->count; rank++) all = rf_pieces_join(all, c->gathered[rank]);
    *mine = (rf_pieces){0};
    return all;
}

rf_status rf_journals_commit(rf_checkpoint *c, FILE *out, rf_error *err) {
    rf_shared_writes_flush(c->ranks, c->pages, err);
    for (rf_journal *journal = c->journals; journal; journal = journal->next)
        rf_journal_release(journal, journal->is_needed, err);
    if (rf_agree(c->ranks, err) != RF_OK) return err->status;
    for (rf_journal **link = &c->journals; *link;) {
        rf_journal *journal = *link;
        if (!journal->is_needed) {
            drop(c, link);
            continue;
        }
        rf_pieces all = journal->saved =
            rf_pieces_join(journal->saved, pool_pieces(c, &journal->written));
        if (all.bytes)
            rf_manifest_put(
                out, RF_RECORD_FILE,
                (rf_record){.n = {all.bytes, rf_pieces_crc(all)}, .text = journal->name});
        link = &journal->next;
    }
    return RF_OK;
}

void rf_journals_release(const rf_checkpoint *c, rf_error *err) {
    for (rf_journal *journal = c->journals; journal; journal = journal->next)
        rf_journal_release(journal, false, err);
}

void rf_journals_close(rf_checkpoint *c) {
    rf_partial_pages_close(c->pages);
    c->pages = NULL;
    while (c->journals) drop(c, &c->journals);
}

typedef struct {
    const rf_processor *processor;
    rf_journal *journal;
    int64_t offset, bytes;
    rf_location place;
    bool loads;
} transfer;

static rf_status transfer_piece(void *context, int64_t piece, int worker, rf_error *err) {
    const transfer *t = context;
    char buffer[RF_JOURNAL_PIECE_BYTES];
    int64_t at = piece * RF_JOURNAL_PIECE_BYTES;
    int64_t bytes = RF_MIN(t->bytes - at, RF_JOURNAL_PIECE_BYTES);
    rf_transfer transfer = {.processor = t->processor, .worker = worker};
    rf_location place = rf_place_after(t->place, at);
    bool is_elsewhere = place.medium != RF_IN_HOST;
    char *host = is_elsewhere || !place.memory ? buffer : place.memory + place.offset;
    if (t->loads) {
        if (rf_journal_read(t->journal, t->offset + at, host, bytes, err) == RF_OK && is_elsewhere)
            rf_move(&transfer, place, rf_place_in_host(host), bytes, err);
    } else if (!is_elsewhere ||
               rf_move(&transfer, rf_place_in_host(host), place, bytes, err) == RF_OK) {
        rf_journal_write(t->journal, t->offset + at, host, bytes, err);
    }
    return err->status;
}

static rf_status run_transfer(const rf_checkpoint *c, transfer t, rf_error *err) {
    const rf_machine *machine = c->context.machine;
    t.processor = &machine->main->processor;
    if (t.bytes <= 0 || err->status != RF_OK) return err->status;
    if (t.bytes <= RF_JOURNAL_PIECE_BYTES) return transfer_piece(&t, 0, 0, err);
    return rf_pool_run(machine->pool, rf_ceil_div(t.bytes, RF_JOURNAL_PIECE_BYTES), transfer_piece,
                       &t, err);
}

rf_status rf_journals_store(const rf_checkpoint *c, rf_journal *journal, int64_t offset,
                            rf_location from, int64_t bytes, rf_error *err) {
    return run_transfer(c, (transfer){NULL, journal, offset, bytes, from, false}, err);
}

rf_status rf_journals_load(const rf_checkpoint *c, rf_journal *journal, int64_t offset,
                           rf_location to, int64_t bytes, rf_error *err) {
    return run_transfer(c, (transfer){NULL, journal, offset, bytes, to, true}, err);
}

rf_status rf_journals_load_all(const rf_checkpoint *c, rf_journal *journal, rf_location to,
                               int64_t bytes, rf_error *err) {
    if (err->status != RF_OK) return err->status;
    if (journal->inherited.bytes != bytes) return rf_checkpoint_misfit(c, err);
    journal->read = (rf_pieces){0};
    if (rf_journals_load(c, journal, 0, to, bytes, err) == RF_OK)
        rf_journal_check(journal, journal->read, err);
    return rf_journal_release(journal, false, err);
}

rf_status rf_journals_confirm(const rf_checkpoint *c, rf_journal *journal, rf_error *err) {
    if (journal) rf_journal_release(journal, false, err);
    if (rf_agree(c->ranks, err) == RF_OK && journal)
        rf_journal_check(journal, pool_pieces(c, &journal->read), err);
    return rf_agree(c->ranks, err);
}
