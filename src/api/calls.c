/* Calls, indexing and operators. Each is recorded, and tried in the draft. */
#include "api/draft.h"
#include "api/values.h"
#include "api/writes.h"
#include "lang/inputs/file_object.h"
#include "lang/numpy/ragged/array.h"
#include "lang/numpy/random/generator.h"

#include <stdlib.h>

typedef struct {
    riffle_value *value;
    const riffle_value *owner; /* or NULL */
    /* What the trial found: */
    bool is_of_output, has_written;
    uint64_t draws; /* of the owner, if that is a generator */
} trial;

static bool is_of_output(const rf_object *x) {
    if (x->kind == RF_OBJECT_TUPLE && x->count && x->items[0]->kind == RF_OBJECT_AXIS)
        x = x->items[0]; /* dataset.dims */
    return (x->kind == RF_OBJECT_GROUP || x->kind == RF_OBJECT_DATASET ||
            x->kind == RF_OBJECT_ATTRIBUTES || x->kind == RF_OBJECT_AXIS) &&
           x->place->is_output;
}

static riffle_kind kind_of(const rf_object *x) {
    switch (x->kind) {
    case RF_OBJECT_NONE: return RIFFLE_KIND_NONE;
    case RF_OBJECT_NUMBER: return x->node ? RIFFLE_KIND_ARRAY : RIFFLE_KIND_NUMBER;
    case RF_OBJECT_ARRAY:
    case RF_OBJECT_COMPOSITE: return RIFFLE_KIND_ARRAY;
    case RF_OBJECT_TEXT: return RIFFLE_KIND_TEXT;
    case RF_OBJECT_TUPLE: return RIFFLE_KIND_TUPLE;
    case RF_OBJECT_LIST: return RIFFLE_KIND_LIST;
    case RF_OBJECT_DICT: return RIFFLE_KIND_DICT;
    case RF_OBJECT_DTYPE:
    case RF_OBJECT_TYPE: return RIFFLE_KIND_DTYPE;
    case RF_OBJECT_GROUP: return RIFFLE_KIND_GROUP;
    case RF_OBJECT_DATASET: return RIFFLE_KIND_DATASET;
    case RF_OBJECT_ATTRIBUTES: return RIFFLE_KIND_ATTRIBUTES;
    case RF_OBJECT_GENERATOR: return RIFFLE_KIND_GENERATOR;
    default: return rf_is_ragged(x) ? RIFFLE_KIND_RAGGED : RIFFLE_KIND_OTHER;
    }
}

static void note_result(rf_context *cx, rf_object *object, void *data) {
    trial *t = data;
    rf_expression *e = t->value->expression;
    e->result = kind_of(object);
    t->is_of_output = is_of_output(object);
    /* Steps that were made through any other handle would be missing from the output. */
    if (t->is_of_output && !rf_expression_calls(e, "create") && !e->after)
        RF_REFUSE(cx,
                  "a part of an output must be reached from the output, and not through a list");
    const rf_object *owner = t->owner ? rf_draft_find(cx, t->owner->expression) : NULL;
    if (owner && owner->kind == RF_OBJECT_GENERATOR) t->draws = owner->generator->calls;
}

static rf_status try_call(riffle_context *context, void *argument, rf_error *err) {
    trial *t = argument;
    rf_expression *e = t->value->expression;
    rf_output_steps *output = t->owner ? t->owner->output : NULL;
    if (output) {
        e->after = rf_expression_retain(output->last_step);
        rf_openings_add(&e->openings, e->after->openings);
    }
    if (t->owner) t->draws = e->draws = t->owner->expression->draws;
    if (rf_draft_visit(context, e, note_result, t, err) != RF_OK) {
        context->has_failed_to_make = err->agreed;
        return err->status;
    }

    t->has_written = e->writes;
    if (e->writes && rf_spread_write(context, e, err) != RF_OK) return err->status;
    if (t->owner) t->owner->expression->draws = t->draws;
    if (t->is_of_output && !output) {
        output = calloc(1, sizeof *output);
        if (!output) rf_fail_memory(err);
    }
    if (output) {
        rf_expression_release(output->last_step);
        output->last_step = rf_expression_retain(e);
    }
    if (output && t->is_of_output) {
        output->references++;
        t->value->output = output;
    }
    return err->status;
}

static riffle_value *make(riffle_context *context, rf_expression_kind kind, const char *text,
                          riffle_value *owner, int count, riffle_value *const *operands) {
    rf_error err = {0};
    trial t = {rf_value_compose(context, kind, text, owner, count, operands, &err), .owner = owner};
    riffle_value *held = t.value ? rf_value_hold(owner) : NULL;
    riffle_status status = rf_run_locally(context, &err, try_call, &t);
    rf_value_drop(held);
    if (status == RIFFLE_OK && t.has_written) {
        rf_value_drop(t.value);
        return riffle_none(context);
    }
    return rf_value_hand_over(t.value, status);
}

riffle_value *riffle_constant(riffle_context *context, const char *name) {
    return make(context, RF_EXPRESSION_CONSTANT, name, NULL, 0, NULL);
}

riffle_value *riffle_call(riffle_context *context, const char *name, int count,
                          riffle_value *const *arguments) {
    return make(context, RF_EXPRESSION_CALL, name, NULL, count, arguments);
}

riffle_value *riffle_call_method(riffle_context *context, riffle_value *owner, const char *name,
                                 int count, riffle_value *const *arguments) {
    return make(context, RF_EXPRESSION_METHOD, name, owner, count, arguments);
}

riffle_value *riffle_attribute(riffle_context *context, riffle_value *owner, const char *name) {
    return make(context, RF_EXPRESSION_ATTRIBUTE, name, owner, 0, NULL);
}

riffle_value *riffle_index(riffle_context *context, riffle_value *owner, riffle_value *index) {
    return make(context, RF_EXPRESSION_INDEX, "", owner, 1, &index);
}

riffle_value *riffle_binary(riffle_context *context, riffle_value *left, const char *symbol,
                            riffle_value *right) {
    return make(context, RF_EXPRESSION_OPERATOR, symbol, NULL, RIFFLE_ARGS(left, right));
}

riffle_value *riffle_unary(riffle_context *context, const char *symbol, riffle_value *operand) {
    return make(context, RF_EXPRESSION_OPERATOR, symbol, NULL, 1, &operand);
}

riffle_status riffle_assign(riffle_context *context, riffle_value *owner, riffle_value *index,
                            riffle_value *value) {
    riffle_value *step = make(context, RF_EXPRESSION_ASSIGN, "", owner, RIFFLE_ARGS(index, value));
    riffle_status status = step ? RIFFLE_OK : riffle_error_status();
    riffle_release(step);
    return status;
}

static riffle_value *call_on_path(riffle_context *context, const char *name, const char *path) {
    riffle_value *text = riffle_text(context, path);
    riffle_value *file = riffle_call(context, name, 1, &text);
    riffle_release(text);
    return file;
}

riffle_value *riffle_open(riffle_context *context, const char *path) {
    return call_on_path(context, "open", path);
}

riffle_status riffle_append(riffle_context *context, riffle_value *group, const char *name,
                            riffle_value *rows) {
    riffle_value *text = riffle_text(context, name), *dataset = riffle_index(context, group, text);
    riffle_value *step = riffle_call_method(context, dataset, "append", 1, &rows);
    riffle_status status = step ? RIFFLE_OK : riffle_error_status();
    riffle_release(step);
    riffle_release(dataset);
    riffle_release(text);
    return status;
}

riffle_value *riffle_add_to(riffle_context *context, const char *path) {
    riffle_value *mode = riffle_text(context, "a");
    riffle_value *arguments[] = {riffle_text(context, path), riffle_keyword(context, "mode", mode)};
    riffle_value *file = riffle_call(context, "create", 2, arguments);
    riffle_release(arguments[1]);
    riffle_release(arguments[0]);
    riffle_release(mode);
    return file;
}

riffle_value *riffle_create(riffle_context *context, const char *path) {
    return call_on_path(context, "create", path);
}
