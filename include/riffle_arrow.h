/* riffle_arrow.h: tables, by Arrow's C data interface. riffle.h's rules hold here too, and
 * docs/c-api.md is the guide. */
#ifndef RIFFLE_ARROW_H
#define RIFFLE_ARROW_H
#include "riffle.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification fixes these, and their guards. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

#pragma GCC visibility push(default)

/* Tables in memory. */

/* The stream's rows: records if its type is a struct, and otherwise one column. This takes over the
 * stream even if it fails, and keeps all its batches. Every rank must give the same rows. */
riffle_value *riffle_wrap_arrow(riffle_context *context, struct ArrowArrayStream *stream);
/* Makes *out a stream of the rows of an array or a ragged array; records give a struct. Computing
 * begins with the first batch. Every rank gets all the rows, so with several, each batch is
 * collective. Release it before the context is freed. */
riffle_status riffle_stream_arrow(riffle_context *context, riffle_value *value,
                                  struct ArrowArrayStream *out);

/* Tables in files. The library has no code for these formats, and a program lends it some. */

enum { RIFFLE_TABLE_ERROR_BYTES = 1024 };

/* What each call is about. A call that fails returns nonzero, and puts the cause in `error`. */
typedef struct {
    void *user;
    const char *format; /* "parquet" or "arrow" */
    /* Where a folder was opened, "/./" follows it. The folders after that may be partitions. */
    const char *path;
    /* NULL, or the names that lead through structs to a column that is no struct, and then NULL. */
    const char *const *column;
    /* NULL, or a folder for nameless files. Then memory is short for the streams that `read` gives,
     * and each should hold next to nothing between its batches. */
    const char *scratch;
    char error[RIFFLE_TABLE_ERROR_BYTES];
} riffle_table_call;

typedef struct {
    bool may_have_nulls;
    int64_t row_bytes; /* about, in the row group where that is most */
} riffle_column_summary;

typedef struct {
    const char *compression; /* NULL for the default, or else "none" or a codec's name */
    const int *level;        /* NULL for its default */
    int threads;
    int64_t memory; /* that the batches being encoded may take, unless one is larger */
    /* Any thread should ask now and then. If it is true, the call should fail soon. */
    bool (*is_cancelled)(void *context);
    void *context;
} riffle_table_writing;

/* Any of Riffle's threads calls these, many at once. A file may lack a column that another of the
 * same input has, and then all its rows there are null. */
typedef struct {
    /* Gives a struct's schema, and an array of int64 with the rows of each row group. */
    int (*describe)(riffle_table_call *call, struct ArrowSchema *schema,
                    struct ArrowArray *group_rows);
    /* It should read only metadata. */
    int (*summarise)(riffle_table_call *call, riffle_column_summary *out);
    /* Gives one row group as structs that have the column, unless the file lacks it. All but the
     * last batch have `batch_rows` rows. */
    int (*read)(riffle_table_call *call, int64_t group, int64_t batch_rows,
                struct ArrowArrayStream *out);
    /* Writes over the file at the path, with a row group for each batch. With no batches it only
     * tells whether it could write. The stream lasts for the call. */
    int (*write)(riffle_table_call *call, const riffle_table_writing *how,
                 struct ArrowArrayStream *batches);
    /* May be NULL. Reading has ended for now, so files that `read` has kept open should be closed,
     * unless a stream still needs them. */
    void (*close_files)(void *user);
    void *user;
} riffle_table_library;

/* For the whole process, before it opens or creates such a file. The library is borrowed. */
void riffle_lend_tables(const riffle_table_library *library);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
