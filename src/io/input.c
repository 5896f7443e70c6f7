#include "io/attribute.h"
#include "io/reader.h"
#include "io/suggest.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    rf_input *input;
    const char *name, *attribute;
    void *out;
} question;

static rf_status ask(void (*answer)(void *), question asked, rf_error *err) {
    rf_hdf5_enter();
    rf_status status = rf_arena_guard(&asked.input->arena, answer, &asked, err);
    rf_hdf5_leave();
    return status;
}

static void open_file(void *context) {
    const question *asked = context;
    rf_input *input = asked->input;
    const char *path = input->path = rf_arena_copy(&input->arena, asked->name, strlen(asked->name));
    struct stat status;
    if (!path[0]) RF_INPUT_RAISE(input, "cannot open a file with an empty name");
    int cause = stat(path, &status) == 0 ? 0 : errno;
    if (cause)
        RF_INPUT_RAISE(input, "cannot open %s: %s", path,
                       cause == ENOENT ? rf_describe_missing_file(&input->arena, path)
                                       : strerror(cause));
    if (!S_ISREG(status.st_mode))
        RF_INPUT_RAISE(input, "cannot open %s: it is a %s, not an HDF5 file", path,
                       S_ISDIR(status.st_mode) ? "directory" : "pipe or device");
    input->size = status.st_size;
    RF_PUSH(&input->arena, input->used, (rf_file_identity){status.st_dev, status.st_ino});

    rf_error err = {0};
    if (rf_file_open(path, path, false, &input->file, &err) != RF_OK)
        rf_reraise(&input->arena, &err, (rf_pos){0});
    input->id = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (input->id < 0) RF_INPUT_RAISE(input, "cannot open %s: %s", path, rf_hdf5_failure());
}

rf_status rf_input_open(const char *path, rf_input **out, rf_error *err) {
    rf_input *input = *out = calloc(1, sizeof *input);
    if (!input) return rf_fail_memory(err);
    input->id = H5I_INVALID_HID;
    if (ask(open_file, (question){.input = input, .name = path}, err) == RF_OK) return RF_OK;
    rf_input_close(input);
    *out = NULL;
    return err->status;
}

void rf_input_close(rf_input *input) {
    if (!input) return;
    for (int i = 0; i < input->datasets.count; i++) rf_dataset_rest(input->datasets.at[i]);
    rf_hdf5_enter();
    if (input->id >= 0) H5Fclose(input->id);
    rf_hdf5_leave();
    rf_file_close(input->file, false, &(rf_error){0});
    rf_arena_free(&input->arena);
    free(input);
}

bool rf_input_uses(const rf_input *input, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return false;
    for (int i = 0; i < input->used.count; i++)
        if (input->used.at[i].device == status.st_dev && input->used.at[i].inode == status.st_ino)
            return true;
    return false;
}

static void find_object(void *context) {
    const question *asked = context;
    *(bool *)asked->out = H5Iget_type(rf_object_open(asked->input, asked->name)) == H5I_GROUP;
}

rf_status rf_input_find(rf_input *input, const char *name, bool *is_group, rf_error *err) {
    return ask(find_object, (question){.input = input, .name = name, .out = is_group}, err);
}

static void find_dataset(void *context) {
    const question *asked = context;
    rf_input *input = asked->input;
    void **known =
        rf_map_slot(&input->arena, &input->datasets_by_name, asked->name, strlen(asked->name));
    if (!*known) {
        rf_dataset *dataset = rf_dataset_open(input, asked->name);
        RF_PUSH(&input->arena, input->datasets, dataset);
        *known = &dataset->info;
    }
    *(const rf_dataset_info **)asked->out = *known;
}

rf_status rf_input_dataset(rf_input *input, const char *name, const rf_dataset_info **out,
                           rf_error *err) {
    return ask(find_dataset, (question){.input = input, .name = name, .out = out}, err);
}

static void find_attribute(void *context) {
    const question *asked = context;
    *(rf_value *)asked->out = rf_attribute_read(asked->input, asked->name, asked->attribute);
}

rf_status rf_input_attribute(rf_input *input, const char *object, const char *name, rf_value *out,
                             rf_error *err) {
    return ask(find_attribute,
               (question){.input = input, .name = object, .attribute = name, .out = out}, err);
}
