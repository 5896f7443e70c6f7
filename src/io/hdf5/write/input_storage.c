#include "io/hdf5/write/input_storage.h"

#include "io/hdf5/descriptor.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/write/private.h"

#include <stdlib.h>

static bool is_long_float(hid_t type) {
    return H5Tget_class(type) == H5T_FLOAT && H5Tget_precision(type) > 64;
}

static bool can_read_first_element(hid_t dataset, hid_t type, hid_t space) {
    if (rf_hdf5_failure() || H5Sget_simple_extent_npoints(space) <= 0) return true;
    void *element = calloc(1, H5Tget_size(type));
    hid_t one = rf_hdf5_scoped(H5Screate(H5S_SCALAR));
    if (H5Sget_simple_extent_ndims(space) > 0)
        H5Sselect_elements(space, H5S_SELECT_SET, 1, (const hsize_t[H5S_MAX_RANK]){0});
    if (!element) rf_hdf5_lack_memory();
    bool can = element && H5Dread(dataset, type, one, space, H5P_DEFAULT, element) >= 0;
    if (can) rf_type_reclaim(type, one, element);
    free(element);
    rf_hdf5_forget_failure();
    return can;
}

static void examine(hid_t dataset, hid_t common, bool takes_fill, rf_input_storage *s) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    rf_dataset_storage(dataset, creation, s);
    s->is_lost = H5Pget_external_count(creation) > 0 &&
                 !can_read_first_element(dataset, rf_hdf5_scoped(H5Dget_type(dataset)),
                                         rf_hdf5_scoped(H5Dget_space(dataset)));
    if (takes_fill) rf_fill_value_of(creation, common, s->fill);
}

struct rf_held_input {
    hid_t file;
    char path[];
};

static void let_go(rf_held_input **held) {
    if (*held) H5Fclose((*held)->file);
    free(*held);
    *held = NULL;
}

void rf_input_storage_release(rf_held_input **held) {
    if (!*held) return;
    rf_hdf5_enter();
    let_go(held);
    rf_hdf5_leave();
}

static hid_t hold(rf_held_input **held, const char *path) {
    if (*held && !strcmp((*held)->path, path)) return (*held)->file;
    let_go(held);
    hid_t file = rf_input_file_open(path);
    if (file < 0 || !(*held = malloc(sizeof **held + strlen(path) + 1)))
        return rf_hdf5_scoped(file);
    memcpy((*held)->path, path, strlen(path) + 1);
    return (*held)->file = file;
}

rf_status rf_input_storage_examine(rf_held_input **held, rf_origin dataset, const rf_type *type,
                                   const rf_input_storage *known, rf_input_storage **out,
                                   rf_error *err) {
    rf_hdf5_enter();
    hid_t common = rf_element_stored_type(&(rf_element){.type = type});
    rf_input_storage *s = *out = calloc(1, sizeof *s + H5Tget_size(common));
    bool is_converted = rf_type_is_converted(type);
    if (!s) {
        rf_fail_memory(err);
    } else {
        if (known)
            *s = *known;
        else
            examine(rf_input_object_open(hold(held, dataset.file), dataset.name), common,
                    !is_converted, s);
        s->is_rounded = rf_type_has(common, is_long_float);
        s->suits_a_pass &= !is_converted;
        s->fill_bytes = is_converted ? 0 : (int64_t)H5Tget_size(common);
    }
    const char *cause = rf_hdf5_breakdown() ? rf_hdf5_breakdown() : rf_hdf5_failure();
    if (cause)
        rf_fail(err, RF_ERR_IO, "cannot read %s in %s: %s", dataset.name, dataset.file, cause);
    rf_hdf5_leave();
    return err->status;
}
