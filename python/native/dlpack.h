/* python/native/dlpack.h: the structs of DLPack 1, by which array libraries share memory, and the
 * capsules that carry them in Python. */
#ifndef RF_PYTHON_DLPACK_H
#define RF_PYTHON_DLPACK_H
#include "native.h"

enum { RF_DL_CPU = 1, RF_DL_CUDA = 2 };
enum { RF_DL_INT = 0, RF_DL_UINT = 1, RF_DL_FLOAT = 2, RF_DL_BOOL = 6 };
enum { RF_DL_READ_ONLY = 1, RF_DL_IS_COPIED = 2 };

typedef struct {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; no strides mean C order */
    uint64_t byte_offset;
} rf_dl_tensor;

/* In a capsule named "dltensor". */
typedef struct rf_dl_legacy {
    rf_dl_tensor tensor;
    void *manager;
    void (*deleter)(struct rf_dl_legacy *self);
} rf_dl_legacy;

/* In a capsule named "dltensor_versioned". */
typedef struct rf_dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct rf_dl_versioned *self);
    uint64_t flags;
    rf_dl_tensor tensor;
} rf_dl_versioned;

/* What each riffle_dtype is in DLPack, and in Python's buffers. */
typedef struct {
    uint8_t code, bytes;
    const char *format;
} rf_py_dtype;
extern const rf_py_dtype rf_py_dtypes[RIFFLE_FLOAT64 + 1];

/* A capsule that shares the array. Its consumer calls `release` in the end, from any thread and
 * perhaps without the GIL. So does this, if it fails. */
PyObject *rf_py_dlpack_capsule(const riffle_array *array, int gpu, bool is_versioned, bool is_copy,
                               void (*release)(void *user), void *user);
#endif
