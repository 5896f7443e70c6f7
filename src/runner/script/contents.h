/* src/runner/script/contents.h: a hash of the elements of an array in memory. It is the same on
 * the host and on a device, and however the rows are shared among ranks. */
#ifndef RF_RUNNER_SCRIPT_CONTENTS_H
#define RF_RUNNER_SCRIPT_CONTENTS_H
#include "base/source.h"
#include "runner/machine/machine.h"

/* These two are local. The first tells whether it is an array in the program's memory that the
 * machine can reach. The second counts all ranks' rows. */
bool rf_contents_can_be_hashed(const rf_machine *machine, const rf_dataset_info *array);
int64_t rf_contents_bytes(const rf_dataset_info *array);
/* Collective, and agrees. */
rf_status rf_contents_hash(const rf_ranks *ranks, const rf_machine *machine,
                           const rf_dataset_info *array, rf_hash128 *out, rf_error *err);
#endif
