#include "io/hdf5/times.h"

#include "io/inputs/written_times.h"

#include <stdio.h>

static const char prefix[] = "NUMPY:";

static char own_order(void) { return H5Tget_order(H5T_NATIVE_INT) == H5T_ORDER_LE ? '<' : '>'; }

bool rf_is_tagged_time(hid_t type, rf_time_type *time, bool *is_swapped) {
    if (H5Tget_class(type) != H5T_OPAQUE || H5Tget_size(type) != sizeof(int64_t)) return false;
    char *tag = H5Tget_tag(type);
    const char *order = tag && !strncmp(tag, prefix, strlen(prefix)) ? tag + strlen(prefix) : "";
    rf_time_type named;
    bool is_time = (*order == '<' || *order == '>') && rf_time_type_named(order + 1, &named) &&
                   !named.calendar;
    if (is_time && time) *time = named;
    if (is_time && is_swapped) *is_swapped = *order != own_order();
    H5free_memory(tag);
    return is_time;
}

hid_t rf_type_of_time(rf_time_type time) {
    char tag[48];
    const char *open = time.unit ? "[" : "", *close = time.unit ? "]" : "";
    snprintf(tag, sizeof tag, "%s%c%c8%s%.0d%s%s", prefix, own_order(),
             time.is_duration ? 'm' : 'M', open, time.count > 1 ? time.count : 0,
             rf_unit_name(time.unit), close);
    hid_t type = rf_hdf5_scoped(H5Tcreate(H5T_OPAQUE, sizeof(int64_t)));
    H5Tset_tag(type, tag);
    return type;
}

typedef struct {
    rf_arena *arena;
    hid_t id;
} open_dataset;

/* netCDF's tools rewrite strings of varying length as fixed. */
static const char *text_attribute(void *context, const char *name) {
    rf_arena *arena = ((const open_dataset *)context)->arena;
    hid_t dataset = ((const open_dataset *)context)->id;
    if (H5Aexists(dataset, name) <= 0) return NULL;
    hid_t id = rf_hdf5_scoped(H5Aopen(dataset, name, H5P_DEFAULT));
    hid_t type = rf_hdf5_scoped(H5Aget_type(id));
    if (H5Tget_class(type) != H5T_STRING ||
        H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(id))) != 1)
        return "";
    if (H5Tis_variable_str(type) <= 0) {
        char *fixed = RF_NEW(arena, char, H5Tget_size(type) + 1);
        return H5Aread(id, type, fixed) < 0 ? "" : fixed;
    }
    char *text = NULL;
    if (H5Aread(id, type, &text) < 0 || !text) return "";
    const char *copy = rf_arena_copy(arena, text, strlen(text));
    H5free_memory(text);
    return copy;
}

void rf_find_written_times(rf_arena *arena, hid_t dataset, rf_entry *entry) {
    if (!entry->type) return;
    int mark = rf_hdf5_mark();
    entry->type = rf_type_of_written_times(arena, entry->type, text_attribute,
                                           &(open_dataset){arena, dataset});
    rf_hdf5_release(mark);
}
