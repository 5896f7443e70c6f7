/* src/lang/eval/names.h: what a name in a job's text means. An unknown one raises, with what to
 * write instead or the nearest known name. */
#ifndef RF_LANG_EVAL_NAMES_H
#define RF_LANG_EVAL_NAMES_H
#include "lang/object/object.h"

/* A variable, or else a built-in. */
rf_object *rf_lookup_name(rf_context *cx, const char *name);
/* owner.name */
rf_object *rf_lookup_dotted_name(rf_context *cx, rf_object *owner, const char *name);
#endif
