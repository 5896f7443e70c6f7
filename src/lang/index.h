/* src/lang/index.h: NumPy's indexing. Slices, a mask on the rows and a choice of columns stream;
 * any other use of arrays as indices is a lookup, for which the indexed array must fit in memory.
 */
#ifndef RF_LANG_INDEX_H
#define RF_LANG_INDEX_H
#include "lang/object.h"

rf_object *rf_index_array(rf_interpreter *in, rf_object *array, rf_object *index);
#endif
