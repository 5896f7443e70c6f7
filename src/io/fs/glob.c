#include "io/fs/glob.h"

#include "io/fs/serialize.h"
#include "io/fs/suggest.h"

#include <errno.h>
#include <glob.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_LIST_BYTES = 256 << 20 };

typedef struct {
    rf_arena *arena;
    const char *pattern;
    rf_folder_lister *list_folder;
    rf_paths *paths;
    const char *folder; /* empty, or ending in a slash; never a pattern */
    const char *place;  /* "list.txt, line 3: ", or empty */
    glob_t matches;
    FILE *list;
    const char *list_path;
} expansion;

static bool exists(const char *path) { return lstat(path, &(struct stat){0}) == 0; }

bool rf_ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

static const char *without_final_slashes(rf_arena *arena, const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') length--;
    return rf_arena_copy(arena, path, length);
}

static const char *escaped(rf_arena *arena, const char *path) {
    char *pattern = RF_NEW(arena, char, 2 * strlen(path) + 1);
    for (char *to = pattern; *path; *to++ = *path++)
        if (strchr("*?[\\", *path)) *to++ = '\\';
    return pattern;
}

/* To pass over a folder that cannot be read would lose its rows without a word. */
static int stops_search(const char *folder, int cause) {
    (void)folder;
    return cause != ENOENT && cause != ENOTDIR;
}

static int in_natural_order(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *folder_for(const expansion *e, const char *name) {
    return name[0] == '/' ? "" : e->folder;
}

static const char *path_for(const expansion *e, const char *name) {
    return rf_arena_printf(e->arena, "%s%s", folder_for(e, name), name);
}

static void add_matches(expansion *e, const char *name) {
    rf_arena *arena = e->arena;
    const char *pattern = rf_arena_printf(arena, "%s%s", escaped(arena, folder_for(e, name)), name);
    globfree(&e->matches);
    e->matches = (glob_t){0};
    int outcome = glob(pattern, GLOB_NOSORT | GLOB_MARK, stops_search, &e->matches);
    if (outcome == GLOB_NOSPACE) rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
    if (outcome == GLOB_ABORTED)
        RF_RAISE_IO(arena, "%scannot search for %s: a folder on the way cannot be read", e->place,
                    path_for(e, name));
    int before = e->paths->count;
    for (int enters = 0; enters < 2 && e->paths->count == before; enters++)
        for (size_t i = 0; i < e->matches.gl_pathc; i++) {
            const char *match = e->matches.gl_pathv[i];
            const char *path = without_final_slashes(arena, match);
            if (rf_ends_with(path, ".partial")) continue;
            if (rf_ends_with(match, "/"))
                e->list_folder(arena, path, enters, e->paths);
            else
                RF_PUSH(arena, *e->paths, path);
        }
    if (e->paths->count == before)
        RF_RAISE_IO_AS(arena, RF_CAUSE_NO_FILE, "%sno file matches %s%s", e->place,
                       path_for(e, name), rf_describe_unmatched(arena, path_for(e, name)));
    qsort(e->paths->at + before, (size_t)(e->paths->count - before), sizeof *e->paths->at,
          in_natural_order);
}

static void add_files(expansion *e, const char *name) {
    const char *path = path_for(e, name);
    if (strpbrk(name, "*?[") && !exists(path)) {
        add_matches(e, name);
        return;
    }
    if (!exists(path) && errno == ENOENT)
        RF_RAISE_IO_AS(e->arena, RF_CAUSE_NO_FILE, "%scannot open %s: %s", e->place, path,
                       rf_describe_missing_file(e->arena, path));
    int before = e->paths->count;
    struct stat status;
    path = without_final_slashes(e->arena, path);
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        e->list_folder(e->arena, path, true, e->paths);
    if (e->paths->count == before) RF_PUSH(e->arena, *e->paths, path);
}

/* Windows PowerShell saves text as UTF-16. */
static rf_blob from_utf16(const expansion *e, rf_packet text) {
    size_t room = 2 * text.size;
    char *converted = RF_NEW(e->arena, char, room), *end = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool whole = converter != (iconv_t)-1;
    if (whole) {
        whole = iconv(converter, &text.bytes, &text.size, &end, &room) != (size_t)-1;
        iconv_close(converter);
    }
    if (!whole) RF_RAISE_IO(e->arena, "cannot read the list %s: save it as UTF-8", e->list_path);
    return (rf_blob){converted, (size_t)(end - converted)};
}

static char *read_text(expansion *e) {
    rf_packet read = {.arena = e->arena};
    char piece[BUFSIZ];
    bool wide = false, binary = false;
    for (size_t size; !binary && (size = fread(piece, 1, sizeof piece, e->list)) > 0;) {
        if (read.size == 0 && size >= 2)
            wide = !memcmp(piece, "\xff\xfe", 2) || !memcmp(piece, "\xfe\xff", 2);
        rf_put_bytes(&read, piece, size);
        binary = read.size > MOST_LIST_BYTES || (!wide && memchr(piece, '\0', size));
    }
    if (ferror(e->list))
        RF_RAISE_IO(e->arena, "cannot read the list %s: %s", e->list_path, strerror(errno));
    if (binary)
        RF_RAISE_IO(e->arena, "%s is not a list of paths, one on each line; to open it, drop the @",
                    e->list_path);
    rf_blob bytes = wide ? from_utf16(e, read) : rf_packet_blob(&read);
    char *text = rf_arena_copy(e->arena, bytes.bytes, bytes.size);
    return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
}

static void trim_end(char *line) {
    for (size_t end = strlen(line); end > 0 && strchr(" \t", line[end - 1]);) line[--end] = '\0';
}

/* Leaves the path, or nothing. A " #" that is part of a file's name starts no comment. */
static char *path_on_line(const expansion *e, char *line) {
    line += strspn(line, " \t");
    if (line[0] == '#') line[0] = '\0';
    trim_end(line);
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#'))
        if (strchr(" \t", mark[-1]) && !exists(path_for(e, line))) {
            *mark = '\0';
            trim_end(line);
            break;
        }
    size_t length = strlen(line);
    if (length <= 2 || line[0] != '"' || line[length - 1] != '"') return line;
    line[length - 1] = '\0';
    return line + 1;
}

static void add_listed(expansion *e) {
    const char *path = e->list_path, *slash = strrchr(path, '/');
    int cause = (e->list = fopen(path, "re")) ? 0 : errno;
    if (cause)
        RF_RAISE_IO_AS(e->arena, rf_cause_of_errno(cause), "cannot read the list %s: %s", path,
                       cause == ENOENT ? rf_describe_missing_file(e->arena, path)
                                       : strerror(cause));
    struct stat status;
    if (slash && fstat(fileno(e->list), &status) == 0 && S_ISREG(status.st_mode))
        e->folder = rf_arena_copy(e->arena, path, (size_t)(slash + 1 - path));

    int before = e->paths->count, number = 0;
    for (char *rest = read_text(e); *rest;) {
        char *line = rest, *end = line + strcspn(line, "\r\n");
        rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        e->place = rf_arena_printf(e->arena, "%s, line %d: ", path, ++number);
        const char *name = path_on_line(e, line);
        if (name[0]) add_files(e, name);
    }
    if (e->paths->count == before) RF_RAISE_IO(e->arena, "the list %s names no files", path);
}

static void expand(void *context) {
    expansion *e = context;
    if (e->list_path)
        add_listed(e);
    else
        add_files(e, e->pattern);
}

void rf_glob_expand(rf_arena *arena, const char *pattern, rf_folder_lister *list_folder,
                    rf_paths *paths, rf_paths *lists) {
    if (!pattern[0]) RF_RAISE_IO(arena, "cannot open a file with an empty name");
    expansion e = {.arena = arena,
                   .pattern = pattern,
                   .list_folder = list_folder,
                   .paths = paths,
                   .folder = "",
                   .place = ""};
    if (pattern[0] == '@' && pattern[1] && !exists(pattern)) {
        e.list_path = pattern + 1;
        RF_PUSH(arena, *lists, e.list_path);
    }
    rf_error err = {0};
    rf_arena_guard(arena, expand, &e, &err);
    globfree(&e.matches);
    if (e.list) fclose(e.list);
    if (err.status != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
}
