/* src/graph/check_message.h: the text of a failed check. */
#ifndef RF_GRAPH_CHECK_MESSAGE_H
#define RF_GRAPH_CHECK_MESSAGE_H
#include "base/arena.h"
#include "base/value.h"

/* `message` with {0} and {1} filled in. A detail of dtype RF_DTYPE_COUNT is not known. */
const char *rf_check_message_text(rf_arena *arena, const char *message, const rf_scalar details[2]);
/* A check is known only by its message, in a stored plan too, so that must tell its cause. */
rf_cause rf_check_cause(const char *message);

/* A message may quote a string, at this mark. Its first 8 bytes are the check's first detail. Any
 * more are those of the checks with no message that its value comes through, which fail with it. */
#define RF_QUOTE_MARK "{quote}"
enum { RF_QUOTED_WORDS = 4 };
/* Those bytes as a message shows them. */
typedef struct {
    char text[4 * 8 * RF_QUOTED_WORDS + 8];
} rf_quote;
rf_quote rf_quote_of(const uint64_t words[RF_QUOTED_WORDS]);
#endif
