/* src/lang/registry/registry.h: the language's built-in names and attributes, for any front end.
 *
 * With a context from here, and inside rf_context_guard, a caller needs no job, scope or syntax
 * tree. It goes on with object/call.h, object/items.h, numpy/operators/operators.h and
 * object/pending.h. */
#ifndef RF_LANG_REGISTRY_REGISTRY_H
#define RF_LANG_REGISTRY_REGISTRY_H
#include "base/text.h"
#include "lang/object/call.h"

/* The graph and the host must outlive the context. It owns nothing outside the graph's arena. */
rf_context rf_context_of(rf_graph *graph, const rf_job_host *host);

/* These two raise for an unknown name, with what to write instead or the nearest known name. */

/* A name such as "sum", "float32", "open" or "np.linalg.norm". "np." may be left out. Where Python
 * and NumPy each have a function of the name, it is NumPy's. */
rf_object *rf_lookup_builtin(rf_context *cx, const char *path);
rf_object *rf_lookup_attribute(rf_context *cx, rf_object *owner, const char *name);
/* The same, but NULL if there is none. */
rf_object *rf_find_attribute(rf_context *cx, rf_object *owner, const char *name);

/* The function or constant that is spelled so, or NULL. */
rf_object *rf_find_builtin(rf_context *cx, rf_spelling spelling, const char *name);
void rf_offer_builtins(rf_spelling spelling, rf_nearest *nearest);
#endif
