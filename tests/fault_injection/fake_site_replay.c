// Simulates harness/site_replay.cu. An update takes 1 ns as recorded, 0.1 ns without conflicts, and
// 0.01 ns without atomics. With adjacent copies of the blocks it takes twice as long.
#include <stdbool.h>
#include <string.h>

#include "kernels/harness/site_replay_params.h"
#include "tests/fault_injection/fake_cuda.h"

enum { TIMESTAMP_OVERHEAD_NS = 100 };

static unsigned long long timerNs;

static unsigned countLanes(const ReplayParams *params, size_t request) {
    const unsigned *elements = FakeCuda_getHostPointer(params->elements);
    unsigned laneCount = 0;
    for (size_t lane = 0; lane < 32; lane++)
        laneCount += elements[32 * request + lane] != REPLAY_INACTIVE_LANE;
    return laneCount;
}

static double countUpdates(const ReplayParams *params, unsigned gridSize, unsigned warpsPerBlock) {
    const unsigned *warpStarts = FakeCuda_getHostPointer(params->warpStarts);
    double updateCount = 0;
    for (unsigned i = 0; i < gridSize * warpsPerBlock; i++) {
        const unsigned long long fraction = i / warpsPerBlock * params->blockStep;
        const unsigned block =
            (unsigned)(ldexp((double)fraction, -64) * params->streamBlockCount + 1e-9);
        const unsigned warp = block * warpsPerBlock + i % warpsPerBlock;
        updateCount += countLanes(params, warp);
        for (unsigned request = warpStarts[warp]; request < warpStarts[warp + 1]; request++)
            updateCount += countLanes(params, request);
    }
    return updateCount;
}

static void simulateReplay(const ReplayParams *params, unsigned gridSize, unsigned blockSize) {
    const double updateCount = countUpdates(params, gridSize, blockSize / 32);
    const double updateNs = FakeCuda_getEnvInt("FAKE_REPLAY_SLOWDOWN", 1) *
                            (!params->elementLimit                                  ? 0.01
                             : params->isConflictFree                               ? 0.1
                             : params->firstRotatedBlock > params->streamBlockCount ? 2
                                                                                    : 1);
    const double completedCount = fmin(updateCount, floor(params->timeoutNs / updateNs));
    ReplayStats *stats = FakeCuda_getHostPointer(params->stats);
    stats->skippedCount = (unsigned long long)(updateCount - completedCount) +
                          (FakeCuda_injectFault("replaySite") != 0);
    timerNs += (unsigned long long)round(completedCount * updateNs);
}

void FakeSiteReplay_simulateKernel(const char *kernelName, unsigned gridSize, unsigned blockSize,
                                   void **arguments) {
    const ReplayParams *params = arguments[0];
    if (strcmp(kernelName, "beginReplay") == 0)
        *(ReplayStats *)FakeCuda_getHostPointer(params->stats) = (ReplayStats){.startNs = timerNs};
    else if (strcmp(kernelName, "replaySite") == 0)
        simulateReplay(params, gridSize, blockSize);
    else if (strcmp(kernelName, "endReplay") == 0)
        ((ReplayStats *)FakeCuda_getHostPointer(params->stats))->endNs =
            timerNs + TIMESTAMP_OVERHEAD_NS;
}
