#include "lang/object/dict.h"

#include "base/text.h"
#include "lang/object/convert.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"

#include <math.h>

typedef struct {
    rf_object *key, *value;
} entry;

typedef struct rf_dict {
    rf_map by_key; /* see file_key */
    RF_LIST(entry *) entries;
} table;

enum { KEYS, VALUES, ITEMS }; /* what a VIEW shows */

rf_object *rf_new_dict(rf_context *cx) {
    rf_object *dict = rf_object_new(cx, RF_OBJECT_DICT);
    dict->dict = RF_NEW(cx->arena, table, 1);
    return dict;
}

static const char *file_number(rf_context *cx, rf_object *key) {
    key = rf_to_scalar(cx, key, "a key");
    if (key->node) key = rf_new_number(cx, rf_graph_const(cx->g, rf_compute_now(cx, key->node)));
    if (key->number.type != RF_F64) return rf_wide_text(cx->arena, key->number.integer);
    double real = key->number.real;
    if (real == trunc(real) && fabs(real) < 0x1p127) return rf_wide_text(cx->arena, (rf_wide)real);
    return rf_arena_printf(cx->arena, "%a", real);
}

/* Text that is the same for keys that are equal, such as 1, 1.0 and True. */
static const char *file_key(rf_context *cx, rf_object *key) {
    if (key->kind == RF_OBJECT_TEXT)
        return rf_arena_printf(cx->arena, "'%s", rf_to_text(cx, key, "a key"));
    if (key->kind == RF_OBJECT_NUMBER || key->kind == RF_OBJECT_ARRAY) return file_number(cx, key);
    if (key->kind == RF_OBJECT_NONE) return "None";
    if (key->kind == RF_OBJECT_DTYPE) return rf_dtype_name(key->dtype);
    if (key->kind != RF_OBJECT_TUPLE)
        RF_REFUSE_AS(cx, TYPE, "a key must be a string, a number, None or a tuple of those, not %s",
                     rf_describe(cx, key));
    const char *text = "(";
    rf_descend(cx);
    for (int i = 0; i < key->count; i++) {
        const char *item = file_key(cx, key->items[i]);
        text = rf_arena_printf(cx->arena, "%s%zu:%s", text, strlen(item), item);
        rf_spend(cx, 64 + (int64_t)strlen(text));
    }
    rf_ascend(cx);
    return text;
}

static entry **slot_of(rf_context *cx, rf_object *dict, rf_object *key) {
    const char *text = file_key(cx, key);
    return (entry **)rf_map_slot(cx->arena, &dict->dict->by_key, text, strlen(text));
}

rf_object *rf_dict_find(rf_context *cx, rf_object *dict, rf_object *key) {
    const entry *found = *slot_of(cx, dict, key);
    return found ? found->value : NULL;
}

rf_object *rf_dict_get(rf_context *cx, rf_object *dict, rf_object *key) {
    rf_object *value = rf_dict_find(cx, dict, key);
    if (value) return value;
    rf_nearest nearest = {.wanted = rf_plain_text(key)};
    for (int i = 0; nearest.wanted && i < dict->dict->entries.count; i++) {
        const char *name = rf_plain_text(dict->dict->entries.at[i]->key);
        if (name) rf_nearest_offer(&nearest, name);
    }
    RF_REFUSE_AS(cx, KEY, "the dict has no key %s%s",
                 rf_to_text(cx, rf_format_object(cx, key, 'r', ""), "a key"),
                 rf_suggestion(cx, nearest.best));
}

void rf_dict_set(rf_context *cx, rf_object *dict, rf_object *key, rf_object *value) {
    entry **slot = slot_of(cx, dict, key);
    if (!*slot) {
        *slot = RF_NEW(cx->arena, entry, 1);
        (*slot)->key = key;
        RF_PUSH(cx->arena, dict->dict->entries, *slot);
    }
    (*slot)->value = value;
}

void rf_dict_update(rf_context *cx, rf_object *dict, rf_object *source) {
    bool is_mapping = rf_protocol_of(source)->is_mapping;
    rf_iterator *iterator = rf_iterate(cx, source);
    for (rf_object *item; (item = rf_next(cx, iterator));) {
        if (is_mapping) {
            rf_dict_set(cx, dict, item, rf_get_item(cx, source, item));
            continue;
        }
        const rf_object *pair = rf_items_of(cx, item);
        if (pair->count != 2)
            RF_REFUSE(cx,
                      "a dict is made from pairs of a key and a value, not from items of length %d",
                      pair->count);
        rf_dict_set(cx, dict, pair->items[0], pair->items[1]);
    }
}

static void update_from_call(rf_context *cx, rf_object *dict, const rf_call *call) {
    if (call->positional_count > 1)
        RF_REFUSE(cx, "%s() takes one mapping or list of pairs, and then keywords", call->name);
    for (int i = 0; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        if (argument->keyword)
            rf_dict_set(cx, dict, rf_new_text(cx, argument->keyword), argument->value);
        else
            rf_dict_update(cx, dict, argument->value);
    }
}

rf_object *rf_dict_of_arguments(rf_context *cx, const rf_call *call) {
    rf_object *dict = rf_new_dict(cx);
    update_from_call(cx, dict, call);
    return dict;
}

static rf_object *call_update(rf_context *cx, const rf_call *call) {
    update_from_call(cx, call->arg[0], call);
    return rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *call_copy(rf_context *cx, const rf_call *call) {
    rf_object *copy = rf_new_dict(cx);
    rf_dict_update(cx, copy, call->arg[0]);
    return copy;
}

static rf_object *default_of(rf_context *cx, const rf_call *call) {
    return call->arg[2] ? call->arg[2] : rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *call_setdefault(rf_context *cx, const rf_call *call) {
    rf_object *dict = call->arg[0], *key = call->arg[1];
    if (!rf_dict_find(cx, dict, key)) rf_dict_set(cx, dict, key, default_of(cx, call));
    return rf_dict_get(cx, dict, key);
}

bool rf_dict_remove(rf_context *cx, rf_object *dict, rf_object *key) {
    entry **slot = slot_of(cx, dict, key);
    if (!*slot) return false;
    table *t = dict->dict;
    rf_spend(cx, t->entries.count);
    int kept = 0;
    for (int i = 0; i < t->entries.count; i++)
        if (t->entries.at[i] != *slot) t->entries.at[kept++] = t->entries.at[i];
    t->entries.count = kept;
    *slot = NULL;
    return true;
}

static rf_object *call_pop(rf_context *cx, const rf_call *call) {
    rf_object *dict = call->arg[0], *key = call->arg[1];
    if (call->given[2] && !rf_dict_find(cx, dict, key)) return default_of(cx, call);
    rf_object *value = rf_dict_get(cx, dict, key);
    rf_dict_remove(cx, dict, key);
    return value;
}

static rf_object *dict_length(rf_context *cx, rf_object *dict) {
    return rf_new_int(cx, dict->dict->entries.count);
}

static bool dict_contains(rf_context *cx, rf_object *dict, rf_object *key) {
    return rf_dict_find(cx, dict, key) != NULL;
}

static const rf_function dict_methods[] = {
    {"update", NULL, 0, call_update, 0},
    {"copy", "dict", 0, call_copy, 0},
    {"setdefault", "dict key default?", RF_ITERATES, call_setdefault, 0},
    {"pop", "dict key default?", RF_ITERATES, call_pop, 0},
    {0},
};

const rf_protocol rf_dict_protocol = {.class_name = "dict",
                                      .get_item = rf_dict_get,
                                      .set_item = rf_dict_set,
                                      .length = dict_length,
                                      .contains = dict_contains,
                                      .is_mapping = true,
                                      .methods = dict_methods};

typedef struct {
    rf_iterator base;
    rf_object *mapping;
    int shows;
    rf_iterator *keys;   /* of a mapping that is no dict */
    int position, count; /* in a dict */
} walk;

static rf_object *next_key(rf_context *cx, walk *self) {
    if (self->keys) return rf_next(cx, self->keys);
    const table *t = self->mapping->dict;
    if (t->entries.count != self->count)
        RF_REFUSE(cx, "the dict changed size during the loop over it; loop over list(d)");
    return self->position < self->count ? t->entries.at[self->position++]->key : NULL;
}

static rf_object *next_shown(rf_context *cx, rf_iterator *base) {
    walk *self = (walk *)base;
    rf_object *key = next_key(cx, self);
    if (!key || self->shows == KEYS) return key;
    rf_object *value = self->keys ? rf_get_item(cx, self->mapping, key)
                                  : self->mapping->dict->entries.at[self->position - 1]->value;
    return self->shows == VALUES ? value : rf_new_pair(cx, key, value);
}

rf_iterator *rf_iterate_mapping(rf_context *cx, rf_object *x) {
    walk *self = RF_NEW(cx->arena, walk, 1);
    self->base.next = next_shown;
    self->mapping = x->kind == RF_OBJECT_VIEW ? x->mapping : x;
    self->shows = x->kind == RF_OBJECT_VIEW ? x->shows : KEYS;
    if (self->mapping->kind == RF_OBJECT_DICT)
        self->count = self->mapping->dict->entries.count;
    else
        self->keys = rf_iterate(cx, self->mapping);
    return &self->base;
}

static rf_object *view_length(rf_context *cx, rf_object *view) {
    return rf_length_of(cx, view->mapping);
}

static bool view_has_key(rf_context *cx, rf_object *view, rf_object *key) {
    return rf_ask_contains(cx, view->mapping, key)->value.b8;
}

bool rf_is_keys_view(const rf_object *x) { return x->kind == RF_OBJECT_VIEW && x->shows == KEYS; }

const rf_protocol *rf_view_protocol(const rf_object *view) {
    static const rf_protocol of_keys = {.length = view_length, .contains = view_has_key};
    static const rf_protocol of_others = {.length = view_length};
    return view->shows == KEYS ? &of_keys : &of_others;
}

static rf_object *call_view(rf_context *cx, const rf_call *call) {
    rf_object *view = rf_object_new(cx, RF_OBJECT_VIEW);
    view->mapping = call->arg[0];
    view->shows = call->variant;
    return view;
}

static rf_object *call_get(rf_context *cx, const rf_call *call) {
    if (!rf_ask_contains(cx, call->arg[0], call->arg[1])->value.b8) return default_of(cx, call);
    return rf_get_item(cx, call->arg[0], call->arg[1]);
}

static rf_object *call_contains(rf_context *cx, const rf_call *call) {
    return rf_new_number(cx, rf_ask_contains(cx, call->arg[0], call->arg[1]));
}

const rf_function rf_mapping_methods[] = {
    {"keys", "mapping", 0, call_view, KEYS},
    {"values", "mapping", 0, call_view, VALUES},
    {"items", "mapping", 0, call_view, ITEMS},
    {"get", "mapping key default?", RF_ITERATES, call_get, 0},
    {"__contains__", "mapping key", RF_FOR_PROGRAMS, call_contains, 0},
    {0},
};
