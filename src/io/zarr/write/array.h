/* src/io/zarr/write/array.h: how a dataset of an output is stored as a Zarr array. Private to this
 * folder. Whatever has the name of a slot (io/output/format.h, chunk_files.h) is that slot. */
#ifndef RF_IO_ZARR_WRITE_ARRAY_H
#define RF_IO_ZARR_WRITE_ARRAY_H
#include "io/output/format.h"
#include "io/zarr/shard.h"

/* A form's `format_part`. It alone says how chunks are encoded, and where they go. */
typedef struct {
    rf_zarr_layout layout;
    bool has_fill; /* false for Zarr 2's null */
} rf_zarr_array;

static inline const rf_zarr_layout *rf_zarr_layout_of(const rf_output_form *form) {
    return &((const rf_zarr_array *)form->format_part)->layout;
}

rf_status rf_zarr_describe_element(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                                   int leaf_count, rf_element *out, rf_error *err);
rf_status rf_zarr_complete_form(rf_arena *arena, const rf_output_traits *traits,
                                const rf_storage *storage, rf_output_form *form, rf_error *err);

/* encoding.c */
int64_t rf_zarr_bound(const rf_output_form *form);
rf_status rf_zarr_encode(const rf_output_form *form, rf_codec *codec, char *chunk, int64_t *bytes,
                         rf_error *err);
/* Copies a chunk of elements of that size from C order to the layout's. */
void rf_zarr_reorder(const rf_zarr_layout *layout, int64_t size, const char *from, char *to);
/* As vlen-utf8 has them: their count, and then each behind its length. Both return the end. The
 * second gives NULL, and fails, if the string is not UTF-8. */
char *rf_zarr_put_length(char *to, int64_t length);
char *rf_zarr_put_string(const rf_output_form *form, char *to, const char *bytes, int64_t length,
                         rf_error *err);
#endif
