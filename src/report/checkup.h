/* src/report/checkup.h: prints what riffle doctor found. */
#ifndef RF_REPORT_CHECKUP_H
#define RF_REPORT_CHECKUP_H
#include "runner/tools/doctor.h"

void rf_checkup_print(const rf_checkup *checkup, FILE *out);
int rf_checkup_problems(const rf_checkup *checkup);
#endif
