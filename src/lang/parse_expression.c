/* The grammar of expressions, from the tightest rule to the loosest. */
#include "lang/parser.h"

typedef rf_expr *rule(rf_parser *p);
static rule factor;

static bool sees_closer(const rf_parser *p) {
    return p->token.kind == RF_TOKEN_END || p->token.kind == RF_TOKEN_NEWLINE ||
           (p->token.length == 1 && strchr(")]}=;:!", *p->token.start));
}

static rf_token open_bracket(rf_parser *p) {
    rf_token opener = p->token;
    rf_parser_descend(p);
    rf_parser_advance(p);
    return opener;
}

static void close_bracket(rf_parser *p, rf_token opener, const char *closer) {
    p->depth--;
    if (rf_parser_accept(p, closer)) return;
    if (p->token.kind == RF_TOKEN_END)
        RF_SYNTAX_ERROR(p, opener.at, "this '%c' is never closed", *opener.start);
    if (p->token.at.line_no == opener.at.line_no)
        rf_parser_expected(p, rf_arena_printf(p->arena, "',' or '%s'", closer));
    rf_parser_expected(p, rf_arena_printf(p->arena, "',' or a '%s' to close the '%c' on line %d",
                                          closer, *opener.start, opener.at.line_no));
}

/* items(item) = [item ("," item)* [","]] */
static rf_expr *items(rf_parser *p, rf_expr *whole, rule *item) {
    while (!sees_closer(p)) {
        rf_expr_add(p, whole, item(p));
        if (!rf_parser_accept(p, ",")) break;
    }
    return whole;
}

/* expressions = expression ["," items(expression)] */
rf_expr *rf_parse_expressions(rf_parser *p) {
    rf_pos at = p->token.at;
    rf_expr *first = rf_parse_expression(p);
    if (!rf_parser_accept(p, ",")) return first;
    return items(p, rf_expr_add(p, rf_expr_new(p, RF_EXPR_TUPLE, at), first), rf_parse_expression);
}

/* group = "(" [expressions] ")" */
static rf_expr *group(rf_parser *p) {
    rf_token opener = open_bracket(p);
    rf_expr *inner =
        sees_closer(p) ? rf_expr_new(p, RF_EXPR_TUPLE, opener.at) : rf_parse_expressions(p);
    close_bracket(p, opener, ")");
    return inner;
}

/* list = "[" items(expression) "]" */
static rf_expr *list(rf_parser *p) {
    rf_token opener = open_bracket(p);
    rf_expr *whole = items(p, rf_expr_new(p, RF_EXPR_LIST, opener.at), rf_parse_expression);
    close_bracket(p, opener, "]");
    return whole;
}

/* dict = "{" items(expression ":" expression) "}" */
static rf_expr *dict(rf_parser *p) {
    rf_token opener = open_bracket(p);
    rf_expr *whole = rf_expr_new(p, RF_EXPR_DICT, opener.at);
    while (!sees_closer(p)) {
        rf_expr_add(p, whole, rf_parse_expression(p));
        if (rf_parser_sees(p, ",") || rf_parser_sees(p, "}"))
            RF_SYNTAX_ERROR(p, opener.at, "sets are not supported; write a list or {key: value}");
        if (!rf_parser_accept(p, ":")) rf_parser_expected(p, "':'");
        rf_expr_add(p, whole, rf_parse_expression(p));
        if (!rf_parser_accept(p, ",")) break;
    }
    close_bracket(p, opener, "}");
    return whole;
}

static const char *number_advice(const char *text) {
    size_t length = strlen(text);
    if (text[length - 1] == 'j') return "complex numbers are not supported";
    if (strspn(text, "0123456789") < length) return "write it like 12, 1.5e-3 or 0xFF";
    if (*text == '0') return "leave out the leading zeros";
    return "integers are limited to 128 bits, so write it as a float";
}

/* number = NUMBER | "True" | "False" */
static rf_expr *number(rf_parser *p) {
    rf_expr *expr = rf_expr_new(p, RF_EXPR_NUMBER, p->token.at);
    rf_numeral *value = RF_NEW(p->arena, rf_numeral, 1);
    const char *text = rf_arena_copy(p->arena, p->token.start, (size_t)p->token.length);
    if (p->token.kind == RF_TOKEN_NAME)
        *value = (rf_numeral){.type = RF_BOOL, .integer = rf_parser_sees(p, "True")};
    else if (!rf_numeral_read_literal(p->arena, text, value))
        RF_SYNTAX_ERROR(p, expr->at, "invalid number '%.60s'; %s", text, number_advice(text));
    expr->number = value;
    rf_parser_advance(p);
    return expr;
}

/* atom = number | strings | group | list | dict | "None" | "..." | name */
static rf_expr *atom(rf_parser *p) {
    rf_pos at = p->token.at;
    if (p->token.kind == RF_TOKEN_NUMBER || rf_parser_sees(p, "True") || rf_parser_sees(p, "False"))
        return number(p);
    if (p->token.kind == RF_TOKEN_STRING) return rf_parse_strings(p);
    if (rf_parser_sees(p, "(")) return group(p);
    if (rf_parser_sees(p, "[")) return list(p);
    if (rf_parser_sees(p, "{")) return dict(p);
    if (rf_parser_accept(p, "None")) return rf_expr_new(p, RF_EXPR_NONE, at);
    if (rf_parser_accept(p, "...")) return rf_expr_new(p, RF_EXPR_ELLIPSIS, at);
    if (rf_parser_sees(p, "*") || rf_parser_sees(p, "**"))
        RF_SYNTAX_ERROR(p, at, "expected an expression; unpacking with * or ** is not supported");
    if (!rf_parser_sees_name(p)) rf_parser_expected(p, "an expression");
    rf_expr *name = rf_expr_new(p, RF_EXPR_NAME, at);
    name->text = rf_parse_name(p);
    return name;
}

/* argument = [name "="] expression */
static rf_expr *argument(rf_parser *p) {
    rf_expr *value = rf_parse_expression(p);
    if (value->kind != RF_EXPR_NAME || !rf_parser_accept(p, "=")) return value;
    rf_expr *keyword = rf_expr_new(p, RF_EXPR_KEYWORD, value->at);
    keyword->text = value->text;
    return rf_expr_add(p, keyword, rf_parse_expression(p));
}

/* call = "(" items(argument) ")" */
static rf_expr *call(rf_parser *p, rf_expr *function) {
    rf_token opener = open_bracket(p);
    rf_expr *whole = rf_expr_add(p, rf_expr_new(p, RF_EXPR_CALL, function->at), function);
    items(p, whole, argument);
    close_bracket(p, opener, ")");
    rf_expr **parts = whole->parts.at;
    for (int i = 2; i < whole->parts.count; i++)
        if (parts[i - 1]->kind == RF_EXPR_KEYWORD && parts[i]->kind != RF_EXPR_KEYWORD)
            RF_SYNTAX_ERROR(p, parts[i]->at,
                            "a positional argument cannot follow a keyword argument; name it too");
    return whole;
}

static rf_expr *slice_bound(rf_parser *p) {
    if (sees_closer(p) || rf_parser_sees(p, ",")) return rf_expr_new(p, RF_EXPR_NONE, p->token.at);
    return rf_parse_expression(p);
}

/* slice = expression | [expression] ":" [expression] [":" [expression]] */
static rf_expr *slice(rf_parser *p) {
    rf_pos at = p->token.at;
    rf_expr *start = rf_parser_sees(p, ":") ? slice_bound(p) : rf_parse_expression(p);
    if (!rf_parser_accept(p, ":")) return start;
    rf_expr *whole = rf_expr_add(p, rf_expr_new(p, RF_EXPR_SLICE, at), start);
    rf_expr_add(p, whole, slice_bound(p));
    return rf_expr_add(
        p, whole, rf_parser_accept(p, ":") ? slice_bound(p) : rf_expr_new(p, RF_EXPR_NONE, at));
}

/* subscript = "[" slice ("," slice)* [","] "]" */
static rf_expr *subscript(rf_parser *p, rf_expr *owner) {
    rf_token opener = open_bracket(p);
    rf_expr *whole = rf_expr_add(p, rf_expr_new(p, RF_EXPR_INDEX, p->token.at), owner);
    rf_expr *index = slice(p);
    if (rf_parser_sees(p, ",")) {
        index = rf_expr_add(p, rf_expr_new(p, RF_EXPR_TUPLE, whole->at), index);
        while (rf_parser_accept(p, ",") && !rf_parser_sees(p, "]")) rf_expr_add(p, index, slice(p));
    }
    close_bracket(p, opener, "]");
    return rf_expr_add(p, whole, index);
}

/* attribute = name */
rf_expr *rf_parse_attribute(rf_parser *p, rf_expr *owner) {
    rf_expr *whole = rf_expr_new(p, RF_EXPR_ATTRIBUTE, p->token.at);
    whole->text = rf_parse_name(p);
    return rf_expr_add(p, whole, owner);
}

/* primary = atom (call | subscript | "." attribute)* */
static rf_expr *primary(rf_parser *p) {
    int depth = p->depth;
    rf_expr *expr = atom(p);
    for (;; rf_parser_descend(p)) {
        if (rf_parser_sees(p, "("))
            expr = call(p, expr);
        else if (rf_parser_sees(p, "["))
            expr = subscript(p, expr);
        else if (rf_parser_accept(p, "."))
            expr = rf_parse_attribute(p, expr);
        else
            break;
    }
    p->depth = depth;
    return expr;
}

/* The operator at the current token, and the operand after it. */
static rf_expr *operation(rf_parser *p, rf_expr_kind kind, rf_operator op, rule *operand) {
    rf_expr *whole = rf_expr_new(p, kind, p->token.at);
    rf_parser_advance(p);
    whole->op = op == RF_IS && rf_parser_accept(p, "not") ? RF_IS_NOT : op;
    return rf_expr_add(p, whole, operand(p));
}

/* The same for an operator that groups to the right, and so nests. */
static rf_expr *nested_operation(rf_parser *p, rf_expr_kind kind, rf_operator op, rule *operand) {
    rf_parser_descend(p);
    rf_expr *whole = operation(p, kind, op, operand);
    p->depth--;
    return whole;
}

static bool sees_operator(const rf_parser *p, rf_operator first, rf_operator last,
                          rf_operator *found) {
    for (*found = first; *found <= last; ++*found)
        if (rf_parser_sees(p, rf_operator_spelling(*found))) return true;
    return false;
}

/* operand (operator operand)*, for the operators from `first` to `last` */
static rf_expr *chain(rf_parser *p, rf_expr_kind kind, rf_operator first, rf_operator last,
                      rule *operand) {
    rf_expr *left = operand(p);
    rf_operator op;
    if (!sees_operator(p, first, last, &op)) return left;
    rf_expr *whole = rf_expr_add(p, rf_expr_new(p, kind, p->token.at), left);
    do rf_expr_add(p, whole, operation(p, RF_EXPR_STEP, op, operand));
    while (sees_operator(p, first, last, &op));
    return whole;
}

/* power = primary ["**" factor] */
static rf_expr *power(rf_parser *p) {
    rf_expr *base = primary(p);
    if (!rf_parser_sees(p, "**")) return base;
    rf_expr *whole = rf_expr_add(p, rf_expr_new(p, RF_EXPR_ARITHMETIC, p->token.at), base);
    return rf_expr_add(p, whole, nested_operation(p, RF_EXPR_STEP, RF_POWER, factor));
}

/* factor = ("-" | "+" | "~") factor | power */
static rf_expr *factor(rf_parser *p) {
    rf_operator op;
    if (!sees_operator(p, RF_NEGATE, RF_INVERT, &op)) return power(p);
    return nested_operation(p, RF_EXPR_UNARY, op, factor);
}

/* term = factor (("*" | "/" | "//" | "%") factor)* */
static rf_expr *term(rf_parser *p) {
    return chain(p, RF_EXPR_ARITHMETIC, RF_TIMES, RF_MODULO, factor);
}

/* sum = term (("+" | "-") term)* */
static rf_expr *sum(rf_parser *p) { return chain(p, RF_EXPR_ARITHMETIC, RF_PLUS, RF_MINUS, term); }

/* shift = sum (("<<" | ">>") sum)* */
static rf_expr *shift(rf_parser *p) {
    return chain(p, RF_EXPR_ARITHMETIC, RF_LEFT_SHIFT, RF_RIGHT_SHIFT, sum);
}

/* bit_and = shift ("&" shift)* */
static rf_expr *bit_and(rf_parser *p) {
    return chain(p, RF_EXPR_ARITHMETIC, RF_BIT_AND, RF_BIT_AND, shift);
}

/* bit_xor = bit_and ("^" bit_and)* */
static rf_expr *bit_xor(rf_parser *p) {
    return chain(p, RF_EXPR_ARITHMETIC, RF_BIT_XOR, RF_BIT_XOR, bit_and);
}

/* bit_or = bit_xor ("|" bit_xor)* */
static rf_expr *bit_or(rf_parser *p) {
    return chain(p, RF_EXPR_ARITHMETIC, RF_BIT_OR, RF_BIT_OR, bit_xor);
}

/* comparison = bit_or (("==" | "!=" | "<" | "<=" | ">" | ">=" | "is" ["not"]) bit_or)* */
static rf_expr *comparison(rf_parser *p) {
    rf_expr *whole = chain(p, RF_EXPR_COMPARISON, RF_EQUAL, RF_IS, bit_or);
    if (rf_parser_accept(p, "not")) rf_parser_expected(p, "an operator"); /* as in `not in` */
    return whole;
}

/* inversion = "not" inversion | comparison */
static rf_expr *inversion(rf_parser *p) {
    if (!rf_parser_sees(p, "not")) return comparison(p);
    return nested_operation(p, RF_EXPR_UNARY, RF_NOT, inversion);
}

/* conjunction = inversion ("and" inversion)* */
static rf_expr *conjunction(rf_parser *p) {
    return chain(p, RF_EXPR_LOGIC, RF_AND, RF_AND, inversion);
}

/* expression = conjunction ("or" conjunction)* */
rf_expr *rf_parse_expression(rf_parser *p) {
    return chain(p, RF_EXPR_LOGIC, RF_OR, RF_OR, conjunction);
}
