#include "lang/inputs/mixing.h"

#define BARE_NUMBERS "d.astype(d.dtype) for the bare numbers"

const char *rf_between(rf_context *cx, const rf_meaning *a, const rf_meaning *b, const char *verb) {
    if (!strcmp(a->name, b->name))
        return rf_arena_printf(cx->arena, "%s %s between %s and %s", a->name, verb, a->file,
                               b->file);
    return rf_arena_printf(cx->arena, "%s in %s and of %s in %s %s", a->name, a->file, b->name,
                           b->file, verb);
}

static const char *coding_message(rf_context *cx, const rf_difference *d) {
    const rf_meaning *coded = d->a->coding->kind == RF_NOT_CODED ? d->b : d->a;
    const rf_coding *coding = coded->coding;
    const char *example =
        coding->decoded
            ? rf_arena_printf(cx->arena, "concatenate([%s for f in src.files])", coding->decoded)
            : NULL;
    if (coding->kind == RF_CODES)
        return rf_arena_printf(cx->arena,
                               "the categories (%s) of %s, so their codes cannot be mixed; look "
                               "up each file's own, as in %s",
                               coding->table, rf_between(cx, d->a, d->b, "differ"), example);
    return rf_arena_printf(cx->arena,
                           "%s holds positions within its own file, so those of %s and %s cannot "
                           "be mixed; work on each of src.files and join the results%s%s",
                           coded->name, d->a->file, d->b->file,
                           example ? ", such as the lengths from " : "", example ? example : "");
}

static const char *advice_on(rf_aspect aspect, const rf_difference *d) {
    if (d->a->is_static) return "pick one file, as in src.files[0]";
    if (aspect <= RF_VALID_RANGE && rf_holds_times(d->a))
        return "write decode_time(d).seconds for each dataset d";
    if (aspect <= RF_VALID_RANGE) return "write unpack(d) for each dataset d";
    if (aspect == RF_UNITS && rf_holds_times(d->a) && rf_holds_times(d->b) &&
        d->attribute == RF_CF_UNITS)
        return "write decode_time(d).seconds for each dataset d";
    return "convert each of src.files and join the results";
}

static const char *difference_message(rf_context *cx, rf_aspect aspect, const rf_difference *d) {
    if (aspect == RF_CODING) return coding_message(cx, d);
    return rf_arena_printf(cx->arena, "the %s of %s, so %s; %s, or write " BARE_NUMBERS,
                           rf_attribute_name(d->attribute), rf_between(cx, d->a, d->b, "differs"),
                           d->agreement == RF_NUMBERS_DIFFER
                               ? "their numbers cannot be mixed"
                               : "a copy of its numbers would be mislabelled",
                           advice_on(aspect, d));
}

/* NULL if no aspect from `first` on has a difference that grave. Packing comes last, since its
 * advice would not help with the others. */
static const char *find_message(rf_context *cx, rf_meanings parts, rf_aspect first,
                                rf_agreement least) {
    for (int aspect = RF_ASPECT_COUNT - 1; aspect >= (int)first; aspect--) {
        rf_difference d = rf_find_difference(cx, parts, aspect, least == RF_ATTRIBUTES_DIFFER);
        if (d.agreement >= least) return difference_message(cx, aspect, &d);
    }
    return NULL;
}

static void raise_any(rf_context *cx, const char *message) {
    if (message) rf_raise(cx->arena, RF_ERR_DATA, cx->g->at, "%s", message);
}

/* The host has compared those of files that are opened together. */
static void check_enums(rf_context *cx, const rf_meaning *a, const rf_meaning *b) {
    const rf_type *ours = a->type, *theirs = b->type;
    if (ours == theirs || !ours->stored || !theirs->stored || ours->dtype != theirs->dtype ||
        ours->kind != RF_TYPE_NUMBER || !rf_dtype_is_integer(ours->dtype))
        return;
    bool agree;
    RF_ASK(cx, cx->g->at, enums_agree, ours, theirs, &agree);
    if (!agree)
        rf_raise(cx->arena, RF_ERR_DATA, cx->g->at,
                 "the enum names of %s, so their numbers cannot be mixed; convert each part, or "
                 "write " BARE_NUMBERS,
                 rf_between(cx, a, b, "differ"));
}

void rf_check_stored_alike(rf_context *cx, rf_meanings parts) {
    for (int i = 1; i < parts.count; i++) {
        check_enums(cx, parts.at[0], parts.at[i]);
        if (i > 1) check_enums(cx, parts.at[i - 1], parts.at[i]);
    }
    raise_any(cx, find_message(cx, parts, RF_SCALING, RF_NUMBERS_DIFFER));
}

void rf_check_unpacked_alike(rf_context *cx, rf_meanings parts, bool decodes_times) {
    raise_any(cx, find_message(cx, parts, decodes_times ? RF_FLAGS : RF_UNITS, RF_NUMBERS_DIFFER));
}

void rf_check_copy_alike(rf_context *cx, rf_meanings parts) {
    raise_any(cx, find_message(cx, parts, RF_SCALING, RF_ATTRIBUTES_DIFFER));
}

typedef struct {
    rf_dataset_info info; /* first, so that a node leads from it to the rest */
    rf_node *bare;
} stand_in;

rf_node *rf_guarded(rf_context *cx, rf_input_leaf source, rf_node *leaf) {
    if (rf_files_alike(cx, source)) return leaf;
    rf_meanings parts = rf_meanings_of(cx, source, false);
    if (leaf->kind != RF_NODE_SOURCE) {
        for (rf_aspect aspect = 0; aspect < RF_CODING; aspect++) {
            rf_difference d = rf_find_difference(cx, parts, aspect, false);
            if (d.agreement == RF_NUMBERS_DIFFER)
                rf_raise(cx->arena, RF_ERR_DATA, cx->g->at,
                         "the %s of %s, so pick one file, as in src.files[0]",
                         rf_attribute_name(d.attribute), rf_between(cx, d.a, d.b, "differs"));
        }
        return leaf;
    }
    void **slot = rf_map_slot(cx->arena, &cx->guarded, &leaf->id, sizeof leaf->id);
    if (*slot) return *slot;
    stand_in draft = {*leaf->dataset, leaf};
    draft.info.refusal = find_message(cx, parts, RF_SCALING, RF_NUMBERS_DIFFER);
    if (!draft.info.refusal) return *slot = leaf;
    return *slot = rf_graph_source(cx->g, rf_arena_copy(cx->arena, &draft, sizeof draft));
}

rf_node *rf_bare_numbers(rf_node *x) {
    bool is_stand_in = x->kind == RF_NODE_SOURCE && x->dataset->refusal;
    return is_stand_in ? ((const stand_in *)x->dataset)->bare : x;
}
