/* The form of rows that are appended to an array. Its own document says how they are stored. */
#include "base/brief_arena.h"
#include "io/zarr/store.h"
#include "io/zarr/write/array.h"

#include <blosc.h>

typedef struct {
    rf_arena *arena;
    const char *store;
    rf_output_form *form;
} extension;

/* The job has read that document too, perhaps before another program changed it. */
static bool suits(const rf_zarr_node *node, const rf_output_form *form) {
    const rf_zarr_layout *layout = &node->layout;
    const rf_element *element = &form->element;
    if (!node->is_array || node->obstacle || layout->ndim != form->ndim ||
        node->element.type->leaf_count != element->leaf_count ||
        rf_zarr_is_text(node->element.type) != rf_zarr_is_text(element->type))
        return false;
    int64_t given = rf_zarr_is_text(element->type) ? 0 : layout->dim[0] % layout->chunk[0];
    bool agrees = form->kept_rows + given == layout->dim[0];
    for (int axis = 0; axis < form->ndim; axis++)
        agrees &= layout->chunk[axis] == form->chunk[axis] &&
                  (!axis || layout->dim[axis] == form->dim[axis]);
    for (int i = 0; i < element->leaf_count && !rf_zarr_is_text(element->type); i++) {
        const rf_field_layout *stored = &node->element.leaves[i];
        const rf_element_leaf *packed = &element->leaves[i];
        agrees &= stored->values == packed->count &&
                  (stored->kind == RF_PART_UTF32_STRING ? packed->is_utf32
                                                        : stored->bytes == packed->room);
    }
    return agrees;
}

/* The others lose bits, or may, and would do so in the rows that are written again too. */
static bool can_convert(const rf_zarr_layout *layout) {
    const rf_zarr_conversion *step = layout->conversions;
    return !layout->conversion_count ||
           (layout->conversion_count == 1 && step->kind == RF_ZARR_DELTA &&
            step->plain == step->packed && rf_dtype_is_integer(step->plain) &&
            step->count == rf_zarr_chunk_elements(layout));
}

/* A document need not have settings that an encoder takes, since decoding needs none. */
static void complete_filter(rf_filter *filter, int64_t element_bytes) {
    enum { HIGHEST_LEVEL = 9, USUAL_LEVEL = 6 };
    const char *name;
    if (filter->codec != RF_ZSTD && (filter->level < 0 || filter->level > HIGHEST_LEVEL))
        filter->level = USUAL_LEVEL;
    if (filter->codec != RF_BLOSC) return;
    if (!filter->element_bytes || filter->element_bytes > BLOSC_MAX_TYPESIZE)
        filter->element_bytes = element_bytes <= BLOSC_MAX_TYPESIZE ? (uint32_t)element_bytes : 1;
    if (blosc_compcode_to_compname(filter->blosc_compressor, &name) < 0)
        filter->blosc_compressor = BLOSC_LZ4;
    filter->blosc_shuffle = RF_MIN(filter->blosc_shuffle, BLOSC_BITSHUFFLE);
}

static bool is_stored_as_packed(const rf_numpy_type *stored, const rf_element *element) {
    bool is_alike = stored->bytes == element->bytes && !rf_zarr_is_text(element->type);
    for (int i = 0; i < element->leaf_count; i++)
        is_alike &= !stored->leaves[i].encoding.swapped &&
                    stored->leaves[i].bytes == element->leaves[i].room;
    return is_alike;
}

static const void *text_fill(rf_arena *arena, const rf_zarr_node *node) {
    const char *bytes = rf_arena_copy(arena, node->fill.bytes, node->fill.size);
    rf_zarr_string string = {(uint32_t)node->fill.size, bytes};
    return node->layout.has_varying_strings ? rf_arena_copy(arena, &string, sizeof string) : bytes;
}

/* It pads the last chunks. Texts are left empty there. */
static const char *packed_fill(rf_arena *arena, const rf_zarr_node *node,
                               const rf_element *element) {
    char *fill = RF_NEW(arena, char, element->bytes);
    for (int i = 0; i < element->leaf_count; i++) {
        const rf_field_layout *leaf = &node->element.leaves[i];
        if (leaf->kind != RF_PART_NUMBER && leaf->kind != RF_PART_FIXED_STRING) continue;
        for (int64_t value = 0; value < leaf->values; value++) {
            char *to = fill + element->leaves[i].offsets[value];
            memcpy(to, rf_leaf_value_in(leaf, (char *)node->fill.bytes, value),
                   (size_t)leaf->bytes);
            if (leaf->encoding.swapped) rf_encoding_finish(leaf->encoding, to, 1);
        }
    }
    return fill;
}

/* No chunk is left out, so each replaces any file that lay beyond the array's end. */
static void take_layout(void *context, rf_arena *brief) {
    const extension *e = context;
    rf_output_form *form = e->form;
    const char *folder =
        rf_arena_printf(e->arena, "%s%s", e->store, form->name[1] ? form->name : "");
    rf_zarr_node node = rf_zarr_object_in(brief, folder).node;
    if (!suits(&node, form))
        RF_RAISE_IO(brief, "%s was changed during the run, so nothing was written", folder);
    if (node.layout.holds_shards || !can_convert(&node.layout))
        RF_RAISE_IO_AS(
            brief, RF_CAUSE_UNSUPPORTED,
            "cannot append to %s, since Riffle only reads %s; copy it to a new store first", folder,
            node.layout.holds_shards
                ? "shards within shards or within other codecs"
                : "fixedscaleoffset, astype, packbits and any delta that may lose bits");
    rf_zarr_array array = {node.layout, node.has_fill, .folder = folder,
                           .holds_bytes = !node.element.type->is_text};
    rf_zarr_layout *layout = &array.layout;
    if (__builtin_add_overflow(form->kept_rows, form->dim[0], &layout->dim[0]))
        RF_RAISE_IO(brief, "cannot append to %s: it would have over 2^63 rows", folder);
    array.old_rows = form->kept_rows % layout->chunk[0];
    form->kept_rows -= array.old_rows;
    form->dim[0] += array.old_rows;
    if (array.old_rows) array.text_fill = text_fill(e->arena, &node);
    for (int i = 0; i < layout->filters.count; i++)
        complete_filter(&layout->filters.at[i],
                        layout->has_varying_strings ? 1 : node.element.bytes);
    if (!layout->has_varying_strings && !is_stored_as_packed(&node.element, &form->element)) {
        array.stored_bytes = node.element.bytes;
        array.stored = rf_arena_copy(e->arena, node.element.leaves,
                                     (size_t)form->element.leaf_count * sizeof *array.stored);
    }
    form->fill = packed_fill(e->arena, &node, &form->element);
    form->filters = layout->filters;
    form->leaves_gaps = false;
    form->format_part = rf_arena_copy(e->arena, &array, sizeof array);
}

static void extend(void *context) {
    rf_with_brief_arena(((extension *)context)->arena, take_layout, context);
}

rf_status rf_zarr_extend_form(rf_arena *arena, const char *store, rf_output_form *form,
                              rf_error *err) {
    return rf_arena_guard(arena, extend, &(extension){arena, store, form}, err);
}
