/* src/io/hdf5/open_files.h: the files that libhdf5 has open in this process, which may be the
 * calling program's. Private to src/io. Call inside a visit to libhdf5. */
#ifndef RF_IO_HDF5_OPEN_FILES_H
#define RF_IO_HDF5_OPEN_FILES_H
#include "io/hdf5/libhdf5.h"

/* Scoped. For a temporary file that only this run knows: libhdf5 then takes no lock on it. */
hid_t rf_hdf5_unlocked_access(void);
/* libhdf5 counts cached metadata by its size in the file, and takes about ten times that. A walk
 * over many objects would let it grow to 32 MiB of those. */
void rf_hdf5_limit_cache(hid_t file);
bool rf_hdf5_is_writable(hid_t file);
/* -1 unless it has the driver that Riffle's own files have. */
int rf_hdf5_file_descriptor(hid_t file);
/* If the program is writing the dataset's file, puts what it has written to the dataset there. */
void rf_hdf5_flush_if_writable(hid_t dataset);

/* A new identifier for the file at `path` if that is open already, in any way that libhdf5 can
 * share. Otherwise negative. */
hid_t rf_hdf5_reopen(const char *path);
/* Whether this process alone can flush all of them. Flushing a file of MPI-IO is collective. */
bool rf_hdf5_may_flush_all(void);

/* As H5Fclose, for a file of ours that is open for writing. After a failed H5Fclose, libhdf5 keeps
 * an identifier that crashes H5close(). So if the file cannot be flushed, as on a full disk, the
 * visit has failed and what is left to write is thrown away. */
void rf_hdf5_close_written(hid_t file);
bool rf_hdf5_close_has_failed(void); /* in this process */
#endif
