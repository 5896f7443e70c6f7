#include "lang/numpy/indexing/modes.h"

#include "lang/object/str.h"

rf_node *rf_index_by_mode(rf_context *cx, rf_node *index, rf_node *length, rf_object *mode,
                          const char *message) {
    const char *name = mode ? rf_to_text(cx, mode, "mode") : "raise";
    rf_node *whole = rf_cast(cx, index, RF_I64);
    if (!strcmp(name, "wrap")) return rf_binary(cx, RF_OP_MOD, whole, length);
    if (!strcmp(name, "clip"))
        return rf_binary(cx, RF_OP_MINIMUM, rf_with(cx, RF_OP_MAXIMUM, whole, 0),
                         rf_with(cx, RF_OP_SUB, length, 1));
    if (strcmp(name, "raise") != 0) RF_REFUSE(cx, "mode must be \"raise\", \"wrap\" or \"clip\"");
    if (!message) return whole;
    rf_node *ok = rf_binary(cx, RF_OP_LT, rf_cast(cx, whole, RF_U64), rf_cast(cx, length, RF_U64));
    return rf_graph_check(cx->g, whole, ok, message, index, length);
}
