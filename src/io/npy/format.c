#include "io/npy/format.h"

#include "base/numpy_text.h"
#include "io/npy/header.h"

enum { USUAL_HEADER_BYTES = 4096 };

static bool recognises(const rf_sample *sample) {
    return !memcmp(sample->head, RF_NPY_SIGNATURE, strlen(RF_NPY_SIGNATURE));
}

static rf_flat_array read_npy(const char *path, rf_arena *scratch) {
    rf_flat_array array = {0};
    rf_blob header = rf_flat_file_start(scratch, path, USUAL_HEADER_BYTES, &array);
    int64_t length = rf_npy_header_bytes(scratch, path, header, array.file_bytes);
    if (length > (int64_t)header.size) header = rf_flat_file_start(scratch, path, length, &array);
    header.size = RF_MIN(header.size, (size_t)length);
    rf_npy_parse(scratch, path, header, &array);
    return array;
}

/* Another format's header would pass for numbers, so only an offset says that this is meant. */
static rf_flat_array read_raw(rf_input *input, const char *name, rf_arena *scratch) {
    rf_flat_array array = {0};
    if (input->is_folder)
        RF_RAISE_IO(scratch, "cannot open %s with a dtype: it is a directory", input->path);
    rf_sample sample = {.path = input->path};
    rf_blob head = rf_flat_file_start(scratch, input->path, sizeof sample.head, &array);
    memcpy(sample.head, head.bytes, head.size);
    sample.size = array.file_bytes;
    const rf_input_format *other = rf_recognise(input->inputs->formats, &sample);
    if (other && !strstr(name, RF_RAW_OFFSET_KEY))
        RF_RAISE_IO(scratch,
                    "cannot open %s with a dtype: it is %s, which has its own; to read its bytes "
                    "all the same, give an offset",
                    input->path, other->name);
    rf_raw_parse(scratch, input->path, name, &array);
    return array;
}

static rf_flat_array read_header(rf_input *input, const char *name, rf_arena *scratch) {
    return rf_is_raw_name(name) ? read_raw(input, name, scratch) : read_npy(input->path, scratch);
}

/* The header is short, so its rows are described while it is at hand. */
static void examine_with(rf_input *input, rf_cached_metadata *object, rf_arena *scratch) {
    const char *name = object->name;
    if (rf_is_raw_name(name) ? strchr(name + 1, '/') != NULL : name[1] != '\0') {
        rf_cached_metadata_keep_entry(object, scratch, (rf_entry){.format = RF_FORMAT_NPY}, "",
                                      false);
        return;
    }
    rf_flat_array array = read_header(input, name, scratch);
    rf_flat_array_examine(&array, object, scratch);
}

static void examine(rf_input *input, rf_cached_metadata *object) {
    rf_with_scratch(input, object, examine_with);
}

static void list_names(rf_input *input, rf_cached_metadata *object, bool attributes) {
    rf_cached_metadata_keep_names(object, &input->inputs->arena, attributes, (rf_paths){0});
}

static void read_attribute(rf_input *input, rf_cached_metadata *object, const char *name) {
    rf_raise_missing_attribute(input, object->name, name);
}

const rf_input_format rf_npy_input_format = {.name = "a .npy file",
                                             .chunks = &rf_flat_chunk_format,
                                             .recognises = recognises,
                                             .examine = examine,
                                             .require = rf_require_by_names,
                                             .list_names = list_names,
                                             .read_attribute = read_attribute,
                                             .describe = examine};
