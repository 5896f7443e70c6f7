#include "lang/numpy/rearranging.h"

#include "lang/h5py/cf_packing.h"
#include "lang/h5py/files.h"
#include "lang/h5py/mixing.h"
#include "lang/object/dtypes.h"
#include "lang/object/types.h"

static rf_sources one_source(rf_interpreter *in, const rf_place *dataset, int leaf) {
    rf_source source = {dataset, leaf};
    return (rf_sources){rf_arena_copy(in->arena, &source, sizeof source), 1};
}

rf_sources rf_sources_of_leaf(rf_interpreter *in, const rf_composite *x, int leaf) {
    if (x->leaves[leaf].node) return x->leaves[leaf].sources;
    return one_source(in, x->source, x->leaves[leaf].number);
}

rf_sources rf_sources_of(rf_interpreter *in, rf_object *x, int leaf) {
    x = rf_contents(in, x);
    const rf_provenance *provenance = x->provenance;
    if (provenance && provenance->dataset) return one_source(in, provenance->dataset, leaf);
    if (x->kind == RF_OBJECT_COMPOSITE) return rf_sources_of_leaf(in, x->composite, leaf);
    return provenance ? provenance->sources : (rf_sources){0};
}

static int leaf_count(const rf_object *x) {
    return x->kind == RF_OBJECT_COMPOSITE ? rf_leaf_count(x->composite->type) : 1;
}

static void set_sources(rf_interpreter *in, rf_object *x, int leaf, rf_sources sources) {
    if (x->kind == RF_OBJECT_COMPOSITE) {
        x->composite->leaves[leaf].sources = sources;
    } else if (sources.count) {
        rf_provenance provenance = {.type = rf_type_of_numbers(in, x->node->dtype),
                                    .sources = sources};
        x->provenance = rf_arena_copy(in->arena, &provenance, sizeof provenance);
    }
}

static rf_sources cast_from(rf_interpreter *in, rf_object *x) {
    const rf_provenance *provenance = rf_contents(in, x)->provenance;
    return provenance ? provenance->cast_from : (rf_sources){0};
}

rf_object *rf_converted(rf_interpreter *in, rf_object *result, rf_object *from) {
    rf_sources stored = rf_sources_of(in, from, 0);
    rf_provenance provenance = {.type = rf_type_of_numbers(in, result->node->dtype),
                                .cast_from = stored.count ? stored : cast_from(in, from)};
    if (provenance.cast_from.count)
        result->provenance = rf_arena_copy(in->arena, &provenance, sizeof provenance);
    return result;
}

rf_object *rf_reshaped(rf_interpreter *in, rf_object *result, rf_object *from) {
    if (cast_from(in, from).count) return rf_converted(in, result, from);
    for (int leaf = 0; leaf < leaf_count(result); leaf++)
        set_sources(in, result, leaf, rf_sources_of(in, from, leaf));
    return result;
}

/* The distinct sources of several arrays. */
typedef struct {
    RF_LIST(rf_source) sources;
    rf_map seen;
    bool has_computed_part;
} source_set;

static void add_sources(rf_interpreter *in, source_set *set, rf_object *part, int leaf) {
    rf_sources sources = rf_sources_of(in, part, leaf);
    set->has_computed_part |= !sources.count;
    if (!sources.count) sources = cast_from(in, part);
    rf_spend(in, sources.count * (int64_t)sizeof(rf_source));
    for (const rf_source *source = sources.at; sources.count--; source++) {
        const void *identity = rf_source_identity(in, *source);
        void **seen = rf_map_slot(in->arena, &set->seen, &identity, sizeof identity);
        if (!*seen) RF_PUSH(in->arena, set->sources, *source);
        *seen = set;
    }
}

static rf_sources sources_in(const source_set *set) {
    return (rf_sources){set->sources.at, set->sources.count};
}

static void check_each_variable(rf_interpreter *in, rf_meanings all) {
    RF_LIST(rf_meanings *) variables = {0};
    rf_map by_name = {0};
    for (int i = 0; i < all.count; i++) {
        void **slot = rf_map_slot(in->arena, &by_name, all.at[i]->name, strlen(all.at[i]->name));
        if (!*slot) {
            *slot = RF_NEW(in->arena, rf_meanings, 1);
            RF_PUSH(in->arena, variables, *slot);
        }
        rf_meanings *variable = *slot;
        RF_PUSH(in->arena, *variable, all.at[i]);
    }
    for (int i = 0; i < variables.count; i++) rf_check_stored_alike(in, *variables.at[i]);
}

/* One source has been checked as it was read. */
static void check_joinable(rf_interpreter *in, rf_sources sources, bool end_to_end) {
    if (sources.count < 2) return;
    rf_meanings all = rf_meanings_of_all(in, sources, false);
    if (end_to_end)
        rf_check_stored_alike(in, all);
    else
        check_each_variable(in, all);
}

/* Whether each source's attributes still apply to its numbers, once they have that dtype. */
static bool survive_cast(rf_interpreter *in, rf_sources sources, rf_dtype dtype) {
    for (int i = 0; i < sources.count; i++) {
        rf_dtype stored = rf_source_type(in, sources.at[i])->dtype;
        if (stored == dtype) continue;
        if (rf_promote(stored, dtype) != dtype) return false;
        rf_meanings parts = rf_meanings_of(in, sources.at[i], false);
        for (int k = 0; k < parts.count; k++)
            if (rf_packing_of(in, parts.at[k]).dtype != stored) return false;
    }
    return true;
}

rf_object *rf_joined(rf_interpreter *in, rf_object *result, rf_object *const *parts, int count,
                     bool end_to_end) {
    for (int leaf = 0; leaf < leaf_count(result); leaf++) {
        source_set set = {0};
        for (int i = 0; i < count; i++) add_sources(in, &set, parts[i], leaf);
        check_joinable(in, sources_in(&set), end_to_end);
        if (set.has_computed_part) continue;
        if (result->kind == RF_OBJECT_COMPOSITE ||
            survive_cast(in, sources_in(&set), result->node->dtype))
            set_sources(in, result, leaf, sources_in(&set));
    }
    return result;
}

static void add_nested_sources(rf_interpreter *in, source_set *set, rf_object *x) {
    if (rf_is_array(x)) add_sources(in, set, x, 0);
    for (int i = 0; rf_is_sequence(x) && i < x->count; i++)
        add_nested_sources(in, set, x->items[i]);
}

void rf_check_stackable(rf_interpreter *in, rf_object *list) {
    source_set set = {0};
    add_nested_sources(in, &set, list);
    check_joinable(in, sources_in(&set), false);
}
