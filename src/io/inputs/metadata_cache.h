/* src/io/inputs/metadata_cache.h: what has been found out about the objects in input files, and how
 * it goes from one rank to another. Private to src/io, and under the contract of
 * inputs.h. */
#ifndef RF_IO_INPUTS_METADATA_CACHE_H
#define RF_IO_INPUTS_METADATA_CACHE_H
#include "io/inputs/inputs.h"

/* What is known so far about one name in one file. */
typedef struct {
    const char *name;
    const rf_input *input;
    bool examined, asked, is_view, digested, tried_as_netcdf;
    rf_entry entry;
    const char *home; /* the file that an external link led to */
    const rf_paths *names[2];
    rf_map attributes;
    const rf_mappings *mappings;
    rf_blob descriptor;
    const char *storage;  /* sparse, if it was read ahead, and has no fill value or other files */
    rf_paths other_files; /* that the descriptor draws on */
    uint64_t digest;
} rf_cached_metadata;

struct rf_input {
    rf_inputs *inputs;
    const char *path;
    bool is_folder;
    const rf_input_format *format; /* NULL until rf_input_format_of has looked */
    void *state;                   /* the format's, and NULL at first */
    rf_map objects;
    const rf_netcdf *netcdf, *scales;
    int asked; /* objects that have been asked about */
};

rf_cached_metadata *rf_cached_metadata_of(rf_input *input, const char *name);
/* These copy what they are given, and add it to the inputs' report. `home` may be empty. */
void rf_cached_metadata_keep_entry(rf_cached_metadata *f, rf_arena *scratch, rf_entry entry,
                                   const char *home, bool is_view);
void rf_cached_metadata_keep_names(rf_cached_metadata *f, rf_arena *scratch, bool attributes,
                                   rf_paths names);
void rf_cached_metadata_keep_attribute(rf_cached_metadata *f, const char *name, rf_blob value);
void rf_cached_metadata_keep_descriptor(rf_cached_metadata *f, rf_blob descriptor, rf_paths uses);
void rf_cached_metadata_keep_digest(rf_cached_metadata *f, uint64_t digest);
/* NULL until it is kept. */
const rf_blob *rf_cached_metadata_attribute(const rf_cached_metadata *f, const char *name);
#endif
