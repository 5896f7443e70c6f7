#include "kernels/cuda/operations.h"

static int level_of(rf_op op, rf_dtype type) {
    switch (op) {
    case RF_OP_POW: return rf_dtype_is_float(type);
    case RF_OP_EXP:
    case RF_OP_LOG:
    case RF_OP_TAN:
    case RF_OP_SIN:
    case RF_OP_COS: return 1;
    case RF_OP_RANDOM_GAMMA:
    case RF_OP_RANDOM_POISSON:
    case RF_OP_RANDOM_BINOMIAL: return 2;
    default: return rf_op_is_math_function(op) ? 2 : rf_op_is_random(op);
    }
}

int rf_math_level(const rf_kernel *kernel) {
    int level = 0;
    for (int i = 0; i < kernel->instructions.count; i++) {
        const rf_instruction *instruction = &kernel->instructions.at[i];
        if (instruction->code == RF_DO_OP)
            level = RF_MAX(level, level_of(instruction->op, instruction->op_type));
    }
    return level;
}

/* Adds `factor` times the change in an int64 value along each axis to `sum`. False unless that
 * change is a constant, as it is for sums of indices times constants, plus any scalars. */
static bool add_strides(const rf_program *program, const rf_kernel *kernel, int value,
                        int64_t factor, rf_access *sum) {
    const rf_instruction *all = kernel->instructions.at, *instruction = &all[value];
    if (instruction->code == RF_DO_SCALAR) return true;
    if (instruction->code == RF_DO_INDEX) {
        for (int axis = 0; axis < kernel->ndim; axis++) {
            int64_t stride;
            if (__builtin_mul_overflow(factor, instruction->access.stride[axis], &stride) ||
                __builtin_add_overflow(sum->stride[axis], stride, &sum->stride[axis]))
                return false;
        }
        return true;
    }
    if (instruction->code != RF_DO_OP) return false;
    const int *args = instruction->args;
    if (instruction->op == RF_OP_ADD)
        return add_strides(program, kernel, args[0], factor, sum) &&
               add_strides(program, kernel, args[1], factor, sum);
    if (instruction->op != RF_OP_MUL || all[args[1]].code != RF_DO_SCALAR) return false;
    const rf_node *scalar = program->scalars.at[all[args[1]].slot];
    return scalar->kind == RF_NODE_CONST &&
           !__builtin_mul_overflow(factor, scalar->value.i64, &factor) &&
           add_strides(program, kernel, args[0], factor, sum);
}

static bool shares_blocks(rf_op op) {
    return op == RF_OP_RANDOM_BITS || op == RF_OP_RANDOM_UNIT || op == RF_OP_RANDOM_NORMAL ||
           op == RF_OP_RANDOM_EXPONENTIAL;
}

bool rf_draws_in_order(const rf_program *program, const rf_kernel *kernel, int instruction) {
    const rf_instruction *draw = &kernel->instructions.at[instruction];
    rf_access strides = {0};
    return draw->code == RF_DO_OP && shares_blocks(draw->op) && !rf_kernel_reduces_rows(kernel) &&
           kernel->instructions.at[draw->args[0]].code == RF_DO_SCALAR &&
           add_strides(program, kernel, draw->args[1], 1, &strides) &&
           rf_access_is_dense(kernel, &strides);
}

static bool is_among_operands(const rf_kernel *kernel, int value, int of) {
    const rf_instruction *user = &kernel->instructions.at[of];
    for (int i = 0; i < user->arg_count; i++)
        if (user->args[i] == value || is_among_operands(kernel, value, user->args[i])) return true;
    return false;
}

bool rf_locates_draw(const rf_program *program, const rf_kernel *kernel, int instruction) {
    for (int i = instruction + 1; i < kernel->instructions.count; i++)
        if (rf_draws_in_order(program, kernel, i) && is_among_operands(kernel, instruction, i))
            return true;
    return false;
}
