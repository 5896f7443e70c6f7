#include "report/summary.h"

#include "base/text.h"
#include "runner/engine/timing.h"

enum { OUTPUTS_NAMED = 3 };

static int64_t bytes_moved(const rf_outcome *outcome, rf_stage stage) {
    int64_t bytes = 0;
    for (int i = 0; i < outcome->pass_count * outcome->rank_count; i++)
        bytes += outcome->passes[i].stages.of[stage].bytes;
    return bytes;
}

void rf_summary_print(const rf_outcome *outcome, double seconds, FILE *out) {
    int threads = outcome->ranks[0].threads;
    fprintf(out, "done in %.2f s on %s, %d rank%s x %d thread%s; %d pass%s; read %s", seconds,
            outcome->ranks[0].device, outcome->rank_count, outcome->rank_count == 1 ? "" : "s",
            threads, threads == 1 ? "" : "s", outcome->pass_count,
            outcome->pass_count == 1 ? "" : "es",
            rf_size_text(bytes_moved(outcome, RF_STAGE_READ)).text);
    int64_t spilled = bytes_moved(outcome, RF_STAGE_SCRATCH_WRITE);
    if (spilled > 0) fprintf(out, "; spilled %s", rf_size_text(spilled).text);
    rf_bottleneck limit = rf_bottleneck_of_run(outcome);
    if (outcome->pass_count)
        fprintf(out, "; limited by %s (%.2f s)", rf_stage_name(limit.stage), limit.seconds);
    for (int i = 0; i < RF_MIN(outcome->output_count, OUTPUTS_NAMED); i++)
        fprintf(out, "%s%s", i ? ", " : "; wrote ", outcome->outputs[i]);
    if (outcome->output_count > OUTPUTS_NAMED)
        fprintf(out, " and %d more", outcome->output_count - OUTPUTS_NAMED);
}
