// The workload that `advise` times and that `code` exports, where the user's knobs leave it open.
#pragma once

#include "config/sweep.h"
#include "indices/indices.h"

// Returns a point with the first value of each knob of `sweep`, or the knob's default.
Point Workload_getPoint(const Sweep *sweep);

// Sets the unspecified knobs of `sweep` to those of a real scatter call, if the others allow one:
// --timing call, the index width of the file, and --operand loaded for floats and rows. A PyTorch
// call always loads values, and its indices default to 64 bits. `indices` may be NULL.
void Workload_applyDefaults(Sweep *sweep, const Indices *indices, bool isForTorch);
