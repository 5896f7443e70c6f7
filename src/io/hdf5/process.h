/* src/io/hdf5/process.h: the settings of libhdf5 that hold for a whole process. The library only
 * reads them. A program that has libhdf5 to itself may change them. */
#ifndef RF_IO_HDF5_PROCESS_H
#define RF_IO_HDF5_PROCESS_H
#include <stdbool.h>

/* For the `riffle` program alone, before it has threads. It turns off libhdf5's own locks, unless
 * the user has chosen, and its exit handler. */
void rf_hdf5_own_process(void);

/* False if the user has turned locks off, with HDF5_USE_FILE_LOCKING. */
bool rf_hdf5_heeds_locks(void);
#endif
