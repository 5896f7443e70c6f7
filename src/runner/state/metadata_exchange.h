/* src/runner/state/metadata_exchange.h: how the ranks get the answer to a query about input
 * files. Each reads what is needed from its share of the files, and reports that to rank 0, which
 * answers for all. Private to the catalog. Collective, inside a guard on its arena; failures are
 * agreed. */
#ifndef RF_RUNNER_STATE_METADATA_EXCHANGE_H
#define RF_RUNNER_STATE_METADATA_EXCHANGE_H
#include "runner/state/catalog.h"

/* Learns of any rank that has failed or been signalled since the last agreement. */
void rf_catalog_meet(rf_catalog *catalog);
/* The packed answer, in the arena. */
const char *rf_metadata_request(rf_catalog *catalog, const rf_query *query);
#endif
