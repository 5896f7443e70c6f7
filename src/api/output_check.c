/* riffle_check_output: whether an output's path is free, before anything is computed. */
#include "api/draft.h"
#include "api/values.h"
#include "runner/output/outputs.h"

typedef struct {
    const riffle_value *output;
    rf_output_file file; /* its path lasts as long as the draft */
} checking;

static void find_file(rf_context *cx, rf_object *x, void *data) {
    if (x->kind != RF_OBJECT_GROUP || !x->place->is_output)
        RF_REFUSE(cx, "expected an output, not %s", rf_describe(cx, x));
    ((checking *)data)->file = cx->g->effects.files.at[x->place->output];
}

static rf_status check(riffle_context *context, void *argument, rf_error *err) {
    checking *c = argument;
    rf_arena arena = {0};
    rf_request request;
    RF_TRY(rf_draft_visit(context, c->output->expression, find_file, c, err));
    RF_TRY(rf_api_request(context, &arena, &request, err));
    if (request.options.checkpoint) c->file.overwrites = true;
    rf_effects effects = {.files = {.at = &c->file, .count = 1}};
    rf_outputs_check(&request, &effects, &(rf_catalog){0}, NULL, true, err);
done:
    rf_arena_free(&arena);
    return err->status;
}

riffle_status riffle_check_output(riffle_context *context, riffle_value *output) {
    rf_error err = {0};
    rf_value_check(context, output, &err);
    checking c = {.output = rf_value_hold(output)};
    rf_intent intent = {"check the output", output != NULL, output ? &output->expression : NULL,
                        .item = rf_item_of_expressions};
    riffle_status status = rf_run_together(context, &err, &intent, check, &c);
    rf_value_drop(output);
    return status;
}
