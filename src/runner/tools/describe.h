/* src/runner/tools/describe.h: what a file holds, and the statistics of its datasets. */
#ifndef RF_RUNNER_TOOLS_DESCRIBE_H
#define RF_RUNNER_TOOLS_DESCRIBE_H
#include "io/formats/outline.h"
#include "runner/engine/run.h"

enum { RF_DESCRIBE_BINS = 16 };

/* A dataset, or one field of its records. */
typedef struct {
    const char *label;    /* "/a/b" or "/a/b[pos][x]" */
    const char *obstacle; /* why it has no statistics, to follow the label; or NULL */
    rf_dtype dtype;
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    int64_t count, nulls, nans, infinities;
    /* The rest is of the finite values, if there are any. */
    rf_scalar min, max, mean, std;
    const int64_t *bins;
    const double *edges; /* for floats, RF_DESCRIBE_BINS + 1 of them */
    uint64_t bin_width;  /* for integers, whose bins start at `min` */
} rf_column_statistics;

typedef struct {
    const char *first_file;
    int file_count;
    rf_outline outline; /* of the first file, on rank 0, unless datasets were named */
    RF_LIST(rf_column_statistics) columns;
} rf_description;

/* Collective, and agrees. `pattern` is as for a job's open(). The request's job is not used. */
rf_status rf_describe_files(const rf_request *request, const char *pattern,
                            const char *const *datasets, int dataset_count, rf_description *out,
                            rf_error *err);
#endif
