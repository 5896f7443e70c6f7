/* src/io/zarr/write/array.h: how a dataset of an output is stored as a Zarr array. Private to this
 * folder. Whatever has the name of a slot (io/output/format.h, chunk_files.h) is that slot. */
#ifndef RF_IO_ZARR_WRITE_ARRAY_H
#define RF_IO_ZARR_WRITE_ARRAY_H
#include "io/output/format.h"
#include "io/zarr/shard.h"

/* A form's `format_part`. It alone says how chunks are encoded, and where they go. */
typedef struct {
    rf_zarr_layout layout;
    bool has_fill;    /* false for Zarr 2's null */
    bool holds_bytes; /* its strings need not be UTF-8 */
    /* The rest is for an array that gains rows. Its layout counts the form's `kept_rows` too. */
    const char *folder;
    /* Of texts: the form's first rows, which no pass gives since its first chunks have them; and
     * the fill value, as a decoded chunk would hold it. */
    int64_t old_rows;
    const void *text_fill;
    /* The leaves of its elements, if those have a fixed size but are not the packed ones. */
    const rf_field_layout *stored;
    int64_t stored_bytes;
} rf_zarr_array;

static inline const rf_zarr_array *rf_zarr_array_of(const rf_output_form *form) {
    return form->format_part;
}

static inline const rf_zarr_layout *rf_zarr_layout_of(const rf_output_form *form) {
    return &rf_zarr_array_of(form)->layout;
}

/* A form that extends an array counts its rows from the first that it writes. */
static inline void rf_zarr_find_in_array(const rf_output_form *form, const int64_t *corner,
                                         int64_t *in_array) {
    memcpy(in_array, corner, (size_t)form->ndim * sizeof *corner);
    in_array[0] += form->kept_rows;
}

/* Those are packed as strings of bytes, and lose their padding as a chunk is encoded. */
static inline bool rf_zarr_is_text(const rf_type *type) {
    return type->kind == RF_TYPE_STRING && (type->is_text || !type->length);
}

rf_status rf_zarr_describe_element(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                                   int leaf_count, rf_element *out, rf_error *err);
rf_status rf_zarr_complete_form(rf_arena *arena, const rf_output_traits *traits,
                                const rf_storage *storage, rf_output_form *form, rf_error *err);
/* extending.c. Completes a form that extends an array of the store at that path. */
rf_status rf_zarr_extend_form(rf_arena *arena, const char *store, rf_output_form *form,
                              rf_error *err);

/* encoding.c */
int64_t rf_zarr_bound(const rf_output_form *form);
rf_status rf_zarr_encode(const rf_output_form *form, rf_codec *codec, char *chunk, int64_t *bytes,
                         rf_error *err);
/* Copies a chunk of elements of that size from C order to the layout's. */
void rf_zarr_reorder(const rf_zarr_layout *layout, int64_t size, const char *from, char *to);
/* A chunk of texts is its start and then each string. Both return the end. The second gives NULL,
 * and fails, if the array cannot hold the string. Beyond their bytes, they need `stored_bytes` for
 * each, and four bytes for each and for one more. */
char *rf_zarr_start_strings(const rf_output_form *form, char *to);
char *rf_zarr_put_string(const rf_output_form *form, char *to, const char *bytes, int64_t length,
                         rf_error *err);
#endif
