/* src/base/output_traits.h: the formats that are written, and what a file of each can hold. The
 * front end refuses the rest at the line that asks for it, so a writer never meets it. */
#ifndef RF_BASE_OUTPUT_TRAITS_H
#define RF_BASE_OUTPUT_TRAITS_H
#include "base/arena.h"
#include "base/file_format.h"

/* A dataset that is assigned to "/" has that name, and is all that its file holds. */
typedef enum {
    RF_HOLDS_TREE,  /* groups and datasets, with attributes and names of dimensions */
    RF_HOLDS_ARRAY, /* one dataset, whose name is not kept */
    RF_HOLDS_TABLE, /* columns as datasets of the root, or records at "/" */
} rf_holding;

/* The arguments of create() and create_dataset() that a format takes. */
enum {
    RF_TAKES_CHUNKS = 1 << 0,
    RF_TAKES_SHUFFLE = 1 << 1,
    RF_TAKES_CHECKSUM = 1 << 2,
    RF_TAKES_VIEW = 1 << 3,   /* shards=4 gives as many files, and a view over them */
    RF_TAKES_SHARDS = 1 << 4, /* shards= puts several chunks in each file of a dataset */
    RF_TAKES_ORDER = 1 << 5,
    RF_TAKES_FILL = 1 << 6,
};

typedef struct {
    rf_format format;
    int version;            /* where a format has several that are written; otherwise 0 */
    const char *name;       /* as in "a Zarr store" */
    const char *extensions; /* without their dots, and parted by spaces */
    rf_holding holds;
    bool is_folder, is_headerless;
    bool has_root_array; /* a tree may be one dataset at "/" instead */
    bool needs_chunks;   /* every dataset with axes has them */
    unsigned options;
    const char *compressions; /* likewise parted by spaces, as compression= names them */
    /* It has NumPy's times. Those of other calendars are CF's numbers, as all are without this. */
    bool has_times;
    bool has_sequences;
    /* Strings of varying length may reach its writer end to end (rf_output_sequences): on their
     * own, and as fields of records. If not, they are padded to the longest. */
    bool stages_strings, stages_records;
} rf_output_traits;

/* Of the latest version if that is 0. NULL if it is not written. */
const rf_output_traits *rf_output_traits_of(rf_format format, int version);
/* By the path's extension, in any case; HDF5 for none and for an unknown one. NULL if it is that of
 * a format which is not written. */
const rf_output_traits *rf_output_traits_for(const char *path);
/* "an HDF5 file (.h5), a Zarr store (.zarr) or ...". */
const char *rf_written_formats_text(rf_arena *arena);
/* Whether a list such as `extensions` has the word, in any case. */
bool rf_words_include(const char *words, const char *word, size_t length);
#endif
