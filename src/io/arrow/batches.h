/* src/io/arrow/batches.h: puts Arrow's arrays together from arrays of numbers, their parts.
 *
 * A layout is a type (base/type.h) that says which parts there are. Depth first, each that is no
 * record has bools if it `may_be_null`, which are false for nulls, and then:
 * - numbers, or the ticks of times;
 * - for strings with a length, their bytes, padded with zeros unless the type `is_binary`;
 * - for other strings, the int64 end of each, and then their bytes;
 * - for lists, the int64 end of each, and then the parts of their values.
 * Local. */
#ifndef RF_IO_ARROW_BATCHES_H
#define RF_IO_ARROW_BATCHES_H
#include "base/arena.h"
#include "base/type.h"
#include "io/fs/blob.h"
#include "riffle_arrow.h"

int rf_layout_part_count(const rf_type *layout);
/* Sets an entry for each part: its bytes for one of the rows, or 0 if that varies. */
void rf_layout_row_bytes(const rf_type *layout, int64_t *bytes);

typedef struct {
    const rf_type *layout;
    /* Some bytes of a part. Of a part of ends, the first may be those of the row before. */
    rf_status (*read)(void *context, int part, int64_t first, int64_t bytes, void *to,
                      rf_error *err);
    void *context;
} rf_part_reader;

/* Makes *out the rows from `first` on: as many of `most` as take about `bytes`, and at least one.
 */
rf_status rf_arrow_make_batch(const rf_part_reader *reader, int64_t first, int64_t most,
                              int64_t bytes, struct ArrowArray *out, rf_error *err);

/* schema.c. `metadata` is NULL, or has Arrow's encoding of that for the whole, and then for each of
 * the layout's members. It is copied. */
rf_status rf_arrow_make_schema(const rf_type *layout, const rf_blob *metadata,
                               struct ArrowSchema *out, rf_error *err);
#endif
