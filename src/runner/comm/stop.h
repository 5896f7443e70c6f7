/* src/runner/comm/stop.h: how the ranks stop together when one is cancelled or signalled.
 * That only sets the flag of base/interrupt.h, which a watchdog spreads to the other ranks.
 * Planning fails as soon as it sees the flag; a pass goes on until the ranks exchange their status
 * at the end of a round. Either way they agree on RF_ERR_STOPPED and clean up as after any failure.
 */
#ifndef RF_RUNNER_COMM_STOP_H
#define RF_RUNNER_COMM_STOP_H
#include "runner/comm/ranks.h"

/* Local. What the program should do if stopping takes long: see riffle_tools.h. */
typedef enum { RF_STOP_PROMPTLY, RF_STOP_PATIENTLY, RF_STOP_AT_ONCE } rf_stop_manner;
void rf_stop_choose(rf_stop_manner manner);

/* Collective, and agrees: fails with RF_ERR_STOPPED if any rank has been asked to stop. */
rf_status rf_stop_agree(const rf_ranks *ranks, rf_error *err);
#endif
