/* Strings, records and times go to and from memory as their leaves. Also an output's path. */
#include "client.h"

#define NAMED(name, value) riffle_keyword(rf, name, value)

static char tags[4][3] = {"ab", "", {'x', 'y', 'z'}, "q"};
static int64_t ids[4] = {7, 1, 9, 4};
static float places[4][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}};

static riffle_value *wrap_rows(void *data, riffle_dtype dtype, int64_t width) {
    return riffle_wrap(rf, &(riffle_array){data, dtype, 2, {4, width}, RIFFLE_HOST}, NULL, NULL);
}

static riffle_value *events(void) {
    riffle_value *inner =
        CALL("records_of", INT(1), NAMED("at", wrap_rows(places, RIFFLE_FLOAT32, 2)));
    return CALL("records_of", INT(1), NAMED("id", wrap_integers(ids, 4)), NAMED("inner", inner),
                NAMED("tag", CALL("strings_of", wrap_rows(tags, RIFFLE_UINT8, 3))));
}

static void check_type(riffle_value *records, int64_t rows) {
    riffle_type *type = riffle_type_of(rf, records);
    CHECK_THAT(type, "%s", riffle_error());
    if (!type) return;
    CHECK(type->elements == RIFFLE_RECORDS && type->ndim == 1 && type->shape[0] == rows);
    CHECK(type->field_count == 3 && !strcmp(type->fields[2].name, "tag"));
    CHECK(type->fields[0].dtype == RIFFLE_INT64 && !type->fields[0].ndim);
    const riffle_type *at = type->fields[1].fields, *tag = &type->fields[2];
    CHECK(!strcmp(at->name, "at") && at->ndim == 1 && at->shape[0] == 2);
    CHECK(tag->elements == RIFFLE_STRINGS && tag->length == 3 && !tag->is_text);
    free(type);
}

static void records_go_through_a_file(void) {
    riffle_value *out = riffle_create(rf, "events.h5");
    OK(riffle_assign(rf, out, TEXT("events"), events()));
    OK(riffle_compute(rf, 1, &(riffle_target){.value = out}));
    riffle_value *all = AT(riffle_open(rf, "events.h5"), TEXT("events"));
    riffle_value *large = AT(all, OP(AT(all, TEXT("id")), ">", INT(5)));
    check_type(all, 4);
    check_type(large, -1);

    riffle_target leaves[] = {{.value = CALL("leaf", large, INT(1))},
                              {.value = CALL("leaf", large, INT(2))}};
    OK(riffle_compute(rf, 2, leaves));
    CHECK(!memcmp(leaves[0].array.data, (float[]){0, 1, 4, 5}, 4 * sizeof(float)));
    CHECK(leaves[1].array.shape[1] == 3 && !memcmp(leaves[1].array.data, "ab\0xyz", 6));
    for (int i = 0; i < 2; i++) free(leaves[i].array.data);

    riffle_stream *stream = riffle_stream_open(
        rf, RIFFLE_HOST, RIFFLE_ARGS(CALL("leaf", all, INT(0)), CALL("leaf", all, INT(2))));
    riffle_batch batch;
    while (riffle_stream_next(stream, &batch) == RIFFLE_OK && batch.arrays)
        CHECK(!batch.rows ||
              !memcmp(batch.arrays[1].data, tags[batch.first_row], 3 * (size_t)batch.rows));
    riffle_stream_close(stream);
    riffle_array known;
    OK(riffle_known_array(rf, leaves[0].value, &known));
    CHECK(!known.data);
    riffle_value *attributes = riffle_attribute(rf, riffle_open(rf, "events.h5"), "attrs");
    OK(riffle_known_array(rf, AT(attributes, TEXT("riffle_format")), &known));
    CHECK(known.data && !known.ndim && *(char *)known.data == 1);
    free(known.data);
    REFUSED(!CALL("leaf", all, INT(3)), "no leaf 3");
}

static void times_keep_their_calendar(void) {
    int64_t seconds[] = {59 * 86400};
    riffle_value *times = CALL("times_of", wrap_integers(seconds, 1), TEXT("360_day"));
    riffle_type *type = riffle_type_of(rf, times);
    CHECK(type && type->elements == RIFFLE_TIMES && !strcmp(type->calendar, "360_day"));
    free(type);
    CHECK(int_of(AT(riffle_attribute(rf, times, "day"), INT(0))) == 30);
    REFUSED(!CALL("times_of", wrap_integers(seconds, 1), TEXT("lunar")), "not supported");
    REFUSED(!CALL("strings_of", wrap_integers(seconds, 1)), "takes uint8");
    REFUSED(!CALL("records_of", INT(2), NAMED("a", wrap_integers(ids, 4))), "first 2 axes");
    REFUSED(!riffle_type_of(rf, riffle_none(rf)), "None");
}

static void a_type_follows_its_file(void) {
    riffle_value *all = AT(riffle_open(rf, "events.h5"), TEXT("events"));
    OK(riffle_set_option(rf, "overwrite", NULL));
    FAILS(riffle_check_output(rf, riffle_create(rf, "events.h5")), RIFFLE_ERROR_IO, "exists");
    REFUSED(riffle_check_output(rf, all), "expected an output");
    riffle_value *out =
        CALL("create", TEXT("events.h5"), NAMED("overwrite", riffle_bool(rf, true)));
    OK(riffle_check_output(rf, out));
    OK(riffle_assign(rf, out, TEXT("events"), wrap_integers(ids, 2)));
    OK(riffle_compute(rf, 1, &(riffle_target){.value = out}));
    riffle_type *type = riffle_type_of(rf, all);
    CHECK(type && type->elements == RIFFLE_NUMBERS && type->shape[0] == 2);
    free(type);
}

int main(int argc, char **argv) {
    (void)argc;
    start(argv);
    records_go_through_a_file();
    times_keep_their_calendar();
    a_type_follows_its_file();
    return finish();
}
