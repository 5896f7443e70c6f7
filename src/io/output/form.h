/* src/io/output/form.h: the shape, element and chunks of an output dataset, and its shards'
 * rows. They follow from the job and the dataset's length alone, so every rank finds the same.
 * Local. */
#ifndef RF_IO_OUTPUT_FORM_H
#define RF_IO_OUTPUT_FORM_H
#include "io/codec/codec.h"
#include "io/output/element.h"

typedef struct rf_output_form {
    const char *name;
    rf_element element;
    int ndim, shards;
    int64_t dim[RF_MAX_DIMS]; /* of all shards together */
    rf_origin origin;
    bool is_moved; /* its owner takes its rows from the inputs, and not from a pass */
    /* The rest is for rf_form_complete to fill in. */
    int64_t row_elements, row_bytes; /* packed */
    bool chunked;
    int64_t chunk[RF_MAX_DIMS], chunk_bytes;
    int64_t chunks_across; /* that one row lies in */
    rf_filters filters;
    int64_t most[RF_MAX_DIMS];       /* that an axis can grow to; RF_UNLIMITED; or 0 if it cannot */
    const char *fill;                /* a packed element, or NULL for zeros */
    char own_fill[sizeof(uint64_t)]; /* where that is, if the job has set it */
    bool is_like_origin, is_exact, leaves_gaps; /* see rf_storage */
    bool extends;                               /* likewise; `dim` has only the rows that follow */
    int64_t kept_rows;
    bool is_scalar;          /* see rf_storage */
    const void *format_part; /* only the format knows what it means */
    /* Set if this is only how the elements of that dataset come: in rows of their own, of which
     * `unit` are never parted between shards. */
    const struct rf_output_form *dataset;
    int64_t unit;
    bool by_strips; /* the chunks come with axis 0 innermost, and there is one shard */
} rf_output_form;

/* A `tile` that is not all zero gives the chunks as they must be. */
rf_status rf_form_complete(rf_output_form *form, const rf_storage *storage, const int64_t *tile,
                           rf_error *err);

/* The dataset as rows of `row_elements`, which follow each other in C order, or if it is chunked,
 * from one whole chunk to the next. */
rf_output_form rf_form_as_stream(const rf_output_form *dataset, int64_t row_elements,
                                 bool by_strips);

/* Whether any rank can write any rows at their place in the file. If not, the owner writes them. */
static inline bool rf_form_is_flat(const rf_output_form *form) {
    return !form->chunked && !form->element.converted;
}

/* How many chunks the dataset has, if it is large, their size is known, and all will be written
 * once; otherwise 0. Their space can then be reserved, as that of a flat dataset is. */
int64_t rf_form_reserved_chunks(const rf_output_form *form);

/* The first row of a shard; of the shard after the last, the length. */
int64_t rf_form_shard_start(const rf_output_form *form, int shard);
int rf_form_shard_of(const rf_output_form *form, int64_t row);

/* Of chunk `index` of those across a shard's `row`: its number in C order, and where it starts, in
 * the shard's dataset. */
int64_t rf_form_chunk_number(const rf_output_form *form, int64_t row, int64_t index);
void rf_form_chunk_corner(const rf_output_form *form, int64_t row, int64_t index, int64_t *start);
/* Copies that chunk out of `count` packed rows, and pads it with zeros. */
void rf_form_cut_chunk(const rf_output_form *form, const char *rows, int64_t count, int64_t index,
                       char *chunk);
/* Gives the fill value, or zeros, to the part of that chunk beyond the dataset, which growing would
 * uncover. Returns whether the chunk is to be written. */
bool rf_form_pad_chunk(const rf_output_form *form, int shard, int64_t row, int64_t index,
                       char *chunk);

/* For a format whose strings of varying length end at a zero: fails if this one would be cut. */
rf_status rf_form_check_string(const rf_output_form *form, const char *bytes, int64_t length,
                               rf_error *err);
#endif
