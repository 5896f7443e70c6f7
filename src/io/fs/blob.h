/* src/io/fs/blob.h: bytes, and lists of paths or names, that belong to someone else. */
#ifndef RF_IO_FS_BLOB_H
#define RF_IO_FS_BLOB_H
#include "base/arena.h"

/* Bytes with no pointers in them, which mean the same on every rank and at any alignment. */
typedef struct {
    const void *bytes;
    size_t size;
} rf_blob;

typedef RF_LIST(const char *) rf_paths;
#endif
