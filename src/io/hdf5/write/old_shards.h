/* src/io/hdf5/write/old_shards.h: the shards under a view that an earlier run wrote. Local. */
#ifndef RF_IO_HDF5_WRITE_OLD_SHARDS_H
#define RF_IO_HDF5_WRITE_OLD_SHARDS_H
#include "io/output/format.h"

/* The attribute of a view that counts its shards. */
#define RF_SHARDS_ATTRIBUTE "riffle_shards"

/* The format's slots of these names. */
rf_old_view rf_old_view_at(const char *path);
bool rf_is_old_shard(const char *view, int addition, const char *path);
#endif
