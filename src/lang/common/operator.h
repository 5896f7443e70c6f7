/* src/lang/common/operator.h: Python's operators, which the parser reads and
 * numpy/operators/operators.h applies. */
#ifndef RF_LANG_COMMON_OPERATOR_H
#define RF_LANG_COMMON_OPERATOR_H
#include <stdbool.h>

/* X(enumerator, spelling) */
#define RF_OPERATORS(X)                                                                            \
    X(RF_PLUS, "+")                                                                                \
    X(RF_MINUS, "-")                                                                               \
    X(RF_TIMES, "*")                                                                               \
    X(RF_MATMUL, "@")                                                                              \
    X(RF_DIVIDE, "/")                                                                              \
    X(RF_FLOOR_DIVIDE, "//")                                                                       \
    X(RF_MODULO, "%")                                                                              \
    X(RF_POWER, "**")                                                                              \
    X(RF_BIT_AND, "&")                                                                             \
    X(RF_BIT_OR, "|")                                                                              \
    X(RF_BIT_XOR, "^")                                                                             \
    X(RF_LEFT_SHIFT, "<<")                                                                         \
    X(RF_RIGHT_SHIFT, ">>")                                                                        \
    X(RF_EQUAL, "==")                                                                              \
    X(RF_UNEQUAL, "!=")                                                                            \
    X(RF_LESS, "<")                                                                                \
    X(RF_AT_MOST, "<=")                                                                            \
    X(RF_GREATER, ">")                                                                             \
    X(RF_AT_LEAST, ">=")                                                                           \
    X(RF_IS, "is")                                                                                 \
    X(RF_IS_NOT, "is not")                                                                         \
    X(RF_IN, "in")                                                                                 \
    X(RF_NOT_IN, "not in")                                                                         \
    X(RF_AND, "and")                                                                               \
    X(RF_OR, "or")                                                                                 \
    X(RF_NOT, "not")                                                                               \
    X(RF_NEGATE, "-")                                                                              \
    X(RF_POSITIVE, "+")                                                                            \
    X(RF_INVERT, "~")

#define RF_X(enumerator, spelling) enumerator,
typedef enum { RF_OPERATORS(RF_X) } rf_operator;
#undef RF_X
const char *rf_operator_spelling(rf_operator op);
/* The operator of that spelling, with one operand or with two. False if there is none. */
bool rf_operator_find(const char *spelling, bool is_unary, rf_operator *out);
/* The same for a spelling such as "+=". */
bool rf_operator_find_in_place(const char *spelling, rf_operator *out);
static inline bool rf_operator_is_unary(rf_operator op) { return op >= RF_NOT; }
static inline bool rf_operator_compares(rf_operator op) {
    return op >= RF_EQUAL && op <= RF_AT_LEAST;
}
#endif
