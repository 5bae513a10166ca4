// A launch context holds the GPU state for one point: its modules, launch configuration and
// buffers.
#pragma once

#include "backend/cuda/module_cache.h"
#include "backend/cuda/relocation.h"

typedef struct {
    Gpu *gpu;
    const MeasureRequest *request;
    KernelVariant variant;
    LaunchConfig config;
    BenchmarkModule benchmarkModule;
    VerifyModule verifyModule;
    TimerModule timerModule;
    LaunchParams params;       // the fields that are constant across launches
    VerifyParams verifyParams; // describes the first window; rangeBegin and rangeEnd are unset
    uint32_t verifiedElementCount;
    uint32_t sharedBytes; // dynamic shared memory per block
    Relocation relocation;
    uint32_t tableOffsetBytes; // the offset of the table in the previous launch
    // Temporary buffer for moving the table's contents, used with Relocation.copiesContents.
    DevicePointer stagingTable;
    uint32_t launchCount;            // launches so far; selects the address seed and firstPass
    double maxLaunchSeconds;         // the duration of the longest launch
    uint32_t occupancyMismatchCount; // consecutive samples that had the wrong occupancy
    double waveCount;                // gridSize / resident blocks, rounded up
} LaunchContext;

// Fails with ERROR_UNSUPPORTED or ERROR_FAILED. Call LaunchContext_close in either case.
// `patternFeatures` adds PATTERN_* bits to the compiled kernel: they do not change the addresses,
// but may select a module that is already cached.
bool LaunchContext_open(LaunchContext *context, Gpu *gpu, const MeasureRequest *request,
                        const Point *point, unsigned patternFeatures, Error *error);
void LaunchContext_close(LaunchContext *context);

// Sets context->sharedBytes, and the benchmark kernel's dynamic shared memory limit, to
// `sharedBytes`.
bool LaunchContext_setDynamicSharedBytes(LaunchContext *context, uint32_t sharedBytes);

// Raises the dynamic shared memory size so that at most blocksPerSm blocks fit on an SM. This
// shrinks the L1 cache, so use it only if the blocks were not distributed evenly. Returns false if
// the size was already sufficient.
bool LaunchContext_limitBlocksPerSm(LaunchContext *context);
