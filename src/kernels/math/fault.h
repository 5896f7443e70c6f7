/* src/kernels/math/fault.h: the first element of a batch that failed a check, and its value.
 * A fault is two words that start as zero. Each holds the element's complemented index above half
 * of the value, so that two maxima agree on the lowest element without a lock. */
#ifndef RF_KERNELS_MATH_FAULT_H
#define RF_KERNELS_MATH_FAULT_H
#include "kernels/math/exact.h"

enum { RF_FAULT_WORDS = 2 };

RF_COLD void rf_fault_note(uint64_t *fault, uint32_t element, uint64_t value) {
    uint64_t rank = (uint64_t)~element << 32;
    rf_word_merge(RF_COMBINE_MAX, fault, rank | (value & RF_LIMB_MASK), true);
    rf_word_merge(RF_COMBINE_MAX, fault + 1, rank | value >> 32, true);
}

RF_INLINE bool rf_fault_happened(const uint64_t *fault) { return fault[0] != 0; }
RF_INLINE int64_t rf_fault_element(const uint64_t *fault) { return (int64_t)(~fault[0] >> 32); }
RF_INLINE uint64_t rf_fault_value(const uint64_t *fault) {
    return fault[1] << 32 | (fault[0] & RF_LIMB_MASK);
}
#endif
