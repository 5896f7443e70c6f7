#include "fault.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int kind, log_descriptor;
static long chosen;
static atomic_long calls;

static const char *setting(const char *name, const char *absent) {
    const char *value = getenv(name);
    return value ? value : absent;
}

__attribute__((constructor)) static void read_settings(void) {
    static const char *const names[] = {"memory", "exhausted", "arena",       "error",
                                        "full",   "short",     "interrupted", "killed"};
    if (strcmp(setting("FAULT_RANK", "0"), setting("OMPI_COMM_WORLD_RANK", "0")) != 0) return;
    chosen = strtol(setting("FAULT_AT", "0"), NULL, 10);
    log_descriptor = (int)syscall(SYS_openat, AT_FDCWD, setting("FAULT_LOG", "/dev/null"),
                                  O_WRONLY | O_CREAT | O_APPEND, 0666);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(setting("FAULT_KIND", ""), names[i]) == 0) kind = 1 << i;
}

bool fault_is_among(int kinds) { return kind & kinds; }

bool fault_strikes(const char *function, const char *detail) {
    long call = ++calls;
    if (!chosen || call == chosen) {
        char line[512];
        int length = snprintf(line, sizeof line, "%s %.400s\n", function, detail);
        syscall(SYS_write, log_descriptor, line, length);
    }
    if (call == chosen && fault_is_among(KILLED)) raise(SIGKILL);
    return chosen && (fault_is_among(EXHAUSTED | FULL) ? call >= chosen : call == chosen);
}
