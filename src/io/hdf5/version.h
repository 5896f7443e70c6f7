/* src/io/hdf5/version.h: which libhdf5 this process has loaded. */
#ifndef RF_IO_HDF5_VERSION_H
#define RF_IO_HDF5_VERSION_H
#include "base/text.h"

rf_short_text rf_hdf5_version(void);
#endif
