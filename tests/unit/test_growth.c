/* tests/unit/test_growth.c: what grows in an arena is still whole after a request that was refused,
 * since reading ahead and scouting carry on after a failure. */
#include "check.h"
#include "io/fs/file_identity.h"
#include "io/fs/serialize.h"

enum { ITEMS = 40, ROOM_STEP = 16, MOST_ROOM = 2048 };

typedef struct {
    rf_arena arena;
    size_t room;
    RF_LIST(int64_t) list;
    rf_packet packet;
    rf_stamps stamps;
    const char *path;
} subject;

static void fill_list(void *context) {
    subject *s = context;
    while (s->list.count < ITEMS) RF_PUSH(&s->arena, s->list, s->list.count);
}

static void fill_packet(void *context) {
    subject *s = context;
    for (size_t i = s->packet.size / sizeof(int64_t); i < ITEMS; i++)
        rf_put_number(&s->packet, (int64_t)i);
}

static void note_stamp(void *context) {
    subject *s = context;
    rf_stamps_note(&s->arena, &s->stamps, s->path);
}

/* Leaves `room` bytes in the arena's block, if blocks are shared, and refuses another block. */
static void confine(void *context) {
    subject *s = context;
    static const rf_pos nowhere;
    rf_arena_alloc(&s->arena, ROOM_STEP, 1);
    if (s->arena.bytes > ROOM_STEP + s->room)
        rf_arena_alloc(&s->arena, s->arena.bytes - ROOM_STEP - s->room, 1);
    s->arena.most_bytes = s->arena.bytes + s->room;
    s->arena.blamed = &nowhere;
}

/* Returns whether the first try was refused. */
static bool try_twice(subject *s, void (*grow)(void *)) {
    CHECK(rf_arena_guard(&s->arena, confine, s, &(rf_error){0}) == RF_OK);
    bool was_refused = rf_arena_guard(&s->arena, grow, s, &(rf_error){0}) != RF_OK;
    s->arena.most_bytes = 0;
    CHECK(rf_arena_guard(&s->arena, grow, s, &(rf_error){0}) == RF_OK);
    return was_refused;
}

static void check_list(const subject *s) {
    CHECK(s->list.count == ITEMS);
    for (int i = 0; i < s->list.count; i++) CHECK(s->list.at[i] == i);
}

static void check_packet(const subject *s) {
    CHECK(s->packet.size == ITEMS * sizeof(int64_t));
    const char *at = s->packet.bytes;
    for (int i = 0; i < ITEMS; i++) CHECK(rf_take_number(&at) == i);
}

static void check_stamp(const subject *s) { CHECK(s->stamps.files.count == 1); }

static void sweep(void (*grow)(void *), void (*check)(const subject *), const char *path) {
    int refusals = 0;
    for (size_t room = 0; room <= MOST_ROOM; room += ROOM_STEP) {
        subject s = {.room = room, .path = path};
        s.packet.arena = &s.arena;
        refusals += try_twice(&s, grow);
        check(&s);
        rf_arena_free(&s.arena);
    }
    CHECK(refusals > 1);
}

int main(void) {
    sweep(fill_list, check_list, NULL);
    sweep(fill_packet, check_packet, NULL);
    sweep(note_stamp, check_stamp, "/proc/self/exe");
    return verdict();
}
