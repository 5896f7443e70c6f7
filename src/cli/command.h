/* src/cli/command.h: what the command line and the environment ask for.
 * Local. Everything here runs inside a guard on the arena, and a mistake raises RF_ERR_JOB. */
#ifndef RF_CLI_COMMAND_H
#define RF_CLI_COMMAND_H
#include "base/arena.h"
#include "riffle_tools.h"

#include <stdio.h>

typedef enum {
    RF_ACTION_RUN,
    RF_ACTION_EXPLAIN,
    RF_ACTION_DESCRIBE,
    RF_ACTION_SUBMIT,
    RF_ACTION_DOCTOR,
    RF_ACTION_TUNE,
    RF_ACTION_HELP,
    RF_ACTION_VERSION
} rf_action;

/* What submit asks of Slurm. Zero and NULL ask for the default. */
typedef struct {
    int nodes, gpus_per_node;
    const char *time, *account, *partition;
    const char *mpi; /* srun's plugin */
    bool dry_run;
    RF_LIST(const char *) sbatch_options;
} rf_allocation;

typedef struct {
    rf_action action;
    const char *job_path; /* "-" is standard input */
    const char *input;    /* what describe is given in place of a job */
    RF_LIST(const char *)
    arguments;              /* each "name=value", or for describe a dataset; a NULL follows */
    const char *checkpoint; /* or NULL */
    bool needs_gpu, json, quiet, emit_cuda, alone;
    rf_allocation allocation;
    RF_LIST(const char *) run_options; /* those of riffle run that were set, each "--name=value" */
    RF_LIST(const char *) run_variables; /* the same, each "RIFFLE_NAME=value" */
    bool is_script;     /* submit was given a Python script, whose arguments are any words */
    const char *python; /* its interpreter, or NULL */
    rf_action topic;    /* of help; RF_ACTION_HELP for all commands */
} rf_command;

/* `words` follow the program's name. `variables` are "NAME=value". Both end with NULL, and the
 * command borrows from them. The library's options are set in the context. */
rf_command rf_command_parse(rf_arena *arena, riffle_context *context, char *const *words,
                            char *const *variables);
void rf_command_print_help(rf_action topic, FILE *out);

/* Raises the failure of the last call to the library. */
_Noreturn void rf_raise_library_error(rf_arena *arena);
#endif
