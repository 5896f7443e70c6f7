/* src/report/description.h: what riffle describe prints. Call inside a guard on the arena. */
#ifndef RF_REPORT_DESCRIPTION_H
#define RF_REPORT_DESCRIPTION_H
#include "runner/tools/describe.h"

void rf_description_print(rf_arena *arena, const rf_description *description, FILE *out);
#endif
