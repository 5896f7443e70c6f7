#include "cli/command.h"

#include "base/prelude.h"
#include "base/setting.h"
#include "base/text.h"
#include "cli/script.h"

#include <ctype.h>
#include <string.h>

enum { MOST_NODES = 1 << 20, MOST_GPUS = 64 };
enum {
    FOR_SUBMIT = 1 << RF_ACTION_SUBMIT,
    FOR_EXPLAIN = 1 << RF_ACTION_EXPLAIN,
    FOR_RUN = 1 << RF_ACTION_RUN | FOR_SUBMIT, /* submit passes these on */
    FOR_JOBS = FOR_RUN | FOR_EXPLAIN,
    FOR_DATA = FOR_JOBS | 1 << RF_ACTION_DESCRIBE,
    FOR_ALL = FOR_DATA | 1 << RF_ACTION_DOCTOR,
    FOR_TUNE = 1 << RF_ACTION_TUNE,
};

static const struct {
    const char *name, *operands, *help;
} actions[] = {
    [RF_ACTION_RUN] = {"run", "JOB [name=value ...] ", "run a job"},
    [RF_ACTION_EXPLAIN] = {"explain", "JOB [name=value ...] ", "check a job and print its plan"},
    [RF_ACTION_DESCRIBE] = {"describe", "FILE [DATASET ...] ",
                            "list a file, or summarize datasets"},
    [RF_ACTION_SUBMIT] = {"submit", "JOB [name=value ...] ", "check a job and submit it to Slurm"},
    [RF_ACTION_DOCTOR] = {"doctor", "", "find mistakes in how the ranks are launched"},
    [RF_ACTION_TUNE] = {"tune", "", "find and remember the best settings for this GPU"},
    [RF_ACTION_HELP] = {.name = "help"},
    [RF_ACTION_VERSION] = {.name = "version"},
};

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
    ALONE,
    JSON,
    REPORT,
    TRACE,
    QUIET,
    EMIT,
    NODES,
    GPUS_PER_NODE,
    TIME,
    ACCOUNT,
    PARTITION,
    MPI,
    PYTHON,
    DRY_RUN,
    OPTION_COUNT
} option;

static const struct {
    const char *name;
    const char *operand; /* NULL for a switch */
    int actions;
    const char *help;
} options[OPTION_COUNT] = {
    [DEVICE] = {"--device", "auto|cpu|cuda", FOR_ALL, "auto takes a GPU where there is one"},
    [COLLECTIVES] = {"--collectives", "auto|nccl|mpi", FOR_ALL, "how ranks combine results"},
    [THREADS] = {"--threads", "N", FOR_ALL | FOR_TUNE, "per rank; default: its share of the cores"},
    [MEMORY] = {"--memory", "SIZE", FOR_ALL, "host memory per rank, such as 512M or 8G"},
    [DEVICE_MEMORY] = {"--device-memory", "SIZE", FOR_ALL | FOR_TUNE, "GPU memory per rank"},
    [BATCH_ROWS] = {"--batch-rows", "N", FOR_DATA | FOR_TUNE, "rows that a rank takes at a time"},
    [TUNE] = {"--tune", "KEY=VALUE", FOR_DATA | FOR_TUNE,
              "shape the GPU's kernels; may be repeated"},
    [SCRATCH] = {"--scratch", "DIR", FOR_ALL, "where rows go that do not fit in memory"},
    [LIMIT_ROWS] = {"--limit-rows", "N", FOR_DATA, "a trial run on the first N rows of each input"},
    [OVERWRITE] = {"--overwrite", NULL, FOR_JOBS, "replace outputs that exist"},
    [NO_SYNC] = {"--no-sync", NULL, FOR_JOBS, "do not wait for outputs to reach the disk"},
    [CHECKPOINT] = {"--checkpoint", "DIR", FOR_RUN, "save progress there, and resume from it"},
    [CHECKPOINT_EVERY] = {"--checkpoint-every", "SECONDS", FOR_RUN, "the time between checkpoints"},
    [TIMEOUT] = {"--timeout", "SECONDS", FOR_ALL, "give up on a silent rank; default: 120"},
    [ALONE] = {"--alone", NULL, FOR_ALL, "be the only rank, whatever launched this process"},
    [JSON] = {"--json", NULL, FOR_RUN, "print the results as one JSON object"},
    [REPORT] = {"--report", "FILE", FOR_RUN, "write times, bytes and memory as JSON"},
    [TRACE] = {"--trace", "FILE", FOR_RUN, "write a timeline that Perfetto opens"},
    [QUIET] = {"--quiet", NULL, FOR_DATA, "no progress or summary"},
    [EMIT] = {"--emit", "cuda", FOR_EXPLAIN, "explain: print the kernels' source"},
    [NODES] = {"--nodes", "N", FOR_SUBMIT, "submit: how many nodes; default: 1"},
    [GPUS_PER_NODE] = {"--gpus-per-node", "N", FOR_SUBMIT,
                       "submit: with a rank on each; default: none"},
    [TIME] = {"--time", "LIMIT", FOR_SUBMIT, "submit: as for sbatch; default: 01:00:00"},
    [ACCOUNT] = {"--account", "NAME", FOR_SUBMIT, "submit: as for sbatch"},
    [PARTITION] = {"--partition", "NAME", FOR_SUBMIT, "submit: as for sbatch"},
    [MPI] = {"--mpi", "PLUGIN", FOR_SUBMIT, "submit: as for srun; default: from srun --mpi=list"},
    [PYTHON] = {"--python", "PROGRAM", FOR_SUBMIT, "submit: the interpreter of a script"},
    [DRY_RUN] = {"--dry-run", NULL, FOR_SUBMIT, "submit: only print the batch script"},
};

void rf_command_print_help(rf_action topic, FILE *out) {
    int shown = topic < RF_ACTION_HELP ? 1 << topic : FOR_ALL | FOR_TUNE;
    fputs("Riffle runs array jobs over large files, on CPUs and GPUs, alone or under MPI.\n\n"
          "Usage:\n",
          out);
    for (rf_action action = 0; action < RF_ACTION_HELP; action++) {
        if (!(shown >> action & 1)) continue;
        int width =
            fprintf(out, "  riffle %s %s[options]", actions[action].name, actions[action].operands);
        fprintf(out, "%*s%s\n", 50 - width, "", actions[action].help);
    }
    fputs("  riffle [COMMAND] --help | --version\n\n", out);
    if (shown & FOR_JOBS)
        fputs("JOB is a file, or - for standard input. Each name=value sets one of its param()s.\n",
              out);
    if (shown & FOR_SUBMIT)
        fputs("For submit, JOB may be a Python script, which gets the words after it and after "
              "--args.\n"
              "What follows -- goes to sbatch.\n",
              out);
    fputs(shown & FOR_JOBS ? "\nOptions:\n" : "Options:\n", out);
    for (option id = 0; id < OPTION_COUNT; id++)
        if (options[id].actions & shown)
            fprintf(out, "  %s %-*s %s\n", options[id].name, 28 - (int)strlen(options[id].name),
                    options[id].operand ? options[id].operand : "", options[id].help);
    if (shown & options[TUNE].actions) {
        fputs("\nKeys of --tune:", out);
        for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++)
            fprintf(out, " %s", rf_knob_ranges[knob].name);
        fputc('\n', out);
    }
    fputs("\nEach option can also come from the environment: RIFFLE_THREADS=N, RIFFLE_QUIET=1.\n"
          "Exit codes: 0 done; 1 failed on data, files or devices; 2 wrong job or command line;\n"
          "75 stopped with a checkpoint; 128 + N stopped by signal N.\n\n"
          "Examples:\n"
          "  riffle run standardize.rf input=run7.h5 output=clean.h5 cut=1.5\n"
          "  mpirun -n 8 riffle run standardize.rf input=run7.h5 output=clean.h5\n"
          "  riffle submit standardize.rf input=run7.h5 output=clean.h5 --gpus-per-node 4\n",
          out);
}

/* limit: [days "-"] digits {":" digits}. sbatch judges the rest. */
static const char *parse_time_limit(rf_arena *arena, rf_setting given) {
    if (!isdigit((unsigned char)*given.text) || given.text[strspn(given.text, "0123456789:-")])
        RF_RAISE_USAGE(arena, "%s takes minutes, hours:minutes:seconds or days-hours, not '%s'",
                       given.source, given.text);
    return given.text;
}

void rf_raise_library_error(rf_arena *arena) {
    rf_raise(arena, (rf_status)riffle_error_status(), (rf_pos){0}, "%s", riffle_error());
}

static bool is_for_library(option id) { return id <= TIMEOUT || id == REPORT || id == TRACE; }

static void pass_to_library(rf_arena *arena, riffle_context *context, option id, rf_setting given) {
    const char *name = options[id].name + strlen("--");
    if (riffle_set_option_from(context, name, given.text, given.source) != RIFFLE_OK)
        rf_raise_library_error(arena);
}

static void apply(rf_arena *arena, riffle_context *context, option id, rf_setting given,
                  rf_command *command) {
    rf_allocation *slurm = &command->allocation;
    if (is_for_library(id)) pass_to_library(arena, context, id, given);
    switch (id) {
    case DEVICE: command->needs_gpu = strcmp(given.text, "cuda") == 0; break;
    case CHECKPOINT: command->checkpoint = given.text; break;
    case ALONE: command->alone = rf_parse_switch(arena, given); break;
    case JSON: command->json = rf_parse_switch(arena, given); break;
    case QUIET: command->quiet = rf_parse_switch(arena, given); break;
    case EMIT: command->emit_cuda = rf_parse_choice(arena, given, options[id].operand) == 0; break;
    case NODES: slurm->nodes = (int)rf_parse_count(arena, given, MOST_NODES); break;
    case GPUS_PER_NODE:
        slurm->gpus_per_node =
            strcmp(given.text, "0") ? (int)rf_parse_count(arena, given, MOST_GPUS) : 0;
        break;
    case TIME: slurm->time = parse_time_limit(arena, given); break;
    case ACCOUNT: slurm->account = given.text; break;
    case PARTITION: slurm->partition = given.text; break;
    case MPI: slurm->mpi = given.text; break;
    case PYTHON: command->python = given.text; break;
    case DRY_RUN: slurm->dry_run = rf_parse_switch(arena, given); break;
    default: break;
    }
}

static const char *variable_of(rf_arena *arena, option id) {
    char *name = rf_arena_printf(arena, "RIFFLE_%s", options[id].name + strlen("--"));
    for (char *c = name; *c; c++) *c = *c == '-' ? '_' : (char)toupper((unsigned char)*c);
    return name;
}

/* An empty variable counts as unset. */
static rf_setting from_environment(rf_arena *arena, option id, char *const *variables) {
    const char *name = variable_of(arena, id);
    size_t length = strlen(name);
    for (; *variables; variables++) {
        const char *variable = *variables;
        if (strncmp(variable, name, length) == 0 && variable[length] == '=' && variable[length + 1])
            return (rf_setting){name, variable + length + 1};
    }
    return (rf_setting){0};
}

static option find_option(rf_arena *arena, const char *name, bool submits) {
    rf_nearest nearest = {.wanted = name};
    for (option id = 0; id < OPTION_COUNT; id++) {
        if (strcmp(name, options[id].name) == 0) return id;
        rf_nearest_offer(&nearest, options[id].name);
    }
    rf_nearest_offer(&nearest, "--help");
    rf_nearest_offer(&nearest, "--version");
    if (submits)
        RF_RAISE_USAGE(arena,
                       "there is no option %s; those of a script go after --args, and those of "
                       "sbatch go last, after --%s",
                       name, rf_did_you_mean(arena, &nearest, ""));
    RF_RAISE_USAGE(
        arena, "there is no option %s%s", name,
        rf_did_you_mean(arena, &nearest,
                        "; a job's parameters are written name=value, and riffle --help lists the "
                        "options"));
}

/* Returns how many further words the option took. */
static int read_option(rf_arena *arena, char *const *words, bool submits,
                       rf_setting settings[OPTION_COUNT]) {
    const char *equals = strchr(words[0], '=');
    const char *name = rf_arena_copy(arena, words[0], strcspn(words[0], "="));
    option id = find_option(arena, name, submits);
    const char *operand = options[id].operand;
    const char *text = equals ? equals + 1 : operand ? words[1] : "1";
    if (operand && (!text || !text[0] || (!equals && strncmp(text, "--", 2) == 0)))
        RF_RAISE_USAGE(arena, "%s needs a value: %s %s", name, name, operand);
    if (id == TUNE && settings[id].text)
        text = rf_arena_printf(arena, "%s,%s", settings[id].text, text);
    settings[id] = (rf_setting){name, text};
    return operand && !equals;
}

static rf_action find_action(rf_arena *arena, const char *word) {
    rf_nearest nearest = {.wanted = word};
    for (rf_action action = 0; action <= RF_ACTION_VERSION; action++) {
        if (strcmp(word, actions[action].name) == 0) return action;
        rf_nearest_offer(&nearest, actions[action].name);
    }
    if (strpbrk(word, "./")) nearest.best = rf_arena_printf(arena, "riffle run %s", word);
    RF_RAISE_USAGE(
        arena, "there is no command '%s'%s", word,
        rf_did_you_mean(arena, &nearest,
                        "; the commands are run, explain, describe, submit, doctor and tune"));
}

static void read_operands(rf_arena *arena, const char *const *words, int count,
                          rf_command *command) {
    bool describes = command->action == RF_ACTION_DESCRIBE;
    if (command->action == RF_ACTION_DOCTOR || command->action == RF_ACTION_TUNE) {
        if (count)
            RF_RAISE_USAGE(arena, "riffle %s takes only options, not '%s'",
                           actions[command->action].name, words[0]);
        return;
    }
    if (!count && describes)
        RF_RAISE_USAGE(arena, "no file; the form is riffle describe FILE [DATASET ...]");
    if (!count)
        RF_RAISE_USAGE(arena, "no job file; the form is riffle %s JOB [name=value ...]",
                       actions[command->action].name);
    *(describes ? &command->input : &command->job_path) = words[0];
    command->is_script = command->action == RF_ACTION_SUBMIT && rf_is_script(words[0]);
    for (int i = 1; i < count; i++) {
        if (!describes && !command->is_script && (words[i][0] == '=' || !strchr(words[i], '=')))
            RF_RAISE_USAGE(arena, "expected name=value after the job file, not '%s'", words[i]);
        RF_PUSH(arena, command->arguments, words[i]);
    }
    RF_PUSH(arena, command->arguments, NULL);
    command->arguments.count--;
}

static rf_command help_on(const char *word) {
    rf_action topic = 0;
    while (topic < RF_ACTION_HELP && strcmp(word, actions[topic].name) != 0) topic++;
    return (rf_command){.action = RF_ACTION_HELP, .topic = topic};
}

rf_command rf_command_parse(rf_arena *arena, riffle_context *context, char *const *words,
                            char *const *variables) {
    rf_setting settings[OPTION_COUNT] = {{0}};
    RF_LIST(const char *) plain = {0};
    rf_command command = {0};
    for (bool options_ended = false, is_for_script = false; *words; words++) {
        const char *word = *words;
        bool submits = plain.count && strcmp(plain.at[0], "submit") == 0;
        if (options_ended && submits && plain.count > 1)
            RF_PUSH(arena, command.allocation.sbatch_options, word);
        else if (!options_ended && strcmp(word, "--") == 0)
            options_ended = true;
        else if (options_ended || is_for_script || word[0] != '-' || !word[1])
            RF_PUSH(arena, plain, word);
        else if (submits && strcmp(word, "--args") == 0)
            is_for_script = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            return help_on(plain.count ? plain.at[0] : "");
        else if (strcmp(word, "--version") == 0)
            return (rf_command){.action = RF_ACTION_VERSION};
        else
            words += read_option(arena, words, submits, settings);
    }
    if (plain.count == 0)
        RF_RAISE_USAGE(arena, "no command; try riffle run JOB [name=value ...], or riffle --help");
    command.action = find_action(arena, plain.at[0]);
    if (command.action == RF_ACTION_HELP) return help_on(plain.count > 1 ? plain.at[1] : "");
    if (command.action == RF_ACTION_VERSION) return command;
    read_operands(arena, plain.at + 1, plain.count - 1, &command);

    for (option id = 0; id < OPTION_COUNT; id++) {
        if (is_for_library(id)) pass_to_library(arena, context, id, (rf_setting){0});
        bool applies = options[id].actions & (1 << command.action);
        if (settings[id].text && !applies)
            RF_RAISE_USAGE(arena, "%s is not an option of riffle %s", options[id].name,
                           plain.at[0]);
        rf_setting inherited = applies ? from_environment(arena, id, variables) : (rf_setting){0};
        if (!settings[id].text)
            settings[id] = inherited;
        else if (id == TUNE && inherited.text) /* the command line wins key by key */
            apply(arena, context, id, inherited, &command);
        if (!settings[id].text) continue;
        apply(arena, context, id, settings[id], &command);
        if (options[id].actions == FOR_SUBMIT) continue;
        RF_PUSH(arena, command.run_options,
                rf_arena_printf(arena, "%s=%s", options[id].name, settings[id].text));
        RF_PUSH(arena, command.run_variables,
                rf_arena_printf(arena, "%s=%s", variable_of(arena, id), settings[id].text));
    }
    if (settings[CHECKPOINT_EVERY].source && settings[CHECKPOINT_EVERY].source[0] == '-' &&
        !command.checkpoint)
        RF_RAISE_USAGE(arena, "--checkpoint-every needs --checkpoint DIR");
    return command;
}
