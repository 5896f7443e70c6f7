#include "io/hdf5/version.h"

#include "io/hdf5/libhdf5.h"

#include <stdio.h>

rf_short_text rf_hdf5_version(void) {
    unsigned major = 0, minor = 0, release = 0;
    rf_hdf5_enter();
    H5get_libversion(&major, &minor, &release);
    rf_hdf5_leave();
    rf_short_text version;
    snprintf(version.text, sizeof version.text, "%u.%u.%u", major, minor, release);
    return version;
}
