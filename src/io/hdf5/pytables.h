/* src/io/hdf5/pytables.h: PyTables, and so pandas, stores a bool as a bit field of 8 bits. In what
 * other programs write, such a field holds flags, and is an integer. Private to src/io. Call inside
 * a visit to libhdf5 and a guard. */
#ifndef RF_IO_HDF5_PYTABLES_H
#define RF_IO_HDF5_PYTABLES_H
#include "io/hdf5/lookup.h"

/* If the object is one of PyTables', these turn its bit fields into bools: in a dataset's entry,
 * and in the value of an attribute. */
void rf_pytables_find_bools(rf_arena *arena, hid_t dataset, rf_entry *entry);
void rf_pytables_find_bool_attribute(const rf_lookup *in, const char *object, const char *name,
                                     rf_value *value);
#endif
