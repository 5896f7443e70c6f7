#include "io/zarr/version.h"

#include "io/zarr/metadata.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int rf_zarr_version_at(const char *path, rf_error *err) {
    char document[PATH_MAX + sizeof RF_ZARR_JSON];
    snprintf(document, sizeof document, "%s/" RF_ZARR_JSON, path);
    if (access(document, F_OK) == 0) return 3;
    if (errno != ENOENT) rf_fail(err, RF_ERR_IO, "cannot open %s: %s", document, strerror(errno));
    return 2;
}
