/* src/io/fs/partial_pages.h: keeps a rank from writing part of a page of a file that it does not
 * own.
 *
 * On a file system that is not coherent, a host writes back whole pages from its cache, and so
 * undoes what another host wrote to the same page. So a rank writes a page only if it has all of
 * it. It holds back any other bytes, and later hands them to the file's owner, who writes every
 * page that ranks share. No byte may be written twice. Local. */
#ifndef RF_IO_FS_PARTIAL_PAGES_H
#define RF_IO_FS_PARTIAL_PAGES_H
#include "base/error.h"

#include <stdint.h>

enum {
    RF_LARGEST_PAGE_BYTES = 64 << 10, /* of any host */
    RF_PAGE_MESSAGE_BYTES = 256 << 10,
};

/* The files that ranks write together, by numbers that are the same on all ranks. */
typedef struct {
    void *context;
    /* From any thread. */
    rf_status (*write)(void *context, int64_t file, int64_t offset, const void *bytes, int64_t size,
                       rf_error *err);
    bool (*is_owner)(void *context, int64_t file);
} rf_shared_files;

/* Some bytes that were held back. */
typedef struct {
    int64_t size;
    char records[RF_PAGE_MESSAGE_BYTES];
} rf_page_message;

typedef struct rf_partial_pages rf_partial_pages;

/* It takes a little over 2 MiB, and keeps any more in a file in `scratch`, which is borrowed. */
rf_status rf_partial_pages_open(rf_shared_files files, const char *scratch, rf_partial_pages **out,
                                rf_error *err);
void rf_partial_pages_close(rf_partial_pages *pages); /* accepts NULL */

/* From any thread. */
rf_status rf_partial_pages_write(rf_partial_pages *pages, int64_t file, int64_t offset,
                                 const void *bytes, int64_t size, rf_error *err);

/* No write may be under way during these. The second gives an empty message once nothing is held,
 * or on failure. The third writes the part of any rank's message that is for this rank's files. */
bool rf_partial_pages_are_held(const rf_partial_pages *pages);
void rf_partial_pages_take(rf_partial_pages *pages, rf_page_message *message, rf_error *err);
void rf_partial_pages_apply(const rf_partial_pages *pages, const rf_page_message *message,
                            rf_error *err);
#endif
