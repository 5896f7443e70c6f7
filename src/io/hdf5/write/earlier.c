#include "io/hdf5/write/earlier.h"

#include "base/interrupt.h"
#include "base/map.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/lookup.h"

#include <stdlib.h>

/* About this many bytes of a file are in use for each that appending has left unused. */
enum { USED_PER_UNUSED = 8 };

typedef struct {
    rf_output_object_kind kind;
    const char *name, *target;
} member;

typedef struct rf_earlier {
    rf_arena arena;
    bool is_cloned;
    RF_LIST(member) members; /* of all groups, each after its own and in the order of creation */
    RF_LIST(rf_heir) heirs, scales;
} rf_earlier;

void rf_earlier_free(rf_earlier *earlier) {
    if (earlier) rf_arena_free(&earlier->arena);
    free(earlier);
}

static rf_origin origin_of(const rf_output *output, const char *name) {
    return (rf_origin){output->file.target, name};
}

hid_t rf_earlier_open(rf_output *output, const char *name) {
    return rf_edit_open_origin(output, origin_of(output, name));
}

bool rf_earlier_is_cloned(const rf_output *output) { return output->earlier->is_cloned; }

const rf_heir *rf_earlier_scales(const rf_earlier *earlier, int *count) {
    *count = earlier ? earlier->scales.count : 0;
    return earlier ? earlier->scales.at : NULL;
}

/* A look at the earlier file, during an edit and inside a guard. */
typedef struct {
    rf_output *output;
    const rf_file_contents *contents;
    rf_arena *arena;
    hid_t file;
    rf_map removed, first_names; /* by name, and by identity */
    const char *name;            /* of the link in hand, from the root */
    H5L_type_t type;
    rf_error failure;
} survey;

/* libhdf5 would follow a link into another file, and change that. */
static void refuse_links_to(survey *s, const char *name, bool itself) {
    size_t length = itself ? strlen(name) : (size_t)(strrchr(name, '/') - name);
    for (size_t end = 2; end <= length; end++) {
        if (end < length && name[end] != '/') continue;
        const char *step = rf_arena_copy(s->arena, name, end);
        H5L_info_t link;
        if (rf_map_find(&s->removed, step, end) || H5Lexists(s->file, step, H5P_DEFAULT) <= 0 ||
            H5Lget_info(s->file, step, &link, H5P_DEFAULT) < 0)
            return;
        if (link.type != H5L_TYPE_HARD)
            rf_raise(s->arena, RF_ERR_JOB, (rf_pos){0},
                     "cannot change %s in %s, since %s is a link; name what that leads to", name,
                     s->output->file.label, step);
    }
}

/* Each append frees about one band of chunks of a compressed dataset. So the file is built anew at
 * every n-th addition, for the least power of two at which that comes to much. */
static bool has_wasted_space(const survey *s, double freed_each_time) {
    hsize_t size = 0;
    H5Fget_filesize(s->file, &size);
    int additions = s->contents->addition & -s->contents->addition;
    return additions > 1 && freed_each_time * additions * USED_PER_UNUSED > (double)size;
}

static double bytes_freed_by_growing(hid_t dataset) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    hsize_t chunk[H5S_MAX_RANK] = {1}, dim[H5S_MAX_RANK] = {0};
    if (H5Pget_nfilters(creation) <= 0) return 0;
    H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(dataset)), dim, NULL);
    return (double)H5Dget_storage_size(dataset) / RF_MAX((double)dim[0] / (double)chunk[0], 1);
}

static void **first_name_of(survey *s, hid_t object) {
    uint64_t identity = rf_lookup_identity(object);
    return rf_map_slot(s->arena, &s->first_names, &identity, sizeof identity);
}

static void add_heir(const survey *s, const char *name, bool verbatim) {
    RF_PUSH(s->arena, s->output->earlier->heirs,
            (rf_heir){name, s->output->file.target, name, .verbatim = verbatim});
}

/* Returns whether a copy of the file's bytes will do. */
static bool consider_changes(survey *s) {
    const rf_file_contents *contents = s->contents;
    for (int i = 0; i < contents->objects.count; i++) {
        const char *name = contents->objects.at[i].name;
        bool removes = contents->objects.at[i].kind == RF_REMOVE;
        refuse_links_to(s, name, !removes);
        if (removes) *rf_map_slot(s->arena, &s->removed, name, strlen(name)) = s;
    }
    for (int i = 0; i < contents->attributes.count; i++)
        refuse_links_to(s, contents->attributes.at[i].object, true);
    bool may_clone = !s->removed.count;
    double freed = 0;
    for (int i = 0, mark = rf_hdf5_mark(); i < contents->datasets.count; i++) {
        const char *name = contents->datasets.at[i].name;
        refuse_links_to(s, name, true);
        if (!contents->datasets.at[i].extends) continue;
        hid_t dataset = rf_input_object_open(s->file, name);
        may_clone &= rf_can_grow_in_place(dataset);
        freed += bytes_freed_by_growing(dataset);
        *first_name_of(s, dataset) = (void *)name;
        add_heir(s, name, false);
        rf_hdf5_release(mark);
    }
    return may_clone && !has_wasted_space(s, freed);
}

static void list_member(void *context) {
    survey *s = context;
    rf_earlier *earlier = s->output->earlier;
    member m = {RF_MAKE_SAME_LINK, .name = rf_arena_printf(s->arena, "/%s", s->name)};
    if (rf_map_find(&s->removed, m.name, strlen(m.name))) return;
    if (s->type == H5L_TYPE_HARD) {
        hid_t object = rf_hdf5_scoped(H5Oopen(s->file, m.name, H5P_DEFAULT));
        H5I_type_t type = H5Iget_type(object);
        void **first = first_name_of(s, object);
        if ((m.target = *first)) {
            m.kind = type == H5I_GROUP ? RF_MAKE_GROUP_LINK : RF_MAKE_LINK;
        } else {
            *first = (void *)m.name;
            m.kind = type == H5I_GROUP     ? RF_MAKE_GROUP
                     : type == H5I_DATASET ? RF_MAKE_DATASET
                                           : RF_MAKE_TYPE;
            add_heir(s, m.name, m.kind == RF_MAKE_DATASET);
        }
        if (rf_is_scale(object)) RF_PUSH(s->arena, earlier->scales, (rf_heir){.name = m.name});
    }
    RF_PUSH(s->arena, earlier->members, m);
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    (void)root;
    survey *s = context;
    int mark = rf_hdf5_mark();
    s->name = name;
    s->type = link->type;
    rf_arena_guard(s->arena, list_member, s, &s->failure);
    rf_hdf5_release(mark);
    return rf_interrupt_check(&s->failure) != RF_OK || rf_hdf5_failure() ? H5_ITER_STOP
                                                                         : H5_ITER_CONT;
}

static bool has_copies(const rf_file_contents *contents) {
    for (int i = 0; i < contents->datasets.count; i++)
        if (contents->datasets.at[i].origin.file) return true;
    for (int i = 0; i < contents->objects.count; i++)
        if (contents->objects.at[i].origin.file) return true;
    return false;
}

static void make_survey(void *context) {
    survey *s = context;
    s->output->earlier->is_cloned = consider_changes(s);
    if (s->output->earlier->is_cloned && !has_copies(s->contents)) return;
    *first_name_of(s, rf_input_object_open(s->file, "/")) = "/";
    add_heir(s, "/", false);
    H5Lvisit(s->file, H5_INDEX_CRT_ORDER, H5_ITER_INC, visit_link, s);
    if (s->failure.status != RF_OK) rf_reraise(s->arena, &s->failure, (rf_pos){0});
}

rf_status rf_earlier_begin(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    rf_earlier *earlier = output->earlier = calloc(1, sizeof *earlier);
    if (!earlier) return rf_fail_memory(err);
    rf_edit_begin(output);
    survey s = {output, contents, &earlier->arena,
                .file = rf_edit_origin_file(output, output->file.target)};
    rf_arena_guard(&earlier->arena, make_survey, &s, err);
    RF_TRY(rf_edit_end(output, NULL, err));
    if (earlier->is_cloned) {
        RF_TRY(rf_output_end_edits(output, err));
        RF_TRY(rf_atomic_file_clone_target(&output->file, err));
        rf_edit_begin(output);
        output->tracking = rf_tracking_of(rf_hdf5_scoped(H5Gopen2(output->id, "/", H5P_DEFAULT)));
        return rf_edit_end(output, NULL, err);
    }
    rf_output_take_root(output, origin_of(output, "/"), true, err);
    for (int i = 0; i < earlier->members.count && err->status == RF_OK; i++) {
        const member *m = &earlier->members.at[i];
        if (m->kind == RF_MAKE_GROUP)
            rf_output_add_group(output, m->name, origin_of(output, m->name), err);
        if (m->kind == RF_MAKE_GROUP_LINK) rf_output_add_hard_link(output, m->name, m->target, err);
        if (m->kind == RF_MAKE_TYPE)
            rf_output_add_type(output, m->name, origin_of(output, m->name), err);
    }
done:
    return err->status;
}

/* A dataset that was replaced has left a null reference among the users of its scales. */
static rf_status forget_lost_users(rf_output *output, const char *scale, rf_error *err) {
    static const char name[] = "REFERENCE_LIST";
    rf_edit_begin(output);
    hid_t dataset = rf_hdf5_scoped(H5Oopen(output->id, scale, H5P_DEFAULT));
    if (H5Aexists(dataset, name) <= 0) return rf_edit_end(output, scale, err);
    hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    hid_t type = rf_hdf5_scoped(H5Aget_type(attribute));
    hssize_t count = H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(attribute)));
    size_t size = H5Tget_size(type);
    bool is_usual = count > 0 && H5Tget_class(type) == H5T_COMPOUND &&
                    H5Tget_member_class(type, 0) == H5T_REFERENCE;
    char *users = is_usual ? calloc((size_t)count, size) : NULL;
    if (is_usual && !users) rf_fail_memory(err);
    bool is_read = users && H5Aread(attribute, type, users) >= 0;
    H5Aclose(attribute);
    hsize_t kept = 0;
    for (hssize_t i = 0; is_read && i < count; i++) {
        const char *user = users + (size_t)i * size;
        if (memcmp(user + H5Tget_member_offset(type, 0), &(hobj_ref_t){0}, sizeof(hobj_ref_t)) != 0)
            memmove(users + kept++ * size, user, size);
    }
    if (is_read && kept < (hsize_t)count && H5Adelete(dataset, name) >= 0 && kept) {
        hid_t space = rf_hdf5_scoped(H5Screate_simple(1, &kept, NULL));
        H5Awrite(rf_hdf5_scoped(H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT)),
                 type, users);
    }
    free(users);
    return rf_edit_end(output, scale, err);
}

rf_status rf_earlier_complete(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    const rf_earlier *earlier = output->earlier;
    if (earlier->is_cloned) return err->status;
    const member *members = earlier->members.at, *end = members + earlier->members.count;
    for (const member *m = members; m < end; m++) {
        bool is_whole;
        if (m->kind == RF_MAKE_DATASET)
            RF_TRY(rf_output_add_copy(output, m->name, origin_of(output, m->name), &is_whole, err));
    }
    rf_heritage heritage = {earlier->heirs.at, earlier->heirs.count, contents->notice,
                            contents->context, output->file.target,  .is_same_file = true};
    RF_TRY(rf_output_inherit_attributes(output, &heritage, err));
    for (int i = 0; i < earlier->scales.count; i++)
        RF_TRY(forget_lost_users(output, earlier->scales.at[i].name, err));
    for (const member *m = members; m < end && err->status == RF_OK; m++) {
        if (m->kind == RF_MAKE_SAME_LINK)
            rf_output_copy_link(output, m->name, origin_of(output, m->name), err);
        if (m->kind == RF_MAKE_LINK && !rf_output_has(output, m->name))
            rf_output_add_hard_link(output, m->name, m->target, err);
    }
    for (const member *m = members; m < end; m++)
        RF_TRY(rf_output_make_latest(output, m->name, err));
done:
    return err->status;
}
