// Tests the ranking and the recommendation of `advise` on a scripted device.
#include "autotune/ranking_report.h"
#include "tests/unit/result_fixtures.h"

// A mock device on which every kernel's throughput is proportional to the SM clock.
typedef struct {
    double gopsAt1000Mhz[KERNEL_FILE];
    KernelId
        throttledKernel; // runs at 400 MHz for its first `throttledResultCount` converged results
    unsigned throttledResultCount;
    bool isRampingUp; // the next result runs at 400 MHz
    bool isNoisy;     // the samples spread by 8 times the requested precision
    unsigned convergedResultCount;
    bool disturbsRepetitions; // every result after the third converged one is disturbed
    MemorySpace space;        // of the ranked workload
    ElementType type;
    TimingMode timing;
    double errorPct[KERNEL_FILE];
    double errorPctWithCopies; // replaces `errorPct`, at half the throughput, unless it is 0
    KernelId truncatedKernel;  // is timed on half of the updates, unless it is KERNEL_RED
    bool requiresReproducible;
} ScriptedDevice;

static bool measureScriptedPoints(void *context, const PointList *points, SamplingMode samplingMode,
                                  double precisionPct, ResultList *results,
                                  __attribute__((unused)) Error *error) {
    ScriptedDevice *device = context;
    for (size_t i = 0; i < points->count; i++) {
        const Point *point = &points->items[i];
        const bool isThrottled = point->kernel == device->throttledKernel &&
                                 samplingMode == SAMPLING_CONVERGED && device->throttledResultCount;
        device->throttledResultCount -= isThrottled;
        device->convergedResultCount += samplingMode == SAMPLING_CONVERGED;
        const double clockMhz = isThrottled || device->isRampingUp ? 400 : 1000;
        device->isRampingUp = false;
        // The replicate kernel is fastest at `copies` = 4, the first value that advise tries.
        const bool hasCopies = point->copies && device->errorPctWithCopies > 0;
        const double gops = device->gopsAt1000Mhz[point->kernel] * (point->copies > 4 ? 0.5 : 1) *
                            (hasCopies ? 0.5 : 1);
        Result *result = addTestResultWithSpread(results, &GPU_A, "", gops * clockMhz / 1000,
                                                 device->isNoisy ? 0.08 * precisionPct : 0.003);
        result->point = *point;
        result->clockMhz = clockMhz;
        result->errorPct = hasCopies ? device->errorPctWithCopies : device->errorPct[point->kernel];
        result->updatesPerSample =
            point->kernel && point->kernel == device->truncatedKernel ? 2 : 4;
        result->disturbedCount =
            device->disturbsRepetitions && device->convergedResultCount > 3 ? 100 : 0;
    }
    return true;
}

static void assertAdviceContains(ScriptedDevice *device, const char *kernelNames,
                                 const char *expectedText) {
    Sweep sweep = {0};
    KernelRanking ranking = {.requiresReproducible = device->requiresReproducible};
    Error error;
    assert_true(Sweep_parse(&sweep, KNOB_KERNEL, kernelNames, &testFiles, &error));
    ValueList_addNumber(&sweep.values[KNOB_SPACE], device->space);
    ValueList_addNumber(&sweep.values[KNOB_TYPE], device->type);
    ValueList_addNumber(&sweep.values[KNOB_TIMING], device->timing);
    const AutotuneTarget target = {GPU_A.maxWarps, 1, measureScriptedPoints, device};
    assert_true(Autotune_rankKernels(&target, &sweep, &ranking, &error));
    uint32_t items[] = {0, 0, 1, 2};
    const Indices indices = {.items = items, .count = ARRAY_SIZE(items), .max = 2};
    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    RankingReport_writeTable(stream, &ranking, &indices);
    RankingReport_writeRecommendation(stream, &ranking, &indices);
    fclose(stream);
    assert_contains(text, expectedText);
    KernelRanking_free(&ranking);
    Sweep_free(&sweep);
}

TEST(movedClockAloneNeverSelectsKernel) {
    static const struct {
        double warpGops, threadGops; // red has 10 Gop/s
        KernelId throttledKernel;
        const char *expectedText;
    } cases[] = {
        {9, 1, KERNEL_RED,
         "Undecided between red and warp: the SM clock moved between 400 and 1000"},
        {9, 1, KERNEL_RED, "2.25x (0.896 to 2.26)"},
        {20, 1, KERNEL_WARP, "Undecided between red and warp"},
        {60, 40, KERNEL_WARP, "Undecided between thread and warp"},
        {20, 1, KERNEL_RED, "Use warp"},
        {9, 1, KERNEL_WARP, "Use red"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        ScriptedDevice device = {{[KERNEL_RED] = 10,
                                  [KERNEL_WARP] = cases[i].warpGops,
                                  [KERNEL_THREAD] = cases[i].threadGops},
                                 .throttledKernel = cases[i].throttledKernel,
                                 .throttledResultCount = 1000};
        assertAdviceContains(&device, "warp,thread", cases[i].expectedText);
    }
}

TEST(contendersAreMeasuredAgain) {
    const ScriptedDevice steadyDevice = {
        .gopsAt1000Mhz = {[KERNEL_RED] = 10, [KERNEL_WARP] = 11.5, [KERNEL_THREAD] = 1}};
    ScriptedDevice device = steadyDevice;
    assertAdviceContains(&device, "warp,thread", "Use warp");
    assert_int_equal(device.convergedResultCount, 3);

    device = steadyDevice;
    device.throttledKernel = KERNEL_WARP;
    device.throttledResultCount = 2;
    assertAdviceContains(&device, "warp,thread", "Use warp");
    assert_int_equal(device.convergedResultCount, 3 + 2 + 2);

    device.convergedResultCount = 0;
    device.throttledResultCount = 1;
    device.disturbsRepetitions = true;
    assertAdviceContains(&device, "warp,thread", "Undecided between red and warp");

    device = steadyDevice;
    device.isNoisy = true;
    assertAdviceContains(&device, "warp,thread", "Use warp");
    assert_int_equal(device.convergedResultCount, 3 + 2);

    device.gopsAt1000Mhz[KERNEL_WARP] = 10.5;
    assertAdviceContains(&device, "warp,thread", "warp may be up to 1.11x as fast");
}

TEST(screeningIsRepeatedAfterClockRamp) {
    ScriptedDevice device = {{[KERNEL_RED] = 10, [KERNEL_REPLICATE] = 100}, .isRampingUp = true};
    assertAdviceContains(&device, "replicate", "--copies 4");
}

TEST(reportNamesFasterCompilerOutput) {
    static const struct {
        const char *knobs;
        uint32_t maxIndex;
        bool expectsOperandNote, expectsFixedAddressNote;
    } cases[] = {
        {"", 1, true, false},
        {"operand=random", 0, false, true},
        {"space=shared type=f32", 0, true, false},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        KernelRanking ranking = {.traits = Memory_allocZeroed(1, sizeof(unsigned))};
        ValueList_addNumber(&ranking.kernels, KERNEL_RED);
        addTestResult(&ranking.results, cases[i].knobs, 10);
        char text[4096] = "";
        FILE *stream = fmemopen(text, sizeof text, "w");
        RankingReport_writeTable(stream, &ranking,
                                 &(Indices){.count = 2, .max = cases[i].maxIndex});
        fclose(stream);
        assert_contains(text, "The baseline, red,");
        assert_int_equal(!!strstr(text, "--operand loaded."), cases[i].expectsOperandNote);
        assert_int_equal(!!strstr(text, "fixed address"), cases[i].expectsFixedAddressNote);
        KernelRanking_free(&ranking);
    }
}

TEST(sharedIncrementIsRankedAgainstLiteralOperand) {
    ScriptedDevice device = {{[KERNEL_RED] = 10, [KERNEL_WARP] = 20, [KERNEL_NAIVE] = 40},
                             .space = SPACE_SHARED};
    assertAdviceContains(&device, "red,warp", "0.500x");
    assertAdviceContains(&device, "red,warp", "The baseline, naive,");
    device.type = TYPE_F32;
    assertAdviceContains(&device, "warp", "The baseline, red,");
}

TEST(lessAccurateKernelIsNotRecommended) {
    ScriptedDevice device = {{[KERNEL_RED] = 10, [KERNEL_SORT] = 40, [KERNEL_BULK] = 30},
                             .type = TYPE_F32,
                             .timing = TIMING_CALL,
                             .errorPct = {[KERNEL_RED] = 1e-4, [KERNEL_SORT] = 2e-4}};
    assertAdviceContains(&device, "sort,bulk", "Use sort:");
    device.errorPct[KERNEL_SORT] = 1e-3;
    assertAdviceContains(&device, "sort,bulk", "Use bulk:");
    assertAdviceContains(&device, "sort,bulk", "less accurate than the direct atomic");
}

TEST(accurateSumIsRecommendedIfDirectAtomicIsFarOff) {
    ScriptedDevice device = {{[KERNEL_RED] = 30, [KERNEL_VECTOR] = 40},
                             .type = TYPE_BF16,
                             .timing = TIMING_CALL,
                             .errorPct = {[KERNEL_RED] = 90, [KERNEL_VECTOR] = 90}};
    assertAdviceContains(&device, "vector", "vector is 90.0 % off: for accurate sums");
    device.errorPctWithCopies = 0.2;
    assertAdviceContains(&device, "vector", "The direct atomic is 90.0 % off");
    assertAdviceContains(&device, "vector", "--kernel vector --operand one --type bf16 --copies 4");
}

TEST(kernelTimedOnPrefixIsNotRecommended) {
    ScriptedDevice device = {{[KERNEL_RED] = 10, [KERNEL_CAS] = 40, [KERNEL_WARP] = 30},
                             .timing = TIMING_CALL,
                             .truncatedKernel = KERNEL_CAS};
    assertAdviceContains(&device, "cas,warp", "Use warp:");
}

TEST(deterministicRecommendsOnlyReproducibleSum) {
    ScriptedDevice device = {{[KERNEL_RED] = 10, [KERNEL_SORT] = 40, [KERNEL_FIXED] = 5},
                             .type = TYPE_F32,
                             .timing = TIMING_CALL};
    assertAdviceContains(&device, "sort,fixed", "(--deterministic) takes 8.00x as long");
    device.requiresReproducible = true;
    assertAdviceContains(&device, "sort,fixed", "Use fixed:");
    device.type = TYPE_U32;
    assertAdviceContains(&device, "sort", "Use sort:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sharedIncrementIsRankedAgainstLiteralOperand),
        cmocka_unit_test(movedClockAloneNeverSelectsKernel),
        cmocka_unit_test(reportNamesFasterCompilerOutput),
        cmocka_unit_test(contendersAreMeasuredAgain),
        cmocka_unit_test(lessAccurateKernelIsNotRecommended),
        cmocka_unit_test(accurateSumIsRecommendedIfDirectAtomicIsFarOff),
        cmocka_unit_test(kernelTimedOnPrefixIsNotRecommended),
        cmocka_unit_test(deterministicRecommendsOnlyReproducibleSum),
        cmocka_unit_test(screeningIsRepeatedAfterClockRamp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
