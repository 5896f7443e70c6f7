/* Reads strings and sequences out of a file's global heap, on any thread.
 *
 * A dataset holds a reference for each: its length, the address of a collection, and its number
 * there. A collection is a header and then objects, each with a header of its own and padded to 8
 * bytes. Object 0 is the free space at the end. All numbers are little-endian. */
#include "io/hdf5/descriptor.h"

enum {
    REFERENCE_BYTES = 16,
    HEADER_BYTES = 16, /* of a collection, and of an object; each ends with its size */
    LEAST_COLLECTION_BYTES = 4096,
    HELD_BYTES = 128 << 10, /* only a collection with a large object has more */
    MOST_OBJECTS = 1 << 16,
    MOST_COLLECTIONS = 16, /* libhdf5 fills the gaps of this many at once */
};

typedef struct {
    uint32_t places[MOST_OBJECTS]; /* by number: where its header is, in units of 8 bytes; or 0 */
    char bytes[HELD_BYTES];
} contents;

typedef struct {
    uint64_t address;
    int64_t start, held; /* in the file; and how many bytes of it `contents` has */
    uint32_t count;      /* of its places */
} collection;

typedef struct {
    int last, oldest;
    collection at[MOST_COLLECTIONS];
    contents of[MOST_COLLECTIONS];
} heap_cache;

static bool is_reference(const rf_field_layout *leaf) {
    return leaf->kind == RF_PART_VARIABLE_STRING || leaf->kind == RF_PART_SEQUENCE;
}

static bool is_as_stored(const rf_field_layout *leaf) {
    if (is_reference(leaf) && leaf->array_count) return false;
    if (leaf->kind == RF_PART_NUMBER || leaf->kind == RF_PART_SEQUENCE) return leaf->encoding.plain;
    return leaf->kind != RF_PART_UNREADABLE;
}

/* libhdf5 describes a type as it is in memory, where each reference that takes another size has
 * moved all that lies behind it. */
int64_t rf_heap_lay_out(rf_arena *arena, hid_t type, int axes, rf_field_layout *leaves,
                        int64_t count) {
    rf_field_layout *in_memory = RF_NEW(arena, rf_field_layout, count);
    int64_t element_bytes = rf_leaves_lay_out(type, axes, true, in_memory);
    for (int64_t i = 0; i < count; i++) {
        if (!is_as_stored(&in_memory[i])) return 0;
        leaves[i].offset = in_memory[i].offset;
        memcpy(leaves[i].arrays, in_memory[i].arrays, sizeof leaves[i].arrays);
    }
    for (int64_t i = 0; i < count; i++) {
        if (!is_reference(&leaves[i])) continue;
        int64_t growth = REFERENCE_BYTES - in_memory[i].bytes;
        for (int64_t k = 0; k < count; k++)
            if (in_memory[k].offset > in_memory[i].offset) leaves[k].offset += growth;
        element_bytes += growth;
        leaves[i].bytes = REFERENCE_BYTES;
        leaves[i].is_in_heap = true;
    }
    return element_bytes;
}

bool rf_heap_is_readable(hid_t dataset, int64_t *base) {
    if (H5Tget_order(H5T_NATIVE_INT) != H5T_ORDER_LE) return false;
    hid_t creation = rf_hdf5_scoped(H5Fget_create_plist(rf_hdf5_scoped(H5Iget_file_id(dataset))));
    size_t address_bytes = 0, size_bytes = 0;
    hsize_t user_block = 0;
    H5Pget_sizes(creation, &address_bytes, &size_bytes);
    H5Pget_userblock(creation, &user_block);
    *base = (int64_t)user_block;
    return address_bytes == 8 && size_bytes == 8;
}

static rf_status fail_damaged(rf_error *err) {
    return rf_fail(err, RF_ERR_IO, "the heap that holds its values is truncated or damaged");
}

static uint64_t size_in(const char *header) {
    uint64_t size;
    memcpy(&size, header + 8, sizeof size);
    return size;
}

RF_INLINE rf_status copy(const rf_reading *reading, const collection *c, const contents *in,
                         int64_t first, int64_t bytes, char *to, rf_error *err) {
    if (first + bytes > c->held)
        return rf_file_read(reading->file, c->start + first, to, bytes, err);
    memcpy(to, in->bytes + first, (size_t)bytes);
    return RF_OK;
}

static rf_status list_objects(const rf_reading *reading, collection *c, contents *in, int64_t size,
                              rf_error *err) {
    for (int64_t at = HEADER_BYTES; at + HEADER_BYTES <= size;) {
        char header[HEADER_BYTES];
        uint16_t number;
        if (copy(reading, c, in, at, HEADER_BYTES, header, err) != RF_OK) return err->status;
        memcpy(&number, header, sizeof number);
        uint64_t bytes = size_in(header);
        if (!number) break;
        if (bytes > (uint64_t)(size - at - HEADER_BYTES) || at / 8 > UINT32_MAX)
            return fail_damaged(err);
        while (c->count <= number) in->places[c->count++] = 0;
        in->places[number] = (uint32_t)(at / 8);
        at += HEADER_BYTES + (int64_t)((bytes + 7) & ~UINT64_C(7));
    }
    return RF_OK;
}

static rf_status load(const rf_reading *reading, uint64_t address, collection *c, contents *in,
                      rf_error *err) {
    const rf_hdf5_descriptor *own = reading->reader->parts.format_part.bytes;
    int64_t room = reading->reader->descriptor->home_bytes - own->heap_base;
    *c = (collection){.address = address};
    if (room < HEADER_BYTES || address > (uint64_t)(room - HEADER_BYTES)) return fail_damaged(err);
    room -= (int64_t)address;
    c->start = own->heap_base + (int64_t)address;
    int64_t least = RF_MIN(room, LEAST_COLLECTION_BYTES);
    if (rf_file_read(reading->file, c->start, in->bytes, least, err) != RF_OK) return err->status;
    if (memcmp(in->bytes, "GCOL\1", 5) != 0 || size_in(in->bytes) > (uint64_t)room)
        return fail_damaged(err);
    int64_t size = (int64_t)size_in(in->bytes);
    c->held = size > HELD_BYTES ? least : size;
    if (c->held > least && rf_file_read(reading->file, c->start + least, in->bytes + least,
                                        c->held - least, err) != RF_OK)
        return err->status;
    return list_objects(reading, c, in, size, err);
}

/* Makes that collection the cache's last. */
static rf_status find(const rf_reading *reading, uint64_t address, rf_error *err) {
    rf_read_buffers *buffers = reading->buffers;
    if (!buffers->heap && !(buffers->heap = malloc(sizeof(heap_cache)))) return rf_fail_memory(err);
    heap_cache *cache = buffers->heap;
    for (cache->last = 0; cache->last < buffers->heap_parts; cache->last++)
        if (cache->at[cache->last].address == address) return RF_OK;
    if (buffers->heap_parts < MOST_COLLECTIONS) {
        buffers->heap_parts++;
        cache->oldest = 0;
    } else {
        cache->last = cache->oldest++ % MOST_COLLECTIONS;
    }
    return load(reading, address, &cache->at[cache->last], &cache->of[cache->last], err);
}

rf_status rf_heap_read(const rf_reading *reading, const char *reference, int64_t first,
                       int64_t bytes, char *to, rf_error *err) {
    uint64_t address;
    uint32_t number;
    memcpy(&address, reference + 4, sizeof address);
    memcpy(&number, reference + 12, sizeof number);
    const heap_cache *cache = reading->buffers->heap;
    if (!reading->buffers->heap_parts || cache->at[cache->last].address != address) {
        if (find(reading, address, err) != RF_OK) return err->status;
        cache = reading->buffers->heap;
    }
    const collection *c = &cache->at[cache->last];
    const contents *in = &cache->of[cache->last];
    if (number >= c->count || !in->places[number]) return fail_damaged(err);
    int64_t at = 8 * (int64_t)in->places[number];
    char header[HEADER_BYTES];
    if (copy(reading, c, in, at, HEADER_BYTES, header, err) != RF_OK) return err->status;
    if ((uint64_t)(first + bytes) > size_in(header)) return fail_damaged(err);
    return copy(reading, c, in, at + HEADER_BYTES + first, bytes, to, err);
}
