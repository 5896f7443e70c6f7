/* src/api/job.h: the request for a job, from a file or a text. For a body. */
#ifndef RF_API_JOB_H
#define RF_API_JOB_H
#include "api/context.h"

typedef struct {
    const char *path; /* "-" is standard input; with a text, it only stands for that in messages */
    const char *text; /* or NULL */
    const char *const *parameters;
} rf_job_source;

/* Collective, and agrees. It copies what it needs into the arena. With `runs`, the request has the
 * context's side files. Do not move it. */
rf_status rf_job_request(riffle_context *context, const rf_job_source *source, bool runs,
                         rf_arena *arena, rf_request *out, rf_error *err);
/* Tells the user if the request reads only the first rows of its inputs. */
void rf_announce_trial(const rf_request *request);
int rf_count_texts(const char *const *texts); /* up to a NULL; accepts NULL */
#endif
