/* src/io/multifile/dimension.h: which dimensions netCDF files are concatenated along, and what that
 * makes of each variable. docs/many-files.md has the rules. Private to src/io, and under the
 * contract of inputs.h. */
#ifndef RF_IO_MULTIFILE_DIMENSION_H
#define RF_IO_MULTIFILE_DIMENSION_H
#include "io/inputs/inputs.h"

/* All zero for a dataset whose rows follow each other, as those of plain HDF5 files do. */
typedef struct {
    const char *obstacle; /* why it cannot be concatenated, to follow its name in a message */
    bool is_static;
    const char *lacked; /* if it is static: the name of a dimension that it lacks, perhaps NULL */
} rf_concat_role;

/* For the dataset `name`, which paths[0] has. That file's dimensions stand for those of all.
 * `arena` holds the result, and needs a guard too. */
rf_concat_role rf_concat_role_of(rf_inputs *inputs, rf_arena *arena, const char *const *paths,
                                 int path_count, const char *name);
#endif
