/* src/io/hdf5/input_file.h: opens inputs in libhdf5, with regard to the programs that write them.
 * Private to src/io. Call inside a visit to libhdf5, which gives the reason for a failure.
 *
 * A file that a writer has locked is refused. The lock is tested and not kept: a writer that comes
 * later changes the file, which io/fs/file_identity.h notices. A SWMR (single writer, multiple
 * readers) writer holds no lock, and what it has flushed is readable whether or not it still lives.
 */
#ifndef RF_IO_HDF5_INPUT_FILE_H
#define RF_IO_HDF5_INPUT_FILE_H
#include "io/hdf5/libhdf5.h"

#define RF_HDF5_SIGNATURE "\211HDF\r\n\032\n"

/* As H5Fopen for reading. The caller closes it. A file that the calling program has open is shared
 * with it. */
hid_t rf_input_file_open(const char *path);
/* As H5Oopen, and scoped. The file behind an external link is treated as an input too. */
hid_t rf_input_object_open(hid_t file, const char *name);
/* Whether the object is in a file that a SWMR writer has not closed. */
bool rf_input_is_swmr(hid_t object);

/* libhdf5 opens the targets of links and the sources of virtual datasets by itself, which fails for
 * a SWMR file unless that is open already. So this keeps such a file open, and one that the calling
 * program is writing. It only tries any other. False on failure. */
bool rf_input_file_hold(const char *path);

typedef struct rf_held_file {
    struct rf_held_file *next;
    hid_t id;
    bool is_writable;
    char path[];
} rf_held_file;

/* The files that one user holds. Start as {0}. */
typedef struct {
    rf_held_file *first;
} rf_held_files;
/* Files that the rest of this visit holds stay open until they are released from `owner`. Without
 * an owner, they are closed when the visit ends. */
void rf_input_files_hold_in(rf_held_files *owner);
int rf_input_files_held(void); /* by this visit's owner */
void rf_input_files_release(rf_held_files *owner);
void rf_input_files_end_visit(void); /* for libhdf5.c */
#endif
