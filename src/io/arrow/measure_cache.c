/* A program opens its files anew for each computation, and measuring a column costs as much as
 * reading it. So the process remembers the latest measures. */
#include "base/fork.h"
#include "io/arrow/table_private.h"

#include <stdlib.h>

enum { MOST_BYTES = 8 << 20, LEAST_ENTRY_BYTES = 2 << 10 }; /* the second keeps the list short */

typedef struct entry {
    TAILQ_ENTRY(entry) link;
    rf_hash128 key;
    size_t count;
    uint64_t words[];
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, entry) entries = TAILQ_HEAD_INITIALIZER(entries);
static size_t held_bytes;
RF_GUARD_ACROSS_FORK(&lock, NULL)

static size_t bytes_of(size_t count) { return RF_MAX(count * sizeof(uint64_t), LEAST_ENTRY_BYTES); }

bool rf_measures_recall(rf_hash128 key, rf_table_words words) {
    const entry *e;
    pthread_mutex_lock(&lock);
    TAILQ_FOREACH(e, &entries, link) {
        if (e->key.low != key.low || e->key.high != key.high || e->count != words.count) continue;
        memcpy(words.at, e->words, e->count * sizeof *e->words);
        break;
    }
    pthread_mutex_unlock(&lock);
    return e;
}

void rf_measures_remember(rf_hash128 key, rf_table_words words) {
    size_t size = words.count * sizeof *words.at;
    entry *e = size <= MOST_BYTES ? malloc(sizeof *e + size) : NULL;
    if (!e) return;
    e->key = key;
    e->count = words.count;
    memcpy(e->words, words.at, size);
    pthread_mutex_lock(&lock);
    held_bytes += bytes_of(e->count);
    for (entry *old = TAILQ_FIRST(&entries), *next; held_bytes > MOST_BYTES; old = next) {
        next = TAILQ_NEXT(old, link);
        held_bytes -= bytes_of(old->count);
        TAILQ_REMOVE(&entries, old, link);
        free(old);
    }
    TAILQ_INSERT_TAIL(&entries, e, link);
    pthread_mutex_unlock(&lock);
}
