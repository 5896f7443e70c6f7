/* src/io/hdf5/lent_filters.h: lends io/codec's filters to libhdf5, so that what goes through
 * H5Dread and H5Dwrite needs no plugin. libhdf5 has one table of filters for the process. So a
 * filter is lent only when a dataset needs it, never replaces one that the program has registered,
 * and is taken back afterwards. Private to src/io. Call inside a visit to libhdf5. */
#ifndef RF_IO_HDF5_LENT_FILTERS_H
#define RF_IO_HDF5_LENT_FILTERS_H
#include "base/storage.h"
#include "io/hdf5/libhdf5.h"

/* A bit for each rf_codec_kind. */
typedef unsigned rf_codec_set;

/* Those of a dataset's creation list. A virtual dataset's sources may have any. */
rf_codec_set rf_hdf5_codecs_of(hid_t creation);
/* Call this in each visit that may run or name them. To save work, they stay lent while `user`, a
 * file or a dataset, is open. It may be negative. */
void rf_hdf5_lend(rf_codec_set codecs, hid_t user);
/* Whether a filter is built in, can be lent, or comes from a plugin. */
bool rf_hdf5_has_filter(H5Z_filter_t id);

/* As H5Dcreate2, and scoped. It lends the filters, and sees to it that a filter of the program's
 * leaves their parameters as they are. */
hid_t rf_hdf5_create_dataset(hid_t file, const char *name, hid_t type, hid_t space, hid_t link,
                             hid_t creation);

void rf_hdf5_take_back_filters(void); /* for libhdf5.c, as a visit ends */
#endif
