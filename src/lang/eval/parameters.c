#include "lang/eval/parameters.h"

#include "base/text.h"
#include "lang/eval/interpreter.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

#include <strings.h>

#define REFUSE_ARGUMENT(cx, ...) rf_raise((cx)->arena, RF_ERR_JOB, (rf_pos){0}, __VA_ARGS__)

static const char *argument_name(rf_context *cx, int index) {
    const char *argument = rf_interpreter_of(cx)->job->arguments[index];
    return rf_arena_copy(cx->arena, argument, strcspn(argument, "="));
}

static const char *argument_value(const rf_job *job, const char *name) {
    size_t length = strlen(name);
    for (int i = 0; i < job->argument_count; i++)
        if (!strncmp(job->arguments[i], name, length) && job->arguments[i][length] == '=')
            return job->arguments[i] + length + 1;
    return NULL;
}

static bool is_declared(const rf_context *cx, const char *name) {
    for (int i = 0; i < cx->g->effects.parameters.count; i++)
        if (!strcmp(cx->g->effects.parameters.at[i].name, name)) return true;
    return false;
}

void rf_check_arguments_distinct(rf_context *cx) {
    const rf_job *job = rf_interpreter_of(cx)->job;
    for (int i = 0; i < job->argument_count; i++) {
        const char *argument = job->arguments[i], *name = argument_name(cx, i);
        if (!*name || !strchr(argument, '='))
            REFUSE_ARGUMENT(cx, "expected a parameter as name=value, not '%s'", argument);
        if (argument_value(job, name) != argument + strlen(name) + 1)
            REFUSE_ARGUMENT(cx, "the parameter '%s' is given twice", name);
    }
}

void rf_check_arguments_used(rf_context *cx) {
    const rf_job *job = rf_interpreter_of(cx)->job;
    const rf_effects *effects = &cx->g->effects;
    for (int i = 0; i < job->argument_count; i++) {
        rf_nearest nearest = {.wanted = argument_name(cx, i)};
        if (is_declared(cx, nearest.wanted)) continue;
        const char *declared = effects->parameters.count ? "; it takes" : "; it takes none";
        for (int k = 0; k < effects->parameters.count; k++) {
            const char *name = effects->parameters.at[k].name;
            rf_nearest_offer(&nearest, name);
            if (k < 50)
                declared = rf_arena_printf(cx->arena, "%s%s %s", declared, k ? "," : "", name);
        }
        REFUSE_ARGUMENT(cx, "%s has no parameter '%s'%s", job->file, nearest.wanted,
                        nearest.best ? rf_suggestion(cx, nearest.best) : declared);
    }
}

static _Noreturn void refuse_missing(rf_context *cx, const char *name) {
    const rf_job *job = rf_interpreter_of(cx)->job;
    rf_nearest nearest = {.wanted = name};
    for (int i = 0; i < job->argument_count; i++) {
        const char *given = argument_name(cx, i);
        if (!is_declared(cx, given)) rf_nearest_offer(&nearest, given);
    }
    RF_REFUSE(cx, "the parameter '%s' is required; add %s=VALUE to the command line%s", name, name,
              nearest.best ? rf_arena_printf(cx->arena, " (it has '%s')", nearest.best) : "");
}

static bool read_bool(const char *text, rf_wide *out) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        *out = i % 2;
        if (!strcasecmp(text, words[i])) return true;
    }
    return false;
}

static rf_object *read_number(rf_context *cx, const char *name, const char *text, rf_dtype type) {
    rf_numeral value = {.type = type};
    if (type == RF_BOOL && !read_bool(text, &value.integer))
        RF_REFUSE(cx, "the parameter '%s' must be true or false, not '%s'", name, text);
    if (type == RF_F64 && !rf_numeral_read_float(cx->arena, text, &value.real))
        RF_REFUSE(cx, "the parameter '%s' must be a number, not '%s'", name, text);
    if (type == RF_I64 && !rf_numeral_read_integer(cx->arena, text, &value.integer))
        RF_REFUSE(cx, "the parameter '%s' must be an integer, like its default, not '%s'", name,
                  text);
    return rf_new_numeral(cx, value);
}

static rf_value recorded_value(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_NONE) return (rf_value){.kind = RF_VALUE_NONE};
    if (x->kind == RF_OBJECT_TEXT)
        return (rf_value){.kind = RF_VALUE_TEXT, .text = rf_to_text(cx, x, "a default")};
    rf_scalar *value = RF_NEW(cx->arena, rf_scalar, 1);
    *value = rf_compute_now(cx, rf_to_node(cx, x));
    return (rf_value){.kind = RF_VALUE_ARRAY,
                      .array = {.dtype = value->dtype, .data = &value->bits}};
}

static rf_object *call_param(rf_context *cx, const rf_call *call) {
    const char *name = rf_to_text(cx, call->arg[0], "a parameter's name");
    if (!*name || *name == '-' || strchr(name, '='))
        RF_REFUSE(cx, "'%s' cannot name a parameter, which is given as name=value", name);
    rf_object *value = call->arg[1] ? call->arg[1] : rf_object_new(cx, RF_OBJECT_NONE);
    bool is_number = value->kind == RF_OBJECT_NUMBER;
    if (!is_number && value->kind != RF_OBJECT_TEXT && value->kind != RF_OBJECT_NONE)
        RF_REFUSE(cx, "a parameter's default must be a bool, an int, a float or a string, not %s",
                  rf_describe(cx, value));
    const char *text = argument_value(rf_interpreter_of(cx)->job, name);
    if (!text && !call->given[1]) refuse_missing(cx, name);
    if (text)
        value = is_number ? read_number(cx, name, text, value->number.type) : rf_new_text(cx, text);

    rf_spend(cx, cx->g->effects.parameters.count);
    rf_parameter record = {name, recorded_value(cx, value)};
    if (!is_declared(cx, name)) RF_PUSH(cx->arena, cx->g->effects.parameters, record);
    return value;
}

const rf_function rf_param_function = {"param", "name default?", RF_BARE, call_param, 0};
