/* src/io/hdf5/lookup.h: finds objects and their names in an open file, and works out what was meant
 * by a name that is not there. Private to src/io. Call inside a visit to libhdf5 and a guard. */
#ifndef RF_IO_HDF5_LOOKUP_H
#define RF_IO_HDF5_LOOKUP_H
#include "base/type.h"
#include "io/fs/blob.h"
#include "io/hdf5/libhdf5.h"

typedef struct {
    rf_arena *arena;
    hid_t file;
    const char *path;
} rf_lookup;

/* Raises if the object is missing, with a near name, or if it cannot be opened. */
hid_t rf_lookup_open(const rf_lookup *in, const char *name);
/* Having nothing at `name` is no failure. A broken link is RF_ENTRY_OTHER with an obstacle.
 * *object is the object, or negative. */
rf_entry rf_lookup_entry(const rf_lookup *in, const char *name, hid_t *object);
/* Equal for all the names of one object. */
uint64_t rf_lookup_identity(hid_t object);
/* A group's members or an object's attributes, in h5py's order: as made, if the file tracks that,
 * and otherwise by name. */
rf_paths rf_lookup_names(const rf_lookup *in, const char *name, bool attributes);
/* Raises if there is none, with a near name. */
hid_t rf_lookup_open_attribute(const rf_lookup *in, const char *object, const char *name);
/* The start of an attribute that is one string of fixed length, as the marks of libraries are; for
 * any other, or none, an empty text. Needs no guard. */
void rf_lookup_label(hid_t object, const char *attribute, char *text, size_t size);
/* True also if they cannot be listed, which is then a failure. */
bool rf_has_attributes(hid_t object);
#endif
