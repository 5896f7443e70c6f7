/* Parses any bytes as a netCDF-3 file, and as the start of a longer one. The variables of what is
 * accepted must lie within the file. */
#include "io/netcdf3/header.h"
#include "target.h"

typedef struct {
    rf_arena arena;
    rf_blob input;
    int64_t file_bytes;
} trial;

static void parse(void *context) {
    trial *t = context;
    rf_netcdf3_header header;
    if (!rf_netcdf3_parse(&t->arena, "in", t->input, t->file_bytes, &header)) {
        assert((int64_t)t->input.size < t->file_bytes); /* or the reader would ask for ever */
        return;
    }
    for (int i = 0; i < header.variables.count; i++) {
        const rf_netcdf3_variable *v = &header.variables.at[i];
        int64_t bytes = rf_dtype_size(v->dtype);
        int64_t rows = v->has_records ? header.dimensions.at[v->axes.at[0]].length : 1;
        for (int axis = v->has_records; axis < v->axes.count; axis++)
            bytes *= header.dimensions.at[v->axes.at[axis]].length;
        assert(!rows || v->address + (rows - 1) * header.record_bytes + bytes <= t->file_bytes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int64_t beyond = 0; beyond <= 1 << 20; beyond += 1 << 20) {
        trial t = {.input = {data, size}, .file_bytes = (int64_t)size + beyond};
        rf_error err = {0};
        rf_arena_guard(&t.arena, parse, &t, &err);
        assert(err.status == RF_OK || err.status == RF_ERR_IO);
        rf_arena_free(&t.arena);
    }
    return 0;
}
