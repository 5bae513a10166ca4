// Calibration_findBudget increases the size of a trial launch until it is long enough to time and,
// if the workload has a transient, until a larger trial has the same throughput. A size is a number
// of updates per thread, or the duration of a time window in seconds.
#include "backend/sampling/calibration.h"

#include <math.h>

// A sample has TARGET_UPDATES updates per thread, but its duration is clamped to
// [MIN_SAMPLE_SECONDS, TARGET_SAMPLE_SECONDS] so that most samples fit in one time slice of a
// shared GPU. A sample also lasts at least MIN_SAMPLE_TICKS timer ticks.
static const double MIN_SAMPLE_SECONDS = 50e-6, TARGET_SAMPLE_SECONDS = 120e-6, TARGET_UPDATES = 64,
                    MIN_SAMPLE_TICKS = 150;
static const double MAX_UPDATES_PER_THREAD = 1 << 22;

typedef struct {
    double initialSize;
    double growthFactor; // size ratio of two compared trials; 0 if trials are not compared
    double tolerance;    // the relative throughput difference that counts as steady
    // The duration at which growth stops, for SAMPLING_PREVIEW and for the other modes. It limits
    // the sample duration, the time window, or with WORKLOAD_AGGREGATING the time that the last
    // growth step added.
    double maxPreviewSeconds, maxSeconds;
} GrowthPolicy;

static const GrowthPolicy GROWTH_POLICIES[] = {
    [WORKLOAD_DIRECT] = {1, 0, 0, 0, 0},
    [WORKLOAD_NON_ATOMIC] = {1, 0, 0, 0.3e-3, 20e-3},
    [WORKLOAD_L1_CACHED] = {1, 3, 0.04, 0, 2e-3},
    [WORKLOAD_EXCEEDS_L2] = {1, 3, 0.04, 0, 2e-3},
    [WORKLOAD_AGGREGATING] = {1, 4, 0.01, 0.1e-3, 0.5e-3},
    [WORKLOAD_TIME_WINDOW] = {80e-6, 4, 0.02, 0.4e-3, 21e-3},
    [WORKLOAD_LATENCY] = {160e-6, 4, 0, 0, 0},
};

typedef struct {
    double size; // 0 before the first trial
    LaunchResult run;
} Trial;

typedef struct {
    const Launcher *launcher;
    const WorkloadTraits *workload;
    Calibration *calibration;
    GrowthPolicy policy;
    bool isPreview;
    Trial previous, current;
} Calibrator;

double Calibration_getGops(const Calibration *calibration, const LaunchResult *run) {
    const double seconds =
        fmax(run->measuredSeconds - calibration->overheadSeconds, run->measuredSeconds / 2);
    return run->updateCount / seconds * 1e-9;
}

static double getRelativeDifference(double a, double b) {
    return a == b ? 0 : fabs(a - b) / fmax(a, b);
}

static double getThroughputChange(const Calibrator *calibrator) {
    return getRelativeDifference(
        Calibration_getGops(calibrator->calibration, &calibrator->previous.run),
        Calibration_getGops(calibrator->calibration, &calibrator->current.run));
}

static bool hasCacheWarmup(WorkloadKind kind) {
    return kind == WORKLOAD_L1_CACHED || kind == WORKLOAD_EXCEEDS_L2;
}

static double getMinSampleSeconds(const Calibrator *calibrator) {
    // The statistics code between two waves of blocks is inside the timed region, so each wave must
    // be long enough to amortize it.
    const double multiWaveSeconds =
        fmin((calibrator->workload->waveCount - 1) * TARGET_SAMPLE_SECONDS, 10e-3);
    return fmax(MIN_SAMPLE_SECONDS + multiWaveSeconds,
                MIN_SAMPLE_TICKS * calibrator->launcher->tickSeconds);
}

static bool hasMeasurableDuration(const Calibrator *calibrator, const Trial *trial) {
    return trial->run.elapsedSeconds > 0.7 * getMinSampleSeconds(calibrator);
}

// Only the unrolled loop reaches the steady-state rate, so counts from 3/4 of a batch are rounded
// to a multiple of LAUNCH_BATCH_SIZE.
static double roundToBatch(double updatesPerThread) {
    if (updatesPerThread < 0.75 * LAUNCH_BATCH_SIZE)
        return fmax(1, ceil(updatesPerThread - 0.2)); // round down an excess of up to 0.2 updates
    return round(fmin(updatesPerThread, MAX_UPDATES_PER_THREAD) / LAUNCH_BATCH_SIZE) *
           LAUNCH_BATCH_SIZE;
}

// Returns the updates per thread needed to reach the target duration, or 0 if `trial->size` is
// sufficient. Start-up time dominates a short trial, so the result tends to be an underestimate.
static double estimateTargetSize(const Calibrator *calibrator, const Trial *trial) {
    const double secondsPerUpdate = trial->run.elapsedSeconds / trial->size;
    double targetSeconds = fmax(getMinSampleSeconds(calibrator),
                                fmin(TARGET_UPDATES * secondsPerUpdate, TARGET_SAMPLE_SECONDS));
    // L1 takes about 16 updates per thread to fill and to drain.
    if (!calibrator->isPreview && calibrator->workload->kind == WORKLOAD_L1_CACHED)
        targetSeconds =
            fmax(fmax(targetSeconds, TARGET_SAMPLE_SECONDS), fmin(16 * secondsPerUpdate, 3e-3));
    const double size = roundToBatch(targetSeconds / secondsPerUpdate);
    const bool isTrialSizeSufficient =
        size <= 1.05 * trial->size ||
        (calibrator->isPreview && hasMeasurableDuration(calibrator, trial));
    return isTrialSizeSufficient ? 0 : size;
}

// Whether the previous trial is large enough to be a sample, and its throughput is within
// `policy.tolerance` of that of the current, larger trial.
static bool isSteady(const Calibrator *calibrator) {
    const LaunchResult *previous = &calibrator->previous.run, *current = &calibrator->current.run;
    const WorkloadKind kind = calibrator->workload->kind;
    if (calibrator->previous.size == 0 ||
        !(getThroughputChange(calibrator) <= calibrator->policy.tolerance))
        return false;
    // With rare conflicts, retrying threads accumulate slowly, and throughput can fall a
    // hundredfold after a short window. The retry count shows that before the throughput does.
    if (kind == WORKLOAD_TIME_WINDOW)
        return !calibrator->isPreview && previous->updateCount >= 64 &&
               getRelativeDifference(previous->retryCount / previous->updateCount,
                                     current->retryCount / current->updateCount) <= 0.15;
    if (kind == WORKLOAD_AGGREGATING)
        return hasMeasurableDuration(calibrator, &calibrator->previous);
    return hasCacheWarmup(kind) && estimateTargetSize(calibrator, &calibrator->previous) == 0;
}

// Returns the updates per thread for WORKLOAD_NON_ATOMIC. The count depends only on `warpsPerSm`,
// and takes about 100 us without contention.
static double getNonAtomicSize(const WorkloadTraits *workload) {
    return workload->warpsPerSm ? roundToBatch(fmin(2048, 16384.0 / workload->warpsPerSm)) : 256;
}

// Returns the next trial size for WORKLOAD_NON_ATOMIC, or 0 to stop. The size grows to
// getNonAtomicSize() if that takes at most `maxSeconds`, and otherwise to 1/8 of it. A preview that
// cannot use the full size, and a kernel too slow for 1/8 of it, use estimateTargetSize() instead.
static double getNextNonAtomicSize(const Calibrator *calibrator, double maxSeconds) {
    const Trial *trial = &calibrator->current;
    const double nonAtomicSize = getNonAtomicSize(calibrator->workload),
                 reducedSize = roundToBatch(nonAtomicSize / 8),
                 secondsPerUpdate = trial->run.elapsedSeconds / trial->size;
    double size = fmin(nonAtomicSize, estimateTargetSize(calibrator, trial));
    if (nonAtomicSize * secondsPerUpdate <= maxSeconds &&
        (calibrator->isPreview || trial->size >= reducedSize))
        size = nonAtomicSize;
    else if (!calibrator->isPreview && reducedSize * secondsPerUpdate <= maxSeconds)
        size = reducedSize;
    return size > trial->size ? size : 0;
}

// Returns the size of the next trial, or 0 if the current trial is the last.
static double getNextSize(const Calibrator *calibrator) {
    const WorkloadTraits *workload = calibrator->workload;
    const GrowthPolicy *policy = &calibrator->policy;
    const LaunchResult *run = &calibrator->current.run;
    const double size = calibrator->current.size, grownSize = size * policy->growthFactor;
    const double maxSeconds =
        calibrator->isPreview ? policy->maxPreviewSeconds : policy->maxSeconds;
    if (workload->kind == WORKLOAD_LATENCY) {
        const bool hasMinLatencyCount = run->latencyCount >= (calibrator->isPreview ? 3 : 32);
        return hasMinLatencyCount || grownSize > workload->deadlineSeconds ? 0 : grownSize;
    }
    if (workload->kind == WORKLOAD_TIME_WINDOW) {
        const bool isUncontended = run->updateCount >= 64 && run->retryCount == 0;
        const double maxWindowSeconds = fmin(run->updateCount > 0 ? maxSeconds : policy->maxSeconds,
                                             workload->deadlineSeconds / 2);
        return (calibrator->isPreview && isUncontended) || grownSize > maxWindowSeconds ? 0
                                                                                        : grownSize;
    }
    if (run->deadlineExceeded)
        return 0;
    if (workload->kind == WORKLOAD_NON_ATOMIC)
        return getNextNonAtomicSize(calibrator, maxSeconds);
    if (workload->kind == WORKLOAD_AGGREGATING) {
        const double maxSize = // 2^26 updates in the grid
            LAUNCH_BATCH_SIZE * ceil(0x1p26 / workload->threadCount / LAUNCH_BATCH_SIZE);
        const double addedSeconds = run->elapsedSeconds - calibrator->previous.run.elapsedSeconds;
        if (size >= maxSize || (calibrator->previous.size > 0 && addedSeconds > maxSeconds))
            return 0;
        const double minSize = size * floor(getMinSampleSeconds(calibrator) / run->elapsedSeconds);
        return fmin(maxSize, fmax(grownSize, minSize));
    }
    const double targetSize = estimateTargetSize(calibrator, &calibrator->current);
    if (targetSize > 0 || policy->growthFactor == 0)
        return targetSize;
    const bool canGrow =
        run->elapsedSeconds * policy->growthFactor <= maxSeconds && size < MAX_UPDATES_PER_THREAD;
    return canGrow ? roundToBatch(grownSize) : 0;
}

static LaunchBudget makeBudget(const WorkloadTraits *workload, double size) {
    const uint32_t unlimitedUpdates = workload->isIdle ? 0 : (uint32_t)MAX_UPDATES_PER_THREAD;
    switch (workload->kind) {
    case WORKLOAD_TIME_WINDOW:
        return (LaunchBudget){unlimitedUpdates, size, .deadlineSeconds = 2 * size};
    case WORKLOAD_LATENCY:
        return (LaunchBudget){unlimitedUpdates, size / 4, .deadlineSeconds = size};
    default: return (LaunchBudget){(uint32_t)size, .deadlineSeconds = workload->deadlineSeconds};
    }
}

static bool runTrial(const Calibrator *calibrator, double size, LaunchResult *run) {
    const Launcher *launcher = calibrator->launcher;
    return launcher->runLaunches(launcher->context, makeBudget(calibrator->workload, size),
                                 FIXED_PLACEMENT, run, 1);
}

// Sets Calibration.overheadSeconds. A launch with no updates measures the round-trip time of the
// final fence. The memory system is idle during the second half of that round trip, so half of it
// is subtracted from each sample.
static bool measureOverhead(Calibrator *calibrator) {
    const WorkloadKind kind = calibrator->workload->kind;
    if (!calibrator->workload->warpsPerSm || !WorkloadKind_hasUpdateCount(kind) ||
        kind == WORKLOAD_AGGREGATING)
        return true;
    LaunchResult run;
    if (!runTrial(calibrator, 0, &run))
        return false;
    if (run.elapsedSeconds >= calibrator->launcher->tickSeconds)
        calibrator->calibration->overheadSeconds = fmin(run.elapsedSeconds / 2, 1e-6);
    return true;
}

// Runs the last trial again and keeps the shorter run, because preemption lengthens a trial and
// would end the growth early. A preview skips the repetition unless its trial was very long.
static bool repeatLastTrial(Calibrator *calibrator) {
    LaunchResult *run = &calibrator->current.run, repeatedRun;
    const WorkloadTraits *workload = calibrator->workload;
    const bool isNonAtomicSize = workload->kind == WORKLOAD_NON_ATOMIC &&
                                 calibrator->current.size == getNonAtomicSize(workload);
    if (!WorkloadKind_hasUpdateCount(workload->kind) || run->deadlineExceeded || isNonAtomicSize ||
        (calibrator->isPreview && run->elapsedSeconds < 16 * getMinSampleSeconds(calibrator)))
        return true;
    if (!runTrial(calibrator, calibrator->current.size, &repeatedRun))
        return false;
    if (repeatedRun.elapsedSeconds < run->elapsedSeconds)
        *run = repeatedRun;
    return true;
}

static void selectTrial(const Calibrator *calibrator) {
    Calibration *calibration = calibrator->calibration;
    const WorkloadKind kind = calibrator->workload->kind;
    const bool isConfirmed = isSteady(calibrator);
    const Trial *trial = isConfirmed ? &calibrator->previous : &calibrator->current;
    calibration->budget = makeBudget(calibrator->workload, trial->size);
    calibration->trial = trial->run;
    if (calibrator->isPreview || calibrator->previous.size == 0)
        return;
    calibration->isUnsteady =
        kind == WORKLOAD_TIME_WINDOW && getThroughputChange(calibrator) > 0.25;
    // A transient adds a constant time to both trials, so its relative error is inversely
    // proportional to the trial size. The factor 1.5 is a margin for the noise of the two launches.
    const double previousSize = calibrator->previous.size, currentSize = calibrator->current.size;
    const double logChange = log(Calibration_getGops(calibration, &calibrator->current.run) /
                                 Calibration_getGops(calibration, &calibrator->previous.run));
    if ((hasCacheWarmup(kind) || kind == WORKLOAD_TIME_WINDOW) && isfinite(logChange))
        calibration->steadyStateError = 1.5 * logChange *
                                        (isConfirmed ? currentSize : previousSize) /
                                        (currentSize - previousSize);
}

bool Calibration_findBudget(const Launcher *launcher, const WorkloadTraits *workload,
                            StoppingRule rule, Calibration *calibration) {
    *calibration = (Calibration){0};
    Calibrator calibrator = {launcher, workload, calibration, GROWTH_POLICIES[workload->kind],
                             .isPreview = rule.mode == SAMPLING_PREVIEW};
    if (hasCacheWarmup(workload->kind))
        calibrator.policy.tolerance *= fmin(1, rule.precisionPct);
    if (!measureOverhead(&calibrator))
        return false;
    for (double size = calibrator.policy.initialSize; size > 0;) {
        calibrator.previous = calibrator.current;
        calibrator.current.size = size;
        if (!runTrial(&calibrator, size, &calibrator.current.run))
            return false;
        if (!isSteady(&calibrator) && getNextSize(&calibrator) == 0 &&
            !repeatLastTrial(&calibrator))
            return false;
        size = isSteady(&calibrator) ? 0 : getNextSize(&calibrator);
    }
    selectTrial(&calibrator);
    return true;
}
