/* src/lang/object/views.h: writes to arrays, and what other views of their memory then show.
 *
 * Nodes never change, so a write gives its array another node. An array that NumPy would make a
 * view has a link, which says how it comes from its base. When another view is next used, the write
 * is carried up those links to the array that owns the memory, and that view is taken again.
 *
 * Some functions, like reshape(), give a view or a copy as NumPy's strides decide. Such a result
 * has no link to its base. After a write to either of the two, using the other raises.
 *
 * A front end that sets cx->keeps_objects has no object changed. It finds each write in
 * cx->written, and asks rf_after_write what becomes of the views that it holds. */
#ifndef RF_LANG_OBJECT_VIEWS_H
#define RF_LANG_OBJECT_VIEWS_H
#include "lang/object/object.h"

/* One way to make a view. `how` is what rf_link_view was given. Neither changes anything. */
typedef struct {
    rf_object *(*get)(rf_context *cx, rf_object *base, void *how);
    /* The base, once the view has those elements. */
    rf_object *(*put)(rf_context *cx, rf_object *base, void *how, rf_object *view);
} rf_view_kind;

/* These return `view`, a new object that was just made from `base`. They leave it alone unless both
 * are arrays with memory, which datasets and NumPy's scalars are not. */
rf_object *rf_link_view(rf_context *cx, rf_object *view, rf_object *base, const rf_view_kind *kind,
                        void *how);
/* The same, where `kind` and `how` take it from the base that `other` is linked to. */
rf_object *rf_link_view_beside(rf_context *cx, rf_object *view, const rf_object *other,
                               const rf_view_kind *kind, void *how);
bool rf_is_linked(const rf_object *x);
/* For a view that cannot be linked. It accepts a DATASET as the view. */
rf_object *rf_may_share(rf_object *view, const rf_object *base);

/* A new array that may share the memory of `base`, which is any object. With no axes, it is a NumPy
 * scalar only if `base` is one. */
rf_object *rf_new_view(rf_context *cx, rf_node *node, const rf_object *base);
/* The same, for all of its elements just as they are. */
rf_object *rf_new_alias(rf_context *cx, rf_node *node, rf_object *base);

/* Whether NumPy is sure to lay out in C order what it computes from x, element by element. */
static inline bool rf_gives_c_order(const rf_object *x) {
    return x->kind != RF_OBJECT_ARRAY ? !rf_is_sequence(x)
                                      : x->is_contiguous || x->node->shape.ndim < 2;
}

/* Any object as it is now, whatever is later done to it or to its items. */
rf_object *rf_snapshot(rf_context *cx, rf_object *x);

/* Returns x, which is any object, after it has caught up with the writes to its memory. */
rf_object *rf_up_to_date(rf_context *cx, rf_object *x);

/* Raises unless x is an array that can be written to. */
void rf_check_changeable(rf_context *cx, rf_object *x);
/* Gives such an x the elements of `value`, an array of the same type and shape. Returns the array
 * as it then is. */
rf_object *rf_overwrite(rf_context *cx, rf_object *x, rf_object *value);
/* What `view` shows after the write that gave `written`, which shares its memory. */
rf_object *rf_after_write(rf_context *cx, const rf_object *view, const rf_object *written);
#endif
