/* The owner writes the header and reserves the rest, which all ranks then fill. */
#include "base/numpy_text.h"
#include "base/output_traits.h"
#include "io/fs/file.h"
#include "io/npy/format.h"
#include "io/npy/header.h"
#include "io/output/single_file.h"

#include <stdlib.h>

enum { HEADER_ALIGNMENT = 64 };

struct rf_output {
    rf_atomic_file file;
    bool is_raw;
};

static void close_output(rf_output *output) {
    if (output) rf_atomic_file_discard(&output->file);
    free(output);
}

static rf_status create(const char *path, const char *whole, bool overwrite, rf_output **out,
                        rf_error *err) {
    if (!(*out = calloc(1, sizeof **out))) return rf_fail_memory(err);
    (*out)->is_raw = rf_output_traits_for(path)->is_headerless;
    if (rf_atomic_file_create(&(*out)->file, path, whole, overwrite, err) == RF_OK) return RF_OK;
    close_output(*out);
    *out = NULL;
    return err->status;
}

static rf_status write_at(rf_output *output, int64_t offset, rf_blob bytes, rf_error *err) {
    rf_file *file;
    if (rf_file_open(output->file.temporary, output->file.label, true, &file, err) == RF_OK)
        rf_file_write(file, offset, bytes.bytes, (int64_t)bytes.size, err);
    return rf_file_close(file, false, err);
}

/* Version 1 has two bytes for its length, and version 2 has four. */
static rf_blob header_of(rf_arena *arena, const rf_output_form *form) {
    const char **leaves = RF_NEW(arena, const char *, form->element.leaf_count);
    for (int i = 0; i < form->element.leaf_count; i++)
        leaves[i] = rf_element_leaf_name(arena, &form->element, i);
    const char *dict =
        rf_arena_printf(arena, "{'descr': %s, 'fortran_order': False, 'shape': %s, }",
                        rf_numpy_descr(arena, form->element.type, leaves),
                        rf_numpy_shape(arena, form->ndim, form->dim));
    int64_t length = (int64_t)strlen(dict);
    int version = length < UINT16_MAX - HEADER_ALIGNMENT ? 1 : 2, prefix = 8 + 2 * version;
    int64_t size = rf_round_up(prefix + length + 1, HEADER_ALIGNMENT);
    char *header = memset(RF_NEW(arena, char, size), ' ', (size_t)size);
    char *end = stpcpy(header, RF_NPY_SIGNATURE);
    *end++ = (char)version;
    *end++ = 0;
    for (int i = 0; i < 2 * version; i++) *end++ = (char)((size - prefix) >> 8 * i);
    memcpy(end, dict, (size_t)length);
    header[size - 1] = '\n';
    return (rf_blob){header, (size_t)size};
}

typedef struct {
    rf_output *output;
    const rf_output_form *form;
    rf_arena arena;
    rf_blob header;
} heading;

static void make_header(void *context) {
    heading *h = context;
    if (!h->output->is_raw) h->header = header_of(&h->arena, h->form);
}

static rf_status add_dataset(rf_output *output, const rf_output_form *form, int shard,
                             int64_t *offset, rf_error *err) {
    (void)shard;
    heading h = {output, .form = form};
    int64_t bytes = form->ndim ? form->dim[0] * form->row_bytes : form->element.bytes;
    RF_TRY(rf_arena_guard(&h.arena, make_header, &h, err));
    RF_TRY(write_at(output, 0, h.header, err));
    *offset = (int64_t)h.header.size;
    if (bytes && rf_atomic_file_check_space(&output->file, "its array", bytes, err) == RF_OK)
        rf_atomic_file_reserve(&output->file, "its array", *offset, bytes, err);
done:
    rf_arena_free(&h.arena);
    return err->status;
}

/* For an array that no pass writes. `values` is its one leaf. */
static rf_status add_known(rf_output *output, const rf_output_form *form, const void *values,
                           rf_error *err) {
    int64_t count = form->ndim ? form->dim[0] : 1, offset = 0;
    size_t size = (size_t)(count * form->element.bytes);
    char *packed = calloc(size + 1, 1);
    if (!packed) return rf_fail_memory(err);
    rf_element_pack(&form->element, 0, values, count, packed);
    if (add_dataset(output, form, 0, &offset, err) == RF_OK)
        write_at(output, offset, (rf_blob){packed, size}, err);
    free(packed);
    return err->status;
}

/* One text, or a list of them. */
static rf_status add_texts(rf_output *output, const rf_value *value, rf_error *err) {
    static const rf_type type = {RF_TYPE_STRING, RF_U8, .leaf_count = 1, .is_text = true};
    bool is_list = value->kind == RF_VALUE_LIST;
    const rf_value *texts = is_list ? value->items : value;
    int64_t count = is_list ? value->count : 1, width = 1;
    for (int64_t i = 0; i < count; i++) width = RF_MAX(width, (int64_t)strlen(texts[i].text));
    char *padded = calloc((size_t)count + 1, (size_t)width);
    if (!padded) return rf_fail_memory(err);
    for (int64_t i = 0; i < count; i++) strncpy(padded + i * width, texts[i].text, (size_t)width);
    rf_arena arena = {0};
    rf_output_form form = {.ndim = is_list, .dim = {count}};
    if (rf_element_describe_plain(&arena, &type, &width, 1, &form.element, err) == RF_OK) {
        form.row_bytes = form.element.bytes;
        add_known(output, &form, padded, err);
    }
    rf_arena_free(&arena);
    free(padded);
    return err->status;
}

static rf_status begin(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    bool has_array = contents->datasets.count;
    for (int i = 0; i < contents->objects.count; i++)
        has_array |= contents->objects.at[i].kind == RF_MAKE_TEXT;
    if (has_array) return RF_OK;
    return rf_fail(err, RF_ERR_JOB, "%s has been given no array; write out[...] = x",
                   output->file.label);
}

static rf_status complete(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    const rf_content_dataset *dataset = contents->datasets.at;
    if (contents->datasets.count && !dataset->form->ndim)
        add_known(output, dataset->form, &dataset->scalar.bits, err);
    for (int i = 0; i < contents->objects.count; i++)
        if (contents->objects.at[i].kind == RF_MAKE_TEXT)
            add_texts(output, &contents->objects.at[i].text, err);
    return err->status;
}

const rf_file_format rf_npy_format = {RF_SINGLE_FILE_SLOTS,
                                      .describe_element = rf_element_describe_plain,
                                      .create = create,
                                      .begin = begin,
                                      .add_dataset = add_dataset,
                                      .complete = complete,
                                      .end_edits = rf_no_edits_to_end,
                                      .finish = rf_single_file_finish,
                                      .close = close_output};
