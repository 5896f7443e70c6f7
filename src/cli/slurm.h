/* src/cli/slurm.h: what the srun on the PATH offers. Local; call inside a guard on the
 * arena. */
#ifndef RF_CLI_SLURM_H
#define RF_CLI_SLURM_H
#include "base/arena.h"

/* For srun's --mpi: the best of what `srun --mpi=list` shows, or NULL if that has neither PMIx nor
 * PMI-2. Where there is no list to be had, it is "pmix". */
const char *rf_slurm_choose_mpi(rf_arena *arena);
#endif
