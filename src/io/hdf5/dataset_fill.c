/* The elements that stand in for what was never written. A variable-length string in one is a
 * pointer, which a descriptor holds as 1 more than the string's place among its texts, or as 0. */
#include "base/netcdf_fill.h"
#include "io/hdf5/descriptor.h"

typedef struct {
    const rf_fill_draft *draft;
    char *element;
    char **strings; /* libhdf5's, one for each in the element */
} packing;

static void pack_strings(void *context) {
    const packing *p = context;
    const rf_fill_draft *d = p->draft;
    char **string = p->strings;
    for (int64_t i = 0; i < d->descriptor->leaf_count; i++)
        for (int64_t value = 0; value < rf_leaf_string_count(&d->leaves[i]); value++, string++) {
            uintptr_t place = *string ? d->texts->size + 1 : 0;
            memcpy(rf_leaf_value_in(&d->leaves[i], p->element, value), &place, sizeof place);
            if (*string) rf_put_bytes(d->texts, *string, strlen(*string) + 1);
        }
}

/* The type of the elements that a reader handles. */
static hid_t element_type(const rf_fill_draft *d) {
    if (d->own->plain) return d->type;
    rf_leaf_target *targets = RF_NEW(d->arena, rf_leaf_target, d->descriptor->leaf_count);
    int count = 0;
    for (int i = 0; i < d->descriptor->leaf_count; i++)
        if (d->leaves[i].kind != RF_PART_UNREADABLE && d->leaves[i].kind != RF_PART_SEQUENCE)
            targets[count++].leaf = i;
    return count ? rf_leaves_memory_type(d->type, d->own->space_ndim, targets, count)
                 : H5I_INVALID_HID;
}

bool rf_fill_is_set(hid_t creation) {
    H5D_fill_value_t defined = H5D_FILL_VALUE_UNDEFINED;
    H5Pfill_value_defined(creation, &defined);
    return defined == H5D_FILL_VALUE_USER_DEFINED;
}

void rf_fill_read(const rf_fill_draft *d, char *element) {
    int64_t count = 0, found = 0;
    for (int64_t i = 0; i < d->descriptor->leaf_count; i++)
        count += rf_leaf_string_count(&d->leaves[i]);
    packing p = {d, element, RF_NEW(d->arena, char *, count)};
    hid_t type = element_type(d);
    if (type < 0 || H5Pget_fill_value(d->creation, type, element) < 0) return;
    for (int64_t i = 0; i < d->descriptor->leaf_count; i++)
        for (int64_t value = 0; value < rf_leaf_string_count(&d->leaves[i]); value++)
            memcpy(&p.strings[found++], rf_leaf_value_in(&d->leaves[i], element, value),
                   sizeof(char *));
    rf_error err = {0};
    rf_arena_guard(d->arena, pack_strings, &p, &err);
    for (int64_t i = 0; i < count; i++) H5free_memory(p.strings[i]);
    if (err.status != RF_OK) rf_reraise(d->arena, &err, (rf_pos){0});
}

/* In netCDF's no-fill mode only the attribute has the value. */
static bool read_fill_attribute(const rf_fill_draft *d, char *element) {
    if (!d->own->plain || H5Aexists(d->dataset, "_FillValue") <= 0) return false;
    hid_t attribute = rf_hdf5_scoped(H5Aopen(d->dataset, "_FillValue", H5P_DEFAULT));
    return H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(attribute))) == 1 &&
           H5Tget_class(rf_hdf5_scoped(H5Aget_type(attribute))) == H5Tget_class(d->type) &&
           H5Aread(attribute, d->type, element) >= 0;
}

void rf_fill_read_padding(const rf_fill_draft *d, char *element) {
    const rf_field_layout *leaf = d->leaves;
    if (rf_fill_is_set(d->creation)) {
        rf_fill_read(d, element);
    } else if (!read_fill_attribute(d, element) && H5Tget_class(d->type) != H5T_COMPOUND &&
               leaf->kind == RF_PART_NUMBER && leaf->values == 1) {
        rf_scalar fill = rf_netcdf_fill(leaf->encoding.dtype);
        memcpy(element, &fill.bits, (size_t)leaf->bytes);
        rf_encoding_finish(leaf->encoding, element, 1); /* into the file's byte order */
    }
}
