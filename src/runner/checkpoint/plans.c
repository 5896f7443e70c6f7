/* Matches the plans of a run with those that its checkpoint lists, one by one. A finished plan has
 * left only its scalars. The one that was under way is stored, and is run as it was. */
#include "plan/fingerprint.h"
#include "runner/checkpoint/state.h"

#include <limits.h>

/* Above 0 if a later release than this one wrote the manifest, and below 0 for an earlier one. */
static int compare_release(const rf_checkpoint *c) {
    return strverscmp(c->found.of[RF_RECORD_RELEASE].at->text, RF_VERSION);
}

/* A manifest that names no lowering, as in format 1, stores no plan. Its fingerprints cover the
 * passes that the planner makes of the plain graph. */
static bool stores_plans(const rf_checkpoint *c) { return c->found.of[RF_RECORD_LOWERING].count; }

int rf_checkpoint_edition(const rf_checkpoint *c) {
    if (stores_plans(c)) return (int)c->found.of[RF_RECORD_LOWERING].at->n[0];
    if (!c->found.format) return RF_LATEST_EDITION; /* nothing is resumed */
    return RF_FIRST_EDITION + (c->found.format > RF_FIRST_MANIFEST_FORMAT);
}

/* Collective, and agrees. Keeps only the values of earlier plans. The save removes the journals,
 * whose names are about to be used again. */
static rf_status start_plan_again(rf_checkpoint *c, rf_error *err) {
    char text[PATH_MAX + 200];
    snprintf(text, sizeof text,
             "starting the work saved in %.*s again: riffle %.40s computed a part of this job in a "
             "way that has been corrected since",
             PATH_MAX, c->path, c->found.of[RF_RECORD_RELEASE].at->text);
    c->request->observer.notice(c->request->observer.context, text);
    c->found.of[RF_RECORD_PLAN].count = c->found.of[RF_RECORD_VALUE].count = c->plan_number;
    for (int kind = RF_RECORD_CURRENT; kind < RF_RECORD_KINDS; kind++) c->found.of[kind].count = 0;
    rf_journals_close(c);
    return rf_checkpoint_save(c, NULL, err);
}

/* Collective, and agrees. The same job and inputs lower to another graph only after a correction.
 */
static rf_status handle_other_graph(rf_checkpoint *c, rf_error *err) {
    if (c->found.format == RF_FIRST_MANIFEST_FORMAT || compare_release(c) < 0)
        start_plan_again(c, err);
    else
        rf_checkpoint_outdated(c, err);
    return rf_agree(c->ranks, err);
}

/* A later release may have written words that this one does not know. */
static rf_status read_plan(rf_checkpoint *c, rf_arena *arena, rf_plan *plan, rf_error *err) {
    const rf_record *current = c->found.of[RF_RECORD_CURRENT].at;
    rf_error cause = {0};
    if (rf_plan_read(arena, &c->plain, (rf_plan_text){current->text, current->size}, plan,
                     &c->saved_slots, &cause) == RF_OK)
        return RF_OK;
    if (cause.status == RF_ERR_MEMORY) return rf_fail_memory(err);
    if (cause.status == RF_ERR_STOPPED) return rf_fail(err, cause.status, "%s", cause.text);
    if (compare_release(c) > 0) return rf_checkpoint_outdated(c, err);
    char how[300];
    snprintf(how, sizeof how, "its plan cannot be run, since %.200s", cause.text);
    return rf_fail_damaged(c->manifest_path, how, err);
}

/* The fingerprint that the manifest has for this plan, if the job still lowers as it did. */
static uint64_t expected_fingerprint(const rf_checkpoint *c, rf_arena *arena, rf_plan *plan,
                                     rf_error *err) {
    if (stores_plans(c)) return c->plain.fingerprint;
    rf_graph graph = *c->graph;
    graph.arena = arena;
    return rf_plan_make(&graph, c->plain.effects, plan, err) ? 0 : rf_plan_fingerprint(plan);
}

/* Collective, and agrees. For a plan that the manifest lists. */
static rf_status take_up_plan(rf_checkpoint *c, rf_arena *arena, rf_plan *plan, bool *is_planned,
                              rf_error *err) {
    const rf_records *of = c->found.of;
    bool is_finished = c->plan_number < of[RF_RECORD_VALUE].count;
    bool is_last = c->plain.effects == &c->graph->effects;
    uint64_t fingerprint = expected_fingerprint(c, arena, plan, err);
    RF_TRY(rf_agree(c->ranks, err));
    if (fingerprint != (uint64_t)of[RF_RECORD_PLAN].at[c->plan_number].n[0] ||
        (is_finished && is_last))
        return handle_other_graph(c, err);
    *is_planned = !is_finished && of[RF_RECORD_POSITION].count;
    if (*is_planned && stores_plans(c)) read_plan(c, arena, plan, err);
done:
    return rf_agree(c->ranks, err);
}

rf_status rf_checkpoint_enter(rf_checkpoint *c, const rf_catalog *catalog, rf_arena *arena,
                              const rf_effects *effects, rf_plan *plan, bool *is_planned,
                              rf_error *err) {
    *is_planned = false;
    if (!c) return err->status;
    c->plan_number++;
    c->saved_slots = NULL;
    if (rf_plain_graph_make(arena, c->graph, effects, &c->plain, err) == RF_OK &&
        c->ranks->rank == 0) /* the key of a script's plan stands for its inputs */
        rf_identity_add_plan(c, c->script_plan ? &(rf_catalog){0} : catalog, err);
    if (rf_agree(c->ranks, err) == RF_OK && c->plan_number < c->found.of[RF_RECORD_PLAN].count)
        take_up_plan(c, arena, plan, is_planned, err);
    return err->status;
}

bool rf_checkpoint_recall(const rf_checkpoint *c, uint64_t *bits) {
    if (!c || c->plan_number >= c->found.of[RF_RECORD_VALUE].count) return false;
    *bits = (uint64_t)c->found.of[RF_RECORD_VALUE].at[c->plan_number].n[0];
    return true;
}

static rf_status add_to_memo(rf_memo *memo, const rf_node *scalar, int64_t bits, rf_error *err) {
    return rf_memo_add(memo, scalar, &(rf_array){scalar->dtype, .data = &bits}, err);
}

rf_status rf_checkpoint_recall_scalars(rf_checkpoint *c, rf_memo *memo, rf_error *err) {
    const rf_records *known = &c->found.of[RF_RECORD_KNOWN];
    const rf_numbering *plain = &c->plain.numbering;
    RF_TRY(rf_memo_update(memo, err));
    for (; c->next_known < known->count; c->next_known++) {
        const int64_t *n = known->at[c->next_known].n;
        if (n[0] != c->plan_number) break;
        if (n[1] < 0 || n[1] >= plain->nodes.count || plain->nodes.at[n[1]]->shape.ndim)
            return rf_checkpoint_misfit(c, err);
        RF_TRY(add_to_memo(memo, plain->nodes.at[n[1]], n[2], err));
        rf_manifest_put(c->history.stream, RF_RECORD_KNOWN, known->at[c->next_known]);
    }
    add_to_memo(memo, c->plain.effects->prints.at->value.node,
                c->found.of[RF_RECORD_VALUE].at[c->plan_number].n[0], err);
done:
    return err->status;
}

static void record_scalars(const rf_checkpoint *c) {
    for (int i = 0; i < c->plan->copies.count; i++) {
        const rf_node_pair *pair = &c->plan->copies.at[i];
        const rf_node_result *result = &c->context.results->nodes[pair->copy->id];
        if (!rf_is_stored_copy(&c->plain, pair) || !result->has_scalar) continue;
        int number = rf_node_number(&c->plain.numbering, pair->original);
        rf_manifest_put(c->history.stream, RF_RECORD_KNOWN,
                        (rf_record){.n = {c->plan_number, number, (int64_t)result->scalar.bits}});
    }
}

void rf_checkpoint_remember(rf_checkpoint *c, uint64_t bits) {
    if (!c) return;
    if (c->context.results) record_scalars(c);
    rf_manifest_put(c->history.stream, RF_RECORD_VALUE, (rf_record){.n = {(int64_t)bits}});
    c->context.results = NULL;
}

void rf_plans_save(const rf_checkpoint *c, FILE *out, rf_error *err) {
    rf_arena arena = {0};
    rf_plan_text text;
    if (c->ranks->rank == 0 && err->status == RF_OK &&
        rf_plan_write(&arena, &c->plain, c->plan, &text, err) == RF_OK)
        rf_manifest_put(out, RF_RECORD_CURRENT, (rf_record){.text = text.bytes, .size = text.size});
    rf_arena_free(&arena);
}

/* The record that holds the state of each kind of slot. A scan has only a journal. */
static const rf_record_kind records_of_slots[RF_SLOT_KINDS] = {[RF_SLOT_SPACE] = RF_RECORD_SPACE,
                                                               [RF_SLOT_FAULT] = RF_RECORD_FAULT,
                                                               [RF_SLOT_SCAN] = RF_RECORD_KINDS,
                                                               [RF_SLOT_FAMILY] = RF_RECORD_WINDOW,
                                                               [RF_SLOT_ACCUMULATOR] =
                                                                   RF_RECORD_TALLY};

/* A check is repeated in each kernel that needs it, so the number of faults may differ. */
static bool match_kind(rf_checkpoint *c, const rf_slot_keys *now, const rf_slot_keys *saved,
                       rf_slot_kind kind) {
    int count = now->of[kind].count;
    const int *places = c->places[kind] = rf_slot_places(&c->arena, now, saved, kind);
    if (kind != RF_SLOT_FAULT && count != saved->of[kind].count) return false;
    for (int i = 0; i < count; i++)
        if (places[i] < 0 && kind != RF_SLOT_FAULT) return false;
    if (records_of_slots[kind] == RF_RECORD_KINDS) return true;
    rf_records *records = &c->found.of[records_of_slots[kind]];
    if (records->count != saved->of[kind].count) return false;
    rf_record *ordered = RF_NEW(&c->arena, rf_record, count);
    for (int i = 0; i < count; i++)
        if (places[i] >= 0) ordered[i] = records->at[places[i]];
    *records = (rf_records){ordered, count, count};
    return true;
}

static void match_slots(void *context) {
    rf_checkpoint *c = context;
    rf_slot_keys now =
        rf_slot_keys_of(&c->arena, &c->plan->passes.at[c->pass].program, &c->plan->numbering);
    const rf_slot_keys *saved = c->saved_slots ? &c->saved_slots[c->pass] : &now;
    for (rf_slot_kind kind = 0; kind < RF_SLOT_KINDS; kind++) {
        if (match_kind(c, &now, saved, kind)) continue;
        rf_error err = {0};
        rf_checkpoint_misfit(c, &err);
        rf_reraise(&c->arena, &err, (rf_pos){0});
    }
}

rf_status rf_plans_match_slots(rf_checkpoint *c, rf_error *err) {
    return rf_arena_guard(&c->arena, match_slots, c, err);
}
