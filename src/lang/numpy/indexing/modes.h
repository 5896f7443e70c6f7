/* src/lang/numpy/indexing/modes.h: what mode= does with an index that is out of range. */
#ifndef RF_LANG_NUMPY_MODES_H
#define RF_LANG_NUMPY_MODES_H
#include "lang/object/object.h"

/* Integers as int64 below `length`, and not negative. The mode is "wrap", "clip", or "raise", for
 * which NULL stands. That fails with the message, in which {0} is the index and {1} the length; or
 * if there is none, it leaves the check to the caller. */
rf_node *rf_index_by_mode(rf_context *cx, rf_node *index, rf_node *length, rf_object *mode,
                          const char *message);
#endif
