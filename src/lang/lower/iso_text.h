/* src/lang/lower/iso_text.h: arrays of times to and from ISO 8601 text, for the years 0 to 9999.
 * Strings are their bytes, padded with zeros along a last axis (base/type.h). */
#ifndef RF_LANG_LOWER_ISO_TEXT_H
#define RF_LANG_LOWER_ISO_TEXT_H
#include "lang/lower/ticks.h"

/* Reads what rf_read_time does into datetime64 ticks, but only with four digits of year and no
 * spaces around it. Any other string fails the run. `bytes` has at least two axes. */
rf_node *rf_parse_iso(rf_context *cx, rf_node *bytes, rf_time_type type);
/* As rf_format_time. x has axes, and is no duration. */
rf_node *rf_format_iso(rf_context *cx, rf_times x);
#endif
