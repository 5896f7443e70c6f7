/* src/io/memory/digest.h: hashes of the elements of an array from source.h, by which ranks tell
 * whether they hold the same one. Local. All of its rows must be in this rank's host memory. */
#ifndef RF_IO_MEMORY_DIGEST_H
#define RF_IO_MEMORY_DIGEST_H
#include "base/source.h"

/* A quick one, for each computation. It covers all of an array of up to 64 MiB, and 1,024 evenly
 * spaced pieces of a larger one. */
uint32_t rf_source_checksum(const rf_dataset_info *info);
/* One of the layout and all the elements, which may stand for them. */
rf_hash128 rf_source_hash(const rf_dataset_info *info);
#endif
