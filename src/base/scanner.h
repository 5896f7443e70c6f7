/* src/base/scanner.h: takes apart the lines of words, integers and texts that checkpoints are made
 * of. It takes any bytes, and raises RF_ERR_IO with the reason alone, for the caller to say which
 * file is damaged. Call inside a guard of the arena. */
#ifndef RF_BASE_SCANNER_H
#define RF_BASE_SCANNER_H
#include "base/arena.h"

#include <stdint.h>

typedef struct {
    rf_arena *arena;
    const char *start, *at, *end;
} rf_scanner;

/* Raises that the bytes make no sense here, or are cut short. */
_Noreturn void rf_scan_refuse(const rf_scanner *s);
/* Moves past those bytes if they come next, and returns whether they did. */
bool rf_scan_takes(rf_scanner *s, const char *bytes);
void rf_scan_expect(rf_scanner *s, const char *bytes);
/* number: " " "-"? digit+ */
int64_t rf_scan_number(rf_scanner *s);
/* text: number ":" byte*, where the number counts the bytes. The copy has a NUL after it. */
const char *rf_scan_text(rf_scanner *s, size_t *size);
#endif
