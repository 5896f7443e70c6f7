/* src/lang/inputs/meaning.h: what the files say that a dataset's stored numbers stand for. The
 * files of one input may each say something else, which then applies to that file's rows. */
#ifndef RF_LANG_INPUTS_MEANING_H
#define RF_LANG_INPUTS_MEANING_H
#include "lang/inputs/codes.h"

/* Attributes that are compared together are neighbours. */
typedef enum {
    RF_CF_UNSIGNED,
    RF_CF_SCALE,
    RF_CF_OFFSET,
    RF_CF_FILL,
    RF_CF_MISSING,
    RF_CF_VALID_RANGE,
    RF_CF_VALID_MIN,
    RF_CF_VALID_MAX,
    RF_CF_UNITS,
    RF_CF_CALENDAR,
    RF_CF_FLAG_VALUES,
    RF_CF_FLAG_MASKS,
    RF_CF_FLAG_MEANINGS,
    RF_NWB_CONVERSION,
    RF_NWB_OFFSET,
    RF_NWB_UNIT,
    RF_PANDAS_DTYPE,
    RF_ATTRIBUTE_COUNT,
} rf_attribute;

const char *rf_attribute_name(rf_attribute which);

/* What one file says. Bounds have the units and calendar of their coordinate, unless they have
 * their own. */
typedef struct {
    const char *file, *name; /* the name has the field, if there is one */
    const rf_type *type;
    const rf_value *values[RF_ATTRIBUTE_COUNT]; /* RF_VALUE_NONE where the file has none */
    const rf_coding *coding;
    uint64_t categories; /* for codes, a hash of their table */
    bool is_netcdf;      /* false unless the format was asked for */
    bool is_static;      /* the files share its rows (base/type.h) */
    int64_t rows;
} rf_meaning;
typedef RF_LIST(const rf_meaning *) rf_meanings;

/* Whether the leaf's numbers are sure to stand for the same in all its files. This makes a few
 * queries of all the files together, and none of each. */
bool rf_files_alike(rf_context *cx, rf_input_leaf source);
/* One for each file that has the dataset, or one for them all if they are alike. */
rf_meanings rf_meanings_of(rf_context *cx, rf_input_leaf source, bool with_format);
/* Those of each source, one after another. */
rf_meanings rf_meanings_of_all(rf_context *cx, rf_input_leaves sources, bool with_format);

/* The same pointer for all the places that name one leaf of one input. */
const void *rf_input_leaf_identity(rf_context *cx, rf_input_leaf source);
const rf_type *rf_input_leaf_type(rf_context *cx, rf_input_leaf source);
/* Whether there are any, and none is a field. */
bool rf_are_datasets(rf_input_leaves sources);
/* The calendar that a file names, or else the default. */
const char *rf_calendar_name(const rf_meaning *part);
#endif
