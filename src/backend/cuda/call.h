// Verifies and times a point as a whole scatter call (KernelVariant.isCall).
#pragma once

#include "backend/cuda/module_cache.h"

// Starts compiling the call. Returns false if the compile thread limit is reached.
bool Call_prefetch(Gpu *gpu, const KernelVariant *variant, const Indices *indices);

// Reports any failure in `result`.
void Call_measure(Gpu *gpu, const MeasureRequest *request, const KernelVariant *variant,
                  Result *result);
