// Tests calibration and sampling on simulated GPUs, against the true throughput of their kernels.
#include "backend/sampling/time_slices.h"
#include "results/stats.h"
#include "tests/unit.h"
#include "tests/unit/simulated_gpu.h"

enum { TRIAL_COUNT = 200 };

static const StoppingRule CONVERGED = {SAMPLING_CONVERGED, .precisionPct = 1};

static SimulatedGpu createGpu(const DeviceModel *device, KernelModel kernel, uint32_t seed) {
    SimulatedGpu gpu = {device, kernel, .seed = seed};
    gpu.nowSeconds = SimulatedGpu_getRandom(&gpu);
    return gpu;
}

static Result measureWithRule(SimulatedGpu *gpu, StoppingRule rule) {
    static float samples[MAX_SAMPLES];
    Point point = Point_createDefault();
    point.metric = gpu->kernel.traits.kind == WORKLOAD_LATENCY ? METRIC_LATENCY : METRIC_THROUGHPUT;
    Result result = Result_create(&point, &(DeviceInfo){0});
    result.samples = samples;
    SimulatedGpu_measure(gpu, rule, &result);
    return result;
}

static Result measureKernel(const char *deviceName, KernelModel kernel, uint32_t seed) {
    SimulatedGpu gpu = createGpu(DeviceModel_find(deviceName), kernel, seed);
    return measureWithRule(&gpu, CONVERGED);
}

static double getLogUniform(SimulatedGpu *gpu, double min, double max) {
    return min * pow(max / min, SimulatedGpu_getRandom(gpu));
}

static KernelModel createRandomKernel(SimulatedGpu *gpu, WorkloadKind kind) {
    KernelModel kernel = KernelModel_create(kind, getLogUniform(gpu, 0.2, 600));
    if (kind == WORKLOAD_L1_CACHED || kind == WORKLOAD_EXCEEDS_L2) {
        kernel.transientGain = 0.35;
        kernel.transientSeconds = getLogUniform(gpu, 2e-6, 40e-6);
    } else if (kind == WORKLOAD_TIME_WINDOW) {
        kernel.groundTruthValue = getLogUniform(gpu, 1e-3, 100);
        kernel.transientGain = getLogUniform(gpu, 0.1, 100);
        kernel.transientSeconds = getLogUniform(gpu, 5e-6, 1e-3);
    } else if (kind == WORKLOAD_AGGREGATING) {
        kernel.setupSeconds = getLogUniform(gpu, 1e-6, 20e-6);
    } else if (kind == WORKLOAD_LATENCY) {
        kernel.groundTruthValue = getLogUniform(gpu, 200, 20000);
    }
    return kernel;
}

// For an aggregating kernel or a fixed workload, the expected throughput includes `setupSeconds`
// and `rampSeconds`.
static double getExpectedValue(const SimulatedGpu *gpu, const Result *result) {
    const KernelModel *kernel = &gpu->kernel;
    if (kernel->traits.kind == WORKLOAD_LATENCY)
        return kernel->groundTruthValue;
    const double gops = kernel->groundTruthValue * result->clockMhz / NOMINAL_CLOCK_MHZ;
    if (kernel->traits.kind != WORKLOAD_AGGREGATING && kernel->traits.kind != WORKLOAD_FIXED)
        return gops;
    const double fixedNs = 1e9 * (kernel->setupSeconds + gpu->device->rampSeconds);
    return result->updatesPerSample / (result->updatesPerSample / gops + fixedNs);
}

static double measureCoverage(const DeviceModel *device, WorkloadKind kind) {
    unsigned coveringIntervalCount = 0;
    for (uint32_t trial = 0; trial < TRIAL_COUNT; trial++) {
        SimulatedGpu gpu = createGpu(device, (KernelModel){0}, 2 * (kind * TRIAL_COUNT + trial));
        gpu.kernel = createRandomKernel(&gpu, kind);
        const Result result = measureWithRule(&gpu, CONVERGED);
        const Estimate estimate = Result_getEstimate(&result);
        const double expected = getExpectedValue(&gpu, &result);
        coveringIntervalCount += estimate.low <= expected && expected <= estimate.high;
    }
    return (double)coveringIntervalCount / TRIAL_COUNT;
}

TEST(intervalsContainTheTrueValueOnEveryDevice) {
    for (size_t i = 0; i < DEVICE_MODEL_COUNT; i++) {
        double meanCoverage = 0, minCoverage = 1;
        print_message("%-15s", DEVICE_MODELS[i].name);
        for (WorkloadKind kind = 0; kind <= WORKLOAD_FIXED; kind++) {
            const double coverage = measureCoverage(&DEVICE_MODELS[i], kind);
            meanCoverage += coverage / (WORKLOAD_FIXED + 1);
            minCoverage = fmin(minCoverage, coverage);
            print_message(" %5.1f", 100 * coverage);
        }
        print_message("  mean %.1f %%\n", 100 * meanCoverage);
        assert_true(meanCoverage >= 0.93 && minCoverage >= 0.85);
    }
}

TEST(launchOverheadIsSubtracted) {
    assert_near(measureKernel("ramp", KernelModel_create(WORKLOAD_DIRECT, 600), 1).gops, 600, 3);
}

TEST(coarseTimerLengthensSamples) {
    const Result result = measureKernel("1 us timer", KernelModel_create(WORKLOAD_DIRECT, 600), 1);
    assert_true(result.updatesPerSample / 600e9 > 130e-6);
}

TEST(intervalIncludesTheTimerResolution) {
    const Result result = measureKernel("1 us timer", KernelModel_create(WORKLOAD_FIXED, 600), 1);
    assert_true(Stats_getHalfWidthPct(Result_getEstimate(&result)) > 8); // 5 ticks per sample
}

TEST(multiWaveGridLengthensSamples) {
    KernelModel kernel = KernelModel_create(WORKLOAD_DIRECT, 600);
    kernel.traits.waveCount = 11;
    assert_true(measureKernel("ideal", kernel, 1).updatesPerSample / 600e9 > 1e-3);
}

TEST(samplesOutlastTheCacheWarmup) {
    KernelModel kernel = KernelModel_create(WORKLOAD_EXCEEDS_L2, 300);
    kernel.transientGain = 0.5;
    kernel.transientSeconds = 30e-6;
    assert_near(measureKernel("ideal", kernel, 1).gops, 300, 18);
}

TEST(aggregatingKernelAmortizesItsSetup) {
    KernelModel kernel = KernelModel_create(WORKLOAD_AGGREGATING, 20);
    kernel.setupSeconds = 20e-6;
    // Calibration must keep increasing the update count after a preempted trial.
    for (uint32_t seed = 0; seed < TRIAL_COUNT; seed++)
        assert_true(measureKernel("144 Hz display", kernel, seed).gopsHigh > 0.96 * 20);
}

TEST(timeWindowOutlastsSlowlyGrowingContention) {
    KernelModel kernel = KernelModel_create(WORKLOAD_TIME_WINDOW, 1);
    kernel.transientGain = 100;
    kernel.transientSeconds = 500e-6;
    assert_near(measureKernel("ideal", kernel, 1).gops, 1, 0.02);
    kernel.transientSeconds = 15e-3; // throughput falls by under 2% between the first two windows
    kernel.transientGain = 3;
    assert_contains(measureKernel("ideal", kernel, 1).note, "still changing");
}

TEST(nonAtomicWorkloadDependsOnlyOnTheOccupancy) {
    KernelModel kernel = KernelModel_create(WORKLOAD_NON_ATOMIC, 0);
    kernel.transientGain = 3;
    kernel.transientSeconds = 1e-3;
    for (int gops = 2; gops < 4000; gops *= 3) {
        kernel.groundTruthValue = gops;
        assert_string_equal(measureKernel("ideal", kernel, 1).note, "512 updates per thread");
    }
    kernel.groundTruthValue = 0.15;
    assert_string_equal(measureKernel("ideal", kernel, 1).note, "64 updates per thread");
}

TEST(onlyPreemptedSamplesAreReplaced) {
    const KernelModel kernel = KernelModel_create(WORKLOAD_DIRECT, 0.06); // 680 us per sample
    SimulatedGpu gpu = createGpu(DeviceModel_find("144 Hz display"), kernel, 1);
    const Result result = measureWithRule(&gpu, (StoppingRule){SAMPLING_CONVERGED, 1, 200});
    assert_between(result.disturbedCount, 15, 30);
    assert_true(Stats_computePercentile(result.samples, result.sampleCount, 0) > 0.9 * 0.06);
    assert_true(Stats_getHalfWidthPct(Result_getEstimate(&result)) < 1);
}

TEST(slowPlacementsAreKept) {
    const DeviceModel device = {"wide spread", 32e-9, .placementSpread = 0.4};
    SimulatedGpu gpu = createGpu(&device, KernelModel_create(WORKLOAD_DIRECT, 0.06), 1);
    const Result result = measureWithRule(&gpu, (StoppingRule){SAMPLING_CONVERGED, 1, 1000});
    assert_int_equal(result.disturbedCount, 0);
    assert_near(result.gops, 0.06, 0.003);
    assert_true(gpu.launchCount < 1030); // few launches are repeated
}

TEST(busyProcessMarksLongSamplesAsDisturbed) {
    const Result result =
        measureKernel("second process", KernelModel_create(WORKLOAD_FIXED, 0.2), 1);
    assert_true(result.disturbedCount >= result.sampleCount);
    assert_contains(result.note, "another process");
}

typedef struct {
    double errorPct;     // the error of the median that 90% of the trials do not exceed
    double halfWidthPct; // the median over the trials
    double coverage;     // the fraction of the intervals that contain the true value
} Accuracy;

// Measures kernels whose samples last from 1 to 40 ms. `kind` is WORKLOAD_FIXED or
// WORKLOAD_TIME_WINDOW, whose window grows until it holds 64 updates.
static Accuracy measureLongSamples(const char *deviceName, WorkloadKind kind, bool cannotAlign) {
    float errors[TRIAL_COUNT], halfWidths[TRIAL_COUNT];
    double coveringIntervalCount = 0;
    DeviceModel device = *DeviceModel_find(deviceName);
    device.placementSpread = 0;
    for (uint32_t trial = 0; trial < TRIAL_COUNT; trial++) {
        SimulatedGpu gpu = createGpu(&device, KernelModel_create(kind, 0), 2 * trial);
        gpu.cannotAlign = cannotAlign;
        gpu.kernel.groundTruthValue = kind == WORKLOAD_FIXED ? getLogUniform(&gpu, 0.1, 2.6)
                                                             : getLogUniform(&gpu, 2e-5, 1e-4);
        const Result result = measureWithRule(&gpu, CONVERGED);
        const double expected = getExpectedValue(&gpu, &result);
        errors[trial] = (float)(100 * fabs(result.gops / expected - 1));
        halfWidths[trial] = (float)Stats_getHalfWidthPct(Result_getEstimate(&result));
        coveringIntervalCount += result.gopsLow <= expected && expected <= result.gopsHigh;
    }
    const Accuracy accuracy = {Stats_computePercentile(errors, TRIAL_COUNT, 0.9),
                               Stats_computePercentile(halfWidths, TRIAL_COUNT, 0.5),
                               coveringIntervalCount / TRIAL_COUNT};
    print_message("%-15s error %4.1f %%, half-width %4.1f %%, coverage %5.1f %%\n", deviceName,
                  accuracy.errorPct, accuracy.halfWidthPct, 100 * accuracy.coverage);
    return accuracy;
}

TEST(preemptedMedianIsCorrected) {
    static const struct {
        const char *deviceName;
        double maxErrorPct, maxHalfWidthPct; // the half-width applies to WORKLOAD_FIXED
    } cases[] = {{"60 Hz display", 1, 2},
                 {"144 Hz display", 1, 2},
                 {"second process", 1, 5},
                 {"bursty process", 9, 20}};
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        const Accuracy accuracy = measureLongSamples(
            cases[i / 2].deviceName, i % 2 ? WORKLOAD_TIME_WINDOW : WORKLOAD_FIXED, false);
        assert_true(accuracy.errorPct < cases[i / 2].maxErrorPct);
        assert_true(i % 2 || accuracy.halfWidthPct < cases[i / 2].maxHalfWidthPct);
        assert_true(accuracy.coverage >= 0.93);
    }
}

TEST(intervalIsWidenedIfLaunchesCannotBeAligned) {
    const Accuracy accuracy = measureLongSamples("144 Hz display", WORKLOAD_FIXED, true);
    assert_true(accuracy.errorPct > 5 && accuracy.coverage >= 0.93);
}

TEST(onlyAlignedLaunchIsCorrected) {
    const GapLog gaps = {{0, 3000000}, {1000000, 4000000}, 2}; // 1 ms gaps around a 2 ms slice
    TimeSlices slices;
    assert_true(TimeSlices_init(&slices, &gaps));
    for (int isAligned = 0; isAligned < 2; isAligned++) {
        LaunchResult run = {4e-3, 4e-3, .isAligned = isAligned};
        CorrectionBounds bounds = {1, 1};
        TimeSlices_correctLaunch(&slices, (LaunchBudget){0}, &run, &bounds);
        assert_near(run.measuredSeconds, isAligned ? 3e-3 : 4e-3, 1e-9);
        assert_near(bounds.highFactor, isAligned ? 1.02 : 2.05, 0.06);
    }
}

// Outstanding atomics lengthened each slice of this launch, which took 30.71 ms on an idle H100.
TEST(launchCannotEndInAGap) {
    const GapLog gaps = {{0, 4540000}, {2490000, 7030000}, 2};
    TimeSlices slices;
    assert_true(TimeSlices_init(&slices, &gaps));
    LaunchResult run = {63e-3, 63e-3, .isAligned = true};
    TimeSlices_correctLaunch(&slices, (LaunchBudget){0}, &run, &(CorrectionBounds){1, 1});
    assert_near(run.measuredSeconds, 30.71e-3, 0.1e-3);
}

TEST(preemptedTimeWindowKeepsItsWarmup) {
    KernelModel kernel = KernelModel_create(WORKLOAD_TIME_WINDOW, 1);
    kernel.transientGain = 100;
    kernel.transientSeconds = 3e-3;
    for (uint32_t seed = 0; seed < 20; seed++) {
        const Result result = measureKernel("second process", kernel, seed);
        assert_near(result.gops, 1, 0.1);
        assert_true(result.gopsLow < 0.6); // includes the uncorrected throughput
    }
}

TEST(slowHostDisturbsNothing) {
    for (int exponent = -6; exponent < 10; exponent += 2) {
        const double gops = ldexp(1, exponent);
        const Result result =
            measureKernel("slow host", KernelModel_create(WORKLOAD_DIRECT, gops), 1);
        assert_int_equal(result.disturbedCount, 0);
        assert_true(gops < 1 || Stats_getHalfWidthPct(Result_getEstimate(&result)) <= 1);
    }
}

TEST(latenciesComeFromEveryIndexOfTheChain) {
    SimulatedGpu gpu = createGpu(DEVICE_MODELS, KernelModel_create(WORKLOAD_LATENCY, 20), 1);
    const Result result = measureWithRule(&gpu, (StoppingRule){SAMPLING_CONVERGED, 1, 64});
    assert_int_equal(result.sampleCount, 64);
    assert_near(result.cycles, 20, 0.2);
    assert_near(Stats_computePercentile(result.samples, result.sampleCount, 0), 16, 0.2);
}

static double measureUpdatesPerThread(KernelModel kernel) {
    return measureKernel("ideal", kernel, 1).updatesPerSample / kernel.traits.threadCount;
}

TEST(samplesAreWholeBatchesOfTheUnrolledLoop) {
    for (int gops = 3; gops < 1000; gops *= 2)
        assert_near(fmod(measureUpdatesPerThread(KernelModel_create(WORKLOAD_DIRECT, gops)), 8), 0,
                    0);
}

TEST(cachedKernelMakesSixteenUpdatesPerThread) {
    assert_near(measureUpdatesPerThread(KernelModel_create(WORKLOAD_L1_CACHED, 0.4)), 16, 0);
    assert_near(measureUpdatesPerThread(KernelModel_create(WORKLOAD_DIRECT, 0.4)), 1, 0);
}

TEST(aggregatingKernelStopsAtItsUpdateLimit) {
    KernelModel kernel = KernelModel_create(WORKLOAD_AGGREGATING, 5000);
    kernel.setupSeconds = 20e-6;
    assert_near(measureKernel("ideal", kernel, 1).updatesPerSample, 0x1p26, 0x1p19);
}

TEST(windowsGrowUntilTheyHoldEnoughEvents) {
    for (uint32_t seed = 0; seed < 20; seed++)
        assert_true(measureKernel("ideal", KernelModel_create(WORKLOAD_TIME_WINDOW, 1e-4), seed)
                        .updatesPerSample >= 64);
    assert_near(measureKernel("ideal", KernelModel_create(WORKLOAD_LATENCY, 1e6), 1).cycles, 1e6,
                1e4);
}

TEST(intervalIncludesDriftBetweenProcesses) {
    SimulatedGpu gpu = createGpu(DEVICE_MODELS, KernelModel_create(WORKLOAD_DIRECT, 100), 1);
    const Result result = measureWithRule(&gpu, (StoppingRule){SAMPLING_CONVERGED, 1, 1000});
    assert_near(Stats_getHalfWidthPct(Result_getEstimate(&result)), 0.3, 0.02);
}

TEST(launchesWithTheWrongOccupancyAreDiscarded) {
    KernelModel kernel = KernelModel_create(WORKLOAD_FIXED, 100);
    kernel.badOccupancyPeriod = 3;
    const Result result = measureKernel("ideal", kernel, 1);
    assert_true(Stats_computePercentile(result.samples, result.sampleCount, 0) > 95);
    kernel.badOccupancyPeriod = 1;
    assert_int_equal(measureKernel("ideal", kernel, 1).sampleCount, 0);
}

TEST(truncatedWorkloadIsSampledOnce) {
    const Result result = measureKernel("ideal", KernelModel_create(WORKLOAD_FIXED, 0.01), 1);
    assert_int_equal(result.sampleCount, 1);
    assert_near(result.gops, 0.01, 2e-4);
}

TEST(timeBudgetIncludesClearingTheTable) {
    KernelModel kernel = KernelModel_create(WORKLOAD_FIXED, 100);
    kernel.clearSeconds = 500e-6;
    assert_between(measureKernel("spread", kernel, 1).sampleCount, 30, 45);
}

TEST(intervalStaysNarrowIfMostSamplesRunWhole) {
    for (uint32_t seed = 0; seed < 20; seed++) { // 2 ms per sample, a third of them preempted
        const Result result =
            measureKernel("144 Hz display", KernelModel_create(WORKLOAD_FIXED, 1.3), seed);
        assert_true(result.gopsHigh < 1.1 * 1.3);
    }
}

TEST(busyProcessMarksDelayedSamplesAsDisturbed) {
    SimulatedGpu gpu =
        createGpu(DeviceModel_find("second process"), KernelModel_create(WORKLOAD_DIRECT, 100), 1);
    gpu.kernel.clearSeconds = 250e-6;
    assert_true(measureWithRule(&gpu, (StoppingRule){SAMPLING_CONVERGED, 1, 50}).disturbedCount >=
                50);
}

TEST(varyingClockIsReported) {
    SimulatedGpu gpu =
        createGpu(DeviceModel_find("throttling"), KernelModel_create(WORKLOAD_DIRECT, 100), 1);
    const Result result = measureWithRule(&gpu, (StoppingRule){SAMPLING_CONVERGED, 1, 1000});
    assert_contains(result.note, "the clock varied");
}

TEST(previewIsOneSampleFromFewLaunches) {
    for (WorkloadKind kind = 0; kind <= WORKLOAD_FIXED; kind++) {
        SimulatedGpu gpu = createGpu(DEVICE_MODELS, KernelModel_create(kind, 300), 1);
        const double startTime = gpu.nowSeconds;
        const Result result =
            measureWithRule(&gpu, (StoppingRule){SAMPLING_PREVIEW, .precisionPct = 1});
        assert_int_equal(result.sampleCount, kind == WORKLOAD_LATENCY ? 8 : 1);
        assert_near(Result_getEstimate(&result).median, 300, 6);
        assert_true(gpu.launchCount <= 5 && gpu.nowSeconds - startTime < 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervalsContainTheTrueValueOnEveryDevice),
        cmocka_unit_test(launchOverheadIsSubtracted),
        cmocka_unit_test(coarseTimerLengthensSamples),
        cmocka_unit_test(intervalIncludesTheTimerResolution),
        cmocka_unit_test(multiWaveGridLengthensSamples),
        cmocka_unit_test(samplesOutlastTheCacheWarmup),
        cmocka_unit_test(aggregatingKernelAmortizesItsSetup),
        cmocka_unit_test(timeWindowOutlastsSlowlyGrowingContention),
        cmocka_unit_test(nonAtomicWorkloadDependsOnlyOnTheOccupancy),
        cmocka_unit_test(onlyPreemptedSamplesAreReplaced),
        cmocka_unit_test(slowPlacementsAreKept),
        cmocka_unit_test(busyProcessMarksLongSamplesAsDisturbed),
        cmocka_unit_test(preemptedMedianIsCorrected),
        cmocka_unit_test(intervalIsWidenedIfLaunchesCannotBeAligned),
        cmocka_unit_test(onlyAlignedLaunchIsCorrected),
        cmocka_unit_test(launchCannotEndInAGap),
        cmocka_unit_test(preemptedTimeWindowKeepsItsWarmup),
        cmocka_unit_test(slowHostDisturbsNothing),
        cmocka_unit_test(latenciesComeFromEveryIndexOfTheChain),
        cmocka_unit_test(samplesAreWholeBatchesOfTheUnrolledLoop),
        cmocka_unit_test(cachedKernelMakesSixteenUpdatesPerThread),
        cmocka_unit_test(aggregatingKernelStopsAtItsUpdateLimit),
        cmocka_unit_test(windowsGrowUntilTheyHoldEnoughEvents),
        cmocka_unit_test(intervalIncludesDriftBetweenProcesses),
        cmocka_unit_test(launchesWithTheWrongOccupancyAreDiscarded),
        cmocka_unit_test(truncatedWorkloadIsSampledOnce),
        cmocka_unit_test(timeBudgetIncludesClearingTheTable),
        cmocka_unit_test(intervalStaysNarrowIfMostSamplesRunWhole),
        cmocka_unit_test(busyProcessMarksDelayedSamplesAsDisturbed),
        cmocka_unit_test(varyingClockIsReported),
        cmocka_unit_test(previewIsOneSampleFromFewLaunches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
