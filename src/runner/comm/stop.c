#include "runner/comm/stop.h"

#include "base/thread.h"

void rf_stop_choose(rf_stop_manner manner) { rf_own_group->interrupt.manner = (int)manner; }

rf_status rf_stop_agree(const rf_ranks *ranks, rf_error *err) {
    rf_interrupt_check(err);
    return rf_agree(ranks, err);
}
