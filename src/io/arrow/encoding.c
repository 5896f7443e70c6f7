#include "io/arrow/encoding.h"

#include <stdlib.h>
#include <string.h>

/* "d:precision,scale", and perhaps ",bits". */
static rf_arrow_encoding of_decimals(const char *format) {
    char *rest = strchr(format, ',');
    long scale = rest ? strtol(rest + 1, &rest, 10) : 0;
    long bits = rest && *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    if ((bits != 32 && bits != 64 && bits != 128 && bits != 256) || labs(scale) > 128)
        return (rf_arrow_encoding){0};
    return (rf_arrow_encoding){RF_ARROW_DECIMAL, .size = bits / 8, .scale = (int)scale};
}

/* A time of day is the duration since midnight. */
static rf_arrow_encoding of_times(const char *format) {
    static const char units[] = RF_ARROW_UNITS;
    char kind = format[1];
    if (!kind || !format[2] || !strchr("dtsD", kind)) return (rf_arrow_encoding){0};
    if (!strcmp(format, "tdD"))
        return (rf_arrow_encoding){RF_ARROW_TIME, RF_I32, .time = rf_datetime_in(RF_DAYS)};
    const char *letter = strchr(units, format[2]);
    if (!letter) return (rf_arrow_encoding){0};
    rf_time_unit unit = RF_SECONDS + (letter - units);
    return (rf_arrow_encoding){
        RF_ARROW_TIME, kind == 't' && unit < RF_MICROSECONDS ? RF_I32 : RF_I64,
        .has_zone = kind == 's' && format[3] && format[4],
        .time = kind == 't' || kind == 'D' ? rf_timedelta_in(unit) : rf_datetime_in(unit)};
}

rf_arrow_encoding rf_arrow_encoding_of(const char *format) {
    static const struct {
        const char *format;
        rf_arrow_kind kind;
        rf_dtype offsets;
    } plain[] = {
        {"n", RF_ARROW_NULL, RF_F64},         {"u", RF_ARROW_STRING, RF_I32},
        {"U", RF_ARROW_STRING, RF_I64},       {"z", RF_ARROW_STRING, RF_I32},
        {"Z", RF_ARROW_STRING, RF_I64},       {"vu", RF_ARROW_STRING_VIEW, RF_I32},
        {"vz", RF_ARROW_STRING_VIEW, RF_I32}, {"+l", RF_ARROW_LIST, RF_I32},
        {"+L", RF_ARROW_LIST, RF_I64},        {"+m", RF_ARROW_LIST, RF_I32},
        {"+vl", RF_ARROW_LIST_VIEW, RF_I32},  {"+vL", RF_ARROW_LIST_VIEW, RF_I64},
        {"+s", RF_ARROW_STRUCT, RF_I32},
    };
    static const char numbers[] = RF_ARROW_NUMBER_FORMATS;
    const char *number = format[0] && !format[1] ? strchr(numbers, format[0]) : NULL;
    if (number) return (rf_arrow_encoding){RF_ARROW_NUMBER, .dtype = (rf_dtype)(number - numbers)};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (!strcmp(format, plain[i].format))
            return (rf_arrow_encoding){plain[i].kind, plain[i].offsets,
                                       .is_text = strpbrk(format, "uU")};
    if (format[0] == 't') return of_times(format);
    if (!strncmp(format, "d:", 2)) return of_decimals(format);
    bool is_list = format[0] == '+';
    int64_t size = strncmp(format + is_list, "w:", 2) ? 0 : strtoll(format + is_list + 2, NULL, 10);
    if (size <= 0) return (rf_arrow_encoding){0};
    return (rf_arrow_encoding){is_list ? RF_ARROW_FIXED_LIST : RF_ARROW_FIXED_STRING, .size = size};
}
