#include "api/computation.h"

#include "api/draft.h"
#include "lang/h5py/adding.h"
#include "lang/object/pending.h"
#include "runner/engine/run.h"

_Static_assert((int)RIFFLE_INT8 == RF_I8 && (int)RIFFLE_UINT8 == RF_U8 &&
                   (int)RIFFLE_FLOAT16 == RF_F16 && (int)RIFFLE_FLOAT64 == RF_F64 &&
                   (int)RIFFLE_MAX_DIMS == RF_MAX_DIMS,
               "the public dtypes and axes are numbered as the engine's are");

typedef struct {
    const rf_computation *computation;
    rf_replay replay;
} building;

static void ask(void *argument) {
    building *b = argument;
    rf_context *cx = &b->replay.cx;
    if (b->computation->ask(&b->replay, b->computation->data) < cx->g->effects.files.count)
        RF_REFUSE(cx, "a value comes from an output that is not computed with it; use the value "
                      "that was assigned there, or open the file once it is written");
    rf_finish_outputs(cx);
}

static rf_status build(void *context, const rf_job_host *host, rf_graph *graph, rf_error *err) {
    building *b = context;
    b->replay =
        rf_replay_begin(b->computation->is_guest ? RF_AS_GUEST : RF_IN_COMPUTATION, graph, host);
    return rf_context_guard(&b->replay.cx, ask, b, err);
}

rf_status rf_explain_as_text(const rf_request *request, bool emit_cuda, char **text,
                             rf_error *err) {
    size_t size;
    FILE *out = open_memstream(text, &size);
    if (!out) rf_fail_memory(err);
    if (rf_agree(request->ranks, err) == RF_OK) rf_explain(request, emit_cuda, out, err);
    if (out && ferror(out)) rf_fail_memory(err);
    if ((out && fclose(out) != 0) || !*text) rf_fail_memory(err);
    return rf_agree(request->ranks, err);
}

rf_status rf_computation_run(riffle_context *context, rf_computation *computation, rf_error *err) {
    rf_request request;
    if (rf_api_request(context, &computation->arena, &request, err) != RF_OK) return err->status;
    rf_draft_make_room(context);
    building b = {.computation = computation};
    request.front_end = (rf_front_end){&b, build};
    if (computation->explanation)
        rf_explain_as_text(&request, false, computation->explanation, err);
    else
        rf_run(&request, &computation->outcome, err);
    rf_replay_end(&b.replay);
    /* After a failure, the ranks may not have come equally far. */
    rf_draft_refresh(context, err->status ? (rf_openings){.has_others = true} : b.replay.openings);
    return err->status;
}

void rf_ask_for_result(rf_context *cx, rf_object *object) {
    rf_effects *effects = &cx->g->effects;
    rf_print print = {rf_arena_printf(cx->arena, "%d", effects->prints.count),
                      .value = rf_to_pending(cx, object)};
    RF_PUSH(cx->arena, effects->prints, print);
}

riffle_array rf_public_array(const rf_array *array, riffle_memory memory) {
    riffle_array out = {(void *)array->data, (riffle_dtype)array->dtype, array->ndim,
                        .memory = memory};
    memcpy(out.shape, array->dim, (size_t)array->ndim * sizeof *out.shape);
    return out;
}
