/* src/runner/state/catalog.h: the input files that a job has opened, as the job's host.
 * Their metadata is read once (metadata_exchange.h), and all ranks remember it. So a call to the
 * host is collective and agrees, unless it has been made before. It agrees first, too: a rank whose
 * evaluation has failed meets the others there by calling rf_agree. The rest is local. */
#ifndef RF_RUNNER_STATE_CATALOG_H
#define RF_RUNNER_STATE_CATALOG_H
#include "base/map.h"
#include "io/multifile/metadata.h"
#include "lang/lower/host.h"
#include "runner/comm/ranks.h"
#include "runner/options.h"

#include <limits.h>

/* Start as {0}. */
typedef struct {
    const rf_ranks *ranks;
    int64_t most_rows, memory;
    int threads;
    char scratch[PATH_MAX];
    bool awaits_identities; /* of files that have just been written (rf_outlast_tick) */
    const rf_map *unchanged_since;
    bool has_read_elements; /* so that more than metadata may have gone into its answers */
    int64_t tree_files;     /* as in rf_stamps, like the one before */
    void *owner; /* for whoever fills in the other slots of the host, which share its context */
    rf_metadata *metadata;   /* on rank 0 */
    rf_metadata *prefetched; /* for this rank's share of many files */
    size_t *report_sizes;    /* by rank */
    rf_arena arena;
    rf_map file_sets; /* by their paths, and by the patterns that gave those */
    uint64_t order;   /* a digest of the paths that patterns have given, in their order */
    RF_LIST(rf_multifile *) datasets;
    RF_LIST(rf_table *) tables;
    rf_map types;                      /* that entries share */
    struct rf_held_input *last_copied; /* on rank 0: see io/hdf5/write/input_storage.h */
    rf_map paths;                      /* all that patterns have given */
    int64_t reopened;                  /* rises when a file is opened that has been opened before */
    bool lacks_an_output; /* an output that adds has found no file, which may appear at any time */
} rf_catalog;

/* Fills in the slots that are about files. Their context is the catalog. The options are resolved
 * (machine/runtime.h), unless no rows will be looked at. */
rf_job_host rf_catalog_host(rf_catalog *catalog, const rf_ranks *ranks, const rf_options *options);
/* Closes the files that planning has left open, before rows are read. */
void rf_catalog_release(rf_catalog *catalog);
/* Collective, and agrees. Whether the job with that number, among those that made and added to one
 * of the host's files, has recorded that text under that name. The file may be NULL. */
bool rf_catalog_has_record(rf_catalog *catalog, void *file, const char *name, int addition,
                           const char *text, rf_error *err);
/* Whether the job reads `path`, under any name. Only rank 0 knows. */
bool rf_catalog_uses(const rf_catalog *catalog, const char *path);
/* Collective, and agrees. Fails if an input is no longer as it was when it was first opened. */
rf_status rf_catalog_verify(const rf_catalog *catalog, rf_error *err);
/* Collective. Whether it is certain that a new catalog would give the same answers about one of the
 * host's files, or about all if that is NULL. */
bool rf_catalog_is_current(const rf_catalog *catalog, const void *file);
/* Collective. The same about one object of that file, which must not be a set of several. */
bool rf_catalog_object_is_current(const rf_catalog *catalog, const void *file, const char *name);
size_t rf_catalog_bytes(const rf_catalog *catalog); /* of memory */
void rf_catalog_close(rf_catalog *catalog);
#endif
