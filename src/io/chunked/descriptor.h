/* src/io/chunked/descriptor.h: all that reading one array needs, in terms of no file format. One
 * rank examines the file and packs a descriptor, and any rank makes a reader from those bytes.
 * Private to src/io. */
#ifndef RF_IO_CHUNKED_DESCRIPTOR_H
#define RF_IO_CHUNKED_DESCRIPTOR_H
#include "base/storage.h"
#include "io/chunked/fields.h"

typedef enum {
    RF_BY_ADDRESS,  /* pread; a contiguous array counts as one chunk with no filters */
    RF_BY_FETCH,    /* the format fetches each chunk as it is stored, and the reader decodes it */
    RF_BY_FALLBACK, /* the format reads the elements */
    RF_BY_LOCATION, /* pread, at the file and address that the format finds for each chunk */
} rf_reading_method;

typedef struct {
    int64_t number; /* in C order among all the chunks, written or not */
    int64_t address, bytes;
    uint32_t skipped; /* a bit for each filter that it did not go through */
} rf_stored_chunk;

/* The part of fixed size. It holds no pointers. */
typedef struct {
    rf_format format;
    rf_reading_method method;
    int ndim; /* of `dim` and `chunk`: a scalar has one axis of length 1 */
    int64_t dim[RF_MAX_DIMS], chunk[RF_MAX_DIMS];
    int64_t shape[RF_MAX_DIMS]; /* as it is read: `dim`, unless it is padded beyond that */
    /* The bytes between neighbours along each axis of a chunk. All 0 for dense C order. */
    int64_t stride[RF_MAX_DIMS];
    bool padded;
    int64_t element_bytes;
    int64_t rows_in_element; /* above 0 for a scalar of an array type, whose rows are the array's */
    bool chunked;
    bool is_unlisted; /* RF_BY_ADDRESS: its chunks are too many to list, so the format finds each */
    bool raw_edges;   /* chunks that reach past the shape have no filters, whatever they claim */
    rf_filters filters;
    bool format_decodes;    /* its slot decode_chunk undoes the filters, and more */
    int64_t home_bytes;     /* the size of the file that the addresses are in... */
    uint64_t home_inode;    /* ...and what tells it from an earlier file at that path */
    int64_t largest_stored; /* the bytes of a chunk, as far as they are known */
    int64_t attached_bytes; /* about what decode_chunk attaches to one */
    int64_t fallback_bytes; /* what the format holds in memory */
    int64_t chunk_count, leaf_count;
} rf_descriptor;

typedef struct {
    const rf_descriptor *descriptor;
    const rf_stored_chunk *chunks; /* for RF_BY_ADDRESS, those that were written, in order */
    const rf_field_layout *leaves;
    /* One element each: for what was never written, and if it is padded, for what lies beyond
     * `dim`. Before packing, a variable-length string in them is 0, or 1 more than its place in
     * `fill_texts`. After unpacking it is a pointer. One in the heap is left to the format. */
    const char *fill, *padding;
    rf_blob fill_texts;
    rf_blob format_part;     /* only the format knows what it means */
    const char *file, *name; /* for messages, and for the format */
    const char *home;        /* the file that the addresses are in */
} rf_descriptor_parts;

/* Call inside a guard. */
rf_blob rf_descriptor_pack(rf_arena *arena, const rf_descriptor_parts *parts);
size_t rf_descriptor_unpacked_size(rf_blob packed);
/* `room` has that size, and malloc has aligned it. The result points into it. The format's part is
 * aligned for 64-bit numbers. */
rf_descriptor_parts rf_descriptor_unpack(rf_blob packed, char *room);
rf_descriptor rf_descriptor_head(rf_blob packed);
rf_format rf_descriptor_format(rf_blob packed);

static inline bool rf_chunks_are_encoded(const rf_descriptor *descriptor) {
    return descriptor->filters.count > 0 || descriptor->format_decodes;
}

/* Saturates far above any memory, and low enough that a few results can still be added. */
#define RF_SATURATED (INT64_C(1) << 56)
static inline int64_t rf_saturating_times(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > RF_SATURATED ? RF_SATURATED
                                                                            : product;
}
#endif
