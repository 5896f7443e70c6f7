#include "io/hdf5/times.h"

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

/* "" unless it is one string. netCDF's tools rewrite those of varying length as fixed. */
static const char *text_attribute(rf_arena *arena, hid_t dataset, const char *name) {
    if (H5Aexists(dataset, name) <= 0) return "";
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

/* Whoever has changed the other attributes has made the numbers stand for something else. */
static bool is_as_written(rf_arena *arena, hid_t dataset, rf_time_type time) {
    const char *calendar = text_attribute(arena, dataset, "calendar");
    return !strcmp(text_attribute(arena, dataset, "units"), rf_cf_units(arena, time)) &&
           (time.is_duration || !strcmp(calendar, rf_calendar_usual_name(time.calendar))) &&
           H5Aexists(dataset, "scale_factor") <= 0 && H5Aexists(dataset, "add_offset") <= 0;
}

void rf_find_written_times(rf_arena *arena, hid_t dataset, rf_entry *entry) {
    const rf_type *type = entry->type;
    if (!type || type->kind != RF_TYPE_NUMBER || rf_dtype_size(type->dtype) != sizeof(int64_t))
        return;
    int mark = rf_hdf5_mark();
    rf_time_type time, stored;
    if (rf_time_type_named(text_attribute(arena, dataset, RF_TIME_TYPE_ATTRIBUTE), &time) &&
        rf_cf_ticks(time, &stored) && type->dtype == (time.calendar ? RF_F64 : RF_I64) &&
        is_as_written(arena, dataset, time)) {
        rf_type *times = rf_arena_copy(arena, type, sizeof *type);
        times->kind = RF_TYPE_TIME;
        times->time = time;
        times->has_cf_units = true;
        entry->type = times;
    }
    rf_hdf5_release(mark);
}
