/* riffle_persist: computes arrays into stores of their own, and makes sources of those. */
#include "api/computation.h"
#include "api/wrap.h"
#include "lang/lower/deliver.h"
#include "lang/object/convert.h"
#include "runner/state/persisted.h"

#include <stdlib.h>

typedef struct {
    riffle_value *given, *made;
    /* The array's shape, and that of the rows that are kept, which are narrower if its own are too
     * wide for a batch. Their lengths are two of the computation's results. */
    rf_array whole, kept;
    int first_result;
} item;

typedef struct {
    int count;
    item *items;
} persisting;

static rf_shared_source *source_of(const item *it) { return it->made->expression->wrapped.source; }

static void release(void *persisted) {
    rf_persisted_close(persisted);
    free(persisted);
}

static rf_array ask_for_length(rf_context *cx, const rf_node *node) {
    rf_array layout = {node->dtype, .ndim = node->shape.ndim};
    memcpy(layout.dim, node->shape.dim, sizeof layout.dim);
    rf_ask_for_result(cx, rf_new_array(cx, node->shape.rows->length));
    return layout;
}

static int ask(rf_replay *replay, void *data) {
    const persisting *p = data;
    rf_context *cx = &replay->cx;
    const rf_effects *effects = &cx->g->effects;
    for (item *it = p->items; it < p->items + p->count; it++) {
        rf_node *node = rf_to_node(cx, rf_replay_object(replay, it->given->expression));
        if (!node->shape.ndim) RF_REFUSE(cx, "an array to persist needs at least one axis");
        rf_array_sink sink = {RF_TO_PERSISTED, .context = source_of(it)->given.user};
        rf_deliver(cx, &sink, &node, 1);
        it->first_result = effects->prints.count;
        it->whole = ask_for_length(cx, node);
        it->kept = ask_for_length(cx, effects->arrays.at[effects->arrays.count - 1].node);
    }
    return 0;
}

static int64_t length_at(const rf_outcome *outcome, int result) {
    return rf_scalar_at(RF_I64, outcome->results[result].value.array.data, 0).i64;
}

/* Collective. */
static void open_source(const rf_ranks *ranks, const item *it, const rf_outcome *outcome,
                        rf_error *err) {
    rf_shared_source *source = source_of(it);
    rf_persisted *persisted = source->given.user;
    rf_hash128 identity = rf_wrapped_identity(ranks, err);
    source->shape = it->whole;
    source->shape.dim[0] = length_at(outcome, it->first_result);
    rf_source_shape shape = {"a persisted array", it->kept.dtype, .ndim = it->kept.ndim};
    memcpy(shape.dim, it->kept.dim, sizeof shape.dim);
    shape.dim[0] = length_at(outcome, it->first_result + 1);
    if (rf_persisted_source_open(&shape, &persisted->rows, &source->info, err) != RF_OK) return;
    rf_memory_source_identify(source->info, identity);
    source->info->handle->gpu_number = persisted->gpu_number;
}

static rf_status persist(riffle_context *context, void *argument, rf_error *err) {
    const persisting *p = argument;
    const rf_ranks *ranks = &context->runtime.ranks;
    rf_computation computation = {ask, .data = argument};
    bool has_run = p->count && rf_computation_run(context, &computation, err) == RF_OK;
    for (int i = 0; has_run && i < p->count; i++)
        open_source(ranks, &p->items[i], &computation.outcome, err);
    rf_arena_free(&computation.arena);
    return rf_agree(ranks, err);
}

static rf_status prepare(riffle_context *context, riffle_value *value, item *it, rf_error *err) {
    if (rf_value_check(context, value, err) != RF_OK) return err->status;
    it->given = rf_value_hold(value);
    rf_persisted *persisted = calloc(1, sizeof *persisted);
    if (!persisted) return rf_fail_memory(err);
    riffle_source given = {.is_constant = true, .release = release, .user = persisted};
    it->made = rf_wrapped_new(context, &given, err);
    rf_placement place = {0};
    place.is_set = riffle_place_of(value, &place.gpu);
    if (it->made) it->made->expression->openings.place = place;
    return err->status;
}

static rf_expression *expression_of_item(const void *items, int index) {
    return ((const item *)items)[index].given->expression;
}

riffle_status riffle_persist(riffle_context *context, int count, riffle_value *const *values,
                             riffle_value **out) {
    rf_error err = {0};
    persisting p = {0};
    if (count < 0 || (count && (!values || !out)))
        rf_fail(&err, RF_ERR_JOB, "expected two arrays of values");
    else if (count && !(p.items = calloc((size_t)count, sizeof *p.items)))
        rf_fail_memory(&err);
    else
        p.count = count;
    for (int i = 0; i < p.count && err.status == RF_OK; i++)
        prepare(context, values[i], &p.items[i], &err);
    rf_intent intent = {"persist", p.count, p.items, .item = expression_of_item};
    riffle_status status = rf_run_together(context, &err, &intent, persist, &p);
    for (int i = 0; out && i < count; i++)
        out[i] = i < p.count ? rf_value_hand_over(p.items[i].made, status) : NULL;
    for (int i = 0; i < p.count; i++) rf_value_drop(p.items[i].given);
    free(p.items);
    return status;
}
