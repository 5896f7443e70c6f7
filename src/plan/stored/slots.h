/* src/plan/stored/slots.h: says whose state a pass has saved. A checkpoint lists the state in the
 * order of the program's slots, which depends on how the kernels are fused. So a stored plan has a
 * key for each slot, and a release that fuses them in another way finds its state by those.
 * Call inside a guard of the arena. */
#ifndef RF_PLAN_STORED_SLOTS_H
#define RF_PLAN_STORED_SLOTS_H
#include "plan/numbering.h"
#include "plan/program.h"

/* After each, the numbers in its key. */
typedef enum {
    RF_SLOT_SPACE,       /* the row set */
    RF_SLOT_FAULT,       /* the check or scan */
    RF_SLOT_SCAN,        /* the scan */
    RF_SLOT_FAMILY,      /* the lowest of its aggregates */
    RF_SLOT_ACCUMULATOR, /* itself, the one whose cells it adds to, and the key of its family */
    RF_SLOT_KINDS
} rf_slot_kind;

enum { RF_LONGEST_SLOT_KEY = 3 };
typedef struct {
    int n[RF_LONGEST_SLOT_KEY];
} rf_slot_key;
static inline int rf_slot_key_length(rf_slot_kind kind) {
    return kind == RF_SLOT_ACCUMULATOR ? RF_LONGEST_SLOT_KEY : 1;
}

typedef struct {
    RF_LIST(rf_slot_key) of[RF_SLOT_KINDS];
} rf_slot_keys;
rf_slot_keys rf_slot_keys_of(rf_arena *arena, const rf_program *program,
                             const rf_numbering *numbering);

/* For each of the slots in `now`, its place among those in `saved`, or -1 if it is not there. */
int *rf_slot_places(rf_arena *arena, const rf_slot_keys *now, const rf_slot_keys *saved,
                    rf_slot_kind kind);
#endif
