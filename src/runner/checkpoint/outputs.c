/* An HDF5 file that was being edited when its run died cannot be trusted. So every run makes its
 * outputs anew, and what it writes goes to a journal as well. What earlier runs wrote is copied
 * from there at the end, once however often the job was resumed. */
#include "base/interrupt.h"
#include "io/hdf5/filters.h"
#include "plan/fingerprint.h"
#include "runner/checkpoint/pass.h"
#include "runner/checkpoint/state.h"

#include <stdlib.h>

/* A band in a journal starts with these words. Two uint32 follow for each chunk, and then bytes.
 * A piece of a small flat dataset has its first byte in place of a row, and no rows. */
enum { BAND_DATASET, BAND_ROW, BAND_ROWS, BAND_BYTES, BAND_WORDS };
enum { CHUNK_ENTRY_BYTES = 2 * sizeof(uint32_t) };

static int dataset_count(const rf_outputs *outputs) {
    return outputs->effects ? outputs->effects->datasets.count : 0;
}

static void make_lists(void *context) {
    rf_checkpoint *c = context;
    c->flat_journals = RF_NEW(&c->arena, rf_journal *, dataset_count(c->context.outputs));
    c->chunk_journals = RF_NEW(&c->arena, rf_journal *, c->context.outputs->parts.count);
}

rf_status rf_outputs_open_journals(rf_checkpoint *c, rf_error *err) {
    const rf_outputs *outputs = c->context.outputs;
    if (!outputs->parts.count) return err->status;
    RF_TRY(rf_arena_guard(&c->arena, make_lists, c, err));
    for (int i = 0; i < dataset_count(outputs); i++)
        c->flat_journals[i] = rf_journals_find(c, "flat", outputs->effects->datasets.at[i].file, i);
    for (int i = 0; i < outputs->parts.count; i++)
        if (!outputs->parts.at[i].is_view)
            c->chunk_journals[i] = rf_journals_get(c, "chunks", outputs->parts.at[i].file,
                                                   outputs->parts.at[i].shard, err);
done:
    return err->status;
}

rf_status rf_outputs_begin_pass(rf_checkpoint *c, const rf_pipeline *p, rf_error *err) {
    if (rf_runs_beside_others(p->context) || !rf_program_writes(p->program)) return err->status;
    const rf_effects *effects = c->context.outputs->effects;
    for (int i = 0; i < p->program->sinks.count && err->status == RF_OK; i++) {
        int dataset = p->program->sinks.at[i].target;
        if (p->program->sinks.at[i].kind == RF_TO_FILE)
            c->flat_journals[dataset] =
                rf_journals_get(c, "flat", effects->datasets.at[dataset].file, dataset, err);
    }
    return rf_agree(p->ranks, err);
}

static bool is_laid_out(const rf_outputs *outputs, int64_t dataset) {
    return dataset >= 0 && dataset < dataset_count(outputs) && outputs->datasets[dataset].form.ndim;
}

static int64_t digest_of(const rf_outputs *outputs, int64_t dataset) {
    const rf_laid_dataset *laid = &outputs->datasets[dataset];
    const rf_output_form *form = &laid->form;
    uint64_t digest = 0;
    RF_FINGERPRINT(&digest, form->element.bytes, form->element.converted, form->shards,
                   rf_form_shard_start(laid->stream, 1), laid->stream->row_bytes, form->chunked);
    rf_fingerprint_add(&digest, form->dim, form->ndim);
    rf_fingerprint_add(&digest, form->chunk, form->ndim);
    rf_fingerprint_add(&digest, outputs->effects->datasets.at[dataset].tile, form->ndim);
    for (int i = 0; i < form->filters.count; i++)
        RF_FINGERPRINT(&digest, rf_filter_tag(&form->filters.at[i]));
    return (int64_t)digest;
}

void rf_outputs_save(const rf_checkpoint *c, FILE *out) {
    const rf_outputs *outputs = c->context.outputs;
    for (int i = 0; i < dataset_count(outputs); i++) {
        if (c->flat_journals[i]) c->flat_journals[i]->is_needed = true;
        if (is_laid_out(outputs, i))
            rf_manifest_put(out, RF_RECORD_DATASET, (rf_record){.n = {i, digest_of(outputs, i)}});
    }
    for (int i = 0; i < outputs->parts.count; i++)
        if (c->chunk_journals[i]) c->chunk_journals[i]->is_needed = true;
}

rf_status rf_outputs_check_forms(const rf_checkpoint *c, rf_error *err) {
    const rf_records *datasets = &c->found.of[RF_RECORD_DATASET];
    for (int i = 0; i < datasets->count; i++) {
        const int64_t *n = datasets->at[i].n;
        if (is_laid_out(c->context.outputs, n[0]) && digest_of(c->context.outputs, n[0]) != n[1])
            return rf_checkpoint_outdated(c, err);
    }
    return err->status;
}

static rf_status note_flat(void *context, int dataset, int64_t at, const char *bytes, int64_t size,
                           rf_error *err) {
    const rf_pipeline *p = context;
    rf_checkpoint *c = p->context->checkpoint;
    if (p->local && c->ranks->rank > 0) return err->status;
    if (!rf_runs_beside_others(p->context))
        return rf_journal_write(c->flat_journals[dataset], at, bytes, size, err);
    /* A file for each would cost far more than its bytes. Rank 0 owns the first shard. */
    const rf_outputs *outputs = p->context->outputs;
    rf_journal *journal =
        c->chunk_journals[outputs->first_parts[outputs->effects->datasets.at[dataset].file]];
    pthread_mutex_lock(&c->appending);
    rf_journal_append(journal, (int64_t[]){dataset, at, 0, size}, BAND_WORDS * sizeof at, err);
    rf_journal_append(journal, bytes, size, err);
    pthread_mutex_unlock(&c->appending);
    return err->status;
}

static void note_band(void *context, const rf_band_bytes *band, rf_error *err) {
    const rf_pipeline *p = context;
    rf_checkpoint *c = p->context->checkpoint;
    const rf_outputs *outputs = p->context->outputs;
    rf_journal *journal =
        c->chunk_journals[rf_outputs_part(outputs, band->dataset, band->shard) - outputs->parts.at];
    const rf_output_form *form = outputs->datasets[band->dataset].stream;
    int64_t head[BAND_WORDS] = {band->dataset, band->row, band->rows, band->size};
    const rf_encoded_chunk *chunks = band->chunks;
    int64_t count = form->element.converted ? 0 : form->chunks_across;
    pthread_mutex_lock(&c->appending);
    rf_journal_append(journal, head, sizeof head, err);
    if (form->element.converted) rf_journal_append(journal, band->bytes, band->size, err);
    for (int64_t i = 0; i < count; i++)
        rf_journal_append(journal, (uint32_t[]){chunks[i].bytes, chunks[i].skipped},
                          CHUNK_ENTRY_BYTES, err);
    for (int64_t i = 0; i < count; i++)
        rf_journal_append(journal, band->bytes + chunks[i].at, chunks[i].bytes, err);
    pthread_mutex_unlock(&c->appending);
}

rf_write_observer rf_checkpoint_write_observer(rf_pipeline *p) {
    if (!p->context->checkpoint) return (rf_write_observer){0};
    return (rf_write_observer){p, note_flat, note_band};
}

typedef struct {
    const rf_checkpoint *checkpoint;
    int dataset;
    int64_t first, end;
} flat_share;

static rf_status copy_flat_piece(void *context, int64_t piece, int worker, rf_error *err) {
    (void)worker;
    const flat_share *share = context;
    const rf_checkpoint *c = share->checkpoint;
    char bytes[RF_JOURNAL_PIECE_BYTES];
    int64_t at = share->first + piece * RF_JOURNAL_PIECE_BYTES;
    int64_t size = RF_MIN(share->end - at, RF_JOURNAL_PIECE_BYTES);
    RF_TRY(rf_interrupt_check(err));
    RF_TRY(rf_journal_read(c->flat_journals[share->dataset], at, bytes, size, err));
    rf_outputs_write_flat(&(rf_flat_writer){c->context.outputs, share->dataset, false}, at, bytes,
                          size, err);
done:
    return err->status;
}

/* Collective, and agrees. */
static rf_status copy_flat(const rf_checkpoint *c, int dataset, rf_error *err) {
    rf_journal *journal = c->flat_journals[dataset];
    const rf_output_form *form = c->context.outputs->datasets[dataset].stream;
    int64_t size = journal ? journal->inherited.bytes : 0;
    if (!size) return err->status;
    if (!is_laid_out(c->context.outputs, dataset) || !rf_form_is_flat(form))
        rf_checkpoint_misfit(c, err);
    int64_t each = rf_round_up(rf_ceil_div(size, c->ranks->count), RF_JOURNAL_PIECE_BYTES);
    flat_share share = {c, dataset, RF_MIN(c->ranks->rank * each, size),
                        RF_MIN((c->ranks->rank + 1) * each, size)};
    rf_pool_run(c->context.machine->pool,
                rf_ceil_div(share.end - share.first, RF_JOURNAL_PIECE_BYTES), copy_flat_piece,
                &share, err);
    return rf_journals_confirm(c, journal, err);
}

/* Copies the band at *at of the journal, and moves past it. */
static rf_status copy_band(const rf_checkpoint *c, int part, int64_t *at, rf_error *err) {
    const rf_outputs *outputs = c->context.outputs;
    rf_journal *journal = c->chunk_journals[part];
    int64_t head[BAND_WORDS];
    if (rf_journal_read(journal, *at, head, sizeof head, err) != RF_OK) return err->status;
    if (!is_laid_out(outputs, head[BAND_DATASET]) || head[BAND_BYTES] < 0 ||
        head[BAND_BYTES] > journal->inherited.bytes)
        return rf_checkpoint_misfit(c, err);
    const rf_output_form *form = outputs->datasets[head[BAND_DATASET]].stream;
    bool is_flat = rf_form_is_flat(form);
    int64_t count = is_flat || form->element.converted ? 0 : form->chunks_across, described = 0;
    int64_t size = count * CHUNK_ENTRY_BYTES + head[BAND_BYTES];
    rf_encoded_chunk *chunks = malloc((size_t)count * sizeof *chunks + (size_t)size + 1);
    if (!chunks) return rf_fail_memory(err);
    uint32_t *entries = (uint32_t *)(chunks + count);
    RF_TRY(rf_journal_read(journal, *at + (int64_t)sizeof head, entries, size, err));
    *at += (int64_t)sizeof head + size;
    if (is_flat) {
        if (head[BAND_ROW] < 0 || head[BAND_ROW] > form->dim[0] * form->row_bytes - size)
            RF_TRY(rf_checkpoint_misfit(c, err));
        rf_outputs_write_flat(&(rf_flat_writer){outputs, (int)head[BAND_DATASET], false},
                              head[BAND_ROW], (const char *)entries, size, err);
        goto done;
    }
    for (int64_t i = 0; i < count; described += chunks[i++].bytes)
        chunks[i] = (rf_encoded_chunk){described, entries[2 * i], entries[2 * i + 1]};
    if (head[BAND_BYTES] != (count ? described : rf_bytes_times(head[BAND_ROWS], form->row_bytes)))
        RF_TRY(rf_checkpoint_misfit(c, err));
    rf_outputs_write_band(outputs,
                          &(rf_band_bytes){(int)head[BAND_DATASET], outputs->parts.at[part].shard,
                                           head[BAND_ROW], head[BAND_ROWS], head[BAND_BYTES],
                                           chunks, (const char *)(entries + 2 * count)},
                          err);
done:
    free(chunks);
    return err->status;
}

/* The journal is checked first, so that libhdf5 is given nothing that is damaged. */
static void copy_bands(const rf_checkpoint *c, int part, rf_error *err) {
    rf_journal *journal = c->chunk_journals[part];
    if (!journal || !c->context.outputs->parts.at[part].owned) return;
    rf_journals_load_all(c, journal, (rf_location){0}, journal->inherited.bytes, err);
    for (int64_t at = 0; at < journal->inherited.bytes && rf_interrupt_check(err) == RF_OK;)
        copy_band(c, part, &at, err);
    rf_journal_release(journal, false, err);
}

rf_status rf_checkpoint_assemble(rf_checkpoint *c, rf_error *err) {
    if (!c) return err->status;
    const rf_outputs *outputs = c->context.outputs;
    for (int i = 0; i < dataset_count(outputs) && err->status == RF_OK; i++) copy_flat(c, i, err);
    for (int i = 0; i < outputs->parts.count && err->status == RF_OK; i++) copy_bands(c, i, err);
    return rf_agree(c->ranks, err);
}
