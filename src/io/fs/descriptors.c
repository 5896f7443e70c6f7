#include "io/fs/descriptors.h"

#include "base/prelude.h"

#include <dirent.h>
#include <sys/resource.h>

enum { PLENTY = 1 << 16, USUALLY_OPEN = 32 };

int rf_spare_descriptors(void) {
    struct rlimit limit = {.rlim_cur = PLENTY};
    getrlimit(RLIMIT_NOFILE, &limit);
    int open = USUALLY_OPEN;
    DIR *entries = opendir("/proc/self/fd");
    if (entries) {
        for (open = -3; readdir(entries);) open++; /* not ".", ".." or this listing */
        closedir(entries);
    }
    return RF_MAX((int)RF_MIN(limit.rlim_cur, (rlim_t)PLENTY) - open, 0);
}
