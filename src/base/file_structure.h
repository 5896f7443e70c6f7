/* src/base/file_structure.h: what a job can ask an output file to hold, beside streamed rows. */
#ifndef RF_BASE_FILE_STRUCTURE_H
#define RF_BASE_FILE_STRUCTURE_H
#include <stdbool.h>
#include <stdint.h>

/* On an output's root: the version of its riffle_ attributes, which are all that Riffle adds to a
 * file's own format, and how many jobs have added to it. */
#define RF_FORMAT_ATTRIBUTE "riffle_format"
#define RF_ADDITIONS_ATTRIBUTE "riffle_additions"
enum { RF_RECORD_FORMAT = 1 };

/* One of the files that a dataset's rows are copied from. */
typedef struct {
    const char *file;
    int64_t rows;
} rf_origin_part;

typedef enum {
    RF_MAKE_GROUP,      /* with the attributes of `origin`, if any; "/" too */
    RF_MAKE_SAME_LINK,  /* as `origin`: soft, external, or a group inside itself */
    RF_MAKE_TEXT,       /* a dataset of variable-length strings: one, or a list */
    RF_MAKE_SCALE,      /* the dataset becomes a dimension scale called `text` */
    RF_MAKE_ATTACHMENT, /* the scale at `text` is attached to `axis` of the dataset */
    RF_MAKE_DATASET,    /* `origin` as it is stored, with no pass */
    RF_MAKE_TYPE,       /* a named type, as `origin` */
    RF_MAKE_GROUP_LINK, /* a hard link to the group `target`, which an earlier object makes */
    RF_MAKE_LINK,       /* a hard link to any other object */
    /* `text` lists the names of the dataset's dimensions, with "" for none, of the kind
     * RF_VALUE_NONE if none is to be made up either. The last one counts. */
    RF_MAKE_DIMENSIONS,
    RF_MAKE_LIKELY_DIMENSIONS, /* the same from a part of a dataset, whose lengths may differ */
    RF_REMOVE,                 /* the dataset that the file had, in an output that adds to one */
} rf_output_object_kind;

static inline bool rf_names_dimensions(rf_output_object_kind kind) {
    return kind == RF_MAKE_DIMENSIONS || kind == RF_MAKE_LIKELY_DIMENSIONS;
}

/* How netCDF starts the NAME of a dimension scale that is no variable, and the name that its
 * readers give to a dimension without one. */
#define RF_DIMENSION_ONLY "This is a netCDF dimension but not a netCDF variable"
#define RF_UNNAMED_DIMENSION "phony_dim_"
/* The obstacle of an HDF5 dataset with a null dataspace. */
#define RF_HAS_NO_VALUES "has no shape and no values (a null dataspace)"
#endif
