/* src/io/inputs/written_times.h: knows the times that Riffle has written as CF's numbers
 * (base/times.h). Private to src/io. Call inside a guard. */
#ifndef RF_IO_INPUTS_WRITTEN_TIMES_H
#define RF_IO_INPUTS_WRITTEN_TIMES_H
#include "base/type.h"

/* NULL if the dataset has no such attribute, and "" if that is not one string. */
typedef const char *rf_text_attribute(void *dataset, const char *name);

/* The type of those times, or else the `stored` type itself. */
const rf_type *rf_type_of_written_times(rf_arena *arena, const rf_type *stored,
                                        rf_text_attribute *attribute, void *dataset);
#endif
