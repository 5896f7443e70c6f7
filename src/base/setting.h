/* src/base/setting.h: the values of options, from their text.
 * Call inside a guard on the arena, in the C locale. A mistake raises RF_ERR_JOB. */
#ifndef RF_BASE_SETTING_H
#define RF_BASE_SETTING_H
#include "base/arena.h"
#include "base/knobs.h"
#include "base/text.h"

#define RF_RAISE_USAGE(arena, ...) rf_raise(arena, RF_ERR_JOB, (rf_pos){0}, __VA_ARGS__)

/* What the user called an option, and its value. */
typedef struct {
    const char *source, *text;
} rf_setting;

/* The value's place among choices that are listed as "a|b|c". */
int rf_parse_choice(rf_arena *arena, rf_setting given, const char *listed);
bool rf_parse_switch(rf_arena *arena, rf_setting given);
int64_t rf_parse_count(rf_arena *arena, rf_setting given, int64_t most); /* from 1 */
double rf_parse_seconds(rf_arena *arena, rf_setting given, double least);
int64_t rf_parse_size(rf_arena *arena, rf_setting given);
/* knobs: key "=" value {"," key "=" value}. Later ones win. */
void rf_parse_knobs(rf_arena *arena, rf_setting given, rf_knobs *knobs);

/* "; did you mean ...?", or `otherwise` if nothing was near. */
const char *rf_did_you_mean(rf_arena *arena, const rf_nearest *nearest, const char *otherwise);
#endif
