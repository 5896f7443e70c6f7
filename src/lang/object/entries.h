/* src/lang/object/entries.h: an index as a list of entries, which is what reading by it
 * (selection.h) and assigning by it (assignment.h) both start from. */
#ifndef RF_LANG_OBJECT_ENTRIES_H
#define RF_LANG_OBJECT_ENTRIES_H
#include "lang/lower/box.h"
#include "lang/object/object.h"

enum { RF_MOST_ENTRIES = 2 * RF_MAX_DIMS + 1 };

/* RF_GAP is a `...` that stands for no axes, yet separates the entries around it. */
typedef enum {
    RF_NEW_AXIS,
    RF_GAP,
    RF_BY_RANGE,
    RF_BY_POSITION,
    RF_BY_POSITIONS,
    RF_BY_MASK
} rf_index_kind;

typedef struct {
    rf_index_kind kind;
    int axis;               /* of the indexed array */
    const rf_object *slice; /* RF_BY_RANGE; NULL for the whole axis */
    rf_node *node;          /* the kinds after RF_BY_RANGE */
    bool was_mask;          /* RF_BY_POSITIONS */
} rf_index_entry;

/* An index with an entry for every axis of x. */
typedef struct rf_selection {
    rf_node *x;
    rf_index_entry at[RF_MOST_ENTRIES];
    int count, arrays;
    bool copies, has_ellipsis;
} rf_selection;

/* Reads and checks an index for x. */
rf_selection rf_read_entries(rf_context *cx, rf_node *x, rf_object *index);
/* A flag adds an axis of length 1, and picks the one position on it, or none. */
void rf_add_axes_of_flags(rf_context *cx, rf_selection *s);
/* The mask, in the shape of the axes that it covers. As in NumPy, an axis of length 0 fits any. */
rf_node *rf_fitted_mask(rf_context *cx, const rf_node *x, rf_index_entry e);
/* Where the mask is true, counted in C order over its axes. */
rf_node *rf_mask_positions(rf_context *cx, const rf_node *x, rf_index_entry e);
/* Makes each mask a list of positions. The axes that one covers become one axis. */
void rf_list_masks(rf_context *cx, rf_selection *s);
/* NumPy puts the axes of the index arrays where the first of them stands, unless another kind of
 * entry comes between those and the integers; then they go first. Returns that entry's number. */
int rf_place_of_arrays(const rf_selection *s);
/* An integer index as a position from 0, now. */
int64_t rf_computed_position(rf_context *cx, const rf_node *x, int axis, rf_node *index);
/* Raises if x has fewer axes. */
void rf_check_index_count(rf_context *cx, const rf_node *x, int count);
/* The same index for x, which may have more axes after those that it was read for. */
rf_selection rf_selection_for(const rf_selection *read, rf_node *x);
/* The box of x that the slices and integers pick. They become an index into that box, of which they
 * take all. x has axes. */
rf_array_box rf_split_box(rf_context *cx, rf_selection *s);
#endif
