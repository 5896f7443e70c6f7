/* src/io/multifile/inquiry.h: one query as it is being answered, and what the files' entries
 * come to together. Private to the files behind metadata.h, and under the contract of inputs.h. */
#ifndef RF_IO_MULTIFILE_INQUIRY_H
#define RF_IO_MULTIFILE_INQUIRY_H
#include "io/inputs/inputs.h"
#include "io/multifile/metadata.h"

typedef struct {
    rf_inputs *inputs;
    rf_arena *arena;
    const rf_query *query; /* or NULL, to adopt the report */
    rf_blob report;
    rf_packet answer;
    rf_error *err;
} rf_inquiry;

static inline const char *rf_path_of(const rf_inquiry *q, int file) {
    return q->query->paths[file];
}

static inline rf_input *rf_input_of(const rf_inquiry *q, int file) {
    return rf_input_at(q->inputs, rf_path_of(q, file));
}

static inline const rf_entry *rf_entry_in(const rf_inquiry *q, int file) {
    return rf_input_entry(rf_input_of(q, file), q->query->name);
}

static inline bool rf_is_in(const rf_inquiry *q, int file) {
    return rf_entry_in(q, file)->kind != RF_ENTRY_MISSING;
}

/* Whether it covers only one rank's share of the files, to report on those. */
static inline bool rf_is_prefetching(const rf_inquiry *q) { return q->inputs->report.arena; }

/* The first file that has the object. Raises if none does, or if it does not open there. */
int rf_first_holder(const rf_inquiry *q);
rf_entry rf_metadata_entries(const rf_inquiry *q);
/* The same, but raises unless it is a dataset that can be read. */
rf_entry rf_metadata_dataset(const rf_inquiry *q);
/* Raises unless all the files that have the dataset hold the same values in it. */
void rf_metadata_check_static(const rf_inquiry *q);
#endif
