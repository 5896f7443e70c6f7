/* src/cli/slurm.h: Slurm's programs, which are found on the PATH. Local; call inside a guard on the
 * arena. */
#ifndef RF_CLI_SLURM_H
#define RF_CLI_SLURM_H
#include "base/arena.h"

#include <stdio.h>

/* For srun's --mpi: the best of what `srun --mpi=list` shows, or NULL if that has neither PMIx nor
 * PMI-2. Where there is no list to be had, it is "pmix". */
const char *rf_slurm_choose_mpi(rf_arena *arena);
/* `words` are "sbatch", its options and NULL. Returns errno, or 0 and sbatch's wait status. */
int rf_slurm_sbatch(const char *const *words, FILE *script, int *status);
#endif
