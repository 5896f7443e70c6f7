/* Threads write neighbouring pieces at about the same time, so the latest parts of pages wait in
 * memory to be merged. Older ones become records in a message, and full messages go to scratch. */
#include "io/fs/partial_pages.h"

#include "base/prelude.h"
#include "io/fs/file.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = RF_LARGEST_PAGE_BYTES, SLOT_COUNT = 32 };

/* Bytes within one page. In a message, they follow it. */
typedef struct {
    int64_t file, offset, size;
} extent;

typedef struct {
    extent held; /* of size 0 if the slot is free */
    int64_t last_used;
} slot;

struct rf_partial_pages {
    rf_shared_files files;
    const char *scratch;
    pthread_mutex_t lock;
    slot slots[SLOT_COUNT];
    int64_t uses;
    rf_file *spill;
    int64_t spilled_messages;
    rf_page_message message;
    char bytes[SLOT_COUNT][PAGE]; /* each slot's, at their place in the page */
};

rf_status rf_partial_pages_open(rf_shared_files files, const char *scratch, rf_partial_pages **out,
                                rf_error *err) {
    rf_partial_pages *pages = *out = calloc(1, sizeof *pages);
    if (!pages) return rf_fail_memory(err);
    pages->files = files;
    pages->scratch = scratch;
    pthread_mutex_init(&pages->lock, NULL);
    return err->status;
}

void rf_partial_pages_close(rf_partial_pages *pages) {
    if (!pages) return;
    rf_file_close(pages->spill, false, &(rf_error){0});
    pthread_mutex_destroy(&pages->lock);
    free(pages);
}

static char *place_in(rf_partial_pages *pages, const slot *s, int64_t offset) {
    return pages->bytes[s - pages->slots] + offset % PAGE;
}

static rf_status spill_message(rf_partial_pages *pages, rf_error *err) {
    const int64_t size = sizeof pages->message;
    if (!pages->spill) RF_TRY(rf_file_open_scratch(pages->scratch, &pages->spill, err));
    RF_TRY(rf_file_write(pages->spill, pages->spilled_messages * size, &pages->message, size, err));
    pages->spilled_messages++;
    pages->message.size = 0;
done:
    return err->status;
}

static bool fits(const rf_page_message *message, extent part) {
    return message->size + (int64_t)sizeof part + part.size <= RF_PAGE_MESSAGE_BYTES;
}

static rf_status evict(rf_partial_pages *pages, slot *s, rf_error *err) {
    rf_page_message *message = &pages->message;
    if (!s->held.size) return err->status;
    if (!fits(message, s->held)) RF_TRY(spill_message(pages, err));
    memcpy(mempcpy(message->records + message->size, &s->held, sizeof s->held),
           place_in(pages, s, s->held.offset), (size_t)s->held.size);
    message->size += (int64_t)sizeof s->held + s->held.size;
    *s = (slot){0};
done:
    return err->status;
}

static bool adjoin(extent a, extent b) {
    return a.size && a.file == b.file && a.offset / PAGE == b.offset / PAGE &&
           (a.offset + a.size == b.offset || b.offset + b.size == a.offset);
}

static void extend(rf_partial_pages *pages, slot *s, extent more, const char *bytes) {
    memcpy(place_in(pages, s, more.offset), bytes, (size_t)more.size);
    s->held = (extent){more.file, s->held.size ? RF_MIN(s->held.offset, more.offset) : more.offset,
                       s->held.size + more.size};
    s->last_used = ++pages->uses;
}

/* The slot that the extent adjoins, or else an empty one. NULL on failure. */
static slot *slot_for(rf_partial_pages *pages, extent part, rf_error *err) {
    slot *oldest = pages->slots;
    for (slot *s = pages->slots; s < pages->slots + SLOT_COUNT; s++) {
        if (adjoin(s->held, part)) return s;
        if (s->last_used < oldest->last_used) oldest = s;
    }
    return evict(pages, oldest, err) == RF_OK ? oldest : NULL;
}

static void hold(rf_partial_pages *pages, extent part, const char *bytes, rf_error *err) {
    if (!part.size) return;
    pthread_mutex_lock(&pages->lock);
    slot *s = slot_for(pages, part, err);
    if (s) extend(pages, s, part, bytes);
    for (slot *other = pages->slots; s && other < pages->slots + SLOT_COUNT; other++) {
        if (!adjoin(other->held, s->held)) continue;
        extend(pages, s, other->held, place_in(pages, other, other->held.offset));
        *other = (slot){0};
    }
    if (s && s->held.size == PAGE) {
        pages->files.write(pages->files.context, part.file, s->held.offset, place_in(pages, s, 0),
                           PAGE, err);
        *s = (slot){0};
    }
    pthread_mutex_unlock(&pages->lock);
}

rf_status rf_partial_pages_write(rf_partial_pages *pages, int64_t file, int64_t offset,
                                 const void *bytes, int64_t size, rf_error *err) {
    const rf_shared_files *files = &pages->files;
    if (files->is_owner(files->context, file))
        return files->write(files->context, file, offset, bytes, size, err);
    int64_t head = RF_MIN(rf_round_up(offset, PAGE) - offset, size);
    int64_t tail = (size - head) % PAGE, whole = size - head - tail;
    const char *from = bytes;
    hold(pages, (extent){file, offset, head}, from, err);
    hold(pages, (extent){file, offset + size - tail, tail}, from + size - tail, err);
    if (whole && err->status == RF_OK)
        files->write(files->context, file, offset + head, from + head, whole, err);
    return err->status;
}

bool rf_partial_pages_are_held(const rf_partial_pages *pages) {
    for (int i = 0; i < SLOT_COUNT; i++)
        if (pages->slots[i].held.size) return true;
    return pages->message.size || pages->spilled_messages;
}

void rf_partial_pages_take(rf_partial_pages *pages, rf_page_message *message, rf_error *err) {
    const int64_t size = sizeof *message;
    for (slot *s = pages->slots; s < pages->slots + SLOT_COUNT; s++)
        if (fits(&pages->message, s->held)) evict(pages, s, err);
    if (pages->message.size || !pages->spilled_messages) {
        message->size = pages->message.size;
        memcpy(message->records, pages->message.records, (size_t)message->size);
        pages->message.size = 0;
    } else {
        rf_file_read(pages->spill, --pages->spilled_messages * size, message, size, err);
    }
    if (err->status != RF_OK) message->size = 0;
}

void rf_partial_pages_apply(const rf_partial_pages *pages, const rf_page_message *message,
                            rf_error *err) {
    const rf_shared_files *files = &pages->files;
    extent part;
    for (int64_t at = 0; at < message->size && err->status == RF_OK; at += part.size) {
        memcpy(&part, message->records + at, sizeof part);
        at += sizeof part;
        if (files->is_owner(files->context, part.file))
            files->write(files->context, part.file, part.offset, message->records + at, part.size,
                         err);
    }
}
