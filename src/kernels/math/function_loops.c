/* The loops over the math functions. Compiled once for each instruction set. */
#include "kernels/math/factors.h"
#include "kernels/math/hyperbolic.h"
#include "kernels/math/inverse_hyperbolic.h"
#include "kernels/math/logarithms.h"
#include "kernels/math/loop_macros.h"
#include "kernels/math/polar.h"
#include "kernels/math/through_logs.h"
#include "kernels/math/trig.h"

#define PERIODIC(t, dtype, name) NEAR_THEN_FAR(t, name, rf_angle_is_far_##t, a[i])

FOR_REAL(UNARY, exp)
FOR_REAL(UNARY, expm1)
FOR_REAL(UNARY, sinh)
FOR_REAL(UNARY, cosh)
FOR_REAL(UNARY, tanh)
FOR_REAL(UNARY, log)
FOR_REAL(UNARY, log2)
FOR_REAL(UNARY, log10)
FOR_REAL(UNARY, log1p)
FOR_REAL(BINARY, pow)
FOR_REAL(BINARY, hypot)
FOR_REAL(UNARY, arcsin)
FOR_REAL(UNARY, arccos)
FOR_REAL(UNARY, arctan)
FOR_REAL(BINARY, arctan2)
FOR_REAL(PERIODIC, tan)
FOR_REAL(PERIODIC, sin)
FOR_REAL(PERIODIC, cos)
FOR_REAL(UNARY, arcsinh)
FOR_REAL(UNARY, arccosh)
FOR_REAL(UNARY, arctanh)
FOR_REAL(UNARY, cbrt)
FOR_REAL(BINARY, logaddexp)
FOR_REAL(BINARY, logaddexp2)
FOR_F64(BINARY, log2_rest)
FOR_F64(BINARY, exp2_of_sum)
FOR_U64(UNARY, residue_log)
FOR_U64(BINARY, match_residue)
