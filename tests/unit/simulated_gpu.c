#include "tests/unit/simulated_gpu.h"

#include "tests/unit.h"

// The preemption times were measured on an H200: a 200 us kernel of another process preempts for
// 570 us, and a busy process for 2.3 ms in every 4.4 ms.
const DeviceModel DEVICE_MODELS[DEVICE_MODEL_COUNT] = {
    {"ideal", .tickSeconds = 32e-9},
    {"ramp", 32e-9, .rampSeconds = 0.9e-6},
    {"spread", 32e-9, 0.5e-6, .placementSpread = 0.08},
    {"1 us timer", 1.024e-6, 0.5e-6, .placementSpread = 0.02},
    {"throttling", 1.024e-6, 0.5e-6, 0.02, .throttleFraction = 0.4},
    {"60 Hz display", 1.024e-6, 0.5e-6, 0.02, 0, 1 / 60.0, .preemptionSeconds = 200e-6},
    {"144 Hz display", 1.024e-6, 0.5e-6, 0.02, 0, 1 / 144.0, .preemptionSeconds = 570e-6},
    {"second process", 32e-9, 0.5e-6, 0.02, 0, 4.4e-3, .preemptionSeconds = 2.3e-3},
    {"slow host", 1.024e-6, 0.5e-6, 0.02, .maxHostDelaySeconds = 5e-3},
    {"bursty process", 32e-9, 0.5e-6, 0.02, 0, 4e-3, 600e-6, .preemptionJitter = 1},
};

const DeviceModel *DeviceModel_find(const char *name) {
    for (size_t i = 0; i < DEVICE_MODEL_COUNT; i++)
        if (strcmp(DEVICE_MODELS[i].name, name) == 0)
            return &DEVICE_MODELS[i];
    return NULL;
}

static double hashToUniform(uint32_t seed, uint32_t index) {
    return (Hash_mix32(Hash_mix32(seed) + index) + 0.5) / 0x1p32;
}

static double hashToNormal(uint32_t seed, uint32_t index) {
    return sqrt(-2 * log(hashToUniform(seed, 2 * index))) *
           cos(2 * M_PI * hashToUniform(seed, 2 * index + 1));
}

double SimulatedGpu_getRandom(SimulatedGpu *gpu) {
    return hashToUniform(~gpu->seed, gpu->randomCount++);
}

KernelModel KernelModel_create(WorkloadKind kind, double groundTruthValue) {
    const WorkloadTraits traits = {kind,
                                   .threadCount = 40 * 32 * 32,
                                   .waveCount = 1,
                                   .deadlineSeconds = 0.075,
                                   .warpsPerSm = 32,
                                   .hasRetryLoop = kind == WORKLOAD_TIME_WINDOW};
    return (KernelModel){traits, groundTruthValue, .transientSeconds = 1e-6,
                         .updatesPerThread = 64};
}

// Returns the time from the start of period number `periodIndex` to its preemption.
static double getPreemptionOffset(const DeviceModel *device, double periodIndex) {
    return (device->preemptionPeriodSeconds - device->preemptionSeconds) *
           (1 - device->preemptionJitter * hashToUniform(0, (uint32_t)periodIndex));
}

// Returns how long the simulated process has run at wall-clock time `timeSeconds`. The process is
// preempted once in each period.
static double convertToRunTime(const DeviceModel *device, double timeSeconds) {
    const double period = device->preemptionPeriodSeconds, gap = device->preemptionSeconds;
    if (period == 0)
        return timeSeconds;
    const double periodIndex = floor(timeSeconds / period);
    const double gapStart = periodIndex * period + getPreemptionOffset(device, periodIndex);
    return timeSeconds - periodIndex * gap - fmin(gap, fmax(0, timeSeconds - gapStart));
}

static void advanceRunTime(SimulatedGpu *gpu, double durationSeconds) {
    const DeviceModel *device = gpu->device;
    const double gap = device->preemptionSeconds, slice = device->preemptionPeriodSeconds - gap;
    const double runTime = convertToRunTime(device, gpu->nowSeconds) + durationSeconds;
    const double periodIndex = gap > 0 ? floor(runTime / slice) : 0;
    const bool isAfterGap =
        runTime - periodIndex * slice > getPreemptionOffset(device, periodIndex);
    gpu->nowSeconds = runTime + (periodIndex + isAfterGap) * gap;
}

// Simulates the kernel recordGaps.
static GapLog waitForGaps(SimulatedGpu *gpu, double timeoutSeconds, uint32_t maxGapCount) {
    const DeviceModel *device = gpu->device;
    const double period = device->preemptionPeriodSeconds;
    advanceRunTime(gpu, 3e-6);
    const double deadline = gpu->nowSeconds + timeoutSeconds;
    GapLog gaps = {0};
    for (int periodIndex = (int)(gpu->nowSeconds / period); gaps.count < maxGapCount;
         periodIndex++) {
        const double gapStart = periodIndex * period + getPreemptionOffset(device, periodIndex);
        if (gapStart > deadline) {
            gpu->nowSeconds = fmax(gpu->nowSeconds, deadline);
            break;
        }
        if (gapStart < gpu->nowSeconds)
            continue;
        gpu->nowSeconds = gapStart + device->preemptionSeconds;
        gaps.beginNs[gaps.count] = (unsigned long long)(gapStart * 1e9);
        gaps.endNs[gaps.count++] = (unsigned long long)(gpu->nowSeconds * 1e9);
    }
    return gaps;
}

static GapLog recordGaps(void *context, double maxDurationSeconds) {
    return waitForGaps(context, maxDurationSeconds, LAUNCH_MAX_GAPS);
}

// Returns the work done in the first `seconds` of a launch, in seconds of steady-state throughput.
static double integrateRate(const KernelModel *kernel, double seconds) {
    return seconds - kernel->transientGain * kernel->transientSeconds *
                         expm1(-seconds / kernel->transientSeconds);
}

static double invertRateIntegral(const KernelModel *kernel, double work) {
    double low = 0, high = work;
    for (int i = 0; i < 30; i++) {
        const double middle = (low + high) / 2;
        *(integrateRate(kernel, middle) < work ? &low : &high) = middle;
    }
    return high;
}

static void simulateUpdateCount(SimulatedGpu *gpu, LaunchBudget budget, double updatesPerSecond,
                                LaunchResult *run) {
    const KernelModel *kernel = &gpu->kernel;
    run->updateCount = (double)budget.updatesPerThread * kernel->traits.threadCount;
    double seconds = invertRateIntegral(kernel, run->updateCount / updatesPerSecond);
    run->deadlineExceeded = seconds > budget.deadlineSeconds;
    if (run->deadlineExceeded) {
        seconds = budget.deadlineSeconds;
        run->updateCount = floor(updatesPerSecond * integrateRate(kernel, seconds));
    }
    advanceRunTime(gpu, seconds + kernel->setupSeconds +
                            gpu->device->rampSeconds * (budget.updatesPerThread ? 1 : 2));
}

// The cycle counter keeps running during a preemption, so the preempted time counts toward the time
// window but performs no updates.
static void simulateTimeWindow(SimulatedGpu *gpu, LaunchBudget budget, double updatesPerSecond,
                               LaunchResult *run) {
    const DeviceModel *device = gpu->device;
    const double startTime = convertToRunTime(device, gpu->nowSeconds);
    const double begin =
                     convertToRunTime(device, gpu->nowSeconds + budget.warmupSeconds) - startTime,
                 end =
                     convertToRunTime(device, gpu->nowSeconds + budget.deadlineSeconds) - startTime;
    const double work = integrateRate(&gpu->kernel, end) - integrateRate(&gpu->kernel, begin);
    run->updateCount = floor(updatesPerSecond * work + SimulatedGpu_getRandom(gpu));
    run->retryCount = run->updateCount * -expm1(-end / gpu->kernel.transientSeconds);
    run->deadlineExceeded = true;
    gpu->nowSeconds += budget.deadlineSeconds;
    advanceRunTime(gpu, 1e-6);
}

static LaunchResult simulateLaunch(SimulatedGpu *gpu, LaunchBudget budget, uint32_t placement) {
    const DeviceModel *device = gpu->device;
    const WorkloadKind kind = gpu->kernel.traits.kind;
    const double startTime = gpu->nowSeconds, tick = device->tickSeconds;
    const double clockRatio = 1 - device->throttleFraction * pow(sin(2 * M_PI * startTime), 2);
    const double speedFactor = exp(device->placementSpread * hashToNormal(gpu->seed, placement) +
                                   0.003 * hashToNormal(gpu->seed + 1, gpu->launchCount++));
    const uint32_t period = gpu->kernel.badOccupancyPeriod;
    const bool occupancyMatches = !period || gpu->launchCount % period != 0;
    const double updatesPerSecond =
        gpu->kernel.groundTruthValue * 1e9 * speedFactor * clockRatio / (occupancyMatches ? 1 : 2);
    LaunchResult run = {.clockMhz = NOMINAL_CLOCK_MHZ * clockRatio,
                        .occupancyMatches = occupancyMatches};
    if (kind == WORKLOAD_LATENCY) {
        const double cycles = gpu->kernel.groundTruthValue / speedFactor;
        run.latencyCount =
            (uint32_t)fmin(LAUNCH_MAX_LATENCIES, (budget.deadlineSeconds - budget.warmupSeconds) *
                                                     run.clockMhz * 1e6 / cycles);
        // The first sample of each chain of 8 has a 20% lower latency.
        for (uint32_t i = 0; i < run.latencyCount; i++)
            run.latencyCycles[i] = (float)(i % 8 ? cycles : 0.8 * cycles);
        advanceRunTime(gpu, budget.deadlineSeconds);
    } else if (kind == WORKLOAD_TIME_WINDOW) {
        simulateTimeWindow(gpu, budget, updatesPerSecond, &run);
    } else {
        simulateUpdateCount(gpu, budget, updatesPerSecond, &run);
    }
    run.elapsedSeconds = tick * fmax(0.5, floor(gpu->nowSeconds / tick) - floor(startTime / tick));
    run.measuredSeconds = kind == WORKLOAD_TIME_WINDOW
                              ? budget.deadlineSeconds - budget.warmupSeconds
                              : run.elapsedSeconds;
    return run;
}

static bool runLaunches(void *context, LaunchBudget budget, uint32_t firstPlacement,
                        LaunchResult *runs, uint32_t launchCount) {
    SimulatedGpu *gpu = context;
    assert_between(launchCount, 1, MAX_QUEUED_LAUNCHES);
    double previousEndTime = gpu->nowSeconds;
    gpu->nowSeconds += 15e-6 + gpu->device->maxHostDelaySeconds * SimulatedGpu_getRandom(gpu);
    for (uint32_t i = 0; i < launchCount; i++) {
        advanceRunTime(gpu, gpu->kernel.clearSeconds + 3e-6 + 1e-6 * SimulatedGpu_getRandom(gpu));
        GapLog gaps = {0};
        if (budget.alignmentTimeoutSeconds > 0) {
            gaps = waitForGaps(gpu, budget.alignmentTimeoutSeconds, 1);
            advanceRunTime(gpu, 2e-6);
        }
        const double queueDelaySeconds = gpu->nowSeconds - previousEndTime;
        const double sliceOffsetSeconds = gpu->nowSeconds - (double)gaps.endNs[0] * 1e-9;
        runs[i] = simulateLaunch(gpu, budget, firstPlacement + i);
        runs[i].queueDelaySeconds = queueDelaySeconds;
        runs[i].isAligned = gaps.count > 0;
        runs[i].sliceOffsetSeconds = sliceOffsetSeconds;
        previousEndTime = gpu->nowSeconds;
    }
    return true;
}

static PreemptionStats measurePreemption(void *context, double minDurationSeconds) {
    SimulatedGpu *gpu = context;
    const DeviceModel *device = gpu->device;
    advanceRunTime(gpu, 20e-6);
    const double startTime = gpu->nowSeconds;
    gpu->nowSeconds += minDurationSeconds;
    advanceRunTime(gpu, 1e-6);
    const double elapsedSeconds = gpu->nowSeconds - startTime;
    const double gapSeconds = elapsedSeconds - convertToRunTime(device, gpu->nowSeconds) +
                              convertToRunTime(device, startTime);
    const double gapCount =
        device->preemptionSeconds > 0 ? gapSeconds / device->preemptionSeconds : 0;
    return (PreemptionStats){(uint32_t)round(gapCount), gapSeconds, elapsedSeconds};
}

void SimulatedGpu_measure(SimulatedGpu *gpu, StoppingRule rule, Result *result) {
    const Launcher launcher = {gpu, runLaunches, measurePreemption, gpu->device->tickSeconds,
                               gpu->cannotAlign ? NULL : recordGaps};
    const WorkloadTraits *traits = &gpu->kernel.traits;
    Calibration calibration = {
        .budget = {gpu->kernel.updatesPerThread, .deadlineSeconds = traits->deadlineSeconds}};
    SamplingSummary summary;
    if (traits->kind == WORKLOAD_FIXED)
        runLaunches(gpu, calibration.budget, FIXED_PLACEMENT, &calibration.trial, 1);
    else
        assert_true(Calibration_findBudget(&launcher, traits, rule, &calibration));
    assert_true(Sampler_measure(&launcher, traits, rule, &calibration, result, &summary));
}
