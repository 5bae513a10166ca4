// Writes a kernel as a scatter call for the user's program: a CUDA file or a PyTorch module.
#pragma once

#include <stdio.h>

#include "codegen/source_builder.h"

// Whether the kernels of `point` can form a scatter call.
bool Export_isSupported(const Point *point);

// Returns why `point` has no PyTorch form, or NULL.
const char *Export_getTorchUnsupportedReason(const Point *point);

// Returns the source of the call, which the caller frees, or NULL with an error. A kernel that
// keeps targets in shared memory or in copies sizes them for Point.targets rows.
char *Export_buildSource(const KernelVariant *variant, CallSourceForm form, Error *error);

// Replaces the control characters of `source` in place, and returns it.
char *Export_sanitizeSource(char *source);

bool Export_writeCuda(FILE *out, const KernelVariant *variant, Error *error);
bool Export_writeTorch(FILE *out, const KernelVariant *variant, Error *error);
