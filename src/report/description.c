#include "report/description.h"

#include "base/format.h"

#include <inttypes.h>
#include <math.h>

enum { WIDEST_NAME = 40, BAR_CELLS = 40 };

/* Names come from the file, so their control characters must not reach a terminal.
 * Returns the columns that it took. */
static int print_safely(const char *text, FILE *out) {
    int columns = 0;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == 0x7F) {
            columns += fprintf(out, "\\x%02x", *c);
        } else {
            fputc(*c, out);
            columns += (*c & 0xC0) != 0x80;
        }
    }
    return columns;
}

static void print_detail(const char *before, const char *const *words, int count, FILE *out) {
    for (int i = 0; i < count; i++) {
        fputs(i ? ", " : before, out);
        print_safely(words[i], out);
    }
    if (count) fputc('\n', out);
}

static void print_outline(const rf_outline *outline, FILE *out) {
    int width = 0;
    for (int i = 0; i < outline->count; i++)
        width = RF_MAX(width, (int)strnlen(outline->at[i].name, WIDEST_NAME));
    for (int i = 0; i < outline->count; i++) {
        const rf_outline_item *item = &outline->at[i];
        int taken = print_safely(item->name, out);
        fprintf(out, "%*s", RF_MAX(width - taken, 0), "");
        print_detail("  ", &item->summary, 1, out);
        for (int k = 0; k < item->fields.count; k++)
            print_detail("    field ", &item->fields.at[k], 1, out);
        print_detail("    attrs: ", item->attributes.at, item->attributes.count, out);
        print_detail("    error: ", &item->trouble, item->trouble != NULL, out);
    }
}

/* Integers of any dtype, as bits in which sums and differences wrap to the right value. */
static uint64_t integer_bits(rf_scalar x) {
    int spare = 64 - 8 * rf_dtype_size(x.dtype);
    return rf_dtype_is_signed(x.dtype) ? (uint64_t)((int64_t)(x.bits << spare) >> spare) : x.bits;
}

static const char *integer_text(rf_arena *arena, uint64_t bits, rf_dtype like) {
    rf_dtype wide = rf_dtype_is_signed(like) ? RF_I64 : RF_U64;
    return rf_format_scalar(arena,
                            (rf_scalar){.dtype = like == RF_BOOL ? like : wide, .bits = bits});
}

/* NULL for a bin past the greatest value. */
static const char *bin_label(rf_arena *arena, const rf_column_statistics *c, int bin) {
    if (c->edges) {
        double low = c->edges[0], high = c->edges[RF_DESCRIBE_BINS];
        double shared_digits = log10(fmax(fabs(low), fabs(high)) / (high - low));
        int digits = 4 + (int)fmin(fmax(shared_digits, 0), 13);
        return rf_arena_printf(arena, "%.*g .. %.*g", digits, c->edges[bin], digits,
                               c->edges[bin + 1]);
    }
    uint64_t least = integer_bits(c->min), span = integer_bits(c->max) - least;
    uint64_t first = c->bin_width * (uint64_t)bin, last = RF_MIN(first + c->bin_width - 1, span);
    if (first > span) return NULL;
    const char *label = integer_text(arena, least + first, c->dtype);
    if (last == first) return label;
    return rf_arena_printf(arena, "%s .. %s", label, integer_text(arena, least + last, c->dtype));
}

static void print_histogram(rf_arena *arena, const rf_column_statistics *c, FILE *out) {
    const char *labels[RF_DESCRIBE_BINS];
    int count = 0, width = 0;
    int64_t tallest = 1;
    for (; count < RF_DESCRIBE_BINS && (labels[count] = bin_label(arena, c, count)); count++) {
        width = RF_MAX(width, (int)strlen(labels[count]));
        tallest = RF_MAX(tallest, c->bins[count]);
    }
    int digits = snprintf(NULL, 0, "%" PRId64, tallest);
    for (int bin = 0; bin < count; bin++) {
        fprintf(out, "  %*s  %*" PRId64 " |", width, labels[bin], digits, c->bins[bin]);
        int cells = (int)ceil((double)c->bins[bin] / (double)tallest * BAR_CELLS);
        while (cells--) fputc('#', out);
        fputc('\n', out);
    }
}

static void print_column(rf_arena *arena, const rf_column_statistics *c, FILE *out) {
    print_safely(c->label, out);
    if (c->obstacle) {
        print_detail(" ", &c->obstacle, 1, out);
        return;
    }
    fputs("  (", out);
    for (int axis = 0; axis < c->ndim; axis++)
        fprintf(out, "%s%" PRId64, axis ? ", " : "", c->dim[axis]);
    fprintf(out, "%s) %s\n  count %" PRId64, c->ndim == 1 ? "," : "", rf_dtype_name(c->dtype),
            c->count);
    if (c->nulls) fprintf(out, "  nulls %" PRId64, c->nulls);
    if (rf_dtype_is_float(c->dtype)) fprintf(out, "  NaNs %" PRId64, c->nans);
    if (c->infinities) fprintf(out, "  infinities %" PRId64, c->infinities);
    fputc('\n', out);
    if (c->count == c->nulls + c->nans + c->infinities) return;
    fprintf(out, "  min %s  max %s  mean %.9g  std %.9g\n", rf_format_scalar(arena, c->min),
            rf_format_scalar(arena, c->max), c->mean.f64, c->std.f64);
    if (c->edges ? c->edges[0] < c->edges[RF_DESCRIBE_BINS] : c->min.bits != c->max.bits)
        print_histogram(arena, c, out);
}

void rf_description_print(rf_arena *arena, const rf_description *description, FILE *out) {
    if (description->file_count > 1 && description->outline.count) {
        print_safely(description->first_file, out);
        fprintf(out, ", the first of %d files:\n", description->file_count);
    }
    print_outline(&description->outline, out);
    for (int i = 0; i < description->columns.count; i++) {
        if (i) fputc('\n', out);
        print_column(arena, &description->columns.at[i], out);
    }
}
