/* python/native/tensor.h: the type Tensor, a computed array in the memory of the host or of a GPU.
 * np.asarray shares one that is on the host. riffle.Tensor wraps one for users. */
#ifndef RF_PYTHON_TENSOR_H
#define RF_PYTHON_TENSOR_H
#include "native.h"

/* The elements must be complete. `release` is called when the last library has let go of them, on
 * any thread and perhaps without the GIL, and also if this fails. */
PyObject *rf_py_tensor_new(const riffle_array *array, int gpu, void (*release)(void *user),
                           void *user);
/* The same, for data from riffle_allocate. */
PyObject *rf_py_tensor_adopt(const riffle_array *array, int gpu);
#endif
