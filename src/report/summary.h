/* src/report/summary.h: one line on a run that has ended. */
#ifndef RF_REPORT_SUMMARY_H
#define RF_REPORT_SUMMARY_H
#include "runner/request.h"

void rf_summary_print(const rf_outcome *outcome, double seconds, FILE *out);
#endif
