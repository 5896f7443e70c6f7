/* src/io/multifile/digest.h: a checksum of a dataset's contents, to tell whether files agree on it.
 * Private to src/io, and under the contract of inputs.h. */
#ifndef RF_IO_MULTIFILE_DIGEST_H
#define RF_IO_MULTIFILE_DIGEST_H
#include "io/inputs/inputs.h"

/* Covers the shape, the dtypes and the readable values, and nothing of how they are stored. All
 * NaNs are alike. It reads the dataset in small pieces, once. The object must exist. */
uint64_t rf_input_digest(rf_inputs *inputs, const char *path, const char *name);
#endif
