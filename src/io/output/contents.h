/* src/io/output/contents.h: all that one output file is to hold, in terms of no format. The fields
 * are those of graph/effects.h, with values in place of nodes. Each `at` is blamed for a failure.
 */
#ifndef RF_IO_OUTPUT_CONTENTS_H
#define RF_IO_OUTPUT_CONTENTS_H
#include "base/file_structure.h"
#include "base/output_traits.h"
#include "io/output/form.h"

#include <stdio.h>

typedef struct {
    const char *name;
    rf_origin origin;
    bool is_whole, extends;
    const rf_origin_part *parts;
    int part_count;
    const void *rows; /* equal for datasets whose rows belong together */
    const rf_output_form *form;
    rf_scalar scalar; /* if it has no axes; no pass writes it then */
    rf_pos at;
    /* A table's datasets are the parts of its columns (io/arrow/batches.h). */
    int64_t staged_at;
    const rf_type *column; /* the layout, with the first of a column's parts; otherwise NULL */
    const rf_storage *column_storage;
} rf_content_dataset;

typedef struct {
    rf_output_object_kind kind;
    const char *name, *target;
    rf_origin origin;
    rf_value text;
    int axis;
    rf_pos at;
} rf_content_object;

typedef struct {
    const char *object, *name;
    rf_value value;
    rf_pos at;
} rf_content_attribute;

/* Before the passes it has no forms, scalars, texts or values of attributes. */
typedef struct {
    const rf_output_traits *traits;
    int shard, shards; /* 0 and 1 for an output of one file */
    bool is_view;      /* over all the shards */
    int addition;      /* above 0, all but a shard also keep what the file at their path holds */
    RF_LIST(rf_content_dataset) datasets;
    RF_LIST(rf_content_object) objects;
    RF_LIST(rf_content_attribute) attributes;
    RF_LIST(const char *) members;                   /* of groups, in the order of their making */
    void (*notice)(void *context, const char *text); /* is told what the format has to drop */
    void *context;
    const char *staged_path; /* or NULL */
    int64_t memory;          /* the rank's budget */
    int threads;
} rf_file_contents;

/* Each job that adds to a file has attributes of its own: "riffle_job_1" and so on. */
typedef struct {
    char text[48];
} rf_numbered_name;
static inline rf_numbered_name rf_record_name(const char *name, int addition) {
    rf_numbered_name numbered;
    snprintf(numbered.text, sizeof numbered.text, addition ? "%s_%d" : "%s", name, addition);
    return numbered;
}

static inline bool rf_contents_are_of_a_shard(const rf_file_contents *contents) {
    return contents->shards > 1 && !contents->is_view;
}
#endif
