#include "lang/object/provenance.h"

#include "lang/inputs/cf_packing.h"
#include "lang/inputs/mixing.h"
#include "lang/lower/promotion.h"
#include "lang/object/dataset.h"
#include "lang/object/types.h"

static rf_input_leaves one_source(rf_context *cx, const rf_file_object *dataset, int leaf) {
    if (rf_is_table_format(dataset->entry.format)) return (rf_input_leaves){0}; /* no packing */
    rf_input_leaf source = {dataset, leaf};
    return (rf_input_leaves){rf_arena_copy(cx->arena, &source, sizeof source), 1};
}

rf_input_leaves rf_inputs_of_leaf(rf_context *cx, const rf_composite *x, int leaf) {
    if (x->leaves[leaf].node) return x->leaves[leaf].sources;
    return one_source(cx, x->source, x->leaves[leaf].number);
}

/* A dataset is not read to find that, which might open many files. */
rf_input_leaves rf_inputs_of(rf_context *cx, rf_object *x, int leaf) {
    if (rf_readable_entry(x)) return one_source(cx, x->place, leaf);
    x = rf_contents(cx, x);
    const rf_provenance *provenance = x->provenance;
    if (provenance && provenance->dataset) return one_source(cx, provenance->dataset, leaf);
    if (x->kind == RF_OBJECT_COMPOSITE) return rf_inputs_of_leaf(cx, x->composite, leaf);
    return provenance ? provenance->sources : (rf_input_leaves){0};
}

static int leaf_count(const rf_object *x) {
    return x->kind == RF_OBJECT_COMPOSITE ? rf_leaf_count(x->composite->type) : 1;
}

/* NULL for numbers. */
static rf_field_array *leaves_to_change(rf_context *cx, rf_object *x) {
    if (x->kind != RF_OBJECT_COMPOSITE) return NULL;
    rf_composite *copy = rf_arena_copy(cx->arena, x->composite, sizeof *copy);
    x->composite = copy;
    return rf_own_leaves(cx, copy);
}

static void set_sources(rf_context *cx, rf_object *x, rf_field_array *leaves, int leaf,
                        rf_input_leaves sources) {
    if (leaves) {
        leaves[leaf].sources = sources;
    } else if (sources.count) {
        rf_provenance provenance = {.type = rf_type_of_numbers(cx, x->node->dtype),
                                    .sources = sources};
        x->provenance = rf_arena_copy(cx->arena, &provenance, sizeof provenance);
    }
}

static rf_input_leaves cast_from(rf_context *cx, rf_object *x) {
    const rf_provenance *provenance = rf_contents(cx, x)->provenance;
    return provenance ? provenance->cast_from : (rf_input_leaves){0};
}

rf_object *rf_converted(rf_context *cx, rf_object *result, rf_object *from) {
    rf_input_leaves stored = rf_inputs_of(cx, from, 0);
    rf_provenance provenance = {.type = rf_type_of_numbers(cx, result->node->dtype),
                                .cast_from = stored.count ? stored : cast_from(cx, from)};
    if (provenance.cast_from.count)
        result->provenance = rf_arena_copy(cx->arena, &provenance, sizeof provenance);
    return result;
}

rf_object *rf_reshaped(rf_context *cx, rf_object *result, rf_object *from) {
    if (cast_from(cx, from).count) return rf_converted(cx, result, from);
    rf_field_array *leaves = leaves_to_change(cx, result);
    for (int leaf = 0; leaf < leaf_count(result); leaf++)
        set_sources(cx, result, leaves, leaf, rf_inputs_of(cx, from, leaf));
    return result;
}

/* The distinct sources of several arrays. */
typedef struct {
    RF_LIST(rf_input_leaf) sources;
    rf_map seen;
    bool has_computed_part;
} source_set;

static void add_sources(rf_context *cx, source_set *set, rf_object *part, int leaf) {
    rf_input_leaves sources = rf_inputs_of(cx, part, leaf);
    set->has_computed_part |= !sources.count;
    if (!sources.count) sources = cast_from(cx, part);
    rf_spend(cx, sources.count * (int64_t)sizeof(rf_input_leaf));
    for (const rf_input_leaf *source = sources.at; sources.count--; source++) {
        const void *identity = rf_input_leaf_identity(cx, *source);
        void **seen = rf_map_slot(cx->arena, &set->seen, &identity, sizeof identity);
        if (!*seen) RF_PUSH(cx->arena, set->sources, *source);
        *seen = set;
    }
}

static rf_input_leaves sources_in(const source_set *set) {
    return (rf_input_leaves){set->sources.at, set->sources.count};
}

static void check_each_variable(rf_context *cx, rf_meanings all) {
    RF_LIST(rf_meanings *) variables = {0};
    rf_map by_name = {0};
    for (int i = 0; i < all.count; i++) {
        void **slot = rf_map_slot(cx->arena, &by_name, all.at[i]->name, strlen(all.at[i]->name));
        if (!*slot) {
            *slot = RF_NEW(cx->arena, rf_meanings, 1);
            RF_PUSH(cx->arena, variables, *slot);
        }
        rf_meanings *variable = *slot;
        RF_PUSH(cx->arena, *variable, all.at[i]);
    }
    for (int i = 0; i < variables.count; i++) rf_check_stored_alike(cx, *variables.at[i]);
}

/* One source has been checked as it was read. */
static void check_compatible(rf_context *cx, rf_input_leaves sources, bool end_to_end) {
    if (sources.count < 2) return;
    rf_meanings all = rf_meanings_of_all(cx, sources, false);
    if (end_to_end)
        rf_check_stored_alike(cx, all);
    else
        check_each_variable(cx, all);
}

/* Whether each source's attributes still apply to its numbers, once they have that dtype. */
static bool survive_cast(rf_context *cx, rf_input_leaves sources, rf_dtype dtype) {
    for (int i = 0; i < sources.count; i++) {
        rf_dtype stored = rf_input_leaf_type(cx, sources.at[i])->dtype;
        if (stored == dtype) continue;
        if (rf_promote(stored, dtype) != dtype) return false;
        rf_meanings parts = rf_meanings_of(cx, sources.at[i], false);
        for (int k = 0; k < parts.count; k++)
            if (rf_packing_of(cx, parts.at[k]).dtype != stored) return false;
    }
    return true;
}

rf_object *rf_concatenated(rf_context *cx, rf_object *result, rf_object *const *parts, int count,
                           bool end_to_end) {
    rf_field_array *leaves = leaves_to_change(cx, result);
    for (int leaf = 0; leaf < leaf_count(result); leaf++) {
        source_set set = {0};
        for (int i = 0; i < count; i++) add_sources(cx, &set, parts[i], leaf);
        check_compatible(cx, sources_in(&set), end_to_end);
        if (set.has_computed_part) continue;
        if (result->kind == RF_OBJECT_COMPOSITE ||
            survive_cast(cx, sources_in(&set), result->node->dtype))
            set_sources(cx, result, leaves, leaf, sources_in(&set));
    }
    return result;
}

void rf_check_joinable(rf_context *cx, rf_object *first, rf_object *second) {
    source_set set = {0};
    add_sources(cx, &set, first, 0);
    add_sources(cx, &set, second, 0);
    check_compatible(cx, sources_in(&set), true);
}

static void add_nested_sources(rf_context *cx, source_set *set, rf_object *x) {
    if (rf_is_array(x)) add_sources(cx, set, x, 0);
    for (int i = 0; rf_is_sequence(x) && i < x->count; i++)
        add_nested_sources(cx, set, x->items[i]);
}

void rf_check_stackable(rf_context *cx, rf_object *list) {
    source_set set = {0};
    add_nested_sources(cx, &set, list);
    check_compatible(cx, sources_in(&set), false);
}

const rf_provenance *rf_provenance_of_part(rf_context *cx, const rf_provenance *provenance,
                                           const rf_node *whole, const rf_node *part) {
    if (!provenance || part == whole) return provenance;
    if (!part->shape.ndim) return NULL;
    rf_provenance *lesser = rf_arena_copy(cx->arena, provenance, sizeof *provenance);
    lesser->is_whole = false;
    return lesser;
}
