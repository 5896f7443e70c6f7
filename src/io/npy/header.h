/* src/io/npy/header.h: the header of a .npy file, which is a Python dict. Private to this folder.
 * Call inside a guard. */
#ifndef RF_IO_NPY_HEADER_H
#define RF_IO_NPY_HEADER_H
#include "io/inputs/flat_array.h"

#define RF_NPY_SIGNATURE "\x93NUMPY"
enum { RF_NPY_LONGEST_PREFIX = 12 };

/* The length of the whole header, from the file's first RF_NPY_LONGEST_PREFIX bytes or more. */
int64_t rf_npy_header_bytes(rf_arena *arena, const char *path, rf_blob start, int64_t file_bytes);
/* Both fill in an array that has its `file_bytes`. They raise if the text makes no sense, or if the
 * array does not fit the file. The first takes a whole header. The second takes the name of a raw
 * array (base/numpy_text.h). */
void rf_npy_parse(rf_arena *arena, const char *path, rf_blob header, rf_flat_array *array);
void rf_raw_parse(rf_arena *arena, const char *path, const char *name, rf_flat_array *array);
#endif
