/* A value's record of calls, copied into another context or written as JSON.
 *
 * The JSON is {"recipe": 1, "steps": [...]}. Each step is an expression, after those that it uses,
 * and the last is the value. Only what never changes is read, so none of this takes a turn. */
#include "api/values.h"
#include "api/writes.h"
#include "base/map.h"

#include <json-c/json.h>
#include <stdlib.h>

enum { RECIPE_FORMAT = 1 };

/* By rf_expression_kind: its word, and how many operands it has. */
static const struct {
    const char *word;
    int fewest, most;
} forms[] = {
    [RF_EXPRESSION_NONE] = {"none", 0, 0},
    [RF_EXPRESSION_ELLIPSIS] = {"ellipsis", 0, 0},
    [RF_EXPRESSION_NUMBER] = {"number", 0, 0},
    [RF_EXPRESSION_TEXT] = {"text", 0, 0},
    [RF_EXPRESSION_TUPLE] = {"tuple", 0, RF_MAX_ITEMS},
    [RF_EXPRESSION_LIST] = {"list", 0, RF_MAX_ITEMS},
    [RF_EXPRESSION_SLICE] = {"slice", 3, 3},
    [RF_EXPRESSION_KEYWORD] = {"keyword", 1, 1},
    [RF_EXPRESSION_CONSTANT] = {"constant", 0, 0},
    [RF_EXPRESSION_CALL] = {"call", 0, RF_MAX_ITEMS},
    [RF_EXPRESSION_METHOD] = {"method", 1, RF_MAX_ITEMS + 1},
    [RF_EXPRESSION_ATTRIBUTE] = {"attribute", 1, 1},
    [RF_EXPRESSION_INDEX] = {"index", 2, 2},
    [RF_EXPRESSION_ASSIGN] = {"assign", 3, 3},
    [RF_EXPRESSION_OPERATOR] = {"operator", 1, 2},
    [RF_EXPRESSION_SOURCE] = {"source", 0, 0},
};
enum { FORM_COUNT = sizeof forms / sizeof forms[0] };

typedef struct {
    rf_arena arena;
    riffle_context *context;
    rf_expression *root;            /* with a reference */
    RF_LIST(rf_expression *) steps; /* that root needs, in order */
    rf_map numbers;                 /* from each of those to its index */
    RF_LIST(rf_expression *) made;  /* with a reference to each */
    json_object *json;
    const char *text;
    riffle_recipe *out;
    int source_count;
    riffle_value *const *sources;
} work;

#define REFUSE(w, ...) rf_raise(&(w)->arena, RF_ERR_JOB, (rf_pos){0}, __VA_ARGS__)

static void *allocated(work *w, void *memory) {
    if (!memory) rf_raise(&w->arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
    return memory;
}

static const int *number_of(const work *w, const rf_expression *e) {
    return rf_map_find(&w->numbers, (const void *)&e, sizeof(void *));
}

/* A chain of calls can be far deeper than the caller's stack, so this does not recurse. */
static void order_steps(work *w) {
    RF_LIST(rf_expression *) waiting = {0};
    RF_PUSH(&w->arena, waiting, w->root);
    while (waiting.count) {
        int depth = waiting.count;
        rf_expression *e = waiting.at[depth - 1];
        if (e->after || rf_expression_calls(e, "create"))
            rf_raise(&w->arena, RF_BECAUSE(RF_ERR_JOB, RF_CAUSE_TYPE), (rf_pos){0},
                     "an output, and what comes from one, stays where it was created; open the "
                     "file once it is written");
        for (int i = e->count - 1; i >= 0; i--)
            if (!number_of(w, e->operands[i])) RF_PUSH(&w->arena, waiting, e->operands[i]);
        if (waiting.count > depth) continue;
        waiting.count--;
        if (number_of(w, e)) continue;
        *rf_map_slot(&w->arena, &w->numbers, (const void *)&e, sizeof(void *)) =
            rf_arena_copy(&w->arena, &w->steps.count, sizeof w->steps.count);
        RF_PUSH(&w->arena, w->steps, e);
    }
}

/* Adds an expression to `made`. It is like the model, but for its operands, which are those at
 * `numbers` there. */
static void remake(work *w, const rf_expression *model, const int *numbers) {
    RF_PUSH(&w->arena, w->made, NULL);
    rf_expression *e = w->made.at[w->made.count - 1] =
        allocated(w, rf_expression_new_at(model->kind, model->text, model->count, model->origin));
    e->result = model->result;
    e->draws = model->draws;
    e->is_parted = model->is_parted;
    if (e->kind == RF_EXPRESSION_NUMBER) e->number = model->number;
    for (int i = 0; i < e->count; i++) rf_expression_set_operand(e, i, w->made.at[numbers[i]]);
}

static void release_original(void *expression) { rf_expression_release(expression); }

/* A source's copy keeps the original alive, and with it the program's rows. */
static void add_source(work *w, rf_expression *original) {
    const rf_shared_source *source = original->wrapped.source;
    if (source->given.own_rows || source->info->handle->stored)
        REFUSE(w, "this value draws on a persisted array or on the ranks' own rows, which stay "
                  "with their "
                  "process and communicator; compute it, or write it to a file and open that");
    remake(w, original, NULL);
    original->wrapped.source->references++;
    rf_wrapped *wrapped = &w->made.at[w->made.count - 1]->wrapped;
    *wrapped = original->wrapped;
    wrapped->release = release_original;
    wrapped->user = rf_expression_retain(original);
}

/* Runs the body, and gives the last expression that it made, if any, as a value. */
static riffle_value *finish(work *w, void (*body)(void *), rf_error *err) {
    riffle_value *value = NULL;
    if (err->status == RF_OK && rf_arena_guard(&w->arena, body, w, err) == RF_OK && w->made.count)
        value = rf_value_new(w->context, rf_expression_retain(w->made.at[w->made.count - 1]), err);
    for (int i = 0; i < w->made.count; i++) rf_expression_release(w->made.at[i]);
    rf_expression_release(w->root);
    json_object_put(w->json);
    rf_arena_free(&w->arena);
    riffle_status status = rf_api_report(err);
    return value ? rf_value_hand_over(value, status) : NULL;
}

static void copy_steps(void *argument) {
    work *w = argument;
    order_steps(w);
    for (int step = 0; step < w->steps.count; step++) {
        rf_expression *e = w->steps.at[step];
        int *numbers = RF_NEW(&w->arena, int, e->count);
        for (int i = 0; i < e->count; i++) numbers[i] = *number_of(w, e->operands[i]);
        if (e->kind == RF_EXPRESSION_SOURCE)
            add_source(w, e);
        else
            remake(w, e, numbers);
    }
}

riffle_value *riffle_adopt(riffle_context *context, riffle_value *value) {
    rf_error err = {0};
    rf_value_check(value ? value->context : NULL, value, &err);
    if (!context) rf_fail(&err, RF_ERR_JOB, "the context is NULL");
    if (value && err.status == RF_OK) rf_sharers_part(value);
    return finish(&(work){.context = context, .root = value ? rf_value_expression(value) : NULL},
                  copy_steps, &err);
}

/* Writing. */

/* Takes over the item. Without a key, the parent is an array. */
static json_object *add(work *w, json_object *parent, const char *key, json_object *item) {
    bool is_added = item && (key ? json_object_object_add(parent, key, item)
                                 : json_object_array_add(parent, item)) == 0;
    if (!is_added) json_object_put(item);
    return allocated(w, is_added ? item : NULL);
}

/* A float goes as its bits, which JSON's numbers would not keep. */
static void write_number(work *w, json_object *step, rf_numeral number) {
    rf_scalar real = {.f64 = number.real};
    const char *key = number.type == RF_F64 ? "bits" : number.type == RF_BOOL ? "bool" : "int";
    rf_wide integer = number.type == RF_F64 ? real.bits : number.integer;
    add(w, step, key, json_object_new_string(rf_wide_text(&w->arena, integer)));
}

static void write_step(work *w, json_object *step, const rf_expression *e) {
    add(w, step, "form", json_object_new_string(forms[e->kind].word));
    add(w, step, "kind", json_object_new_int(e->result));
    if (*e->text) add(w, step, "text", json_object_new_string(e->text));
    if (e->kind == RF_EXPRESSION_NUMBER) write_number(w, step, e->number);
    if (e->draws) add(w, step, "draws", json_object_new_uint64(e->draws));
    if (e->origin.file) {
        add(w, step, "file", json_object_new_string(e->origin.file));
        add(w, step, "line", json_object_new_int(e->origin.line_no));
    }
    json_object *operands = e->count ? add(w, step, "of", json_object_new_array()) : NULL;
    for (int i = 0; i < e->count; i++)
        add(w, operands, NULL, json_object_new_int(*number_of(w, e->operands[i])));
}

static void write_steps(void *argument) {
    work *w = argument;
    riffle_recipe *out = w->out;
    order_steps(w);
    w->json = allocated(w, json_object_new_object());
    add(w, w->json, "recipe", json_object_new_int(RECIPE_FORMAT));
    json_object *steps = add(w, w->json, "steps", json_object_new_array());
    out->sources = allocated(w, calloc((size_t)w->steps.count, sizeof *out->sources));
    for (int i = 0; i < w->steps.count; i++) {
        rf_expression *e = w->steps.at[i];
        write_step(w, add(w, steps, NULL, json_object_new_object()), e);
        if (e->kind != RF_EXPRESSION_SOURCE) continue;
        riffle_value *source =
            allocated(w, rf_value_new(w->context, rf_expression_retain(e), &(rf_error){0}));
        const rf_shared_source *shared = e->wrapped.source;
        out->sources[out->source_count].user =
            shared->info->handle->stored || shared->is_own ? NULL : shared->given.user;
        out->sources[out->source_count++].value = rf_value_hand_over(source, RIFFLE_OK);
    }
    const char *text = json_object_to_json_string_ext(w->json, JSON_C_TO_STRING_PLAIN);
    out->text = allocated(w, text ? strdup(text) : NULL);
}

riffle_status riffle_recipe_of(riffle_context *context, riffle_value *value,
                               riffle_recipe *recipe) {
    if (!recipe) return rf_api_refuse("the recipe is NULL");
    *recipe = (riffle_recipe){0};
    rf_error err = {0};
    rf_value_check(context, value, &err);
    finish(&(work){.context = context,
                   .root = value ? rf_value_expression(value) : NULL,
                   .out = recipe},
           write_steps, &err);
    if (err.status != RF_OK) riffle_recipe_free(recipe);
    return (riffle_status)err.status;
}

void riffle_recipe_free(riffle_recipe *recipe) {
    if (!recipe) return;
    for (int i = 0; i < recipe->source_count; i++) riffle_release(recipe->sources[i].value);
    free(recipe->sources);
    free(recipe->text);
    *recipe = (riffle_recipe){0};
}

/* Reading. */

static void expect(work *w, bool holds) {
    if (!holds) REFUSE(w, "this is not a recipe, or it is damaged");
}

/* NULL if it is absent. */
static json_object *member(work *w, json_object *parent, const char *key, json_type type) {
    json_object *found = json_object_object_get(parent, key);
    expect(w, !found || json_object_is_type(found, type));
    return found;
}

static const char *text_at(work *w, json_object *step, const char *key) {
    return json_object_get_string(member(w, step, key, json_type_string));
}

static rf_numeral read_number(work *w, json_object *step) {
    const char *bits = text_at(w, step, "bits"), *truth = text_at(w, step, "bool");
    const char *digits = bits ? bits : truth ? truth : text_at(w, step, "int");
    rf_wide integer = 0;
    expect(w, digits && rf_numeral_read_integer(&w->arena, digits, &integer));
    if (bits) return (rf_numeral){RF_F64, .real = (rf_scalar){.bits = (uint64_t)integer}.f64};
    return truth ? (rf_numeral){RF_BOOL, .integer = integer != 0}
                 : (rf_numeral){RF_I64, .integer = integer};
}

static void read_step(work *w, json_object *step, int *sources_used) {
    const char *word = text_at(w, step, "form"), *text = text_at(w, step, "text");
    int form = 0;
    while (form < FORM_COUNT && (!word || strcmp(word, forms[form].word) != 0)) form++;
    expect(w, form < FORM_COUNT);
    if (form == RF_EXPRESSION_SOURCE) {
        if (*sources_used == w->source_count) REFUSE(w, "the recipe needs more arrays");
        RF_PUSH(&w->arena, w->made, NULL);
        w->made.at[w->made.count - 1] = rf_value_expression(w->sources[(*sources_used)++]);
        return;
    }
    json_object *operands = member(w, step, "of", json_type_array);
    int64_t count = operands ? (int64_t)json_object_array_length(operands) : 0;
    expect(w, count >= forms[form].fewest && count <= forms[form].most);
    int *numbers = RF_NEW(&w->arena, int, count);
    for (int i = 0; i < count; i++) {
        numbers[i] = json_object_get_int(json_object_array_get_idx(operands, (size_t)i));
        expect(w, numbers[i] >= 0 && numbers[i] < w->made.count);
    }
    rf_expression model = {
        .kind = (rf_expression_kind)form,
        .result = (riffle_kind)json_object_get_int(member(w, step, "kind", json_type_int)),
        .text = text ? text : "",
        .origin = {text_at(w, step, "file"),
                   .line_no = json_object_get_int(member(w, step, "line", json_type_int))},
        .draws = json_object_get_uint64(member(w, step, "draws", json_type_int)),
        .count = (int)count};
    expect(w, !rf_expression_calls(&model, "create"));
    if (form == RF_EXPRESSION_NUMBER) model.number = read_number(w, step);
    remake(w, &model, numbers);
}

static void read_steps(void *argument) {
    work *w = argument;
    w->json = json_tokener_parse(w->text);
    int format = json_object_get_int(member(w, w->json, "recipe", json_type_int));
    if (format > RECIPE_FORMAT)
        REFUSE(w, "this recipe has format %d, and needs a later Riffle than " RF_VERSION, format);
    json_object *steps = member(w, w->json, "steps", json_type_array);
    expect(w, format > 0 && steps && json_object_array_length(steps));
    int sources_used = 0;
    for (size_t i = 0; i < json_object_array_length(steps); i++)
        read_step(w, json_object_array_get_idx(steps, i), &sources_used);
}

riffle_value *riffle_from_recipe(riffle_context *context, const char *text, int count,
                                 riffle_value *const *sources) {
    rf_error err = {0};
    if (!context || !text || count < 0 || (count && !sources))
        rf_fail(&err, RF_ERR_JOB, "expected a context, a recipe's text and an array of values");
    for (int i = 0; sources && err.status == RF_OK && i < count; i++)
        rf_value_check(context, sources[i], &err);
    return finish(
        &(work){.context = context, .text = text, .source_count = count, .sources = sources},
        read_steps, &err);
}
