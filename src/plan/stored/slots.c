#include "plan/stored/slots.h"

#include <limits.h>

static void add(rf_arena *arena, rf_slot_keys *keys, rf_slot_kind kind, int number) {
    RF_PUSH(arena, keys->of[kind], (rf_slot_key){{number}});
}

static void add_reductions(rf_arena *arena, const rf_program *program,
                           const rf_numbering *numbering, rf_slot_keys *keys) {
    int *lowest = RF_NEW(arena, int, program->families.count);
    for (int i = 0; i < program->families.count; i++) lowest[i] = INT_MAX;
    for (int i = 0; i < program->finishes.count; i++) {
        const rf_finish *finish = &program->finishes.at[i];
        lowest[finish->family] =
            RF_MIN(lowest[finish->family], rf_node_number(numbering, finish->node));
    }
    for (int i = 0; i < program->families.count; i++) add(arena, keys, RF_SLOT_FAMILY, lowest[i]);
    for (int i = 0; i < program->accumulators.count; i++) {
        const rf_accumulator_slot *slot = &program->accumulators.at[i];
        rf_slot_key key = {{rf_node_number(numbering, slot->node),
                            rf_node_number(numbering, program->accumulators.at[slot->owner].node),
                            lowest[slot->family]}};
        RF_PUSH(arena, keys->of[RF_SLOT_ACCUMULATOR], key);
    }
}

rf_slot_keys rf_slot_keys_of(rf_arena *arena, const rf_program *program,
                             const rf_numbering *numbering) {
    rf_slot_keys keys = {0};
    for (int i = 0; i < program->spaces.count; i++)
        add(arena, &keys, RF_SLOT_SPACE, rf_rows_number(numbering, program->spaces.at[i].rows));
    for (int i = 0; i < program->faults.count; i++)
        add(arena, &keys, RF_SLOT_FAULT, rf_node_number(numbering, program->faults.at[i].node));
    for (int i = 0; i < program->steps.count; i++)
        if (program->steps.at[i].kind == RF_STEP_SCAN)
            add(arena, &keys, RF_SLOT_SCAN, rf_node_number(numbering, program->steps.at[i].scan));
    add_reductions(arena, program, numbering, &keys);
    return keys;
}

int *rf_slot_places(rf_arena *arena, const rf_slot_keys *now, const rf_slot_keys *saved,
                    rf_slot_kind kind) {
    rf_map by_key = {0};
    rf_slot_key *first = saved->of[kind].at;
    for (int i = 0; i < saved->of[kind].count; i++)
        *rf_map_slot(arena, &by_key, &first[i], sizeof *first) = &first[i];
    int *places = RF_NEW(arena, int, now->of[kind].count);
    for (int i = 0; i < now->of[kind].count; i++) {
        const rf_slot_key *found = rf_map_find(&by_key, &now->of[kind].at[i], sizeof *first);
        places[i] = found ? (int)(found - first) : -1;
    }
    return places;
}
