/* src/lang/eval/parameters.h: a job's dealings with its command line: param(). */
#ifndef RF_LANG_EVAL_PARAMETERS_H
#define RF_LANG_EVAL_PARAMETERS_H
#include "lang/object/call.h"

extern const rf_function rf_param_function;

/* Before the job runs: every argument is name=value, and no name comes twice. */
void rf_check_arguments_distinct(rf_context *cx);
/* After it: some param() took each of them. */
void rf_check_arguments_used(rf_context *cx);
#endif
