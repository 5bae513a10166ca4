// Detects other processes on the GPU, with a single-thread kernel that polls the timers.
#pragma once

#include "backend/cuda/module_cache.h"

// Measures the resolution of %globaltimer, and waits up to 0.15 s for an idle GPU to raise its
// clock.
void Interference_warmUpGpu(Gpu *gpu, const TimerModule *module);

// Polls %globaltimer for `minDurationSeconds` to detect preemption. Returns the cached
// Gpu.lastProbe instead if it is recent and was at least that long.
PreemptionStats Interference_measurePreemption(Gpu *gpu, const TimerModule *module,
                                               double minDurationSeconds);

// Returns the first LAUNCH_MAX_GAPS preemptions within `maxDurationSeconds` of a kernel with
// `gridSize` blocks of `blockSize` threads, which must all be resident.
GapLog Interference_recordGaps(Gpu *gpu, const TimerModule *module, uint32_t gridSize,
                               uint32_t blockSize, double maxDurationSeconds);

// Enqueues a kernel that exits at the end of the next preemption, which it writes to the GapLog at
// `gapLog`, or after `timeoutSeconds`. The next kernel then has a whole time slice.
void Interference_enqueueAlignment(Gpu *gpu, const TimerModule *module, DevicePointer gapLog,
                                   double timeoutSeconds);
