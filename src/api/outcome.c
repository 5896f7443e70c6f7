/* Running jobs, and what they leave for the caller. */
#include "api/computation.h"
#include "api/intent.h"
#include "api/job.h"
#include "api/text.h"
#include "base/clock.h"
#include "base/text.h"
#include "report/report.h"
#include "report/results.h"
#include "report/summary.h"
#include "report/trace.h"
#include "riffle_tools.h"
#include "runner/engine/run.h"

#include <stdlib.h>

typedef enum { JSON, LINES, REPORT, SUMMARY, TEXT_COUNT } text_kind;

struct riffle_outcome {
    rf_arena arena;
    rf_request request;
    rf_outcome of_run;
    rf_trace trace;
    double seconds;
    riffle_result *results;  /* or NULL until they are asked for */
    char *texts[TEXT_COUNT]; /* each made when it is first asked for */
};

typedef struct {
    rf_job_source source;
    bool is_command;
    riffle_outcome *outcome;
} job_call;

static rf_status write_report(riffle_context *context, void *argument, rf_error *err) {
    riffle_outcome *outcome = argument;
    const rf_ranks *ranks = &context->runtime.ranks;
    rf_side_file file = outcome->request.side_files[RF_REPORT_FILE];
    if (!file.path) return RF_OK;
    if (ranks->rank == 0) rf_report_write(file, &outcome->of_run, outcome->seconds, err);
    return rf_agree(ranks, err);
}

static rf_status write_trace(riffle_context *context, void *argument, rf_error *err) {
    riffle_outcome *outcome = argument;
    if (&context->runtime != outcome->request.runtime)
        return rf_fail(err, RF_ERR_JOB, "the outcome is another context's");
    if (outcome->trace.request) rf_trace_write(&outcome->trace, &outcome->of_run, err);
    rf_trace_free(&outcome->trace);
    return err->status;
}

static void add_word(rf_intent *intent, char *about, size_t size, const char *word) {
    intent->details = rf_hash128_of(intent->details, word, strlen(word));
    if (about) rf_text_append(about, size, " %s", word);
}

static rf_status meet_for_job(riffle_context *context, const rf_job_source *job, rf_error *err) {
    char about[256] = "";
    rf_intent intent = {.action = "run", .about_details = about};
    if (job->path) add_word(&intent, about, sizeof about, job->path);
    if (job->text) add_word(&intent, NULL, 0, job->text);
    for (int i = 0; i < rf_count_texts(job->parameters); i++)
        add_word(&intent, about, sizeof about, job->parameters[i]);
    return rf_api_meet(context, &intent, err);
}

static rf_hash128 recipe_of(const rf_job *job) {
    rf_hash128 recipe = rf_hash128_of((rf_hash128){0}, job->text, job->size);
    for (int i = 0; i < job->argument_count; i++)
        recipe = rf_hash128_of(recipe, job->arguments[i], strlen(job->arguments[i]));
    return recipe;
}

static rf_status run_job(riffle_context *context, void *argument, rf_error *err) {
    job_call *call = argument;
    if (!call->is_command && meet_for_job(context, &call->source, err) != RF_OK) return err->status;
    double started = call->is_command ? context->made_at : rf_now();
    riffle_outcome *outcome = call->outcome = calloc(1, sizeof *outcome);
    if (!outcome) rf_fail_memory(err);
    if (rf_agree(&context->runtime.ranks, err) != RF_OK || !outcome) return err->status;
    rf_request *request = &outcome->request;
    RF_TRY(rf_job_request(context, &call->source, true, &outcome->arena, request, err));
    request->measures_resident_peak = true;
    if (request->options.checkpoint && !call->is_command) {
        request->script = &context->script;
        request->recipe = recipe_of(&request->job);
    }
    rf_side_file trace_file = request->side_files[RF_TRACE_FILE];
    if (trace_file.path) rf_trace_start(&outcome->trace, request, trace_file, started, err);
    if (err->status == RF_OK) rf_run(request, &outcome->of_run, err);
    rf_trace_stop(&outcome->trace);
    outcome->seconds = rf_now() - started;
    if (err->status != RF_OK || call->is_command) return err->status;
    if (write_report(context, outcome, err) == RF_OK) write_trace(context, outcome, err);
    if (err->status != RF_OK && outcome->of_run.output_count) rf_note_files_in_place(err);
done:
    return err->status;
}

static riffle_outcome *run(riffle_context *context, rf_job_source source, bool is_command) {
    job_call call = {source, is_command, NULL};
    if (rf_api_run(context, run_job, &call) == RIFFLE_OK) return call.outcome;
    riffle_outcome_free(call.outcome);
    return NULL;
}

riffle_outcome *riffle_run_file(riffle_context *context, const char *path,
                                const char *const *parameters) {
    return run(context, (rf_job_source){path, NULL, parameters}, false);
}

riffle_outcome *riffle_run_text(riffle_context *context, const char *name, const char *text,
                                const char *const *parameters) {
    if (text) return run(context, (rf_job_source){name, text, parameters}, false);
    rf_api_refuse("the job's text is NULL");
    return NULL;
}

riffle_outcome *riffle_run_command(riffle_context *context, const char *path,
                                   const char *const *parameters) {
    return run(context, (rf_job_source){path, NULL, parameters}, true);
}

riffle_status riffle_write_report(riffle_context *context, riffle_outcome *outcome) {
    return outcome ? rf_api_run(context, write_report, outcome) : rf_api_refuse_null("outcome");
}

riffle_status riffle_write_trace(riffle_context *context, riffle_outcome *outcome) {
    return outcome ? rf_api_run(context, write_trace, outcome) : rf_api_refuse_null("outcome");
}

typedef struct {
    const riffle_outcome *outcome;
    text_kind kind;
} wanted_text;

static void print_text(rf_arena *arena, const void *subject, FILE *out) {
    const wanted_text *wanted = subject;
    const rf_outcome *of_run = &wanted->outcome->of_run;
    double seconds = wanted->outcome->seconds;
    if (wanted->kind == JSON) fputs(rf_results_json(arena, of_run), out);
    if (wanted->kind == LINES) rf_results_print(arena, of_run, out);
    if (wanted->kind == REPORT) fputs(rf_report_json(arena, of_run, seconds), out);
    if (wanted->kind == SUMMARY) rf_summary_print(of_run, seconds, out);
}

static const char *text_of(riffle_outcome *outcome, text_kind kind) {
    if (!outcome) {
        rf_api_refuse_null("outcome");
        return NULL;
    }
    rf_error err = {0};
    if (!outcome->texts[kind])
        outcome->texts[kind] = rf_print_to_text(print_text, &(wanted_text){outcome, kind}, &err);
    rf_api_report(&err);
    return outcome->texts[kind];
}

const char *riffle_outcome_json(riffle_outcome *outcome) { return text_of(outcome, JSON); }
const char *riffle_outcome_text(riffle_outcome *outcome) { return text_of(outcome, LINES); }
const char *riffle_outcome_report(riffle_outcome *outcome) { return text_of(outcome, REPORT); }
const char *riffle_outcome_summary(riffle_outcome *outcome) { return text_of(outcome, SUMMARY); }

int riffle_outcome_file_count(const riffle_outcome *outcome) {
    return outcome ? outcome->of_run.output_count : 0;
}

riffle_status riffle_outcome_array(riffle_outcome *outcome, const char *name, riffle_array *out) {
    if (!outcome) return rf_api_refuse_null("outcome");
    if (!name || !out) return rf_api_refuse("the name or the array is NULL");
    const rf_result *result = outcome->of_run.results, *end = result + outcome->of_run.result_count;
    while (result < end && strcmp(result->name, name) != 0) result++;
    if (result == end) return rf_api_refuse("the job printed nothing called '%s'", name);
    if (result->value.kind != RF_VALUE_ARRAY)
        return rf_api_refuse("'%s' is not a number or an array; riffle_outcome_json has it", name);
    *out = rf_public_array(&result->value.array, RIFFLE_HOST);
    return RIFFLE_OK;
}

static riffle_result public_result(rf_arena *arena, const char *name, const rf_value *value) {
    riffle_result result = {name, RIFFLE_KIND_NONE, .text = value->text};
    if (value->kind == RF_VALUE_TEXT) result.kind = RIFFLE_KIND_TEXT;
    if (value->kind == RF_VALUE_ARRAY) {
        result.kind = RIFFLE_KIND_ARRAY;
        result.array = rf_public_array(&value->array, RIFFLE_HOST);
    }
    if (value->kind != RF_VALUE_LIST) return result;
    riffle_result *items = RF_NEW(arena, riffle_result, value->count);
    for (int i = 0; i < value->count; i++) items[i] = public_result(arena, "", &value->items[i]);
    return (riffle_result){name, RIFFLE_KIND_LIST, .count = value->count, .items = items};
}

static void list_results(void *argument) {
    riffle_outcome *outcome = argument;
    const rf_result *results = outcome->of_run.results;
    int count = outcome->of_run.result_count;
    riffle_result *all = RF_NEW(&outcome->arena, riffle_result, 1 + count);
    *all = (riffle_result){"", RIFFLE_KIND_DICT, .count = count, .items = all + 1};
    for (int i = 0; i < count; i++)
        all[1 + i] = public_result(&outcome->arena, results[i].name, &results[i].value);
    outcome->results = all;
}

const riffle_result *riffle_outcome_results(riffle_outcome *outcome) {
    if (!outcome) {
        rf_api_refuse_null("outcome");
        return NULL;
    }
    rf_error err = {0};
    if (!outcome->results) rf_arena_guard(&outcome->arena, list_results, outcome, &err);
    rf_api_report(&err);
    return outcome->results;
}

void riffle_outcome_free(riffle_outcome *outcome) {
    if (!outcome) return;
    for (int i = 0; i < TEXT_COUNT; i++) free(outcome->texts[i]);
    rf_trace_free(&outcome->trace);
    rf_arena_free(&outcome->arena);
    free(outcome);
}
