#include "base/stages.h"

#include "base/clock.h"
#include "base/timeline.h"

static _Thread_local rf_stage_totals own;
/* All the seconds that this thread has ever given to stages. */
static _Thread_local double counted;

const char *rf_stage_name(rf_stage stage) {
    static const char *const names[RF_STAGE_COUNT] = {
        [RF_STAGE_READ] = "read",
        [RF_STAGE_DECODE] = "decode",
        [RF_STAGE_UPLOAD] = "upload",
        [RF_STAGE_COMPILE] = "compile",
        [RF_STAGE_COMPUTE] = "compute",
        [RF_STAGE_COLLECTIVE] = "collective",
        [RF_STAGE_DOWNLOAD] = "download",
        [RF_STAGE_SCRATCH_WRITE] = "scratch_write",
        [RF_STAGE_SCRATCH_READ] = "scratch_read",
        [RF_STAGE_ENCODE] = "encode",
        [RF_STAGE_WRITE] = "write",
    };
    return names[stage];
}

rf_moment rf_stage_begin(void) { return (rf_moment){rf_now(), counted}; }

void rf_stage_end(rf_stage stage, int64_t bytes, rf_moment began) {
    double now = rf_now(), seconds = now - began.time - (counted - began.counted);
    counted += seconds;
    own.of[stage].bytes += bytes;
    own.of[stage].seconds += seconds;
    own.of[stage].waited += seconds;
    rf_timeline_add(RF_SPAN_WORK, (int)stage, bytes, began.time, now);
}

void rf_stages_take(rf_stage_totals *sum) {
    for (int stage = 0; stage < RF_STAGE_COUNT; stage++) {
        sum->of[stage].bytes += own.of[stage].bytes;
        sum->of[stage].seconds += own.of[stage].seconds;
        sum->of[stage].waited += own.of[stage].waited;
    }
    own = (rf_stage_totals){0};
}

/* What they did outside any stage is left to the stage that the caller is in. */
void rf_stages_idled(const rf_stage_totals *theirs, double busy, double began) {
    if (busy <= 0) return;
    double now = rf_now();
    int longest = 0;
    for (int stage = 0; stage < RF_STAGE_COUNT; stage++) {
        double share = (now - began) * theirs->of[stage].seconds / busy;
        own.of[stage].waited += share;
        counted += share;
        if (theirs->of[stage].seconds > theirs->of[longest].seconds) longest = stage;
    }
    if (theirs->of[longest].seconds > 0) rf_timeline_add(RF_SPAN_WAIT, longest, 0, began, now);
}

void rf_stages_adopt(const rf_stage_totals *theirs) {
    for (int stage = 0; stage < RF_STAGE_COUNT; stage++) {
        own.of[stage].bytes += theirs->of[stage].bytes;
        own.of[stage].seconds += theirs->of[stage].seconds;
    }
}
