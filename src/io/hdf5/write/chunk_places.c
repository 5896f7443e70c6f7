/* Finds the chunks that libhdf5 has allocated, so that any rank can write them. */
#include "io/hdf5/descriptor.h"
#include "io/hdf5/write/private.h"

rf_status rf_output_locate_chunks(rf_output *output, const rf_output_form *form, int64_t *addresses,
                                  rf_error *err) {
    rf_descriptor shape = {
        .ndim = form->ndim, .element_bytes = form->element.stored_bytes, .home_bytes = INT64_MAX};
    memcpy(shape.dim, form->dim, sizeof form->dim);
    memcpy(shape.chunk, form->chunk, sizeof form->chunk);
    int64_t count = rf_form_reserved_chunks(form);
    rf_edit_begin(output);
    hid_t dataset = rf_hdf5_scoped(H5Dopen2(output->id, form->name, H5P_DEFAULT));
    bool are_found =
        rf_chunks_locate_all(dataset, output->file.temporary, &shape, addresses, count);
    if (rf_edit_end(output, form->name, err) != RF_OK || !are_found) {
        addresses[0] = 0;
        return err->status;
    }
    int64_t bytes = addresses[count - 1] + form->chunk_bytes - addresses[0];
    return rf_atomic_file_reserve(&output->file, form->name, addresses[0], RF_MAX(bytes, 1), err);
}
