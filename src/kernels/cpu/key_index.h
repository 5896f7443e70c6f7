/* src/kernels/cpu/key_index.h: the back end's slots that index keys. Private to this folder. */
#ifndef RF_KERNELS_CPU_KEY_INDEX_H
#define RF_KERNELS_CPU_KEY_INDEX_H
#include "kernels/backend.h"

rf_status rf_cpu_index_keys(rf_device *dev, const struct rf_key_search *search, rf_error *err);
rf_status rf_cpu_find_keys(rf_device *dev, const struct rf_key_search *search, rf_error *err);
#endif
