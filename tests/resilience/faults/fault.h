/* tests/resilience/faults/fault.h: chooses the call that fails in riffle_faulty and api_faulty.
 * These variables of the environment say which:
 *
 *   FAULT_KIND   one of the kinds below, in lower case
 *   FAULT_AT     which call fails, from 1, of those that the kind can strike; 0 only lists them
 *   FAULT_RANK   the rank that it happens on
 *   FAULT_LOG    a file that gets a line for each call that is struck or listed */
#ifndef RF_TESTS_FAULTS_FAULT_H
#define RF_TESTS_FAULTS_FAULT_H
#include <stdbool.h>

typedef enum {
    MEMORY = 1,       /* one allocation fails */
    EXHAUSTED = 2,    /* it and all later ones do */
    ARENA = 4,        /* an arena has no room for the first request from one place in the code */
    ERROR = 8,        /* one call on a file fails with EIO */
    FULL = 16,        /* it and all later ones that need room fail with ENOSPC */
    SHORT = 32,       /* one read or write moves half of its bytes */
    INTERRUPTED = 64, /* one fails with EINTR */
    KILLED = 128,     /* the process gets SIGKILL before one call on a file */
} fault_kind;

/* Whether the chosen kind is among `kinds`, and this is the chosen rank. */
bool fault_is_among(int kinds);
/* Counts a call that the chosen kind can strike, and returns whether it does. Any thread. */
bool fault_strikes(const char *function, const char *detail);
#endif
