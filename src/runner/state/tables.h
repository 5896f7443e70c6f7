/* src/runner/state/tables.h: has the ranks make a table's leaf ready together. Private to
 * catalog.c, and under the contract of its calls. */
#ifndef RF_RUNNER_STATE_TABLES_H
#define RF_RUNNER_STATE_TABLES_H
#include "runner/state/catalog.h"

rf_table *rf_catalog_open_table(rf_catalog *catalog, const rf_table_parts *parts);
void rf_catalog_prepare_column(rf_catalog *catalog, rf_table *table, int leaf);
#endif
