/* src/kernels/cuda/device/kernels.cuh: all that generated kernels use. The build expands it into
 * one text, which comes first in each pass's source. */
#include "kernels/cuda/device/fused.cuh"
#include "kernels/cuda/device/scan.cuh"
#include "kernels/math/elementwise.h"
#include "kernels/math/fault.h"
#include "kernels/math/search.h"
