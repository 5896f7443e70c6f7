#include "runner/comm/libmpi_search.h"

#include "runner/comm/launcher.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* MPI's plugins, profilers and a later `import mpi4py` all look for it in the global scope. */
enum { LOAD_MODE = RTLD_LAZY | RTLD_GLOBAL };

/* Debian has its own name for MPICH's. */
static const char *const file_names[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
static const char *const library_folders[] = {"lib", "lib64", "lib/release", "lib-abi-mpich"};
#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    int to_skip;
    char path[PATH_MAX];
} loaded_file;

static int find_next_candidate(struct dl_phdr_info *file, size_t size, void *argument) {
    (void)size;
    loaded_file *found = argument;
    if (strncmp(basename(file->dlpi_name), "libmpi", strlen("libmpi")) != 0 || found->to_skip--)
        return 0;
    snprintf(found->path, sizeof found->path, "%s", file->dlpi_name);
    return 1;
}

/* The loader holds a lock while it lists its files, so each is opened afterwards. */
void *rf_libmpi_find_loaded(void) {
    for (int index = 0;; index++) {
        loaded_file found = {.to_skip = index};
        if (!dl_iterate_phdr(find_next_candidate, &found)) return NULL;
        void *library = dlopen(found.path, RTLD_LAZY | RTLD_NOLOAD);
        if (library && dlsym(library, RF_LIBMPI_MARK)) return library;
        if (library) dlclose(library);
    }
}

typedef struct {
    rf_mpi_family wanted;
    void *library;
    char obstacle[512]; /* why the first file that exists does not load */
} search;

static bool is_wanted(const search *s, const char *file) {
    rf_mpi_family family = strstr(basename(file), ".so.12") ? RF_MPICH : RF_OPEN_MPI;
    return s->wanted == RF_ANY_MPI || s->wanted == family;
}

static void try_file(search *s, const char *path) {
    if (s->library || (strchr(path, '/') && access(path, F_OK) != 0)) return;
    s->library = dlopen(path, LOAD_MODE);
    if (!s->library && !*s->obstacle && strchr(path, '/'))
        snprintf(s->obstacle, sizeof s->obstacle, " (%s)", dlerror());
}

/* The folder is the first `length` bytes of that text. With none, the loader searches. */
static void try_folder(search *s, const char *folder, size_t length, const char *subfolder) {
    for (size_t i = 0; i < COUNT(file_names); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s%s%s", (int)length, folder, *subfolder ? "/" : "",
                 subfolder, length ? "/" : "", file_names[i]);
        if (is_wanted(s, path)) try_file(s, path);
    }
}

static void try_prefix(search *s, const char *prefix, size_t length) {
    for (size_t i = 0; length && i < COUNT(library_folders); i++)
        try_folder(s, prefix, length, library_folders[i]);
}

/* The prefix is what comes before the last `mark` in the path. */
static void try_prefix_of(search *s, const char *path, const char *mark) {
    const char *last = path;
    for (const char *at = path; (at = strstr(at, mark)); at++) last = at;
    try_prefix(s, path, (size_t)(last - path));
}

static void try_prefix_of_program(search *s, const char *link) {
    char program[PATH_MAX];
    if (realpath(link, program)) try_prefix_of(s, program, "/bin/");
}

/* pip and conda put a package under PREFIX/lib/python3.N, and an MPI library in PREFIX/lib. */
static void try_python_environment(search *s) {
    Dl_info own;
    char path[PATH_MAX];
    if (dladdr(file_names, &own) && realpath(own.dli_fname, path))
        try_prefix_of(s, path, "/lib/python");
    if (realpath("/proc/self/exe", path)) try_prefix_of(s, path, "/lib/python");
}

static void try_folder_of_libraries(search *s, const char *folder, size_t length) {
    try_folder(s, folder, length, "");
}

static void try_folder_of_programs(search *s, const char *folder, size_t length) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/mpiexec", (int)length, folder);
    try_prefix_of_program(s, path);
}

static void try_each(search *s, const char *variable,
                     void (*try_one)(search *, const char *folder, size_t length)) {
    for (const char *list = getenv(variable); list && *list; list += *list == ':') {
        size_t length = strcspn(list, ":");
        if (*list == '/') try_one(s, list, length);
        list += length;
    }
}

static void try_everywhere(search *s, rf_launcher_needs needs) {
    if (needs.is_mpirun) {
        char link[64];
        snprintf(link, sizeof link, "/proc/%d/exe", (int)rf_launcher_process());
        try_prefix_of_program(s, link);
    }
    try_python_environment(s);
    try_each(s, "LD_LIBRARY_PATH", try_folder_of_libraries);
    /* Slurm serves either family, and a site knows best which one works there. */
    if (*RF_CONFIGURED_MPI && (!needs.is_mpirun || is_wanted(s, RF_CONFIGURED_MPI)))
        try_file(s, RF_CONFIGURED_MPI);
    try_each(s, "CRAY_MPICH_DIR", try_prefix);
    try_each(s, "PATH", try_folder_of_programs);
    try_folder(s, "", 0, "");
}

static void *load_named(const char *file, rf_error *err) {
    void *library = dlopen(file, LOAD_MODE);
    if (!library)
        rf_fail(err, RF_ERR_JOB, "cannot load the library that RIFFLE_MPI_LIBRARY names: %s",
                dlerror());
    else if (!dlsym(library, RF_LIBMPI_MARK))
        rf_fail(err, RF_ERR_JOB, "RIFFLE_MPI_LIBRARY names %s, which is not an MPI library", file);
    return err->status == RF_OK ? library : NULL;
}

void *rf_libmpi_search(rf_error *err) {
    const char *named = getenv("RIFFLE_MPI_LIBRARY");
    if (named && *named) return load_named(named, err);
    rf_launcher_needs needs = rf_launcher_mpi();
    search s = {.wanted = needs.family};
    try_everywhere(&s, needs);
    if (!s.library && s.wanted != RF_ANY_MPI) {
        s.wanted = RF_ANY_MPI; /* some builds of each family serve the other's launchers */
        try_everywhere(&s, needs);
    }
    if (!s.library)
        rf_fail(err, RF_ERR_JOB,
                "no MPI library was found%s, and several ranks need one; load your site's MPI "
                "module, install Open MPI or MPICH, or name the library in RIFFLE_MPI_LIBRARY",
                s.obstacle);
    return s.library;
}
