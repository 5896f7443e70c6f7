#include "api/options.h"

#include "base/setting.h"
#include "riffle_tools.h"

#include <stdlib.h>

enum { MOST_THREADS = 4096 };

typedef enum {
    DEVICE,
    COLLECTIVES,
    THREADS,
    MEMORY,
    DEVICE_MEMORY,
    BATCH_ROWS,
    TUNE,
    SCRATCH,
    LIMIT_ROWS,
    OVERWRITE,
    NO_SYNC,
    CHECKPOINT,
    CHECKPOINT_EVERY,
    TIMEOUT,
    REPORT,
    TRACE,
    OPTION_COUNT
} option;

static const char *const names[OPTION_COUNT] = {
    [DEVICE] = "device",
    [COLLECTIVES] = "collectives",
    [THREADS] = "threads",
    [MEMORY] = "memory",
    [DEVICE_MEMORY] = "device-memory",
    [BATCH_ROWS] = "batch-rows",
    [TUNE] = "tune",
    [SCRATCH] = "scratch",
    [LIMIT_ROWS] = "limit-rows",
    [OVERWRITE] = "overwrite",
    [NO_SYNC] = "no-sync",
    [CHECKPOINT] = "checkpoint",
    [CHECKPOINT_EVERY] = "checkpoint-every",
    [TIMEOUT] = "timeout",
    [REPORT] = "report",
    [TRACE] = "trace",
};

typedef struct {
    riffle_context *context;
    const char *name;
    rf_setting given; /* with no text for the default */
    rf_arena arena;
} change;

static option find_option(change *c) {
    rf_nearest nearest = {.wanted = c->name};
    for (option id = 0; id < OPTION_COUNT; id++) {
        if (strcmp(c->name, names[id]) == 0) return id;
        rf_nearest_offer(&nearest, names[id]);
    }
    RF_RAISE_USAGE(&c->arena, "there is no option '%s'%s", c->name,
                   rf_did_you_mean(&c->arena, &nearest, ""));
}

static void replace_path(change *c, const char **path) {
    char *copy = c->given.text ? strdup(c->given.text) : NULL;
    if (c->given.text && !copy) rf_raise(&c->arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
    free((char *)*path);
    *path = copy;
}

/* Zero is the default of every option. */
#define PARSE(kind, ...) (text ? rf_parse_##kind(&c->arena, __VA_ARGS__) : 0)

/* device: "auto" | "cpu" | "cuda" [":" ordinal] */
static void choose_device(change *c, rf_options *set) {
    static const char numbered[] = "cuda:";
    const char *text = c->given.text;
    set->gpu_number = 0;
    if (!text || strncmp(text, numbered, sizeof numbered - 1) != 0) {
        set->device = PARSE(choice, c->given, "auto|cpu|cuda");
        return;
    }
    rf_setting ordinal = {"the number of a GPU", text + sizeof numbered - 1};
    set->device = RF_DEVICE_CUDA;
    set->gpu_number =
        1 + (strcmp(ordinal.text, "0") == 0 ? 0 : (int)PARSE(count, ordinal, RF_MOST_GPUS - 1));
}

/* It works on a copy, so that a mistake changes nothing. */
static void apply(void *argument) {
    change *c = argument;
    rf_options set = c->context->options;
    rf_side_file *side_files = c->context->side_files;
    rf_setting given = c->given;
    const char *text = given.text;
    option id = find_option(c);
    if (text && !*text) RF_RAISE_USAGE(&c->arena, "%s needs a value", given.source);
    switch (id) {
    case DEVICE: choose_device(c, &set); break;
    case COLLECTIVES: set.collectives = PARSE(choice, given, "auto|nccl|mpi"); break;
    case THREADS: set.threads = (int)PARSE(count, given, MOST_THREADS); break;
    case MEMORY: set.memory = PARSE(size, given); break;
    case DEVICE_MEMORY: set.device_memory = PARSE(size, given); break;
    case BATCH_ROWS: set.batch_rows = PARSE(count, given, INT64_C(1) << 40); break;
    case TUNE:
        if (text)
            rf_parse_knobs(&c->arena, given, &set.knobs);
        else
            set.knobs = (rf_knobs){0};
        break;
    case SCRATCH: replace_path(c, &set.scratch); break;
    case LIMIT_ROWS:
        set.limits_rows = text;
        set.limit_rows = text && strcmp(text, "0") == 0 ? 0 : PARSE(count, given, INT64_MAX);
        break;
    case OVERWRITE: set.overwrite = PARSE(switch, given); break;
    case NO_SYNC: set.no_sync = PARSE(switch, given); break;
    case CHECKPOINT:
        if (text && set.checkpoint && !strcmp(text, set.checkpoint)) break;
        replace_path(c, &set.checkpoint);
        rf_script_close(&c->context->script);
        break;
    case CHECKPOINT_EVERY: set.checkpoint_every = PARSE(seconds, given, 0.001); break;
    case TIMEOUT: set.timeout = PARSE(seconds, given, 1); break;
    case REPORT: replace_path(c, &side_files[RF_REPORT_FILE].path); break;
    case TRACE: replace_path(c, &side_files[RF_TRACE_FILE].path); break;
    case OPTION_COUNT: break;
    }
    c->context->options = set;
    c->context->options_version++;
    rf_ranks_set_timeout(&c->context->runtime.ranks, set.timeout);
}

riffle_status riffle_set_option_from(riffle_context *context, const char *name, const char *value,
                                     const char *source) {
    riffle_status status = rf_api_lock(context);
    if (status != RIFFLE_OK) return status;
    change c = {context, name ? name : "", .given = {source ? source : name, value}};
    rf_error err = {0};
    rf_guard_in_c_locale(&c.arena, apply, &c, &err);
    rf_arena_free(&c.arena);
    rf_api_unlock(context);
    return rf_api_report(&err);
}

riffle_status riffle_set_option(riffle_context *context, const char *name, const char *value) {
    return riffle_set_option_from(context, name, value, name);
}

typedef struct {
    riffle_context *context;
    rf_expectation store;
} expecting;

static void add_expectation(void *argument) {
    expecting *e = argument;
    rf_arena *arena = &e->context->expected.arena;
    e->store.path = rf_arena_printf(arena, "%s", e->store.path);
    RF_PUSH(arena, e->context->expected.stores, e->store);
}

riffle_status riffle_expect_unchanged(riffle_context *context, const char *path, int64_t since) {
    riffle_status status = rf_api_lock(context);
    if (status != RIFFLE_OK) return status;
    rf_error err = {0};
    if (path) {
        rf_arena_guard(&context->expected.arena, add_expectation,
                       &(expecting){context, {path, since}}, &err);
    } else {
        rf_arena_free(&context->expected.arena);
        memset(&context->expected, 0, sizeof context->expected);
    }
    context->options_version++;
    rf_api_unlock(context);
    return rf_api_report(&err);
}

void rf_options_free(riffle_context *context) {
    rf_arena_free(&context->expected.arena);
    rf_script_close(&context->script);
    free((char *)context->options.scratch);
    free((char *)context->options.checkpoint);
    for (int i = 0; i < RF_SIDE_FILE_COUNT; i++) free((char *)context->side_files[i].path);
}
