/* src/report/report.h: the file that --report asks for, as docs/command-line.md describes it.
 * Local. */
#ifndef RF_REPORT_REPORT_H
#define RF_REPORT_REPORT_H
#include "runner/request.h"

/* Call inside a guard on the arena. */
const char *rf_report_json(rf_arena *arena, const rf_outcome *outcome, double seconds);
rf_status rf_report_write(rf_side_file file, const rf_outcome *outcome, double seconds,
                          rf_error *err);
#endif
