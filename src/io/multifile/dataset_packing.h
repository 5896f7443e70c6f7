/* src/io/multifile/dataset_packing.h: a multi-file dataset on its way from the rank that examined
 * the files to all ranks. Private to src/io. Call inside a guard. */
#ifndef RF_IO_MULTIFILE_DATASET_PACKING_H
#define RF_IO_MULTIFILE_DATASET_PACKING_H
#include "io/fs/serialize.h"
#include "io/multifile/dataset.h"
#include "io/multifile/parts.h"

/* The parts have at least the entry's rows; any beyond those are left out. */
void rf_put_multifile(rf_packet *packet, const char *name, const rf_entry *entry,
                      const rf_multifile_parts *parts, rf_file_set_identity identity);
/* The result points into the packet. It holds nothing but arena memory until it is read, and again
 * once it is released. */
rf_multifile *rf_take_multifile(rf_arena *arena, rf_map *types, const char **at);
#endif
