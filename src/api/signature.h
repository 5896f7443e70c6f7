/* src/api/signature.h: an expression as a hash, by which ranks compare what they ask
 * for, and a script's checkpoint knows it in a later run. Local, and for the holder of the
 * context's lock. */
#ifndef RF_API_SIGNATURE_H
#define RF_API_SIGNATURE_H
#include "api/expression.h"

/* Hashes each expression once, so it sees the program's arrays as they were when it first came to
 * them. */
typedef struct {
    uint64_t number;
    rf_signing signing;
    int64_t sources;
    bool ignores_sources; /* all the program's arrays then hash alike */
} rf_signer;

rf_signer rf_signer_new(rf_signing signing);
/* It covers the calls, their operands, and the layouts and elements of the program's arrays, as far
 * as those can be read quickly, but not where the calls were made. */
rf_hash128 rf_signature_of(rf_signer *signer, rf_expression *expression);
/* The part of that hash which does not come from other expressions, after rf_signature_of. */
rf_hash128 rf_signature_of_head(const rf_signer *signer, const rf_expression *expression);

#endif
