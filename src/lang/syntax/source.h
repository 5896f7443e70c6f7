/* src/lang/syntax/source.h: a job's text, and the parameters that it is run with. */
#ifndef RF_LANG_SYNTAX_SOURCE_H
#define RF_LANG_SYNTAX_SOURCE_H
#include <stddef.h>

enum { RF_MAX_JOB_BYTES = 1 << 20 };

typedef struct {
    const char *file; /* for messages */
    const char *text; /* `size` bytes and a NUL; outlives the graph */
    size_t size;
    const char *const *arguments; /* each "name=value" */
    int argument_count;
} rf_job;
#endif
