/* src/io/chunked/format.h: what a file format does for a reader. Chunks that lie at known addresses
 * in one file need none of it. It needs the slots that its descriptors call for, and many threads
 * may call all but the last at once. Their failures give only a cause; the reader adds the dataset
 * and the file. */
#ifndef RF_IO_CHUNKED_FORMAT_H
#define RF_IO_CHUNKED_FORMAT_H
#include "io/chunked/reader.h"

struct rf_chunk_format {
    size_t state_bytes; /* of reader->state, which starts as zeros */
    /* For RF_BY_FETCH. Puts the stored bytes of the chunk that starts at `corner` in
     * reading->buffers->stored. Sets `skipped`, and `bytes`, which is 0 if it was never written. */
    rf_status (*fetch_chunk)(const rf_reading *reading, const int64_t *corner,
                             rf_stored_chunk *chunk, rf_error *err);
    /* With `is_unlisted`. Sets all but the chunk's number. False on failure, and if it was never
     * written. */
    bool (*find_chunk)(const rf_reading *reading, const int64_t *corner, rf_stored_chunk *chunk,
                       rf_error *err);
    /* For RF_BY_LOCATION. Sets the chunk's `address` and `bytes` in the file that it leaves in
     * reading->buffers->located. False on failure, and if it was never written. */
    bool (*locate_chunk)(const rf_reading *reading, const int64_t *corner, rf_stored_chunk *chunk,
                         rf_error *err);
    /* Closes that file and clears it, as a read ends. It may replace the failure in `err`. */
    rf_status (*leave_file)(const rf_reader *reader, rf_chunk_file *located, rf_error *err);
    /* With `format_decodes`. As rf_codec_decode, from reading->buffers->stored. The elements may
     * point into an attachment from malloc, which the reader frees, even on failure. */
    rf_status (*decode_chunk)(const rf_reading *reading, int64_t stored_bytes, char *chunk,
                              void **attachment, rf_error *err);
    /* For RF_BY_FALLBACK. Reads the elements, and puts them in reading->in_place or hands them to
     * rf_reading_deliver. */
    rf_status (*read_fallback)(const rf_reading *reading, rf_error *err);
    /* For a leaf that is_in_heap. Copies some bytes of what the reference stands for, which begins
     * with its length, as a uint32. */
    rf_status (*read_heap)(const rf_reading *reading, const char *reference, int64_t first,
                           int64_t bytes, char *to, rf_error *err);
    /* Frees what the state holds, as the reader closes. */
    void (*release)(rf_reader *reader);
};
#endif
