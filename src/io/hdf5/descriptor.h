/* src/io/hdf5/descriptor.h: what a recipe says, and what works it out. Private to the files behind
 * dataset.h. Functions run inside a visit to libhdf5. */
#ifndef RF_IO_HDF5_DESCRIPTOR_H
#define RF_IO_HDF5_DESCRIPTOR_H
#include "io/chunked/fields.h"
#include "io/codec/codec.h"
#include "io/fs/serialize.h"

typedef enum {
    RF_BY_ADDRESS,   /* pread; a contiguous dataset counts as one chunk with no filters */
    RF_BY_RAW_CHUNK, /* libhdf5 fetches each chunk as it is stored, and the caller decodes it */
    RF_BY_LIBRARY,   /* H5Dread */
} rf_reading_method;

/* How libhdf5 is set up so that reading in order decodes each chunk once, in bounded memory. */
typedef struct {
    int64_t cache_bytes, cache_slots;
    int64_t held_bytes;    /* the cache, and all else that it needs */
    int64_t rows_per_call; /* it spends kilobytes on each chunk that a call touches */
    /* A virtual dataset caches for each source that it has touched, so it is closed whenever its
     * reads have spanned this many rows. */
    int64_t rows_per_opening;
} rf_library_plan;

typedef struct {
    int64_t number; /* in C order among all the chunks, written or not */
    int64_t address, bytes;
    uint32_t skipped; /* a bit for each filter that it did not go through */
} rf_stored_chunk;

/* In a blob this is followed by the chunks that were written, in order; the leaves; an element of
 * the fill value, and if it is padded one for that; the texts of those; the encoded type; and as C
 * strings the file, the name, the file that the addresses are in, and the files to hold. */
typedef struct {
    rf_reading_method method;
    int space_ndim;
    int ndim; /* of `dim` and `chunk`: a scalar has one axis of length 1 */
    int64_t dim[RF_MAX_DIMS], chunk[RF_MAX_DIMS];
    int64_t shape[RF_MAX_DIMS]; /* as it is read: `dim`, unless it is padded beyond that */
    bool padded;
    int64_t element_bytes;
    int64_t rows_in_element; /* above 0 for a scalar of an array type, whose rows are the array's */
    bool plain;              /* see rf_leaves_are_plain */
    bool chunked;
    /* libhdf5 fills a chunk with variable-length values by writing them to the file, so it is asked
     * only for the chunks that were written. */
    bool skips_unwritten;
    bool raw_edges; /* chunks that reach past the shape have no filters, whatever they claim */
    rf_filters filters;
    int64_t home_bytes, largest_stored;
    rf_library_plan library;
    int64_t chunk_count, leaf_count, held_count;
    /* Unless `plain`, the type goes along: converting sorts the members of an open dataset's own,
     * which would renumber the leaves. */
    size_t encoded_type_size;
    size_t fill_texts_size;
} rf_descriptor;

/* Saturates far above any memory, and low enough that a few results can still be added. */
static inline int64_t rf_saturating_times(int64_t a, int64_t b) {
    const int64_t ceiling = INT64_C(1) << 56;
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > ceiling ? ceiling : product;
}

/* descriptor.c. Values beyond RF_MOST_FILTER_VALUES are left out. */
rf_filter rf_filter_at(hid_t creation, int index);

/* chunk_index.c. Finds the chunks and sets chunk_count, or returns NULL if their addresses cannot
 * be had both cheaply and reliably. `home` is the file that holds them. */
const rf_stored_chunk *rf_chunk_index(rf_arena *arena, hid_t dataset, const char *home,
                                      rf_descriptor *descriptor);
int64_t rf_chunks_written(hid_t dataset);
herr_t rf_chunk_fetch(hid_t dataset, const hsize_t *corner, uint32_t *skipped, void *bytes,
                      size_t size);

/* dataset_fill.c */
typedef struct {
    rf_arena *arena;
    hid_t dataset, type, creation;
    const rf_descriptor *descriptor;
    const rf_field_layout *leaves;
    rf_packet *texts; /* takes the variable-length strings */
} rf_fill_draft;
bool rf_fill_is_set(hid_t creation);
/* These fill in a zeroed element: with the value that is set, and with what netCDF gives beyond a
 * variable's end. */
void rf_fill_read(const rf_fill_draft *draft, char *element);
void rf_fill_read_padding(const rf_fill_draft *draft, char *element);
/* Makes such an element's strings point into its texts. Needs no visit. */
void rf_fill_point(const rf_descriptor *descriptor, const rf_field_layout *leaves, char *element,
                   const char *texts);

/* dataset_sources.c. Adds every file that the dataset draws on to `used`, the one that holds it
 * first, and to `swmr` those that must be held (io/hdf5/input_file.h) for libhdf5 to read it.
 * Raises if a file or a filter is missing. */
rf_library_plan rf_sources_survey(rf_arena *arena, hid_t dataset, const char *file,
                                  const char *name, int64_t row_bytes, rf_paths *used,
                                  rf_paths *swmr);
/* Why the visit failed to read from the dataset, naming a filter if libhdf5 lacks one. */
const char *rf_explain_read_failure(hid_t dataset, char *words, size_t size);
/* One element, in the stored type, which must be plain. */
herr_t rf_read_element(hid_t dataset, const hsize_t *coordinates, void *element);
#endif
