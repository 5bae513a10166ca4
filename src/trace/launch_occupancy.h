// The theoretical occupancy of a traced launch.
#pragma once

#include "codegen/launch_config.h"
#include "trace/trace.h"

// The resident blocks per SM that the launch's threads, registers and shared memory allow on a GPU
// with `limits`; at least 1.
static inline uint32_t LaunchOccupancy_computeBlocksPerSm(const TraceLaunch *launch,
                                                          const DeviceLimits *limits) {
    enum { REGISTERS_PER_SM = 1 << 16, REGISTER_GRANULARITY = 8 };
    const double registersPerWarp =
        TRACE_WARP_SIZE * REGISTER_GRANULARITY *
        fmax(1, ceil((double)launch->registerCount / REGISTER_GRANULARITY));
    const double maxWarps = fmin(limits->maxWarpsPerSm, REGISTERS_PER_SM / registersPerWarp);
    const double sharedBytes = fmax(1, (double)launch->sharedBytes + limits->reservedSharedBytes);
    const double blockCount = fmin(maxWarps / TraceLaunch_getWarpsPerBlock(launch),
                                   limits->sharedBytesPerSm / sharedBytes);
    return (uint32_t)fmax(1, fmin(blockCount, limits->maxBlocksPerSm));
}
