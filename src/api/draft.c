#include "api/draft.h"

#include "api/replay.h"
#include "lang/inputs/file_object.h"
#include "runner/engine/engine.h"

#include <stdlib.h>

/* A draft serves this many visits more than it has made replays, so that on average a visit pays
 * for at most one replay. */
enum { SPARE_VISITS = 2048 };

typedef struct rf_draft_graph {
    rf_arena arena;
    rf_request request;
    rf_engine engine;
    rf_replay replay;
    unsigned options_version;
    int64_t visits;
} rf_draft_graph;

void rf_draft_close(riffle_context *context) {
    rf_draft_graph *draft = context->draft;
    if (!draft) return;
    rf_engine_close(&draft->engine);
    rf_replay_end(&draft->replay);
    rf_arena_free(&draft->arena);
    free(draft);
    context->draft = NULL;
}

static bool is_current(const rf_draft_graph *draft, rf_openings openings) {
    if (draft->replay.cx.computed.count) return false;
    if (!openings.first && !openings.has_others) return true;
    const rf_object *file =
        openings.has_others ? NULL : rf_replay_find(&draft->replay, openings.first);
    return rf_catalog_is_current(&draft->engine.catalog, file ? file->place->input : NULL);
}

void rf_draft_refresh(riffle_context *context, rf_openings openings) {
    if (context->draft && !is_current(context->draft, openings)) rf_draft_close(context);
}

static rf_status open_draft(riffle_context *context, rf_error *err) {
    rf_draft_graph *draft = context->draft = calloc(1, sizeof *draft);
    if (!draft) rf_fail_memory(err);
    if (rf_agree(&context->runtime.ranks, err) != RF_OK || !draft) return err->status;
    draft->options_version = context->options_version;
    draft->engine.request = &draft->request;
    RF_TRY(rf_api_request(context, &draft->arena, &draft->request, err));
    RF_TRY(rf_engine_open(&draft->engine, err));
    draft->replay = rf_replay_begin(RF_IN_DRAFT, &draft->engine.graph, &draft->engine.host);
done:
    return err->status;
}

typedef struct {
    rf_draft_graph *draft;
    rf_expression *expression;
    rf_draft_visitor *visitor;
    void *data;
    bool has_reopened; /* the expression is new, and opens a file that the draft knew already */
} visit;

static void make_visit(void *argument) {
    visit *v = argument;
    rf_replay *replay = &v->draft->replay;
    const rf_catalog *catalog = &v->draft->engine.catalog;
    bool opens =
        !v->expression->replayed[RF_IN_DRAFT].number && rf_expression_calls(v->expression, "open");
    int64_t reopened = catalog->reopened;
    v->draft->visits++;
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

static rf_status try_visit(riffle_context *context, visit *v, rf_error *err) {
    const rf_ranks *ranks = &context->runtime.ranks;
    bool is_sound = false;
    if (context->draft || open_draft(context, err) == RF_OK) {
        v->draft = context->draft;
        rf_context_guard(&v->draft->replay.cx, make_visit, v, err);
        rf_catalog_release(&v->draft->engine.catalog);
        is_sound = outlives(v->draft, err->status);
    }
    if (rf_agree(ranks, err) != RF_OK && !rf_ranks_least(ranks, is_sound)) rf_draft_close(context);
    return err->status;
}

rf_status rf_draft_visit(riffle_context *context, rf_expression *expression,
                         rf_draft_visitor *visitor, void *data, rf_error *err) {
    const rf_draft_graph *draft = context->draft;
    if (draft && (draft->options_version != context->options_version ||
                  draft->visits > draft->replay.repeats + SPARE_VISITS))
        rf_draft_close(context);
    bool is_used = context->draft;
    visit v = {.expression = expression, .visitor = visitor, .data = data};
    bool is_in_doubt =
        try_visit(context, &v, err) == RF_OK ? v.has_reopened : err->status != RF_ERR_STOPPED;
    if (!is_used || !is_in_doubt) return err->status;
    /* A failure, or a file that is opened again, must not rest on what the files once were. */
    rf_draft_refresh(context, expression->openings);
    if (context->draft) return err->status;
    *err = (rf_error){0};
    return try_visit(context, &v, err);
}
