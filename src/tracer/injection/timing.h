// Measures the duration of one uninstrumented launch.
#pragma once

#include "tracer/injection/context.h"

// Call these immediately before and after the launch call, in a prepared context. Timing_end waits
// for the kernel, and returns its duration in microseconds, or NaN after a failure.
void Timing_begin(Context *context, CUstream stream);
double Timing_end(Context *context, CUstream stream);
