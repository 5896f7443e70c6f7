#include "runner/engine/shared_pass.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "runner/checkpoint/checkpoint.h"
#include "runner/engine/pass.h"
#include "runner/engine/rounds.h"
#include "runner/engine/shared_results.h"

#include <stdlib.h>

enum {
    MOST_OPEN_PARTS = 64,
    MOST_PROGRAM_BYTES = 1 << 20,
    OPEN_PARTS_IN_A_BUDGET = 8, /* they take one part in so many of what is free */
    HELD_IN_A_BUDGET = 4,       /* beyond that, kept arrays go to the store */
    ELEMENTS_TO_OPEN = 1 << 12, /* what opening a part is worth */
};

/* A part between the driver's opening and closing of it. */
typedef struct {
    int index;
    rf_pass pass;
    rf_pass_context context;
    rf_results results; /* the run's, with an arena that no other thread uses */
    rf_trip trip;
    rf_pass_stats stats;
    rf_error failure;
} open_part;

typedef struct {
    const rf_pass_context *context;
    const rf_plan *plan;
    const rf_pass *pass;
    rf_pass_stats *stats;
    rf_arena programs; /* of the open parts */
    open_part *open;
    int open_count;
    int64_t open_bytes, most_open_bytes;
    int64_t room;   /* for more kept arrays that every rank holds */
    int64_t *loads; /* by rank: the elements that it has been dealt */
    int *takers;    /* by part: the one rank that runs it, or as below */
    int failed;     /* the first part that has failed on this rank, or their number */
} sharing;

enum { EACH_RANK = -1, ALL_RANKS = -2 };

static void note_failure(sharing *s, int part, const rf_error *failure, rf_error *err) {
    if (failure->status == RF_OK || part >= s->failed) return;
    s->failed = part;
    *err = *failure;
}

/* Only a checkpoint is sure to be given all of the pass. */
static rf_status heed_stop(const sharing *s, rf_error *err) {
    return s->context->checkpoint ? err->status : rf_interrupt_check(err);
}

static rf_status run_rounds(void *context, int64_t item, int worker, rf_error *err) {
    (void)worker;
    const sharing *s = context;
    open_part *part = &s->open[item];
    if (heed_stop(s, &part->failure) == RF_OK)
        rf_rounds_run(&part->trip.stages, &part->stats, &part->failure);
    return err->status;
}

static void close_part(sharing *s, open_part *part, rf_error *err) {
    bool unfinished = false;
    rf_rounds_stop_reading(&part->trip.stages, &part->failure);
    part->context.results = s->context->results;
    if (part->failure.status == RF_OK) rf_trip_finish(&part->trip, &unfinished, &part->failure);
    rf_trip_close(&part->trip);
    part->pass.program.sinks.count = 0;
    if (unfinished && part->failure.status == RF_OK)
        rf_pass_run(&part->context, &part->pass, &(rf_pass_stats){0}, &part->failure);
    s->stats->rows += part->stats.rows;
    note_failure(s, part->index, &part->failure, err);
}

static void run_open_parts(sharing *s, rf_error *err) {
    rf_pool_run(s->context->machine->pool, s->open_count, run_rounds, s, &(rf_error){0});
    for (int i = 0; i < s->open_count; i++) close_part(s, &s->open[i], err);
    s->stats->rounds += s->open_count > 0;
    s->open_count = 0;
    s->open_bytes = 0;
    rf_arena_free(&s->programs);
}

/* Rounds only read the results, so the scalars that they may want are found first. */
static void find_scalars(rf_results *results, const rf_program *program) {
    rf_scalar value;
    for (int i = 0; i < program->faults.count; i++)
        if (program->faults.at[i].node->kind == RF_NODE_CHECK)
            rf_results_scalar(results, program->faults.at[i].node->args[3], &value, &(rf_error){0});
    for (int i = 0; i < program->finishes.count; i++) {
        const rf_node *extra = program->finishes.at[i].node->args[RF_AGGREGATE_EXTRA];
        if (!extra->shape.ndim && !rf_results_holds(results, extra))
            rf_results_scalar(results, extra, &value, &(rf_error){0});
    }
}

static rf_status open_part_as(sharing *s, int index, const rf_program *program, rf_pass_role role,
                              rf_error *err) {
    open_part *part = &s->open[s->open_count];
    part->index = index;
    part->pass = (rf_pass){.program = *program, .local = true};
    part->context = *s->context;
    part->context.role = role;
    part->stats = (rf_pass_stats){0};
    part->failure.status = RF_OK;
    part->failure.located = part->failure.agreed = false;
    if (rf_trip_open(&part->trip, &part->context, &part->pass, err) != RF_OK) {
        rf_trip_close(&part->trip);
        return err->status;
    }
    find_scalars(s->context->results, program);
    part->results = *s->context->results;
    part->results.arena = &part->trip.pipeline.arena;
    part->context.results = &part->results;
    s->open_count++;
    s->open_bytes += part->trip.memory.host_bytes;
    return RF_OK;
}

/* Whether all that it keeps can be held whole, and if so takes that room. */
static bool takes_room(sharing *s, const rf_program *program, int64_t rows, rf_error *err) {
    int64_t bytes = 0;
    for (int i = 0; i < program->families.count; i++) {
        rf_scalar cells = {0};
        rf_results_scalar(s->context->results, program->families.at[i].cells, &cells, err);
        if (cells.i64 > RF_MOST_REPLICATED_CELLS) return false;
    }
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        if (sink->kind == RF_TO_STORE && !sink->replicated)
            bytes += rf_bytes_times(rf_bytes_times(rows, program->spaces.at[sink->space].scale),
                                    rf_node_row_bytes(sink->node));
    }
    if (bytes && bytes > s->room) return false;
    s->room -= bytes;
    return true;
}

/* One rank writes a checkpoint's journal of small datasets. */
static bool is_for_any_rank(const sharing *s, const rf_sink *sink) {
    if (sink->kind != RF_TO_FILE) return sink->kind == RF_TO_STORE;
    return !s->context->checkpoint &&
           rf_form_is_flat(s->context->outputs->datasets[sink->target].stream);
}

/* The same on every rank. */
static int choose_taker(sharing *s, const rf_program *program, rf_error *err) {
    int64_t rows = 0;
    rf_results_length(s->context->results, program->spaces.at[0].rows, &rows, err);
    if (rf_program_exchanges(program) || rf_pass_reads_store(s->context->results, program) ||
        !takes_room(s, program, rows, err))
        return ALL_RANKS;
    for (int i = 0; i < program->sinks.count; i++)
        if (!is_for_any_rank(s, &program->sinks.at[i])) return EACH_RANK;
    int idlest = 0;
    for (int rank = 1; rank < s->context->request->ranks->count; rank++)
        if (s->loads[rank] < s->loads[idlest]) idlest = rank;
    s->loads[idlest] += rf_bytes_times(rows, program->widest) + ELEMENTS_TO_OPEN;
    return idlest;
}

static rf_status deal_part(sharing *s, int index, rf_error *err) {
    rf_program program;
    RF_TRY(heed_stop(s, err));
    RF_TRY(rf_plan_lower_part(s->plan, s->pass, index, &s->programs, &program, err));
    int taker = s->takers[index] = choose_taker(s, &program, err);
    RF_TRY(err->status);
    if (taker == EACH_RANK) open_part_as(s, index, &program, RF_PART_FOR_EACH, err);
    if (taker == s->context->request->ranks->rank)
        open_part_as(s, index, &program, RF_PART_FOR_ONE, err);
done:
    return err->status;
}

/* Collective, and agrees, on the failure of the first part that has one. */
static rf_status deal_parts(sharing *s, rf_error *err) {
    rf_error failure = {0};
    for (int index = 0; index < s->pass->draft.parts.count && err->status == RF_OK; index++) {
        if (deal_part(s, index, &failure) != RF_OK) note_failure(s, index, &failure, err);
        if (s->open_count == MOST_OPEN_PARTS || s->open_bytes > s->most_open_bytes ||
            s->programs.bytes > MOST_PROGRAM_BYTES)
            run_open_parts(s, err);
    }
    run_open_parts(s, err);
    const rf_ranks *ranks = s->context->request->ranks;
    if (rf_ranks_least(ranks, s->failed) < s->failed) *err = (rf_error){0};
    err->agreed = false; /* it was, among the ranks of a part */
    return rf_agree(ranks, err);
}

/* Collective, and agrees. */
static rf_status run_together(sharing *s, int index, rf_error *err) {
    rf_pass part = {0};
    rf_pass_context context = *s->context;
    rf_pass_stats stats = {0};
    context.role = RF_PART_FOR_ALL;
    rf_plan_lower_part(s->plan, s->pass, index, &s->programs, &part.program, err);
    if (rf_agree(context.request->ranks, err) == RF_OK) rf_pass_run(&context, &part, &stats, err);
    s->stats->rows += stats.rows;
    s->stats->rounds += stats.rounds;
    rf_arena_free(&s->programs);
    return err->status;
}

/* A later gather may want these, though nothing has counted them. */
static void note_kept_lengths(rf_results *results, const rf_draft *pass) {
    for (const rf_goal *goal = pass->goals.at; goal < pass->goals.at + pass->goals.count; goal++) {
        const rf_node_result *entry = &results->nodes[goal->node->id];
        if (rf_goal_keeps(goal) && !rf_node_is_runs(goal->node))
            results->lengths[goal->node->shape.rows->id] =
                entry->whole.data ? entry->rows : entry->stored.rows;
    }
}

/* Its rows are its parts. */
static void show_progress(const sharing *s, int done) {
    const rf_observer *observer = &s->context->request->observer;
    observer->progress(observer->context, s->context->number, s->context->count, done,
                       s->pass->draft.parts.count, 0);
}

rf_status rf_shared_pass_run(const rf_pass_context *context, const rf_plan *plan,
                             const rf_pass *pass, rf_pass_stats *stats, rf_error *err) {
    const rf_ranks *ranks = context->request->ranks;
    const rf_memory_pool *host = &context->machine->host;
    int count = pass->draft.parts.count;
    double began = rf_now();
    *stats = (rf_pass_stats){0};
    rf_stages_take(&(rf_stage_totals){0});
    int64_t room =
        RF_MAX((host->limit - host->planned) / HELD_IN_A_BUDGET - (host->used - host->planned), 0);
    sharing s = {context,
                 plan,
                 pass,
                 stats,
                 .open = malloc((size_t)RF_MIN(count, MOST_OPEN_PARTS) * sizeof *s.open),
                 .most_open_bytes = rf_memory_free(host) / OPEN_PARTS_IN_A_BUDGET,
                 .room = rf_ranks_least(ranks, room),
                 .loads = calloc((size_t)ranks->count, sizeof *s.loads),
                 .takers = calloc((size_t)count, sizeof *s.takers),
                 .failed = count};
    if (!s.open || !s.loads || !s.takers) rf_fail_memory(err);
    if (rf_agree(ranks, err) != RF_OK || !s.open || !s.loads || !s.takers) goto done;
    show_progress(&s, 0);
    context->outputs->keeps_editing = true;
    RF_TRY(rf_outputs_lay_out(context->outputs, context->results, &pass->program, err));
    RF_TRY(deal_parts(&s, err));
    RF_TRY(rf_results_share(ranks, context->results, &pass->draft, s.takers, err));
    for (int index = 0; index < count; index++)
        if (s.takers[index] == ALL_RANKS) RF_TRY(run_together(&s, index, err));
    note_kept_lengths(context->results, &pass->draft);
    if (rf_program_writes(&pass->program)) rf_outputs_end_edits(context->outputs, err);
    RF_TRY(rf_agree(ranks, err));
    show_progress(&s, count);
    stats->seconds = rf_now() - began;
    rf_stages_take(&stats->stages);
done:
    context->outputs->keeps_editing = false;
    free(s.open);
    free(s.loads);
    free(s.takers);
    return err->status;
}
