#include "backend/sampling/sampler.h"

#include <math.h>

#include "backend/sampling/time_slices.h"
#include "results/stats.h"

// The relative variation of the median between processes, which cannot be estimated from the
// samples of one process.
static const double PROCESS_DRIFT_FRACTION = 0.003;
// The maximum total duration of one batch. Enqueued launches cannot be cancelled, so this bounds
// the cancellation latency.
static const double MAX_QUEUE_SECONDS = 1.5e-3;
static const double MIN_LAUNCH_GAP_SECONDS = 5e-6;
// Samples shorter than this are rarely preempted, even on a busy GPU.
static const double LONG_SAMPLE_SECONDS = 400e-6;
// The duration range of a preemption probe. The minimum exceeds one GPU time slice, and the maximum
// exceeds one display frame at 60 Hz.
static const double MIN_PROBE_SECONDS = 2.5e-3, MAX_PROBE_SECONDS = 20e-3;
// The maximum duration of Launcher.recordGaps: three display frames at 60 Hz.
static const double GAP_LOG_SECONDS = 51e-3;
// With at least this many preemptions per launch, the median sample may be a preempted one.
static const double MIN_GAPS_PER_LAUNCH = 0.25;
// Another process that takes more than this fraction of the GPU's time disturbs samples.
static const double CONTENDED_GAP_FRACTION = 0.25;
enum { MAX_EMPTY_BATCHES = 12, LATENCIES_PER_LAUNCH = 8 };

typedef struct {
    const Launcher *launcher;
    const WorkloadTraits *workload;
    StoppingRule rule;
    const Calibration *calibration;
    Result *result;
    SamplingSummary summary;
    uint32_t nextPlacement;
    // One value per launch: its throughput, or its median latency. The latencies of a launch share
    // a placement, so only these values are independent.
    float launchMeasurements[MAX_SAMPLES];
    uint32_t launchCount;
    uint32_t delayedLaunchCount; // launches that started late
    uint32_t alignedLaunchCount;
    double retryCount;
    double minLaunchSeconds;
    double maxConfirmedSeconds; // longest slow launch whose duration a repetition confirmed
    double launchGapSeconds;    // time between queued launches, including clearing the table
    double totalSampleSeconds;  // GPU time of the samples so far
    uint32_t clockCount;
    float clocksMhz[MAX_SAMPLES];
    const TimeSlices *timeSlices; // if not NULL, launches are aligned and corrected for preemption
    CorrectionBounds correctionBounds;
} Sampler;

static Sampler createSampler(const Launcher *launcher, const WorkloadTraits *workload,
                             StoppingRule rule, const Calibration *calibration, Result *result) {
    return (Sampler){launcher,
                     workload,
                     rule,
                     calibration,
                     result,
                     .nextPlacement = FIXED_PLACEMENT + 1,
                     .minLaunchSeconds = calibration->trial.elapsedSeconds,
                     .launchGapSeconds = MIN_LAUNCH_GAP_SECONDS,
                     .correctionBounds = {1, 1}};
}

static bool runLaunches(Sampler *sampler, uint32_t firstPlacement, LaunchResult *runs,
                        uint32_t launchCount) {
    const Launcher *launcher = sampler->launcher;
    LaunchBudget budget = sampler->calibration->budget;
    if (sampler->timeSlices)
        budget = TimeSlices_adjustBudget(sampler->timeSlices, budget,
                                         sampler->workload->deadlineSeconds);
    if (!launcher->runLaunches(launcher->context, budget, firstPlacement, runs, launchCount))
        return false;
    double minGapSeconds = INFINITY;
    for (uint32_t i = 0; i < launchCount; i++) {
        if (sampler->timeSlices)
            TimeSlices_correctLaunch(sampler->timeSlices, budget, &runs[i],
                                     &sampler->correctionBounds);
        if (runs[i].occupancyMatches)
            sampler->minLaunchSeconds = fmin(sampler->minLaunchSeconds, runs[i].elapsedSeconds);
        if (i > 0) // the delay of the first launch is measured by the host
            minGapSeconds = fmin(minGapSeconds, runs[i].queueDelaySeconds);
    }
    if (launchCount > 1)
        sampler->launchGapSeconds = fmax(MIN_LAUNCH_GAP_SECONDS, minGapSeconds);
    return true;
}

static bool isSlowOutlier(const Sampler *sampler, double launchSeconds, double referenceSeconds) {
    const double maxSlowdown = sampler->workload->hasRetryLoop ? 2 : 1.25;
    return launchSeconds > maxSlowdown * referenceSeconds + MIN_PREEMPTION_SECONDS;
}

// An unfavorable placement can lengthen a launch as much as a preemption does, and discarding such
// launches would bias the median throughput upwards. A slow `run` is therefore repeated at the same
// `placement`, and replaced only if the repetition is significantly faster.
static bool replaceIfPreempted(Sampler *sampler, LaunchResult *run, uint32_t placement) {
    const double referenceSeconds = fmax(sampler->minLaunchSeconds, sampler->maxConfirmedSeconds);
    if (!run->occupancyMatches || !isSlowOutlier(sampler, run->elapsedSeconds, referenceSeconds))
        return true;
    LaunchResult repeatedRun;
    if (!runLaunches(sampler, placement, &repeatedRun, 1))
        return false;
    if (isSlowOutlier(sampler, run->elapsedSeconds, repeatedRun.elapsedSeconds)) {
        sampler->result->disturbedCount++;
        *run = repeatedRun;
    } else {
        sampler->maxConfirmedSeconds = fmin(run->elapsedSeconds, repeatedRun.elapsedSeconds);
    }
    return true;
}

// Appends up to LATENCIES_PER_LAUNCH consecutive latencies of `run` to the samples. The start index
// varies between launches, because a latency depends on its index in the probe's unrolled chain.
static void addLatencies(Sampler *sampler, const LaunchResult *run) {
    Result *result = sampler->result;
    const uint32_t retainedLatencyCount = sampler->rule.fixedSampleCount ? 1 : LATENCIES_PER_LAUNCH;
    for (uint32_t i = 0;
         i < retainedLatencyCount && i < run->latencyCount && result->sampleCount < MAX_SAMPLES;
         i++)
        result->samples[result->sampleCount++] =
            run->latencyCycles[(run->latencyCount / 2 + sampler->launchCount + i) %
                               run->latencyCount];
}

static void addSample(Sampler *sampler, const LaunchResult *run) {
    Result *result = sampler->result;
    SamplingSummary *summary = &sampler->summary;
    summary->hasBadOccupancy = !run->occupancyMatches;
    if (summary->hasBadOccupancy)
        return;
    const bool isLatency = sampler->workload->kind == WORKLOAD_LATENCY;
    if (isLatency && !run->latencyCount)
        return;
    const float value =
        (float)(isLatency ? Stats_computePercentile(run->latencyCycles, run->latencyCount, 0.5)
                          : Calibration_getGops(sampler->calibration, run));
    if (isLatency)
        addLatencies(sampler, run);
    else
        result->samples[result->sampleCount++] = value;
    sampler->launchMeasurements[sampler->launchCount++] = value;
    if (run->clockMhz > 0)
        sampler->clocksMhz[sampler->clockCount++] = (float)run->clockMhz;

    sampler->delayedLaunchCount += run->queueDelaySeconds > 3 * MIN_PREEMPTION_SECONDS;
    sampler->alignedLaunchCount += run->isAligned;
    sampler->totalSampleSeconds += run->elapsedSeconds + sampler->launchGapSeconds;
    sampler->retryCount += run->retryCount;
    summary->updateCount += run->updateCount;
    summary->retryAborted |= run->retryAborted;
    summary->isTruncated |=
        run->deadlineExceeded && WorkloadKind_hasUpdateCount(sampler->workload->kind);
}

static double getSystematicError(const Sampler *sampler) {
    if (sampler->workload->kind == WORKLOAD_LATENCY)
        return PROCESS_DRIFT_FRACTION;
    // Half the measurement resolution, as a relative error. The resolution is one update for
    // WORKLOAD_TIME_WINDOW, and otherwise one timer tick.
    const double quantizationError =
        sampler->workload->kind == WORKLOAD_TIME_WINDOW
            ? fmax(1, sampler->result->sampleCount) / fmax(1, sampler->summary.updateCount) / 2
            : sampler->launcher->tickSeconds / fmax(sampler->minLaunchSeconds, 1e-6) / 2;
    return hypot(PROCESS_DRIFT_FRACTION, quantizationError);
}

// Returns the part of the interval's relative half-width that more samples cannot reduce.
static double getIrreducibleError(const Sampler *sampler) {
    return getSystematicError(sampler) + fabs(sampler->calibration->steadyStateError) / 2;
}

static uint32_t getBatchSize(const Sampler *sampler) {
    const double launchSeconds = sampler->minLaunchSeconds + sampler->launchGapSeconds;
    const uint32_t remainingSamples = Stopping_getRemainingSamples(
        sampler->rule, sampler->launchMeasurements, sampler->launchCount,
        (SamplingState){launchSeconds, getIrreducibleError(sampler), sampler->totalSampleSeconds});
    // An aligned launch waits for milliseconds, which exceeds MAX_QUEUE_SECONDS.
    const uint32_t maxLaunchCount = sampler->timeSlices ? 1 : MAX_QUEUED_LAUNCHES;
    return (uint32_t)ceil(
        fmin(fmin(remainingSamples, maxLaunchCount), MAX_QUEUE_SECONDS / launchSeconds));
}

static bool collectSamples(Sampler *sampler) {
    const bool isProbeStalled =
        sampler->workload->kind == WORKLOAD_LATENCY && !sampler->calibration->trial.latencyCount;
    const uint32_t maxEmptyBatches = isProbeStalled ? 1 : MAX_EMPTY_BATCHES;
    for (uint32_t emptyBatchCount = 0;
         emptyBatchCount < maxEmptyBatches && !sampler->summary.isTruncated;) {
        const uint32_t launchCount = getBatchSize(sampler),
                       previousLaunchCount = sampler->launchCount;
        if (launchCount == 0)
            break;
        LaunchResult runs[MAX_QUEUED_LAUNCHES];
        if (!runLaunches(sampler, sampler->nextPlacement, runs, launchCount))
            return false;
        for (uint32_t i = 0; i < launchCount; i++) {
            if (!replaceIfPreempted(sampler, &runs[i], sampler->nextPlacement++))
                return false;
            addSample(sampler, &runs[i]);
        }
        emptyBatchCount = sampler->launchCount == previousLaunchCount ? emptyBatchCount + 1 : 0;
    }
    return true;
}

// Whether the calibration trial also counts as a sample: in a preliminary result, or if the trial
// took too long to discard.
static bool isTrialUsedAsSample(const Sampler *sampler) {
    const LaunchResult *trial = &sampler->calibration->trial;
    if (sampler->workload->kind == WORKLOAD_FIXED)
        return trial->elapsedSeconds > MAX_QUEUE_SECONDS;
    return StoppingRule_isPreliminary(sampler->rule) ||
           (WorkloadKind_hasUpdateCount(sampler->workload->kind) && trial->deadlineExceeded);
}

static bool hasLongSamples(const Sampler *sampler) {
    return sampler->minLaunchSeconds > LONG_SAMPLE_SECONDS &&
           sampler->workload->kind != WORKLOAD_LATENCY;
}

// replaceIfPreempted cannot detect a preemption that affects most launches, so a probe measures the
// frequency and duration of preemptions. Returns no gaps if the samples are unlikely to be
// affected.
static PreemptionStats measurePreemption(const Sampler *sampler) {
    if (sampler->rule.mode == SAMPLING_PREVIEW || !sampler->launchCount ||
        !(hasLongSamples(sampler) || sampler->delayedLaunchCount))
        return (PreemptionStats){0};
    const Launcher *launcher = sampler->launcher;
    const double probeSeconds =
        fmax(MIN_PROBE_SECONDS,
             fmin(sampler->minLaunchSeconds / MIN_GAPS_PER_LAUNCH, MAX_PROBE_SECONDS));
    const PreemptionStats stats = launcher->measurePreemption(launcher->context, probeSeconds);
    return stats.gapCount && probeSeconds < MAX_PROBE_SECONDS // too short to measure the period
               ? launcher->measurePreemption(launcher->context, MAX_PROBE_SECONDS)
               : stats;
}

static double getGapsPerLongSample(const Sampler *sampler, PreemptionStats stats) {
    return stats.gapCount && hasLongSamples(sampler) ? stats.gapCount * sampler->minLaunchSeconds /
                                                           (stats.elapsedSeconds - stats.gapSeconds)
                                                     : 0;
}

static bool isGpuContended(PreemptionStats stats) {
    return stats.gapSeconds > CONTENDED_GAP_FRACTION * stats.elapsedSeconds;
}

static void reportPreemption(Result *result, PreemptionStats stats, const char *action) {
    result->preemptedPct = ceil(100 * stats.gapSeconds / stats.elapsedSeconds);
    Result_appendNote(result, "%s for another process, which took %.0f%% of the GPU's time", action,
                      result->preemptedPct);
}

// For samples that are not corrected, raises `result->gopsHigh` by the most that the median sample
// can have lost to preemption.
static void widenForPreemption(Sampler *sampler, PreemptionStats stats) {
    Result *result = sampler->result;
    const double gapsPerLaunch = getGapsPerLongSample(sampler, stats);
    const bool isMedianPreempted = gapsPerLaunch >= 0.5;
    // The other process may also have evicted the cache lines of a delayed sample.
    if (isGpuContended(stats))
        result->disturbedCount +=
            isMedianPreempted ? result->sampleCount : sampler->delayedLaunchCount;
    if (!(gapsPerLaunch >= MIN_GAPS_PER_LAUNCH))
        return;
    const double runSeconds = stats.elapsedSeconds - stats.gapSeconds;
    double maxGops =
        result->gopsHigh * (1 + stats.gapSeconds / runSeconds * fmin(2, 1 + 1 / gapsPerLaunch));
    if (!isMedianPreempted)
        maxGops = fmin(maxGops, Stats_computePercentile(result->samples, result->sampleCount, 1));
    if (!(maxGops > result->gopsHigh))
        return;
    result->gopsHigh = Result_roundValue(maxGops);
    reportPreemption(result, stats, "widened");
}

// Widens the interval of corrected samples by the uncertainty of the correction.
static void applyCorrectionBounds(Sampler *sampler, PreemptionStats stats) {
    Result *result = sampler->result;
    result->gopsLow = Result_roundValue(result->gopsLow * sampler->correctionBounds.lowFactor);
    result->gopsHigh = Result_roundValue(result->gopsHigh * sampler->correctionBounds.highFactor);
    // The other process may have evicted the cache lines of every sample.
    if (isGpuContended(stats))
        result->disturbedCount += result->sampleCount;
    reportPreemption(result, stats, sampler->alignedLaunchCount ? "corrected" : "widened");
}

// If the median sample may be preempted, measures `timeSlices`, and replaces all samples with
// aligned and corrected ones. Returns false if Launcher.runLaunches fails.
static bool resampleIfPreempted(Sampler *sampler, PreemptionStats stats, TimeSlices *timeSlices) {
    const Launcher *launcher = sampler->launcher;
    if (!launcher->recordGaps || StoppingRule_isPreliminary(sampler->rule) ||
        !(getGapsPerLongSample(sampler, stats) >= MIN_GAPS_PER_LAUNCH))
        return true;
    const GapLog gaps = launcher->recordGaps(launcher->context, GAP_LOG_SECONDS);
    if (!TimeSlices_init(timeSlices, &gaps))
        return true;
    *sampler = createSampler(launcher, sampler->workload, sampler->rule, sampler->calibration,
                             sampler->result);
    sampler->timeSlices = timeSlices;
    sampler->result->sampleCount = sampler->result->disturbedCount = 0;
    return collectSamples(sampler);
}

static void summarizeClock(Sampler *sampler) {
    if (!sampler->clockCount)
        return;
    const double minMhz = Stats_computePercentile(sampler->clocksMhz, sampler->clockCount, 0),
                 maxMhz = Stats_computePercentile(sampler->clocksMhz, sampler->clockCount, 1);
    sampler->result->clockMhz =
        round(Stats_computePercentile(sampler->clocksMhz, sampler->clockCount, 0.5));
    sampler->summary.hasVaryingClock = maxMhz > 1.03 * minMhz;
    if (sampler->summary.hasVaryingClock)
        Result_appendNote(sampler->result,
                          "the clock varied between %.0f and %.0f MHz: warming up or throttling",
                          minMhz, maxMhz);
}

// Recomputes the confidence interval from the per-launch medians in `launchMeasurements`. The
// latencies of one launch are correlated, so the interval of the pooled latencies is too narrow.
static void setLatencyInterval(Sampler *sampler) {
    Result *result = sampler->result;
    const Estimate estimate = Stats_estimateMedian(
        sampler->launchMeasurements, sampler->launchCount, getSystematicError(sampler));
    result->cyclesLow =
        Result_roundValue(estimate.low > result->cycles ? result->cycles : estimate.low);
    result->cyclesHigh =
        Result_roundValue(estimate.high < result->cycles ? result->cycles : estimate.high);
}

static void summarizeSamples(Sampler *sampler, PreemptionStats preemption) {
    Result *result = sampler->result;
    const Calibration *calibration = sampler->calibration;
    const double updateCount = sampler->summary.updateCount;
    if (sampler->workload->kind != WORKLOAD_LATENCY) {
        result->updatesPerSample = round(updateCount / result->sampleCount);
        if (sampler->workload->hasRetryLoop)
            result->retriesPerUpdate = Result_roundValue(sampler->retryCount / updateCount);
    }
    Result_summarizeSamples(result, getSystematicError(sampler));
    if (sampler->workload->kind == WORKLOAD_LATENCY)
        setLatencyInterval(sampler);
    // `steadyStateError` biases all samples equally, so it is applied in full to one bound of the
    // confidence interval.
    double *bound = calibration->steadyStateError > 0 ? &result->gopsHigh : &result->gopsLow;
    *bound = Result_roundValue(*bound * exp(calibration->steadyStateError));
    summarizeClock(sampler);
    if (sampler->workload->kind == WORKLOAD_NON_ATOMIC && !sampler->summary.isTruncated)
        Result_appendNote(result, "%u updates per thread", calibration->budget.updatesPerThread);
    if (calibration->isUnsteady)
        Result_appendNote(result, "throughput was still changing after %.0f ms",
                          sampler->minLaunchSeconds * 1e3);
    else if (50 * fabs(calibration->steadyStateError) > sampler->rule.precisionPct)
        Result_appendNote(result, "throughput depends on the launch duration");
    Stopping_annotateResult(sampler->rule, result, getIrreducibleError(sampler));
    if (sampler->timeSlices)
        applyCorrectionBounds(sampler, preemption);
    else
        widenForPreemption(sampler, preemption);
}

bool Sampler_measure(const Launcher *launcher, const WorkloadTraits *workload, StoppingRule rule,
                     const Calibration *calibration, Result *result, SamplingSummary *summary) {
    Sampler sampler = createSampler(launcher, workload, rule, calibration, result);
    if (isTrialUsedAsSample(&sampler))
        addSample(&sampler, &calibration->trial);
    if (!collectSamples(&sampler))
        return false;
    const PreemptionStats preemption = measurePreemption(&sampler);
    TimeSlices timeSlices;
    if (!resampleIfPreempted(&sampler, preemption, &timeSlices))
        return false;
    if (result->sampleCount)
        summarizeSamples(&sampler, preemption);
    *summary = sampler.summary;
    return true;
}
