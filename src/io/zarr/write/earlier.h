/* src/io/zarr/write/earlier.h: reads the last files of an array that gains rows. Private to this
 * folder, and for any thread. A `corner` counts from the array's first row. */
#ifndef RF_IO_ZARR_WRITE_EARLIER_H
#define RF_IO_ZARR_WRITE_EARLIER_H
#include "io/zarr/write/array.h"

/* Start as {.file = -1}, which it stays if the file was never written. */
typedef struct {
    int file;
    int64_t bytes;
    rf_zarr_extent *index; /* of a shard */
} rf_zarr_earlier_file;

/* These two return errno, or 0. The first gives EBADMSG for a damaged shard, and needs the close
 * even then. */
int rf_zarr_earlier_open(const rf_output_form *form, const int64_t *corner,
                         rf_zarr_earlier_file *earlier);
int rf_zarr_read_bytes(int file, int64_t offset, void *bytes, int64_t size);
void rf_zarr_earlier_close(rf_zarr_earlier_file *earlier);
rf_status rf_zarr_earlier_fail(const rf_output_form *form, const int64_t *corner, int cause,
                               rf_error *err);

/* A chunk of texts, decoded and in its stored order. Each is UTF-32, or an rf_zarr_string whose
 * bytes may lie in `attachment`. The caller frees both, even on failure. */
typedef struct {
    char *elements;
    void *attachment;
} rf_zarr_earlier_texts;
rf_status rf_zarr_earlier_read_texts(const rf_output_form *form, const int64_t *corner,
                                     rf_codec *codec, rf_zarr_earlier_texts *texts, rf_error *err);
#endif
