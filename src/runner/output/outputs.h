/* src/runner/output/outputs.h: a job's output files, which their owners lay out and all ranks fill,
 * and the arrays that go to the caller. Calls that can fail are collective, and agree. */
#ifndef RF_RUNNER_OUTPUT_OUTPUTS_H
#define RF_RUNNER_OUTPUT_OUTPUTS_H
#include "io/fs/parallel_write.h"
#include "io/fs/partial_pages.h"
#include "io/output/format.h"
#include "io/output/staging.h"
#include "runner/machine/machine.h"
#include "runner/output/arrays.h"
#include "runner/request.h"
#include "runner/state/catalog.h"
#include "runner/state/results.h"

/* Tells which existing files may be replaced though the options do not allow it. Calls take NULL
 * if there are none. */
typedef struct {
    const void *context;
    bool (*allows)(const void *context, const char *path);
} rf_replacing;

/* A file on the disk: a whole output, one of its shards, the view over them, or the output's
 * staging file (sequences.h). */
typedef struct {
    int file, owner;
    int shard; /* 0 for a whole output */
    bool is_view;
    const rf_file_format *format;
    rf_output *owned;         /* on the owner */
    rf_parallel_writer *rows; /* on every rank, but for a view */
    rf_open_folder folder;    /* in place of that, if it has a label */
    rf_staging *staging;      /* in place of `owned` */
    char *staged_path;        /* on every rank, of a staging file that is in use */
} rf_shard;

/* Known once the dataset is laid out. */
typedef struct {
    rf_output_form form;
    rf_output_form *stream;    /* in the rows of the dataset's node, which mostly are its own */
    int64_t *offsets;          /* by shard, if it is flat */
    int64_t *chunk_addresses;  /* NULL unless any rank may write the chunks, which are in C order */
    rf_output_form *sequences; /* that staged ends become, once the passes are over */
    rf_chunk_files *files;     /* in a folder, once this rank has had chunks of it */
} rf_laid_dataset;

/* Start as {0}. */
typedef struct {
    const rf_request *request;
    const rf_effects *effects;
    const rf_replacing *replacing;
    rf_pool *pool;
    RF_LIST(rf_shard) parts; /* each output's shards, and then its view */
    int *first_parts;        /* by file */
    rf_shard *stagings;      /* by file */
    /* NULL if any rank may write any bytes. It numbers the parts, and then the staging files. */
    rf_partial_pages *pages;
    int64_t memory; /* the host's budget */
    rf_laid_dataset *datasets;
    rf_reserved_array *arrays; /* as the effects list them */
    bool keeps_editing; /* a dataset's last rows end no run of edits: rf_outputs_end_edits does */
    RF_LIST(const char *) old_shards; /* on the owners: those of the views that are replaced */
} rf_outputs;

/* These two are local. An output's own path is the one after its shards', or its only one. */
int rf_output_path_count(const rf_output_file *file);
rf_status rf_output_find_path(const rf_output_file *file, int index, const char **path,
                              char room[PATH_MAX], rf_error *err);

/* Refuses outputs and side files that are inputs or each other; with `free`, also those that cannot
 * be made. */
rf_status rf_outputs_check(const rf_request *request, const rf_effects *effects,
                           const rf_catalog *catalog, const rf_replacing *replacing, bool free,
                           rf_error *err);
/* Starts the files, and reserves the caller's memory for the arrays of constant length. */
rf_status rf_outputs_create(rf_outputs *outputs, const rf_request *request,
                            const rf_effects *effects, const rf_replacing *replacing,
                            rf_machine *machine, rf_error *err);
/* Makes room in the files and in the caller's memory for what the program puts there. */
rf_status rf_outputs_lay_out(rf_outputs *outputs, rf_results *results, const rf_program *program,
                             rf_error *err);
/* Local. */
rf_status rf_outputs_end_edits(const rf_outputs *outputs, rf_error *err);
const rf_shard *rf_outputs_part(const rf_outputs *outputs, int dataset, int shard);

/* Local, from any thread. Writes bytes into the space that a part has reserved. */
rf_status rf_outputs_fill(const rf_outputs *outputs, const rf_shard *part, int64_t offset,
                          const void *bytes, int64_t size, rf_error *err);
/* Local. Writes packed bytes of a flat dataset, from byte `at` of its stream. */
typedef struct {
    const rf_outputs *outputs;
    int dataset;
    bool only_own_shards;
} rf_flat_writer;
rf_status rf_outputs_write_flat(const rf_flat_writer *writer, int64_t at, const char *from,
                                int64_t bytes, rf_error *err);
/* Local, for the shard's owner. Writes rows of any other dataset, as encoded chunks, or packed if
 * its elements are converted. `row` counts from the start of the shard. */
typedef struct {
    int dataset, shard;
    int64_t row, rows, size;
    const rf_encoded_chunk *chunks;
    const char *bytes;
} rf_band_bytes;
rf_status rf_outputs_write_band(const rf_outputs *outputs, const rf_band_bytes *band,
                                rf_error *err);

/* Adds the rest of their structure, and makes every file whole. It fails if an input has changed or
 * a stop is wanted. A signal that comes later lets the run finish. */
rf_status rf_outputs_finish(rf_outputs *outputs, rf_results *results, const rf_catalog *catalog,
                            rf_error *err);
/* Gives each finished file its name, and removes the shards of the views that they replace. */
rf_status rf_outputs_commit(rf_outputs *outputs, rf_error *err);
void rf_outputs_close(rf_outputs *outputs); /* removes what is not committed */
#endif
