/* src/lang/numpy/elementwise/ufunc.h: what the element-wise functions share: NumPy's dtype=, and
 * the promotion of their operands. */
#ifndef RF_LANG_NUMPY_UFUNC_H
#define RF_LANG_NUMPY_UFUNC_H
#include "lang/object/call.h"

/* The parameters of the calls that rf_read_ufunc takes. */
#define RF_OF_ONE "x out! where! dtype? casting!"
#define RF_OF_TWO "x1 x2 out! where! dtype? casting!"

typedef struct {
    const char *name;
    rf_object *operands[2]; /* see convert.h; the second may be NULL */
    bool has_dtype;         /* dtype= was given, so the operands have been cast to... */
    rf_dtype dtype;         /* ...this */
} rf_ufunc;

rf_ufunc rf_read_ufunc(rf_context *cx, const rf_call *call);
/* Refuses a result that does not have the dtype that was asked for. */
rf_object *rf_ufunc_result(rf_context *cx, const rf_ufunc *u, rf_node *result);
/* The operands in their common dtype, broadcast together. */
void rf_ufunc_nodes(rf_context *cx, const rf_ufunc *u, rf_node *nodes[2]);
/* The same, after each array of integers has become the narrowest float that holds it. */
void rf_ufunc_floats(rf_context *cx, const rf_ufunc *u, rf_node *nodes[2]);

/* Replaces objects by operands, skipping NULLs, and returns their common dtype. */
rf_dtype rf_make_operands(rf_context *cx, rf_object **objects, int count);
void rf_convert_and_broadcast(rf_context *cx, rf_object *const *operands, rf_dtype type,
                              rf_node **nodes, int count);
#endif
