#include "io/formats/formats.h"

#include "io/chunked/descriptor.h"
#include "io/hdf5/format.h"
#include "io/netcdf3/format.h"
#include "io/npy/format.h"
#include "io/zarr/format.h"

const rf_input_format *const rf_input_formats[RF_FORMAT_COUNT] = {
    [RF_FORMAT_HDF5] = &rf_hdf5_input_format,
    [RF_FORMAT_ZARR] = &rf_zarr_input_format,
    [RF_FORMAT_NPY] = &rf_npy_input_format,
    [RF_FORMAT_NETCDF3] = &rf_netcdf3_input_format,
};

const rf_input_format *rf_format_of_descriptor(rf_blob descriptor) {
    return rf_input_formats[rf_descriptor_format(descriptor)];
}

bool rf_is_store(const char *folder) {
    return rf_recognise(rf_input_formats, &(rf_sample){.path = folder, .is_folder = true});
}
