/* Saves and restores what the passes so far have found. Arrays only grow, so a checkpoint adds to
 * their journals just the rows that are new. */
#include "runner/checkpoint/state.h"

#include <stdlib.h>

static const char *const row_roles[] = {"rows", "keys"};
static const char *const length_roles[] = {"rowcuts", "keycuts"};

static const rf_node *node_numbered(const rf_checkpoint *c, int64_t number) {
    return c->plan->numbering.nodes.at[number];
}

static rf_node_result *entry_numbered(const rf_checkpoint *c, int64_t number) {
    return &c->context.results->nodes[node_numbered(c, number)->id];
}

static rf_stored *stored_of(rf_node_result *entry, bool keys) {
    return keys ? &entry->run_keys : &entry->stored;
}

/* The pass under way allocates these itself, as long as they hold nothing. */
static bool is_yet_to_fill(const rf_pipeline *p, const rf_node *node, const rf_node_result *entry) {
    if (!p) return false;
    for (int i = 0; i < p->program->sinks.count; i++)
        if (p->program->sinks.at[i].replicated && p->program->sinks.at[i].node == node) return true;
    for (int i = 0; i < p->program->finishes.count; i++)
        if (p->program->finishes.at[i].node->result == node) return !entry->finished_cells;
    return false;
}

static int64_t filled_bytes(const rf_node *node, const rf_node_result *entry) {
    int64_t bytes = entry->rows * rf_node_row_bytes(node);
    return node->kind == RF_NODE_FINISH
               ? RF_MIN(entry->finished_cells * rf_dtype_size(node->dtype), bytes)
               : bytes;
}

static void save_replicated(rf_checkpoint *c, int number, FILE *out, rf_error *err) {
    const rf_node_result *entry = entry_numbered(c, number);
    rf_journal *journal = rf_journals_get(c, "whole", c->plan_number, number, err);
    if (!journal) return;
    int64_t saved = journal->saved.bytes;
    if (c->ranks->rank == 0)
        rf_journals_store(c, journal, saved, rf_place_in_host(entry->whole.data + saved),
                          filled_bytes(node_numbered(c, number), entry) - saved, err);
    rf_manifest_put(out, RF_RECORD_WHOLE, (rf_record){.n = {number, entry->rows}});
}

static void save_stored(rf_checkpoint *c, int number, bool keys, FILE *out, rf_error *err) {
    const rf_stored *array = stored_of(entry_numbered(c, number), keys);
    if (!array->segment_count && !array->row_bytes) return;
    rf_journal *rows = rf_journals_get(c, row_roles[keys], c->plan_number, number, err);
    rf_journal *segments = rf_journals_get(c, length_roles[keys], c->plan_number, number, err);
    if (!segments) return;
    for (int64_t i = segments->saved.bytes / 8; i < array->segment_count && err->status == RF_OK;
         i++) {
        const rf_segment *segment = &array->segments[i];
        if (c->ranks->rank == 0) rf_journal_append(segments, &segment->rows, 8, err);
        if (segment->owner == c->ranks->rank)
            rf_journals_store(c, rows, segment->first * array->row_bytes, segment->place,
                              segment->rows * array->row_bytes, err);
    }
    rf_manifest_put(out, RF_RECORD_STORED,
                    (rf_record){.n = {number, keys, array->rows, array->row_bytes}});
}

void rf_results_save(rf_checkpoint *c, const rf_pipeline *p, FILE *out, rf_error *err) {
    const rf_numbering *numbering = &c->plan->numbering;
    for (int number = 0; number < numbering->row_sets.count; number++) {
        int64_t length = c->context.results->lengths[numbering->row_sets.at[number]->id];
        if (length != RF_UNKNOWN)
            rf_manifest_put(out, RF_RECORD_LENGTH, (rf_record){.n = {number, length}});
    }
    for (int number = 0; number < numbering->nodes.count; number++) {
        const rf_node *node = node_numbered(c, number);
        const rf_node_result *entry = entry_numbered(c, number);
        if (entry->has_scalar && node->kind == RF_NODE_FINISH)
            rf_manifest_put(out, RF_RECORD_SCALAR,
                            (rf_record){.n = {number, (int64_t)entry->scalar.bits}});
        if (entry->finished_cells)
            rf_manifest_put(out, RF_RECORD_FINISHED,
                            (rf_record){.n = {number, entry->finished_cells}});
        if (entry->whole.data && !is_yet_to_fill(p, node, entry))
            save_replicated(c, number, out, err);
        for (int keys = 0; keys < 2; keys++) save_stored(c, number, keys, out, err);
    }
}

/* Whether each record's first number is below `limit`, and with `counts`, none is negative. */
static bool are_in_range(const rf_records *records, int limit, bool counts) {
    for (int i = 0; i < records->count; i++) {
        const int64_t *n = records->at[i].n;
        if (n[0] < 0 || n[0] >= limit || (counts && (n[1] | n[2] | n[3]) < 0)) return false;
    }
    return true;
}

static rf_status restore_numbers(rf_checkpoint *c, rf_error *err) {
    const rf_numbering *numbering = &c->plan->numbering;
    const rf_records *of = c->found.of;
    if (!are_in_range(&of[RF_RECORD_LENGTH], numbering->row_sets.count, true) ||
        !are_in_range(&of[RF_RECORD_SCALAR], numbering->nodes.count, false) ||
        !are_in_range(&of[RF_RECORD_FINISHED], numbering->nodes.count, true) ||
        !are_in_range(&of[RF_RECORD_WHOLE], numbering->nodes.count, true) ||
        !are_in_range(&of[RF_RECORD_STORED], numbering->nodes.count, true))
        return rf_checkpoint_misfit(c, err);
    for (int i = 0; i < of[RF_RECORD_LENGTH].count; i++) {
        const int64_t *n = of[RF_RECORD_LENGTH].at[i].n;
        c->context.results->lengths[numbering->row_sets.at[n[0]]->id] = n[1];
    }
    for (int i = 0; i < of[RF_RECORD_SCALAR].count; i++) {
        const int64_t *n = of[RF_RECORD_SCALAR].at[i].n;
        entry_numbered(c, n[0])->has_scalar = true;
        entry_numbered(c, n[0])->scalar = rf_scalar_at(node_numbered(c, n[0])->dtype, &n[1], 0);
    }
    for (int i = 0; i < of[RF_RECORD_FINISHED].count; i++) {
        const int64_t *n = of[RF_RECORD_FINISHED].at[i].n;
        entry_numbered(c, n[0])->finished_cells = n[1];
    }
    return RF_OK;
}

static rf_status restore_replicated(rf_checkpoint *c, const rf_record *record, rf_error *err) {
    const rf_node *node = node_numbered(c, record->n[0]);
    const rf_node_result *entry = entry_numbered(c, record->n[0]);
    RF_TRY(rf_results_allocate(c->context.results, node, record->n[1], err));
    rf_journal *journal = rf_journals_get(c, "whole", c->plan_number, record->n[0], err);
    rf_journals_load_all(c, journal, rf_place_in_host(entry->whole.data), filled_bytes(node, entry),
                         err);
done:
    return err->status;
}

/* Segments keep their rows, since each may be a sorted run, and go to the ranks in turn. */
static rf_status deal_segments(rf_checkpoint *c, const rf_record *record, rf_journal *rows,
                               rf_journal *segments, rf_error *err) {
    rf_results *results = c->context.results;
    rf_stored *array = stored_of(entry_numbered(c, record->n[0]), record->n[1]);
    int ranks = c->ranks->count, me = c->ranks->rank;
    int64_t count = segments->inherited.bytes / 8, left = record->n[2];
    int64_t *lengths = calloc((size_t)rf_round_up(count + 1, ranks), sizeof *lengths);
    if (!lengths) return rf_fail_memory(err);
    array->row_bytes = record->n[3];
    RF_TRY(rf_journals_load_all(c, segments, rf_place_in_host(lengths), count * 8, err));
    for (int64_t i = 0; i < count && left >= 0; i++) left = lengths[i] > 0 ? left - lengths[i] : -1;
    if (left || rows->inherited.bytes != rf_bytes_times(record->n[2], array->row_bytes))
        rf_checkpoint_misfit(c, err);
    for (const int64_t *turn = lengths; turn < lengths + count && err->status == RF_OK;
         turn += ranks) {
        int64_t first = array->rows;
        for (int rank = 0; rank < me; rank++) first += turn[rank];
        rf_location mine;
        if (rf_store_append(results->store, array, turn, me, ranks, &mine, err) == RF_OK)
            rf_journals_load(c, rows, first * array->row_bytes, mine, turn[me] * array->row_bytes,
                             err);
    }
done:
    free(lengths);
    return err->status;
}

/* Collective, and agrees. */
static rf_status restore_stored(rf_checkpoint *c, const rf_record *record, rf_error *err) {
    bool keys = record->n[1];
    rf_journal *rows = rf_journals_get(c, row_roles[keys], c->plan_number, record->n[0], err);
    rf_journal *segments =
        rf_journals_get(c, length_roles[keys], c->plan_number, record->n[0], err);
    if (segments) deal_segments(c, record, rows, segments, err);
    return rf_journals_confirm(c, rows, err);
}

/* Whether all the rows of an array were restored, if a finished pass made it. */
static bool is_restored(const rf_checkpoint *c, const bool *was_made, const rf_node *array,
                        bool as_table) {
    const rf_results *results = c->context.results;
    const rf_node_result *entry = &results->nodes[array->id];
    if (!was_made[array->id] || (array->kind == RF_NODE_SOURCE && !as_table)) return true;
    if (!entry->whole.data && as_table) return false;
    int64_t rows = array->shape.dim[0];
    if (rows == RF_UNKNOWN) rows = results->lengths[array->shape.rows->id];
    if (rows == RF_UNKNOWN || !rows || !rf_node_row_bytes(array)) return true;
    if (entry->whole.data) return entry->rows >= rows;
    return entry->stored.rows == rows && entry->stored.row_bytes == rf_node_row_bytes(array);
}

static bool has_inputs(const rf_checkpoint *c, const bool *was_made, const rf_program *program) {
    bool has = true;
    for (int i = 0; i < program->sources.count; i++)
        has &= is_restored(c, was_made, program->sources.at[i].origin, false);
    for (int i = 0; i < program->gathers.count; i++)
        has &= is_restored(c, was_made, program->gathers.at[i].leaves.at->origin, false);
    for (int i = 0; i < program->tables.count; i++)
        has &= is_restored(c, was_made, program->tables.at[i], true);
    return has;
}

/* A plan can be sound, and yet not be the one whose results were saved. */
static rf_status check_results(const rf_checkpoint *c, rf_error *err) {
    bool *was_made = calloc((size_t)c->plan->graph.nodes.count + 1, sizeof *was_made), fits = true;
    if (!was_made) return rf_fail_memory(err);
    for (int pass = 0; pass < c->pass; pass++) {
        const rf_draft *draft = &c->plan->passes.at[pass].draft;
        for (int i = 0; i < draft->goals.count; i++) {
            const rf_node *node = draft->goals.at[i].node;
            if (draft->goals.at[i].kind != RF_TO_STORE) continue;
            if (node->kind == RF_NODE_AGGREGATE) node = node->result;
            was_made[node->id] = true;
            fits &= node->shape.ndim || c->context.results->nodes[node->id].has_scalar;
        }
    }
    for (int pass = c->pass; pass < c->plan->passes.count; pass++)
        fits &= has_inputs(c, was_made, &c->plan->passes.at[pass].program);
    free(was_made);
    return fits ? RF_OK : rf_checkpoint_misfit(c, err);
}

/* What must be in memory comes first, and the store takes what is left. */
rf_status rf_results_restore(rf_checkpoint *c, rf_error *err) {
    const rf_records *of = c->found.of;
    restore_numbers(c, err);
    for (int i = 0; i < of[RF_RECORD_WHOLE].count && err->status == RF_OK; i++)
        restore_replicated(c, &of[RF_RECORD_WHOLE].at[i], err);
    rf_memory_pool *memory = c->context.machine->main;
    int64_t held_back = rf_cells_room(c, err), limit = memory->limit;
    rf_agree(c->ranks, err);
    memory->limit = RF_MAX(limit - held_back, 0);
    for (int i = 0; i < of[RF_RECORD_STORED].count && err->status == RF_OK; i++)
        restore_stored(c, &of[RF_RECORD_STORED].at[i], err);
    memory->limit = limit;
    if (err->status == RF_OK) check_results(c, err);
    return rf_agree(c->ranks, err);
}
