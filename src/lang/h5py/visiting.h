/* src/lang/h5py/visiting.h: walks all that lies below a group, as h5py does: depth first, in the
 * order of the names, each object once, and without following soft links. */
#ifndef RF_LANG_H5PY_VISITING_H
#define RF_LANG_H5PY_VISITING_H
#include "lang/object/call.h"

/* group.visit(function), or with a true variant visititems(). */
rf_object *rf_call_visit(rf_context *cx, const rf_call *call);
/* The names that those give, as a list. */
rf_object *rf_names_below(rf_context *cx, rf_object *group);
rf_object *rf_call_names_below(rf_context *cx, const rf_call *call);
#endif
