/* src/runner/catalog.h: the input files that a job has opened. Local. */
#ifndef RF_RUNNER_CATALOG_H
#define RF_RUNNER_CATALOG_H
#include "lang/lang.h"

/* Start as {0}. */
typedef struct {
    struct rf_catalog_entry *inputs;
} rf_catalog;

/* Fills in all but `compute`. Its context is the catalog. */
rf_job_host rf_catalog_host(rf_catalog *catalog);
bool rf_catalog_uses(const rf_catalog *catalog, const char *path);
void rf_catalog_close(rf_catalog *catalog);
#endif
