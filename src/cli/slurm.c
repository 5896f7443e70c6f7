#include "cli/slurm.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns errno, or 0. `output` takes standard error too, and NULL leaves a stream as it is.
 * Neither the signals that this process blocks nor those that it ignores are passed on. */
static int run_program(char *const *words, FILE *input, FILE *output, int *status) {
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
    if (!cause) cause = posix_spawnp(&child, words[0], &actions, &attributes, words, environ);
    if (!cause && waitpid(child, status, 0) < 0) cause = errno;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

/* A list has a name on each line, which older versions begin with "srun: ". Other lines may name a
 * plugin too, to say that it cannot be loaded. NULL for those. */
static const char *listed_name(char *line) {
    if (strncmp(line, "srun:", strlen("srun:")) == 0) line += strlen("srun:");
    line += strspn(line, " \t");
    size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (!length || line[length + strspn(line + length, " \t\r\n")]) return NULL;
    line[length] = '\0';
    return line;
}

static int merit(const char *name) {
    if (strcmp(name, "pmix") == 0) return 3;
    if (strncmp(name, "pmix_v", strlen("pmix_v")) == 0) return 2;
    return strcmp(name, "pmi2") == 0;
}

const char *rf_slurm_choose_mpi(rf_arena *arena) {
    FILE *list = tmpfile();
    if (!list) RF_RAISE_IO(arena, "cannot make a temporary file: %s", strerror(errno));
    char *const words[] = {"srun", "--mpi=list", NULL}, line[256], best[sizeof line] = "";
    bool is_list = false;
    run_program(words, NULL, list, &(int){0}); /* what it has written tells enough */
    if (fseek(list, 0, SEEK_SET) == 0)
        while (fgets(line, sizeof line, list)) {
            const char *name = listed_name(line);
            is_list |= name != NULL;
            if (name && merit(name) > merit(best)) snprintf(best, sizeof best, "%s", name);
        }
    fclose(list);
    return !is_list ? "pmix" : *best ? rf_arena_printf(arena, "%s", best) : NULL;
}

int rf_slurm_sbatch(const char *const *words, FILE *script, int *status) {
    return run_program((char *const *)words, script, NULL, status);
}
