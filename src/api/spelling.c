#include "api/spelling.h"

#include "base/format.h"
#include "base/text.h"

#include <inttypes.h>

enum { MOST_LEVELS = 6, MOST_ITEMS = 6, LINE_BYTES = 120 };

typedef struct {
    const rf_expression *expression;
    rf_arena arena;
    char text[LINE_BYTES + 2]; /* a byte more shows that it is too long */
} line;

#define PUT(out, ...) rf_text_append((out)->text, sizeof(out)->text, __VA_ARGS__)

static bool is_full(const line *out) { return strlen(out->text) > LINE_BYTES; }

static void spell(line *out, const rf_expression *e, int levels);

/* The operands from `first` on. */
static void spell_items(line *out, const rf_expression *e, int first, const char *between,
                        int levels) {
    for (int i = first; i < RF_MIN(e->count, first + MOST_ITEMS); i++) {
        PUT(out, "%s", i > first ? between : "");
        bool is_left_out =
            e->kind == RF_EXPRESSION_SLICE && e->operands[i]->kind == RF_EXPRESSION_NONE;
        if (!is_left_out) spell(out, e->operands[i], levels);
    }
    if (e->count > first + MOST_ITEMS) PUT(out, ", ...");
}

static void spell_operand(line *out, const rf_expression *e, int levels) {
    bool needs_brackets = e->kind == RF_EXPRESSION_OPERATOR && levels > 0;
    PUT(out, "%s", needs_brackets ? "(" : "");
    spell(out, e, levels);
    PUT(out, "%s", needs_brackets ? ")" : "");
}

static void spell_number(line *out, rf_numeral number) {
    if (number.type == RF_F64)
        PUT(out, "%s", rf_format_scalar(&out->arena, (rf_scalar){RF_F64, .f64 = number.real}));
    else if (number.type == RF_BOOL)
        PUT(out, "%s", number.integer ? "True" : "False");
    else if (number.integer < 0)
        PUT(out, "%" PRId64, (int64_t)number.integer);
    else
        PUT(out, "%" PRIu64, (uint64_t)number.integer);
}

static void spell_source(line *out, const rf_array *array) {
    PUT(out, "<%s array of ", rf_dtype_name(array->dtype));
    for (int axis = 0; axis < array->ndim; axis++)
        PUT(out, "%s%" PRId64, axis ? " x " : "", array->dim[axis]);
    PUT(out, ">");
}

static void spell_call(line *out, const rf_expression *e, int levels) {
    bool has_owner = rf_expression_has_owner(e->kind);
    if (has_owner) spell_operand(out, e->operands[0], levels);
    if (e->kind == RF_EXPRESSION_INDEX || e->kind == RF_EXPRESSION_ASSIGN) {
        PUT(out, "[");
        spell(out, e->operands[1], levels);
        PUT(out, e->kind == RF_EXPRESSION_ASSIGN ? "] = " : "]");
        spell_items(out, e, 2, "", levels);
        return;
    }
    PUT(out, "%s%s", has_owner ? "." : "", e->text);
    if (e->kind == RF_EXPRESSION_ATTRIBUTE) return;
    PUT(out, e->kind == RF_EXPRESSION_LIST ? "[" : "(");
    spell_items(out, e, has_owner, ", ", levels);
    PUT(out, e->kind == RF_EXPRESSION_LIST ? "]" : ")");
}

static void spell(line *out, const rf_expression *e, int levels) {
    if (is_full(out)) return;
    if (e->count && levels <= 0 && e->kind != RF_EXPRESSION_KEYWORD) {
        PUT(out, "...");
        return;
    }
    switch (e->kind) {
    case RF_EXPRESSION_NONE: PUT(out, "None"); break;
    case RF_EXPRESSION_ELLIPSIS: PUT(out, "..."); break;
    case RF_EXPRESSION_NUMBER: spell_number(out, e->number); break;
    case RF_EXPRESSION_TEXT: PUT(out, "'%s'", e->text); break;
    case RF_EXPRESSION_CONSTANT: PUT(out, "%s", e->text); break;
    case RF_EXPRESSION_SOURCE: spell_source(out, &e->wrapped.source->shape); break;
    case RF_EXPRESSION_SLICE: spell_items(out, e, 0, ":", levels - 1); break;
    case RF_EXPRESSION_KEYWORD:
        PUT(out, "%s=", e->text);
        spell(out, e->operands[0], levels);
        break;
    case RF_EXPRESSION_OPERATOR:
        if (e->count == 2) spell_operand(out, e->operands[0], levels - 1);
        PUT(out, e->count == 2 ? " %s " : "%s", e->text);
        spell_operand(out, e->operands[e->count - 1], levels - 1);
        break;
    default: spell_call(out, e, levels - 1);
    }
}

static void fill_line(void *argument) {
    line *out = argument;
    for (int levels = MOST_LEVELS; levels > 0 && (!*out->text || is_full(out)); levels--) {
        *out->text = '\0';
        spell(out, out->expression, levels);
    }
}

void rf_expression_spell(const rf_expression *expression, char *text, size_t size) {
    line out = {.expression = expression};
    rf_arena_guard(&out.arena, fill_line, &out, &(rf_error){0});
    rf_arena_free(&out.arena);
    rf_pos at = expression->origin;
    rf_text_append(text, size, "%s%s", out.text, is_full(&out) ? "..." : "");
    if (at.file) rf_text_append(text, size, " (%s:%d)", basename(at.file), at.line_no);
}
