/* src/lang/eval/parameters.h: a job's dealings with its command line: param() and print(). */
#ifndef RF_LANG_EVAL_PARAMETERS_H
#define RF_LANG_EVAL_PARAMETERS_H
#include "lang/object/object.h"

/* Before the job runs: every argument is name=value, and no name comes twice. */
void rf_check_arguments_distinct(rf_context *cx);
/* After it: some param() took each of them. */
void rf_check_arguments_used(rf_context *cx);

/* The value that x will have in the run, to print or to store in an attribute. */
rf_pending rf_to_pending(rf_context *cx, rf_object *x);
#endif
