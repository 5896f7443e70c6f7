/* The JSON that describes a group or an array. */
#include "io/zarr/write/nodes.h"

#include <blosc.h>
#include <endian.h>

void rf_zarr_add_lengths(rf_arena *arena, json_object *parent, const char *key, int ndim,
                         const int64_t *lengths) {
    json_object *list = rf_json_add_array(arena, parent, key);
    for (int axis = 0; axis < ndim; axis++) rf_json_add_integer(arena, list, NULL, lengths[axis]);
}

static void add_null(rf_arena *arena, json_object *parent, const char *key) {
    rf_json_add_value(arena, parent, key, &(rf_value){0});
}

void rf_zarr_add_dimensions(rf_arena *arena, json_object *parent, const char *key,
                            const rf_zarr_new_node *node) {
    json_object *list = rf_json_add_array(arena, parent, key);
    for (int axis = 0; axis < node->ndim; axis++) {
        const char *name = node->dimensions[axis];
        rf_json_add_value(arena, list, NULL,
                          &(rf_value){name ? RF_VALUE_TEXT : RF_VALUE_NONE, .text = name});
    }
}

static bool names_any_dimension(const rf_zarr_new_node *node) {
    for (int axis = 0; axis < node->ndim; axis++)
        if (node->dimensions[axis]) return true;
    return false;
}

static void add_settings(rf_arena *arena, json_object *settings, const rf_filter *filter,
                         int version) {
    static const char *const shuffles[] = {"noshuffle", "shuffle", "bitshuffle"};
    const char *compressor;
    if (filter->codec == RF_SHUFFLE)
        rf_json_add_integer(arena, settings, "elementsize", filter->element_bytes);
    else if (filter->codec != RF_BLOSC && filter->codec != RF_LZ4_SIZED)
        rf_json_add_integer(arena, settings, "level", filter->level);
    if (filter->codec == RF_ZSTD && version > 2) /* tensorstore refuses the word in Zarr 2 */
        rf_json_add_value(arena, settings, "checksum",
                          &(rf_value){RF_VALUE_ARRAY,
                                      .array = {.dtype = RF_BOOL, .data = &filter->has_checksum}});
    if (filter->codec != RF_BLOSC) return;
    blosc_compcode_to_compname(filter->blosc_compressor, &compressor);
    rf_json_add_text(arena, settings, "cname", compressor);
    rf_json_add_integer(arena, settings, "clevel", filter->level);
    rf_json_add_integer(arena, settings, "blocksize", 0);
    if (version == 2) {
        rf_json_add_integer(arena, settings, "shuffle", filter->blosc_shuffle);
    } else {
        rf_json_add_text(arena, settings, "shuffle", shuffles[filter->blosc_shuffle]);
        rf_json_add_integer(arena, settings, "typesize", filter->element_bytes);
    }
}

static bool is_fortran(const rf_zarr_layout *layout) { return layout->ndim && layout->order[0]; }

static const char *strings_codec(const rf_output_form *form) {
    return rf_zarr_array_of(form)->holds_bytes ? "vlen-bytes" : "vlen-utf8";
}

/* Zarr 3. */

static json_object *add_codec(rf_arena *arena, json_object *codecs, const char *name) {
    return rf_zarr_add_named(arena, codecs, NULL, name);
}

static void add_checksum(rf_arena *arena, json_object *codecs) {
    rf_json_add_text(arena, rf_json_add_object(arena, codecs, NULL), "name", "crc32c");
}

static void add_chunk_codecs(rf_arena *arena, json_object *codecs, const rf_output_form *form) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    if (is_fortran(layout)) {
        json_object *order =
            rf_json_add_array(arena, add_codec(arena, codecs, "transpose"), "order");
        for (int i = 0; i < layout->ndim; i++)
            rf_json_add_integer(arena, order, NULL, layout->order[i]);
    }
    if (layout->has_varying_strings)
        add_codec(arena, codecs, strings_codec(form));
    else
        rf_json_add_text(arena, add_codec(arena, codecs, "bytes"), "endian",
                         BYTE_ORDER == LITTLE_ENDIAN ? "little" : "big");
    for (int i = 0; i < layout->filters.count; i++) {
        const rf_filter *filter = &layout->filters.at[i];
        if (filter->codec == RF_CRC32C)
            add_checksum(arena, codecs);
        else
            add_settings(arena, add_codec(arena, codecs, rf_zarr_codec_name(filter->codec, 3)),
                         filter, 3);
    }
}

static void add_sharding(rf_arena *arena, json_object *codecs, const rf_output_form *form) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    json_object *settings = add_codec(arena, codecs, "sharding_indexed");
    rf_zarr_add_lengths(arena, settings, "chunk_shape", layout->ndim, layout->chunk);
    add_chunk_codecs(arena, rf_json_add_array(arena, settings, "codecs"), form);
    json_object *of_index = rf_json_add_array(arena, settings, "index_codecs");
    rf_json_add_text(arena, add_codec(arena, of_index, "bytes"), "endian", "little");
    add_checksum(arena, of_index);
    rf_json_add_text(arena, settings, "index_location", "end");
}

static void describe_array3(rf_arena *arena, json_object *document, const rf_zarr_new_node *node) {
    const rf_output_form *form = node->form;
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    rf_zarr_add_lengths(arena, document, "shape", layout->ndim, layout->dim);
    rf_zarr_add_data_type(arena, document, "data_type", form, 3);
    rf_zarr_add_lengths(arena, rf_zarr_add_named(arena, document, "chunk_grid", "regular"),
                        "chunk_shape", layout->ndim, layout->shard);
    rf_json_add_text(arena, rf_zarr_add_named(arena, document, "chunk_key_encoding", "default"),
                     "separator", "/");
    rf_zarr_add_fill(arena, document, "fill_value", form, form->fill, 3);
    json_object *codecs = rf_json_add_array(arena, document, "codecs");
    (layout->is_sharded ? add_sharding : add_chunk_codecs)(arena, codecs, form);
    if (names_any_dimension(node)) rf_zarr_add_dimensions(arena, document, "dimension_names", node);
}

static bool is_marker(const rf_zarr_new_node *node, const rf_content_attribute *attribute) {
    return node->form && !strcmp(attribute->name, RF_ZARR_MARKER);
}

void rf_zarr_document3(rf_arena *arena, json_object *document, const void *context) {
    const rf_zarr_new_node *node = context;
    rf_json_add_integer(arena, document, "zarr_format", 3);
    rf_json_add_text(arena, document, "node_type", node->form ? "array" : "group");
    if (node->form) describe_array3(arena, document, node);
    json_object *attributes = rf_json_add_object(arena, document, "attributes");
    for (int i = 0; i < node->attributes.count; i++) {
        const rf_content_attribute *attribute = node->attributes.at[i];
        if (is_marker(node, attribute))
            rf_zarr_add_marker(arena, attributes, node->form, &attribute->value);
        else
            rf_json_add_value(arena, attributes, attribute->name, &attribute->value);
    }
}

/* Zarr 2. */

static bool has_fill(const rf_output_form *form) { return rf_zarr_array_of(form)->has_fill; }

/* Whether the fill value stands for the attribute _FillValue, as it does for xarray. It cannot if
 * chunks were left out for holding another one. */
static bool marks_by_fill(const rf_zarr_new_node *node, rf_scalar *marker) {
    const rf_value *last = NULL;
    for (int i = 0; i < node->attributes.count; i++)
        if (is_marker(node, node->attributes.at[i])) last = &node->attributes.at[i]->value;
    const rf_output_form *form = node->form;
    return last && rf_zarr_marker_as_element(form, last, marker) &&
           (!has_fill(form) || !memcmp(form->fill, &marker->bits, (size_t)form->element.bytes));
}

static json_object *add_numcodec(rf_arena *arena, json_object *parent, const char *key,
                                 const char *name) {
    json_object *codec = rf_json_add_object(arena, parent, key);
    rf_json_add_text(arena, codec, "id", name);
    return codec;
}

static void add_filter2(rf_arena *arena, json_object *parent, const char *key,
                        const rf_filter *filter) {
    add_settings(arena, add_numcodec(arena, parent, key, rf_zarr_codec_name(filter->codec, 2)),
                 filter, 2);
}

/* Strings are never shuffled. */
static void add_codecs2(rf_arena *arena, json_object *document, const rf_output_form *form) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    const rf_filter *next = layout->filters.at, *end = next + layout->filters.count;
    if (layout->has_varying_strings)
        add_numcodec(arena, rf_json_add_array(arena, document, "filters"), NULL,
                     strings_codec(form));
    else if (next < end && next->codec == RF_SHUFFLE)
        add_filter2(arena, rf_json_add_array(arena, document, "filters"), NULL, next++);
    else
        add_null(arena, document, "filters");
    if (next < end)
        add_filter2(arena, document, "compressor", next);
    else
        add_null(arena, document, "compressor");
}

void rf_zarr_document2(rf_arena *arena, json_object *document, const void *context) {
    const rf_zarr_new_node *node = context;
    const rf_output_form *form = node->form;
    rf_json_add_integer(arena, document, "zarr_format", 2);
    if (!form) return;
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    rf_scalar marker;
    rf_zarr_add_lengths(arena, document, "shape", layout->ndim, layout->dim);
    rf_zarr_add_lengths(arena, document, "chunks", layout->ndim, layout->chunk);
    rf_zarr_add_data_type(arena, document, "dtype", form, 2);
    rf_zarr_add_fill(arena, document, "fill_value", form,
                     marks_by_fill(node, &marker) ? (const char *)&marker.bits
                     : has_fill(form)             ? form->fill
                                                  : NULL,
                     2);
    rf_json_add_text(arena, document, "order", is_fortran(layout) ? "F" : "C");
    rf_json_add_text(arena, document, "dimension_separator", ".");
    add_codecs2(arena, document, form);
}

void rf_zarr_attributes2(rf_arena *arena, json_object *attributes, const void *context) {
    const rf_zarr_new_node *node = context;
    const rf_output_form *form = node->form;
    bool is_variable =
        form && (rf_zarr_layout_of(form)->ndim ? names_any_dimension(node) : node->name[1]);
    if (is_variable) rf_zarr_add_dimensions(arena, attributes, RF_ZARR_DIMENSIONS, node);
    bool hides_marker = is_variable && marks_by_fill(node, &(rf_scalar){0});
    for (int i = 0; i < node->attributes.count; i++) {
        const rf_content_attribute *attribute = node->attributes.at[i];
        if (!hides_marker || !is_marker(node, attribute))
            rf_json_add_value(arena, attributes, attribute->name, &attribute->value);
    }
}
