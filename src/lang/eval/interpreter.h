/* src/lang/eval/interpreter.h: the state of one evaluation of a job's text. */
#ifndef RF_LANG_EVAL_INTERPRETER_H
#define RF_LANG_EVAL_INTERPRETER_H
#include "lang/lower/context.h"
#include "lang/syntax/source.h"

typedef struct {
    rf_context context; /* first, so that the interpreter can be found from it */
    const rf_job *job;
    struct rf_scope *scope; /* of the code being evaluated */
    const rf_pos *caller;   /* of the function being evaluated, or NULL */
} rf_interpreter;

/* Every context that reaches this folder is an interpreter's, since nothing else makes its
 * functions, closures and generators. */
static inline rf_interpreter *rf_interpreter_of(rf_context *cx) { return (rf_interpreter *)cx; }

/* Makes a place in the job's text the one that failures point at. */
static inline void rf_point_at(rf_context *cx, rf_pos at) {
    at.caller = rf_interpreter_of(cx)->caller;
    cx->g->at = at;
}
#endif
