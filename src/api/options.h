/* src/api/options.h: a context's options, which are set from their text. */
#ifndef RF_API_OPTIONS_H
#define RF_API_OPTIONS_H
#include "api/context.h"

void rf_options_free(riffle_context *context);
#endif
