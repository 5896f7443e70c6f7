#include "lang/object/pending.h"

#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/set.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/strings/functions.h"

static rf_pending pending_strings(rf_context *cx, rf_strings s) {
    rf_pending array = {.kind = RF_VALUE_ARRAY, .node = s.node, .at = cx->g->at};
    if (!s.dictionary) {
        array.is_strings = true;
        return array;
    }
    rf_pending items[] = {array, array};
    items[0].node = rf_rows_of_strings(cx, s).values;
    items[1].node = rf_string_sizes(cx, s);
    return (rf_pending){.kind = RF_VALUE_LIST,
                        .items = rf_arena_copy(cx->arena, items, sizeof items),
                        .count = 2,
                        .at = cx->g->at,
                        .is_strings = true};
}

rf_pending rf_to_pending(rf_context *cx, rf_object *x) {
    if (rf_protocol_of(x)->to_pending) return rf_protocol_of(x)->to_pending(cx, x);
    rf_pending pending = {.kind = RF_VALUE_NONE, .at = cx->g->at};
    if (rf_is_lazy(x) || rf_is_set(x)) x = rf_items_of(cx, x);
    if (x->kind == RF_OBJECT_DTYPE || x->kind == RF_OBJECT_TYPE)
        x = rf_format_object(cx, x, 's', "");
    if (x->kind == RF_OBJECT_TEXT) {
        x = rf_join_texts(cx, &x, 1); /* which accounts for its size */
        pending.kind = RF_VALUE_TEXT;
        pending.parts = x->parts;
        pending.count = x->part_count;
    } else if (rf_is_sequence(x)) {
        rf_descend(cx);
        rf_spend(cx, (int64_t)x->count * 2 * (int64_t)sizeof(rf_pending));
        rf_pending *items = RF_NEW(cx->arena, rf_pending, x->count);
        for (int i = 0; i < x->count; i++) items[i] = rf_to_pending(cx, x->items[i]);
        pending.kind = RF_VALUE_LIST;
        pending.items = items;
        pending.count = x->count;
        rf_ascend(cx);
    } else if (rf_time_type_of(x)) {
        pending.kind = RF_VALUE_ARRAY;
        pending.node = rf_to_times(cx, x).ticks;
        pending.times = rf_time_type_of(x);
    } else if (rf_as_strings(cx, x)) {
        pending = pending_strings(cx, rf_coded_leaf(cx, rf_as_strings(cx, x), 0));
    } else if (x->kind == RF_OBJECT_DICT) {
        RF_REFUSE(cx,
                  "a dict cannot be printed as one value; write print(**d), or print(name=str(d))");
    } else if (x->kind != RF_OBJECT_NONE) {
        pending.kind = RF_VALUE_ARRAY;
        pending.node = rf_graph_canonical(cx->g, rf_to_node(cx, x));
    }
    return pending;
}
