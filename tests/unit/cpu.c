// Tests the CPU backend with up to two threads. No test depends on throughput.
#include "backend/cpu/workload.h"
#include "config/element_type.h"
#include "tests/unit.h"
#include "util/memory.h"

static MeasureOptions options = {
    .backend = BACKEND_CPU, .precisionPct = 1, .seed = 1, .fixedSampleCount = 2};
static DeviceInfo device;
static atomic_uint currentGeneration, heartbeat;
static const MeasureRequest PREVIEW_REQUEST = {
    {.mode = SAMPLING_PREVIEW}, &options, &currentGeneration, .heartbeat = &heartbeat};

static Point makeBasePoint(void) {
    return Point_copyWithNumber(Point_createDefault(), KNOB_WARPS, device.maxWarps < 2 ? 1 : 2);
}

static Result measurePoint(Point point, SamplingMode samplingMode) {
    static float samples[MAX_SAMPLES];
    Result result = Result_create(&point, &device);
    result.samples = samples;
    MeasureRequest request = PREVIEW_REQUEST;
    request.stoppingRule = (StoppingRule){samplingMode, 1, .fixedSampleCount = 2};
    Error error;
    assert_true(CPU_BACKEND.measure(&request, &result, &error));
    return result;
}

static Result measureAndAssertValid(Point point) {
    const Result result = measurePoint(point, SAMPLING_PREVIEW);
    if (result.status != STATUS_OK || !(result.gops > 0) || result.verifyStatus == VERIFY_LOST)
        fail_msg("%s: %s %s", Point_format(&point).text, VERIFY_STATUS_NAMES[result.verifyStatus],
                 result.note);
    return result;
}

TEST(everyKernelOpTypeAndOperandPassesVerification) {
    Point point = Point_copyWithNumber(Point_copyWithNumber(makeBasePoint(), KNOB_CONFLICT, 50),
                                       KNOB_TARGETS, 3);
    unsigned orderedCaseCount = 0;
    for (Op op = OP_ADD; op <= OP_EXCH; op++)
        for (ElementType type = TYPE_U32; type <= TYPE_F64; type++)
            for (OperandKind operand = OPERAND_ONE; operand <= OPERAND_SIGNED; operand++)
                for (int kernel = KERNEL_RED; kernel <= KERNEL_LOCK; kernel++) {
                    const bool hasMemoryOrder = kernel != KERNEL_PLAIN && kernel != KERNEL_LOCK;
                    point.op = op;
                    point.type = type;
                    point.operand = operand;
                    point.kernel = (KernelId)kernel;
                    point.order = hasMemoryOrder ? orderedCaseCount++ % (ORDER_SEQ_CST + 1) : 0;
                    // Multithreaded cases are slow under system load, so run 1 in 8.
                    const bool isMultithreaded =
                        kernel != KERNEL_PLAIN && Hash_mix32(orderedCaseCount) % 8 == 0;
                    point.warps = isMultithreaded ? makeBasePoint().warps : 1;
                    if (Element_getInvalidReason(&point))
                        assert_int_equal(measurePoint(point, SAMPLING_PREVIEW).status,
                                         STATUS_UNSUPPORTED);
                    else
                        measureAndAssertValid(point);
                }
}

TEST(everyLayoutPassesVerification) {
    for (unsigned caseMask = 0; caseMask < 64; caseMask++) {
        Point point = Point_copyWithNumber(makeBasePoint(), KNOB_TARGETS, 1000);
        point.conflict = 50 * (caseMask % 3);
        point.stride = caseMask & 1 ? 5 : 1;
        point.skew = caseMask & 2 ? 1.2 : 0;
        point.offset = caseMask & 4 ? 3 : 0;
        point.width = caseMask & 8 ? point.warps : 1;
        point.footprint = caseMask & 16 ? 50000 : 0;
        point.updates = caseMask & 32 ? 100001 : 0;
        const Result result = measureAndAssertValid(point);
        assert_true(caseMask & 32 ? result.updatesPerSample == 100001
                                  : result.updatesPerSample > 0);
    }
}

TEST(verificationCountsUpdatesAndDetectsCorruption) {
    Point point = Point_copyWithNumber(Point_copyWithNumber(makeBasePoint(), KNOB_STRIDE, 4),
                                       KNOB_UPDATES, 101);
    Workload workload;
    Error error;
    assert_true(Workload_open(&workload, &point, NULL, &error));
    Workload_reset(&workload, &PREVIEW_REQUEST);
    uint32_t *table = workload.loop.table;
    uint64_t threadUpdateCounts[2];
    for (size_t threadIndex = 0; threadIndex < workload.threadCount; threadIndex++) {
        threadUpdateCounts[threadIndex] =
            Workload_getThreadUpdateCount(&workload, (uint32_t)threadIndex);
        table[4 * threadIndex] = (uint32_t)threadUpdateCounts[threadIndex];
    }
    VerifyTotals totals = Workload_verify(&workload, threadUpdateCounts, &PREVIEW_REQUEST);
    assert_int_equal(totals.updateCount, 101);
    assert_int_equal(totals.mismatchCount, 0);

    table[0]--; // a lost update
    table[1]++; // a spurious update in the stride padding
    totals = Workload_verify(&workload, threadUpdateCounts, &PREVIEW_REQUEST);
    assert_int_equal(totals.mismatchCount, 2);
    Result result = Result_create(&point, &device);
    Verify_applyTotals(&result, workload.loop.operation, &totals, false);
    assert_int_equal(result.status, STATUS_FAILED);
    Workload_close(&workload);
}

TEST(saturatedFloatSumIsReportedAsRounded) {
    Point point = Point_copyWithNumber(Point_copyWithNumber(makeBasePoint(), KNOB_WARPS, 1),
                                       KNOB_KERNEL, KERNEL_PLAIN);
    point.type = TYPE_F32;
    point.updates = 20 << 20;
    const Result result = measureAndAssertValid(point);
    assert_int_equal(result.verifyStatus, VERIFY_ROUNDED);
    assert_near(result.errorPct, 20, 1e-9);
    assert_contains(result.note, "2^24");
}

TEST(casFallbackAddsNoteAndCountsRetries) {
    Point point = Point_copyWithNumber(Point_copyWithNumber(makeBasePoint(), KNOB_WARPS, 1),
                                       KNOB_TYPE, TYPE_F32);
    point.operand = OPERAND_RANDOM;
    const Result result = measurePoint(point, SAMPLING_CONVERGED);
    assert_contains(result.note, "a CAS loop");
    assert_true(result.retriesPerUpdate >= 0);
    assert_int_equal(result.determinism, DETERMINISM_REPRODUCIBLE);
    assert_true(isnan(measureAndAssertValid(makeBasePoint()).retriesPerUpdate));
}

TEST(unsupportedKnobIsRejectedByName) {
    static const struct {
        KnobId id;
        double value;
    } unsupportedCases[] = {
        {KNOB_KERNEL, KERNEL_LOCK + 1},
        {KNOB_TYPE, TYPE_F16},
        {KNOB_TYPE, TYPE_U128},
        {KNOB_AMONG, SHARING_WARP},
        {KNOB_LANES, 8},
        {KNOB_BLOCK, 64},
        {KNOB_GRID, 4},
        {KNOB_SPACE, SPACE_SHARED},
        {KNOB_SCOPE, SCOPE_BLOCK},
        {KNOB_METRIC, METRIC_LATENCY},
        {KNOB_BUILD, BUILD_DEBUG},
        {KNOB_COPIES, 2},
        {KNOB_SLOTS, 64},
        {KNOB_WIDTH, 3},
        {KNOB_WARPS, 4096},
    };
    for (size_t i = 0; i < ARRAY_SIZE(unsupportedCases); i++) {
        const Result result =
            measurePoint(Point_copyWithNumber(makeBasePoint(), unsupportedCases[i].id,
                                              unsupportedCases[i].value),
                         SAMPLING_PREVIEW);
        assert_int_equal(result.status, STATUS_UNSUPPORTED);
        assert_contains(result.note, Knob_get(unsupportedCases[i].id)->name);
    }
    const Result oversizedResult =
        measurePoint(Point_copyWithNumber(makeBasePoint(), KNOB_FOOTPRINT, 8e9), SAMPLING_PREVIEW);
    assert_int_equal(oversizedResult.status, STATUS_UNSUPPORTED);
    assert_contains(oversizedResult.note, "limit");
}

TEST(cancelledRequestReturnsNoSamples) {
    atomic_store(&currentGeneration, 1);
    const Result result =
        measurePoint(Point_copyWithNumber(makeBasePoint(), KNOB_UPDATES, 2e9), SAMPLING_CONVERGED);
    atomic_store(&currentGeneration, 0);
    assert_int_equal(result.sampleCount, 0);
}

int main(void) {
    Error error;
    if (!CPU_BACKEND.open(&options, &device, &error))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everyKernelOpTypeAndOperandPassesVerification),
        cmocka_unit_test(everyLayoutPassesVerification),
        cmocka_unit_test(verificationCountsUpdatesAndDetectsCorruption),
        cmocka_unit_test(saturatedFloatSumIsReportedAsRounded),
        cmocka_unit_test(casFallbackAddsNoteAndCountsRetries),
        cmocka_unit_test(unsupportedKnobIsRejectedByName),
        cmocka_unit_test(cancelledRequestReturnsNoSamples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
