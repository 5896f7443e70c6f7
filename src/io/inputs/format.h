/* src/io/inputs/format.h: what a file format tells of its files. io/inputs asks for each thing
 * once, and the format leaves its answer in the metadata cache, where it may leave others too.
 * Every slot is required. They run under the contract of inputs.h, and fail by raising. */
#ifndef RF_IO_INPUTS_FORMAT_H
#define RF_IO_INPUTS_FORMAT_H
#include "io/chunked/dataset.h"
#include "io/inputs/metadata_cache.h"

/* How two types of one dtype compare, in what their `stored` parts add to that. */
typedef struct {
    bool ours_is_enum, theirs_is_enum;
    bool ours_includes_theirs, theirs_includes_ours; /* of two enums: each name, with its value */
    bool same_precision;
} rf_stored_comparison;

struct rf_input_format {
    const rf_chunk_format *chunks;
    const char *fallback_text; /* how RF_BY_FALLBACK reads, in explain's words */

    /* Keeps the entry. An object that is missing is no failure. */
    void (*examine)(rf_input *input, rf_cached_metadata *object);
    /* The rest are for an object that has been examined. This one raises with the reason if it
     * cannot be opened, and otherwise does nothing. */
    void (*require)(rf_input *input, rf_cached_metadata *object);
    void (*list_names)(rf_input *input, rf_cached_metadata *object, bool attributes);
    void (*read_attribute)(rf_input *input, rf_cached_metadata *object, const char *name);
    /* Sets object->mappings, for a virtual dataset. */
    void (*read_mappings)(rf_input *input, rf_cached_metadata *object);
    /* Keeps the descriptor (io/chunked/descriptor.h), and the files that reading draws on. */
    void (*describe)(rf_input *input, rf_cached_metadata *object);
    /* Sets input->netcdf, if the object is a variable with named dimensions. */
    void (*read_dimensions)(rf_input *input, rf_cached_metadata *object);
    /* Sets input->scales. */
    void (*read_scales)(rf_input *input, rf_cached_metadata *object);

    /* These need no guard. After `release` no input is open, and after `close` no file at all. */
    void (*release)(rf_inputs *inputs);
    void (*close)(rf_inputs *inputs);
    rf_stored_comparison (*compare_numbers)(const rf_type *ours, const rf_type *theirs);
};
#endif
