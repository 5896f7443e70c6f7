/* src/kernels/cuda/device/kernels.cuh: all that generated kernels use. The build expands it into
 * one text, which comes first in each pass's source. */
#include "kernels/cuda/device/even_search.cuh"
#include "kernels/cuda/device/fused.cuh"
#include "kernels/cuda/device/hash_scan.cuh"
#include "kernels/cuda/device/product.cuh"
#include "kernels/cuda/device/product_sum.cuh"
#include "kernels/cuda/device/row_select.cuh"
#include "kernels/cuda/device/scan.cuh"
#include "kernels/cuda/device/warp_scan.cuh"
#include "kernels/math/elementwise.h"
#include "kernels/math/fault.h"
#include "kernels/math/pair.h"
#include "kernels/math/search.h"

/* A header is expanded where it is first included, so those under a condition come last. */
#ifdef RF_ROLLS
#include "kernels/cuda/device/rolling.cuh"
#endif
#include "kernels/math/functions.h"
#if RF_MATH_LEVEL >= 1
#include "kernels/cuda/device/draw.cuh"
#endif
#ifdef RF_USES_TEXT
#include "kernels/cuda/device/text.cuh"
#endif
