#include "lang/syntax/lexer.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

#define REFUSE(lexer, at, ...) rf_raise((lexer)->arena, RF_ERR_JOB, at, __VA_ARGS__)

char rf_lexer_peek(const rf_lexer *lexer, int ahead) {
    const char *cursor = rf_lexer_cursor(lexer);
    if (ahead >= lexer->end - cursor) return '\0';
    return cursor[ahead];
}

static bool breaks_line(char c) { return c == '\n' || c == '\r'; }

void rf_lexer_step(rf_lexer *lexer) {
    char c = rf_lexer_peek(lexer, 0);
    if (!c) return;
    lexer->at.offset += c == '\r' && rf_lexer_peek(lexer, 1) == '\n' ? 2 : 1;
    if (!breaks_line(c)) return;
    lexer->at.line += lexer->at.offset;
    lexer->at.line_no++;
    lexer->at.offset = 0;
}

/* The length of the character at the cursor, or 0 if it is not valid UTF-8. */
static int decode(const rf_lexer *lexer, uint32_t *code) {
    char ahead[5] = "";
    for (int i = 0; i < 4; i++) ahead[i] = rf_lexer_peek(lexer, i);
    return rf_utf8_decode(ahead, code);
}

static void check_encoding(rf_lexer scan) {
    while (rf_lexer_cursor(&scan) < scan.end) {
        uint32_t code;
        int length = decode(&scan, &code);
        if (length && code) {
            while (length--) rf_lexer_step(&scan);
            continue;
        }
        /* Show only the part of the line that is text. */
        rf_pos at = scan.at;
        at.line = rf_arena_copy(scan.arena, at.line, (size_t)at.offset);
        if (length) REFUSE(&scan, at, "the job holds a NUL byte; save it as plain UTF-8 text");
        REFUSE(&scan, at, "the job is not valid UTF-8 (byte 0x%02X); save it as UTF-8",
               (unsigned char)rf_lexer_peek(&scan, 0));
    }
}

static bool starts_with(const rf_job *job, const char *mark) {
    return !strncmp(job->text, mark, strlen(mark));
}

rf_lexer rf_lexer_start(rf_arena *arena, const rf_job *job) {
    rf_lexer lexer = {.arena = arena,
                      .at = {.file = job->file, .line = job->text, .line_no = 1},
                      .end = job->text + job->size};
    if (starts_with(job, "\x89HDF"))
        REFUSE(&lexer, ((rf_pos){.file = job->file, .line = "", .line_no = 1}),
               "this is an HDF5 file, not a job; write riffle run JOB name=value ...");
    if (job->size > RF_MAX_JOB_BYTES)
        REFUSE(&lexer, (rf_pos){0}, "%s is too large: a job is at most 1 MiB of text", job->file);
    if (starts_with(job, "\xFF\xFE") || starts_with(job, "\xFE\xFF"))
        REFUSE(&lexer, (rf_pos){0}, "%s is UTF-16 text; save it as UTF-8", job->file);
    if (starts_with(job, "\xEF\xBB\xBF")) lexer.at.line += 3;
    check_encoding(lexer);
    return lexer;
}

static void skip_space(rf_lexer *lexer) {
    for (;; rf_lexer_step(lexer)) {
        if (rf_lexer_peek(lexer, 0) == '#')
            while (rf_lexer_peek(lexer, 0) && !breaks_line(rf_lexer_peek(lexer, 0)))
                rf_lexer_step(lexer);
        char c = rf_lexer_peek(lexer, 0);
        if (c == '\\') {
            if (!breaks_line(rf_lexer_peek(lexer, 1)))
                REFUSE(lexer, lexer->at, "a backslash that continues a line must end that line");
            rf_lexer_step(lexer);
        } else if (breaks_line(c)) {
            if (lexer->mid_line && !lexer->open_brackets) return;
        } else if (c != ' ' && c != '\t' && c != '\f') {
            return;
        }
    }
}

/* Letters of any script may be in a name. The blocks left out hold the spaces, quotes, dashes and
 * signs that come with text pasted from a document, and pictures. */
static bool is_name_character(uint32_t code) {
    if (code < 0x80) return isalnum((int)code) || code == '_';
    if (code < 0xC0) return code == 0xB5;
    return code != 0xD7 && code != 0xF7 && (code < 0x2000 || code > 0x3040) &&
           (code < 0xFE00 || code > 0xFFFF) && (code < 0x1F000 || code > 0x1FFFF);
}

static void scan_name(rf_lexer *lexer) {
    uint32_t code;
    for (int length = decode(lexer, &code); is_name_character(code); length = decode(lexer, &code))
        lexer->at.offset += length;
}

/* Takes all that looks like one number; the parser judges it. */
static void scan_number(rf_lexer *lexer) {
    bool hexadecimal = !strncasecmp(rf_lexer_cursor(lexer), "0x", 2), has_point = false;
    for (char before = '\0';; rf_lexer_step(lexer)) {
        char c = rf_lexer_peek(lexer, 0);
        bool signs_exponent =
            (c == '+' || c == '-') && !hexadecimal && (before == 'e' || before == 'E');
        if (!isalnum((unsigned char)c) && c != '_' && !signs_exponent && (c != '.' || has_point))
            return;
        has_point |= c == '.';
        before = c;
    }
}

static bool at_quotes(const rf_lexer *lexer, char quote, int count) {
    for (int i = 0; i < count; i++)
        if (rf_lexer_peek(lexer, i) != quote) return false;
    return true;
}

static void scan_string(rf_lexer *lexer) {
    rf_pos opening = lexer->at;
    char quote = rf_lexer_peek(lexer, 0);
    int quotes = at_quotes(lexer, quote, 3) ? 3 : 1;
    lexer->at.offset += quotes;
    while (!at_quotes(lexer, quote, quotes)) {
        char c = rf_lexer_peek(lexer, 0);
        if (!c || (quotes == 1 && breaks_line(c)))
            REFUSE(lexer, opening, "this string is never closed");
        if (c == '\\') rf_lexer_step(lexer);
        rf_lexer_step(lexer);
    }
    lexer->at.offset += quotes;
}

static void scan_symbol(rf_lexer *lexer) {
    static const char *const long_symbols[] = {"...", "**=", "//=", "<<=", ">>=", "**", "//", "<<",
                                               ">>",  "==",  "!=",  "<=",  ">=",  "+=", "-=", "*=",
                                               "/=",  "%=",  "@=",  "&=",  "|=",  "^=", "&&", "||"};
    const char *cursor = rf_lexer_cursor(lexer);
    for (size_t i = 0; i < sizeof long_symbols / sizeof *long_symbols; i++) {
        size_t length = strlen(long_symbols[i]);
        if (strncmp(cursor, long_symbols[i], length) != 0) continue;
        lexer->at.offset += (int)length;
        return;
    }
    if (!strchr("+-*/%&|^~<>=()[]{},:;.@!", *cursor)) {
        uint32_t code;
        int length = decode(lexer, &code);
        if (code <= 0xA0 && !isgraph((int)code)) length = 0;
        REFUSE(lexer, lexer->at, "unexpected character %.*s%sU+%04X%s", length, cursor,
               length ? ", " : "", code, code < 0x80 ? "" : "; retype it in plain ASCII");
    }
    if (strchr("([{", *cursor)) lexer->open_brackets++;
    if (strchr(")]}", *cursor) && lexer->open_brackets) lexer->open_brackets--;
    lexer->at.offset++;
}

static rf_token_kind scan(rf_lexer *lexer) {
    const char *start = rf_lexer_cursor(lexer);
    char c = rf_lexer_peek(lexer, 0);
    if (!c) return RF_TOKEN_END;
    if (breaks_line(c)) {
        rf_lexer_step(lexer);
        return RF_TOKEN_NEWLINE;
    }
    if (isdigit((unsigned char)(c == '.' ? rf_lexer_peek(lexer, 1) : c))) {
        scan_number(lexer);
        return RF_TOKEN_NUMBER;
    }
    scan_name(lexer);
    size_t length = (size_t)(rf_lexer_cursor(lexer) - start);
    c = rf_lexer_peek(lexer, 0);
    if ((c == '"' || c == '\'') && length <= 2 && strspn(start, "rRfFbBuU") == length) {
        scan_string(lexer);
        return RF_TOKEN_STRING;
    }
    if (length) return RF_TOKEN_NAME;
    scan_symbol(lexer);
    return RF_TOKEN_SYMBOL;
}

rf_token rf_lexer_next(rf_lexer *lexer) {
    skip_space(lexer);
    rf_token token = {.at = lexer->at, .start = rf_lexer_cursor(lexer)};
    token.kind = scan(lexer);
    token.length = (int)(rf_lexer_cursor(lexer) - token.start);
    lexer->mid_line = token.kind != RF_TOKEN_NEWLINE;
    return token;
}
