#include "lang/h5py/other_formats.h"

#include "lang/h5py/creating.h"
#include "lang/h5py/files.h"
#include "lang/h5py/writing_private.h"
#include "lang/inputs/netcdf.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

#include <math.h>
#include <stdio.h>

bool rf_copies_natively(rf_context *cx, const rf_file_object *input, const rf_file_object *output) {
    return input->entry.format == RF_FORMAT_HDF5 &&
           rf_traits_at(cx, output)->format == RF_FORMAT_HDF5;
}

void rf_warn_of_loss(rf_context *cx, const char *fmt, ...) {
    char text[1024];
    va_list args;
    va_start(args, fmt);
    vsnprintf(text, sizeof text, fmt, args);
    va_end(args);
    rf_text_part part = {.literal = rf_arena_copy(cx->arena, text, strlen(text))};
    rf_pending message = {.kind = RF_VALUE_TEXT,
                          .parts = rf_arena_copy(cx->arena, &part, sizeof part),
                          .count = 1,
                          .at = cx->g->at};
    RF_PUSH(cx->arena, cx->g->effects.assertions,
            (rf_assertion){.holds = rf_bool(cx, false), .message = message, .only_warns = true});
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

static rf_file_object in_first_file(rf_context *cx, const rf_file_object *input) {
    rf_file_object first = *input;
    first.input = rf_first_file(cx, input);
    return first;
}

/* The name of each, or "". NULL if none has one. Those that were made up count only if asked for.
 */
static rf_value *dimensions_of(rf_context *cx, const rf_file_object *input, bool with_made_up) {
    const char *const *paths;
    int count = 0;
    if (cx->host->scales) RF_ASK(cx, cx->g->at, scales, input->input, input->name, &paths, &count);
    rf_value *names = RF_NEW(cx->arena, rf_value, count);
    bool has_any = false;
    for (int axis = 0; axis < count; axis++) {
        const char *slash = strrchr(paths[axis], '/');
        bool counts = slash && (with_made_up || !starts_with(slash + 1, RF_UNNAMED_DIMENSION));
        names[axis] = (rf_value){RF_VALUE_TEXT, .text = counts ? slash + 1 : ""};
        has_any |= counts;
    }
    return has_any ? names : NULL;
}

/* Storage. */

const rf_type *rf_plain_type(rf_context *cx, const rf_type *type) {
    if (!type) return NULL;
    rf_member *members = type->members ? RF_NEW(cx->arena, rf_member, type->member_count) : NULL;
    for (int i = 0; members && i < type->member_count; i++)
        members[i] = (rf_member){type->members[i].name, rf_plain_type(cx, type->members[i].type)};
    rf_type *plain = rf_arena_copy(cx->arena, type, sizeof *type);
    plain->members = members;
    plain->is_bit_field = false;
    plain->stored = NULL;
    plain->stored_size = 0;
    return plain;
}

const rf_type *rf_type_for_hdf5(rf_context *cx, const rf_type *type) {
    return type && type->kind == RF_TYPE_STRING && type->is_text ? rf_type_of_strings(cx, 0) : type;
}

static bool is_deflate(const rf_filter *filter) {
    return (filter->codec == RF_GZIP || filter->codec == RF_GZIP_FILE) && filter->level >= 0 &&
           filter->level <= 9;
}

/* Every reader of HDF5 has gzip, and the others need plugins. */
static void translate_for_hdf5(const rf_filter *filter, rf_storage *storage) {
    if (!storage->sets_shuffle && (filter->codec == RF_SHUFFLE || filter->blosc_shuffle))
        storage->shuffle = true;
    if (filter->codec == RF_SHUFFLE) return;
    storage->compression = RF_GZIP;
    storage->has_level = is_deflate(filter);
    storage->level = filter->level;
    storage->checksum |= !storage->sets_checksum;
}

/* Only Blosc's shuffle is kept, since not all readers have another. */
static void translate_for_zarr(const rf_filter *filter, rf_format from, rf_storage *storage) {
    if (filter->codec == RF_SHUFFLE || (storage->shuffle && filter->codec != RF_BLOSC)) return;
    bool is_kept = filter->codec == RF_ZSTD || filter->codec == RF_BLOSC;
    storage->compression = is_deflate(filter) ? RF_GZIP : is_kept ? filter->codec : RF_ZSTD;
    storage->is_zlib = filter->codec == RF_GZIP && from == RF_FORMAT_ZARR;
    storage->has_level = is_kept || is_deflate(filter);
    storage->level = filter->level;
    storage->blosc = *filter;
}

static bool is_checksum(rf_codec_kind codec) {
    return codec == RF_FLETCHER32 || codec == RF_CRC32C || codec == RF_CRC32 || codec == RF_ADLER32;
}

static void translate_filters(const rf_filters *filters, rf_format from, const rf_output_traits *to,
                              rf_storage *storage) {
    for (const rf_filter *filter = filters->at; filter < filters->at + filters->count; filter++) {
        if (is_checksum(filter->codec))
            storage->checksum |= !storage->sets_checksum && to->options & RF_TAKES_CHECKSUM;
        else if (!storage->sets_compression && to->format == RF_FORMAT_HDF5)
            translate_for_hdf5(filter, storage);
        else if (!storage->sets_compression)
            translate_for_zarr(filter, from, storage);
    }
}

/* xarray takes the fill value of Zarr 2 for the mark of missing values. So it is kept if it was
 * that or is missing anyway. Otherwise it is dropped, unless xarray will not open the copy, or it
 * was chosen for a dataset that follows no such conventions. */
static bool suits_zarr_2(rf_context *cx, const rf_dataset_copy *copy,
                         const rf_input_storage *like) {
    const rf_file_object *input = copy->input;
    rf_file_object first = in_first_file(cx, input);
    rf_scalar fill = rf_scalar_at(input->entry.type->dtype, like->fill, 0);
    if (rf_has_attribute(cx, first.input, first.name, "_FillValue")) {
        rf_value marker;
        RF_ASK(cx, cx->g->at, attribute, first.input, first.name, "_FillValue", &marker);
        return marker.kind == RF_VALUE_ARRAY && rf_array_size(&marker.array) == 1 &&
               rf_scalar_cast(rf_scalar_at(marker.array.dtype, marker.array.data, 0), fill.dtype)
                       .bits == fill.bits;
    }
    if (input->entry.type->kind == RF_TYPE_TIME ? fill.i64 == RF_NAT
                                                : isnan(rf_scalar_cast(fill, RF_F64).f64))
        return true;
    if (!input->entry.ndim) return false;
    if (input->entry.format != RF_FORMAT_ZARR) return fill.bits && !*rf_netcdf_files(cx, &first);
    return (fill.bits || copy->is_whole) && !dimensions_of(cx, input, true);
}

const rf_input_storage *rf_translate_storage(rf_context *cx, const rf_dataset_copy *copy,
                                             const rf_file_object *output, rf_storage *storage) {
    const rf_file_object *input = copy->input;
    const rf_output_traits *traits = rf_traits_at(cx, output);
    if (traits->holds != RF_HOLDS_TREE || !cx->host->storage) return NULL;
    rf_entry entry = input->entry;
    entry.type = rf_plain_type(cx, entry.type);
    const rf_input_storage *found;
    RF_ASK(cx, input->at, storage, &entry, input->name, &found);
    rf_input_storage *like =
        rf_arena_copy(cx->arena, found, sizeof *found + (size_t)found->fill_bytes);
    bool declines_chunks = storage->sets_chunks && !storage->chunked;
    if (!declines_chunks) translate_filters(&like->filters, entry.format, traits, storage);
    storage->sets_compression |= entry.format == traits->format; /* even if it has none */
    like->filters.count = 0;
    like->is_rounded = false;
    if (entry.type->kind != RF_TYPE_NUMBER && entry.type->kind != RF_TYPE_TIME)
        like->fill_bytes = 0;
    if (traits->format == RF_FORMAT_ZARR && traits->version == 2 && like->fill_bytes &&
        !storage->has_fill && !suits_zarr_2(cx, copy, like))
        like->fill_bytes = 0;
    return like;
}

/* Attributes. */

/* Whether it says how an HDF5 file was made or is tied together. */
static bool is_bookkeeping(rf_context *cx, const rf_file_object *origin, const char *name) {
    static const char *const names[] = {"DIMENSION_LIST", "REFERENCE_LIST", "DIMENSION_LABELS",
                                        "_Netcdf4Dimid",  "_NCProperties",  "_Netcdf4Coordinates",
                                        "_nc3_strict"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(name, names[i])) return true;
    if (!strcmp(name, "CLASS") || !strcmp(name, "NAME"))
        return !strcmp(rf_text_attribute(cx, origin->input, origin->name, "CLASS"),
                       "DIMENSION_SCALE");
    return starts_with(name, "riffle_") && strcmp(name, RF_TIME_TYPE_ATTRIBUTE) != 0;
}

/* netCDF has no single values, and its readers take a list of one for that. */
static bool is_list_of_one(const rf_value *value) {
    return value->kind == RF_VALUE_ARRAY ? value->array.ndim == 1 && value->array.dim[0] == 1
                                         : value->kind == RF_VALUE_LIST && value->count == 1;
}

void rf_copy_attributes(rf_context *cx, const rf_file_object *output) {
    if (rf_traits_at(cx, output)->holds == RF_HOLDS_ARRAY) return;
    rf_file_object origin = in_first_file(cx, output->origin);
    rf_names names = rf_names_in(cx, &origin, true);
    for (int i = 0; i < names.count; i++) {
        const char *name = names.at[i];
        if (is_bookkeeping(cx, &origin, name) ||
            *rf_output_slot(cx, output->output, output->name, name))
            continue;
        rf_value *value = RF_NEW(cx->arena, rf_value, 1);
        rf_error failure = {0};
        if (cx->host->attribute(cx->host->context, origin.input, origin.name, name, value,
                                &failure) != RF_OK) {
            if (failure.cause != RF_CAUSE_UNSUPPORTED) rf_reraise(cx->arena, &failure, cx->g->at);
            rf_warn_of_loss(cx, "%s loses an attribute: %s", output->name, failure.text);
            continue;
        }
        if (origin.entry.format == RF_FORMAT_HDF5 && is_list_of_one(value) &&
            *rf_netcdf_files(cx, &origin)) {
            if (value->kind == RF_VALUE_LIST) *value = value->items[0];
            value->array.ndim = 0;
        }
        rf_output_attribute attribute = {
            output->output, output->name, name, {.at = cx->g->at, .constant = value}};
        RF_PUSH(cx->arena, cx->g->effects.attributes, attribute);
    }
}

bool rf_has_no_values(const rf_entry *entry) {
    return entry->obstacle && !strcmp(entry->obstacle, RF_HAS_NO_VALUES);
}

bool rf_is_left_behind(rf_context *cx, const rf_file_object *member) {
    const rf_entry *entry = &member->entry;
    bool is_void =
        rf_has_no_values(entry) &&
        strcmp(rf_text_attribute(cx, rf_first_file(cx, member), member->name, "encoding-type"),
               "null") != 0;
    if (rf_is_broken_link(entry) || is_void)
        rf_warn_of_loss(cx, "%s in %s is not copied: it %s", member->name, entry->file,
                        entry->obstacle);
    if (entry->kind != RF_ENTRY_DATASET || is_void) return entry->kind != RF_ENTRY_GROUP;
    return entry->format == RF_FORMAT_HDF5 && entry->ndim == 1 &&
           starts_with(rf_text_attribute(cx, rf_first_file(cx, member), member->name, "NAME"),
                       RF_DIMENSION_ONLY);
}

/* Dimensions. */

static void add_dimensions(rf_context *cx, const rf_file_object *output, const rf_value *names,
                           int ndim, rf_output_object_kind kind) {
    rf_value list = {RF_VALUE_LIST, .items = names, .count = ndim};
    rf_pending text = {.at = cx->g->at, .constant = rf_arena_copy(cx->arena, &list, sizeof list)};
    rf_add_output_object(cx, output, (rf_output_object){.kind = kind, .text = text});
}

void rf_copy_dimensions(rf_context *cx, const rf_file_object *output, int ndim, bool is_whole) {
    const rf_file_object *origin = output->origin;
    const rf_output_traits *traits = rf_traits_at(cx, output);
    if (traits->holds != RF_HOLDS_TREE || !ndim || ndim != origin->entry.ndim) return;
    bool stays_alike = is_whole && origin->entry.format == traits->format;
    rf_value *names = dimensions_of(cx, origin, stays_alike);
    if (!names && !stays_alike) return;
    if (!names) names = RF_NEW(cx->arena, rf_value, ndim);
    for (int axis = 0; stays_alike && axis < ndim; axis++)
        if (!names[axis].text || !*names[axis].text) names[axis] = (rf_value){.text = ""};
    add_dimensions(cx, output, names, ndim,
                   is_whole ? RF_MAKE_DIMENSIONS : RF_MAKE_LIKELY_DIMENSIONS);
}

void rf_name_dimensions(rf_context *cx, const rf_file_object *output, rf_object *names, int ndim) {
    rf_check_is_tree(cx, output, "names of dimensions");
    if (!rf_is_sequence(names)) names = rf_new_sequence(cx, RF_OBJECT_TUPLE, &names, 1);
    if (names->count != ndim)
        RF_REFUSE(cx, "dimension_names must have a name for each of the %d axes, but has %d", ndim,
                  names->count);
    rf_value *texts = RF_NEW(cx->arena, rf_value, ndim);
    for (int axis = 0; axis < ndim; axis++) {
        rf_object *name = names->items[axis];
        const char *text =
            name->kind == RF_OBJECT_NONE ? "" : rf_to_name(cx, name, "a dimension's name");
        if (strchr(text, '/') || !strcmp(text, "."))
            RF_REFUSE(cx, "a dimension cannot be called \"%s\"; choose another name", text);
        texts[axis] = (rf_value){*text ? RF_VALUE_TEXT : RF_VALUE_NONE, .text = text};
    }
    add_dimensions(cx, output, texts, ndim, RF_MAKE_DIMENSIONS);
}
