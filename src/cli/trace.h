/* src/cli/trace.h: the file that --trace asks for, in Chrome's JSON trace format. Rank 0 writes it,
 * and holds the spans of one rank at a time. Calls are collective, and agree. */
#ifndef RF_CLI_TRACE_H
#define RF_CLI_TRACE_H
#include "runner/engine/run.h"

typedef struct {
    const char *path;
    rf_request request;
    double origin;              /* on rank 0's clock */
    double measured_at, offset; /* from this rank's clock to rank 0's */
} rf_trace;

/* `started` is when this process did. Call rf_timeline_free in the end, whatever happens. */
rf_status rf_trace_start(rf_trace *trace, const rf_request *request, const char *path,
                         double started, rf_error *err);
rf_status rf_trace_write(const rf_trace *trace, const rf_outcome *outcome, rf_error *err);
#endif
