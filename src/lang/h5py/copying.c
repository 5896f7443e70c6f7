#include "lang/h5py/copying.h"

#include "graph/wide.h"
#include "lang/h5py/files.h"

enum { LEAST_BAND_BYTES = 2 << 20, SMALL_VALUES = 1 << 14, MOST_IN_A_PASS = 256 };

static bool is_chosen_by_job(const rf_storage *storage) {
    return storage->sets_chunks || storage->sets_compression || storage->sets_shuffle ||
           storage->sets_checksum || storage->has_fill;
}

void rf_consider_copy(rf_context *cx, rf_dataset_copy *copy, const rf_storage *storage, int file) {
    const rf_entry *entry = &copy->input->entry;
    const rf_effects *effects = &cx->g->effects;
    RF_ASK(cx, copy->input->at, storage, entry, copy->input->name, &copy->like);
    const rf_input_storage *like = copy->like;
    bool is_single = rf_files_of(cx, copy->input).count == 1, is_cut = false, is_padded = false;
    for (int axis = 0; axis < like->ndim; axis++) {
        is_cut |= entry->dim[axis] < like->dim[axis];
        is_padded |= entry->dim[axis] > like->dim[axis];
    }
    bool has_all = copy->is_whole && is_single && !is_cut;
    if (!entry->ndim) {
        copy->is_exact = like->is_rounded || (is_single && rf_graph_edition(cx->g) > 1);
    } else if (like->is_lost) {
        copy->is_exact = is_single && copy->in_group;
    } else {
        /* A netCDF variable is padded to a dimension that only its group is sure to bring along. */
        copy->is_exact = has_all && (!is_padded || copy->in_group) && !like->is_elsewhere &&
                         !is_chosen_by_job(storage) && effects->files.at[file].shards == 1 &&
                         rf_graph_edition(cx->g) > 1;
    }
    copy->is_all_of_one_file = has_all && (!is_padded || copy->is_exact);
}

bool rf_copy_is_small(rf_context *cx, const rf_dataset_copy *copy, const rf_storage *storage,
                      int file) {
    const rf_entry *entry = &copy->input->entry;
    if (rf_graph_edition(cx->g) < 3 || !rf_graph_has_many_inputs(cx->g) || !copy->is_whole ||
        !entry->is_one_piece || !entry->type || is_chosen_by_job(storage) ||
        cx->g->effects.files.at[file].shards != 1)
        return false;
    double values = entry->type->leaf_count;
    for (int axis = 0; axis < entry->ndim; axis++) values *= (double)entry->dim[axis];
    return values <= SMALL_VALUES;
}

bool rf_copy_needs_no_pass(const rf_dataset_copy *copy) {
    return copy->is_exact && (!copy->like->suits_a_pass || copy->input->entry.is_padded);
}

/* Passes see long doubles as float64. */
static void list_parts(rf_context *cx, const rf_file_object *input, rf_output_dataset *output) {
    rf_file_list files = rf_files_of(cx, input);
    for (int i = 0; i < (input->entry.is_static ? 1 : files.count); i++) {
        const rf_entry *entry =
            &rf_input_member(cx, &(rf_file_object){.input = files.inputs[i]}, input->name)
                 ->place->entry;
        if (entry->is_padded) { /* with rows that no file has */
            output->parts.count = 0;
            return;
        }
        if (entry->type)
            RF_PUSH(cx->arena, output->parts, (rf_origin_part){entry->file, entry->dim[0]});
    }
}

static int64_t row_bytes(const rf_output_dataset *output) {
    return RF_MAX(rf_shape_width(&output->node->shape) * output->storage.like->fill_bytes, 1);
}

/* A pass holds all the chunks across a row, four times over, for each dataset that it encodes. So
 * copies share a quarter of the budget for those, and each has a little however much is taken. */
static int64_t room_for_band(const rf_graph *g) {
    int64_t room = g->broadcast_threshold / 2;
    int first =
        rf_graph_edition(g) >= 3 ? RF_MAX(g->effects.datasets.count - MOST_IN_A_PASS, 0) : 0;
    for (int i = first; i < g->effects.datasets.count && room > LEAST_BAND_BYTES; i++) {
        const rf_output_dataset *earlier = &g->effects.datasets.at[i];
        if (earlier->storage.like && !earlier->storage.is_exact && !earlier->tile[0])
            room -= RF_MIN(earlier->storage.chunk[0], room / row_bytes(earlier) + 1) *
                    row_bytes(earlier);
    }
    return RF_MAX(room, LEAST_BAND_BYTES);
}

/* What must be written row by row gets lower chunks. Wide rows go chunk by chunk, but then into
 * shards only a row at a time. */
static int64_t chunk_rows(const rf_graph *g, const rf_output_dataset *output) {
    const rf_shape *shape = &output->node->shape;
    const int64_t *chunk = output->storage.like->chunk;
    if (rf_graph_writes_by_chunks(g, output)) return chunk[0];
    if (rf_shape_width(shape) > RF_WIDEST_ROW)
        return g->effects.files.at[output->file].shards > 1 ? 1 : chunk[0];
    bool spans_row = true;
    for (int axis = 1; axis < shape->ndim; axis++) spans_row &= chunk[axis] >= shape->dim[axis];
    if (spans_row || !g->broadcast_threshold) return chunk[0];
    return RF_MIN(chunk[0], RF_MAX(room_for_band(g) / row_bytes(output), 1));
}

void rf_inherit_storage(rf_context *cx, const rf_dataset_copy *copy, rf_output_dataset *output) {
    const rf_input_storage *like = copy->like;
    const rf_entry *entry = &copy->input->entry;
    rf_storage *storage = &output->storage;
    bool same_axes = like->ndim == output->node->shape.ndim;
    output->is_whole = copy->is_all_of_one_file;
    if (like->is_rounded && copy->is_whole && same_axes) list_parts(cx, copy->input, output);
    if (rf_graph_edition(cx->g) == 1) return;
    storage->like = like;
    storage->is_exact = copy->is_exact;
    storage->leaves_gaps = like->has_gaps || entry->dim[0] > like->dim[0];
    bool declined = storage->sets_chunks && !storage->chunked;
    bool has_records = entry->format == RF_FORMAT_NETCDF3 && like->most[0] == RF_UNLIMITED;
    if (!(like->chunked || has_records) || declined || !output->node->shape.ndim) return;
    storage->chunked = true;
    if (storage->chunk[0] || !same_axes || has_records) return;
    memcpy(storage->chunk, like->chunk, sizeof storage->chunk);
    if (!copy->is_exact) storage->chunk[0] = chunk_rows(cx->g, output);
}

void rf_complete_chunks(rf_context *cx, const rf_dataset_copy *copy, rf_output_dataset *output) {
    rf_storage *storage = &output->storage;
    const rf_input_storage *like = copy->like;
    storage->chunked = output->node->shape.ndim > 0;
    /* Its chunks are for good, and those of a few rows would be many once it has grown. */
    storage->grows |= storage->chunked && (cx->g->effects.files.at[output->file].adds ||
                                           output->node->shape.dim[0] == 0);
    if (!like || like->ndim != output->node->shape.ndim) return;
    if (!storage->sets_order) storage->is_fortran = like->is_fortran;
    if (storage->sets_chunks || memcmp(storage->chunk, like->chunk, sizeof like->chunk) != 0)
        return;
    const rf_output_traits *traits = cx->g->effects.files.at[output->file].traits;
    storage->keeps_chunks = copy->is_whole && copy->input->entry.format == traits->format;
    if (!storage->shard[0] && !storage->shard_count && traits->options & RF_TAKES_SHARDS)
        memcpy(storage->shard, like->shard, sizeof like->shard);
}

const rf_type *rf_without_bit_fields(rf_context *cx, const rf_type *type) {
    rf_member *members = type->members ? RF_NEW(cx->arena, rf_member, type->member_count) : NULL;
    bool changes = type->is_bit_field;
    for (int i = 0; members && i < type->member_count; i++) {
        members[i] =
            (rf_member){type->members[i].name, rf_without_bit_fields(cx, type->members[i].type)};
        changes |= members[i].type != type->members[i].type;
    }
    if (!changes) return type;
    rf_type *usual = rf_arena_copy(cx->arena, type, sizeof *type);
    usual->members = members;
    usual->is_bit_field = false;
    usual->stored = NULL;
    usual->stored_size = 0;
    return usual;
}
