/* src/base/stages.h: where a thread's time goes. Each thread keeps totals of its own, and the pool
 * hands its workers' totals to the thread that awaits their work. Local.
 *
 *     rf_moment began = rf_stage_begin();
 *     ...
 *     rf_stage_end(RF_STAGE_READ, bytes, began);
 *
 * Stages nest, and the outer one gets only the time that the inner ones leave. */
#ifndef RF_BASE_STAGES_H
#define RF_BASE_STAGES_H
#include <stdint.h>

typedef enum {
    RF_STAGE_READ,
    RF_STAGE_DECODE,
    RF_STAGE_UPLOAD,
    RF_STAGE_COMPILE,
    RF_STAGE_COMPUTE,
    RF_STAGE_COLLECTIVE,
    RF_STAGE_DOWNLOAD,
    RF_STAGE_SCRATCH_WRITE,
    RF_STAGE_SCRATCH_READ,
    RF_STAGE_ENCODE,
    RF_STAGE_WRITE,
    RF_STAGE_COUNT
} rf_stage;
const char *rf_stage_name(rf_stage stage);

/* Start as {0}. */
typedef struct {
    struct {
        int64_t bytes;
        double seconds; /* summed over the threads that worked on it */
        double
            waited; /* by the totals' own thread: at work on it, or idle until others were done */
    } of[RF_STAGE_COUNT];
} rf_stage_totals;

typedef struct {
    double time, counted;
} rf_moment;

rf_moment rf_stage_begin(void);
/* A stage that fails need not be ended. */
void rf_stage_end(rf_stage stage, int64_t bytes, rf_moment began);
/* Adds the calling thread's totals to `sum`, and starts them anew. */
void rf_stages_take(rf_stage_totals *sum);

/* For the pool. Other threads were `busy` for so many seconds with some work, and `theirs` are
 * their totals for it. The first shares out the caller's idle time since `began` as their time was
 * spent; the second adds their bytes and seconds to the caller's. */
void rf_stages_idled(const rf_stage_totals *theirs, double busy, double began);
void rf_stages_adopt(const rf_stage_totals *theirs);
#endif
