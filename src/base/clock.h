/* src/base/clock.h: seconds on a clock that never goes back. */
#ifndef RF_BASE_CLOCK_H
#define RF_BASE_CLOCK_H
#include <time.h>

static inline double rf_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif
