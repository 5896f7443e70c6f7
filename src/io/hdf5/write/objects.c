#include "io/hdf5/input_file.h"
#include "io/hdf5/lookup.h"
#include "io/hdf5/types.h"
#include "io/hdf5/write/origins.h"

#include <stdio.h>
#include <stdlib.h>

static void copy_link(hid_t file, const char *origin, const H5L_info_t *link, rf_output *output,
                      const char *name, rf_error *err) {
    char *value = calloc(link->u.val_size + 1, 1);
    const char *other_file, *object;
    if (!value) {
        rf_fail_memory(err);
        return;
    }
    H5Lget_val(file, origin, value, link->u.val_size, H5P_DEFAULT);
    if (link->type == H5L_TYPE_SOFT)
        H5Lcreate_soft(value, output->id, name, rf_edit_utf8_link(), H5P_DEFAULT);
    else if (H5Lunpack_elink_val(value, link->u.val_size, NULL, &other_file, &object) >= 0)
        H5Lcreate_external(other_file, object, output->id, name, rf_edit_utf8_link(), H5P_DEFAULT);
    free(value);
}

/* False at the root. */
static bool go_up(char *path) {
    char *slash = strrchr(path, '/');
    if (!path[1]) return false;
    slash[slash == path] = '\0';
    return true;
}

/* If the origin is a group above itself, links to the group that is as far above the copy. */
static bool copy_loop(hid_t file, const char *origin, rf_output *output, const char *name) {
    char from[PATH_MAX], to[PATH_MAX];
    hobj_ref_t itself = 0, above = 0;
    if (snprintf(from, sizeof from, "%s", origin) >= PATH_MAX ||
        snprintf(to, sizeof to, "%s", name) >= PATH_MAX ||
        H5Iget_type(rf_input_object_open(file, origin)) != H5I_GROUP)
        return false;
    H5Rcreate(&itself, file, origin, H5R_OBJECT, -1);
    while (go_up(from) && go_up(to))
        if (H5Rcreate(&above, file, from, H5R_OBJECT, -1) >= 0 && above == itself)
            return H5Lcreate_hard(output->id, to, output->id, name, rf_edit_utf8_link(),
                                  H5P_DEFAULT) >= 0;
    return false;
}

rf_status rf_output_copy_link(rf_output *output, const char *name, rf_origin origin,
                              rf_error *err) {
    rf_edit_begin(output);
    hid_t input = rf_edit_origin_file(output, origin.file);
    H5L_info_t link;
    if (H5Lget_info(input, origin.name, &link, H5P_DEFAULT) >= 0 && link.type != H5L_TYPE_HARD)
        copy_link(input, origin.name, &link, output, name, err);
    else if (!copy_loop(input, origin.name, output, name) && !rf_hdf5_failure())
        rf_fail(err, RF_ERR_IO, "cannot copy %s from %s: it is a group inside itself", origin.name,
                origin.file);
    return rf_edit_end_copy(output, name, origin, err);
}

rf_status rf_output_add_copy(rf_output *output, const char *name, rf_origin origin, bool *is_whole,
                             rf_error *err) {
    rf_edit_begin(output);
    rf_edit_make_groups(output, name, false, err);
    hid_t from = rf_edit_open_origin(output, origin);
    *is_whole = rf_edit_copy_dataset(output, name, from, err) && !rf_hdf5_failure();
    if (*is_whole) {
        *is_whole = !rf_has_attributes(from);
        rf_hdf5_forget_failure(); /* which comes again when they are copied */
    }
    return rf_edit_end_copy(output, name, origin, err);
}

rf_status rf_output_add_text(rf_output *output, const char *name, const rf_value *text,
                             rf_error *err) {
    bool is_list = text->kind == RF_VALUE_LIST;
    rf_array shape = {.ndim = is_list, .dim = {is_list ? text->count : 1}};
    const char **texts = calloc((size_t)shape.dim[0] + 1, sizeof *texts);
    if (!texts) return rf_fail_memory(err);
    for (int i = 0; i < shape.dim[0]; i++) texts[i] = is_list ? text->items[i].text : text->text;

    rf_edit_begin(output);
    rf_edit_make_groups(output, name, false, err);
    hid_t type = rf_element_stored_type(&(rf_element){.type = &(rf_type){.kind = RF_TYPE_STRING}});
    hid_t dataset = rf_hdf5_scoped(H5Dcreate2(output->id, name, type, rf_space_of_shape(&shape),
                                              rf_edit_utf8_link(),
                                              rf_edit_timeless(H5P_DATASET_CREATE), H5P_DEFAULT));
    if (shape.dim[0]) H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, texts);
    free(texts);
    return rf_edit_end(output, name, err);
}
