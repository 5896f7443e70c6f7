#include "report/report.h"

#include "io/output/json.h"
#include "report/side_file.h"
#include "runner/engine/timing.h"

#include <errno.h>
#include <math.h>

enum { REPORT_VERSION = 1 };

static void add_time(rf_arena *arena, json_object *parent, const char *key, double seconds) {
    rf_json_add_float(arena, parent, key, round(seconds * 1e6) / 1e6);
}

static void add_tuning(rf_arena *arena, json_object *parent, const rf_knobs *families) {
    json_object *tuning = rf_json_add_object(arena, parent, "tuning");
    for (rf_tuned family = 0; family < RF_TUNED_COUNT; family++) {
        if (!rf_knobs_are_set(&families[family])) continue;
        json_object *knobs = rf_json_add_object(arena, tuning, rf_tuned_name(family));
        for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++)
            if (families[family].of[knob])
                rf_json_add_integer(arena, knobs, rf_knob_ranges[knob].name,
                                    families[family].of[knob]);
    }
}

static void add_rank(rf_arena *arena, json_object *list, int rank, const rf_rank_stats *stats) {
    json_object *entry = rf_json_add_object(arena, list, NULL);
    rf_json_add_integer(arena, entry, "rank", rank);
    rf_json_add_text(arena, entry, "host", stats->host);
    rf_json_add_text(arena, entry, "device", stats->device);
    rf_json_add_integer(arena, entry, "threads", stats->threads);
    rf_json_add_integer(arena, entry, "memory_budget", stats->memory_budget);
    rf_json_add_integer(arena, entry, "peak_resident_bytes", stats->peak_resident_bytes);
    rf_json_add_integer(arena, entry, "peak_device_bytes", stats->peak_device_bytes);
    add_time(arena, entry, "commit_seconds", stats->commit_seconds);
    add_tuning(arena, entry, stats->tuning);
}

static void add_pass_on_rank(rf_arena *arena, json_object *list, int rank,
                             const rf_pass_stats *stats) {
    json_object *entry = rf_json_add_object(arena, list, NULL);
    rf_json_add_integer(arena, entry, "rank", rank);
    rf_json_add_integer(arena, entry, "rows", stats->rows);
    rf_json_add_integer(arena, entry, "rounds", stats->rounds);
    add_time(arena, entry, "seconds", stats->seconds);
    json_object *stages = rf_json_add_object(arena, entry, "stages");
    for (rf_stage i = 0; i < RF_STAGE_COUNT; i++) {
        json_object *stage = rf_json_add_object(arena, stages, rf_stage_name(i));
        rf_json_add_integer(arena, stage, "bytes", stats->stages.of[i].bytes);
        add_time(arena, stage, "seconds", stats->stages.of[i].seconds);
        add_time(arena, stage, "waited", stats->stages.of[i].waited);
    }
}

typedef struct {
    const rf_outcome *outcome;
    double seconds;
} timed_outcome;

static void add_report(rf_arena *arena, json_object *root, const void *context) {
    const timed_outcome *run = context;
    const rf_outcome *outcome = run->outcome;
    rf_json_add_integer(arena, root, "version", REPORT_VERSION);
    rf_json_add_text(arena, root, "backend", outcome->backend);
    rf_json_add_text(arena, root, "collectives", outcome->collectives);
    add_time(arena, root, "seconds", run->seconds);
    json_object *ranks = rf_json_add_array(arena, root, "ranks");
    for (int rank = 0; rank < outcome->rank_count; rank++)
        add_rank(arena, ranks, rank, &outcome->ranks[rank]);
    json_object *passes = rf_json_add_array(arena, root, "passes");
    for (int pass = 0; pass < outcome->pass_count; pass++) {
        json_object *entry = rf_json_add_object(arena, passes, NULL);
        rf_json_add_integer(arena, entry, "pass", pass + 1);
        rf_json_add_text(arena, entry, "limited_by",
                         rf_stage_name(rf_bottleneck_of_pass(outcome, pass).stage));
        json_object *list = rf_json_add_array(arena, entry, "ranks");
        for (int rank = 0; rank < outcome->rank_count; rank++)
            add_pass_on_rank(arena, list, rank,
                             &outcome->passes[pass * outcome->rank_count + rank]);
    }
}

const char *rf_report_json(rf_arena *arena, const rf_outcome *outcome, double seconds) {
    return rf_json_text(arena, true, add_report, &(timed_outcome){outcome, seconds});
}

typedef struct {
    timed_outcome run;
    rf_side_file file;
    rf_arena arena;
} writing;

static void write_file(void *context) {
    writing *w = context;
    const char *text = rf_report_json(&w->arena, w->run.outcome, w->run.seconds);
    FILE *stream = rf_side_file_open(&w->arena, w->file);
    rf_side_file_close(&w->arena, w->file, stream, fprintf(stream, "%s\n", text) < 0 ? errno : 0);
}

rf_status rf_report_write(rf_side_file file, const rf_outcome *outcome, double seconds,
                          rf_error *err) {
    writing w = {{outcome, seconds}, .file = file};
    rf_arena_guard(&w.arena, write_file, &w, err);
    rf_arena_free(&w.arena);
    return err->status;
}
