/* The line that tells how far a pass has come. */
#include "base/text.h"
#include "riffle_tools.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { BAR_CELLS = 24 };

static rf_short_text duration_text(double seconds) {
    int whole = (int)fmin(ceil(seconds), 1e9);
    rf_short_text duration;
    if (whole < 60)
        snprintf(duration.text, sizeof duration.text, "%d s", whole);
    else if (whole < 3600)
        snprintf(duration.text, sizeof duration.text, "%d min %02d s", whole / 60, whole % 60);
    else
        snprintf(duration.text, sizeof duration.text, "%d h %02d min", whole / 3600,
                 whole / 60 % 60);
    return duration;
}

/* ", 1.2 GiB/s, 3 s left", in rows for a pass that reads nothing; "" until there is a rate. */
static void describe_pace(double seconds, int64_t rows_done, int64_t rows, int64_t bytes_per_row,
                          char *text, size_t size) {
    text[0] = '\0';
    if (rows_done <= 0 || seconds <= 0) return;
    double rate = (double)rows_done / seconds;
    rf_short_text left = duration_text(fmax((double)(rows - rows_done), 0) / rate);
    if (bytes_per_row > 0)
        snprintf(text, size, ", %s/s, %s left",
                 rf_size_text((int64_t)fmin(rate * (double)bytes_per_row, 0x1p62)).text, left.text);
    else
        snprintf(text, size, ", %.*f M rows/s, %s left", rate < 1e6 ? 3 : 1, rate / 1e6, left.text);
}

void riffle_progress_text(const riffle_progress *p, bool with_bar, char *text, size_t size) {
    char pace[96], cells[BAR_CELLS + 1] = "";
    describe_pace(p->seconds, p->rows_done - p->first_row, p->rows - p->first_row, p->bytes_per_row,
                  pace, sizeof pace);
    double fraction = p->rows > 0 ? fmin((double)p->rows_done / (double)p->rows, 1) : 1;
    for (int i = 0; i < BAR_CELLS; i++) cells[i] = i < (int)(fraction * BAR_CELLS) ? '#' : '-';
    if (with_bar)
        snprintf(text, size, "pass %d of %d [%s] %3d%%%s", p->pass, p->pass_count, cells,
                 (int)(100 * fraction), pace);
    else
        snprintf(text, size, "pass %d of %d: %d%% of %" PRId64 " rows%s", p->pass, p->pass_count,
                 (int)(100 * fraction), p->rows, pace);
}
