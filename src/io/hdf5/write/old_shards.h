/* src/io/hdf5/write/old_shards.h: the shards under a view that an earlier run wrote. Local. */
#ifndef RF_IO_HDF5_WRITE_OLD_SHARDS_H
#define RF_IO_HDF5_WRITE_OLD_SHARDS_H
#include <stdbool.h>
#include <stdint.h>

/* The attribute of a view that counts its shards. */
#define RF_SHARDS_ATTRIBUTE "riffle_shards"

typedef struct {
    int shards;   /* 0 unless the file is such a view */
    uint64_t job; /* a hash of its job's text */
} rf_old_view;

/* Whatever cannot be read counts as no view, and as no shard. */
rf_old_view rf_old_view_at(const char *path);
/* Whether the job that wrote the view wrote this file too. */
bool rf_is_old_shard(rf_old_view view, const char *path);
#endif
