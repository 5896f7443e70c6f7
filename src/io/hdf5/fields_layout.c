#include "io/hdf5/fields_layout.h"
#include "io/hdf5/times.h"

enum { DEEPEST_RECORD = 16 };
_Static_assert(RF_MAX_DIMS == 8 && DEEPEST_RECORD == 16, "messages name these limits");

static rf_field_part unreadable(hid_t type, const char *obstacle) {
    return (rf_field_part){.kind = RF_PART_UNREADABLE, .type = type, .obstacle = obstacle};
}

rf_field_part rf_part_examine(hid_t type, int axes, int depth) {
    const char *too_many_axes = "has more than 8 axes, which is the limit";
    rf_field_part part = {.type = type};
    while (H5Tget_class(part.type) == H5T_ARRAY) {
        int ndim = H5Tget_array_ndims(part.type);
        if (ndim < 1) return unreadable(type, "has a damaged type");
        if (axes + part.ndim + ndim > RF_MAX_DIMS) return unreadable(type, too_many_axes);
        H5Tget_array_dims2(part.type, part.dim + part.ndim);
        part.ndim += ndim;
        part.type = rf_hdf5_scoped(H5Tget_super(part.type));
    }
    bool is_string = H5Tget_class(part.type) == H5T_STRING;
    if (axes + part.ndim + is_string > RF_MAX_DIMS) return unreadable(type, too_many_axes);
    if (is_string) {
        part.kind =
            H5Tis_variable_str(part.type) > 0 ? RF_PART_VARIABLE_STRING : RF_PART_FIXED_STRING;
    } else if (H5Tget_class(part.type) == H5T_COMPOUND) {
        if (depth == DEEPEST_RECORD)
            return unreadable(type, "nests more than 16 compound types, which is the limit");
        part.kind = RF_PART_RECORD;
    } else if (H5Tget_class(type) == H5T_VLEN && axes > 0 && depth == 0 &&
               !rf_number_examine(rf_hdf5_scoped(H5Tget_super(type)), &part.encoding)) {
        part.kind = RF_PART_SEQUENCE;
    } else if (rf_is_tagged_time(part.type, NULL, &part.encoding.swapped)) {
        part.encoding.dtype = RF_I64;
        part.encoding.plain = true;
    } else {
        const char *obstacle = rf_number_examine(part.type, &part.encoding);
        if (obstacle) return unreadable(type, obstacle);
    }
    return part;
}

static bool is_plain(hid_t type, int axes, int depth) {
    int mark = rf_hdf5_mark();
    rf_field_part part = rf_part_examine(type, axes, depth);
    bool plain = true;
    switch (part.kind) {
    case RF_PART_NUMBER: plain = part.encoding.plain; break;
    case RF_PART_UTF32_STRING:
    case RF_PART_FIXED_STRING: break;
    case RF_PART_SEQUENCE:
    case RF_PART_VARIABLE_STRING: plain = false; break;
    /* Most such members have another size in memory, which moves those behind them. */
    case RF_PART_UNREADABLE: plain = H5Tget_class(part.type) == H5T_OPAQUE; break;
    case RF_PART_RECORD:
        for (int i = 0, count = H5Tget_nmembers(part.type); plain && i < count; i++) {
            hid_t member = H5Tget_member_type(part.type, (unsigned)i);
            plain = is_plain(member, axes + part.ndim, depth + 1);
            H5Tclose(member);
        }
    }
    rf_hdf5_release(mark);
    return plain;
}

bool rf_leaves_are_plain(hid_t stored, int axes) { return is_plain(stored, axes, 0); }

/* One walk over a type serves to lay out its leaves and to make its memory type, so the two agree.
 * Converted elements are packed. */
typedef struct {
    bool plain;
    rf_field_layout *leaves; /* NULL if only the memory type is wanted */
    int leaf_count;
    const rf_leaf_target *targets;
    int target_count;
} walk;

typedef struct {
    int64_t bytes;
    hid_t memory_type; /* the caller closes it; invalid if it would hold no target */
} placed;

static placed place(walk *w, hid_t type, int axes, int depth);

static rf_string_padding padding_of(hid_t string) {
    H5T_str_t padding = H5Tget_strpad(string);
    return padding == H5T_STR_NULLTERM   ? RF_ENDS_AT_ZERO
           : padding == H5T_STR_SPACEPAD ? RF_PADDED_WITH_SPACES
                                         : RF_PADDED_WITH_ZEROS;
}

static hid_t memory_type_of(const rf_field_part *part) {
    _Static_assert(sizeof(hvl_t) == sizeof(rf_sequence) && !offsetof(hvl_t, len), "they are alike");
    if (part->kind == RF_PART_SEQUENCE)
        return H5Tvlen_create(
            rf_type_for_reading(rf_hdf5_scoped(H5Tget_super(part->type)), part->encoding));
    return H5Tcopy(part->kind == RF_PART_NUMBER ? rf_type_for_reading(part->type, part->encoding)
                                                : part->type);
}

static placed place_leaf(walk *w, const rf_field_part *part) {
    int index = w->leaf_count++;
    placed leaf = {.memory_type = H5I_INVALID_HID};
    if (part->kind == RF_PART_NUMBER)
        leaf.bytes = rf_dtype_size(part->encoding.dtype);
    else if (part->kind != RF_PART_UNREADABLE)
        leaf.bytes = (int64_t)H5Tget_size(part->type);
    if (w->leaves)
        w->leaves[index] = (rf_field_layout){
            .kind = part->kind,
            .encoding = part->encoding,
            .padding = part->kind == RF_PART_FIXED_STRING ? padding_of(part->type) : 0,
            .bytes = leaf.bytes,
            .values = 1};
    for (int i = 0; i < w->target_count && leaf.memory_type < 0; i++)
        if (w->targets[i].leaf == index) leaf.memory_type = memory_type_of(part);
    return leaf;
}

static void add_member(placed *record, hid_t stored, unsigned index, placed member) {
    size_t end = (size_t)(record->bytes + member.bytes);
    if (record->memory_type < 0) record->memory_type = H5Tcreate(H5T_COMPOUND, end);
    H5Tset_size(record->memory_type, end);
    char *name = H5Tget_member_name(stored, index);
    H5Tinsert(record->memory_type, name, (size_t)record->bytes, member.memory_type);
    H5free_memory(name);
    H5Tclose(member.memory_type);
}

static placed place_record(walk *w, hid_t stored, int axes, int depth) {
    placed record = {.memory_type = H5I_INVALID_HID};
    for (int i = 0, count = H5Tget_nmembers(stored); i < count; i++) {
        int first = w->leaf_count;
        hid_t type = H5Tget_member_type(stored, (unsigned)i);
        placed member = place(w, type, axes, depth + 1);
        H5Tclose(type);
        int64_t offset =
            w->plain ? (int64_t)H5Tget_member_offset(stored, (unsigned)i) : record.bytes;
        for (int leaf = first; w->leaves && leaf < w->leaf_count; leaf++)
            w->leaves[leaf].offset += offset;
        if (member.memory_type >= 0) add_member(&record, stored, (unsigned)i, member);
        record.bytes += member.bytes;
    }
    if (record.memory_type >= 0) H5Tset_size(record.memory_type, (size_t)record.bytes);
    if (w->plain) record.bytes = (int64_t)H5Tget_size(stored);
    return record;
}

/* libhdf5 converts an array only to one that is nested in the same way. Closes `inner`. */
static hid_t nest_like(hid_t stored, hid_t inner) {
    if (H5Tget_class(stored) != H5T_ARRAY) return inner;
    hsize_t dim[H5S_MAX_RANK];
    int ndim = H5Tget_array_dims2(stored, dim);
    hid_t element = nest_like(rf_hdf5_scoped(H5Tget_super(stored)), inner);
    return H5Tarray_create2(rf_hdf5_scoped(element), (unsigned)ndim, dim);
}

static placed place(walk *w, hid_t type, int axes, int depth) {
    int mark = rf_hdf5_mark(), first = w->leaf_count;
    rf_field_part part = rf_part_examine(type, axes, depth);
    placed whole = part.kind == RF_PART_RECORD ? place_record(w, part.type, axes + part.ndim, depth)
                                               : place_leaf(w, &part);
    uint32_t count = 1;
    for (int axis = 0; axis < part.ndim; axis++) count *= (uint32_t)part.dim[axis];
    for (int i = first; w->leaves && part.ndim > 0 && i < w->leaf_count; i++) {
        rf_field_layout *leaf = &w->leaves[i];
        leaf->arrays[leaf->array_count].count = count;
        leaf->arrays[leaf->array_count++].stride = (uint32_t)whole.bytes;
        leaf->values *= count;
    }
    whole.bytes *= count;
    if (whole.memory_type >= 0) whole.memory_type = nest_like(type, whole.memory_type);
    rf_hdf5_release(mark);
    return whole;
}

int64_t rf_leaves_lay_out(hid_t stored, int axes, bool plain, rf_field_layout *leaves) {
    int64_t bytes = place(&(walk){.plain = plain, .leaves = leaves}, stored, axes, 0).bytes;
    return plain ? (int64_t)H5Tget_size(stored) : bytes;
}

hid_t rf_leaves_memory_type(hid_t stored, int axes, const rf_leaf_target *targets, int count) {
    walk w = {.targets = targets, .target_count = count};
    return rf_hdf5_scoped(place(&w, stored, axes, 0).memory_type);
}
