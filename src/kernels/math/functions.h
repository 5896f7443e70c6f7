/* src/kernels/math/functions.h: the operations of op.h that elementwise.h leaves out: the math
 * functions and random draws. NVRTC takes a while to parse them, so a kernel sets RF_MATH_LEVEL to
 * 0 for none, 1 for the common ones, or 2 for all. */
#ifndef RF_KERNELS_MATH_FUNCTIONS_H
#define RF_KERNELS_MATH_FUNCTIONS_H
#ifndef RF_MATH_LEVEL
#define RF_MATH_LEVEL 2
#endif

#if RF_MATH_LEVEL >= 1
#include "kernels/math/draws.h"
#include "kernels/math/exp_log.h"
#include "kernels/math/trig.h"
#endif
#if RF_MATH_LEVEL >= 2
#include "kernels/math/counts.h"
#include "kernels/math/factors.h"
#include "kernels/math/gamma.h"
#include "kernels/math/hyperbolic.h"
#include "kernels/math/inverse_hyperbolic.h"
#include "kernels/math/logarithms.h"
#include "kernels/math/polar.h"
#include "kernels/math/through_logs.h"
#endif
#endif
