#include "io/hdf5/outline.h"

#include "base/interrupt.h"
#include "base/map.h"
#include "base/text.h"
#include "io/codec/codec.h"
#include "io/hdf5/filters.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/lent_filters.h"
#include "io/hdf5/lookup.h"
#include "io/hdf5/times.h"

enum { DEEPEST_TYPE = 16, MOST_MEMBERS_INLINE = 8 };

typedef struct {
    rf_lookup in;
    rf_outline *outline;
    RF_LIST(const char *) pending; /* the last comes next */
    rf_map first_names;            /* by the object's place in the file */
    rf_outline_item item;          /* being filled */
} walk;

#define TEXT(w, ...) rf_arena_printf((w)->in.arena, __VA_ARGS__)

static void check(walk *w) {
    if (rf_hdf5_failure()) rf_raise(w->in.arena, RF_ERR_IO, (rf_pos){0}, "%s", rf_hdf5_failure());
}

static const char *tuple_text(walk *w, int count, const hsize_t *lengths) {
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = lengths[i] == H5S_UNLIMITED
                   ? TEXT(w, "%s%sunlimited", text, i ? ", " : "")
                   : TEXT(w, "%s%s%llu", text, i ? ", " : "", (unsigned long long)lengths[i]);
    return TEXT(w, "(%s%s)", text, count == 1 ? "," : "");
}

static const char *type_text(walk *w, hid_t type, int depth);

/* "name: type" for a record, and the name alone for an enum. */
static const char *member_text(walk *w, hid_t type, int index, int depth) {
    char name[1024], *given = H5Tget_member_name(type, (unsigned)index);
    snprintf(name, sizeof name, "%s", given ? given : "");
    H5free_memory(given);
    if (H5Tget_class(type) == H5T_ENUM) return TEXT(w, "%s", name);
    int mark = rf_hdf5_mark();
    hid_t member = rf_hdf5_scoped(H5Tget_member_type(type, (unsigned)index));
    const char *text = TEXT(w, "%s: %s", name, type_text(w, member, depth + 1));
    rf_hdf5_release(mark);
    return text;
}

static const char *members_text(walk *w, hid_t type, int depth) {
    int count = H5Tget_nmembers(type);
    const char *text = "";
    for (int i = 0; i < RF_MIN(count, MOST_MEMBERS_INLINE); i++)
        text = TEXT(w, "%s%s%s", text, i ? ", " : "", member_text(w, type, i, depth));
    if (count <= MOST_MEMBERS_INLINE) return text;
    return TEXT(w, "%s and %d more", text, count - MOST_MEMBERS_INLINE);
}

static const char *number_text(walk *w, hid_t type, const char *kind) {
    size_t size = H5Tget_size(type);
    bool big = size > 1 && H5Tget_order(type) == H5T_ORDER_BE;
    return TEXT(w, "%s%zu%s", kind, 8 * size, big ? " big-endian" : "");
}

static const char *type_text(walk *w, hid_t type, int depth) {
    if (depth > DEEPEST_TYPE) return "...";
    rf_time_type time;
    if (rf_is_tagged_time(type, &time, NULL)) return rf_time_type_name(w->in.arena, time);
    H5T_class_t class = H5Tget_class(type);
    const char *base = class == H5T_ENUM || class == H5T_ARRAY || class == H5T_VLEN
                           ? type_text(w, rf_hdf5_scoped(H5Tget_super(type)), depth + 1)
                           : "";
    switch (class) {
    case H5T_INTEGER: return number_text(w, type, H5Tget_sign(type) == H5T_SGN_2 ? "int" : "uint");
    case H5T_FLOAT: return number_text(w, type, "float");
    case H5T_BITFIELD: return number_text(w, type, "bits");
    case H5T_TIME: return number_text(w, type, "time");
    case H5T_OPAQUE: return TEXT(w, "opaque of %zu bytes", H5Tget_size(type));
    case H5T_REFERENCE: return "reference";
    case H5T_VLEN: return TEXT(w, "sequence of %s", base);
    case H5T_COMPOUND:
        if (depth) return TEXT(w, "record {%s}", members_text(w, type, depth));
        for (int i = 0; i < H5Tget_nmembers(type); i++)
            RF_PUSH(w->in.arena, w->item.fields, member_text(w, type, i, depth));
        return TEXT(w, "record of %zu bytes", H5Tget_size(type));
    case H5T_STRING:
        return H5Tis_variable_str(type) > 0 ? "string"
                                            : TEXT(w, "string of %zu bytes", H5Tget_size(type));
    case H5T_ENUM: {
        const char *names = members_text(w, type, depth);
        return strcmp(names, "FALSE, TRUE") ? TEXT(w, "enum of %s {%s}", base, names) : "bool";
    }
    case H5T_ARRAY: {
        hsize_t lengths[H5S_MAX_RANK];
        int count = H5Tget_array_dims2(type, lengths);
        return TEXT(w, "array %s of %s", tuple_text(w, count, lengths), base);
    }
    default: return TEXT(w, "type of class %d", (int)class);
    }
}

static void add(walk *w, const char *phrase) {
    w->item.summary = TEXT(w, "%s, %s", w->item.summary, phrase);
}

static const char *filter_text(walk *w, hid_t creation, int index) {
    char name[64] = "";
    unsigned flags, level = 0;
    size_t value_count = 1;
    H5Z_filter_t id = H5Pget_filter2(creation, (unsigned)index, &flags, &value_count, &level,
                                     sizeof name, name, NULL);
    check(w);
    if (id == H5Z_FILTER_DEFLATE) return TEXT(w, "gzip %u", level);
    rf_codec_kind codec = rf_codec_of_hdf5((unsigned)id);
    if (id >= H5Z_FILTER_RESERVED && codec != RF_OPAQUE) return rf_codec_name(codec);
    bool available = rf_hdf5_has_filter(id);
    rf_hdf5_forget_failure();
    const char *text = id < H5Z_FILTER_RESERVED && *name
                           ? name
                           : TEXT(w, "filter %d%s%s", id, *name ? " " : "", name);
    return TEXT(w, "%s%s", text, available ? "" : " (not installed)");
}

static void describe_chunks(walk *w, hid_t dataset, hid_t creation) {
    hsize_t lengths[H5S_MAX_RANK];
    int count = H5Pget_chunk(creation, H5S_MAX_RANK, lengths);
    add(w, TEXT(w, "chunks %s", tuple_text(w, count, lengths)));
    const char *filters = "";
    for (int i = 0; i < H5Pget_nfilters(creation); i++)
        filters = TEXT(w, "%s%s%s", filters, i ? " + " : "", filter_text(w, creation, i));
    if (!*filters) return;
    add(w, filters);
    int64_t stored = (int64_t)(H5Dget_storage_size(dataset) & INT64_MAX);
    check(w);
    add(w, TEXT(w, "%s stored", rf_size_text(stored).text));
}

static void describe_dataset(walk *w, hid_t dataset) {
    hid_t space = rf_hdf5_scoped(H5Dget_space(dataset));
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    hsize_t lengths[H5S_MAX_RANK], most[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_dims(space, lengths, most);
    const char *type = type_text(w, rf_hdf5_scoped(H5Dget_type(dataset)), 0);
    check(w);
    bool is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
    w->item.summary = TEXT(w, "%s %s", is_null ? "empty" : tuple_text(w, ndim, lengths), type);
    if (memcmp(lengths, most, (size_t)ndim * sizeof *most) != 0)
        add(w, TEXT(w, "up to %s", tuple_text(w, ndim, most)));

    H5D_layout_t layout = H5Pget_layout(creation);
    size_t sources = 0;
    if (layout == H5D_CHUNKED) describe_chunks(w, dataset, creation);
    if (layout == H5D_COMPACT) add(w, "compact");
    if (H5Pget_external_count(creation) > 0) add(w, "stored in external files");
    if (layout == H5D_VIRTUAL && H5Pget_virtual_count(creation, &sources) >= 0)
        add(w, TEXT(w, "virtual over %zu source%s", sources, sources == 1 ? "" : "s"));
}

/* False if it is a hard link, which is the object itself. */
static bool describe_link(walk *w) {
    const char *name = w->item.name;
    H5L_info_t link = {.type = H5L_TYPE_HARD};
    if (name[1]) H5Lget_info(w->in.file, name, &link, H5P_DEFAULT);
    check(w);
    if (link.type == H5L_TYPE_HARD) return false;
    w->item.summary = "link of a user-defined kind";
    if (link.type != H5L_TYPE_SOFT && link.type != H5L_TYPE_EXTERNAL) return true;

    char *value = rf_arena_alloc(w->in.arena, link.u.val_size + 1, 1);
    const char *file = NULL, *target = value;
    H5Lget_val(w->in.file, name, value, link.u.val_size, H5P_DEFAULT);
    if (link.type == H5L_TYPE_EXTERNAL)
        H5Lunpack_elink_val(value, link.u.val_size, NULL, &file, &target);
    check(w);
    w->item.summary = TEXT(w, "link to %s%s%s", target, file ? " in " : "", file ? file : "");
    if (rf_input_object_open(w->in.file, name) < 0)
        add(w, rf_hdf5_met_unfinished() ? "being written" : "broken");
    rf_hdf5_forget_failure();
    return true;
}

static const char **first_name_of(walk *w, hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info = {0};
    H5Oget_info3(object, &info, H5O_INFO_BASIC);
    H5O_token_t place = info.token;
#else
    H5O_info_t info = {0};
    H5Oget_info2(object, &info, H5O_INFO_BASIC);
    haddr_t place = info.addr;
#endif
    check(w);
    return (const char **)rf_map_slot(w->in.arena, &w->first_names, &place, sizeof place);
}

static void queue_members(walk *w) {
    const char *group = w->item.name;
    rf_paths members = rf_lookup_names(&w->in, group, false);
    for (int i = members.count - 1; i >= 0; i--)
        RF_PUSH(w->in.arena, w->pending, TEXT(w, "%s/%s", group[1] ? group : "", members.at[i]));
}

static void describe_item(void *context) {
    walk *w = context;
    if (describe_link(w)) return;
    hid_t object = rf_hdf5_scoped(H5Oopen(w->in.file, w->item.name, H5P_DEFAULT));
    const char **first_name = first_name_of(w, object);
    if (*first_name) {
        w->item.summary = TEXT(w, "same as %s", *first_name);
        return;
    }
    *first_name = w->item.name;

    H5I_type_t kind = H5Iget_type(object);
    w->item.summary = kind == H5I_GROUP ? "group" : kind == H5I_DATASET ? "dataset" : "named type";
    if (kind == H5I_GROUP) queue_members(w);
    if (kind == H5I_DATASET) describe_dataset(w, object);
    if (kind == H5I_DATATYPE) add(w, type_text(w, object, 0));
    check(w);
    rf_paths attributes = rf_lookup_names(&w->in, w->item.name, true);
    for (int i = 0; i < attributes.count; i++)
        RF_PUSH(w->in.arena, w->item.attributes, attributes.at[i]);
}

static void walk_file(void *context) {
    walk *w = context;
    rf_arena *arena = w->in.arena;
    w->in.file = rf_hdf5_scoped(rf_input_file_open(w->in.path));
    if (w->in.file < 0)
        rf_raise(arena, RF_ERR_IO, (rf_pos){0}, "cannot open %s: %s", w->in.path,
                 rf_hdf5_failure());
    RF_PUSH(arena, w->pending, "/");
    while (w->pending.count) {
        rf_interrupt_raise(arena);
        w->item = (rf_outline_item){.name = w->pending.at[--w->pending.count],
                                    .summary = "cannot be opened"};
        int mark = rf_hdf5_mark();
        rf_error trouble = {0};
        if (rf_arena_guard(arena, describe_item, w, &trouble) != RF_OK)
            w->item.trouble = TEXT(w, "%s", trouble.text);
        rf_hdf5_release(mark);
        rf_hdf5_forget_failure();
        RF_PUSH(arena, *w->outline, w->item);
    }
}

rf_status rf_hdf5_outline(rf_arena *arena, const char *path, rf_outline *out, rf_error *err) {
    walk w = {.in = {.arena = arena, .path = path}, .outline = out};
    *out = (rf_outline){0};
    rf_hdf5_enter();
    rf_arena_guard(arena, walk_file, &w, err);
    rf_hdf5_leave();
    return err->status;
}
