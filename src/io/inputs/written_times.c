#include "io/inputs/written_times.h"

static bool is_text(const char *found, const char *text) { return found && !strcmp(found, text); }

/* Whoever has changed the other attributes has made the numbers stand for something else. */
static bool is_as_written(rf_arena *arena, rf_time_type time, rf_text_attribute *attribute,
                          void *dataset) {
    return is_text(attribute(dataset, "units"), rf_cf_units(arena, time)) &&
           (time.is_duration ||
            is_text(attribute(dataset, "calendar"), rf_calendar_usual_name(time.calendar))) &&
           !attribute(dataset, "scale_factor") && !attribute(dataset, "add_offset");
}

const rf_type *rf_type_of_written_times(rf_arena *arena, const rf_type *stored,
                                        rf_text_attribute *attribute, void *dataset) {
    if (stored->kind != RF_TYPE_NUMBER || rf_dtype_size(stored->dtype) != sizeof(int64_t))
        return stored;
    const char *name = attribute(dataset, RF_TIME_TYPE_ATTRIBUTE);
    rf_time_type time, ticks;
    if (!name || !rf_time_type_named(name, &time) || !rf_cf_ticks(time, &ticks) ||
        stored->dtype != (time.calendar ? RF_F64 : RF_I64) ||
        !is_as_written(arena, time, attribute, dataset))
        return stored;
    rf_type *times = rf_arena_copy(arena, stored, sizeof *stored);
    times->kind = RF_TYPE_TIME;
    times->time = time;
    times->has_cf_units = true;
    return times;
}
