/* A stream is a computation whose callback sink yields to the program with each batch. */
#include "api/stream.h"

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
    uint64_t number; /* among the context's, which is the same on all ranks */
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
    stream->number = ++context->streams_opened;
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
    for (int i = 0; i < count; i++) stream->expressions[i] = rf_value_expression(values[i]);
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
    rf_intent intent = {"open a stream of", count, stream ? stream->expressions : NULL,
                        rf_item_of_expressions, .details.low = memory};
    if (rf_run_together(context, &err, &intent, enlist, stream) == RIFFLE_OK) return stream;
    destroy(stream);
    return NULL;
}

static rf_status go_on(riffle_context *context, void *unused, rf_error *err) {
    (void)context, (void)unused;
    return err->status;
}

/* With the context's lock. The first batch reads the options and the program's arrays, so they are
 * compared then. A rank that closes the stream takes part in its next round, and fails it. */
static riffle_status meet(riffle_stream *stream) {
    if (riffle_rank_count(stream->context) == 1 || stream->coroutine.has_finished) return RIFFLE_OK;
    bool has_begun = stream->coroutine.driver;
    rf_intent intent = {has_begun ? "go on with or close a stream" : "begin a stream of",
                        has_begun ? 0 : stream->count,
                        stream->expressions,
                        rf_item_of_expressions,
                        .details.low = stream->number,
                        .has_begun = has_begun};
    return rf_run_together(stream->context, &(rf_error){0}, &intent, go_on, NULL);
}

riffle_stream *rf_stream_end(riffle_stream *stream) {
    stream->is_closing = true;
    if (stream->coroutine.driver) rf_api_resume(stream->context, &stream->coroutine);
    return stream->next;
}

riffle_status riffle_stream_next(riffle_stream *stream, riffle_batch *batch) {
    if (!batch) return rf_api_refuse("the batch is NULL");
    *batch = (riffle_batch){0};
    if (!stream) return rf_api_refuse_null("stream");
    riffle_status status = rf_api_lock(stream->context);
    if (status != RIFFLE_OK) return status;
    status = meet(stream);
    if (status == RIFFLE_OK) status = rf_api_resume(stream->context, &stream->coroutine);
    rf_api_unlock(stream->context);
    if (status == RIFFLE_OK && !stream->coroutine.has_finished)
        *batch = (riffle_batch){stream->first_row, stream->arrays->shape[0], stream->arrays};
    return status;
}

/* Where the context cannot be entered, or the ranks do not meet, the stream's threads may still use
 * it. So it stays until the context is freed. */
void riffle_stream_close(riffle_stream *stream) {
    if (!stream) return;
    riffle_context *context = stream->context;
    rf_error earlier = *rf_api_error();
    if (rf_api_lock(context) != RIFFLE_OK) return;
    if (stream->coroutine.driver && meet(stream) == RIFFLE_OK) rf_stream_end(stream);
    if (!stream->coroutine.driver) {
        riffle_stream **link = &context->streams;
        while (*link != stream) link = &(*link)->next;
        *link = stream->next;
        destroy(stream);
    }
    rf_api_unlock(context);
    rf_api_restore(&earlier);
}
