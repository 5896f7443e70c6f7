/* src/lang/inputs/agreement.h: whether the stored numbers of two files stand for the same. */
#ifndef RF_LANG_INPUTS_AGREEMENT_H
#define RF_LANG_INPUTS_AGREEMENT_H
#include "lang/inputs/meaning.h"

typedef enum {
    RF_SCALING,
    RF_MISSING_VALUES,
    RF_VALID_RANGE,
    RF_UNITS,
    RF_FLAGS,
    RF_NWB_SCALING,
    RF_PANDAS_TIMES,
    RF_CODING, /* which no attribute tells */
    RF_ASPECT_COUNT,
} rf_aspect;

typedef enum {
    RF_AGREE,
    RF_ATTRIBUTES_DIFFER, /* equal numbers are equal values, but one's attributes do not fit both */
    RF_NUMBERS_DIFFER,
} rf_agreement;

typedef struct {
    rf_agreement agreement;
    const rf_meaning *a, *b;
    rf_attribute attribute; /* the first that differs, unless the aspect is RF_CODING */
} rf_difference;

rf_aspect rf_aspect_of(rf_attribute which);
/* The gravest among any of them. Those with no rows are passed over, but for the first if
 * `first_counts`. */
rf_difference rf_find_difference(rf_context *cx, rf_meanings all, rf_aspect aspect,
                                 bool first_counts);
bool rf_values_equal(const rf_value *a, const rf_value *b);
bool rf_holds_times(const rf_meaning *meaning);
#endif
