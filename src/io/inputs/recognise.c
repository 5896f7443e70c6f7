/* Tells an input's format by its content. */
#include "io/fs/file.h"
#include "io/inputs/format.h"

const rf_input_format *rf_recognise(const rf_input_format *const *formats,
                                    const rf_sample *sample) {
    for (int i = 0; i < RF_FORMAT_COUNT; i++)
        if (formats[i] && formats[i]->recognises(sample)) return formats[i];
    return NULL;
}

rf_status rf_sample_take(const char *path, rf_sample *out, rf_error *err) {
    *out = (rf_sample){.path = path};
    rf_file *file;
    struct stat status;
    if (rf_file_open(path, path, false, &file, err) != RF_OK) return err->status;
    if (fstat(rf_file_descriptor(file), &status) == 0) out->size = status.st_size;
    rf_file_read(file, 0, out->head, RF_MIN(out->size, (int64_t)sizeof out->head), err);
    return rf_file_close(file, false, err);
}

const rf_input_format *rf_input_format_of(rf_input *input) {
    if (input->format) return input->format;
    rf_inputs *inputs = input->inputs;
    rf_sample sample = {.path = input->path, .is_folder = input->is_folder};
    rf_error err = {0};
    if (!input->is_folder && rf_sample_take(input->path, &sample, &err) != RF_OK)
        rf_reraise(&inputs->arena, &err, (rf_pos){0});
    const rf_input_format *found = rf_recognise(inputs->formats, &sample);
    if (!found && input->is_folder)
        RF_RAISE_IO_AS(&inputs->arena, RF_CAUSE_FOLDER,
                       "cannot open %s: it is a directory, and no Zarr store, since it has no "
                       "zarr.json, .zgroup or .zarray; open a store in it, or a glob such as *.h5",
                       input->path);
    return input->format = found ? found : inputs->formats[RF_FORMAT_HDF5];
}
