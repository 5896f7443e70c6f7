#include "cli/script.h"

#include "cli/spawn.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool imports_more_than_a_job(const char *line) {
    char keyword[8], module[8];
    return sscanf(line, " %7[a-z]%*[ ]%7[a-zA-Z0-9_]", keyword, module) == 2 &&
           (!strcmp(keyword, "import") || !strcmp(keyword, "from")) &&
           ((strcmp(module, "numpy") != 0 && strcmp(module, "h5py") != 0) ||
            strstr(line, "riffle"));
}

bool rf_is_script(const char *path) {
    const char *suffix = strrchr(path, '.');
    FILE *file = suffix && !strcmp(suffix, ".py") ? fopen(path, "re") : NULL;
    char line[256];
    bool is_script = false;
    while (file && !is_script && fgets(line, sizeof line, file))
        is_script = imports_more_than_a_job(line);
    if (file) fclose(file);
    return is_script;
}

/* pip puts this program under PREFIX/lib/python3.N, or in a virtual environment's PREFIX/bin. */
static const char *default_interpreter(rf_arena *arena) {
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) return "python3";
    char *inside = strstr(program, "/lib/python");
    *(inside ? inside : strrchr(program, '/')) = '\0';
    bool is_in_environment =
        inside || access(rf_arena_printf(arena, "%s/../pyvenv.cfg", program), F_OK) == 0;
    const char *own = rf_arena_printf(arena, "%s%s/python3", program, inside ? "/bin" : "");
    return is_in_environment && access(own, X_OK) == 0 ? own : "python3";
}

/* Its last line of output is the interpreter's path, or else the mistake. */
static const char check[] = "import sys\n"
                            "try:\n"
                            "    compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')\n"
                            "    import riffle\n"
                            "except Exception as error:\n"
                            "    sys.exit(f'{type(error).__name__}: {error}')\n"
                            "print(sys.executable)\n";

const char *rf_script_interpreter(rf_arena *arena, const char *given, const char *path) {
    const char *python = given ? given : default_interpreter(arena);
    FILE *output = tmpfile();
    if (!output) RF_RAISE_IO(arena, "cannot make a temporary file: %s", strerror(errno));
    int status = 0,
        cause = rf_spawn((const char *[]){python, "-c", check, path, NULL}, NULL, output, &status);
    char line[PATH_MAX], last[sizeof line] = "";
    if (fseek(output, 0, SEEK_SET) == 0)
        while (fgets(line, sizeof line, output))
            snprintf(last, sizeof last, "%.*s", (int)strcspn(line, "\n"), line);
    fclose(output);
    if (cause || status || *last != '/')
        rf_raise(arena, RF_ERR_JOB, (rf_pos){0},
                 "%s cannot run %s: %s\n  (--python names another interpreter)", python, path,
                 cause ? strerror(cause) : last);
    return rf_arena_printf(arena, "%s", last);
}
