/* src/base/type.h: the types of datasets, which are richer than the dtypes that kernels see.
 *
 * A type's leaves are its numbers and strings, depth first. Each leaf is an array of its own, whose
 * axes are the dataset's, then those of each array type on the way down, and then for a string one
 * more: its bytes, as uint8, padded with zeros to the longest. */
#ifndef RF_BASE_TYPE_H
#define RF_BASE_TYPE_H
#include "base/file_format.h"
#include "base/storage.h"
#include "base/times.h"

typedef enum {
    RF_TYPE_NUMBER,
    RF_TYPE_STRING,
    RF_TYPE_RECORD,
    RF_TYPE_SEQUENCE, /* any number of numbers of its dtype; never a member of a record */
    RF_TYPE_TIME,     /* times or durations, whose leaf is what `time` says */
    /* A member of a table's records: any number of elements of its own one member. It is one leaf.
     * In an input, those elements' leaves follow all the table's own, list by list. */
    RF_TYPE_LIST,
} rf_type_kind;

typedef struct rf_type {
    rf_type_kind kind;
    rf_dtype dtype; /* an enum has its base integer's; a string has RF_U8 */
    int64_t length; /* a string's bytes, or 0 if that varies */
    int ndim;       /* above 0, it is an array of such elements */
    int64_t dim[RF_MAX_DIMS];
    const struct rf_member *members;
    int member_count, leaf_count;
    /* Set for a member that Riffle cannot read, such as a reference, to follow its name in a
     * message. It counts as one leaf. */
    const char *obstacle;
    /* The type in an HDF5 file, as libhdf5 encodes it, and without the array axes, so that an
     * output can keep byte order, enum names, padding and character set. NULL for any other. */
    const void *stored;
    size_t stored_size;
    bool is_bit_field; /* a bool that is stored as PyTables stores one */
    bool is_text;      /* strings that Python would hold as str, and not as bytes */
    bool is_utf8;      /* strings of varying length that their file declares to be UTF-8 */
    bool has_cf_units; /* times that their file holds as numbers: see rf_cf_ticks */
    rf_time_type time;
    /* The rest are from Arrow's types. */
    bool may_be_null, is_all_null;
    bool is_binary;         /* strings in which zeros are bytes like any other */
    bool is_utc;            /* times that have a zone */
    struct rf_lists *lists; /* see lang/object/lists.h */
} rf_type;

typedef struct rf_member {
    const char *name;
    const rf_type *type;
} rf_member;

/* What a name in a file stands for. */
typedef enum { RF_ENTRY_MISSING, RF_ENTRY_GROUP, RF_ENTRY_DATASET, RF_ENTRY_OTHER } rf_entry_kind;

typedef struct {
    rf_entry_kind kind;
    rf_format format;  /* of `file` */
    const char *file;  /* the first file that has it */
    const char *link;  /* where the name points, if it is a soft link; otherwise NULL */
    uint64_t identity; /* equal for all the names of one object */
    /* A dataset's. The axes of an outermost array type are in `dim`, and not in `type`. */
    const rf_type *type;          /* NULL if it cannot be read... */
    const char *obstacle;         /* ...and then why, to follow its name in a message */
    const rf_type *sequence_type; /* where the host gives it, in place of such a `type` */
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    /* A netCDF variable may be stored shorter than its unlimited dimensions. `dim` then has their
     * lengths, and reads give the fill value beyond `stored_dim`. */
    bool is_padded;                  /* never where several files add rows */
    int64_t stored_dim[RF_MAX_DIMS]; /* set only if it is padded */
    /* It lacks the dimension that netCDF files are concatenated along, so it is read from `file`
     * alone, and the others must agree. */
    bool is_static;
    bool is_one_piece; /* all of it is written, side by side in `file`, and no rows are left out */
    bool cannot_concatenate; /* it has an obstacle, and what `file` has cannot stand for all the
                                files */
} rf_entry;
#endif
