#include "api/draft.h"

#include "api/intent.h"
#include "api/replay.h"
#include "base/clock.h"
#include "lang/inputs/file_object.h"
#include "runner/engine/engine.h"

#include <stdlib.h>

/* A draft serves this many visits more than it has made replays, so that on average a visit pays
 * for at most one replay. Inputs add to that, as a new draft would examine them all again. */
enum { SPARE_VISITS = 2048, VISITS_PER_INPUT = 32 };
enum { INPUTS_WORTH_FREEING = 2048, PAUSE_IN_LOOKS = 8, STEPS_TO_MEMBERS = 256 };
static const double slow_look_seconds = 1e-3;
/* Files times ranks. Beyond this, a file system is spared by sharing the files out. */
enum { MOST_OWN_OPENINGS = 100000 };

typedef struct rf_draft_graph {
    rf_arena arena;
    rf_request request;
    rf_engine engine;
    rf_replay replay;
    unsigned options_version;
    int64_t visits;
    double next_full_look; /* see needs_no_full_look */
    int inputs_at_last_run;
    rf_job_host host; /* the engine's, but for what this draft declines */
    /* Of a rank's own draft: */
    rf_runtime runtime;
    int rank_count;
    bool has_needed_ranks;
    bool has_needed_probes; /* of a shared one */
} rf_draft_graph;

typedef enum { SHARED, OWN } draft_kind;

static void close_draft(riffle_context *context, draft_kind kind) {
    rf_draft_graph *draft = context->drafts[kind];
    if (!draft) return;
    rf_engine_close(&draft->engine);
    rf_replay_end(&draft->replay);
    rf_arena_free(&draft->arena);
    free(draft);
    context->drafts[kind] = NULL;
}

void rf_draft_close(riffle_context *context) {
    close_draft(context, SHARED);
    close_draft(context, OWN);
}

/* Whether the members of inputs that the expression is made from are as they were. False too once
 * it has used up its steps. */
static bool has_current_members(const rf_draft_graph *draft, const rf_expression *e, int *steps) {
    if (!e->openings.first) return true;
    const rf_object *x = rf_replay_find(&draft->replay, e);
    if (x && (x->kind == RF_OBJECT_GROUP || x->kind == RF_OBJECT_DATASET))
        return x->place->is_output || rf_catalog_object_is_current(&draft->engine.catalog,
                                                                   x->place->input, x->place->name);
    if (rf_expression_opens(e) || --*steps < 0) return false;
    for (int i = 0; i < e->count; i++)
        if (!has_current_members(draft, e->operands[i], steps)) return false;
    return true;
}

/* A look at the files of thousands of arrays, repeated for each of them, would take quadratic time.
 * So for a few times as long as a slow one took, only the members in question are looked at. */
static bool needs_no_full_look(const rf_draft_graph *draft, const rf_expression *subject) {
    if (!rf_graph_has_many_inputs(&draft->engine.graph) ||
        !rf_ranks_any(draft->request.ranks, rf_now() < draft->next_full_look))
        return false;
    return !subject || has_current_members(draft, subject, &(int){STEPS_TO_MEMBERS});
}

static bool is_current(rf_draft_graph *draft, rf_openings openings, const rf_expression *subject) {
    /* What it has computed may rest on any file, or on the program's memory. */
    bool has_computed = draft->replay.cx.computed.count;
    if (has_computed && rf_ranks_any(draft->request.ranks, draft->replay.sources.count))
        return false;
    if (!has_computed && !openings.first && !openings.has_others) return true;
    if (needs_no_full_look(draft, subject)) return true;
    const rf_object *file =
        has_computed || openings.has_others ? NULL : rf_replay_find(&draft->replay, openings.first);
    double began = rf_now();
    bool is_same = rf_catalog_is_current(&draft->engine.catalog, file ? file->place->input : NULL);
    double ended = rf_now();
    if (ended - began > slow_look_seconds)
        draft->next_full_look = ended + PAUSE_IN_LOOKS * (ended - began);
    return is_same;
}

/* `subject` is the expression that is asked about, if any. */
static void refresh(riffle_context *context, draft_kind kind, rf_openings openings,
                    const rf_expression *subject) {
    if (context->drafts[kind] && !is_current(context->drafts[kind], openings, subject))
        close_draft(context, kind);
}

void rf_draft_refresh(riffle_context *context, rf_openings openings) {
    refresh(context, SHARED, openings, NULL);
    refresh(context, OWN, openings, NULL);
}

void rf_draft_make_room(riffle_context *context) {
    for (draft_kind kind = SHARED; kind <= OWN; kind++) {
        rf_draft_graph *draft = context->drafts[kind];
        if (!draft) continue;
        int inputs = draft->engine.graph.input_count, before = draft->inputs_at_last_run;
        draft->inputs_at_last_run = inputs;
        if (rf_ranks_any(draft->request.ranks, inputs > RF_MAX(2 * before, INPUTS_WORTH_FREEING)))
            close_draft(context, kind);
    }
}

static rf_draft_graph *draft_of_host(void *host_context) {
    return (rf_draft_graph *)((char *)rf_engine_of(host_context) -
                              offsetof(rf_draft_graph, engine));
}

static rf_status need_ranks(void *host_context, rf_error *err) {
    draft_of_host(host_context)->has_needed_ranks = true;
    return rf_fail(err, RF_ERR_JOB, "this needs all the ranks");
}

static rf_status decline_to_compute(void *context, rf_node *scalar, rf_scalar *out, rf_error *err) {
    (void)scalar, (void)out;
    return need_ranks(context, err);
}

static rf_status decline_array(void *context, rf_node *array, rf_array *out, rf_error *err) {
    (void)array, (void)out;
    return need_ranks(context, err);
}

/* A draft reads no rows just to choose a method. So if it has to compute after all, its nodes may
 * be the slow ones, and the visit is better made again in a draft that does choose. */
static bool lacks_probes(void *host_context, rf_error *err) {
    rf_draft_graph *draft = draft_of_host(host_context);
    if (!draft->replay.cx.wants_probes) return false;
    rf_fail(err, RF_ERR_JOB, "this needs a look at the data");
    return draft->has_needed_probes = true;
}

static rf_status compute_scalar(void *context, rf_node *scalar, rf_scalar *out, rf_error *err) {
    if (lacks_probes(context, err)) return err->status;
    rf_engine_of(context)->catalog.has_read_elements = true;
    return rf_engine_of(context)->host.compute(context, scalar, out, err);
}

static rf_status compute_array(void *context, rf_node *array, rf_array *out, rf_error *err) {
    if (lacks_probes(context, err)) return err->status;
    rf_engine_of(context)->catalog.has_read_elements = true;
    return rf_engine_of(context)->host.compute_array(context, array, out, err);
}

static rf_status open_few(void *context, const char *const *patterns, int count, bool skip_missing,
                          void **file, rf_error *err) {
    const rf_draft_graph *draft = draft_of_host(context);
    const rf_job_host *host = &draft->engine.host;
    int files = 0;
    if (host->open_many(context, patterns, count, skip_missing, file, err) == RF_OK)
        host->files(context, *file, &(void *const *){0}, &(const char *const *){0}, &files, err);
    bool are_many = files > 1 && (int64_t)files * draft->rank_count > MOST_OWN_OPENINGS;
    return are_many ? need_ranks(context, err) : err->status;
}

/* It computes nothing, so it has a nominal share of the host, which is the same on all ranks. */
static rf_status open_own_engine(riffle_context *context, rf_draft_graph *draft, rf_error *err) {
    draft->runtime = (rf_runtime){rf_ranks_alone, .is_measured = true,
                                  .resources = {.threads = 1, .memory = INT64_MAX}};
    draft->rank_count = riffle_rank_count(context);
    draft->request = (rf_request){&draft->runtime, &draft->runtime.ranks, .arena = &draft->arena,
                                  .options.limits_rows = context->options.limits_rows,
                                  .options.limit_rows = context->options.limit_rows};
    if (rf_engine_open(&draft->engine, err) != RF_OK) return err->status;
    draft->host = draft->engine.host;
    draft->host.compute = decline_to_compute;
    draft->host.compute_array = decline_array;
    draft->host.open_many = open_few;
    draft->host.may_overwrite = context->options.overwrite || context->options.checkpoint;
    draft->replay = rf_replay_begin(RF_IN_OWN_DRAFT, &draft->engine.graph, &draft->host);
    return RF_OK;
}

static const rf_ranks *ranks_of(const riffle_context *context, draft_kind kind) {
    return kind == OWN ? &rf_ranks_alone : &context->runtime.ranks;
}

static rf_status open_draft(riffle_context *context, draft_kind kind, rf_error *err) {
    rf_draft_graph *draft = context->drafts[kind] = calloc(1, sizeof *draft);
    if (!draft) rf_fail_memory(err);
    if (rf_agree(ranks_of(context, kind), err) != RF_OK || !draft) return err->status;
    draft->options_version = context->options_version;
    draft->engine.request = &draft->request;
    if (kind == OWN) return open_own_engine(context, draft, err);
    RF_TRY(rf_api_request(context, &draft->arena, &draft->request, err));
    RF_TRY(rf_engine_open(&draft->engine, err));
    draft->host = draft->engine.host;
    draft->host.compute = compute_scalar;
    draft->host.compute_array = compute_array;
    draft->replay = rf_replay_begin(RF_IN_DRAFT, &draft->engine.graph, &draft->host);
done:
    return err->status;
}

rf_object *rf_draft_find(const rf_context *cx, const rf_expression *expression) {
    _Static_assert(!offsetof(rf_replay, cx), "a visitor's context is its replay");
    return rf_replay_find((const rf_replay *)cx, expression);
}

typedef struct {
    rf_expression *expression;
    rf_draft_visitor *visitor;
    void *data;
    const rf_openings *to_refresh; /* or NULL */
    rf_draft_graph *draft;
    bool has_reopened; /* the expression is new, and opens a file that the draft knew already */
    bool needs_ranks;
    bool probes; /* it may read rows to choose methods */
} visit;

static void make_visit(void *argument) {
    visit *v = argument;
    rf_replay *replay = &v->draft->replay;
    const rf_catalog *catalog = &v->draft->engine.catalog;
    bool opens =
        !v->expression->replayed[replay->slot].number && rf_expression_opens(v->expression);
    int64_t reopened = catalog->reopened;
    v->draft->visits++;
    v->draft->has_needed_ranks = false;
    v->visitor(&replay->cx, rf_replay_object(replay, v->expression), v->data);
    v->has_reopened = opens && catalog->reopened > reopened;
}

/* A mere mistake leaves the draft as good as it was. Otherwise it may be half changed, or earlier
 * calls may be the cause: they count towards the graph's limits, and may have created the same
 * output. */
static bool outlives(const rf_draft_graph *draft, rf_status failure) {
    bool is_mistake =
        failure != RF_ERR_MEMORY && failure != RF_ERR_DEVICE && failure != RF_ERR_STOPPED;
    return is_mistake && !rf_replay_has_spoiled_output(&draft->replay) &&
           !rf_graph_is_full(&draft->engine.graph);
}

static rf_status try_visit(riffle_context *context, draft_kind kind, visit *v, rf_error *err) {
    const rf_ranks *ranks = ranks_of(context, kind);
    bool is_sound = false;
    if (context->drafts[kind] || open_draft(context, kind, err) == RF_OK) {
        v->draft = context->drafts[kind];
        v->draft->host.will_run = v->probes;
        rf_context_guard(&v->draft->replay.cx, make_visit, v, err);
        if (v->draft->has_needed_probes) { /* on every rank, since their drafts are alike */
            close_draft(context, kind);
            *err = (rf_error){0};
            v->probes = true;
            return try_visit(context, kind, v, err);
        }
        rf_catalog_release(&v->draft->engine.catalog);
        is_sound = outlives(v->draft, err->status);
        v->needs_ranks = v->draft->has_needed_ranks;
        if (v->needs_ranks && !rf_replay_find(&v->draft->replay, v->expression))
            v->expression->needs_ranks = true;
    }
    if (rf_agree(ranks, err) != RF_OK && !rf_ranks_least(ranks, is_sound))
        close_draft(context, kind);
    return err->status;
}

static rf_status visit_draft(riffle_context *context, draft_kind kind, visit *v, rf_error *err) {
    const rf_ranks *ranks = ranks_of(context, kind);
    if (v->to_refresh) refresh(context, kind, *v->to_refresh, v->expression);
    const rf_draft_graph *draft = context->drafts[kind];
    if (draft &&
        rf_ranks_any(ranks, draft->options_version != context->options_version ||
                                draft->visits > draft->replay.repeats +
                                                    rf_graph_limit(&draft->engine.graph,
                                                                   SPARE_VISITS, VISITS_PER_INPUT)))
        close_draft(context, kind);
    bool is_used = context->drafts[kind];
    bool is_in_doubt = try_visit(context, kind, v, err) == RF_OK
                           ? rf_ranks_any(ranks, v->has_reopened)
                           : err->status != RF_ERR_STOPPED && !v->needs_ranks;
    if (!is_used || !is_in_doubt) return err->status;
    /* A failure, or a file that is opened again, must not rest on what the files once were. */
    if (context->drafts[kind] && err->status == RF_OK) context->drafts[kind]->next_full_look = 0;
    refresh(context, kind, v->expression->openings, v->expression);
    if (context->drafts[kind]) return err->status;
    *err = (rf_error){0};
    return try_visit(context, kind, v, err);
}

static rf_status visit_drafts(riffle_context *context, visit *v, rf_error *err) {
    rf_expression *e = v->expression;
    if (riffle_rank_count(context) == 1) return visit_draft(context, SHARED, v, err);
    for (int i = 0; i < rf_expression_part_count(e); i++)
        e->needs_ranks |= rf_expression_part(e, i)->needs_ranks;
    if (!e->needs_ranks) {
        visit_draft(context, OWN, v, err);
        if (!v->needs_ranks) return err->status;
        *err = (rf_error){0};
    }
    rf_intent intent = {
        "find the shape of", 1, &e, rf_item_of_expressions, .details.low = v->to_refresh != NULL,
        .is_for_draft = true};
    if (rf_api_meet(context, &intent, err) != RF_OK) return err->status;
    return visit_draft(context, SHARED, v, err);
}

rf_status rf_draft_visit(riffle_context *context, rf_expression *expression,
                         rf_draft_visitor *visitor, void *data, rf_error *err) {
    return visit_drafts(context, &(visit){expression, visitor, .data = data}, err);
}

rf_status rf_draft_visit_afresh(riffle_context *context, rf_expression *expression,
                                rf_openings openings, rf_draft_visitor *visitor, void *data,
                                rf_error *err) {
    return visit_drafts(context, &(visit){expression, visitor, data, .to_refresh = &openings}, err);
}
