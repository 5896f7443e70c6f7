#include "lang/common/operator.h"

#include <string.h>

#define RF_X(enumerator, spelling) spelling,
static const char *const spellings[] = {RF_OPERATORS(RF_X)};
#undef RF_X

const char *rf_operator_spelling(rf_operator op) { return spellings[op]; }

bool rf_operator_find(const char *spelling, bool is_unary, rf_operator *out) {
    for (rf_operator op = 0; op < sizeof spellings / sizeof *spellings; op++) {
        if (rf_operator_is_unary(op) != is_unary || strcmp(spellings[op], spelling) != 0) continue;
        *out = op;
        return true;
    }
    return false;
}

bool rf_operator_find_in_place(const char *spelling, rf_operator *out) {
    for (rf_operator op = 0; op < RF_EQUAL; op++) {
        size_t length = strlen(spellings[op]);
        if (strncmp(spelling, spellings[op], length) != 0 || strcmp(spelling + length, "=") != 0)
            continue;
        *out = op;
        return true;
    }
    return false;
}
