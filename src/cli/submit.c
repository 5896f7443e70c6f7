/* The script follows those in slurm/, whose comments give the reasons. */
#include "cli/submit.h"

#include "base/prelude.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CPUS_PER_RANK = 8, WARNING_SECONDS = 120, LONGEST_NAME = 40 };

void rf_submit_check(rf_arena *arena, const rf_command *command) {
    struct stat status;
    if (strcmp(command->job_path, "-") == 0 ||
        (stat(command->job_path, &status) == 0 && S_ISFIFO(status.st_mode)))
        rf_raise(arena, RF_ERR_JOB, (rf_pos){0},
                 "riffle submit needs the job in a file, since it is read when the job starts");
}

static bool is_harmless(char c) { return isalnum((unsigned char)c) || strchr("_-./=:,+@%", c); }

/* As one word of bash, on one line. sbatch refuses a script that has a carriage return. */
static void put_word(const char *word, FILE *out) {
    bool plain = *word, printable = true;
    for (const char *c = word; *c; c++) {
        plain &= is_harmless(*c);
        printable &= !iscntrl((unsigned char)*c) && *c != '\'';
    }
    if (plain || printable) {
        fprintf(out, plain ? "%s" : "'%s'", word);
        return;
    }
    fputs("$'", out);
    for (const char *c = word; *c; c++)
        if (iscntrl((unsigned char)*c))
            fprintf(out, "\\%03o", (unsigned)*c);
        else
            fprintf(out, "%s%c", strchr("'\\", *c) ? "\\" : "", *c);
    fputc('\'', out);
}

static void put_words(const char *const *words, int count, FILE *out) {
    for (int i = 0; i < count; i++) {
        fputc(' ', out);
        put_word(words[i], out);
    }
}

/* Lines for sbatch are not parsed as bash parses them, so they get nothing that needs quoting. */
static const char *job_name(rf_arena *arena, const char *path) {
    const char *file = basename(path);
    char *name = rf_arena_printf(arena, "riffle-%.*s",
                                 (int)RF_MIN(strcspn(file, "."), (size_t)LONGEST_NAME), file);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-') *c = '_';
    return name;
}

static int gpus_per_node(const rf_command *command) {
    int given = command->allocation.gpus_per_node;
    return given ? given : command->options.device == RF_DEVICE_CUDA;
}

static void put_requests(const rf_command *command, const char *name, FILE *out) {
    const rf_allocation *wanted = &command->allocation;
    int gpus = gpus_per_node(command);
    fprintf(out,
            "#SBATCH --job-name=%s\n#SBATCH --output=riffle-%%j.log\n#SBATCH --time=%s\n"
            "#SBATCH --nodes=%d\n#SBATCH --ntasks-per-node=%d\n#SBATCH --cpus-per-task=%d\n",
            name, wanted->time ? wanted->time : "01:00:00", RF_MAX(wanted->nodes, 1),
            RF_MAX(gpus, 1), CPUS_PER_RANK);
    if (gpus) fprintf(out, "#SBATCH --gpus-per-node=%d\n", gpus);
    if (command->options.checkpoint)
        fprintf(out, "#SBATCH --signal=USR1@%d\n#SBATCH --requeue\n#SBATCH --open-mode=append\n",
                WARNING_SECONDS);
}

static void put_script(const rf_command *command, const char *name, const char *program,
                       const char *folder, FILE *out) {
    const rf_allocation *wanted = &command->allocation;
    bool requeues = command->options.checkpoint != NULL;
    fputs("#!/bin/bash\n# Written by riffle submit, for: sbatch", out);
    put_words(wanted->sbatch_options.at, wanted->sbatch_options.count, out);
    fputs(" SCRIPT\n", out);
    put_requests(command, name, out);
    fputs("\nset -euo pipefail\ncd ", out);
    put_word(folder, out);
    fprintf(out,
            "\n\n%ssrun --mpi=pmix --kill-on-bad-exit=%d "
            "--cpus-per-task=\"${SLURM_CPUS_PER_TASK:-1}\" \\\n    ",
            requeues ? "status=0\n" : "exec ", !requeues);
    put_word(program, out);
    fputs(" run", out);
    /* So that a GPU which was paid for and cannot be used is an error. */
    if (gpus_per_node(command)) fputs(" --device=cuda", out);
    put_words(command->run_options.at, command->run_options.count, out);
    fputs(" -- \\\n   ", out);
    put_words(&command->job_path, 1, out);
    put_words(command->arguments.at, command->arguments.count, out);
    fputs(requeues ? " || status=$?\n"
                     "if ((status == 75)); then scontrol requeue \"$SLURM_JOB_ID\"; fi\n"
                     "exit \"$status\"\n"
                   : "\n",
          out);
}

/* Returns errno, or 0. Neither the signals that this process blocks nor those that it ignores are
 * passed on. */
static int run_with_input(char *const *words, int input, int *status) {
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
    int cause = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    pid_t child;
    if (!cause) cause = posix_spawnp(&child, words[0], &actions, &attributes, words, environ);
    if (!cause && waitpid(child, status, 0) < 0) cause = errno;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

void rf_submit(rf_arena *arena, const rf_command *command) {
    const rf_allocation *wanted = &command->allocation;
    char program[PATH_MAX], folder[PATH_MAX];
    if (!realpath("/proc/self/exe", program) || !getcwd(folder, sizeof folder))
        RF_RAISE_IO(arena, "cannot find this program or the current folder: %s", strerror(errno));
    const char *name = job_name(arena, command->job_path);
    if (wanted->dry_run) {
        put_script(command, name, program, folder, stdout);
        return;
    }
    const char **words = RF_NEW(arena, const char *, wanted->sbatch_options.count + 2);
    words[0] = "sbatch";
    for (int i = 0; i < wanted->sbatch_options.count; i++)
        words[i + 1] = wanted->sbatch_options.at[i];

    FILE *script = tmpfile();
    if (script) put_script(command, name, program, folder, script);
    int status = 0, cause = !script || fseek(script, 0, SEEK_SET) != 0 ? errno : 0;
    bool written = !cause;
    if (written) cause = run_with_input((char *const *)words, fileno(script), &status);
    if (script) fclose(script);
    if (!written) RF_RAISE_IO(arena, "cannot write the batch script: %s", strerror(cause));
    if (cause)
        RF_RAISE_IO(arena, "cannot run sbatch: %s; --dry-run prints the script", strerror(cause));
    if (status) RF_RAISE_IO(arena, "sbatch failed; --dry-run prints the script that it was given");
}
