/* src/lang/h5py/columns.h: writes the columns of a table. */
#ifndef RF_LANG_H5PY_COLUMNS_H
#define RF_LANG_H5PY_COLUMNS_H
#include "lang/object/object.h"

/* For an output's new dataset: one column, or at "/", the records that are all of them. */
void rf_write_column(rf_context *cx, rf_object *dataset, rf_object *value,
                     const rf_storage *storage);
#endif
