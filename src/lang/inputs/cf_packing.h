/* src/lang/inputs/cf_packing.h: how CF's attributes turn one file's stored numbers into values.
 * Where the conventions leave room, this does as netCDF4-python does. */
#ifndef RF_LANG_INPUTS_CF_PACKING_H
#define RF_LANG_INPUTS_CF_PACKING_H
#include "lang/inputs/meaning.h"

typedef RF_LIST(rf_scalar) rf_scalars;

typedef struct {
    const char *fault; /* NULL, or why an attribute cannot be used; the rest then goes without it */
    rf_dtype dtype;    /* of the stored numbers, once they have their true sign */
    double scale, offset;
    rf_scalars markers;      /* the stored numbers that mean "missing", but for NaN */
    rf_scalars default_fill; /* netCDF's, if it applies and is no marker already */
    rf_scalar least,
        greatest; /* that are valid, of `dtype`; at its extremes if there is no limit */
} rf_packing;

/* What leaves a number as it is. Adding +0 would change -0. */
#define RF_NO_SCALE 1.0
#define RF_NO_OFFSET (-0.0)

rf_packing rf_packing_of(rf_context *cx, const rf_meaning *meaning);
/* The dtype's least or greatest value, which for a float is infinite. */
rf_scalar rf_extreme(rf_dtype dtype, bool greatest);

/* By value, whatever the dtypes, and with NaN equal to NaN. */
bool rf_scalars_equal(rf_scalar a, rf_scalar b);
bool rf_scalars_include(rf_scalars scalars, rf_scalar wanted);
#endif
