/* A stream is a computation whose callback sink yields to the program with each batch. */
#include "api/computation.h"
#include "api/values.h"
#include "lang/lower/deliver.h"
#include "lang/object/convert.h"

#include <stdlib.h>

struct riffle_stream {
    riffle_context *context;
    riffle_stream *next; /* of the context's */
    rf_coroutine coroutine;
    riffle_memory memory;
    bool is_closing;
    int64_t first_row;
    int count;
    rf_expression **expressions;
    riffle_array arrays[]; /* of the batch */
};

static rf_status take(void *context, int64_t first_row, const rf_array *arrays, int count,
                      rf_error *err) {
    riffle_stream *stream = context;
    for (int i = 0; i < count; i++) stream->arrays[i] = rf_public_array(&arrays[i], stream->memory);
    stream->first_row = first_row;
    bool is_wanted = arrays->dim[0] || riffle_rank_count(stream->context) > 1;
    if (is_wanted && !stream->is_closing) rf_driver_yield();
    return stream->is_closing ? rf_fail(err, RF_ERR_JOB, "the stream was closed") : RF_OK;
}

static int ask(rf_replay *replay, void *data) {
    riffle_stream *stream = data;
    rf_context *cx = &replay->cx;
    rf_node **nodes = RF_NEW(cx->arena, rf_node *, stream->count);
    for (int i = 0; i < stream->count; i++) {
        nodes[i] = rf_to_node(cx, rf_replay_object(replay, stream->expressions[i]));
        if (!nodes[i]->shape.ndim)
            RF_REFUSE(cx, "value %d of the stream is a scalar, and has no rows", i);
    }
    rf_array_sink sink = {RF_TO_CALLBACK, stream, stream->memory == RIFFLE_DEVICE, .take = take};
    rf_deliver(cx, &sink, nodes, stream->count);
    return 0;
}

static rf_status run(riffle_context *context, void *stream, rf_error *err) {
    rf_computation computation = {ask, .data = stream};
    rf_computation_run(context, &computation, err);
    rf_arena_free(&computation.arena);
    return err->status;
}

static rf_status enlist(riffle_context *context, void *argument, rf_error *err) {
    riffle_stream *stream = argument;
    stream->next = context->streams;
    context->streams = stream;
    return err->status;
}

static void destroy(riffle_stream *stream) {
    for (int i = 0; stream && i < stream->count; i++) rf_expression_release(stream->expressions[i]);
    if (stream) free(stream->expressions);
    free(stream);
}

static riffle_stream *new_stream(int count, riffle_value *const *values, rf_error *err) {
    riffle_stream *stream = calloc(1, sizeof *stream + (size_t)count * sizeof(riffle_array));
    if (stream) stream->expressions = calloc((size_t)count, sizeof(rf_expression *));
    if (!stream || !stream->expressions) {
        rf_fail_memory(err);
        destroy(stream);
        return NULL;
    }
    stream->coroutine = (rf_coroutine){.body = run, .argument = stream};
    stream->count = count;
    for (int i = 0; i < count; i++)
        stream->expressions[i] = rf_expression_retain(values[i]->expression);
    return stream;
}

riffle_stream *riffle_stream_open(riffle_context *context, riffle_memory memory, int count,
                                  riffle_value *const *values) {
    rf_error err = {0};
    if (count < 1 || !values) rf_fail(&err, RF_ERR_JOB, "a stream needs at least one value");
    for (int i = 0; values && i < count; i++) rf_value_check(context, values[i], &err);
    if ((unsigned)memory > RIFFLE_DEVICE)
        rf_fail(&err, RF_ERR_JOB, "the stream's kind of memory is not Riffle's");
    riffle_stream *stream = values && err.status == RF_OK ? new_stream(count, values, &err) : NULL;
    if (stream) {
        stream->context = context;
        stream->memory = memory;
    }
    if (rf_run_unless_failed(context, &err, enlist, stream) == RIFFLE_OK) return stream;
    destroy(stream);
    return NULL;
}

riffle_status riffle_stream_next(riffle_stream *stream, riffle_batch *batch) {
    if (!batch) return rf_api_refuse("the batch is NULL");
    *batch = (riffle_batch){0};
    if (!stream) return rf_api_refuse_null("stream");
    riffle_status status = rf_api_resume(stream->context, &stream->coroutine);
    if (status == RIFFLE_OK && !stream->coroutine.has_finished)
        *batch = (riffle_batch){stream->first_row, stream->arrays->shape[0], stream->arrays};
    return status;
}

/* Where the context cannot be entered, the stream's threads may still use it, so it stays. */
void riffle_stream_close(riffle_stream *stream) {
    if (!stream) return;
    riffle_context *context = stream->context;
    rf_error earlier = *rf_api_error();
    if (rf_api_lock(context) != RIFFLE_OK) return;
    stream->is_closing = true;
    if (stream->coroutine.driver) rf_api_resume(context, &stream->coroutine);
    riffle_stream **link = &context->streams;
    while (*link != stream) link = &(*link)->next;
    *link = stream->next;
    rf_api_unlock(context);
    if (!stream->coroutine.driver) destroy(stream);
    rf_api_restore(&earlier);
}
