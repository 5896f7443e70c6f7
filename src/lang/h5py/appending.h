/* src/lang/h5py/appending.h: dataset.append(rows). A dataset only collects its rows while the job
 * runs, so that any number of appends become one effect. */
#ifndef RF_LANG_H5PY_APPENDING_H
#define RF_LANG_H5PY_APPENDING_H
#include "lang/object/protocol.h"

typedef struct rf_growth {
    /* What the dataset held at the first append: an input's dataset, or what the job assigned. */
    rf_object *start;
    RF_LIST(rf_object *) parts; /* which fit it */
    int joined;                 /* how many of them the dataset's contents have */
    rf_pos at;                  /* of the last */
} rf_growth;

rf_object *rf_call_append(rf_context *cx, const rf_call *call);
/* with_rows(x, list), for a program: what a dataset that holds x holds after those appends. */
rf_object *rf_call_with_rows(rf_context *cx, const rf_call *call);
/* For a name that an output lacks. All that it can do is `append`, which starts the dataset. */
rf_object *rf_dataset_to_start(rf_context *cx, const rf_file_object *near, const char *name);
/* Gives a dataset's contents the rows that were appended. */
void rf_join_appended(rf_context *cx, rf_file_object *dataset);
/* Comes once, when nothing more will be done to any output. Makes the effects. */
void rf_finish_appending(rf_context *cx);

/* dimensions.c. Raises, or fails the run, unless the datasets that share a dimension in the file
 * that an output adds to still agree on it. A dimension that has no values grows with its users. */
void rf_keep_dimensions_whole(rf_context *cx, int file);
void rf_append_rows(rf_context *cx, rf_object *dataset, rf_object *value);
/* How many rows have been appended, as an int64 scalar. */
rf_node *rf_appended_length(rf_context *cx, const rf_growth *growth);
#endif
