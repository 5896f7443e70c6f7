/* The program's commands other than run, each of which gives a text. */
#include "api/computation.h"
#include "api/job.h"
#include "api/text.h"
#include "report/checkup.h"
#include "report/description.h"
#include "report/tune.h"
#include "riffle_tools.h"
#include "runner/engine/run.h"

#include <stdlib.h>

typedef struct {
    rf_job_source source; /* for describe, a pattern and datasets */
    bool emit_cuda;
    int problems;
    rf_arena arena;
    rf_request request;
    char *text;
} command;

static char *obey(riffle_context *context, rf_body *body, command *c) {
    riffle_status status = rf_api_run(context, body, c);
    rf_arena_free(&c->arena);
    if (status == RIFFLE_OK) return c->text;
    free(c->text);
    return NULL;
}

static void print_nothing(rf_arena *arena, const void *subject, FILE *out) {
    (void)arena, (void)subject, (void)out;
}

/* Collective, and agrees. */
static rf_status present(command *c, rf_printer *print, const void *subject, rf_error *err) {
    const rf_ranks *ranks = c->request.ranks;
    c->text = rf_print_to_text(ranks->rank == 0 ? print : print_nothing, subject, err);
    return rf_agree(ranks, err);
}

static rf_status explain(riffle_context *context, void *argument, rf_error *err) {
    command *c = argument;
    if (rf_job_request(context, &c->source, false, &c->arena, &c->request, err) != RF_OK)
        return err->status;
    return rf_explain_as_text(&c->request, c->emit_cuda, &c->text, err);
}

char *riffle_explain(riffle_context *context, const char *path, const char *const *parameters,
                     bool emit_cuda) {
    return obey(context, explain, &(command){{path, NULL, parameters}, .emit_cuda = emit_cuda});
}

static rf_status rehearse(riffle_context *context, void *argument, rf_error *err) {
    command *c = argument;
    if (rf_job_request(context, &c->source, true, &c->arena, &c->request, err) == RF_OK)
        rf_rehearse(&c->request, err);
    return err->status;
}

riffle_status riffle_rehearse(riffle_context *context, const char *path,
                              const char *const *parameters) {
    command c = {.source = {path, NULL, parameters}};
    riffle_status status = rf_api_run(context, rehearse, &c);
    rf_arena_free(&c.arena);
    return status;
}

static void print_description(rf_arena *arena, const void *description, FILE *out) {
    rf_description_print(arena, description, out);
}

static rf_status describe(riffle_context *context, void *argument, rf_error *err) {
    command *c = argument;
    const char *const *datasets = c->source.parameters;
    rf_description description;
    if (!c->source.path) return rf_fail(err, RF_ERR_JOB, "the pattern is NULL");
    RF_TRY(rf_api_request(context, &c->arena, &c->request, err));
    rf_announce_trial(&c->request);
    rf_describe_files(&c->request, c->source.path, datasets, rf_count_texts(datasets), &description,
                      err);
    present(c, print_description, &description, err);
done:
    return err->status;
}

char *riffle_describe(riffle_context *context, const char *pattern, const char *const *datasets) {
    return obey(context, describe, &(command){.source = {pattern, NULL, datasets}});
}

static void print_checkup(rf_arena *arena, const void *checkup, FILE *out) {
    (void)arena;
    rf_checkup_print(checkup, out);
}

static rf_status doctor(riffle_context *context, void *argument, rf_error *err) {
    command *c = argument;
    rf_checkup checkup;
    RF_TRY(rf_api_request(context, &c->arena, &c->request, err));
    RF_TRY(rf_doctor(&c->request, &checkup, err));
    c->problems = rf_checkup_problems(&checkup);
    present(c, print_checkup, &checkup, err);
done:
    return err->status;
}

char *riffle_doctor(riffle_context *context, int *problems) {
    command c = {0};
    char *text = obey(context, doctor, &c);
    if (problems) *problems = c.problems;
    return text;
}

static void print_autotune(rf_arena *arena, const void *autotune, FILE *out) {
    (void)arena;
    rf_tune_print(autotune, out);
}

static rf_status tune(riffle_context *context, void *argument, rf_error *err) {
    command *c = argument;
    rf_autotune autotune;
    RF_TRY(rf_api_request(context, &c->arena, &c->request, err));
    RF_TRY(rf_autotune_run(&c->request, &autotune, err));
    present(c, print_autotune, &autotune, err);
done:
    return err->status;
}

char *riffle_tune(riffle_context *context) { return obey(context, tune, &(command){0}); }
