#include "api/wrap.h"

#include "graph/layout.h"
#include "io/memory/digest.h"
#include "kernels/cuda/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>

/* A constant array up to this size becomes a part of the graph, as a list in a job does. */
enum { LARGEST_LITERAL_BYTES = 64 << 10 };

/* The bytes that hold an array's elements, counted from its first element. */
typedef struct {
    int64_t low, high;
} span;

static int64_t element_bytes(const riffle_array *array) {
    return rf_dtype_size((rf_dtype)array->dtype);
}

/* False if it overflows. */
static bool find_span(const riffle_source *given, span *out) {
    const riffle_array *array = &given->array;
    *out = (span){0};
    for (int axis = 0; axis < array->ndim; axis++)
        if (!array->shape[axis]) return true;
    out->high = element_bytes(array);
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        int64_t reach, stride = given->has_strides ? given->strides[axis] : out->high;
        int64_t *end = stride < 0 ? &out->low : &out->high;
        if (__builtin_mul_overflow(array->shape[axis] - 1, stride, &reach) ||
            __builtin_add_overflow(*end, reach, end))
            return false;
    }
    return !__builtin_sub_overflow(out->high, out->low, &(int64_t){0});
}

bool rf_wrapped_overlaps(const rf_shared_source *source, const void *memory, int64_t bytes) {
    span own;
    uintptr_t data = (uintptr_t)source->given.array.data, begin = (uintptr_t)memory;
    if (!data || !find_span(&source->given, &own)) return false;
    return RF_MAX(begin, data + (uintptr_t)own.low) <
           RF_MIN(begin + (uintptr_t)bytes, data + (uintptr_t)own.high);
}

/* The stride of an axis of length 1 means nothing. This gives those, and any that are missing, the
 * values of C order, and clears `has_strides` if all are then in that order. */
static void simplify_strides(riffle_source *given) {
    const riffle_array *array = &given->array;
    uint64_t dense = (uint64_t)element_bytes(array);
    bool is_dense = true;
    for (int axis = array->ndim - 1; axis >= 0; dense *= (uint64_t)array->shape[axis--]) {
        if (!given->has_strides || array->shape[axis] == 1) given->strides[axis] = (int64_t)dense;
        is_dense &= given->strides[axis] == (int64_t)dense;
    }
    given->has_strides = !is_dense && dense;
}

static rf_status check_shape(const riffle_array *array, rf_error *err) {
    if ((unsigned)array->dtype >= RF_DTYPE_COUNT || (unsigned)array->memory > RIFFLE_DEVICE)
        return rf_fail(err, RF_ERR_JOB, "the array's dtype or kind of memory is not Riffle's");
    if (array->ndim < 1 || array->ndim > RF_MAX_DIMS)
        return rf_fail(err, RF_ERR_JOB, "an array to wrap has 1 to %d axes, not %d", RF_MAX_DIMS,
                       array->ndim);
    for (int axis = 0; axis < array->ndim; axis++)
        if (array->shape[axis] < 0)
            return rf_fail(err, RF_ERR_JOB, "axis %d of the array has the length %" PRId64, axis,
                           array->shape[axis]);
    return err->status;
}

static rf_status check_layout(const riffle_source *given, rf_error *err) {
    const riffle_array *array = &given->array;
    bool is_plain = !given->has_strides && !given->is_swapped;
    span own;
    if (given->read ? !is_plain || given->own_rows : !is_plain && given->own_rows)
        return rf_fail(err, RF_ERR_JOB,
                       "a reader's rows and a rank's own rows are dense and in native byte order, "
                       "and a reader has all the rows");
    if (given->read || is_plain) return err->status;
    if (!find_span(given, &own))
        return rf_fail(err, RF_ERR_JOB, "the array's strides span more than 2^63 bytes");
    if (!array->data && own.high)
        return rf_fail(err, RF_ERR_JOB, "the array has elements, but its address is NULL");
    uint64_t offsets = (uintptr_t)array->data;
    for (int axis = 0; axis < array->ndim; axis++) offsets |= (uint64_t)given->strides[axis];
    if (array->memory == RIFFLE_DEVICE && (given->is_swapped || offsets % element_bytes(array)))
        return rf_fail(err, RF_ERR_JOB,
                       "the elements of a strided array on a GPU must be aligned, and in native "
                       "byte order");
    return err->status;
}

static int gpu_of(const riffle_source *given) {
    bool is_on_gpu = given->array.data && given->array.memory == RIFFLE_DEVICE;
    return is_on_gpu ? rf_cuda_gpu_of(given->array.data) : RIFFLE_NO_GPU;
}

static bool is_strided_on_device(const riffle_source *given) {
    return given->has_strides && given->array.memory == RIFFLE_DEVICE;
}

/* What the ranks compare, since it decides their graphs. It has no padding. */
typedef struct {
    int64_t dtype, ndim, on_device, is_constant, is_literal, dim[RF_MAX_DIMS];
    int64_t device_strides[RF_MAX_DIMS];
} rank_layout;

static bool is_literal(const riffle_source *given) {
    span own;
    return given->is_constant && given->array.data && given->array.memory == RIFFLE_HOST &&
           !given->has_strides && !given->is_swapped && !given->own_rows && !given->pin &&
           find_span(given, &own) && own.high && own.high <= LARGEST_LITERAL_BYTES;
}

static rank_layout layout_of(const riffle_source *given) {
    const riffle_array *array = &given->array;
    rank_layout layout = {array->dtype, array->ndim, array->memory == RIFFLE_DEVICE,
                          given->is_constant, .is_literal = is_literal(given)};
    size_t size = (size_t)array->ndim * sizeof *layout.dim;
    memcpy(layout.dim, array->shape, size);
    if (is_strided_on_device(given)) memcpy(layout.device_strides, given->strides, size);
    return layout;
}

bool rf_wrapped_is_whole_on_host(const rf_shared_source *source) {
    const riffle_source *given = &source->given;
    return given->array.data && given->array.memory == RIFFLE_HOST && !given->own_rows;
}

rf_hash128 rf_wrapped_hash_layout(const rf_shared_source *source) {
    rank_layout layout = layout_of(&source->given);
    layout.dim[0] = source->shape.dim[0];
    return rf_hash128_of(source->tag, &layout, sizeof layout);
}

/* Collective. Fills in the shape of the whole array, and each rank's rows. */
static rf_status compare_ranks(const rf_ranks *ranks, const riffle_source *given, rank_layout *all,
                               int64_t *rank_rows, rf_array *whole, rf_error *err) {
    const riffle_array *array = &given->array;
    rank_layout mine = layout_of(given);
    rf_ranks_gather(ranks, &mine, all, sizeof mine);
    *whole = (rf_array){(rf_dtype)array->dtype, .ndim = array->ndim};
    memcpy(whole->dim, mine.dim, sizeof mine.dim);
    if (given->own_rows) whole->dim[0] = 0;
    for (int rank = 0; rank < ranks->count; rank++) {
        rank_rows[rank] = all[rank].dim[0];
        if (given->own_rows) {
            all[rank].dim[0] = 0;
            if (__builtin_add_overflow(whole->dim[0], rank_rows[rank], &whole->dim[0]))
                return rf_fail(err, RF_ERR_JOB, "the ranks have more than 2^63 rows in all");
        }
        if (memcmp(&all[rank], &all[0], sizeof mine) != 0)
            return rf_fail(err, RF_ERR_JOB,
                           "ranks 0 and %d wrap arrays of different dtypes, shapes or memories",
                           rank);
    }
    return RF_OK;
}

/* One of the program's callbacks, on its way to the thread that waits. */
typedef struct {
    const riffle_source *given;
    int64_t first_row, rows;
    void *to;
    int code;
} callback;

static void run_read(void *argument) {
    callback *c = argument;
    c->code = c->given->read(c->given->user, c->first_row, c->rows, c->to);
}

static void run_pin(void *argument) {
    callback *c = argument;
    c->code = c->given->pin(c->given->user);
}

static int read_rows(void *given, int64_t first_row, int64_t rows, void *to) {
    callback c = {given, first_row, rows, .to = to};
    if (c.given->reads_on_caller)
        rf_driver_call_back(run_read, &c);
    else
        run_read(&c);
    return c.code;
}

static int pin(void *given) {
    callback c = {.given = given};
    rf_driver_call_back(run_pin, &c);
    return c.code;
}

static void unpin(void *argument) {
    const riffle_source *given = argument;
    rf_driver_call_back(given->unpin, given->user);
}

/* A strided array on a GPU is read from a flat source of all that it spans, by a kernel. */
static rf_status open_rows(const rf_ranks *ranks, rf_shared_source *source,
                           const int64_t *rank_rows, rf_error *err) {
    riffle_source *given = &source->given;
    const riffle_array *array = &given->array;
    rf_source_shape shape = {"an array", source->shape.dtype, .ndim = source->shape.ndim};
    memcpy(shape.dim, source->shape.dim, sizeof shape.dim);
    if (given->read)
        return rf_callback_source_open(&shape, read_rows, given, given->chunk_rows, &source->info,
                                       err);
    rf_rows_in_memory rows = {array->data, array->memory == RIFFLE_DEVICE,
                              given->own_rows ? rank_rows : NULL};
    if (is_strided_on_device(given)) {
        span own;
        find_span(given, &own);
        rows.data = (const char *)rows.data + own.low;
        shape = (rf_source_shape){
            shape.name, shape.dtype, 1, {(own.high - own.low) / element_bytes(array)}};
    } else if (given->has_strides || given->is_swapped) {
        rf_strided_elements elements = {array->data, .is_swapped = given->is_swapped};
        memcpy(elements.strides, given->strides, sizeof elements.strides);
        return rf_strided_source_open(&shape, &elements, &source->info, err);
    }
    return rf_memory_source_open(&shape, rows, ranks->rank, ranks->count, &source->info, err);
}

rf_hash128 rf_wrapped_identity(const rf_ranks *ranks, rf_error *err) {
    rf_hash128 identity = {0};
    if (getrandom(&identity, sizeof identity, 0) < 0)
        rf_fail(err, RF_ERR_IO, "cannot get random bytes: %s", strerror(errno));
    rf_ranks_broadcast(ranks, 0, &identity, sizeof identity);
    return identity;
}

/* All ranks must remember the same results, so a constant needs the same identity on each. They do
 * not wrap a whole array together, so there its elements give that, if they can be read. */
static void identify(const riffle_context *context, const rf_shared_source *source) {
    const riffle_source *given = &source->given;
    if (given->own_rows || riffle_rank_count(context) == 1)
        rf_memory_source_identify(source->info, source->tag);
    else if (rf_wrapped_is_whole_on_host(source) && !given->pin)
        rf_memory_source_identify(source->info, rf_source_hash(source->info));
}

/* Collective for own rows only. */
static rf_status open_source(riffle_context *context, void *argument, rf_error *err) {
    rf_shared_source *source = argument;
    riffle_source *given = &source->given;
    const rf_ranks *ranks = given->own_rows ? &context->runtime.ranks : &rf_ranks_alone;
    rank_layout *all = calloc((size_t)ranks->count, sizeof *all);
    int64_t *rank_rows = calloc((size_t)ranks->count, sizeof *rank_rows);
    if (!all || !rank_rows) rf_fail_memory(err);
    if (rf_agree(ranks, err) != RF_OK || !all || !rank_rows) goto done;
    RF_TRY(compare_ranks(ranks, given, all, rank_rows, &source->shape, err));
    if (ranks->count > 1 || (given->is_constant && riffle_rank_count(context) == 1))
        source->tag = rf_wrapped_identity(ranks, err);
    RF_TRY(open_rows(ranks, source, rank_rows, err));
    if (given->is_constant) identify(context, source);
    rf_array_source *opened = source->info->handle;
    opened->pinning =
        (rf_source_pinning){given->pin ? pin : NULL, given->unpin ? unpin : NULL, given};
    opened->gpu_number = 1 + gpu_of(given);
done:
    free(all);
    free(rank_rows);
    return rf_agree(ranks, err);
}

rf_node *rf_wrapped_node(rf_graph *g, const rf_shared_source *source) {
    const riffle_source *given = &source->given;
    rf_array whole = source->shape;
    if (is_literal(given)) {
        whole.data = given->array.data;
        if (whole.dtype == RF_BOOL) whole.dtype = RF_U8; /* any byte but 0 is true */
        return rf_graph_cast(g, rf_graph_literal(g, &whole), source->shape.dtype);
    }
    rf_node *rows = rf_graph_source(g, source->info);
    rf_shape shape = rf_graph_known_shape(g, whole.ndim, whole.dim);
    if (!is_strided_on_device(given))
        return rf_shape_equal(&rows->shape, &shape) ? rows : rf_graph_regroup(g, rows, &shape);
    span own;
    find_span(given, &own);
    int64_t size = element_bytes(&given->array), steps[RF_MAX_DIMS];
    for (int axis = 0; axis < whole.ndim; axis++) steps[axis] = given->strides[axis] / size;
    return rf_graph_as_strided(g, rows, &shape, -own.low / size, steps);
}

riffle_value *rf_wrapped_new(riffle_context *context, const riffle_source *given, rf_error *err) {
    rf_shared_source *source = calloc(1, sizeof *source);
    rf_expression *expression = source ? rf_expression_new(RF_EXPRESSION_SOURCE, "", 0) : NULL;
    if (expression) {
        atomic_init(&source->references, 1);
        source->given = *given;
        /* An empty array may have no address to tell its GPU by. */
        if (given->array.memory == RIFFLE_DEVICE)
            expression->openings.place = (rf_placement){true, RF_MAX(gpu_of(given), 0)};
        expression->wrapped =
            (rf_wrapped){source, given->release, given->user, given->is_read_only};
    } else {
        free(source);
        if (given->release) given->release(given->user);
    }
    return rf_value_new(context, expression, err);
}

static riffle_value *wrap(riffle_context *context, const riffle_array *array, riffle_source given,
                          rf_error *err) {
    if (!array) rf_fail(err, RF_ERR_JOB, "the array is NULL");
    if (array) given.array = *array;
    if (given.read) given.array.data = NULL;
    if (err->status == RF_OK && check_shape(&given.array, err) == RF_OK) {
        simplify_strides(&given);
        check_layout(&given, err);
    }
    riffle_value *value = rf_wrapped_new(context, &given, err);
    rf_shared_source *source = value ? value->expression->wrapped.source : NULL;
    rf_intent intent = {.action = "wrap their own rows"};
    return rf_value_hand_over(
        value, given.own_rows ? rf_run_together(context, err, &intent, open_source, source)
                              : rf_run_locally(context, err, open_source, source));
}

riffle_value *riffle_wrap_source(riffle_context *context, const riffle_source *source) {
    return wrap(context, source ? &source->array : NULL, source ? *source : (riffle_source){0},
                &(rf_error){0});
}

riffle_value *riffle_wrap(riffle_context *context, const riffle_array *array,
                          void (*release)(void *user), void *user) {
    return wrap(context, array, (riffle_source){.release = release, .user = user}, &(rf_error){0});
}

riffle_value *riffle_wrap_own_rows(riffle_context *context, const riffle_array *rows,
                                   void (*release)(void *user), void *user) {
    return wrap(context, rows, (riffle_source){.own_rows = true, .release = release, .user = user},
                &(rf_error){0});
}

riffle_value *riffle_wrap_reader(riffle_context *context, const riffle_array *layout,
                                 int (*read)(void *user, int64_t first_row, int64_t rows, void *to),
                                 void (*release)(void *user), void *user) {
    rf_error err = {0};
    if (!read) rf_fail(&err, RF_ERR_JOB, "the function that reads the rows is NULL");
    return wrap(context, layout, (riffle_source){.read = read, .release = release, .user = user},
                &err);
}
