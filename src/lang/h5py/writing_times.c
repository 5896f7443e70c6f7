#include "lang/h5py/writing_times.h"

#include "lang/h5py/creating.h"
#include "lang/h5py/kept_attributes.h"
#include "lang/object/times.h"

static void set_text(rf_context *cx, rf_file_object *place, const char *name, const char *text) {
    rf_value value = {RF_VALUE_TEXT, .text = text};
    rf_set_constant_attribute(cx, place, name, rf_arena_copy(cx->arena, &value, sizeof value));
}

static void describe(rf_context *cx, rf_file_object *place, rf_time_type type) {
    static const int64_t nat = RF_NAT;
    static const rf_value fill = {RF_VALUE_ARRAY, .array = {.dtype = RF_I64, .data = &nat}};
    set_text(cx, place, "units", rf_cf_units(cx->arena, type));
    if (type.is_duration) { /* xarray's mark of a duration, in a unit that it has */
        rf_time_type usual = rf_timedelta_in(RF_MAX(type.unit, RF_SECONDS));
        set_text(cx, place, "dtype", rf_time_type_name(cx->arena, usual));
    } else {
        set_text(cx, place, "calendar", rf_calendar_usual_name(type.calendar));
    }
    if (!type.calendar) rf_set_constant_attribute(cx, place, "_FillValue", &fill);
    set_text(cx, place, RF_TIME_TYPE_ATTRIBUTE, rf_time_type_name(cx->arena, type));
}

void rf_store_times(rf_context *cx, rf_file_object *place, const rf_object *times,
                    rf_output_dataset *output) {
    const rf_type *type = times->composite->type;
    rf_times x = {rf_leaf_node(cx, times->composite, 0), type->time};
    bool is_copy = times->provenance && times->provenance->dataset;
    rf_time_type stored;
    const rf_type *old = is_copy ? times->provenance->dataset->entry.type : NULL;
    const rf_output_traits *traits = rf_traits_at(cx, place);
    bool is_tree = traits->holds == RF_HOLDS_TREE;
    if (x.type.calendar && !is_tree)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s cannot say which calendar times are in; convert them with "
                     "astype(\"datetime64[us]\")",
                     traits->name);
    /* A copy of CF's numbers comes with their attributes. */
    bool had_units = old && old->has_cf_units && is_tree;
    bool keeps_ticks = traits->has_times ? !x.type.calendar && !had_units
                                         : old && old->stored && !old->has_cf_units;
    if (keeps_ticks || !rf_cf_ticks(x.type, &stored)) {
        output->node = traits->has_times ? rf_graph_canonical(cx->g, x.ticks) : x.ticks;
        output->type = old && !traits->has_times ? old : rf_type_of_times(cx, x.type);
        return;
    }
    output->node = rf_graph_canonical(cx->g, rf_convert_ticks(cx, x, stored));
    describe(cx, place, x.type);
}

void rf_store_times_as(rf_context *cx, const rf_object *times, const rf_type *type,
                       rf_output_dataset *output) {
    rf_times x = {rf_leaf_node(cx, times->composite, 0), type->time};
    rf_time_type stored;
    output->type = type;
    if (type->has_cf_units && rf_cf_ticks(x.type, &stored)) {
        rf_type *numbers = rf_arena_copy(cx->arena, type, sizeof *type);
        numbers->kind = RF_TYPE_NUMBER;
        output->type = numbers;
        x.ticks = rf_convert_ticks(cx, x, stored);
    }
    output->node = rf_graph_canonical(cx->g, x.ticks);
}
