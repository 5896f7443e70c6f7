/* src/io/inputs/inputs.h: the metadata of single input files, each read once and remembered.
 * Only a few files are open at a time. Private to src/io. Local, for one thread.
 * Call inside a guard on the inputs' arena, where failures raise
 * and results live. Object names are absolute. */
#ifndef RF_IO_INPUTS_INPUTS_H
#define RF_IO_INPUTS_INPUTS_H
#include "base/map.h"
#include "io/fs/file_identity.h"
#include "io/fs/serialize.h"
#include "io/inputs/dimensions.h"
#include "io/inputs/entry.h"
#include "io/inputs/mapping.h"

typedef struct rf_input rf_input;
typedef struct rf_input_format rf_input_format; /* format.h */

/* Start with the formats alone. */
typedef struct {
    const rf_input_format *const *formats; /* by rf_format */
    void *states[RF_FORMAT_COUNT];         /* each format's, and NULL at first */
    rf_arena arena;
    rf_map by_path;
    rf_map used;              /* by device and inode */
    rf_map types, name_lists; /* by content, since most files repeat them */
    rf_stamps stamps;
    bool has_folders;
    rf_packet report; /* if it has an arena, all that is read goes there too */
} rf_inputs;

/* These three need no guard. After a release, no input is open until the next query. */
void rf_inputs_release(rf_inputs *inputs);
void rf_inputs_close(rf_inputs *inputs);
/* Whether `path` is, under any name, an input or a file that an answer so far draws on, or a
 * folder that holds one, or lies in an input that is a folder. */
bool rf_inputs_use(const rf_inputs *inputs, const char *path);
void rf_inputs_note_use(rf_inputs *inputs, const char *path);

/* Takes from another's report what concerns the files met so far. `scratch` needs a guard too. */
void rf_inputs_adopt(rf_inputs *inputs, rf_arena *scratch, rf_blob report);

/* Raises unless it is a plain file or a folder. Its format shows at the first query. */
rf_input *rf_input_at(rf_inputs *inputs, const char *path);

/* Having nothing at `name` is no failure. A variable is padded as netCDF pads it. Equal types are
 * one pointer, whichever file they come from. */
const rf_entry *rf_input_entry(rf_input *input, const char *name);
/* The file that holds the object, which an external link may have led to. */
const char *rf_input_home(rf_input *input, const char *name);
/* Raises if the object is missing, with a near name, or if it cannot be opened. */
void rf_input_require(rf_input *input, const char *name);
/* A group's members or an object's attributes, in h5py's order. Equal lists are one pointer. */
const rf_paths *rf_input_names(rf_input *input, const char *name, bool attributes);
/* As rf_put_value packs it. Raises if it is missing or unreadable. */
rf_blob rf_input_attribute(rf_input *input, const char *owner, const char *name);

/* The file's dimensions and variables, if the dataset is one of those; otherwise perhaps NULL. */
const rf_netcdf *rf_input_netcdf(rf_input *input, const char *name);
/* The same for any file, with its dimension scales as the dimensions. NULL for a dataset that an
 * external link leads to. */
const rf_netcdf *rf_input_scales(rf_input *input, const char *name);

/* Of a dataset in any format but HDF5. It has room for the fill value that its format may give. */
void rf_input_read_storage(rf_input *input, const char *name, rf_input_storage *storage);

/* For a dataset without an obstacle: NULL unless it is virtual, and how to read it by itself. */
const rf_mappings *rf_input_mappings(rf_input *input, const char *name);
const rf_blob *rf_input_descriptor(rf_input *input, const char *name);
/* The other files that reading it by its descriptor draws on. */
const rf_paths *rf_input_other_files(rf_input *input, const char *name);
#endif
