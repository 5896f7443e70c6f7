/* src/base/storage.h: how datasets are stored, in inputs and in outputs. */
#ifndef RF_BASE_STORAGE_H
#define RF_BASE_STORAGE_H
#include "base/value.h"

enum { RF_MOST_FILTERS = 8, RF_UNLIMITED = -1 };
enum { RF_MOST_SHARDS = 4096 };

/* A dataset is mostly unwritten if it has more than this many chunks for each that is written. */
enum { RF_SPARSE_FROM = 4 };

/* What a chunk can go through on its way to a file. io/codec runs all but RF_OPAQUE. */
typedef enum {
    RF_PLAIN, /* nothing */
    RF_GZIP,
    RF_ZSTD,
    RF_LZ4,
    RF_LZF,
    RF_BLOSC,
    RF_BITSHUFFLE,
    RF_SHUFFLE,
    RF_FLETCHER32,
    RF_OPAQUE, /* only the format's own library knows it */
    /* HDF5 has none of the rest. */
    RF_GZIP_FILE, /* as the gzip program frames it; RF_GZIP is framed as by zlib */
    RF_LZ4_SIZED, /* one block behind its size, as numcodecs has it */
    RF_CRC32C,
    RF_CRC32,
    RF_ADLER32,
    RF_SNAPPY, /* these two are only for the library that writes tables */
    RF_BROTLI,
    RF_CODEC_COUNT
} rf_codec_kind;

/* A codec with its parameters. Those that it does not have are 0. */
typedef struct {
    rf_codec_kind codec;
    int level;               /* of gzip, zstd, Blosc, and the zstd inside bitshuffle */
    uint32_t element_bytes;  /* of the two shuffles and Blosc */
    uint32_t chunk_bytes;    /* a hint for the readers of LZF and Blosc */
    uint32_t block_elements; /* that bitshuffle transposes together, or 0 for its default */
    rf_codec_kind inner;     /* what compresses bitshuffle's blocks: RF_PLAIN, RF_LZ4 or RF_ZSTD */
    int blosc_shuffle, blosc_compressor; /* as blosc.h numbers them */
    bool has_checksum;                   /* zstd, under rf_codec_encode_fully */
    bool is_leading;                     /* a checksum that comes before the bytes */
    /* The filter as an input recorded it, so that a copy can keep that. Only the input's format
     * knows what it means. */
    bool has_stored;
    uint32_t stored[14];
} rf_filter;

/* A dataset's filters, in the order that writing applies them. */
typedef struct {
    int count;
    rf_filter at[RF_MOST_FILTERS];
} rf_filters;

/* The input object that an output is a copy of, perhaps with other rows. Its attributes come along,
 * before those that the job sets. `file` is NULL if there is none. */
typedef struct {
    const char *file, *name;
} rf_origin;

/* What a copy needs to know of a dataset in one file. It holds no pointers. */
typedef struct rf_input_storage {
    int ndim; /* without the axes of an array type */
    int64_t dim[RF_MAX_DIMS];
    int64_t most[RF_MAX_DIMS]; /* that each axis can grow to, or RF_UNLIMITED */
    bool chunked;
    int64_t chunk[RF_MAX_DIMS];
    int64_t shard[RF_MAX_DIMS]; /* the chunks that share a file; all zero if each has its own */
    bool is_fortran;            /* within a chunk, the first axis varies fastest */
    rf_filters filters;
    bool is_elsewhere; /* it is virtual, or its rows are in external files... */
    bool is_lost;      /* ...and the first of those cannot be read */
    bool pads_texts;   /* its strings of varying length all take the same room */
    bool has_gaps;     /* some of it was never written */
    /* A pass gives its stored bytes back, and at a fair cost: its filters can be undone, its
     * elements need no conversion, and it is not mostly unwritten. */
    bool suits_a_pass;
    bool is_rounded;    /* reading loses bits, as of a long double */
    int64_t fill_bytes; /* 0 if its elements need conversion */
    char fill[];        /* in the type of the multi-file dataset, as stored */
} rf_input_storage;

/* How an output dataset is stored. All zero is contiguous. */
typedef struct {
    bool chunked;               /* always, with any filter */
    int64_t chunk[RF_MAX_DIMS]; /* all zero to have one chosen */
    rf_codec_kind compression;  /* RF_PLAIN to RF_BLOSC */
    bool has_level, shuffle, checksum;
    int level;
    bool has_fill; /* if not, a copy has its origin's */
    rf_scalar fill;
    /* For the formats that have such options (base/output_traits.h). */
    bool is_zlib;               /* RF_GZIP has the container of zlib, and not that of gzip */
    rf_filter blosc;            /* if its codec is RF_BLOSC, that one's compressor and shuffle */
    bool keeps_chunks;          /* `chunk` is not cut down to the dataset */
    int64_t shard[RF_MAX_DIMS]; /* multiples of `chunk`; or all zero, and then... */
    int shard_count;            /* ...0 for none, or how many there are along axis 0 */
    bool sets_order, is_fortran;
    bool is_scalar; /* it is written as one row, and stored with no axes */
    /* What the job has chosen. A copy has the rest from `like`. */
    bool sets_chunks, sets_compression, sets_shuffle, sets_checksum;
    const rf_input_storage *like;
    bool is_exact; /* it is made as its origin was, and any chunks are moved as they are stored */
    bool leaves_gaps; /* chunks that hold only the fill value are not written */
    bool grows;       /* more rows are expected later, so its chunks may be taller than it is */
    /* Its rows follow the first `kept_rows` of the dataset of its name, in the file that the output
     * adds to. That one's attributes stay. Any chunks given are exactly that one's. */
    const char *extends; /* the path of that file, or NULL */
    int64_t kept_rows;
} rf_storage;
#endif
