#include "kernels/math/op.h"

#include "kernels/math/loops.h"
#include "kernels/math/philox.h"

#include <assert.h>

const rf_op_info *rf_op_describe(rf_op op) {
#define INFO(enumerator, name, types, operands, result) [enumerator] = {#name, operands, result},
    static const rf_op_info infos[RF_OP_COUNT] = {RF_OPS(INFO)};
#undef INFO
    return &infos[op];
}

bool rf_op_takes(rf_op op, rf_dtype type) {
    return op == RF_OP_CAST || rf_loops_portable.op[op][type] != NULL;
}

rf_loop *rf_op_loop(rf_op op, rf_dtype type, rf_dtype result) {
    assert(rf_op_takes(op, type));
    const rf_loop_table *loops = RF_ISA_PICK(rf_loops);
    return op == RF_OP_CAST ? loops->cast[type][result] : loops->op[op][type];
}

static rf_dtype result_dtype(rf_op op, rf_dtype type, rf_dtype cast_to) {
    if (op == RF_OP_CAST) return cast_to;
    switch (rf_op_describe(op)->result) {
    case 'b': return RF_BOOL;
    case 'l': return RF_I64;
    case 'u': return RF_U64;
    default: return type;
    }
}

rf_scalar rf_op_apply(rf_op op, rf_dtype type, rf_dtype result, const rf_scalar *operands) {
    size_t count = strlen(rf_op_describe(op)->operands);
    rf_scalar out = {.dtype = result_dtype(op, type, result), .bits = 0};
    rf_op_loop(op, type, result)(&out.bits, &operands[0].bits, count > 1 ? &operands[1].bits : NULL,
                                 count > 2 ? &operands[2].bits : NULL, 1);
    return out;
}

rf_scalar rf_scalar_cast(rf_scalar x, rf_dtype dtype) {
    return rf_op_apply(RF_OP_CAST, x.dtype, dtype, &x);
}

/* Each number in turn is encrypted under the key so far, and half the result is the next key. */
uint64_t rf_random_key(const uint64_t *seed, int seed_count, uint64_t call) {
    uint64_t key = (uint64_t)seed_count;
    for (int i = 0; i < seed_count; i++)
        key = rf_philox(key, seed[i], (uint32_t)i, RF_PHILOX_HASH_SEED).low;
    return rf_philox(key, call, 0, RF_PHILOX_HASH_CALL).low;
}
