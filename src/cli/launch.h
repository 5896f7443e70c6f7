/* src/cli/launch.h: what rank 0 alone can be trusted to see, given to every rank.
 * Launchers pass neither standard input nor all of the environment to the other ranks.
 * Both calls are collective and agree on their result. What they give lives in the arena. */
#ifndef RF_CLI_LAUNCH_H
#define RF_CLI_LAUNCH_H
#include "lang/lang.h"
#include "runner/comm/ranks.h"

/* Rank 0's RIFFLE_ variables, each "NAME=value", and then NULL. */
rf_status rf_share_variables(const rf_ranks *ranks, rf_arena *arena, char ***variables,
                             rf_error *err);
/* Fills in the job's file, text and size. A text over the limit is cut one byte past it. */
rf_status rf_share_job(const rf_ranks *ranks, rf_arena *arena, const char *path, rf_job *job,
                       rf_error *err);
#endif
