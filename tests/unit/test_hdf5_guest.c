/* Riffle in a program that uses the same libhdf5. */
#include "check.h"
#include "io/hdf5/lent_filters.h"
#include "io/hdf5/open_files.h"
#include "io/multifile/metadata.h"
#include "riffle.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS = 1000, ZSTD = 32015, BITSHUFFLE = 32008 };
static const int64_t sum_of_rows = ROWS * (ROWS - 1) / 2;
static const char sum_job[] = "print(v=sum(open('in.h5')['x']))";
static riffle_context *context;

/* What the job prints as `v`, or -1 if it fails. */
static int64_t run_in(riffle_context *where, const char *job) {
    riffle_outcome *outcome = riffle_run_text(where, "job", job, NULL);
    riffle_array v;
    int64_t value = outcome && !riffle_outcome_array(outcome, "v", &v) ? *(int64_t *)v.data : -1;
    riffle_outcome_free(outcome);
    return value;
}

#define CHECK_PRINTS(job, expected)                                                                \
    CHECK_THAT(run_in(context, job) == (expected), "%s; last error: %s", job, riffle_error())

static hid_t chunked(void) {
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 1, &(hsize_t){100});
    return creation;
}

static void write_rows(hid_t dataset, int64_t factor) {
    int64_t rows[ROWS];
    for (int i = 0; i < ROWS; i++) rows[i] = factor * i;
    CHECK(H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) >= 0);
}

/* Closes `creation`. */
static hid_t add_dataset(hid_t file, hid_t creation) {
    hid_t space = H5Screate_simple(1, &(hsize_t){ROWS}, NULL);
    hid_t x = H5Dcreate2(file, "x", H5T_NATIVE_INT64, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Sclose(space);
    H5Pclose(creation);
    return x;
}

static void make_input(const char *path, int64_t factor) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t x = add_dataset(file, chunked());
    write_rows(x, factor);
    H5Dclose(x);
    CHECK(H5Fclose(file) >= 0);
}

/* It shows the even rows of the source's x, so only libhdf5 can read it. */
static void make_view(const char *source) {
    hid_t file = H5Fcreate("view.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t even = H5Screate_simple(1, &(hsize_t){ROWS}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Sselect_hyperslab(even, H5S_SELECT_SET, &(hsize_t){0}, &(hsize_t){2}, &(hsize_t){ROWS / 2},
                        NULL);
    H5Pset_virtual(creation, even, source, "x", even);
    H5Dclose(add_dataset(file, creation));
    H5Sclose(even);
    H5Fclose(file);
}
static const char view_job[] = "print(v=sum(open('view.h5')['x']))";
static const int64_t sum_of_view = (ROWS / 2) * (ROWS / 2 - 1);

static int open_identifiers(void) { return (int)H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL); }

static int entries_in(const char *folder) {
    DIR *entries = opendir(folder);
    int count = 0;
    while (readdir(entries)) count++;
    closedir(entries);
    return count;
}

static bool is_registered(H5Z_filter_t id) {
    herr_t found;
    H5E_BEGIN_TRY { found = H5Zget_filter_info(id, &(unsigned){0}); }
    H5E_END_TRY;
    return found >= 0;
}

static herr_t count_failure(hid_t stack, void *count) {
    (void)stack;
    ++*(int *)count;
    return 0;
}

/* A thread-safe libhdf5 has a handler for each thread, so this one makes a visit itself too. */
static void check_error_handling(void) {
    H5E_auto2_t usual, handler;
    void *usual_data, *data;
    int failures = 0;
    H5Eget_auto2(H5E_DEFAULT, &usual, &usual_data);
    H5Eset_auto2(H5E_DEFAULT, count_failure, &failures);
    H5Fopen("absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    ssize_t entries = H5Eget_num(H5E_DEFAULT);
    rf_hdf5_enter();
    CHECK(H5Dclose(H5I_INVALID_HID) < 0 && rf_hdf5_failure());
    rf_hdf5_leave();
    CHECK(run_in(context, "print(v=sum(open('in.h5')['absent']))") < 0);
    CHECK(failures == 1 && entries > 1 && H5Eget_num(H5E_DEFAULT) == entries);
    H5Eget_auto2(H5E_DEFAULT, &handler, &data);
    CHECK(handler == count_failure && data == &failures);
    H5Eset_auto2(H5E_DEFAULT, usual, usual_data);
}

static int own_filter_calls;

static size_t pass_through(unsigned flags, size_t count, const unsigned *values, size_t size,
                           size_t *capacity, void **buffer) {
    (void)flags, (void)count, (void)values, (void)capacity, (void)buffer;
    own_filter_calls++;
    return size;
}

static void check_filters(void) {
    const char *write_job = "out = create('zstd.h5')\n"
                            "out.create_dataset('x', data=open('in.h5')['x'] + 0, chunks=(100,), "
                            "compression='zstd')\nprint(v=1)";
    unsigned paths_before, paths;
    H5PLsize(&paths_before);
    CHECK_PRINTS(write_job, 1);
    CHECK(!is_registered(ZSTD));
    make_view("zstd.h5");
    CHECK_PRINTS(view_job, sum_of_view);
    CHECK(!is_registered(ZSTD) && open_identifiers() == 0);
    CHECK(H5PLsize(&paths) >= 0 && paths == paths_before);

    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, ZSTD, true, true, "own", .filter = pass_through});
    CHECK_PRINTS(write_job, 1);
    CHECK_PRINTS("print(v=sum(open('zstd.h5')['x']))", sum_of_rows);
    hid_t file = H5Fcreate("copy.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT),
          creation = chunked();
    H5Pset_filter(creation, ZSTD, H5Z_FLAG_MANDATORY, 0, NULL);
    hid_t x = add_dataset(file, creation);
    write_rows(x, 1);
    H5Dclose(x);
    H5Fclose(file);
    CHECK(own_filter_calls == ROWS / 100); /* it is still the program's own */
    H5Zunregister(ZSTD);
}

/* As the plugin for bitshuffle does. */
static herr_t prefix_values(hid_t creation, hid_t type, hid_t space) {
    unsigned flags, values[16] = {0, 4, (unsigned)H5Tget_size(type)};
    size_t count = 8;
    (void)space;
    H5Pget_filter_by_id2(creation, BITSHUFFLE, &flags, &count, values + 3, 0, NULL, NULL);
    return H5Pmodify_filter(creation, BITSHUFFLE, flags, count + 3, values);
}

static void check_filter_that_rewrites_its_values(void) {
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, BITSHUFFLE, true, true, "own",
                                .set_local = prefix_values, .filter = pass_through});
    hid_t file = H5Fcreate("bits.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t creation = chunked();
    H5Pset_filter(creation, BITSHUFFLE, H5Z_FLAG_OPTIONAL, 2, (unsigned[]){0, 2}); /* with LZ4 */
    hid_t x = add_dataset(file, creation);
    int64_t chunk[100];
    for (hsize_t first = 0; first < ROWS; first += 100) {
        for (int i = 0; i < 100; i++) chunk[i] = (int64_t)first + i;
        H5Dwrite_chunk(x, H5P_DEFAULT, 1, &first, sizeof chunk, chunk); /* unfiltered */
    }
    H5Dclose(x);
    H5Fclose(file);
    CHECK_PRINTS("out = create('copy.h5')\nout['x'] = open('bits.h5')['x'][1:]\nprint(v=1)", 1);
    CHECK_PRINTS("print(v=sum(open('copy.h5')['x']))", sum_of_rows);
    file = H5Fopen("copy.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    x = H5Dopen2(file, "x", H5P_DEFAULT);
    creation = H5Dget_create_plist(x);
    unsigned values[16];
    size_t count = COUNT(values);
    CHECK(H5Pget_filter_by_id2(creation, BITSHUFFLE, NULL, &count, values, 0, NULL, NULL) >= 0);
    CHECK(count == 5 && values[4] == 2);
    H5Pclose(creation);
    H5Dclose(x);
    H5Fclose(file);
    H5Zunregister(BITSHUFFLE);
}

/* The rows that the program has written, but not flushed, count. */
static void check_open_file(H5F_libver_t oldest, H5F_close_degree_t degree, bool in_chunks) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, oldest, H5F_LIBVER_LATEST);
    H5Pset_fclose_degree(access, degree);
    hid_t file = H5Fcreate("in.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t x = add_dataset(file, in_chunks ? chunked() : H5Pcreate(H5P_DATASET_CREATE));
    for (int factor = 3; factor > 0; factor--) {
        write_rows(x, factor);
        CHECK_PRINTS(sum_job, factor * sum_of_rows);
        write_rows(x, 2 * factor);
        CHECK_PRINTS("out = create('copy.h5')\nout['x'] = open('in.h5')['x']\nprint(v=1)", 1);
        CHECK_PRINTS("print(v=sum(open('copy.h5')['x']))", 2 * factor * sum_of_rows);
    }
    write_rows(x, 1);
    make_view("in.h5");
    if (degree == H5F_CLOSE_WEAK) CHECK_PRINTS(view_job, sum_of_view);
    CHECK(open_identifiers() == 2 && H5Dclose(x) >= 0 && H5Fclose(file) >= 0);

    file = H5Fopen("in.h5", H5F_ACC_RDONLY, access);
    CHECK_PRINTS(sum_job, sum_of_rows);
    make_view("in.h5"); /* it is read rightly, or not at all */
    int64_t found = run_in(context, view_job);
    CHECK(degree == H5F_CLOSE_WEAK ? found == sum_of_view
                                   : found < 0 && strstr(riffle_error(), "close those files"));
    CHECK(open_identifiers() == 1 && H5Fclose(file) >= 0);
    H5Pclose(access);
}

static void check_file_opened_in_another_folder(void) {
    hid_t file = H5Fopen("in.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    CHECK(mkdir("other", 0700) == 0 && chdir("other") == 0);
    make_input("in.h5", 5);
    CHECK_PRINTS("print(v=sum(open('../in.h5')['x']))", sum_of_rows);
    CHECK(unlink("in.h5") == 0 && chdir("..") == 0 && rmdir("other") == 0);
    H5Fclose(file);
}

static void check_view_that_is_open_for_writing(void) {
    make_view("in.h5");
    hid_t file = H5Fopen("view.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    CHECK(run_in(context, view_job) < 0 && strstr(riffle_error(), "close those files"));
    H5Fclose(file);
    CHECK_PRINTS(view_job, sum_of_view);
}

/* The identifiers start again after H5close, so a stale one would be one of the program's. */
static void check_closing_the_library(void) {
    for (int i = 0; i < 2; i++) {
        CHECK(H5close() >= 0);
        hid_t file = H5Fopen("in.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
        make_view("zstd.h5");
        CHECK_PRINTS(view_job, sum_of_view);
        CHECK(open_identifiers() == 1 && H5Fclose(file) >= 0);
    }
}

static void check_full_disk(void) {
    rf_hdf5_enter();
    hid_t file = H5Fcreate("full.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    H5Dclose(add_dataset(file, chunked()));
    int *descriptor, full = open("/dev/full", O_WRONLY);
    H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&descriptor);
    CHECK(dup2(full, *descriptor) >= 0);
    close(full);
    rf_hdf5_close_written(file);
    CHECK(rf_hdf5_failure());
    rf_hdf5_leave();
    CHECK(open_identifiers() == 0 && H5close() >= 0);
}

typedef struct {
    rf_arena arena;
    rf_query query;
    rf_hash128 identity;
} identifying;

static void identify(void *data) {
    identifying *i = data;
    rf_metadata *metadata;
    rf_blob answer;
    rf_error err = {0};
    rf_metadata_open(&metadata, &err);
    CHECK_THAT(!rf_metadata_answer(metadata, &i->query, &answer, &err), "%s", err.text);
    if (err.status != RF_OK) abort();
    rf_map types = {0};
    rf_multifile *dataset = rf_answer_unpack(&i->arena, &types, RF_ASK_ROWS, answer.bytes).dataset;
    rf_array_source *source = rf_multifile_leaf(&i->arena, dataset, 0, (rf_measures){0})->handle;
    if (!source->ops->identity(source, &i->identity)) i->identity.low = 0;
    rf_metadata_close(metadata);
}

/* Half of it, or 0 if there is none. */
static uint64_t identity_of(const char *path, int64_t most_rows) {
    identifying i = {.query = {RF_ASK_ROWS, &path, 1, .most_rows = most_rows, .name = "/x"}};
    CHECK(!rf_arena_guard(&i.arena, identify, &i, &(rf_error){0}));
    rf_arena_free(&i.arena);
    return i.identity.low;
}

static void check_identity(void) {
    make_view("in.h5");
    uint64_t file = identity_of("in.h5", ROWS), view = identity_of("view.h5", ROWS);
    if (!file) return; /* this file system's times are in whole seconds */
    CHECK(identity_of("in.h5", ROWS) == file && identity_of("view.h5", ROWS) == view);
    CHECK(view && view != file && identity_of("in.h5", ROWS - 1) != file);
    for (int i = 0; i < 5; i++) { /* at once, and to the same size */
        make_input("in.h5", 1);
        uint64_t before = file;
        CHECK((file = identity_of("in.h5", ROWS)) != before);
    }
    CHECK(identity_of("view.h5", ROWS) != view);
}

static void *compute_alongside(void *name) {
    riffle_context *own = riffle_context_new();
    riffle_set_option(own, "device", "cpu");
    riffle_set_option(own, "overwrite", "true");
    char job[200];
    snprintf(job, sizeof job,
             "x = open('view.h5')['x']\nout = create('%s')\n"
             "out.create_dataset('x', data=x + 0, compression='zstd')\n"
             "print(v=sum(x) + sum(open('in.h5')['x']))",
             (const char *)name);
    for (int i = 0; i < 40; i++)
        CHECK_THAT(run_in(own, job) == sum_of_view + sum_of_rows, "%s", riffle_error());
    riffle_context_free(own);
    return NULL;
}

static void check_two_contexts(void) {
    make_view("zstd.h5");
    int descriptors = entries_in("/proc/self/fd");
    pthread_t other;
    pthread_create(&other, NULL, compute_alongside, "first.h5");
    compute_alongside("second.h5");
    pthread_join(other, NULL);
    CHECK(entries_in("/proc/self/fd") == descriptors);
    CHECK(open_identifiers() == 0 && !is_registered(ZSTD));
}

int main(void) {
    CHECK(!getenv("RIFFLE_HEEDS_LOCKS")); /* nothing is set as the library loads */
    unsetenv("HDF5_USE_FILE_LOCKING");
    char folder[] = "hdf5_guest.XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
    context = riffle_context_new();
    riffle_set_option(context, "device", "cpu");
    riffle_set_option(context, "overwrite", "true");
    make_input("in.h5", 1);
    check_error_handling();
    check_filters();
    check_filter_that_rewrites_its_values();
    check_open_file(H5F_LIBVER_EARLIEST, H5F_CLOSE_WEAK, true);
    check_open_file(H5F_LIBVER_LATEST, H5F_CLOSE_WEAK, false);
    check_open_file(H5F_LIBVER_LATEST, H5F_CLOSE_STRONG, true);
    check_open_file(H5F_LIBVER_EARLIEST, H5F_CLOSE_SEMI, false);
    check_file_opened_in_another_folder();
    check_view_that_is_open_for_writing();
    check_closing_the_library();
    check_full_disk();
    check_identity();
    check_two_contexts();
    riffle_context_free(context);
    CHECK(!getenv("HDF5_USE_FILE_LOCKING"));

    const char *made[] = {"in.h5",   "view.h5", "zstd.h5",  "bits.h5",
                          "copy.h5", "full.h5", "first.h5", "second.h5"};
    for (int i = 0; i < COUNT(made); i++) unlink(made[i]);
    CHECK(chdir("..") == 0 && rmdir(folder) == 0); /* no lock file or temporary file is left */
    return verdict();
}
