/* Where the libraries that Python's packages bring are looked for. */
#include "api/context.h"
#include "kernels/cuda/library.h"
#include "riffle_tools.h"

riffle_status riffle_set_package_path(const char *folders) {
    rf_error err = {0};
    if (folders) rf_library_set_package_path(folders, &err);
    return rf_api_report(&err);
}
