/* A folder of part files, as Spark, Hive, Dask and pyarrow write them. Names that start with "." or
 * "_" are their own bookkeeping. */
#include "base/interrupt.h"
#include "io/arrow/format.h"
#include "io/fs/glob.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>

/* A folder that starts with more other files than this is taken to hold no table. */
enum { MOST_OTHERS_FIRST = 1000 };

typedef struct {
    rf_arena *arena;
    const char *folder;
    FTS *tree;
    rf_paths *paths;
} search;

/* A part that is damaged must fail, and not be passed over. */
static bool is_part(const search *s, const FTSENT *entry) {
    const char *name = entry->fts_name;
    if (rf_ends_with(name, ".parquet") || rf_ends_with(name, ".arrow") ||
        rf_ends_with(name, ".feather"))
        return true;
    if (entry->fts_info != FTS_F || rf_ends_with(name, ".partial")) return false;
    rf_sample sample;
    rf_error err = {0};
    if (rf_sample_take(entry->fts_path, &sample, &err) != RF_OK)
        rf_reraise(s->arena, &err, (rf_pos){0});
    return rf_parquet_input_format.recognises(&sample) || rf_arrow_input_format.recognises(&sample);
}

/* Their logs say which of the files are still a part of the table. */
static const char *versioned_kind(const char *name) {
    if (!strcmp(name, "_delta_log")) return "a Delta Lake";
    if (!strcmp(name, ".hoodie")) return "a Hudi";
    return rf_ends_with(name, ".metadata.json") ? "an Iceberg" : NULL;
}

static void walk(void *context) {
    search *s = context;
    int before = s->paths->count, others = 0;
    size_t root = strlen(s->folder) - rf_ends_with(s->folder, "/");
    for (FTSENT *entry; (entry = fts_read(s->tree));) {
        rf_interrupt_raise(s->arena);
        const char *name = entry->fts_name, *kind = versioned_kind(name);
        int info = entry->fts_info;
        if (entry->fts_level && kind)
            RF_RAISE_IO_AS(s->arena, RF_CAUSE_UNSUPPORTED,
                           "cannot open %s: it is %s table, which may keep files of deleted rows; "
                           "open a list of its current files",
                           s->folder, kind);
        if (entry->fts_level && strchr("._", *name) && !strchr(name, '=')) {
            fts_set(s->tree, entry, FTS_SKIP);
        } else if (info == FTS_DNR || info == FTS_ERR || info == FTS_NS) {
            RF_RAISE_IO_AS(s->arena, rf_cause_of_errno(entry->fts_errno), "cannot read %s: %s",
                           entry->fts_path, strerror(entry->fts_errno));
        } else if (info != FTS_D && info != FTS_DP && info != FTS_DC && is_part(s, entry)) {
            RF_PUSH(s->arena, *s->paths,
                    rf_arena_printf(s->arena, "%.*s/.%s", (int)root, s->folder,
                                    entry->fts_path + root));
        } else if (info == FTS_F && s->paths->count == before && ++others > MOST_OTHERS_FIRST) {
            return;
        }
    }
}

static int in_natural_order(const FTSENT **a, const FTSENT **b) {
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

void rf_list_table_files(rf_arena *arena, const char *folder, rf_paths *paths) {
    search s = {
        arena, folder,
        fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, in_natural_order),
        paths};
    if (!s.tree) RF_RAISE_IO(arena, "cannot read %s: %s", folder, strerror(errno));
    rf_error err = {0};
    rf_arena_guard(arena, walk, &s, &err);
    fts_close(s.tree);
    if (err.status != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
}
