/* Writes elements of varying length, which libhdf5 puts in the file's heap. */
#include "io/hdf5/write/private.h"

#include <stdlib.h>

/* libhdf5 takes a string up to its first zero, so each is copied with one after it. */
static void *as_strings(const rf_sequence_rows *rows, int64_t count) {
    int64_t bytes = rows->offsets[count] - rows->offsets[0];
    char **strings = malloc((size_t)count * (sizeof *strings + 1) + (size_t)bytes + 1);
    char *text = strings ? (char *)(strings + count) : NULL;
    for (int64_t i = 0; text && i < count; i++) {
        strings[i] = text;
        text = mempcpy(text, rows->values + (rows->offsets[i] - rows->offsets[0]),
                       (size_t)(rows->offsets[i + 1] - rows->offsets[i]));
        *text++ = '\0';
    }
    return strings;
}

static void *as_sequences(const rf_sequence_rows *rows, int64_t count, int64_t value_bytes) {
    hvl_t *sequences = malloc((size_t)count * sizeof *sequences + 1);
    for (int64_t i = 0; sequences && i < count; i++)
        sequences[i] = (hvl_t){(size_t)(rows->offsets[i + 1] - rows->offsets[i]),
                               rows->values + (rows->offsets[i] - rows->offsets[0]) * value_bytes};
    return sequences;
}

rf_status rf_output_write_sequences(rf_output *output, const rf_output_form *form,
                                    const rf_sequence_rows *rows, rf_error *err) {
    const rf_type *type = form->element.type;
    int64_t count = rows->count * form->row_elements;
    int64_t size = rows->offsets[count] - rows->offsets[0];
    if (type->kind == RF_TYPE_STRING &&
        rf_form_check_string(form, rows->values, size, err) != RF_OK)
        return err->status;
    void *elements = type->kind == RF_TYPE_STRING
                         ? as_strings(rows, count)
                         : as_sequences(rows, count, rf_dtype_size(type->dtype));
    if (!elements) return rf_fail_memory(err);
    rf_output_write_converted(output, form, rows->first, rows->count, elements, err);
    free(elements);
    return err->status;
}
