/* src/api/stream.h: a context's streams, as the context sees them. */
#ifndef RF_API_STREAM_H
#define RF_API_STREAM_H
#include "riffle.h"

/* With the context's lock, when all ranks are known to do the same. Ends the stream's computation,
 * if that is under way, and returns the context's next stream or NULL. */
riffle_stream *rf_stream_end(riffle_stream *stream);
#endif
