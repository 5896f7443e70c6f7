#include "io/hdf5/process.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

void rf_hdf5_own_process(void) {
    /* Many cluster file systems have no flock. Unlike the access property, the variable also covers
     * the files that libhdf5 opens by itself, for links and virtual datasets. The second variable
     * keeps a job that this process submits from taking the first for the user's choice. */
    if (!getenv("HDF5_USE_FILE_LOCKING")) {
        setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
        setenv("RIFFLE_HEEDS_LOCKS", "1", 1);
    }
    /* libhdf5's exit handler crashes on a file whose close has failed. */
    H5dont_atexit();
}

bool rf_hdf5_heeds_locks(void) {
    const char *choice = getenv("HDF5_USE_FILE_LOCKING");
    return !choice || getenv("RIFFLE_HEEDS_LOCKS") ||
           (strcmp(choice, "FALSE") != 0 && strcmp(choice, "0") != 0);
}
