#include "io/formats/formats.h"

#include "io/arrow/format.h"
#include "io/chunked/descriptor.h"
#include "io/hdf5/format.h"
#include "io/netcdf3/format.h"
#include "io/npy/format.h"
#include "io/zarr/format.h"

const rf_input_format *const rf_input_formats[RF_FORMAT_COUNT] = {
    [RF_FORMAT_HDF5] = &rf_hdf5_input_format,       [RF_FORMAT_ZARR] = &rf_zarr_input_format,
    [RF_FORMAT_NPY] = &rf_npy_input_format,         [RF_FORMAT_NETCDF3] = &rf_netcdf3_input_format,
    [RF_FORMAT_PARQUET] = &rf_parquet_input_format, [RF_FORMAT_ARROW] = &rf_arrow_input_format,
};

const rf_input_format *rf_format_of_descriptor(rf_blob descriptor) {
    return rf_input_formats[rf_descriptor_format(descriptor)];
}

void rf_list_folder(rf_arena *arena, const char *folder, bool may_enter, rf_paths *paths) {
    if (rf_recognise(rf_input_formats, &(rf_sample){.path = folder, .is_folder = true}))
        RF_PUSH(arena, *paths, folder);
    else if (may_enter)
        rf_list_table_files(arena, folder, paths);
}
