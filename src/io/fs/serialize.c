#include "io/fs/serialize.h"

enum { LEAST_CAPACITY = 256 };

void rf_put_bytes(rf_packet *packet, const void *bytes, size_t size) {
    if (size == 0) return;
    if (size > packet->capacity - packet->size) {
        size_t capacity = RF_MAX(2 * packet->capacity + size, LEAST_CAPACITY);
        char *larger = rf_arena_alloc(packet->arena, capacity, 1);
        packet->capacity = capacity;
        packet->bytes = packet->size ? memcpy(larger, packet->bytes, packet->size) : larger;
    }
    memcpy(packet->bytes + packet->size, bytes, size);
    packet->size += size;
}

void rf_put_number(rf_packet *packet, int64_t number) {
    rf_put_bytes(packet, &number, sizeof number);
}

void rf_put_blob(rf_packet *packet, rf_blob blob) {
    rf_put_number(packet, (int64_t)blob.size);
    rf_put_bytes(packet, blob.bytes, blob.size);
}

void rf_put_text(rf_packet *packet, const char *text) {
    rf_put_bytes(packet, text, strlen(text) + 1);
}

void rf_put_texts(rf_packet *packet, const rf_paths *texts) {
    rf_put_number(packet, texts->count);
    for (int i = 0; i < texts->count; i++) rf_put_text(packet, texts->at[i]);
}

void rf_put_value(rf_packet *packet, const rf_value *value) {
    const rf_array *array = &value->array;
    rf_put_number(packet, value->kind);
    if (value->kind == RF_VALUE_TEXT) rf_put_text(packet, value->text);
    if (value->kind == RF_VALUE_LIST) {
        rf_put_number(packet, value->is_dict ? ~value->count : value->count);
        for (int i = 0; i < value->count; i++) rf_put_value(packet, &value->items[i]);
    }
    if (value->kind == RF_VALUE_ARRAY) {
        int64_t bytes = rf_array_size(array) * rf_dtype_size(array->dtype);
        rf_put_number(packet, array->dtype);
        rf_put_number(packet, array->ndim);
        for (int axis = 0; axis < array->ndim; axis++) rf_put_number(packet, array->dim[axis]);
        rf_put_blob(packet, (rf_blob){array->data, (size_t)bytes});
    }
}

/* Each eight words have a byte of bits, and then those that are not zero. */
void rf_put_sparse(rf_packet *packet, const void *words, size_t size) {
    for (size_t first = 0; first < size; first += 64) {
        char group[65] = {0}, *end = group + 1;
        for (size_t at = first; at < RF_MIN(first + 64, size); at += 8) {
            uint64_t word;
            memcpy(&word, (const char *)words + at, 8);
            if (!word) continue;
            *(uint8_t *)group |= (uint8_t)(1U << at / 8 % 8);
            end = mempcpy(end, &word, 8);
        }
        rf_put_bytes(packet, group, (size_t)(end - group));
    }
}

void rf_take_sparse(const char **at, void *words, size_t size) {
    memset(words, 0, size);
    for (size_t first = 0; first < size; first += 64)
        for (unsigned bits = (uint8_t) * (*at)++; bits; bits &= bits - 1, *at += 8)
            memcpy((char *)words + first + 8 * (size_t)__builtin_ctz(bits), *at, 8);
}

rf_blob rf_packet_blob(const rf_packet *packet) { return (rf_blob){packet->bytes, packet->size}; }

int64_t rf_take_number(const char **at) {
    int64_t number;
    memcpy(&number, *at, sizeof number);
    *at += sizeof number;
    return number;
}

rf_blob rf_take_blob(const char **at) {
    size_t size = (size_t)rf_take_number(at);
    *at += size;
    return (rf_blob){*at - size, size};
}

const char *rf_take_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

rf_paths rf_take_texts(rf_arena *arena, const char **at) {
    int count = (int)rf_take_number(at);
    rf_paths texts = {RF_NEW(arena, const char *, count), count, count};
    for (int i = 0; i < count; i++) texts.at[i] = rf_take_text(at);
    return texts;
}

rf_value rf_take_value(rf_arena *arena, const char **at) {
    rf_value value = {.kind = (rf_value_kind)rf_take_number(at)};
    if (value.kind == RF_VALUE_TEXT) value.text = rf_take_text(at);
    if (value.kind == RF_VALUE_LIST) {
        int count = (int)rf_take_number(at);
        value.is_dict = count < 0;
        value.count = value.is_dict ? ~count : count;
        rf_value *items = RF_NEW(arena, rf_value, value.count);
        for (int i = 0; i < value.count; i++) items[i] = rf_take_value(arena, at);
        value.items = items;
    }
    if (value.kind == RF_VALUE_ARRAY) {
        rf_array *array = &value.array;
        array->dtype = (rf_dtype)rf_take_number(at);
        array->ndim = (int)rf_take_number(at);
        for (int axis = 0; axis < array->ndim; axis++) array->dim[axis] = rf_take_number(at);
        rf_blob elements = rf_take_blob(at);
        array->data = rf_arena_copy(arena, elements.bytes, elements.size); /* to align them */
    }
    return value;
}

bool rf_blobs_equal(rf_blob a, rf_blob b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}
