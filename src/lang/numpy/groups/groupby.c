#include "lang/numpy/groups/groupby.h"

#include "lang/lower/gather.h"
#include "lang/lower/shape.h"
#include "lang/lower/ticks.h"
#include "lang/numpy/common/groups.h"
#include "lang/numpy/groups/distinct.h"
#include "lang/numpy/sorting/string_keys.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/leaves.h"
#include "lang/object/lists.h"
#include "lang/object/provenance.h"

static bool holds_ticks(const rf_leaves *x) {
    return x->composite && x->composite->type->kind == RF_TYPE_TIME && x->at[0]->dtype == RF_I64;
}

static rf_leaves read_key(rf_context *cx, rf_object *x, const char *name) {
    rf_leaves key = rf_to_coded_leaves(cx, x);
    rf_refuse_lists(cx, key.composite);
    if (key.ndim != 1)
        RF_REFUSE(cx, "%s() needs one value for each row, but is given %s%s", name,
                  rf_describe(cx, rf_contents(cx, x)),
                  key.ndim > 1 ? "; give each column by itself, as in groupby(x[:, 0], x[:, 1])"
                               : "");
    return key;
}

/* Beyond this, a few strings together would be more than a sort takes. */
enum { WIDEST_OWN_KEY = 512 };

static bool is_too_wide(const rf_node *leaf) {
    return leaf->dtype == RF_U8 && leaf->shape.ndim == 2 && leaf->shape.dim[1] > WIDEST_OWN_KEY;
}

void rf_append_key(rf_context *cx, rf_key_list *keys, rf_object *x, const char *name) {
    rf_leaves key = read_key(cx, x, name);
    if (holds_ticks(&key)) key.at[0] = rf_keys_of_ticks(cx, key.at[0]);
    for (int i = 0; i < key.count; i++) {
        rf_strings strings = {key.at[i], key.dictionaries[i]};
        if (is_too_wide(strings.node)) strings = rf_encode_strings(cx, strings);
        if (strings.dictionary) rf_string_keys(cx, &strings, 1, &key.at[i]);
        RF_PUSH(cx->arena, *keys, key.at[i]);
    }
}

/* The keys of strings do not tell what they are, but the code or number of any row of a group
 * does. */
static rf_node *least_of_each(rf_context *cx, const rf_grouping *by, rf_node *codes) {
    rf_reduction least = {.what = RF_MIN,
                          .x = rf_align(cx, codes, by->index->shape.rows),
                          .dtype = RF_I64,
                          .key = by->index,
                          .shape = rf_shape_of(by->groups, 1, (int64_t[]){0})};
    return rf_reduce_groups(cx, by, &least);
}

/* x, if it lists several keys, as in groupby([a, b]). Otherwise a tuple with that one key. */
static const rf_object *as_keys(rf_context *cx, rf_object *x) {
    rf_object *item = rf_is_sequence(x) && x->count ? x->items[0] : NULL;
    if (item && (rf_is_sequence(item) || (rf_is_array(item) && rf_array_shape(cx, item).ndim)))
        return x;
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, &x, 1);
}

static const rf_grouping *group(rf_context *cx, const rf_object *given, const char *name,
                                rf_node ***distinct) {
    rf_key_list keys = {0};
    for (int i = 0; i < given->count; i++) rf_append_key(cx, &keys, given->items[i], name);
    if (!keys.count) RF_REFUSE_AS(cx, TYPE, "%s() needs a key with at least one field", name);
    rf_align_all(cx, keys.at, keys.count);
    *distinct = RF_NEW(cx->arena, rf_node *, keys.count);
    return rf_group_rows(cx, keys.at, keys.count, *distinct);
}

const rf_grouping *rf_to_grouping(rf_context *cx, rf_object *by, const char *name) {
    return rf_as_grouping(by) ? rf_as_grouping(by)
                              : group(cx, as_keys(cx, by), name, &(rf_node **){0});
}

static rf_object *call_groupby(rf_context *cx, const rf_call *call) {
    const rf_object *given = call->positional_count > 1 ? call->arg[0] : as_keys(cx, call->arg[0]);
    rf_node **distinct;
    const rf_grouping *by = group(cx, given, call->name, &distinct);
    rf_groups groups = {by, given->count, RF_NEW(cx->arena, rf_group_key, given->count)};
    for (int i = 0; i < given->count; i++) {
        rf_group_key *key = &groups.keys[i];
        key->leaves = read_key(cx, given->items[i], call->name);
        for (int k = 0; k < key->leaves.count; k++) {
            rf_node *leaf = key->leaves.at[k];
            if (key->leaves.dictionaries[k]) distinct[k] = least_of_each(cx, by, leaf);
            if (is_too_wide(leaf))
                distinct[k] =
                    rf_take_rows(cx, leaf, least_of_each(cx, by, rf_row_numbers(cx, leaf)));
        }
        key->leaves.at = distinct;
        if (holds_ticks(&key->leaves)) distinct[0] = rf_ticks_of_keys(cx, distinct[0]);
        key->provenance = rf_provenance_of_part(cx, rf_contents(cx, given->items[i])->provenance,
                                                NULL, distinct[0]);
        distinct += key->leaves.count;
    }
    return rf_new_groups(cx, &groups);
}

const rf_function rf_groupby_functions[] = {
    {"groupby", "keys*", RF_BARE, call_groupby, 0},
    {0},
};
