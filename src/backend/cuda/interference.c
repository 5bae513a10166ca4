#include "backend/cuda/interference.h"

#include "util/clock.h"

static const double MAX_WARMUP_SECONDS = 0.15;
// The maximum age of Gpu.lastProbe: SHARED_RECHECK_SECONDS if it detected preemption, and otherwise
// EXCLUSIVE_RECHECK_SECONDS.
static const double SHARED_RECHECK_SECONDS = 0.5, EXCLUSIVE_RECHECK_SECONDS = 0.05;

static TimerParams makeTimerParams(const Gpu *gpu, DevicePointer output, double durationSeconds,
                                   uint32_t maxGapCount) {
    return (TimerParams){output, (unsigned long long)(durationSeconds * 1e9), gpu->tickMask,
                         (unsigned long long)(MIN_PREEMPTION_SECONDS * 1e9), maxGapCount};
}

// Polls the timer for `durationSeconds`, and updates Gpu.tickSeconds and Gpu.clockMhz.
static PreemptionStats sampleTimer(Gpu *gpu, const TimerModule *module, double durationSeconds) {
    const DevicePointer output = gpu->buffers[BUFFER_LAUNCH_STATS].address;
    TimerParams params = makeTimerParams(gpu, output, durationSeconds, 0);
    TimerStats timerStats = {0};
    Gpu_launchKernel(gpu, module->sampleTimer, 1, 1, 0, (void *[]){&params});
    if (!CU_CALL(&gpu->driver, cuMemcpyDtoH, &timerStats, output, sizeof timerStats))
        return (PreemptionStats){0};
    const double gapSeconds = (double)(timerStats.maxGapNs - timerStats.tickNs) * 1e-9;
    if (gpu->tickSeconds == 0 || (double)timerStats.tickNs * 1e-9 < gpu->tickSeconds)
        gpu->tickSeconds = (double)timerStats.tickNs * 1e-9;
    if (gapSeconds < durationSeconds / 10 && timerStats.elapsedCycles)
        gpu->clockMhz = 1e3 * (double)timerStats.elapsedCycles / (double)timerStats.elapsedNs;
    return (PreemptionStats){timerStats.gapCount, (double)timerStats.totalGapNs * 1e-9,
                             (double)timerStats.elapsedNs * 1e-9};
}

void Interference_warmUpGpu(Gpu *gpu, const TimerModule *module) {
    const double startTime = Clock_getSeconds();
    do
        sampleTimer(gpu, module, 200e-6);
    while (gpu->clockMhz < 0.9 * gpu->nominalClockMhz &&
           Clock_getSeconds() - startTime < MAX_WARMUP_SECONDS && !gpu->driver.hasFailed);
}

PreemptionStats Interference_measurePreemption(Gpu *gpu, const TimerModule *module,
                                               double minDurationSeconds) {
    const double maxAgeSeconds =
        gpu->lastProbe.gapCount ? SHARED_RECHECK_SECONDS : EXCLUSIVE_RECHECK_SECONDS;
    if (gpu->lastProbe.elapsedSeconds < 0.99 * minDurationSeconds ||
        Clock_getSeconds() - gpu->lastProbeTime > maxAgeSeconds) {
        gpu->lastProbe = sampleTimer(gpu, module, minDurationSeconds);
        gpu->lastProbeTime = Clock_getSeconds();
    }
    return gpu->lastProbe;
}

GapLog Interference_recordGaps(Gpu *gpu, const TimerModule *module, uint32_t gridSize,
                               uint32_t blockSize, double maxDurationSeconds) {
    const DevicePointer output = gpu->buffers[BUFFER_LAUNCH_STATS].address;
    TimerParams params = makeTimerParams(gpu, output, maxDurationSeconds, LAUNCH_MAX_GAPS);
    Gpu_launchKernel(gpu, module->recordGaps, gridSize, blockSize, 0, (void *[]){&params});
    GapLog gaps = {0};
    return CU_CALL(&gpu->driver, cuMemcpyDtoH, &gaps, output, sizeof gaps) ? gaps : (GapLog){0};
}

void Interference_enqueueAlignment(Gpu *gpu, const TimerModule *module, DevicePointer gapLog,
                                   double timeoutSeconds) {
    TimerParams params = makeTimerParams(gpu, gapLog, timeoutSeconds, 1);
    Gpu_launchKernel(gpu, module->recordGaps, 1, 1, 0, (void *[]){&params});
}
