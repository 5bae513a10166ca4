#include "backend/cuda/sampling.h"

#include "backend/cuda/interference.h"
#include "backend/cuda/verify.h"
#include "backend/sampling/sampler.h"
#include "backend/verify_result.h"
#include "config/element_type.h"
#include "results/stats.h"

// A launch must end within 100 ms, including the updates that are in flight at the deadline.
static const double DEADLINE_SECONDS = 0.075, HOST_DEADLINE_SECONDS = 0.025;
static const double VERIFY_UPDATE_COUNT = 1 << 23;
enum { MAX_OCCUPANCY_MISMATCHES = 4 };

// Implements Launcher.runLaunches. `userData` is a LaunchContext.
static bool runLaunches(void *userData, LaunchBudget budget, uint32_t firstPlacement,
                        LaunchResult *runs, uint32_t launchCount) {
    LaunchContext *context = userData;
    if (!MeasureRequest_heartbeatAndCheckActive(context->request) ||
        !Launch_runBenchmark(context, budget, firstPlacement, runs, launchCount))
        return false;
    for (uint32_t i = 0; i < launchCount && firstPlacement != FIXED_PLACEMENT; i++)
        context->occupancyMismatchCount =
            runs[i].occupancyMatches ? 0 : context->occupancyMismatchCount + 1;
    if (context->occupancyMismatchCount >= MAX_OCCUPANCY_MISMATCHES)
        LaunchContext_limitBlocksPerSm(context);
    return true;
}

static PreemptionStats measurePreemption(void *userData, double minDurationSeconds) {
    LaunchContext *context = userData;
    return Interference_measurePreemption(context->gpu, &context->timerModule, minDurationSeconds);
}

static GapLog recordGaps(void *userData, double maxDurationSeconds) {
    LaunchContext *context = userData;
    const LaunchConfig *config = &context->config;
    const uint32_t residentBlockCount =
        (uint32_t)fmin(config->gridSize, context->gpu->limits.smCount * config->blocksPerSm);
    return Interference_recordGaps(context->gpu, &context->timerModule, residentBlockCount,
                                   config->partition.blockSize, maxDurationSeconds);
}

static Launcher makeLauncher(LaunchContext *context) {
    return (Launcher){context, runLaunches, measurePreemption, context->gpu->tickSeconds,
                      recordGaps};
}

static WorkloadKind getWorkloadKind(const LaunchContext *context) {
    const KernelVariant *variant = &context->variant;
    const double tableBytes =
        (double)context->params.elementCount * Element_getInfo(&variant->point).sizeBytes;
    if (variant->point.metric == METRIC_LATENCY)
        return WORKLOAD_LATENCY;
    if (context->config.partition.totalUpdates)
        return WORKLOAD_FIXED;
    if (Variant_hasAnyTrait(variant, TRAIT_COMBINES))
        return WORKLOAD_AGGREGATING;
    if (variant->hasRetryLoop)
        return WORKLOAD_TIME_WINDOW;
    if (Variant_hasAnyTrait(variant, TRAIT_RACES) && !TableLayout_isPerBlock(&variant->point))
        return WORKLOAD_NON_ATOMIC;
    if (Variant_hasAnyTrait(variant, TRAIT_RACES | TRAIT_SKIPS))
        return WORKLOAD_L1_CACHED;
    return tableBytes > 4.0 * (double)context->gpu->l2Bytes ? WORKLOAD_EXCEEDS_L2 : WORKLOAD_DIRECT;
}

static WorkloadTraits getWorkloadTraits(const LaunchContext *context) {
    const Point *point = &context->variant.point;
    return (WorkloadTraits){
        .kind = getWorkloadKind(context),
        .threadCount = context->config.partition.activeThreadCount,
        .waveCount = context->waveCount,
        .deadlineSeconds = point->space == SPACE_HOST ? HOST_DEADLINE_SECONDS : DEADLINE_SECONDS,
        .warpsPerSm = context->config.warpsPerSm,
        .hasRetryLoop = context->variant.hasRetryLoop,
        .isIdle = point->metric == METRIC_LATENCY && point->probe == PROBE_IDLE,
    };
}

// Returns the time in which every resident thread makes one update, extrapolated from 1/64 of the
// blocks.
static double estimateHostIterationSeconds(const LaunchContext *context) {
    const DeviceLimits *limits = &context->gpu->limits;
    const double residentBlocks =
        fmin(context->config.gridSize, (double)limits->smCount * limits->maxWarpsPerSm * WARP_SIZE /
                                           context->config.partition.blockSize);
    LaunchContext reducedContext = *context;
    reducedContext.config.gridSize = (uint32_t)ceil(residentBlocks / 64);
    const LaunchBudget budget = {.updatesPerThread = 1, .deadlineSeconds = 20e-6};
    LaunchResult runs[2];
    if (!Launch_runBenchmark(&reducedContext, budget, FIXED_PLACEMENT, runs, 2))
        return NAN;
    return fmin(runs[0].elapsedSeconds, runs[1].elapsedSeconds) * residentBlocks /
           reducedContext.config.gridSize;
}

// Fails if one update per thread would take too long in host memory, where the updates in flight at
// the deadline can alone exceed the 100 ms launch limit. The time of an aggregating kernel depends
// on its data, so twice the time of `red` is used as an upper bound.
static bool checkHostIterationTime(const LaunchContext *context, Error *error) {
    double iterationSeconds;
    if (context->variant.point.space != SPACE_HOST)
        return true;
    if (Variant_hasAnyTrait(&context->variant, TRAIT_COMBINES)) {
        LaunchContext directContext;
        const Point point = Point_copyWithNumber(context->variant.point, KNOB_KERNEL, KERNEL_RED);
        const bool isOpen =
            LaunchContext_open(&directContext, context->gpu, context->request, &point, 0, error);
        iterationSeconds = isOpen ? 2 * estimateHostIterationSeconds(&directContext) : NAN;
        LaunchContext_close(&directContext);
    } else {
        iterationSeconds = estimateHostIterationSeconds(context);
    }
    return iterationSeconds < 2 * HOST_DEADLINE_SECONDS ||
           (!isnan(iterationSeconds) &&
            FAIL(error, ERROR_UNSUPPORTED,
                 "one update per thread could take %.0f ms in host memory, above the launch limit "
                 "of 100 ms; lower --warps or --lanes",
                 iterationSeconds * 1e3));
}

// Verification runs the same code and address pattern as a sample, with fewer updates.
static LaunchBudget makeVerifyBudget(const WorkloadTraits *workload, StoppingRule rule,
                                     LaunchBudget sampleBudget) {
    const double updateCount = VERIFY_UPDATE_COUNT / (rule.mode == SAMPLING_PREVIEW ? 4 : 1);
    const double updatesPerThread =
        fmin(fmax(updateCount / workload->threadCount, LAUNCH_BATCH_SIZE + 1), 4096);
    if (WorkloadKind_hasUpdateCount(workload->kind))
        return (LaunchBudget){(uint32_t)fmin(sampleBudget.updatesPerThread, updatesPerThread),
                              .deadlineSeconds = workload->deadlineSeconds};
    return (LaunchBudget){(uint32_t)updatesPerThread,
                          .deadlineSeconds = fmin(sampleBudget.deadlineSeconds, 1e-3)};
}

// Verifies a fixed workload, and stores the verification launch in `calibration->trial`.
static bool verifyFixedWorkload(LaunchContext *context, const WorkloadTraits *workload,
                                Calibration *calibration, VerifyResult *verifyResult) {
    const WorkPartition *partition = &context->config.partition;
    const double runsPerThread =
        ceil((double)partition->totalUpdates / partition->activeThreadCount / partition->runLength);
    const LaunchBudget budget = {(uint32_t)runsPerThread * partition->runLength,
                                 .deadlineSeconds = workload->deadlineSeconds};
    if (!Verify_runKernel(context, budget, verifyResult))
        return false;
    *calibration = (Calibration){budget, .trial = verifyResult->run};
    return true;
}

static bool sampleAndVerify(LaunchContext *context, Result *result, SamplingSummary *summary,
                            VerifyResult *verifyResult) {
    const Launcher launcher = makeLauncher(context);
    const WorkloadTraits workload = getWorkloadTraits(context);
    const StoppingRule rule = context->request->stoppingRule;
    Calibration calibration;
    if (workload.kind == WORKLOAD_FIXED)
        return verifyFixedWorkload(context, &workload, &calibration, verifyResult) &&
               Sampler_measure(&launcher, &workload, rule, &calibration, result, summary);
    return Calibration_findBudget(&launcher, &workload, rule, &calibration) &&
           Sampler_measure(&launcher, &workload, rule, &calibration, result, summary) &&
           MeasureRequest_heartbeatAndCheckActive(context->request) &&
           Verify_runKernel(context, makeVerifyBudget(&workload, rule, calibration.budget),
                            verifyResult);
}

static void appendDeviceNotes(const LaunchContext *context, const SamplingSummary *summary,
                              Result *result) {
    const Gpu *gpu = context->gpu;
    if (gpu->isMpsEnabled) {
        result->disturbedCount += result->sampleCount;
        Result_appendNote(result, "under MPS, other processes may slow any sample undetected");
    }
    if (!summary->hasVaryingClock && result->clockMhz < 0.9 * gpu->nominalClockMhz)
        Result_appendNote(result, "the clock was %.0f of %.0f MHz", result->clockMhz,
                          gpu->nominalClockMhz);
    if (summary->isTruncated && context->config.partition.totalUpdates)
        Result_appendNote(result, "stopped at the time limit, after %.2g%% of the updates",
                          100 * result->updatesPerSample / context->config.partition.totalUpdates);
}

static bool reportNoSamples(const LaunchContext *context, const SamplingSummary *summary,
                            Error *error) {
    const bool usesClusters = context->variant.point.space == SPACE_CLUSTER;
    if (summary->hasBadOccupancy)
        return FAIL(error, usesClusters ? ERROR_UNSUPPORTED : ERROR_FAILED,
                    "the GPU did not schedule %u warps on every SM: %s", context->config.warpsPerSm,
                    usesClusters ? "it does not distribute clusters of this size evenly"
                                 : "is part of it reserved?");
    return FAIL(error, ERROR_UNSUPPORTED,
                "too slow to measure: no update finished within a launch; lower --warps");
}

double Sampling_estimateRate(LaunchContext *context) {
    enum { ESTIMATE_LAUNCH_COUNT = 5 };
    const Launcher launcher = makeLauncher(context);
    const WorkloadTraits workload = getWorkloadTraits(context);
    Calibration calibration;
    Error error;
    LaunchResult runs[ESTIMATE_LAUNCH_COUNT];
    if (workload.kind == WORKLOAD_FIXED || !checkHostIterationTime(context, &error) ||
        !Calibration_findBudget(&launcher, &workload, context->request->stoppingRule,
                                &calibration) ||
        !runLaunches(context, calibration.budget, FIXED_PLACEMENT + 1, runs, ESTIMATE_LAUNCH_COUNT))
        return NAN;
    float rates[ESTIMATE_LAUNCH_COUNT];
    for (size_t i = 0; i < ESTIMATE_LAUNCH_COUNT; i++)
        rates[i] = (float)Calibration_getGops(&calibration, &runs[i]);
    return Stats_computePercentile(rates, ESTIMATE_LAUNCH_COUNT, 0.5);
}

bool Sampling_measurePoint(LaunchContext *context, Result *result, Error *error) {
    SamplingSummary summary;
    VerifyResult verifyResult;
    if (!checkHostIterationTime(context, error) ||
        !sampleAndVerify(context, result, &summary, &verifyResult))
        return false;
    // An aborted update of an aggregating kernel may carry many operands, so the update count would
    // be wrong.
    if (Variant_hasAnyTrait(&context->variant, TRAIT_COMBINES) &&
        (summary.retryAborted || verifyResult.run.retryAborted))
        return FAIL(
            error, ERROR_UNSUPPORTED,
            "too slow to measure: its CAS loops did not end within a launch; lower --warps");
    if (!result->sampleCount ||
        (result->point.metric != METRIC_LATENCY && summary.updateCount == 0))
        return reportNoSamples(context, &summary, error);
    if (isnan(result->clockMhz))
        result->clockMhz = round(context->gpu->clockMhz);
    result->determinism = verifyResult.determinism;
    appendDeviceNotes(context, &summary, result);
    Verify_applyTotals(result, context->verifyParams.operation, &verifyResult.totals,
                       Variant_hasAnyTrait(&context->variant, TRAIT_RACES));
    return Verify_checkReturnValues(context, verifyResult.budget, result, error);
}
