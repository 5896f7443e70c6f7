#include "runner/engine/timing.h"

#include "base/clock.h"
#include "base/timeline.h"

#include <math.h>

enum { DATASETS_NAMED = 3, CLOCK_PROBES = 16 };

typedef struct {
    char text[512];
    int named; /* in the present list */
} title;

static void list_dataset(title *t, const char *verb, const char *name) {
    size_t used = strlen(t->text);
    if (t->named++ > DATASETS_NAMED) return;
    snprintf(t->text + used, sizeof t->text - used, "%s%.60s", t->named > 1 ? ", " : verb,
             t->named > DATASETS_NAMED ? "..." : name);
}

void rf_timing_name_pass(int number, const rf_program *program, const rf_effects *effects,
                         double began) {
    if (!rf_timeline_is_on()) return;
    title t = {0};
    snprintf(t.text, sizeof t.text, "pass %d", number);
    for (int i = 0; i < program->sources.count; i++) {
        const rf_source *planned = &program->sources.at[i];
        if (planned->origin->kind == RF_NODE_SOURCE && !planned->follows)
            list_dataset(&t, ": reads ", planned->origin->dataset->name);
    }
    const char *writes = t.named ? "; writes " : ": writes ";
    t.named = 0;
    for (int i = 0; i < program->sinks.count; i++) {
        const rf_sink *sink = &program->sinks.at[i];
        if (sink->kind == RF_TO_FILE && !sink->leaf)
            list_dataset(&t, writes, effects->datasets.at[sink->target].name);
    }
    rf_timeline_phase(t.text, began);
}

static void answer_probes(const rf_ranks *ranks, int rank) {
    for (int i = 0; i < CLOCK_PROBES; i++) {
        rf_ranks_swap(ranks, rank, NULL, 0, rank, &(char){0}, 1);
        double now = rf_now();
        rf_ranks_swap(ranks, rank, &now, sizeof now, rank, NULL, 0);
    }
}

/* Rank 0 read its clock between each probe and its answer, which bounds the offset. Bounds that
 * allow 0 are those of ranks that share a clock. */
double rf_timing_clock_offset(const rf_ranks *ranks) {
    for (int rank = 1; ranks->rank == 0 && rank < ranks->count; rank++) answer_probes(ranks, rank);
    double least = -INFINITY, most = INFINITY;
    for (int i = 0; ranks->rank > 0 && i < CLOCK_PROBES; i++) {
        double asked = rf_now(), theirs = 0;
        rf_ranks_swap(ranks, 0, "?", 1, 0, &theirs, sizeof theirs);
        least = fmax(least, theirs - rf_now());
        most = fmin(most, theirs - asked);
    }
    return least <= 0 && most >= 0 ? 0 : (least + most) / 2;
}

static double own_seconds(const rf_stage_totals *totals) {
    double seconds = 0;
    for (int stage = 0; stage < RF_STAGE_COUNT; stage++)
        if (stage != RF_STAGE_COLLECTIVE) seconds += totals->of[stage].waited;
    return seconds;
}

static void add_waits(const rf_outcome *outcome, int pass, double waits[RF_STAGE_COUNT]) {
    const rf_pass_stats *ranks = outcome->passes + (int64_t)pass * outcome->rank_count;
    const rf_stage_totals *slowest = &ranks->stages;
    for (int rank = 1; rank < outcome->rank_count; rank++)
        if (own_seconds(&ranks[rank].stages) > own_seconds(slowest)) slowest = &ranks[rank].stages;
    for (int stage = 0; stage < RF_STAGE_COUNT; stage++) waits[stage] += slowest->of[stage].waited;
}

static rf_bottleneck longest(const double waits[RF_STAGE_COUNT]) {
    rf_stage found = 0;
    for (rf_stage stage = 1; stage < RF_STAGE_COUNT; stage++)
        if (waits[stage] > waits[found]) found = stage;
    return (rf_bottleneck){found, waits[found]};
}

rf_bottleneck rf_bottleneck_of_pass(const rf_outcome *outcome, int pass) {
    double waits[RF_STAGE_COUNT] = {0};
    add_waits(outcome, pass, waits);
    return longest(waits);
}

rf_bottleneck rf_bottleneck_of_run(const rf_outcome *outcome) {
    double waits[RF_STAGE_COUNT] = {0};
    for (int rank = 0; outcome->output_count && rank < outcome->rank_count; rank++)
        waits[RF_STAGE_WRITE] = fmax(waits[RF_STAGE_WRITE], outcome->ranks[rank].commit_seconds);
    for (int pass = 0; pass < outcome->pass_count; pass++) add_waits(outcome, pass, waits);
    return longest(waits);
}
