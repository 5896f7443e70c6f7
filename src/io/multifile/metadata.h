/* src/io/multifile/metadata.h: queries about the metadata of files that are concatenated along axis
 * 0. One rank answers them from the files, as bytes, and any rank unpacks those. Local, for one
 * thread. The answers follow the contracts of rf_job_host. */
#ifndef RF_IO_MULTIFILE_METADATA_H
#define RF_IO_MULTIFILE_METADATA_H
#include "base/map.h"
#include "base/type.h"
#include "io/arrow/table.h"
#include "io/fs/blob.h"
#include "io/fs/file_identity.h"
#include "io/multifile/dataset.h"

/* After each, the field of rf_answer that it fills. */
typedef enum {
    RF_ASK_PATHS,           /* texts: the files that the patterns in `paths` stand for */
    RF_ASK_PRESENCE,        /* none; it fails unless a file has the object */
    RF_ASK_ENTRY,           /* entry */
    RF_ASK_MEMBERS,         /* texts */
    RF_ASK_ATTRIBUTE_NAMES, /* texts */
    RF_ASK_ATTRIBUTE,       /* value */
    RF_ASK_SINGLE,          /* value: one leaf of a dataset without axes */
    RF_ASK_ROWS,            /* dataset */
    RF_ASK_TABLE,           /* table: in place of that, for Parquet and Arrow */
    RF_ASK_DIGESTS,         /* digests: of the attribute, or without one of the dataset */
    RF_ASK_SCALES,          /* texts */
    RF_ASK_STORAGE,         /* storage: in the first file, which is not HDF5 */
} rf_query_kind;

typedef struct {
    rf_query_kind kind;
    const char *const *paths; /* at least one */
    int path_count;
    bool skip_missing;
    int64_t most_rows; /* datasets are limited to this */
    const char *name, *attribute;
    int leaf;
    /* With RF_ASK_ROWS: as the entry says, which a share of the files may not show. */
    bool is_static;
} rf_query;

typedef union {
    rf_paths texts;
    rf_entry entry;
    rf_value value;
    rf_table_parts table;
    rf_multifile *dataset;   /* release it before its arena goes */
    const uint64_t *digests; /* by file: 0 if it lacks the object, 1 if it lacks the attribute */
    const rf_input_storage *storage;
} rf_answer;

/* So much of an answer holds its field. */
static inline size_t rf_answer_size(rf_query_kind kind) {
    if (kind == RF_ASK_ROWS) return sizeof(rf_multifile *);
    return kind == RF_ASK_MEMBERS || kind == RF_ASK_ATTRIBUTE_NAMES ? sizeof(rf_paths)
                                                                    : sizeof(rf_answer);
}

/* As in "an HDF5 file", even for one that is damaged or being written. NULL for any other file. */
const char *rf_data_file_kind(const char *path);

/* Whether numbers of the two types could be concatenated, as far as the names of enums go. Call
 * inside a guard. */
bool rf_enums_agree(rf_arena *arena, const rf_type *a, const rf_type *b);

/* What has been learnt of the files so far. */
typedef struct rf_metadata rf_metadata;

rf_status rf_metadata_open(rf_metadata **out, rf_error *err);
void rf_metadata_close(rf_metadata *metadata); /* accepts NULL, like the next two */
/* Closes the files that queries have left open. */
void rf_metadata_release(rf_metadata *metadata);
/* Whether `path` is, under any name, a file that an answer so far names or draws on. */
bool rf_metadata_uses(const rf_metadata *metadata, const char *path);
/* False unless it has been read ahead. It lacks what depends on the type of the elements. */
bool rf_metadata_known_storage(const rf_metadata *metadata, rf_origin dataset,
                               rf_input_storage *out);
size_t rf_metadata_bytes(const rf_metadata *metadata); /* of memory; accepts NULL */
/* Of all the files that it uses. */
rf_stamps *rf_metadata_stamps(rf_metadata *metadata);

/* The bytes are borrowed until the next query. */
rf_status rf_metadata_answer(rf_metadata *metadata, const rf_query *query, rf_blob *answer,
                             rf_error *err);
/* Likewise, but gives a report of what the query made it read. One that adopts the report
 * need not open those files. Whatever failed is left out, for that one to meet and to explain. */
rf_blob rf_metadata_prefetch(rf_metadata *metadata, const rf_query *query);
rf_status rf_metadata_adopt(rf_metadata *metadata, rf_blob report, rf_error *err);
/* The result points into `bytes`, and shares the `types` of earlier ones. Touches no file. Call
 * inside a guard. */
rf_answer rf_answer_unpack(rf_arena *arena, rf_map *types, rf_query_kind kind, const char *bytes);
#endif
