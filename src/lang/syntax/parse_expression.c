/* The grammar of expressions, from the tightest rule to the loosest. */
#include "lang/syntax/parser.h"

typedef rf_expr *rule(rf_parser *p);
static rule factor, bit_or, disjunction;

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

/* The * or ** at the current token, and its operand. */
static rf_expr *unpacking(rf_parser *p, rule *operand) {
    rf_expr_kind kind = rf_parser_sees(p, "*") ? RF_EXPR_STAR : RF_EXPR_DOUBLE_STAR;
    rf_expr *whole = rf_expr_new(p, kind, p->token.at);
    rf_parser_advance(p);
    return rf_expr_add(p, whole, operand(p));
}

/* element = "*" bit_or | expression */
static rf_expr *element(rf_parser *p) {
    return rf_parser_sees(p, "*") ? unpacking(p, bit_or) : rf_parse_expression(p);
}

static rf_expr *unstarred(rf_parser *p, rf_expr *expr) {
    if (expr->kind == RF_EXPR_STAR || expr->kind == RF_EXPR_DOUBLE_STAR)
        RF_SYNTAX_ERROR(p, expr->at,
                        "expected an expression; * and ** unpack only among the items of a call, "
                        "list, tuple or dict");
    return expr;
}

/* `first` alone, or a tuple if a comma follows it. */
static rf_expr *tuple_from(rf_parser *p, rf_pos at, rf_expr *first) {
    if (!rf_parser_accept(p, ",")) return unstarred(p, first);
    return items(p, rf_expr_add(p, rf_expr_new(p, RF_EXPR_TUPLE, at), first), element);
}

/* expressions = expression | element "," items(element) */
rf_expr *rf_parse_expressions(rf_parser *p) {
    rf_pos at = p->token.at;
    return tuple_from(p, at, element(p));
}

/* loop_target = ["*"] bit_or ("," ["*"] bit_or)* [","] "in" */
rf_expr *rf_parse_loop_target(rf_parser *p) {
    rf_expr *target = rf_expr_new(p, RF_EXPR_TUPLE, p->token.at);
    bool has_comma = false;
    do {
        rf_expr_add(p, target, rf_parser_sees(p, "*") ? unpacking(p, bit_or) : bit_or(p));
        has_comma |= rf_parser_sees(p, ",");
    } while (rf_parser_accept(p, ",") && !rf_parser_sees(p, "in"));
    if (!rf_parser_accept(p, "in")) rf_parser_expected(p, "'in'");
    if (!has_comma) target = unstarred(p, target->parts.at[0]);
    rf_check_target(p, target);
    return target;
}

/* generator = expression ("for" loop_target disjunction ("if" disjunction)*)+ */
static rf_expr *generator(rf_parser *p, rf_expr *first) {
    rf_expr *whole = rf_expr_new(p, RF_EXPR_GENERATOR, first->at);
    rf_expr_add(p, whole, unstarred(p, first));
    while (rf_parser_sees(p, "for")) {
        rf_expr *clause = rf_expr_new(p, RF_EXPR_FOR, p->token.at);
        rf_parser_advance(p);
        rf_expr_add(p, clause, rf_parse_loop_target(p));
        do rf_expr_add(p, clause, disjunction(p));
        while (rf_parser_accept(p, "if"));
        rf_expr_add(p, whole, clause);
    }
    if (rf_parser_sees(p, "else"))
        RF_SYNTAX_ERROR(p, p->token.at,
                        "the 'if' after a 'for' only filters; to choose, write "
                        "[a if condition else b for ...]");
    return whole;
}

/* group = "(" [expressions | generator] ")" */
static rf_expr *group(rf_parser *p) {
    rf_token opener = open_bracket(p);
    rf_pos at = p->token.at;
    rf_expr *inner = sees_closer(p) ? rf_expr_new(p, RF_EXPR_TUPLE, opener.at) : element(p);
    inner = rf_parser_sees(p, "for") ? generator(p, inner) : tuple_from(p, at, inner);
    close_bracket(p, opener, ")");
    return inner;
}

/* listed = items(element) | generator, of which the first element has been read */
static rf_expr *listed(rf_parser *p, rf_pos at, rf_expr *first) {
    bool generates = rf_parser_sees(p, "for");
    rf_expr *whole = rf_expr_new(p, generates ? RF_EXPR_LIST_OF : RF_EXPR_LIST, at);
    rf_expr_add(p, whole, generates ? generator(p, first) : first);
    return !generates && rf_parser_accept(p, ",") ? items(p, whole, element) : whole;
}

/* list = "[" listed "]" */
static rf_expr *list(rf_parser *p) {
    rf_token opener = open_bracket(p);
    rf_expr *whole =
        sees_closer(p) ? rf_expr_new(p, RF_EXPR_LIST, opener.at) : listed(p, opener.at, element(p));
    close_bracket(p, opener, "]");
    return whole;
}

/* pairs = items(expression ":" expression | "**" bit_or) | a generator of one pair.
 * `key` is the first expression, if that has been read. */
static rf_expr *pairs(rf_parser *p, rf_pos at, rf_expr *key) {
    rf_expr *whole = rf_expr_new(p, RF_EXPR_DICT, at);
    for (; key || !sees_closer(p); key = NULL) {
        if (!key && rf_parser_sees(p, "**")) {
            rf_expr_add(p, whole, unpacking(p, bit_or));
        } else {
            rf_expr_add(p, whole, key ? unstarred(p, key) : rf_parse_expression(p));
            if (!rf_parser_accept(p, ":")) rf_parser_expected(p, "':'");
            rf_expr_add(p, whole, rf_parse_expression(p));
            if (whole->parts.count == 2 && rf_parser_sees(p, "for")) {
                whole->kind = RF_EXPR_TUPLE;
                return rf_expr_add(p, rf_expr_new(p, RF_EXPR_DICT_OF, at), generator(p, whole));
            }
        }
        if (!rf_parser_accept(p, ",")) break;
    }
    return whole;
}

/* dict_or_set = "{" (pairs | listed) "}" */
static rf_expr *dict_or_set(rf_parser *p) {
    rf_token opener = open_bracket(p);
    rf_expr *first = sees_closer(p) || rf_parser_sees(p, "**") ? NULL : element(p);
    rf_expr *whole =
        !first || rf_parser_sees(p, ":")
            ? pairs(p, opener.at, first)
            : rf_expr_add(p, rf_expr_new(p, RF_EXPR_SET, opener.at), listed(p, opener.at, first));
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

/* atom = number | strings | group | list | dict_or_set | "None" | "..." | name */
static rf_expr *atom(rf_parser *p) {
    rf_pos at = p->token.at;
    if (p->token.kind == RF_TOKEN_NUMBER || rf_parser_sees(p, "True") || rf_parser_sees(p, "False"))
        return number(p);
    if (p->token.kind == RF_TOKEN_STRING) return rf_parse_strings(p);
    if (rf_parser_sees(p, "(")) return group(p);
    if (rf_parser_sees(p, "[")) return list(p);
    if (rf_parser_sees(p, "{")) return dict_or_set(p);
    if (rf_parser_accept(p, "None")) return rf_expr_new(p, RF_EXPR_NONE, at);
    if (rf_parser_accept(p, "...")) return rf_expr_new(p, RF_EXPR_ELLIPSIS, at);
    if (!rf_parser_sees_name(p)) rf_parser_expected(p, "an expression");
    rf_expr *name = rf_expr_new(p, RF_EXPR_NAME, at);
    name->text = rf_parse_name(p);
    return name;
}

/* argument = [name "=" | "*" | "**"] expression | generator */
static rf_expr *argument(rf_parser *p) {
    if (rf_parser_sees(p, "*") || rf_parser_sees(p, "**")) return unpacking(p, rf_parse_expression);
    rf_expr *value = rf_parse_expression(p);
    if (rf_parser_sees(p, "for")) return generator(p, value);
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
    bool after_keyword = false;
    for (int i = 1; i < whole->parts.count; i++) {
        const rf_expr *part = whole->parts.at[i];
        bool is_keyword = part->kind == RF_EXPR_KEYWORD || part->kind == RF_EXPR_DOUBLE_STAR;
        if (after_keyword && !is_keyword && part->kind != RF_EXPR_STAR)
            RF_SYNTAX_ERROR(p, part->at,
                            "a positional argument cannot follow a keyword argument; name it too");
        after_keyword |= is_keyword;
    }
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
    if (op == RF_NOT_IN && !rf_parser_accept(p, "in")) rf_parser_expected(p, "'in'");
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
        if (rf_parser_sees(p, *found == RF_NOT_IN ? "not" : rf_operator_spelling(*found)))
            return true;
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

/* term = factor (("*" | "@" | "/" | "//" | "%") factor)* */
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

/* comparison = bit_or (comparator bit_or)*
 * comparator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "is" ["not"] | ["not"] "in" */
static rf_expr *comparison(rf_parser *p) {
    return chain(p, RF_EXPR_COMPARISON, RF_EQUAL, RF_NOT_IN, bit_or);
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

/* disjunction = conjunction ("or" conjunction)* */
static rf_expr *disjunction(rf_parser *p) {
    return chain(p, RF_EXPR_LOGIC, RF_OR, RF_OR, conjunction);
}

/* expression = lambda | disjunction ["if" disjunction "else" expression] */
rf_expr *rf_parse_expression(rf_parser *p) {
    if (rf_parser_sees(p, "lambda")) return rf_parse_lambda(p);
    rf_expr *value = disjunction(p);
    if (!rf_parser_sees(p, "if")) return value;
    rf_expr *whole = rf_expr_add(p, rf_expr_new(p, RF_EXPR_CONDITIONAL, p->token.at), value);
    rf_parser_descend(p);
    rf_parser_advance(p);
    rf_expr_add(p, whole, disjunction(p));
    if (!rf_parser_accept(p, "else")) rf_parser_expected(p, "'else'");
    rf_expr_add(p, whole, rf_parse_expression(p));
    p->depth--;
    return whole;
}
