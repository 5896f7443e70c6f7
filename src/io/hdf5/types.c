#include "io/hdf5/types.h"

#include "io/hdf5/format.h"

typedef struct {
    rf_dtype dtype;
    size_t exponent_bits, fraction_bits;
} float_format;
static const float_format float_formats[] = {{RF_F16, 5, 10}, {RF_F32, 8, 23}, {RF_F64, 11, 52}};

static size_t bias_of(float_format format) { return ((size_t)1 << (format.exponent_bits - 1)) - 1; }

static bool fills_its_bytes(hid_t type, rf_dtype dtype) {
    size_t size = (size_t)rf_dtype_size(dtype);
    H5T_order_t order = H5Tget_order(type);
    return H5Tget_size(type) == size && H5Tget_precision(type) == 8 * size &&
           (order == H5T_ORDER_LE || order == H5T_ORDER_BE);
}

/* The narrowest dtype that holds every value. Floats wider than float64 are rounded to it. */
static rf_encoding encode_float(hid_t type) {
    size_t sign_at = 0, exponent_at = 0, exponent_bits = 0, fraction_at = 0, fraction_bits = 0;
    H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &fraction_at, &fraction_bits);
    size_t bias = H5Tget_ebias(type);
    for (size_t i = 0; i < sizeof float_formats / sizeof *float_formats; i++) {
        float_format format = float_formats[i];
        if (H5Tget_size(type) > (size_t)rf_dtype_size(format.dtype) ||
            fraction_bits > format.fraction_bits || exponent_bits > format.exponent_bits ||
            bias > bias_of(format) || ((size_t)1 << exponent_bits) > bias + bias_of(format) + 2)
            continue;
        bool ieee = fraction_at == 0 && fraction_bits == format.fraction_bits &&
                    exponent_at == fraction_bits && exponent_bits == format.exponent_bits &&
                    bias == bias_of(format) && H5Tget_norm(type) == H5T_NORM_IMPLIED;
        return (rf_encoding){.dtype = format.dtype,
                             .plain = ieee && fills_its_bytes(type, format.dtype)};
    }
    return (rf_encoding){.dtype = RF_F64};
}

static rf_encoding encode_integer(hid_t type, bool is_signed) {
    size_t size = H5Tget_size(type);
    rf_dtype dtype = (is_signed ? RF_I8 : RF_U8) + (size > 1) + (size > 2) + (size > 4);
    return (rf_encoding){.dtype = dtype, .plain = fills_its_bytes(type, dtype)};
}

static bool has_member(hid_t enumeration, unsigned index, const char *name, uint8_t value) {
    char *stored_name = H5Tget_member_name(enumeration, index);
    uint8_t stored_value = 0;
    H5Tget_member_value(enumeration, index, &stored_value);
    bool same = stored_name && strcmp(stored_name, name) == 0 && stored_value == value;
    H5free_memory(stored_name);
    return same;
}

static bool is_h5py_bool(hid_t enumeration) {
    if (H5Tget_size(enumeration) != 1 || H5Tget_nmembers(enumeration) != 2) return false;
    unsigned false_at = has_member(enumeration, 0, "FALSE", 0) ? 0 : 1;
    return has_member(enumeration, false_at, "FALSE", 0) &&
           has_member(enumeration, 1 - false_at, "TRUE", 1);
}

const char *rf_number_examine(hid_t type, rf_encoding *encoding) {
    switch (H5Tget_class(type)) {
    case H5T_FLOAT: *encoding = encode_float(type); break;
    case H5T_BITFIELD:
    case H5T_INTEGER:
        if (H5Tget_precision(type) > 64) return "holds integers of more than 64 bits";
        *encoding = encode_integer(type, H5Tget_class(type) == H5T_INTEGER &&
                                             H5Tget_sign(type) == H5T_SGN_2);
        break;
    case H5T_ENUM:
        if (!is_h5py_bool(type))
            return rf_number_examine(rf_hdf5_scoped(H5Tget_super(type)), encoding);
        *encoding = (rf_encoding){.dtype = RF_BOOL, .plain = true};
        return NULL;
    case H5T_STRING: return "holds strings, and only numbers can be read";
    case H5T_COMPOUND: return "has a compound type, and only plain numbers can be read";
    case H5T_VLEN:
        return "holds variable-length sequences, which are read only as a whole dataset of numbers";
    case H5T_REFERENCE: return "holds references, which cannot be read";
    case H5T_OPAQUE: return "holds opaque bytes, which cannot be read";
    default: return "holds neither integers nor real numbers";
    }
    encoding->swapped = encoding->plain && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT);
    return NULL;
}

const char *rf_type_examine(hid_t type, hid_t space, rf_encoding *encoding, rf_array *shape) {
    hsize_t dims[2 * H5S_MAX_RANK] = {0};
    int ndim = H5Sget_simple_extent_dims(space, dims, NULL);
    if (ndim < 0) return "has a damaged shape";
    if (H5Sget_simple_extent_type(space) == H5S_NULL) ndim = 1;
    while (ndim <= RF_MAX_DIMS && H5Tget_class(type) == H5T_ARRAY) {
        int inner = H5Tget_array_dims2(type, dims + ndim);
        if (inner < 1) return "has a damaged type";
        ndim += inner;
        type = rf_hdf5_scoped(H5Tget_super(type));
    }
    _Static_assert(RF_MAX_DIMS == 8, "the message names the limit");
    if (ndim > RF_MAX_DIMS) return "has more than 8 axes, which is the limit";
    const char *obstacle = rf_number_examine(type, encoding);
    if (obstacle) return obstacle;

    *shape = (rf_array){.dtype = encoding->dtype, .ndim = ndim};
    for (int axis = 0; axis < ndim; axis++) shape->dim[axis] = (int64_t)dims[axis];
    int64_t bytes;
    return rf_shape_bytes(shape, &bytes) ? NULL : "is larger than 2^63 bytes";
}

hid_t rf_type_for_reading(hid_t stored, rf_encoding encoding) {
    if (encoding.plain) return stored;
    if (H5Tget_class(stored) == H5T_ARRAY) {
        hsize_t dims[H5S_MAX_RANK];
        int ndim = H5Tget_array_dims2(stored, dims);
        hid_t element = rf_type_for_reading(rf_hdf5_scoped(H5Tget_super(stored)), encoding);
        return rf_hdf5_scoped(H5Tarray_create2(element, (unsigned)ndim, dims));
    }
    if (H5Tget_class(stored) != H5T_BITFIELD) return rf_type_of_dtype(encoding.dtype);
    const hid_t fields[] = {H5T_NATIVE_B8, H5T_NATIVE_B16, H5T_NATIVE_B32, H5T_NATIVE_B64};
    return fields[encoding.dtype - RF_U8];
}

hid_t rf_type_decode(const void *encoded, size_t size) {
#if H5_VERS_MAJOR >= 2
    return rf_hdf5_scoped(H5Tdecode2(encoded, size));
#else
    (void)size;
    return rf_hdf5_scoped(H5Tdecode(encoded));
#endif
}

static hid_t make_bool(void) {
    hid_t type = rf_hdf5_scoped(H5Tenum_create(H5T_NATIVE_INT8));
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

static hid_t make_float16(void) {
    hid_t type = rf_hdf5_scoped(H5Tcopy(H5T_NATIVE_FLOAT));
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
    return type;
}

hid_t rf_type_of_dtype(rf_dtype dtype) {
    switch (dtype) {
    case RF_BOOL: return make_bool();
    case RF_I8: return H5T_NATIVE_INT8;
    case RF_I16: return H5T_NATIVE_INT16;
    case RF_I32: return H5T_NATIVE_INT32;
    case RF_I64: return H5T_NATIVE_INT64;
    case RF_U8: return H5T_NATIVE_UINT8;
    case RF_U16: return H5T_NATIVE_UINT16;
    case RF_U32: return H5T_NATIVE_UINT32;
    case RF_U64: return H5T_NATIVE_UINT64;
    case RF_F16: return make_float16();
    case RF_F32: return H5T_NATIVE_FLOAT;
    default: return H5T_NATIVE_DOUBLE;
    }
}

hid_t rf_space_of_shape(const rf_array *shape) {
    if (shape->ndim == 0) return rf_hdf5_scoped(H5Screate(H5S_SCALAR));
    hsize_t dims[RF_MAX_DIMS];
    for (int axis = 0; axis < shape->ndim; axis++) dims[axis] = (hsize_t)shape->dim[axis];
    return rf_hdf5_scoped(H5Screate_simple(shape->ndim, dims, NULL));
}

/* An empty axis excuses nothing, so that every partial product of the shape fits too. */
bool rf_shape_bytes(const rf_array *shape, int64_t *bytes) {
    int64_t bound = rf_dtype_size(shape->dtype);
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t length = shape->dim[axis];
        if (length < 0 || __builtin_mul_overflow(bound, RF_MAX(length, 1), &bound)) return false;
    }
    *bytes = rf_array_size(shape) * rf_dtype_size(shape->dtype);
    return true;
}

static hid_t stored_type(const rf_type *type) {
    return type->stored ? rf_type_decode(type->stored, type->stored_size) : H5I_INVALID_HID;
}

/* Whether each name of the enum `part` has the same value in `whole`. */
static bool includes_names(hid_t whole, hid_t part) {
    hid_t whole_base = rf_hdf5_scoped(H5Tget_super(whole));
    hid_t part_base = rf_hdf5_scoped(H5Tget_super(part));
    bool includes = RF_MAX(H5Tget_size(whole), H5Tget_size(part)) <= sizeof(uint64_t);
    for (int i = 0; includes && i < H5Tget_nmembers(part); i++) {
        uint64_t value = 0, other = 0;
        char *name = H5Tget_member_name(part, (unsigned)i);
        includes = name && H5Tenum_valueof(whole, name, &other) >= 0 &&
                   H5Tget_member_value(part, (unsigned)i, &value) >= 0 &&
                   H5Tconvert(part_base, whole_base, 1, &value, NULL, H5P_DEFAULT) >= 0 &&
                   memcmp(&value, &other, H5Tget_size(whole)) == 0;
        H5free_memory(name);
    }
    return includes;
}

rf_stored_comparison rf_stored_numbers_compare(const rf_type *ours, const rf_type *theirs) {
    rf_hdf5_enter();
    hid_t a = stored_type(ours), b = stored_type(theirs);
    rf_stored_comparison found = {.ours_is_enum = H5Tget_class(a) == H5T_ENUM,
                                  .theirs_is_enum = H5Tget_class(b) == H5T_ENUM,
                                  .same_precision = H5Tget_precision(a) == H5Tget_precision(b)};
    if (found.ours_is_enum && found.theirs_is_enum) {
        found.ours_includes_theirs = includes_names(a, b);
        found.theirs_includes_ours = includes_names(b, a);
    }
    rf_hdf5_leave();
    return found;
}
