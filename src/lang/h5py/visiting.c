#include "lang/h5py/visiting.h"

#include "lang/h5py/files.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"

/* A job makes one name for each object. */
static bool is_first_meeting(rf_context *cx, rf_map *seen, const rf_file_object *place) {
    if (place->is_output && !(place = place->earlier)) return true;
    void **slot =
        rf_map_slot(cx->arena, seen, &place->entry.identity, sizeof place->entry.identity);
    bool is_first = !*slot;
    *slot = seen;
    return is_first;
}

static void list_below(rf_context *cx, rf_object *group, const char *prefix, rf_map *seen,
                       rf_object *found) {
    rf_names names = rf_names_in(cx, group->place, false);
    rf_sort_names(names);
    rf_descend(cx);
    for (int i = 0; i < names.count; i++) {
        rf_count_step(cx);
        rf_object *member = rf_get_item(cx, group, rf_new_text(cx, names.at[i]));
        const rf_entry *entry =
            member->place->earlier ? &member->place->earlier->entry : &member->place->entry;
        if (entry->link || rf_is_broken_link(entry) || !is_first_meeting(cx, seen, member->place))
            continue;
        const char *name = rf_arena_printf(cx->arena, "%s%s", prefix, names.at[i]);
        rf_append(cx, found, rf_new_text(cx, name));
        if (member->kind == RF_OBJECT_GROUP)
            list_below(cx, member, rf_arena_printf(cx->arena, "%s/", name), seen, found);
    }
    rf_ascend(cx);
}

rf_object *rf_names_below(rf_context *cx, rf_object *group) {
    rf_map seen = {0};
    rf_object *names = rf_new_list(cx);
    is_first_meeting(cx, &seen, group->place);
    list_below(cx, group, "", &seen, names);
    return names;
}

rf_object *rf_call_names_below(rf_context *cx, const rf_call *call) {
    if (call->arg[0]->kind != RF_OBJECT_GROUP)
        RF_REFUSE_AS(cx, TYPE, "%s() takes a group, not %s", call->name,
                     rf_describe(cx, call->arg[0]));
    return rf_names_below(cx, call->arg[0]);
}

rf_object *rf_call_visit(rf_context *cx, const rf_call *call) {
    const rf_object *names = rf_call_names_below(cx, call);
    rf_pos at = cx->g->at;
    for (int i = 0; i < names->count; i++) {
        rf_argument arguments[] = {{NULL, names->items[i], at},
                                   {NULL, rf_get_item(cx, call->arg[0], names->items[i]), at}};
        rf_object *result = rf_call_object(cx, call->arg[1], arguments, 1 + call->variant);
        if (result->kind != RF_OBJECT_NONE) return result;
    }
    return rf_object_new(cx, RF_OBJECT_NONE);
}
