/* src/runner/comm/process.h: what /proc says of another process on this host. Local.
 * A process that has ended or is hidden seems to have nothing. */
#ifndef RF_RUNNER_COMM_PROCESS_H
#define RF_RUNNER_COMM_PROCESS_H
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
    pid_t parent;  /* 0 for none */
    long terminal; /* likewise */
} rf_process_status;

bool rf_process_get_status(pid_t process, rf_process_status *out);
/* The first word of its command line, cut to fit. Returns `text`. */
char *rf_process_title(pid_t process, char *text, size_t size);
/* The value that a variable had when it started, or "", likewise. */
char *rf_process_variable(pid_t process, const char *name, char *text, size_t size);
/* Whether it has mapped a file whose name begins with `name`. */
bool rf_process_has_library(pid_t process, const char *name);
#endif
