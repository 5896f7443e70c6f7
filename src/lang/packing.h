/* src/lang/packing.h: the CF attributes that say what a dataset's numbers stand for. Joined files
 * may each have their own, which then apply to that file's rows. */
#ifndef RF_LANG_PACKING_H
#define RF_LANG_PACKING_H
#include "lang/place.h"

typedef enum {
    RF_CF_FILL,
    RF_CF_MISSING,
    RF_CF_UNSIGNED,
    RF_CF_SCALE,
    RF_CF_OFFSET,
    RF_CF_UNITS,
    RF_CF_CALENDAR,
    RF_CF_COUNT,
} rf_cf_attribute;

/* One file's share of a dataset. A value that the file lacks is RF_VALUE_NONE. */
typedef struct {
    const char *file;
    int64_t end; /* of its rows in the whole */
    rf_value values[RF_CF_COUNT];
} rf_packed_part;

typedef struct {
    const char *function; /* the one being called, for messages */
    const rf_place *dataset;
    rf_node *stored;
    bool is_whole;
    RF_LIST(rf_packed_part) parts; /* at least one */
} rf_packed;

/* From an input dataset of numbers, or some of its rows. Units and calendars only `with_units`. */
rf_packed rf_to_packed(rf_interpreter *in, rf_object *x, const char *function, bool with_units);
/* float64, with NaN for what is missing. */
rf_node *rf_unpacked(rf_interpreter *in, const rf_packed *x);
/* For each element, its part's value: a scalar if they all agree. */
rf_node *rf_by_part(rf_interpreter *in, const rf_packed *x, const rf_scalar *values);

/* Raises if the files' numbers stand for different things, so that no one set of attributes could
 * describe a copy of them. */
void rf_check_packed_alike(rf_interpreter *in, const rf_place *dataset);
#endif
