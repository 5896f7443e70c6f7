#include "lang/object/views.h"

typedef struct rf_link {
    const struct rf_link *base;  /* NULL for an owner */
    const struct rf_link *owner; /* at the end of the bases */
    const rf_view_kind *kind;
    void *how;
    rf_object *first; /* of an owner: its elements before any write */
} rf_link;

/* Its objects are snapshots. */
typedef struct rf_write {
    const rf_link *through;
    rf_object *value;
    rf_object *before, *after; /* the owner; `after` is NULL until it is needed */
    rf_pos at;
} rf_write;

static rf_object *copy_of(rf_context *cx, const rf_object *x) {
    return rf_arena_copy(cx->arena, x, sizeof *x);
}

static bool has_memory(const rf_object *x) { return x->memory && x->kind != RF_OBJECT_DATASET; }

rf_object *rf_snapshot(rf_context *cx, rf_object *x) {
    if (has_memory(x)) {
        x = copy_of(cx, rf_up_to_date(cx, x));
        x->memory = RF_NEW(cx->arena, rf_alias_set, 1);
        x->link = NULL;
        x->seen = NULL;
    } else if (rf_is_sequence(x) || x->kind == RF_OBJECT_SLICE) {
        x = rf_new_sequence(cx, x->kind, x->items, x->count);
        rf_descend(cx);
        for (int i = 0; i < x->count; i++) x->items[i] = rf_snapshot(cx, x->items[i]);
        rf_ascend(cx);
    }
    return x;
}

static const rf_link *link_of(rf_context *cx, rf_object *x) {
    if (x->link) return x->link;
    rf_link *own = RF_NEW(cx->arena, rf_link, 1);
    *own = (rf_link){.owner = own, .first = rf_snapshot(cx, x)};
    return x->link = own;
}

rf_object *rf_may_share(rf_object *view, const rf_object *base) {
    if (!has_memory(base) || !rf_is_array(view) || rf_is_numpy_scalar(view)) return view;
    view->memory = base->memory;
    view->seen = base->seen;
    view->link = NULL;
    return view;
}

static rf_object *linked(rf_context *cx, rf_object *view, const rf_object *sharer, rf_link link) {
    link.owner = link.base->owner;
    rf_may_share(view, sharer)->link = rf_arena_copy(cx->arena, &link, sizeof link);
    return view;
}

rf_object *rf_link_view(rf_context *cx, rf_object *view, rf_object *base, const rf_view_kind *kind,
                        void *how) {
    if (!has_memory(view) || !has_memory(base)) return view;
    return linked(cx, view, base, (rf_link){link_of(cx, base), .kind = kind, .how = how});
}

rf_object *rf_link_view_beside(rf_context *cx, rf_object *view, const rf_object *other,
                               const rf_view_kind *kind, void *how) {
    return linked(cx, view, other, (rf_link){other->link->base, .kind = kind, .how = how});
}

bool rf_is_linked(const rf_object *x) { return x->link && x->link->base; }

rf_object *rf_new_view(rf_context *cx, rf_node *node, const rf_object *base) {
    if (rf_is_numpy_scalar(base)) return rf_new_array(cx, node);
    return rf_may_share(rf_new_ndarray(cx, node), base);
}

rf_object *rf_new_alias(rf_context *cx, rf_node *node, rf_object *base) {
    rf_object *alias = rf_new_view(cx, node, base);
    if (!has_memory(base)) return alias;
    alias->link = link_of(cx, base);
    alias->is_contiguous = base->is_contiguous;
    return alias;
}

static rf_object *taken(rf_context *cx, const rf_link *link, rf_object *base) {
    return link->kind->get(cx, base, link->how);
}

/* The links from the owner's first view down to `last`. Nothing limits their number. */
typedef RF_LIST(const rf_link *) link_list;
static link_list path_to(rf_context *cx, const rf_link *last) {
    link_list path = {0};
    for (const rf_link *link = last; link->base; link = link->base) path.count++;
    rf_spend(cx, path.count * (int64_t)sizeof(rf_object));
    path.at = RF_NEW(cx->arena, const rf_link *, path.count);
    for (int i = path.count - 1; i >= 0; i--, last = last->base) path.at[i] = last;
    return path;
}

static rf_object *owner_after(rf_context *cx, rf_write *write) {
    if (write->after) return write->after;
    rf_pos use = cx->g->at;
    cx->g->at = write->at;
    link_list path = path_to(cx, write->through);
    rf_object **bases = RF_NEW(cx->arena, rf_object *, path.count), *value = write->value;
    for (int i = 0; i < path.count; i++)
        bases[i] = i ? taken(cx, path.at[i - 1], bases[i - 1]) : write->before;
    for (int i = path.count - 1; i >= 0; i--)
        value = path.at[i]->kind->put(cx, bases[i], path.at[i]->how, value);
    cx->g->at = use;
    return write->after = value;
}

/* `view`, with the elements that `write` has left it. */
static rf_object *showing(rf_context *cx, const rf_object *view, const rf_object *elements,
                          rf_write *write) {
    rf_object *now = copy_of(cx, elements);
    now->memory = view->memory;
    now->link = view->link;
    now->seen = write;
    now->is_contiguous = view->is_contiguous;
    return now;
}

static _Noreturn void refuse_use(rf_context *cx, const rf_object *view, const rf_write *write) {
    const char *where = rf_line_text(cx, "on", write->at, "earlier");
    if (view->kind == RF_OBJECT_DATASET)
        RF_REFUSE(cx,
                  "this dataset was operated on in place %s, under another name, but datasets do "
                  "not change; read it first, with x = d[:]",
                  where);
    RF_REFUSE(cx,
              "the assignment %s may or may not have changed this array in NumPy, where reshape() "
              "and the like give a view or a copy; call .copy() on their result to keep the two "
              "apart, or make this array anew from the one that was assigned to",
              where);
}

static rf_object *after(rf_context *cx, const rf_object *view, rf_write *write) {
    if (!view->link || view->link->owner != write->through->owner) refuse_use(cx, view, write);
    link_list path = path_to(cx, view->link);
    int next = path.count;
    while (next && path.at[next - 1] != write->through) next--;
    rf_object *elements = next ? write->value : owner_after(cx, write);
    for (; next < path.count; next++) elements = taken(cx, path.at[next], elements);
    return showing(cx, view, elements, write);
}

rf_object *rf_after_write(rf_context *cx, const rf_object *view, const rf_object *written) {
    return after(cx, view, written->seen);
}

rf_object *rf_up_to_date(rf_context *cx, rf_object *x) {
    rf_write *latest = x->memory ? x->memory->latest : NULL;
    if (latest && latest != x->seen) *x = *after(cx, x, latest);
    return x;
}

void rf_check_changeable(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_DATASET)
        RF_REFUSE_AS(cx, PERMISSION, "%s cannot be changed%s", rf_describe(cx, x),
                     x->place->is_output
                         ? " once it is written; finish the array first, and then write it"
                         : ", as its file is open for reading; change an array of its elements, "
                           "which x = d[:] gives");
    if (!x->memory)
        RF_REFUSE_AS(cx, TYPE, "%s cannot be changed in place; only an array can",
                     rf_describe(cx, x));
    if (x->memory->is_read_only)
        RF_REFUSE(cx, "this array is read-only; change a copy, which x = x.copy() gives");
    rf_up_to_date(cx, x);
}

rf_object *rf_overwrite(rf_context *cx, rf_object *x, rf_object *value) {
    const rf_link *link = link_of(cx, x);
    rf_write *last = x->seen, *write = RF_NEW(cx->arena, rf_write, 1);
    *write = (rf_write){link, rf_snapshot(cx, value), link->owner->first, .at = cx->g->at};
    if (last && last->through->owner == link->owner)
        write->before = last->through == link ? last->before : owner_after(cx, last);
    rf_object *written = showing(cx, x, write->value, write);
    if (cx->keeps_objects) return cx->written = written;
    x->memory->latest = write;
    *x = *written;
    return x;
}
