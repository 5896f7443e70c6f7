/* src/io/inputs/format.h: what a file format tells of its files. io/inputs asks for each thing
 * once, and the format leaves its answer in the metadata cache, where it may leave others too.
 * The slots run under the contract of inputs.h, and fail by raising. */
#ifndef RF_IO_INPUTS_FORMAT_H
#define RF_IO_INPUTS_FORMAT_H
#include "io/chunked/dataset.h"
#include "io/inputs/metadata_cache.h"

/* What a format is told by. */
typedef struct {
    const char *path;
    bool is_folder;
    int64_t size; /* of a file... */
    char head[8]; /* ...and its first bytes, then zeros */
} rf_sample;

struct rf_input_format {
    const char *name; /* as in "a Zarr store" */
    const rf_chunk_format *chunks;
    const char *fallback_text; /* how RF_BY_FALLBACK reads, in explain's words */

    /* Needs no guard. HDF5 is also given any file that none recognises, as it may have a user
     * block. */
    bool (*recognises)(const rf_sample *sample);
    /* Keeps the entry, with its `format`. A file of one value has that at "/". An object that is
     * missing is no failure. */
    void (*examine)(rf_input *input, rf_cached_metadata *object);
    /* The rest are for an object that has been examined. This one raises with the reason if it
     * cannot be opened, and otherwise does nothing. */
    void (*require)(rf_input *input, rf_cached_metadata *object);
    void (*list_names)(rf_input *input, rf_cached_metadata *object, bool attributes);
    void (*read_attribute)(rf_input *input, rf_cached_metadata *object, const char *name);
    /* Keeps the descriptor (io/chunked/descriptor.h), and the files that reading draws on. */
    void (*describe)(rf_input *input, rf_cached_metadata *object);

    /* The rest may be NULL. This one sets object->mappings, for a virtual dataset. */
    void (*read_mappings)(rf_input *input, rf_cached_metadata *object);
    /* Sets input->netcdf, if the object is a variable with named dimensions. */
    void (*read_dimensions)(rf_input *input, rf_cached_metadata *object);
    /* Sets input->scales. */
    void (*read_scales)(rf_input *input, rf_cached_metadata *object);
    /* Adds a dataset's chunks, filters and so on to its shape, for copies to keep. There is room
     * for the fill value of a number or a time, in native byte order. */
    void (*read_storage)(rf_input *input, rf_cached_metadata *object, rf_input_storage *storage);

    /* A format of folders needs this one. It notes the files that an object's metadata is in. */
    void (*note_files)(rf_input *input, const char *name);

    /* These need no guard. After `release` no input is open, and after `close` no file at all. */
    void (*release)(rf_inputs *inputs);
    void (*close)(rf_inputs *inputs);
};

/* recognise.c. The first two need no guard, and the second gives NULL if no format has a claim. */
rf_status rf_sample_take(const char *path, rf_sample *out, rf_error *err);
const rf_input_format *rf_recognise(const rf_input_format *const *formats, const rf_sample *sample);
const rf_input_format *rf_input_format_of(rf_input *input);

/* scratch.c. Runs `work` inside a guard of an arena that is freed afterwards. */
void rf_with_scratch(rf_input *input, rf_cached_metadata *object,
                     void (*work)(rf_input *, rf_cached_metadata *, rf_arena *scratch));
/* For an entry, in a format where each object has one name. */
static inline uint64_t rf_object_identity(const rf_input *input, const char *name) {
    return 31 * rf_hash(input->path, strlen(input->path)) + rf_hash(name, strlen(name));
}

/* missing.c. The slot `require` of a format without links, and the end of its `read_attribute`. */
void rf_require_by_names(rf_input *input, rf_cached_metadata *object);
_Noreturn void rf_raise_missing_attribute(rf_input *input, const char *owner, const char *name);
#endif
