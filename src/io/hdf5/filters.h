/* src/io/hdf5/filters.h: translates between filters (base/storage.h) and HDF5's numbers and values
 * for them. Needs no visit to libhdf5. */
#ifndef RF_IO_HDF5_FILTERS_H
#define RF_IO_HDF5_FILTERS_H
#include "base/storage.h"

enum { RF_MOST_FILTER_VALUES = 12 };

/* As H5Pget_filter2 gives it and H5Pset_filter takes it. */
typedef struct {
    unsigned id, value_count, values[RF_MOST_FILTER_VALUES];
} rf_hdf5_filter;

rf_codec_kind rf_codec_of_hdf5(unsigned id);
/* The result is opaque unless io/codec can decode it. */
rf_filter rf_filter_from_hdf5(const rf_hdf5_filter *stored);
/* A filter that came from a file keeps the values that it had there, but for the sizes. */
rf_hdf5_filter rf_filter_to_hdf5(const rf_filter *filter);

/* A number for the filter's kind that is the same in every release. Checkpoints hold it. */
int64_t rf_filter_tag(const rf_filter *filter);
#endif
