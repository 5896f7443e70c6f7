/* src/lang/numpy/sorting/record_order.h: the order of records. */
#ifndef RF_LANG_NUMPY_RECORD_ORDER_H
#define RF_LANG_NUMPY_RECORD_ORDER_H
#include "lang/object/composite.h"

/* NumPy's argsort of records along an axis: by the fields that `first` names, which may be NULL,
 * and then by the others. */
rf_object *rf_order_of_records(rf_context *cx, rf_object *records, rf_object *first,
                               rf_object *axis);
#endif
