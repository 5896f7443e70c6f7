#include "cli/slurm.h"

#include "cli/spawn.h"

#include <errno.h>
#include <string.h>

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
    const char *const words[] = {"srun", "--mpi=list", NULL};
    char line[256], best[sizeof line] = "";
    bool is_list = false;
    rf_spawn(words, NULL, list, &(int){0}); /* what it has written tells enough */
    if (fseek(list, 0, SEEK_SET) == 0)
        while (fgets(line, sizeof line, list)) {
            const char *name = listed_name(line);
            is_list |= name != NULL;
            if (name && merit(name) > merit(best)) snprintf(best, sizeof best, "%s", name);
        }
    fclose(list);
    return !is_list ? "pmix" : *best ? rf_arena_printf(arena, "%s", best) : NULL;
}
