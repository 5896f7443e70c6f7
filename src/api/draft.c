#include "api/draft.h"

#include "api/replay.h"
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

void rf_draft_refresh(riffle_context *context) {
    const rf_draft_graph *draft = context->draft;
    if (draft && (draft->replay.cx.computed.count ||
                  rf_catalog_verify(&draft->engine.catalog, &(rf_error){0}) != RF_OK))
        rf_draft_close(context);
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
} visit;

static void make_visit(void *argument) {
    const visit *v = argument;
    rf_replay *replay = &v->draft->replay;
    /* To open a path again is to ask what is there now. Failing leads to a new draft. */
    bool is_new = !v->expression->replayed[RF_IN_DRAFT].number;
    if (is_new && rf_replay_has_opened(replay, v->expression))
        RF_REFUSE(&replay->cx, "the draft is out of date");
    v->visitor(&replay->cx, rf_replay_object(replay, v->expression), v->data);
    v->draft->visits++;
}

static rf_status try_visit(riffle_context *context, visit *v, rf_error *err) {
    if (context->draft || open_draft(context, err) == RF_OK) {
        v->draft = context->draft;
        rf_context_guard(&v->draft->replay.cx, make_visit, v, err);
        rf_catalog_release(&v->draft->engine.catalog);
    }
    if (rf_agree(&context->runtime.ranks, err) != RF_OK) rf_draft_close(context);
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
    if (try_visit(context, &v, err) == RF_OK || !is_used || err->status == RF_ERR_STOPPED)
        return err->status;
    /* Earlier calls may be the cause: they count towards the graph's limits, they may have created
     * the same output, and the files may have changed since. */
    *err = (rf_error){0};
    return try_visit(context, &v, err);
}
