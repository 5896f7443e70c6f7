#include "graph/roots.h"

/* Gives a list a copy of its items. */
#define OWN(arena, list)                                                                           \
    ((list).at = rf_arena_copy(arena, (list).at, (size_t)(list).count * sizeof *(list).at),        \
     (list).capacity = (list).count)

static void map_node(const rf_root_mapping *mapping, rf_node **root) {
    if (*root) *root = mapping->node(mapping->context, *root);
}

static void map_output(const rf_root_mapping *mapping, rf_node **node, rf_shape *shape) {
    map_node(mapping, node);
    if (shape->ndim) *shape = mapping->shape(mapping->context, shape);
}

static void map_pending(rf_arena *arena, const rf_root_mapping *mapping, rf_pending *value) {
    size_t count = (size_t)value->count;
    if (value->kind == RF_VALUE_ARRAY) map_node(mapping, &value->node);
    if (value->kind == RF_VALUE_TEXT) {
        rf_text_part *parts = rf_arena_copy(arena, value->parts, count * sizeof *parts);
        for (size_t i = 0; i < count; i++) map_node(mapping, &parts[i].scalar);
        value->parts = parts;
    }
    if (value->kind == RF_VALUE_LIST) {
        rf_pending *items = rf_arena_copy(arena, value->items, count * sizeof *items);
        for (size_t i = 0; i < count; i++) map_pending(arena, mapping, &items[i]);
        value->items = items;
    }
}

rf_effects rf_effects_map_roots(rf_arena *arena, const rf_effects *effects,
                                const rf_root_mapping *mapping) {
    rf_effects mapped = *effects;
    OWN(arena, mapped.datasets);
    OWN(arena, mapped.arrays);
    OWN(arena, mapped.attributes);
    OWN(arena, mapped.objects);
    OWN(arena, mapped.prints);
    OWN(arena, mapped.assertions);
    for (int i = 0; i < mapped.datasets.count; i++)
        map_output(mapping, &mapped.datasets.at[i].node, &mapped.datasets.at[i].shape);
    for (int i = 0; i < mapped.arrays.count; i++)
        map_output(mapping, &mapped.arrays.at[i].node, &mapped.arrays.at[i].shape);
    for (int i = 0; i < mapped.attributes.count; i++)
        map_pending(arena, mapping, &mapped.attributes.at[i].value);
    for (int i = 0; i < mapped.objects.count; i++)
        map_pending(arena, mapping, &mapped.objects.at[i].text);
    for (int i = 0; i < mapped.prints.count; i++)
        map_pending(arena, mapping, &mapped.prints.at[i].value);
    for (int i = 0; i < mapped.assertions.count; i++) {
        map_node(mapping, &mapped.assertions.at[i].holds);
        map_pending(arena, mapping, &mapped.assertions.at[i].message);
    }
    return mapped;
}
