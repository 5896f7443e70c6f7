#include "runner/script/script.h"

#include "runner/comm/ranks.h"

#include <errno.h>
#include <stdlib.h>

void rf_script_close(rf_script *script) {
    rf_result_log_close(script->log);
    rf_folder_close(&script->folder);
    rf_value_table_clear(&script->outputs);
    rf_value_table_clear(&script->contents);
    rf_arena_free(&script->arena);
    *script = (rf_script){0};
}

/* It takes the lock that a job's checkpoint would, and leaves any manifest alone. */
static rf_status take_folder(rf_script *script, const char *path, rf_error *err) {
    char *manifest = NULL, log_path[PATH_MAX + 32];
    RF_TRY(rf_folder_open(&script->folder, path, &manifest, &(size_t){0}, err));
    script->folder.path = script->path;
    if (!realpath(path, script->path))
        RF_TRY(rf_fail(err, RF_ERR_IO, "cannot read the checkpoint %s: %s", path, strerror(errno)));
    snprintf(log_path, sizeof log_path, "%s/riffle.results", script->path);
    rf_result_log_open(log_path, &script->log, err);
done:
    free(manifest);
    return err->status;
}

/* A user may remove the folder to start afresh, while the program goes on. */
static bool holds_folder(const rf_script *script) {
    return script->log && rf_lockfile_confirm(script->folder.lock, "", &(rf_error){0}) == RF_OK;
}

rf_status rf_script_open(const rf_request *request, rf_error *err) {
    rf_script *script = request->script;
    const rf_ranks *ranks = request->ranks;
    if (rf_agree(ranks, err) != RF_OK) return err->status;
    if (!rf_ranks_any(ranks, ranks->rank == 0 && !holds_folder(script))) return RF_OK;
    rf_script_close(script);
    if (ranks->rank == 0) take_folder(script, request->options.checkpoint, err);
    if (rf_agree(ranks, err) == RF_OK)
        rf_ranks_broadcast(ranks, 0, script->path, sizeof script->path);
    else
        rf_script_close(script);
    return err->status;
}

rf_status rf_script_find(const rf_request *request, rf_hash128 key, bool *is_found, rf_error *err) {
    rf_result_log *log = request->script->log;
    *is_found = log && rf_result_log_find(log, key, err);
    *is_found = rf_agree(request->ranks, err) == RF_OK && rf_ranks_any(request->ranks, *is_found);
    return err->status;
}

rf_status rf_script_read(const rf_request *request, void *bytes, int64_t size, rf_error *err) {
    if (request->script->log) rf_result_log_read(request->script->log, bytes, size, err);
    if (rf_agree(request->ranks, err) == RF_OK)
        rf_ranks_broadcast(request->ranks, 0, bytes, (size_t)size);
    return err->status;
}

void rf_script_write(const rf_request *request, const void *bytes, int64_t size, rf_error *err) {
    if (request->script->log) rf_result_log_write(request->script->log, bytes, size, err);
}

void rf_script_end_entry(const rf_request *request, rf_hash128 key, rf_error *err) {
    if (request->script->log) rf_result_log_end_entry(request->script->log, key, err);
}

void rf_script_say_skipping(const rf_request *request) {
    if (request->script->has_skipped) return;
    request->script->has_skipped = true;
    char text[PATH_MAX + 100];
    snprintf(text, sizeof text, "skipping the computations that %.*s holds as finished", PATH_MAX,
             request->options.checkpoint);
    request->observer.notice(request->observer.context, text);
}

rf_status rf_script_shape(const rf_request *request, rf_graph *graph, rf_error *err) {
    int64_t settings[2] = {0};
    bool is_found;
    if (!request->script || !rf_has_recipe(request)) return err->status;
    RF_TRY(rf_script_open(request, err));
    RF_TRY(rf_script_find(request, rf_script_key("settings", request->recipe), &is_found, err));
    if (!is_found || rf_script_read(request, settings, sizeof settings, err) != RF_OK) goto done;
    graph->broadcast_threshold = settings[0];
    graph->ranks = (int)settings[1];
done:
    return err->status;
}

void rf_script_keep_settings(const rf_request *request, const rf_graph *graph, rf_error *err) {
    rf_result_log *log = request->script->log;
    rf_hash128 key = rf_script_key("settings", request->recipe);
    const int64_t settings[] = {graph->broadcast_threshold, graph->ranks};
    if (!log || !rf_has_recipe(request) || rf_result_log_find(log, key, err)) return;
    rf_result_log_write(log, settings, sizeof settings, err);
    rf_result_log_end_entry(log, key, err);
}
