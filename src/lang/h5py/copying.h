/* src/lang/h5py/copying.h: how a dataset that comes from an input is stored in an output. */
#ifndef RF_LANG_H5PY_COPYING_H
#define RF_LANG_H5PY_COPYING_H
#include "lang/inputs/file_object.h"

typedef struct {
    const rf_file_object *input; /* a dataset that can be read */
    bool is_whole;               /* it has not been indexed */
    bool in_group;               /* it is copied with its group */
    const rf_input_storage *like;
    bool is_all_of_one_file; /* whole, and neither padded nor cut short by a trial */
    bool is_exact;           /* see rf_storage */
} rf_dataset_copy;

/* Fills in all but the first three, given what the job asks for and the output's index. */
void rf_consider_copy(rf_context *cx, rf_dataset_copy *copy, const rf_storage *storage, int file);
/* Whether it is a small one among many, and so exact that its storage need not be asked for. Its
 * owner copies such a dataset in less time and memory than a pass would take. */
bool rf_copy_is_small(rf_context *cx, const rf_dataset_copy *copy, const rf_storage *storage,
                      int file);
/* Whether the output's owner copies it alone, so that it need not be read. */
bool rf_copy_needs_no_pass(const rf_dataset_copy *copy);
/* Adds what the job has left open to the storage of a dataset that has its node. */
void rf_inherit_storage(rf_context *cx, const rf_dataset_copy *copy, rf_output_dataset *output);
/* After that, and for any dataset, in a format where all have chunks. */
void rf_complete_chunks(rf_context *cx, const rf_dataset_copy *copy, rf_output_dataset *output);
/* For a dataset that has no origin. A bit field is a bool only beside PyTables' attributes. */
const rf_type *rf_without_bit_fields(rf_context *cx, const rf_type *type);
#endif
