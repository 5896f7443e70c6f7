/* The HDF5 types of an output's elements, and where their leaves lie in them. */
#include "io/hdf5/descriptor.h"
#include "io/hdf5/times.h"
#include "io/hdf5/types.h"
#include "io/hdf5/write/private.h"

static bool is_variable(const rf_type *type) {
    return type->kind == RF_TYPE_STRING && type->length == 0;
}

static hid_t decoded(const rf_type *type) {
    return rf_type_decode(type->stored, type->stored_size);
}

static hid_t base_of(hid_t number) {
    return H5Tget_class(number) == H5T_ENUM ? rf_hdf5_scoped(H5Tget_super(number)) : number;
}

/* Whether a stored number has the bytes of its dtype, but perhaps for their order. */
static bool is_usual(const rf_type *type) {
    int mark = rf_hdf5_mark();
    size_t size = (size_t)rf_dtype_size(type->dtype);
    hid_t number = rf_hdf5_scoped(H5Tcopy(base_of(decoded(type))));
    bool usual = H5Tget_size(number) == size && H5Tget_precision(number) == 8 * size;
    if (usual && H5Tget_class(number) == H5T_FLOAT) {
        usual = H5Tget_order(number) != H5T_ORDER_VAX;
        H5Tset_order(number, H5Tget_order(H5T_NATIVE_INT));
        usual = usual && H5Tequal(number, rf_type_of_dtype(type->dtype)) > 0;
    }
    rf_hdf5_release(mark);
    return usual;
}

bool rf_type_is_converted(const rf_type *type) {
    for (int i = 0; type->kind == RF_TYPE_RECORD && i < type->member_count; i++)
        if (rf_type_is_converted(type->members[i].type)) return true;
    if (type->kind == RF_TYPE_SEQUENCE) return true;
    return is_variable(type) || (type->kind == RF_TYPE_NUMBER && type->stored && !is_usual(type));
}

static hid_t make_type(const rf_type *type, bool for_converting);

static hid_t make_packed_record(const rf_type *type, bool for_converting) {
    hid_t record = rf_hdf5_scoped(H5Tcreate(H5T_COMPOUND, 1));
    int mark = rf_hdf5_mark();
    size_t size = 0;
    for (int i = 0; i < type->member_count; i++) {
        const rf_type *inner = type->members[i].type;
        hid_t member = make_type(inner, for_converting);
        hsize_t dims[RF_MAX_DIMS];
        for (int axis = 0; axis < inner->ndim; axis++) dims[axis] = (hsize_t)inner->dim[axis];
        if (inner->ndim)
            member = rf_hdf5_scoped(H5Tarray_create2(member, (unsigned)inner->ndim, dims));
        H5Tset_size(record, size + H5Tget_size(member));
        H5Tinsert(record, type->members[i].name, size, member);
        size += H5Tget_size(member);
        rf_hdf5_release(mark);
    }
    return record;
}

static hid_t make_string(const rf_type *type) {
    hid_t string = rf_hdf5_scoped(H5Tcopy(H5T_C_S1));
    H5Tset_size(string, is_variable(type) ? H5T_VARIABLE : (size_t)type->length);
    if (is_variable(type))
        H5Tset_cset(string, type->stored ? H5Tget_cset(decoded(type)) : H5T_CSET_UTF8);
    else
        H5Tset_strpad(string, H5T_STR_NULLPAD);
    return string;
}

static hid_t make_number(const rf_type *type) {
    if (!type->stored || H5Tget_class(decoded(type)) != H5T_BITFIELD)
        return rf_type_of_dtype(type->dtype);
    const hid_t fields[] = {H5T_NATIVE_B8, H5T_NATIVE_B16, H5T_NATIVE_B32, H5T_NATIVE_B64};
    return fields[__builtin_ctz((unsigned)rf_dtype_size(type->dtype))];
}

/* Without the type's own array axes. */
static hid_t make_type(const rf_type *type, bool for_converting) {
    if (type->stored && !(for_converting && rf_type_is_converted(type))) return decoded(type);
    if (type->kind == RF_TYPE_RECORD) return make_packed_record(type, for_converting);
    if (type->kind == RF_TYPE_TIME) return rf_type_of_time(type->time);
    if (type->kind == RF_TYPE_SEQUENCE)
        return rf_hdf5_scoped(H5Tvlen_create(rf_type_of_dtype(type->dtype)));
    return type->kind == RF_TYPE_STRING ? make_string(type) : make_number(type);
}

hid_t rf_element_stored_type(const rf_element *element) { return make_type(element->type, false); }

hid_t rf_element_packed_type(const rf_element *element) {
    return make_type(element->type, element->converted);
}

bool rf_type_has(hid_t type, bool (*is_wanted)(hid_t)) {
    int mark = rf_hdf5_mark();
    H5T_class_t class = H5Tget_class(type);
    bool has = class == H5T_ARRAY ? rf_type_has(rf_hdf5_scoped(H5Tget_super(type)), is_wanted)
                                  : is_wanted(type);
    for (int i = 0; class == H5T_COMPOUND && !has && i < H5Tget_nmembers(type); i++) {
        has = rf_type_has(rf_hdf5_scoped(H5Tget_member_type(type, (unsigned)i)), is_wanted);
        rf_hdf5_release(mark);
    }
    rf_hdf5_release(mark);
    return has;
}

bool rf_fill_value_of(hid_t creation, hid_t type, void *value) {
    if (!rf_fill_is_set(creation) || rf_hdf5_failure()) return false;
    bool converts = H5Pget_fill_value(creation, type, value) >= 0;
    rf_hdf5_forget_failure();
    if (!converts) memset(value, 0, H5Tget_size(type));
    return converts;
}

void rf_type_reclaim(hid_t type, hid_t space, void *values) {
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(type, space, H5P_DEFAULT, values);
#else
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
#endif
}

typedef struct {
    rf_arena *arena;
    const int64_t *leaf_bytes;
    rf_element_leaf *leaves;
    int next;
    rf_element *element;
} describing;

static void place_leaf(describing *d, const rf_type *type, hid_t packed, const int64_t *offsets,
                       int64_t count) {
    rf_element_leaf *leaf = &d->leaves[d->next];
    *leaf = (rf_element_leaf){.count = count,
                              .offsets = offsets,
                              .width = d->leaf_bytes[d->next] / RF_MAX(count, 1),
                              .room = (int64_t)H5Tget_size(packed)};
    d->next++;
    if (is_variable(type)) {
        leaf->texts_at = d->element->bytes;
        d->element->bytes += count * (leaf->width + 1);
    } else if (type->kind == RF_TYPE_STRING) {
        leaf->spaced = H5Tget_strpad(packed) == H5T_STR_SPACEPAD;
    } else if (!rf_is_tagged_time(packed, NULL, &leaf->swapped)) {
        leaf->swapped =
            leaf->width > 1 && H5Tget_order(base_of(packed)) != H5Tget_order(H5T_NATIVE_INT);
    }
}

/* An element has `count` values of the type, at `offsets`. */
static void place(describing *d, const rf_type *type, hid_t packed, const int64_t *offsets,
                  int64_t count) {
    if (type->kind != RF_TYPE_RECORD) {
        place_leaf(d, type, packed, offsets, count);
        return;
    }
    int mark = rf_hdf5_mark();
    for (int i = 0; i < type->member_count && !rf_hdf5_failure(); i++) {
        const rf_type *inner = type->members[i].type;
        unsigned index = (unsigned)H5Tget_member_index(packed, type->members[i].name);
        int64_t start = (int64_t)H5Tget_member_offset(packed, index), repeats = 1;
        hid_t member = rf_hdf5_scoped(H5Tget_member_type(packed, index));
        while (H5Tget_class(member) == H5T_ARRAY) member = rf_hdf5_scoped(H5Tget_super(member));
        for (int axis = 0; axis < inner->ndim; axis++) repeats *= inner->dim[axis];
        int64_t stride = (int64_t)H5Tget_size(member);
        int64_t *finer = RF_NEW(d->arena, int64_t, count * repeats);
        for (int64_t at = 0; at < count * repeats; at++)
            finer[at] = offsets[at / repeats] + start + at % repeats * stride;
        place(d, inner, member, finer, count * repeats);
        rf_hdf5_release(mark);
    }
}

static void describe(void *context) {
    static const int64_t start = 0;
    describing *d = context;
    rf_element *element = d->element;
    element->leaves = d->leaves = RF_NEW(d->arena, rf_element_leaf, element->leaf_count);
    element->converted = rf_type_is_converted(element->type);
    element->stored_bytes = (int64_t)H5Tget_size(rf_element_stored_type(element));
    hid_t packed = rf_element_packed_type(element);
    element->bytes = (int64_t)H5Tget_size(packed);
    place(d, element->type, packed, &start, 1);
    const rf_element_leaf *first = d->leaves;
    element->verbatim = element->leaf_count == 1 && first->count == 1 && !first->swapped &&
                        !first->spaced && first->width == element->bytes &&
                        first->room == element->bytes;
}

rf_status rf_element_describe(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                              int leaf_count, rf_element *out, rf_error *err) {
    *out = (rf_element){.type = type, .leaf_count = leaf_count};
    rf_hdf5_enter();
    rf_arena_guard(arena, describe, &(describing){arena, leaf_bytes, .element = out}, err);
    if (rf_hdf5_failure())
        rf_fail(err, RF_ERR_IO, "cannot store this type in HDF5: %s", rf_hdf5_failure());
    rf_hdf5_leave();
    return err->status;
}
