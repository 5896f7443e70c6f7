/* The inside of string literals: escapes, and the fields of f-strings. */
#include "lang/syntax/parser.h"

#include <ctype.h>

typedef struct {
    rf_parser *parser;
    rf_lexer scan;                 /* between the quotes */
    bool raw, formatted, is_bytes; /* bytes are strings too, with escapes that give one byte */
    RF_LIST(char) text;            /* read since the last field */
} string_reader;

static char peek(const string_reader *r, int ahead) { return rf_lexer_peek(&r->scan, ahead); }

static char take(string_reader *r) {
    char c = peek(r, 0);
    rf_lexer_step(&r->scan);
    if (c == '\r') return '\n';
    return c;
}

static bool accept(string_reader *r, char c) { return peek(r, 0) == c && take(r); }

static void put(string_reader *r, uint32_t byte) { RF_PUSH(r->parser->arena, r->text, (char)byte); }

static void put_character(string_reader *r, uint32_t code, rf_pos at) {
    if (!code || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
        RF_SYNTAX_ERROR(r->parser, at, "a string cannot hold the character U+%04X", code);
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    put(r, more ? (0xFF80U >> more & 0xFF) | code >> 6 * more : code);
    while (more--) put(r, 0x80 | (code >> 6 * more & 0x3F));
}

static void numeric_escape(string_reader *r, int base, int digits, rf_pos at) {
    uint32_t code = 0;
    int count = 0;
    for (; count < digits && rf_digit_value(peek(r, 0)) < base; count++)
        code = code * (uint32_t)base + (uint32_t)rf_digit_value(take(r));
    if (base == 16 && count < digits)
        RF_SYNTAX_ERROR(r->parser, at,
                        "this escape needs %d hexadecimal digits; for a backslash, write \\\\",
                        digits);
    if (r->is_bytes && code)
        put(r, code);
    else
        put_character(r, code, at);
}

/* What follows the backslash at `at`. */
static void escape(string_reader *r, rf_pos at) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char c = peek(r, 0);
    const char *letter = c ? strchr(letters, c) : NULL;
    if (letter) {
        take(r);
        put(r, (uint32_t)meanings[letter - letters]);
    } else if (c == '\n' || c == '\r') {
        take(r);
    } else if (rf_digit_value(c) < 8) {
        numeric_escape(r, 8, 3, at);
    } else if (accept(r, 'x')) {
        numeric_escape(r, 16, 2, at);
    } else if (!r->is_bytes && (accept(r, 'u') || accept(r, 'U'))) {
        numeric_escape(r, 16, c == 'u' ? 4 : 8, at);
    } else if (c == 'N') {
        RF_SYNTAX_ERROR(r->parser, at, "\\N{name} is not supported; write the character itself");
    } else {
        put(r, '\\');
    }
}

static void flush_text(string_reader *r, rf_expr *joined) {
    if (!r->text.count) return;
    rf_expr *text = rf_expr_new(r->parser, RF_EXPR_TEXT, joined->at);
    text->text = rf_arena_copy(r->parser->arena, r->text.at, (size_t)r->text.count);
    rf_expr_add(r->parser, joined, text);
    r->text.count = 0;
}

static void contents(string_reader *r, rf_expr *joined, bool in_spec);

/* field = "{" expressions ["="] ["!" ("s" | "r")] [":" contents] "}" */
static void field(string_reader *r, rf_expr *joined) {
    rf_parser *p = r->parser;
    rf_expr *whole = rf_expr_new(p, RF_EXPR_FIELD, r->scan.at);
    take(r);
    const char *source = rf_lexer_cursor(&r->scan);

    rf_parser_descend(p);
    rf_parser inner = {.arena = p->arena, .lexer = r->scan, .depth = p->depth};
    inner.lexer.open_brackets = 1;
    rf_parser_advance(&inner);
    rf_expr_add(p, whole, rf_parse_expressions(&inner));
    if (inner.token.kind == RF_TOKEN_NAME) rf_parser_expected(&inner, "'}'");
    r->scan.at = inner.token.at;

    bool echoes = accept(r, '=');
    if (echoes) {
        while (peek(r, 0) == ' ') take(r);
        while (source < rf_lexer_cursor(&r->scan)) put(r, (unsigned char)*source++);
    }
    flush_text(r, joined);
    if (accept(r, '!')) {
        if (peek(r, 0) != 's' && peek(r, 0) != 'r')
            RF_SYNTAX_ERROR(p, r->scan.at, "expected s or r after the ! in an f-string");
        whole->conversion = take(r);
    }
    if (accept(r, ':')) {
        rf_expr *spec = rf_expr_new(p, RF_EXPR_JOINED, r->scan.at);
        contents(r, spec, true);
        rf_expr_add(p, whole, spec);
    } else if (echoes && !whole->conversion) {
        whole->conversion = 'r';
    }
    if (!accept(r, '}'))
        RF_SYNTAX_ERROR(p, whole->at, "this '{' is never closed; for a plain brace, write {{");
    p->depth--;
    rf_expr_add(p, joined, whole);
}

/* contents = (character | escape | "{{" | "}}" | field)* */
static void contents(string_reader *r, rf_expr *joined, bool in_spec) {
    for (char c = peek(r, 0); c && !(in_spec && c == '}'); c = peek(r, 0)) {
        rf_pos at = r->scan.at;
        if (r->formatted && (c == '{' || c == '}')) {
            if (!in_spec && peek(r, 1) == c) {
                take(r);
                put(r, (unsigned char)take(r));
            } else if (c == '{') {
                field(r, joined);
            } else {
                RF_SYNTAX_ERROR(r->parser, at, "a single '}' in an f-string; write }}");
            }
        } else if (!r->raw && accept(r, '\\')) {
            escape(r, at);
        } else {
            put(r, (unsigned char)take(r));
        }
    }
    flush_text(r, joined);
}

/* string = prefix quotes contents quotes */
static void string(rf_parser *p, rf_expr *joined) {
    string_reader r = {.parser = p, .scan = {.arena = p->arena, .at = p->token.at}};
    const char *quote = p->token.start, *end = quote + p->token.length;
    for (; isalpha((unsigned char)*quote); quote++) {
        int prefix = tolower((unsigned char)*quote);
        r.is_bytes |= prefix == 'b';
        r.raw |= prefix == 'r';
        r.formatted |= prefix == 'f';
    }
    int quotes = end - quote >= 6 && quote[1] == *quote ? 3 : 1;
    r.scan.at.offset += (int)(quote - p->token.start) + quotes;
    r.scan.end = end - quotes;
    contents(&r, joined, false);
}

/* strings = string+ */
rf_expr *rf_parse_strings(rf_parser *p) {
    rf_expr *joined = rf_expr_new(p, RF_EXPR_JOINED, p->token.at);
    for (; p->token.kind == RF_TOKEN_STRING; rf_parser_advance(p)) string(p, joined);
    return joined;
}
