#include "runner/state/input_cache.h"

enum { SHARE_OF_BUDGET = 8, LEAST_BYTES = 1 << 20 };

static bool reads(const rf_program *program, const rf_dataset_info *input) {
    for (int i = 0; i < program->sources.count; i++) {
        const rf_source *source = &program->sources.at[i];
        if (rf_source_suits_cache(source) && source->origin->dataset == input) return true;
    }
    for (int i = 0; i < program->gathers.count; i++) {
        const rf_gather *gather = &program->gathers.at[i];
        if (rf_gather_suits_cache(gather) && gather->leaves.at->origin->dataset == input)
            return true;
    }
    return false;
}

static bool is_wanted_from(const rf_input_cache *cache, int pass, const rf_dataset_info *input) {
    for (; cache->is_last_plan && pass < cache->plan->passes.count; pass++)
        if (reads(&cache->plan->passes.at[pass].program, input)) return true;
    return !cache->is_last_plan;
}

static void drop(rf_input_cache *cache, rf_cached_input *entry) {
    if (!entry->input) return;
    cache->bytes -= entry->memory.bytes;
    entry->memory.memory->kept -= entry->memory.bytes;
    rf_buffer_free(&entry->memory);
    *entry = (rf_cached_input){0};
}

void rf_input_cache_begin_pass(rf_input_cache *cache, const rf_plan *plan, int pass,
                               bool is_last_plan) {
    cache->plan = plan;
    cache->pass = pass;
    cache->is_last_plan = is_last_plan;
    for (int i = 0; i < RF_MOST_CACHED_INPUTS; i++) {
        rf_cached_input *entry = &cache->entries[i];
        const rf_dataset_info *input = entry->input;
        if (input && (entry->rows < input->dim[0] || !is_wanted_from(cache, pass, input)))
            drop(cache, entry);
    }
}

static int place_of(const rf_input_cache *cache, const rf_dataset_info *input) {
    for (int i = 0; i < RF_MOST_CACHED_INPUTS; i++)
        if (cache->entries[i].input == input) return i;
    return -1;
}

void *rf_input_cache_find(const rf_input_cache *cache, const rf_dataset_info *input) {
    int place = place_of(cache, input);
    if (place < 0 || cache->entries[place].rows < input->dim[0]) return NULL;
    return cache->entries[place].memory.data;
}

rf_cached_input *rf_input_cache_add(rf_input_cache *cache, rf_memory_pool *device,
                                    const rf_dataset_info *input, int64_t bytes) {
    int place = place_of(cache, NULL);
    bool has_room = place >= 0 && cache->bytes + bytes <= device->limit / SHARE_OF_BUDGET &&
                    device->kept + bytes <= device->limit / 2;
    if (!has_room || bytes < LEAST_BYTES || place_of(cache, input) >= 0 ||
        !is_wanted_from(cache, cache->pass + 1, input))
        return NULL;
    rf_cached_input *entry = &cache->entries[place];
    if (!rf_buffer_try(device, bytes, &entry->memory) || !entry->memory.data) return NULL;
    entry->input = input;
    cache->bytes += entry->memory.bytes;
    device->kept += entry->memory.bytes;
    return entry;
}

void rf_input_cache_clear(rf_input_cache *cache) {
    for (int i = 0; i < RF_MOST_CACHED_INPUTS; i++) drop(cache, &cache->entries[i]);
}
