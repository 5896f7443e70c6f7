/* src/report/trace.h: the file that --trace asks for, in Chrome's JSON trace format. Rank 0 writes
 * it, and holds the spans of one rank at a time. Calls are collective, and agree. */
#ifndef RF_REPORT_TRACE_H
#define RF_REPORT_TRACE_H
#include "base/timeline.h"
#include "runner/request.h"

/* Start as {0}. */
typedef struct {
    const rf_request *request; /* NULL unless it has started */
    rf_side_file file;
    double origin;              /* on rank 0's clock */
    double measured_at, offset; /* from this rank's clock to rank 0's */
    rf_recording recording;     /* once it has stopped */
} rf_trace;

/* `started` is when the run did. The request must outlive the trace. Stop it, whatever happens. */
rf_status rf_trace_start(rf_trace *trace, const rf_request *request, rf_side_file file,
                         double started, rf_error *err);
rf_status rf_trace_write(rf_trace *trace, const rf_outcome *outcome, rf_error *err);
/* These two are local. */
void rf_trace_stop(rf_trace *trace);
void rf_trace_free(rf_trace *trace);
#endif
