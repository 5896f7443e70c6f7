/* src/io/formats/outline.h: outlines a file of any format. Local. It reads no dataset's rows. */
#ifndef RF_IO_FORMATS_OUTLINE_H
#define RF_IO_FORMATS_OUTLINE_H
#include "io/inputs/outline.h"

/* Fails only if the file itself cannot be opened. The outline lives in the arena. */
rf_status rf_outline_read(rf_arena *arena, const char *path, rf_outline *out, rf_error *err);
#endif
