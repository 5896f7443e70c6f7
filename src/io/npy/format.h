/* src/io/npy/format.h: .npy and raw binary files as inputs and outputs. */
#ifndef RF_IO_NPY_FORMAT_H
#define RF_IO_NPY_FORMAT_H
#include "io/inputs/format.h"
#include "io/output/format.h"

extern const rf_input_format rf_npy_input_format;
extern const rf_file_format rf_npy_format;
#endif
