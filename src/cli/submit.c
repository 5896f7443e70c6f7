/* The script follows those in slurm/, whose comments give the reasons. */
#include "cli/submit.h"

#include "base/prelude.h"
#include "cli/script.h"
#include "cli/slurm.h"
#include "cli/spawn.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CPUS_PER_RANK = 8, WARNING_SECONDS = 120, LONGEST_NAME = 40 };

void rf_submit_check(rf_arena *arena, const rf_command *command) {
    struct stat status;
    if (strcmp(command->job_path, "-") == 0 ||
        (stat(command->job_path, &status) == 0 && S_ISFIFO(status.st_mode)))
        rf_raise(arena, RF_ERR_JOB, (rf_pos){0},
                 "riffle submit needs the job in a file, since it is read when the job starts");
    /* srun would print its list, run nothing, and succeed. */
    if (command->allocation.mpi && strcmp(command->allocation.mpi, "list") == 0)
        rf_raise(arena, RF_ERR_JOB, (rf_pos){0}, "--mpi takes a plugin that srun --mpi=list shows");
}

static bool is_harmless(char c) { return isalnum((unsigned char)c) || strchr("_-./=:,+@%", c); }

static bool is_plain(const char *word) {
    for (const char *c = word; *c; c++)
        if (!is_harmless(*c)) return false;
    return *word;
}

/* As one word of bash, on one line. sbatch refuses a script that has a carriage return. */
static void put_word(const char *word, FILE *out) {
    bool plain = is_plain(word), printable = true;
    for (const char *c = word; *c; c++) printable &= !iscntrl((unsigned char)*c) && *c != '\'';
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
    return given ? given : command->needs_gpu;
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
    /* For a script that is submitted by hand. sbatch itself gets these as arguments, whatever they
     * hold, since SBATCH_ACCOUNT and the like would override a line here. */
    if (wanted->account && is_plain(wanted->account))
        fprintf(out, "#SBATCH --account=%s\n", wanted->account);
    if (wanted->partition && is_plain(wanted->partition))
        fprintf(out, "#SBATCH --partition=%s\n", wanted->partition);
    if (command->checkpoint)
        fprintf(out, "#SBATCH --signal=USR1@%d\n#SBATCH --requeue\n#SBATCH --open-mode=append\n",
                WARNING_SECONDS);
}

typedef struct {
    const char *name, *mpi;    /* the second may be NULL */
    const char *python;        /* NULL for a job file */
    const char *const *launch; /* as rf_program_run has it */
    char program[PATH_MAX], folder[PATH_MAX];
    RF_LIST(const char *) sbatch; /* its command line, and NULL */
} submission;

/* A Python script takes its options from the environment. */
static void put_variables(const rf_command *command, FILE *out) {
    if (gpus_per_node(command)) fputs("\nexport RIFFLE_DEVICE=cuda", out);
    for (int i = 0; i < command->run_variables.count; i++) {
        fputs("\nexport ", out);
        put_word(command->run_variables.at[i], out);
    }
}

static void put_task(const rf_command *command, const submission *s, FILE *out) {
    put_word(s->python ? s->python : s->launch ? *s->launch : s->program, out);
    for (int i = 1; !s->python && s->launch && s->launch[i]; i++) put_words(s->launch + i, 1, out);
    fputs(s->python ? " -u" : " run", out);
    if (!s->python) {
        /* So that a GPU which was paid for and cannot be used is an error. */
        if (gpus_per_node(command)) fputs(" --device=cuda", out);
        put_words(command->run_options.at, command->run_options.count, out);
    }
    fputs(" -- \\\n   ", out);
    put_words(&command->job_path, 1, out);
    put_words(command->arguments.at, command->arguments.count, out);
}

static void put_script(const rf_command *command, const submission *s, FILE *out) {
    bool requeues = command->checkpoint != NULL;
    fputs("#!/bin/bash\n# Written by riffle submit, for:", out);
    put_words(s->sbatch.at, s->sbatch.count - 1, out);
    fputs(" SCRIPT\n", out);
    put_requests(command, s->name, out);
    fputs("\nset -euo pipefail\ncd ", out);
    put_word(s->folder, out);
    if (s->python) put_variables(command, out);
    fputs(requeues ? "\n\nstatus=0\nsrun" : "\n\nexec srun", out);
    if (s->mpi) {
        fputs(" --mpi=", out);
        put_word(s->mpi, out);
    }
    fprintf(out, " --kill-on-bad-exit=%d --cpus-per-task=\"${SLURM_CPUS_PER_TASK:-1}\" \\\n    ",
            !requeues);
    put_task(command, s, out);
    fputs(requeues ? " || status=$?\n"
                     "if ((status == 75)); then scontrol requeue \"$SLURM_JOB_ID\"; fi\n"
                     "exit \"$status\"\n"
                   : "\n",
          out);
}

void rf_submit(rf_arena *arena, const rf_command *command, const char *const *launch) {
    const rf_allocation *wanted = &command->allocation;
    submission s = {.launch = launch,
                    .name = job_name(arena, command->job_path),
                    .mpi = wanted->mpi ? wanted->mpi : rf_slurm_choose_mpi(arena)};
    if (!realpath("/proc/self/exe", s.program) || !getcwd(s.folder, sizeof s.folder))
        RF_RAISE_IO(arena, "cannot find this program or the current folder: %s", strerror(errno));
    if (command->is_script)
        s.python = rf_script_interpreter(arena, command->python, command->job_path);
    RF_PUSH(arena, s.sbatch, "sbatch");
    if (wanted->account)
        RF_PUSH(arena, s.sbatch, rf_arena_printf(arena, "--account=%s", wanted->account));
    if (wanted->partition)
        RF_PUSH(arena, s.sbatch, rf_arena_printf(arena, "--partition=%s", wanted->partition));
    for (int i = 0; i < wanted->sbatch_options.count; i++)
        RF_PUSH(arena, s.sbatch, wanted->sbatch_options.at[i]);
    RF_PUSH(arena, s.sbatch, NULL);
    if (wanted->dry_run) {
        put_script(command, &s, stdout);
        return;
    }
    FILE *script = tmpfile();
    if (script) put_script(command, &s, script);
    int status = 0, cause = !script || fseek(script, 0, SEEK_SET) != 0 ? errno : 0;
    bool written = !cause;
    if (written) cause = rf_spawn(s.sbatch.at, script, NULL, &status);
    if (script) fclose(script);
    if (!written) RF_RAISE_IO(arena, "cannot write the batch script: %s", strerror(cause));
    if (cause)
        RF_RAISE_IO(arena, "cannot run sbatch: %s; --dry-run prints the script", strerror(cause));
    if (status) RF_RAISE_IO(arena, "sbatch failed; --dry-run prints the script that it was given");
}
