/* src/io/hdf5/descriptor.h: works out the entry and the descriptor (io/chunked/descriptor.h) of a
 * dataset. Private to src/io. Functions run inside a visit to libhdf5, and those that take an arena
 * inside a guard on it. */
#ifndef RF_IO_HDF5_DESCRIPTOR_H
#define RF_IO_HDF5_DESCRIPTOR_H
#include "io/chunked/reader.h"
#include "io/fs/serialize.h"
#include "io/hdf5/fields_layout.h"
#include "io/hdf5/index/index.h"
#include "io/hdf5/lent_filters.h"

/* How libhdf5 is set up so that reading in order decodes each chunk once, in bounded memory. */
typedef struct {
    int64_t cache_bytes, cache_slots;
    int64_t held_bytes;    /* the cache, and all else that it needs */
    int64_t rows_per_call; /* it spends kilobytes on each chunk that a call touches */
    /* A virtual dataset caches for each source that it has touched, so it is closed whenever its
     * reads have spanned this many rows. */
    int64_t rows_per_opening;
    rf_codec_set codecs; /* that it must be lent */
} rf_library_plan;

/* The format's part of a descriptor. It is followed by the index, if the chunks are unlisted.
 * Otherwise it is by the encoded type, and then as C strings by the files to hold
 * (io/hdf5/input_file.h). */
typedef struct {
    int space_ndim;
    bool plain; /* see rf_leaves_are_plain */
    /* libhdf5 fills a chunk with variable-length values by writing them to the file, so it is asked
     * only for the chunks that were written. */
    bool skips_unwritten;
    rf_library_plan library;
    int64_t held_count;
    int64_t heap_base; /* what the addresses in references count from */
    /* Unless `plain`, the type goes along: converting sorts the members of an open dataset's own,
     * which would renumber the leaves. */
    size_t encoded_type_size;
} rf_hdf5_descriptor;

/* fallback_read.c */
extern const rf_chunk_format rf_hdf5_chunk_format;

/* heap.c */
/* Whether the heap of the dataset's file can be read without libhdf5. Sets *base if so. */
bool rf_heap_is_readable(hid_t dataset, int64_t *base);
/* Changes the leaves to where they lie in the file, with references for strings and sequences.
 * Returns an element's size, or 0 if only libhdf5 can read them. */
int64_t rf_heap_lay_out(rf_arena *arena, hid_t type, int axes, rf_field_layout *leaves,
                        int64_t count);
/* The format's slot read_heap. It needs no visit. */
rf_status rf_heap_read(const rf_reading *reading, const char *reference, int64_t first,
                       int64_t bytes, char *to, rf_error *err);

/* dataset_entry.c. Cheap: it looks only at the type and shape. `file` is borrowed, for the entry's
 * field. */
rf_entry rf_dataset_examine(rf_arena *arena, hid_t dataset, const char *file);

/* descriptor.c. All that reading needs, down to chunk addresses. `dataset` is `name` in the file of
 * the entry `as_read`, perhaps through links, and is padded as that says. Raises if its entry has
 * an obstacle, or if it needs a file or a filter that is missing. Adds to `used` every file that
 * holds its bytes, perhaps repeatedly. */
rf_blob rf_dataset_descriptor(rf_arena *arena, hid_t dataset, const rf_entry *as_read,
                              const char *name, rf_paths *used);
/* Values beyond RF_MOST_FILTER_VALUES are left out. */
rf_filter rf_filter_at(hid_t creation, int index);

/* chunk_index.c. False if only libhdf5 can read the dataset's index. Otherwise it lists the chunks
 * and sets chunk_count, or sets is_unlisted. `home` is the file that holds them. */
bool rf_chunks_survey(rf_arena *arena, hid_t dataset, const char *home, rf_descriptor *descriptor,
                      rf_chunk_index *index, const rf_stored_chunk **chunks);
/* Where the first `count` chunks lie, in C order. False unless its index shows them all. */
bool rf_chunks_locate_all(hid_t dataset, const char *home, const rf_descriptor *descriptor,
                          int64_t *addresses, int64_t count);
/* The format's slot find_chunk. It needs no visit. */
bool rf_chunks_find(const rf_reading *reading, const int64_t *corner, rf_stored_chunk *chunk,
                    rf_error *err);
int64_t rf_chunks_written(hid_t dataset);
herr_t rf_chunk_fetch(hid_t dataset, const hsize_t *corner, uint32_t *skipped, void *bytes,
                      size_t size);

/* dataset_fill.c */
typedef struct {
    rf_arena *arena;
    hid_t dataset, type, creation;
    const rf_descriptor *descriptor;
    const rf_hdf5_descriptor *own;
    const rf_field_layout *leaves;
    rf_packet *texts; /* takes the variable-length strings */
} rf_fill_draft;
bool rf_fill_is_set(hid_t creation);
/* These fill in a zeroed element: with the value that is set, and with what netCDF gives beyond a
 * variable's end. */
void rf_fill_read(const rf_fill_draft *draft, char *element);
void rf_fill_read_padding(const rf_fill_draft *draft, char *element);

/* dataset_storage.c. Fills in zeroed storage, but for what concerns its elements. */
void rf_dataset_storage(hid_t dataset, hid_t creation, rf_input_storage *storage);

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
