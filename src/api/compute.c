/* riffle_compute: values into the program's memory, its callbacks and files. */
#include "api/computation.h"
#include "api/wrap.h"
#include "base/text.h"
#include "lang/lower/deliver.h"
#include "lang/lower/shape.h"
#include "lang/object/convert.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    riffle_target *target;
    riffle_target given; /* as it was before the call */
    const rf_replay *replay;
    int number;
    bool is_scalar;
    int result;     /* among the outcome's, or -1 if it goes through a sink */
    void *obtained; /* from riffle_allocate, and the caller's only if all goes well */
    int gpu;        /* that has it */
} delivery;

typedef struct {
    int count;
    riffle_target *targets;
    delivery *deliveries;
} computing;

static rf_status check_buffer(const delivery *d, const riffle_array *layout, int64_t bytes,
                              rf_error *err) {
    if (d->given.array.dtype != layout->dtype)
        return rf_fail(err, RF_ERR_JOB, "the value of target %d is %s, but its array is not",
                       d->number, rf_dtype_name((rf_dtype)layout->dtype));
    if (d->given.capacity < bytes)
        return rf_fail(err, RF_ERR_JOB,
                       "target %d needs %" PRId64 " bytes, but its capacity is %" PRId64, d->number,
                       bytes, d->given.capacity);
    /* A scalar is stored only when all has been read. */
    for (int i = 0; !d->is_scalar && i < d->replay->sources.count; i++) {
        if (rf_wrapped_overlaps(d->replay->sources.at[i], d->given.array.data, bytes))
            return rf_fail(err, RF_ERR_JOB,
                           "the memory of target %d overlaps an input; compute into other memory, "
                           "and copy it afterwards",
                           d->number);
    }
    return RF_OK;
}

/* A scalar comes through a sink as an array of one element. */
static riffle_array layout_for(const delivery *d, rf_array rows) {
    if (d->is_scalar) rows.ndim = 0;
    return rf_public_array(&rows, d->given.array.memory);
}

static rf_status reserve(void *context, int array, const rf_array_share *share, void **data,
                         rf_error *err) {
    (void)array;
    delivery *d = context;
    riffle_array layout = layout_for(d, share->rows);
    int64_t bytes = rf_array_size(&share->rows) * rf_dtype_size(share->rows.dtype);
    if (d->given.array.data) {
        if (check_buffer(d, &layout, bytes, err) != RF_OK) return err->status;
        layout.data = d->given.array.data;
    } else if (d->given.allocate) {
        layout.data = d->given.allocate(d->given.user, &layout);
    } else {
        d->gpu = layout.memory == RIFFLE_DEVICE ? share->gpu : RIFFLE_NO_GPU;
        layout.data = d->obtained = riffle_allocate(d->gpu, bytes);
    }
    if (!layout.data && (bytes || !d->given.allocate))
        return rf_fail(
            err, RF_ERR_MEMORY,
            "there is no %smemory for a result of %s; write it to a file, or take it in batches",
            layout.memory == RIFFLE_DEVICE ? "GPU " : "", rf_size_text(bytes).text);
    d->target->array = layout;
    d->target->first_row = share->first_row;
    *data = layout.data;
    return RF_OK;
}

static rf_status take(void *context, int64_t first_row, const rf_array *arrays, int count,
                      rf_error *err) {
    (void)count;
    const delivery *d = context;
    if (!arrays->dim[0]) return RF_OK;
    riffle_array rows = layout_for(d, *arrays);
    int code = d->given.write(d->given.user, first_row, &rows);
    return code ? rf_fail(err, RF_ERR_IO,
                          "the callback of target %d failed with code %d at row %" PRId64,
                          d->number, code, first_row)
                : RF_OK;
}

static void ask_for_numbers(rf_context *cx, delivery *d, rf_object *object) {
    const riffle_target *target = &d->given;
    rf_node *node = rf_to_node(cx, object);
    bool on_device = target->array.memory == RIFFLE_DEVICE;
    d->is_scalar = !node->shape.ndim;
    if (d->is_scalar && !on_device && !target->write) {
        rf_error err = {0};
        void *data;
        if (reserve(d, 0, &(rf_array_share){.rows.dtype = node->dtype}, &data, &err) != RF_OK)
            rf_reraise(cx->arena, &err, (rf_pos){0});
        d->result = cx->g->effects.prints.count;
        rf_ask_for_result(cx, rf_new_array(cx, node));
        return;
    }
    if (d->is_scalar) node = rf_insert_axis(cx, node, 0);
    rf_array_sink sink = {.kind = target->write ? RF_TO_CALLBACK : RF_TO_MEMORY,
                          .context = d,
                          .on_device = on_device,
                          .gpu_number = on_device ? RF_MAX(target->gpu_number, 0) : 0,
                          .is_split = target->own_rows && !d->is_scalar,
                          .allocates = !target->array.data && !target->allocate,
                          .reserve = reserve,
                          .take = take};
    rf_deliver(cx, &sink, &node, 1);
}

static bool is_first_of_its_output(const computing *c, int index) {
    for (int i = 0; i < index; i++)
        if (c->targets[i].value->output == c->targets[index].value->output) return false;
    return true;
}

static int ask(rf_replay *replay, void *data) {
    computing *c = data;
    c->deliveries = RF_NEW(replay->cx.arena, delivery, c->count);
    int outputs = 0;
    for (int i = 0; i < c->count; i++) {
        delivery *d = &c->deliveries[i];
        *d = (delivery){&c->targets[i], c->targets[i], replay, .number = i, .result = -1};
        const riffle_value *value = d->given.value;
        rf_object *object = rf_replay_object(replay, value->expression);
        if (value->output && object->kind == RF_OBJECT_GROUP) {
            rf_replay_object(replay, value->output->last_step);
            outputs += is_first_of_its_output(c, i);
        } else {
            ask_for_numbers(&replay->cx, d, object);
        }
    }
    return outputs;
}

static rf_status compute(riffle_context *context, void *argument, rf_error *err) {
    computing *c = argument;
    rf_computation computation = {ask, .data = c};
    if (c->count) rf_computation_run(context, &computation, err);
    for (int i = 0; c->deliveries && i < c->count; i++) {
        const delivery *d = &c->deliveries[i];
        if (!d->target) break; /* the replay failed before it came to this one */
        if (err->status == RF_OK && d->result >= 0) {
            const rf_array *scalar = &computation.outcome.results[d->result].value.array;
            memcpy(d->target->array.data, scalar->data, (size_t)rf_dtype_size(scalar->dtype));
        } else if (err->status != RF_OK) {
            riffle_free(d->gpu, d->obtained);
            *d->target = d->given;
        }
    }
    rf_arena_free(&computation.arena);
    return err->status;
}

static rf_expression *subject_of_target(const void *targets, int index) {
    return rf_value_subject(((const riffle_target *)targets)[index].value);
}

/* Where a result goes decides the plan, but not how its memory is obtained. */
static rf_intent intent_of(int count, const riffle_target *targets, char *about, size_t size) {
    rf_intent intent = {"compute", count, targets, subject_of_target, .about_details = about};
    for (int i = 0; i < count; i++) {
        const riffle_target *t = &targets[i];
        bool manner[] = {t->array.memory == RIFFLE_DEVICE, t->write != NULL, t->own_rows};
        intent.details = rf_hash128_of(intent.details, manner, sizeof manner);
        if (!*about)
            rf_text_append(about, size, "%s%s%s", manner[0] ? ", onto the GPU" : "",
                           manner[1] ? ", for a callback" : "", manner[2] ? ", as own rows" : "");
    }
    return intent;
}

riffle_status riffle_compute(riffle_context *context, int count, riffle_target *targets) {
    rf_error err = {0};
    if (count < 0 || (count && !targets)) rf_fail(&err, RF_ERR_JOB, "expected an array of targets");
    for (int i = 0; targets && err.status == RF_OK && i < count; i++) {
        rf_value_check(context, targets[i].value, &err);
        if ((unsigned)targets[i].array.memory > RIFFLE_DEVICE)
            rf_fail(&err, RF_ERR_JOB, "the kind of memory of target %d is not Riffle's", i);
    }
    int held = targets && err.status == RF_OK ? count : 0;
    for (int i = 0; i < held; i++) rf_value_hold(targets[i].value);
    char about[64] = "";
    rf_intent intent = intent_of(held, targets, about, sizeof about);
    riffle_status status =
        rf_run_together(context, &err, &intent, compute, &(computing){count, .targets = targets});
    for (int i = 0; i < held; i++) rf_value_drop(targets[i].value);
    return status;
}

typedef struct {
    computing computing;
    char *text;
} explaining;

static rf_status explain(riffle_context *context, void *argument, rf_error *err) {
    explaining *e = argument;
    rf_computation computation = {ask, .data = &e->computing, .explanation = &e->text};
    rf_computation_run(context, &computation, err);
    for (int i = 0; e->computing.deliveries && i < e->computing.count; i++)
        riffle_free(e->computing.deliveries[i].gpu, e->computing.deliveries[i].obtained);
    rf_arena_free(&computation.arena);
    return err->status;
}

char *riffle_explain_values(riffle_context *context, int count, riffle_value *const *values) {
    rf_error err = {0};
    riffle_target *targets = count > 0 && values ? calloc((size_t)count, sizeof *targets) : NULL;
    if (count < 1 || !values) rf_fail(&err, RF_ERR_JOB, "there is nothing to explain");
    if (!targets) rf_fail_memory(&err);
    int held = 0;
    for (; targets && held < count && rf_value_check(context, values[held], &err) == RF_OK; held++)
        targets[held].value = rf_value_hold(values[held]);
    explaining e = {.computing = {count, targets}};
    rf_intent intent = {"explain", held, targets, .item = subject_of_target};
    riffle_status status = rf_run_together(context, &err, &intent, explain, &e);
    for (int i = 0; i < held; i++) rf_value_drop(values[i]);
    free(targets);
    if (status == RIFFLE_OK) return e.text;
    free(e.text);
    return NULL;
}
