#include "lang/h5py/kept_attributes.h"

#include "lang/h5py/creating.h"
#include "lang/h5py/files.h"
#include "lang/h5py/other_formats.h"
#include "lang/inputs/mixing.h"
#include "lang/inputs/netcdf.h"
#include "lang/object/composite.h"

static void check_copy(rf_context *cx, const rf_file_object *dataset) {
    for (int leaf = 0; leaf < rf_leaf_count(dataset->entry.type); leaf++) {
        rf_input_leaf source = {dataset, leaf};
        if (!rf_files_alike(cx, source)) rf_check_copy_alike(cx, rf_meanings_of(cx, source, false));
    }
}

static bool holds_stored_numbers(rf_attribute which) {
    return (which >= RF_CF_FILL && which <= RF_CF_VALID_MAX) || which == RF_CF_FLAG_VALUES ||
           which == RF_CF_FLAG_MASKS;
}

/* Concatenation may have widened the numbers, and netCDF wants these attributes in their dtype. */
static const rf_value *widened(rf_context *cx, const rf_meaning *from, rf_attribute which,
                               rf_dtype dtype) {
    const rf_value *value = from->values[which];
    rf_dtype stored = from->type->dtype;
    if (stored == dtype || value->kind != RF_VALUE_ARRAY || !holds_stored_numbers(which))
        return value;
    bool is_rounded = rf_dtype_is_float(stored) && rf_aspect_of(which) == RF_MISSING_VALUES;
    if (value->array.dtype != stored && !is_rounded) return value;
    size_t size = (size_t)rf_dtype_size(dtype), count = (size_t)rf_array_size(&value->array);
    char *data = rf_arena_alloc(cx->arena, count, size);
    for (size_t i = 0; i < count; i++) {
        rf_scalar number = rf_scalar_at(value->array.dtype, value->array.data, (int64_t)i);
        number = rf_scalar_cast(rf_scalar_cast(number, stored), dtype);
        memcpy(data + i * size, &number.bits, size);
    }
    rf_value *wide = rf_arena_copy(cx->arena, value, sizeof *value);
    wide->array.dtype = dtype;
    wide->array.data = data;
    return wide;
}

void rf_set_constant_attribute(rf_context *cx, rf_file_object *output, const char *name,
                               const rf_value *value) {
    if (value->kind != RF_VALUE_TEXT && value->kind != RF_VALUE_ARRAY) return;
    if (rf_traits_at(cx, output)->holds != RF_HOLDS_TREE) return;
    *rf_output_slot(cx, output->output, output->name, name) = rf_from_value(cx, value);
    RF_PUSH(cx->arena, output->attributes, name);
    rf_output_attribute attribute = {
        output->output, output->name, name, {.at = cx->g->at, .constant = value}};
    RF_PUSH(cx->arena, cx->g->effects.attributes, attribute);
}

static rf_meanings with_rows(rf_context *cx, rf_meanings all) {
    rf_meanings some = {0};
    for (int i = 0; i < all.count; i++)
        if (all.at[i]->rows) RF_PUSH(cx->arena, some, all.at[i]);
    return some.count ? some : all;
}

/* The first that does not have the first one's value, or NULL. */
static const rf_meaning *dissenter(rf_meanings parts, rf_attribute which) {
    for (int i = 1; i < parts.count; i++)
        if (!rf_values_equal(parts.at[0]->values[which], parts.at[i]->values[which]))
            return parts.at[i];
    return NULL;
}

/* Without these, values that were missing are read as any others. */
static void warn_of_loss(rf_context *cx, const rf_file_object *output, rf_attribute which,
                         const rf_meaning *a, const rf_meaning *b) {
    if (rf_aspect_of(which) != RF_MISSING_VALUES && rf_aspect_of(which) != RF_VALID_RANGE) return;
    rf_warn_of_loss(cx,
                    "%s is written without a %s, since that of %s; to have NaN for what is "
                    "missing, join unpack(d) of each part",
                    output->name, rf_attribute_name(which), rf_between(cx, a, b, "differs"));
}

static void keep_agreed(rf_context *cx, rf_file_object *output, rf_meanings parts, rf_dtype dtype) {
    rf_agreement agreement[RF_CODING];
    for (rf_aspect aspect = 0; aspect < RF_CODING; aspect++)
        agreement[aspect] = rf_find_difference(cx, parts, aspect, true).agreement;
    /* Units are those of the unpacked values. */
    if (agreement[RF_SCALING] == RF_NUMBERS_DIFFER) agreement[RF_UNITS] = RF_NUMBERS_DIFFER;
    const rf_meaning *first = parts.at[0];
    for (rf_attribute k = 0; k < RF_PANDAS_DTYPE; k++) {
        rf_agreement level = agreement[rf_aspect_of(k)];
        const rf_meaning *other = level == RF_AGREE ? NULL : dissenter(parts, k);
        if (other && !strcmp(first->name, other->name))
            warn_of_loss(cx, output, k, first, other);
        else if (!other && level != RF_NUMBERS_DIFFER)
            rf_set_constant_attribute(cx, output, rf_attribute_name(k),
                                      widened(cx, first, k, dtype));
    }
}

/* netCDF's default fill value is missing only in a netCDF file. A copy of a whole one is one. */
static void mark_format(rf_context *cx, const rf_file_object *output,
                        const rf_file_object *source) {
    static const int64_t one = 1;
    static const rf_value mark = {.kind = RF_VALUE_ARRAY, .array = {.dtype = RF_I64, .data = &one}};
    const rf_object *root = *rf_output_slot(cx, output->output, "/", NULL);
    const rf_file_object *origin = root->place->origin;
    if (origin && origin->input == source->input && !origin->name[1] &&
        rf_copies_natively(cx, origin, output) &&
        !rf_has_attribute(cx, origin->input, "/", RF_NETCDF_MARK))
        return;
    if (!*rf_output_slot(cx, output->output, "/", RF_NETCDF_MARK) &&
        rf_may_hold_default_fill(cx, source))
        rf_set_constant_attribute(cx, root->place, RF_NETCDF_MARK, &mark);
}

void rf_keep_attributes(rf_context *cx, rf_file_object *output, rf_object *value) {
    const rf_provenance *provenance = value->provenance;
    if (!provenance) return;
    rf_input_leaves sources = provenance->sources;
    if (provenance->dataset) {
        check_copy(cx, provenance->dataset);
        mark_format(cx, output, provenance->dataset);
    } else if (rf_are_datasets(sources)) {
        keep_agreed(cx, output, with_rows(cx, rf_meanings_of_all(cx, sources, false)),
                    value->node->dtype);
        for (int i = 0; i < sources.count; i++) mark_format(cx, output, sources.at[i].dataset);
    }
}

rf_object *rf_member_to_copy(rf_context *cx, rf_object *member) {
    const rf_file_object *place = member->place;
    int files = rf_files_of(cx, place).count;
    if (files == 1 || !place->entry.type || !rf_is_categories(cx, place)) return member;
    const uint64_t *digests = rf_digests(cx, place->input, place->name, NULL);
    uint64_t shared = RF_NO_OBJECT;
    for (int file = 0; file < files; file++) {
        if (shared == RF_NO_OBJECT) shared = digests[file];
        if (digests[file] != RF_NO_OBJECT && digests[file] != shared) return member;
    }
    return rf_input_member(cx, &(rf_file_object){.input = rf_first_file(cx, place)}, place->name);
}
