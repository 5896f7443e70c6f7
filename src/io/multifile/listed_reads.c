/* Reads spans that are listed in any order, taking those of one file together. */
#include "io/multifile/dataset_parts.h"

#include <stdlib.h>

typedef struct {
    const rf_multifile *dataset;
    int64_t span_rows;
    const rf_read_target *targets;
    int target_count;
    rf_leaf_target *places; /* these two are by target */
    int64_t *span_bytes;
} listed_read;

/* A span that goes on into the next part. */
static rf_status read_across_parts(const listed_read *l, rf_listed_span span, rf_error *err) {
    for (int i = 0; i < l->target_count && err->status == RF_OK; i++) {
        rf_read_target target = {l->targets[i].leaf,
                                 (char *)l->targets[i].rows + span.place * l->span_bytes[i]};
        l->dataset->source.ops->read((rf_array_source *)l->dataset, span.row, 1, l->span_rows,
                                     &target, 1, err);
    }
    return err->status;
}

/* Reads those of the spans that lie in the first one's part, and returns how many they are. */
static int64_t read_spans_of_part(const listed_read *l, rf_listed_span *spans, int64_t count,
                                  rf_error *err) {
    const part *p = part_at(l->dataset, spans->row);
    int64_t within = 0;
    for (; within < count && spans[within].row + l->span_rows <= p->start + p->rows; within++)
        spans[within].row += p->first - p->start;
    if (!within) {
        read_across_parts(l, *spans, err);
        return 1;
    }
    rf_pooled_reader *pooled = &p->source->pooled;
    if (rf_pooled_borrow(pooled, p->stretch, p->descriptors, err) != RF_OK) return within;
    rf_reader_read_listed(pooled->reader, spans, within, l->span_rows, l->places, l->span_bytes,
                          l->target_count, err);
    rf_pooled_give_back(pooled);
    return within;
}

static int compare_spans(const void *a, const void *b) {
    int64_t x = ((const rf_listed_span *)a)->row, y = ((const rf_listed_span *)b)->row;
    return (x > y) - (x < y);
}

/* The next rows are as likely to be in any file, so those that keep no chunks all stay open. */
rf_status rf_multifile_read_listed(rf_array_source *self, const int64_t *rows, int64_t count,
                                   int64_t span_rows, const rf_read_target *targets,
                                   int target_count, rf_error *err) {
    rf_multifile *dataset = (rf_multifile *)self;
    if (dataset->route != RF_READ_SERIAL) dataset->group.keeps_idle = true;
    listed_read l = {dataset,
                     span_rows,
                     targets,
                     target_count,
                     malloc((size_t)target_count * sizeof *l.places),
                     malloc((size_t)target_count * sizeof *l.span_bytes)};
    rf_listed_span *spans = malloc((size_t)count * sizeof *spans);
    if (!l.places || !l.span_bytes || !spans) {
        rf_fail_memory(err);
        goto done;
    }
    for (int i = 0; i < target_count; i++) {
        const leaf_array *array = &dataset->arrays[targets[i].leaf];
        l.places[i] =
            (rf_leaf_target){targets[i].leaf, targets[i].rows, .string_bytes = array->string_bytes};
        l.span_bytes[i] = span_rows * array->row_bytes;
    }
    for (int64_t i = 0; i < count; i++) spans[i] = (rf_listed_span){rows[i], i};
    if (dataset->part_count > 1) qsort(spans, (size_t)count, sizeof *spans, compare_spans);
    for (int64_t first = 0; first < count && err->status == RF_OK;)
        first += read_spans_of_part(&l, spans + first, count - first, err);
done:
    free(l.places);
    free(l.span_bytes);
    free(spans);
    return err->status;
}
