#include "cli/spawn.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Neither the signals that this process blocks nor those that it ignores are passed on. */
int rf_spawn(const char *const *words, FILE *input, FILE *output, int *status) {
    sigset_t none, ignored;
    sigemptyset(&none);
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    FILE *const streams[] = {input, output, output};
    int cause = 0;
    for (int i = STDIN_FILENO; i <= STDERR_FILENO && !cause; i++)
        if (streams[i]) cause = posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    pid_t child;
    if (!cause)
        cause =
            posix_spawnp(&child, words[0], &actions, &attributes, (char *const *)words, environ);
    if (!cause && waitpid(child, status, 0) < 0) cause = errno;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}
