#include "runner/catalog.h"

#include "io/input.h"

#include <stdlib.h>

typedef struct rf_catalog_entry {
    struct rf_catalog_entry *next;
    rf_input *input;
    char path[];
} entry;

static rf_status open_input(void *context, const char *path, void **file, rf_error *err) {
    rf_catalog *catalog = context;
    entry *found = catalog->inputs;
    while (found && strcmp(found->path, path) != 0) found = found->next;
    if (!found) {
        size_t size = strlen(path) + 1;
        found = malloc(sizeof *found + size);
        if (!found) return rf_fail_memory(err);
        if (rf_input_open(path, &found->input, err) != RF_OK) {
            free(found);
            return err->status;
        }
        memcpy(found->path, path, size);
        found->next = catalog->inputs;
        catalog->inputs = found;
    }
    *file = found->input;
    return RF_OK;
}

static rf_status find(void *context, void *file, const char *name, bool *is_group, rf_error *err) {
    (void)context;
    return rf_input_find(file, name, is_group, err);
}

static rf_status dataset(void *context, void *file, const char *name, const rf_dataset_info **out,
                         rf_error *err) {
    (void)context;
    return rf_input_dataset(file, name, out, err);
}

static rf_status scalar(void *context, const rf_dataset_info *info, rf_scalar *out, rf_error *err) {
    (void)context;
    *out = (rf_scalar){.dtype = info->dtype};
    return rf_dataset_read(info->handle, 0, 1, 1, &out->bits, err);
}

static rf_status attribute(void *context, void *file, const char *object, const char *name,
                           rf_value *out, rf_error *err) {
    (void)context;
    return rf_input_attribute(file, object, name, out, err);
}

rf_job_host rf_catalog_host(rf_catalog *catalog) {
    return (rf_job_host){.context = catalog,
                         .open = open_input,
                         .find = find,
                         .dataset = dataset,
                         .scalar = scalar,
                         .attribute = attribute};
}

bool rf_catalog_uses(const rf_catalog *catalog, const char *path) {
    for (const entry *item = catalog->inputs; item; item = item->next)
        if (rf_input_uses(item->input, path)) return true;
    return false;
}

void rf_catalog_close(rf_catalog *catalog) {
    while (catalog->inputs) {
        entry *item = catalog->inputs;
        catalog->inputs = item->next;
        rf_input_close(item->input);
        free(item);
    }
}
