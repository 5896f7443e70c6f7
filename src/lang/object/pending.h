/* src/lang/object/pending.h: values that only the run can tell, as a job prints or stores them. */
#ifndef RF_LANG_OBJECT_PENDING_H
#define RF_LANG_OBJECT_PENDING_H
#include "lang/object/object.h"

/* The value that x will have in the run, to print or to store in an attribute. */
rf_pending rf_to_pending(rf_context *cx, rf_object *x);
#endif
