/* src/cli/submit.h: a run as a Slurm batch script. Local; call inside a guard on the arena. */
#ifndef RF_CLI_SUBMIT_H
#define RF_CLI_SUBMIT_H
#include "cli/command.h"

/* Refuses what a batch job could not repeat, such as a job that comes from a pipe. */
void rf_submit_check(rf_arena *arena, const rf_command *command);
/* Hands the script to sbatch, which prints the job's number, or for a dry run prints it. */
void rf_submit(rf_arena *arena, const rf_command *command, const char *const *launch);
#endif
