#include "io/zarr/version.h"

#include "io/zarr/metadata.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int rf_zarr_version_at(const char *path) {
    char document[PATH_MAX + sizeof RF_ZARR_JSON];
    snprintf(document, sizeof document, "%s/" RF_ZARR_JSON, path);
    return access(document, F_OK) == 0 ? 3 : 2;
}
