/* What a plan is known by. Its nodes' hashes stand for its values and its input files. They say
 * nothing of how an output is laid out, or of what it inherits from inputs. So a plan that has
 * outputs also takes in the request's recipe, and the state of every file that was opened. */
#include "base/clock.h"
#include "graph/roots.h"
#include "runner/script/contents.h"
#include "runner/script/script_plan.h"
#include "runner/state/persisted.h"

#define ADD(hash, ...)                                                                             \
    ((hash) = rf_hash128_of(hash, (const uint64_t[]){__VA_ARGS__},                                 \
                            sizeof(const uint64_t[]){__VA_ARGS__}))

typedef struct {
    rf_script_plan *plan;
    rf_node_hashes hashes; /* of the nodes that the plan uses */
} outlining;

/* The identity of a source that is no file holds only in this process. */
static rf_node_hash hash_program_source(rf_script_plan *plan, const rf_dataset_info *array) {
    if (array->handle->stored) {
        rf_hash128 key = rf_persisted_of(array->handle->stored)->key;
        return (rf_node_hash){key, .is_private = !key.low && !key.high};
    }
    if (!rf_contents_can_be_hashed(plan->machine, array)) return (rf_node_hash){.is_private = true};
    rf_hash128 hash = rf_hash128_of((rf_hash128){.low = (uint64_t)plan->operands.count}, array->dim,
                                    (size_t)array->ndim * sizeof *array->dim);
    RF_PUSH(&plan->arena, plan->operands, array);
    plan->operand_bytes += rf_contents_bytes(array);
    return (rf_node_hash){.hash = ADD(hash, array->dtype)};
}

static rf_node *add_root(void *context, rf_node *root) {
    outlining *o = context;
    const rf_node_hash *known = &o->hashes.at[root->id];
    ADD(o->plan->outline, known->hash.low, known->hash.high);
    o->plan->is_repeatable &= !known->is_private;
    return root;
}

static rf_shape add_shape(void *context, const rf_shape *root) {
    outlining *o = context;
    add_root(o, root->rows->length);
    o->plan->outline =
        rf_hash128_of(o->plan->outline, root->dim, (size_t)root->ndim * sizeof *root->dim);
    return *root;
}

static void list_files(rf_script_plan *plan, const rf_output_file *file) {
    for (int i = 0; i < rf_output_path_count(file); i++) {
        char room[PATH_MAX];
        const char *path;
        rf_error cause = {0};
        if (rf_output_find_path(file, i, &path, room, &cause) != RF_OK)
            rf_reraise(&plan->arena, &cause, file->at);
        RF_PUSH(&plan->arena, plan->files,
                (rf_script_file){.path = rf_arena_copy(&plan->arena, path, strlen(path))});
    }
}

static void make_outline(void *context) {
    rf_script_plan *plan = context;
    const rf_effects *effects = plan->plain.effects;
    outlining o = {plan, {.at = RF_NEW(&plan->arena, rf_node_hash, plan->graph->nodes.count)}};
    for (int i = 0; i < plan->plain.numbering.nodes.count; i++) {
        const rf_node *node = plan->plain.numbering.nodes.at[i];
        bool is_programs = node->kind == RF_NODE_SOURCE && !node->dataset->handle->ops->reads_files;
        o.hashes.at[node->id] = is_programs ? hash_program_source(plan, node->dataset)
                                            : rf_node_hash_of(&o.hashes, node);
    }
    plan->is_repeatable = true;
    ADD(plan->outline, plan->plain.fingerprint, (uint64_t)effects->arrays.count);
    rf_effects_map_roots(&plan->arena, effects, &(rf_root_mapping){&o, add_root, add_shape});
    for (int i = 0; i < effects->arrays.count; i++)
        plan->is_repeatable &= effects->arrays.at[i].sink.kind != RF_TO_CALLBACK;
    for (int i = 0; i < effects->files.count; i++) list_files(plan, &effects->files.at[i]);
}

/* Collective. */
static void add_what_outputs_need(rf_script_plan *plan, const rf_catalog *catalog) {
    const rf_request *request = plan->request;
    const rf_stamps *stamps = catalog->metadata ? rf_metadata_stamps(catalog->metadata) : NULL;
    rf_file_set_identity inputs = {.exists = true};
    for (int i = 0; stamps && i < stamps->files.count; i++)
        rf_stamps_identify(stamps, stamps->files.at[i].path, &inputs);
    rf_ranks_broadcast(request->ranks, 0, &inputs, sizeof inputs);
    ADD(plan->outline, request->recipe.low, request->recipe.high, inputs.hash.low, inputs.hash.high,
        catalog->order, (uint64_t)catalog->most_rows);
    plan->is_repeatable &= inputs.exists && rf_has_recipe(request);
}

rf_status rf_script_plan_open(rf_script_plan *plan, const rf_catalog *catalog,
                              const rf_effects *effects, rf_error *err) {
    plan->began = rf_now();
    RF_TRY(rf_script_open(plan->request, err));
    if (rf_plain_graph_make(&plan->arena, plan->graph, effects, &plan->plain, err) == RF_OK)
        rf_arena_guard(&plan->arena, make_outline, plan, err);
    RF_TRY(rf_agree(plan->request->ranks, err));
    if (plan->files.count) add_what_outputs_need(plan, catalog);
done:
    return err->status;
}

void rf_script_plan_close(rf_script_plan *plan) {
    rf_arena_free(&plan->arena);
    *plan = (rf_script_plan){0};
}

rf_status rf_script_hash_operand(const rf_request *request, const rf_machine *machine,
                                 const rf_dataset_info *array, rf_hash128 *out, rf_error *err) {
    const rf_ranks *ranks = request->ranks;
    rf_value_table *known = &request->script->contents;
    rf_hash128 identity;
    bool is_constant = array->handle->ops->identity(array->handle, &identity);
    const void *earlier = is_constant ? rf_value_table_find(known, identity) : NULL;
    if (!rf_ranks_any(ranks, !earlier) && earlier)
        memcpy(out, earlier, sizeof *out);
    else if (rf_contents_hash(ranks, machine, array, out, err) == RF_OK && is_constant)
        rf_value_table_add(known, identity, out, sizeof *out, err);
    return rf_agree(ranks, err);
}

rf_status rf_script_plan_make_key(rf_script_plan *plan, rf_error *err) {
    if (plan->has_key) return err->status;
    plan->key = plan->outline;
    for (int i = 0; i < plan->operands.count; i++) {
        rf_hash128 contents = {0};
        RF_TRY(rf_script_hash_operand(plan->request, plan->machine, plan->operands.at[i], &contents,
                                      err));
        ADD(plan->key, contents.low, contents.high);
    }
    plan->has_key = true;
done:
    return err->status;
}

rf_hash128 rf_script_plan_place(const rf_script_plan *plan) {
    rf_hash128 place = plan->files.count ? (rf_hash128){0} : plan->outline;
    for (int i = 0; i < plan->files.count; i++)
        place = rf_hash128_of(place, plan->files.at[i].path, strlen(plan->files.at[i].path));
    return place;
}
