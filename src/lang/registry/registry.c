#include "lang/registry/registry.h"

#include "lang/numpy/derived/indexers.h"
#include "lang/numpy/text/overloads.h"
#include "lang/numpy/times/overloads.h"
#include "lang/registry/advice.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define RF_AREA(area) extern const rf_function rf_##area##_functions[];
#include "lang/registry/tables.h"
#undef RF_AREA

static const rf_function *const function_tables[] = {
#define RF_AREA(area) rf_##area##_functions,
#include "lang/registry/tables.h"
#undef RF_AREA
};

typedef struct {
    const char *name;
    unsigned spellings;
    rf_object value;
} constant;

static const constant constants[] = {
    {"pi", RF_FUNCTION | RF_IN_MATH, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = M_PI}}},
    {"inf",
     RF_FUNCTION | RF_IN_MATH,
     {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = INFINITY}}},
    {"nan", RF_FUNCTION | RF_IN_MATH, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = NAN}}},
    {"e", RF_IN_NUMPY | RF_IN_MATH, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = M_E}}},
    {"tau", RF_IN_MATH, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = 2 * M_PI}}},
    {"newaxis", RF_FUNCTION, {.kind = RF_OBJECT_NONE}},
    {"np", RF_BARE, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY}},
    {"numpy", RF_BARE, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY}},
    {"random", RF_IN_NUMPY, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_RANDOM}},
    {"linalg", RF_FUNCTION, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_LINALG}},
    {"strings", RF_FUNCTION, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_STRINGS}},
    {"char", RF_IN_NUMPY, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_STRINGS}},
    {"lib", RF_IN_NUMPY, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_LIB}},
    {"stride_tricks", RF_IN_NUMPY_LIB, {RF_OBJECT_MODULE, .module = RF_IN_STRIDE_TRICKS}},
    {"h5py", RF_BARE, {RF_OBJECT_MODULE, .module = RF_IN_H5PY}},
    {"math", RF_BARE, {RF_OBJECT_MODULE, .module = RF_IN_MATH}},
    {"bool_", RF_FUNCTION, {RF_OBJECT_DTYPE, .dtype = RF_BOOL}},
    {"intp", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_I64}},
    {"double", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_F64}},
    {"int_", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_I64}},
    {"uintp", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_U64}},
    {"uint", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_U64}},
    {"longlong", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_I64}},
    {"ulonglong", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_U64}},
    {"intc", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_I32}},
    {"uintc", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_U32}},
    {"short", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_I16}},
    {"ushort", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_U16}},
    {"byte", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_I8}},
    {"ubyte", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_U8}},
    {"single", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_F32}},
    {"half", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_F16}},
    {"r_", RF_FUNCTION, {RF_OBJECT_INSTANCE, .protocol = &rf_indexer_protocol, .axis = RF_R_}},
    {"c_", RF_FUNCTION, {RF_OBJECT_INSTANCE, .protocol = &rf_indexer_protocol, .axis = RF_C_}},
    {"mgrid",
     RF_FUNCTION,
     {RF_OBJECT_INSTANCE, .protocol = &rf_indexer_protocol, .axis = RF_MGRID}},
    {"ogrid",
     RF_FUNCTION,
     {RF_OBJECT_INSTANCE, .protocol = &rf_indexer_protocol, .axis = RF_OGRID}},
    {"s_", RF_FUNCTION, {RF_OBJECT_INSTANCE, .protocol = &rf_indexer_protocol, .axis = RF_S_}},
#define RF_X(enumerator, suffix, storage, name)                                                    \
    {name,                                                                                         \
     enumerator == RF_BOOL ? RF_IN_NUMPY : RF_FUNCTION,                                            \
     {RF_OBJECT_DTYPE, .dtype = enumerator}},
    RF_DTYPES(RF_X)
#undef RF_X
};

/* A hash table over all the above, with linear probing. It is filled once and then only read. A
 * name may have several entries, for different spellings. */
enum { SLOT_COUNT = 4096 };
typedef struct {
    const char *name;
    unsigned spellings;
    const rf_function *function; /* or else */
    const rf_object *value;
} entry;
static entry slots[SLOT_COUNT];

static size_t first_slot(const char *name) { return rf_hash(name, strlen(name)) % SLOT_COUNT; }

static void add_entry(entry item) {
    size_t slot = first_slot(item.name);
    for (int probes = 0; slots[slot].name; probes++) {
        assert(probes < SLOT_COUNT / 32);
        slot = (slot + 1) % SLOT_COUNT;
    }
    slots[slot] = item;
}

static void fill_slots(void) {
    for (size_t i = 0; i < COUNT(function_tables); i++)
        for (const rf_function *row = function_tables[i]; row->name; row++)
            add_entry((entry){row->name, row->spellings, .function = row});
    for (const constant *row = constants; row < constants + COUNT(constants); row++)
        add_entry((entry){row->name, row->spellings, .value = &row->value});
}

static rf_object *overload(rf_context *cx, const rf_function *function, const rf_call *call) {
    rf_object *result = rf_call_on_times(cx, function, call);
    return result ? result : rf_call_on_strings(cx, function, call);
}

rf_context rf_context_of(rf_graph *graph, const rf_job_host *host) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_slots);
    return (rf_context){.arena = graph->arena,
                        .g = graph,
                        .host = host,
                        .overload = overload,
                        .lookup_builtin = rf_lookup_builtin};
}

rf_object *rf_find_builtin(rf_context *cx, rf_spelling spelling, const char *name) {
    for (size_t slot = first_slot(name); slots[slot].name; slot = (slot + 1) % SLOT_COUNT) {
        const entry *item = &slots[slot];
        if (!(item->spellings & spelling) || strcmp(item->name, name) != 0) continue;
        if (item->function) return rf_new_function(cx, item->function, NULL);
        return rf_arena_copy(cx->arena, item->value, sizeof(rf_object));
    }
    return NULL;
}

void rf_offer_builtins(rf_spelling spelling, rf_nearest *nearest) {
    for (size_t i = 0; i < COUNT(function_tables); i++)
        for (const rf_function *row = function_tables[i]; row->name; row++)
            if (row->spellings & spelling) rf_nearest_offer(nearest, row->name);
    for (size_t i = 0; i < COUNT(constants); i++)
        if (constants[i].spellings & spelling) rf_nearest_offer(nearest, constants[i].name);
}

static rf_object *lookup_undotted(rf_context *cx, const char *name) {
    rf_object *bare = rf_find_builtin(cx, RF_BARE | RF_FOR_PROGRAMS, name);
    rf_object *numpys = rf_find_builtin(cx, RF_IN_NUMPY, name);
    if (numpys && (!bare || numpys->kind == RF_OBJECT_FUNCTION)) return numpys;
    if (bare) return bare;
    rf_refuse_if_absent(cx, NULL, name);
    rf_nearest nearest = {.wanted = name};
    rf_offer_builtins(RF_FUNCTION, &nearest);
    RF_REFUSE_AS(cx, ATTRIBUTE, "the name '%s' is not defined%s", name,
                 rf_suggestion(cx, rf_mistyped_builtin(&nearest)));
}

rf_object *rf_lookup_builtin(rf_context *cx, const char *path) {
    rf_object *found = NULL;
    for (;; path++) {
        size_t length = strcspn(path, ".");
        const char *name = path[length] ? rf_arena_copy(cx->arena, path, length) : path;
        found = found ? rf_lookup_attribute(cx, found, name) : lookup_undotted(cx, name);
        path += length;
        if (!*path) return found;
    }
}
