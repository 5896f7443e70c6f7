/* Saves and restores the rows that have gone to the caller's memory, or been persisted, so far. */
#include "runner/checkpoint/state.h"
#include "runner/state/persisted.h"

/* The bytes [first, end) of an array, which are in this rank's memory at `place`. */
typedef struct {
    int64_t first, end;
    rf_location place;
} span;

/* The part of those bytes that lies in this rank's share. */
static span own_part(const rf_reserved_array *array, int64_t first, int64_t end) {
    rf_row_range rows = rf_array_rows_of(array, array->ranks->rank);
    int64_t start = rows.first * array->row_bytes;
    first = RF_MAX(first, start);
    return (span){first, RF_MIN(end, start + rows.count * array->row_bytes),
                  rf_place_after(rf_array_place(array), first - start)};
}

/* A pass that is being run again has no sinks, since it has filled them. */
static int64_t filled_bytes(const rf_pipeline *p, const rf_reserved_array *array, int index) {
    for (int i = 0; p && i < p->program->sinks.count; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (sink->kind == RF_TO_MEMORY && sink->target == index)
            return p->spaces[sink->space].before * rf_node_row_bytes(sink->node);
    }
    return array->rows * array->row_bytes;
}

static void save_array(rf_checkpoint *c, const rf_pipeline *p, int index, rf_error *err) {
    const rf_reserved_array *array = &c->context.outputs->arrays[index];
    rf_journal *journal = rf_journals_get(c, "array", c->plan_number, index, err);
    if (!journal || (!array->wanted->sink.is_split && c->ranks->rank > 0)) return;
    span own = own_part(array, journal->saved.bytes, filled_bytes(p, array, index));
    rf_journals_store(c, journal, own.first, own.place, own.end - own.first, err);
}

static rf_persisted *persisted_of(const rf_checkpoint *c, int index) {
    return c->context.outputs->arrays[index].wanted->sink.context;
}

static void save_persisted(rf_checkpoint *c, int index, rf_error *err) {
    const rf_stored *rows = &persisted_of(c, index)->rows;
    rf_journal *journal = rf_journals_get(c, "array", c->plan_number, index, err);
    for (int64_t i = 0; journal && i < rows->segment_count; i++) {
        const rf_segment *segment = &rows->segments[i];
        int64_t first = segment->first * rows->row_bytes;
        if (segment->owner == c->ranks->rank && first >= journal->saved.bytes)
            rf_journals_store(c, journal, first, segment->place, segment->rows * rows->row_bytes,
                              err);
    }
}

void rf_arrays_save(rf_checkpoint *c, const rf_pipeline *p, rf_error *err) {
    for (int pass = 0; pass < c->pass + (p != NULL); pass++) {
        const rf_program *program = &c->plan->passes.at[pass].program;
        for (int i = 0; i < program->sinks.count; i++)
            if (program->sinks.at[i].kind == RF_TO_MEMORY)
                save_array(c, p, program->sinks.at[i].target, err);
            else if (program->sinks.at[i].kind == RF_TO_PERSISTED)
                save_persisted(c, program->sinks.at[i].target, err);
    }
}

/* Collective, and agrees. */
static void restore_array(rf_checkpoint *c, int index, rf_error *err) {
    rf_reserved_array *array = &c->context.outputs->arrays[index];
    rf_journal *journal = rf_journals_get(c, "array", c->plan_number, index, err);
    if (journal && journal->inherited.bytes) rf_array_reserve(array, c->context.results, err);
    if (rf_agree(c->ranks, err) != RF_OK || !journal || !journal->inherited.bytes) return;
    span own = own_part(array, 0, journal->inherited.bytes);
    if (journal->inherited.bytes > array->rows * array->row_bytes) rf_checkpoint_misfit(c, err);
    if (array->wanted->sink.is_split) {
        rf_journals_load(c, journal, own.first, own.place, own.end - own.first, err);
        rf_journals_confirm(c, journal, err);
    } else {
        rf_journals_load_all(c, journal, own.place, own.end, err);
        rf_agree(c->ranks, err);
    }
}

typedef struct {
    const rf_checkpoint *checkpoint;
    rf_journal *journal;
} loading;

static rf_status load_segment(void *context, bool is_own, rf_location place, int64_t first_byte,
                              int64_t bytes, rf_error *err) {
    const loading *l = context;
    return is_own ? rf_journals_load(l->checkpoint, l->journal, first_byte, place, bytes, err)
                  : err->status;
}

/* Collective, and agrees. */
static void restore_persisted(rf_checkpoint *c, const rf_sink *sink, int64_t rows, rf_error *err) {
    loading l = {c, rf_journals_get(c, "array", c->plan_number, sink->target, err)};
    if (l.journal)
        rf_persisted_refill(persisted_of(c, sink->target), c->ranks, rows,
                            rf_node_row_bytes(sink->node), load_segment, &l, err);
    rf_journals_confirm(c, l.journal, err);
}

/* Collective, and agrees. */
static void restore_whole_persisted(rf_checkpoint *c, const rf_sink *sink, rf_error *err) {
    rf_persisted *persisted = persisted_of(c, sink->target);
    int64_t rows;
    rf_results_length(c->context.results, sink->node->shape.rows, &rows, err);
    rf_persisted_begin(persisted, c->context.machine);
    restore_persisted(c, sink, rows, err);
    rf_persisted_end(persisted, c->context.machine);
}

rf_status rf_arrays_restore(rf_checkpoint *c, rf_error *err) {
    for (int pass = 0; pass < c->pass + c->resumes_pass; pass++) {
        const rf_program *program = &c->plan->passes.at[pass].program;
        bool is_filled = pass < c->pass || rf_checkpoint_repeats(c);
        for (int i = 0; i < program->sinks.count && err->status == RF_OK; i++) {
            const rf_sink *sink = &program->sinks.at[i];
            if (sink->kind == RF_TO_MEMORY) restore_array(c, sink->target, err);
            if (sink->kind == RF_TO_PERSISTED && is_filled) restore_whole_persisted(c, sink, err);
        }
    }
    return err->status;
}

rf_status rf_arrays_resume_pass(rf_checkpoint *c, const rf_pipeline *p, rf_error *err) {
    for (int i = 0; i < p->program->sinks.count && err->status == RF_OK; i++) {
        const rf_sink *sink = &p->program->sinks.at[i];
        if (sink->kind == RF_TO_PERSISTED)
            restore_persisted(c, sink, p->spaces[sink->space].before, err);
    }
    return err->status;
}
