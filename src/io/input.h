/* src/io/input.h: HDF5 files to read. Local: no call waits for another rank.
 * rf_dataset_read may run on many threads at once; call the rest from one. */
#ifndef RF_IO_INPUT_H
#define RF_IO_INPUT_H
#include "base/error.h"
#include "base/value.h"

typedef struct rf_input rf_input;
typedef struct rf_dataset rf_dataset;

/* *out is NULL on failure. Whatever an input hands out lives until it is closed. */
rf_status rf_input_open(const char *path, rf_input **out, rf_error *err);
void rf_input_close(rf_input *input); /* accepts NULL */
/* Whether `path` is, under any name, this file or one that its datasets so far draw on. */
bool rf_input_uses(const rf_input *input, const char *path);

/* These follow the contracts of rf_job_host's find, dataset and attribute. */
rf_status rf_input_find(rf_input *input, const char *name, bool *is_group, rf_error *err);
rf_status rf_input_dataset(rf_input *input, const char *name, const rf_dataset_info **out,
                           rf_error *err);
rf_status rf_input_attribute(rf_input *input, const char *object, const char *name, rf_value *out,
                             rf_error *err);

typedef struct {
    bool direct;         /* read by pread on any number of threads, not through libhdf5 */
    int64_t chunk_rows;  /* reads cut at multiples of this decode nothing twice; at least 1 */
    int64_t cache_bytes; /* what reading holds in memory, until rf_dataset_rest */
} rf_dataset_layout;
rf_dataset_layout rf_dataset_describe(const rf_dataset *dataset);

/* Rows start, start + step, ... (`count` of them, all in range; step is positive), dense and in
 * native byte order, with each bool 0 or 1. A scalar dataset has one row. */
rf_status rf_dataset_read(rf_dataset *dataset, int64_t start, int64_t step, int64_t count,
                          void *rows, rf_error *err);
/* Frees what reading has cached. No read may be under way; later ones work. */
void rf_dataset_rest(rf_dataset *dataset);
#endif
