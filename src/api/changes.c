#include "api/changes.h"

#include "api/signature.h"
#include "lang/h5py/adding.h"
#include "lang/h5py/files.h"
#include "lang/object/str.h"

static bool calls_one_of(const rf_expression *step, const char *const *names) {
    while (*names && strcmp(step->text, *names) != 0) names++;
    return step->kind == RF_EXPRESSION_METHOD && *names;
}

/* The argument of that name or at that place, where the owner is at 0; or NULL. */
static rf_expression *argument_of(const rf_expression *step, const char *name, int place) {
    for (int i = 1; i < step->count; i++) {
        rf_expression *argument = step->operands[i];
        if (argument->kind != RF_EXPRESSION_KEYWORD && i == place) return argument;
        if (argument->kind == RF_EXPRESSION_KEYWORD && !strcmp(argument->text, name))
            return argument->operands[0];
    }
    return NULL;
}

/* The name of the member that a step makes, if it makes one. */
static rf_object *name_made_by(const rf_replay *replay, const rf_expression *step) {
    static const char *const makers[] = {"create_dataset", "create_group", NULL};
    const rf_expression *name = argument_of(step, "name", 1);
    bool makes = rf_replay_find(replay, step->operands[0])->kind == RF_OBJECT_GROUP &&
                 (step->kind == RF_EXPRESSION_ASSIGN || calls_one_of(step, makers));
    return makes && name ? rf_replay_find(replay, name) : NULL;
}

/* What a step puts into a dataset, if it does that. A script may well assign its first rows where
 * it finds no dataset, and append them where it does, so those are one change. */
static rf_expression *rows_given_by(const rf_object *owner, const rf_expression *step) {
    if (step->kind == RF_EXPRESSION_ASSIGN)
        return owner->kind == RF_OBJECT_GROUP ? step->operands[2] : NULL;
    if (!strcmp(step->text, "append")) return argument_of(step, "rows", 1);
    return strcmp(step->text, "create_dataset") ? NULL : argument_of(step, "data", 4);
}

static void add_argument(rf_replay *replay, rf_expression *argument, rf_change *change) {
    rf_context *cx = &replay->cx;
    rf_signer signer = rf_signer_new(RF_SOURCES_NUMBERED);
    signer.ignores_sources = true;
    rf_hash128 signature = rf_signature_of(&signer, argument);
    change->calls = rf_hash128_of(change->calls, &signature, sizeof signature);
    RF_LIST(const rf_expression *) left = {0};
    rf_map seen = {0};
    RF_PUSH(cx->arena, left, argument);
    while (left.count) {
        const rf_expression *e = left.at[--left.count];
        void **is_seen = rf_map_slot(cx->arena, &seen, &e, sizeof(void *));
        if (*is_seen) continue;
        *is_seen = &seen;
        for (int i = 0; i < rf_expression_part_count(e); i++)
            RF_PUSH(cx->arena, left, rf_expression_part(e, i));
        if (e->kind == RF_EXPRESSION_SOURCE)
            RF_PUSH(cx->arena, change->arrays, e->wrapped.source->info);
        if (!rf_expression_calls(e, "open")) continue;
        rf_file_list files = rf_files_of(cx, rf_replay_find(replay, e)->place);
        for (int i = 0; i < files.count; i++) RF_PUSH(cx->arena, change->paths, files.paths[i]);
    }
}

/* Parts of the output are left out. They lead to all the earlier steps, which may depend on what
 * the file held. */
static void describe(rf_replay *replay, const rf_object *owner, const rf_expression *step,
                     rf_change *change) {
    rf_expression *rows = rows_given_by(owner, step);
    if (rows) {
        add_argument(replay, rows, change);
        return;
    }
    rf_hash128 place = {.low = owner->kind == RF_OBJECT_AXIS ? (uint64_t)owner->axis : 0};
    change->calls = rf_hash128_of(place, step->text, strlen(step->text) + 1);
    for (int i = 1; i < step->count && owner->kind != RF_OBJECT_AXIS; i++)
        add_argument(replay, step->operands[i], change);
}

rf_object *rf_change_once(rf_replay *replay, const rf_expression *step,
                          rf_object *(*make)(rf_replay *, const rf_expression *)) {
    static const char *const editors[] = {"append", "update", "make_scale", "attach_scale", NULL};
    rf_context *cx = &replay->cx;
    const rf_object *owner = rf_replay_find(replay, step->operands[0]);
    bool is_of_file = owner->kind == RF_OBJECT_GROUP || owner->kind == RF_OBJECT_DATASET ||
                      owner->kind == RF_OBJECT_ATTRIBUTES || owner->kind == RF_OBJECT_AXIS;
    rf_output_file *file = is_of_file ? &cx->g->effects.files.at[owner->place->output] : NULL;
    rf_object *name = name_made_by(replay, step);
    if (name && name->kind != RF_OBJECT_TEXT) name = rf_new_text(cx, "/"); /* out[...] */
    if (!file || !file->adds ||
        !(name || step->kind == RF_EXPRESSION_ASSIGN || calls_one_of(step, editors)))
        return make(replay, step);

    const rf_file_object *place = owner->place;
    const rf_file_object *earlier = rf_output_member_at(cx, place->output, "/")->place->earlier;
    rf_change change = {place->output, earlier ? earlier->input : NULL,
                        name ? rf_absolute_name(cx, place, rf_to_name(cx, name, "a name"))
                             : place->name,
                        .assigns = name};
    describe(replay, owner, step, &change);
    rf_change_state state;
    RF_ASK(cx, cx->g->at, recall_change, &change, &state);
    rf_object *made = rf_output_member_at(cx, place->output, change.name);
    if (state == RF_CHANGE_IS_MADE && made)
        return name && step->kind == RF_EXPRESSION_METHOD ? made
                                                          : rf_object_new(cx, RF_OBJECT_NONE);
    bool overwrites = file->overwrites;
    file->overwrites |= state == RF_CHANGE_REPLACES;
    rf_object *result = make(replay, step);
    file->overwrites = overwrites;
    return result;
}
