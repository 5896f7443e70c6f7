/* src/lang/lower/host.h: what the language asks of the program around it: the metadata of inputs,
 * and values computed from their rows. */
#ifndef RF_LANG_LOWER_HOST_H
#define RF_LANG_LOWER_HOST_H
#include "base/hash128.h"
#include "graph/graph.h"

/* The digests that stand for no value. */
enum { RF_NO_OBJECT, RF_NO_ATTRIBUTE };

struct rf_input_storage;
struct rf_sequences_info;

/* What is at the path of an output that adds to it. */
typedef struct {
    void *file;  /* as from `open_many`, or NULL if there is nothing */
    int shards;  /* 1 unless it is a view over some */
    int version; /* of its format, as base/output_traits.h has it */
} rf_earlier_output;

/* What a program is about to do to an output that adds to a file. */
typedef struct {
    int file;         /* an index into the effects' files */
    void *earlier;    /* from `open_output` */
    const char *name; /* of the object */
    bool assigns;     /* it makes the object, and does not change it */
    /* The calls that say what is done, and the files and the program's arrays that those name. */
    rf_hash128 calls;
    RF_LIST(const char *) paths;
    RF_LIST(const rf_dataset_info *) arrays;
} rf_change;

/* In the second case, an earlier run has assigned something else to the name. */
typedef enum { RF_CHANGE_IS_NEW, RF_CHANGE_REPLACES, RF_CHANGE_IS_MADE } rf_change_state;

/* What a job needs from outside. A `file` is what `open_many` gave, and object names are absolute
 * and plain ("/", "/a/b"). Results outlive the graph. Messages need no location: the caller adds
 * it. */
typedef struct {
    void *context;
    /* One file, or several concatenated along axis 0: each pattern is a path, a glob or
     * "@list.txt". With `skip_missing`, a file that lacks a dataset adds no rows to it. */
    rf_status (*open_many)(void *context, const char *const *patterns, int count, bool skip_missing,
                           void **file, rf_error *err);
    /* This slot and the next two may be NULL. */
    rf_status (*open_output)(void *context, const char *path, rf_earlier_output *out,
                             rf_error *err);
    /* Whether the run that this one resumes has added to that file. */
    bool (*has_added)(void *context, const char *path);
    /* In a script with a checkpoint: what earlier runs have done of it. */
    rf_status (*recall_change)(void *context, const rf_change *change, rf_change_state *out,
                               rf_error *err);
    /* The files of `file`, in order, each usable as a `file` itself. */
    rf_status (*files)(void *context, void *file, void *const **files, const char *const **paths,
                       int *count, rf_error *err);
    /* What any of the files has at `name`; having nothing there is no failure. */
    rf_status (*entry)(void *context, void *file, const char *name, rf_entry *out, rf_error *err);
    /* Fails if there is no such object, suggesting a near name, or if it is a broken link. */
    rf_status (*find)(void *context, void *file, const char *name, rf_error *err);
    /* Text, an array, or a list of texts. Fails if it is missing, suggesting a near name. */
    rf_status (*attribute)(void *context, void *file, const char *object, const char *name,
                           rf_value *out, rf_error *err);
    /* The members of a group, or with `attributes` an object's attributes, in any of the files. */
    rf_status (*names)(void *context, void *file, const char *object, bool attributes,
                       const char *const **names, int *count, rf_error *err);
    /* For each axis of a dataset, the name of its dimension scale in the first file that has the
     * dataset, or "". A scale is its own. This slot and `storage` may be NULL. */
    rf_status (*scales)(void *context, void *file, const char *name, const char *const **names,
                        int *count, rf_error *err);
    /* One leaf of a dataset with axes. The same leaf gives the same pointer. */
    rf_status (*leaf)(void *context, void *file, const char *name, int leaf,
                      const rf_dataset_info **out, rf_error *err);
    /* The same, of sequences or of strings whose length varies, as they lie end to end. */
    rf_status (*sequences)(void *context, void *file, const char *name, int leaf,
                           const struct rf_sequences_info **out, rf_error *err);
    /* One leaf of a dataset with no axes: text, or an array. As with `attribute`, it is a failure
     * if the files disagree. */
    rf_status (*single)(void *context, void *file, const char *name, int leaf, rf_value *out,
                        rf_error *err);
    /* How a dataset that can be read is stored in the first file that has it. */
    rf_status (*storage)(void *context, const rf_entry *entry, const char *name,
                         const struct rf_input_storage **out, rf_error *err);
    /* For each of the files, in order, a hash of an attribute's value, or with `attribute` NULL of
     * a dataset's shape and elements. Equal strings hash alike however they are stored. */
    rf_status (*digests)(void *context, void *file, const char *object, const char *attribute,
                         const uint64_t **out, rf_error *err);
    /* False only for two enums of which neither has all the other's names, with the same values. */
    rf_status (*enums_agree)(void *context, const rf_type *a, const rf_type *b, bool *agree,
                             rf_error *err);
    /* Computes a scalar node now, at the price of passes of its own. This is the last resort, for
     * values that must be known to go on, such as the length of a later axis. */
    rf_status (*compute)(void *context, rf_node *scalar, rf_scalar *out, rf_error *err);
    /* The same for an array that fits in memory. Its elements are put in the graph's arena. A run
     * that resumes computes it again. */
    rf_status (*compute_array)(void *context, rf_node *array, rf_array *out, rf_error *err);
    /* NULL unless the run resumes a checkpoint that release 0.1 began, whose graph should be kept
     * wherever its result was right. As `compute`, but it leaves no trace in the checkpoint. */
    rf_status (*compute_aside)(void *context, rf_node *scalar, rf_scalar *out, rf_error *err);
    /* NULL, or the bytes that one table may take on the devices that the job will run on, which it
     * opens to find out. */
    rf_status (*room_for_table)(void *context, int64_t *bytes, rf_error *err);
    /* The job is about to run, so `compute` may also be called just to make a better plan. */
    bool will_run;
    bool may_overwrite; /* the names that a file has may be taken again, by a job that adds to it */
} rf_job_host;
#endif
