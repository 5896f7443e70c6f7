/* src/io/zarr/metadata.h: what the JSON documents of Zarr 2 and 3 say about a group or an array.
 * It touches no file. Private to src/io. Whatever takes an arena needs a guard on it. */
#ifndef RF_IO_ZARR_METADATA_H
#define RF_IO_ZARR_METADATA_H
#include "io/inputs/numpy_type.h"

/* The files that hold the documents. */
#define RF_ZARR_JSON "zarr.json"
#define RF_ZARR_ARRAY ".zarray"
#define RF_ZARR_GROUP ".zgroup"
#define RF_ZARR_ATTRIBUTES ".zattrs"
#define RF_ZARR_CONSOLIDATED ".zmetadata"
/* The attribute that marks missing values. */
#define RF_ZARR_MARKER "_FillValue"
/* Where xarray keeps the names of an array's dimensions in Zarr 2. */
#define RF_ZARR_DIMENSIONS "_ARRAY_DIMENSIONS"

/* One of numcodecs' filters that change numbers. */
typedef struct {
    enum { RF_ZARR_DELTA, RF_ZARR_SCALED, RF_ZARR_CAST, RF_ZARR_PACKED_BITS } kind;
    rf_dtype plain, packed; /* before and after encoding */
    double scale, offset;
    int64_t count; /* of numbers in a chunk, whose bytes it takes to be of its own dtype */
} rf_zarr_conversion;
enum { RF_ZARR_MOST_CONVERSIONS = 4, RF_ZARR_MOST_INNER_LAYOUTS = 4 };

static inline int64_t rf_zarr_packed_bytes(const rf_zarr_conversion *step) {
    return step->kind == RF_ZARR_PACKED_BITS ? 1 + rf_ceil_div(step->count, 8)
                                             : step->count * rf_dtype_size(step->packed);
}

/* Where an array's chunks are, and what they have been through. It holds no pointers. In an array
 * with shards, a chunk is an inner chunk. */
typedef struct {
    int ndim;
    int64_t dim[RF_MAX_DIMS], chunk[RF_MAX_DIMS];
    int64_t shard[RF_MAX_DIMS]; /* what one file holds: `chunk`, or multiples of it if sharded */
    /* The axes of a chunk's elements, and of a shard's index, from the slowest to the fastest. */
    int order[RF_MAX_DIMS], index_order[RF_MAX_DIMS];
    bool has_key_prefix; /* "c" */
    char separator;
    bool is_sharded, index_is_first, index_has_checksum, index_is_big_endian;
    bool has_varying_strings; /* as vlen-utf8 and vlen-bytes encode them */
    int conversion_count;
    rf_zarr_conversion conversions[RF_ZARR_MOST_CONVERSIONS]; /* writing does these first */
    rf_filters filters;
    /* A chunk is itself a shard once its filters are undone, as with shards within shards, or with
     * codecs around them. Another layout then describes it as an array of that one shard. */
    bool holds_shards;
} rf_zarr_layout;

typedef struct {
    const char *name;
    rf_value value;
} rf_zarr_attribute;

typedef struct {
    int version; /* 2 or 3 */
    bool is_array;
    RF_LIST(rf_zarr_attribute) attributes; /* without RF_ZARR_DIMENSIONS, if that is sound */
    /* Why it cannot be read, to follow its name in a message. The rest may then be incomplete. */
    const char *obstacle;

    rf_zarr_layout layout;
    rf_zarr_layout *inner; /* one for each layout that holds shards, from the outside in */
    int inner_count;
    rf_numpy_type element; /* a varying string is one leaf in the heap, an rf_zarr_string */
    bool has_fill;         /* false for Zarr 2's null, and then `fill` is zeros or NaT */
    rf_blob fill;          /* an element as it is stored, or the bytes of a varying string */
    bool names_separator;
    bool names_dimensions;
    const char *dimension_names[RF_MAX_DIMS]; /* each perhaps NULL */
} rf_zarr_node;

/* Whether undoing the filters of a chunk leaves more to be decoded. */
static inline bool rf_zarr_needs_decoding(const rf_zarr_layout *layout) {
    return layout->has_varying_strings || layout->conversion_count || layout->holds_shards;
}

/* A varying string in a decoded chunk. With no `bytes`, it is the fill value. */
typedef struct {
    uint32_t length;
    const char *bytes;
} rf_zarr_string;

/* `file` is one of the first three above, and says what the document is. `attributes` is the text
 * of RF_ZARR_ATTRIBUTES, or has no bytes. Any fault in them is an obstacle. */
rf_zarr_node rf_zarr_parse(rf_arena *arena, const char *file, rf_blob document, rf_blob attributes);
/* NULL if it has none of that name. */
const rf_value *rf_zarr_attribute_of(const rf_zarr_node *node, const char *name);

/* The name of a codec in that version of Zarr, or NULL if it has none. */
const char *rf_zarr_codec_name(rf_codec_kind codec, int version);
#endif
