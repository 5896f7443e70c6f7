/* src/kernels/math/isa.h: one source, compiled once for each instruction set.
 * The CMake function riffle_add_per_isa builds a file with RF_ISA set to each name below; the file
 * exports one table, named RF_PER_ISA(table), and its user picks with RF_ISA_PICK(table). */
#ifndef RF_KERNELS_MATH_ISA_H
#define RF_KERNELS_MATH_ISA_H

typedef enum { RF_ISA_PORTABLE, RF_ISA_AVX2, RF_ISA_AVX512 } rf_isa;
/* The best that this processor runs, at most RIFFLE_ISA (portable, avx2 or avx512) if set. */
rf_isa rf_isa_best(void);
const char *rf_isa_name(rf_isa isa);

#define RF_ISA_PASTE(table, isa) table##_##isa
#define RF_ISA_EXPAND(table, isa) RF_ISA_PASTE(table, isa)
#define RF_PER_ISA(table) RF_ISA_EXPAND(table, RF_ISA)

#ifdef __x86_64__
#define RF_ISA_DECLARE(type, table) extern const type table##_portable, table##_avx2, table##_avx512
#define RF_ISA_PICK(table)                                                                         \
    (rf_isa_best() == RF_ISA_AVX512 ? &table##_avx512                                              \
     : rf_isa_best() == RF_ISA_AVX2 ? &table##_avx2                                                \
                                    : &table##_portable)
#else
#define RF_ISA_DECLARE(type, table) extern const type table##_portable
#define RF_ISA_PICK(table) (&table##_portable)
#endif
#endif
