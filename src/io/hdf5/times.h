/* src/io/hdf5/times.h: the two ways in which HDF5 files hold datetime64 and timedelta64. h5py makes
 * an opaque type whose tag names the dtype. Riffle writes numbers with CF's attributes where it can
 * (base/times.h). Call these between rf_hdf5_enter and rf_hdf5_leave. */
#ifndef RF_IO_HDF5_TIMES_H
#define RF_IO_HDF5_TIMES_H
#include "base/type.h"
#include "io/hdf5/libhdf5.h"

/* Whether it is h5py's type for times. Either result may be NULL. */
bool rf_is_tagged_time(hid_t type, rf_time_type *time, bool *is_swapped);
hid_t rf_type_of_time(rf_time_type time); /* scoped */

/* Makes the entry's numbers times, if the dataset's attributes say so. */
void rf_find_written_times(rf_arena *arena, hid_t dataset, rf_entry *entry);
#endif
