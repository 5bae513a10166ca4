#include "backend/model/throughput_model.h"
#include "backend/model/memory_traffic.h"
#include "kernels/harness/site_replay_params.h"
#include "tests/unit.h"
#include "util/memory.h"

enum { SM_COUNT = 100, L2_BYTES = 1 << 25, LAUNCH_NS = 2000 };

// Returns the throughput of `point` on a fake GPU, in Gop/s. One address or L2 slice serves 1 G
// transactions/s, L2 100 G sectors/s, DRAM 10 G sectors/s, and shared memory 100 G wavefronts/s. A
// warp's unloaded latency is 10 ns per update, and the launch overhead is LAUNCH_NS. A single block
// reaches 10 Gop/s, and plain stores reach 500 Gop/s. Returns NaN for OP_XOR, to simulate a failed
// calibration.
static double getFakeRate(__attribute__((unused)) void *context, const Point *point) {
    if (point->op == OP_XOR)
        return NAN;
    if (point->updates)
        return point->updates / (LAUNCH_NS + (point->grid == 1 ? point->updates / 10.0 : 0));
    if (point->kernel == KERNEL_PLAIN)
        return 500;
    if (point->space == SPACE_SHARED)
        return 3200;
    if (point->footprint > 0 || point->targets > 8)
        return 10;
    if (point->conflict > 0)
        return 1;
    if (point->lanes == 1)
        return SM_COUNT / 10.0;
    return point->stride == 1 ? 800 : 100;
}

static Result makeExplainedResult(KnobId knob, double value, double conflictPct, double gops) {
    Point point = Point_copyWithNumber(Point_copyWithNumber(Point_createDefault(), KNOB_WARPS, 64),
                                       knob, value);
    point.conflict = conflictPct;
    point.stride = knob == KNOB_SPACE ? 8 : point.stride;
    Result result = Result_create(&point, &(DeviceInfo){.smCount = SM_COUNT, .maxWarps = 64});
    result.gops = gops;
    result.gridSize = 2 * SM_COUNT;
    result.retriesPerUpdate = knob == KNOB_KERNEL ? 999 : NAN;
    const KernelProperties properties = {.isDirect = knob != KNOB_KERNEL,
                                         .usesReturnValue = true,
                                         .isAtomic = true,
                                         .hasNativeInstruction = true,
                                         .laneCount = point.lanes,
                                         .threadCount = SM_COUNT * point.lanes * point.warps};
    ThroughputModel_explainResult(&result, &properties, &(Calibrator){getFakeRate, NULL, L2_BYTES});
    return result;
}

// The explorer wraps an explanation at spaces, into two lines of 73 columns.
static void assertFitsTwoLines(const char *text) {
    enum { LINE_WIDTH = 73 };
    if (strlen(text) > LINE_WIDTH)
        assert_true(strlen((const char *)memrchr(text, ' ', LINE_WIDTH + 1) + 1) <= LINE_WIDTH);
}

TEST(modelReportsBottleneckAndPredictedThroughput) {
    static const struct {
        KnobId knob;
        double value, conflict, gops;
        const char *expectedText;
    } cases[] = {
        {KNOB_STRIDE, 1, 0, 800,
         "L2-bound: 4 sectors per warp at 100 G sectors/s allows 800 Gop/s."},
        {KNOB_STRIDE, 4, 0, 200, "L2-bound: 16 sectors per warp"},
        {KNOB_LANES, 8, 0, 800, "L2-bound: 1 sector per warp"},
        {KNOB_STRIDE, 1, 100, 1, "all updates serialize on one address, which serves 1.00 Gop/s."},
        {KNOB_STRIDE, 1, 10, 10, "10 % of updates serialize on one address at 1.00 Gop/s"},
        {KNOB_STRIDE, 8, 1, 50, "Contention- and L2-bound"},
        {KNOB_TARGETS, 32, 100, 3.2, "L2 slice-bound: the targets are in one line"},
        {KNOB_FOOTPRINT, 1 << 30, 0, 80, "DRAM-bound: 1 GiB"},
        {KNOB_WARPS, 1, 0, 320, "Latency-bound, at low occupancy: 100 warps at 10.0 ns"},
        {KNOB_SPACE, SPACE_SHARED, 0, 400, "with bank conflicts: 8 wavefronts per warp"},
        {KNOB_KERNEL, KERNEL_CAS, 100, 0.001, "Retry-bound: 999 failed attempts per update"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const Result result =
            makeExplainedResult(cases[i].knob, cases[i].value, cases[i].conflict, cases[i].gops);
        assert_contains(result.explanation, cases[i].expectedText);
        assertFitsTwoLines(result.explanation);
        assert_near(result.modelGops, cases[i].gops, 0.06 * cases[i].gops);
    }
}

TEST(modelPrintsNoEstimateThatDisagreesWithMeasurement) {
    const Result results[] = {makeExplainedResult(KNOB_STRIDE, 1, 0, 500),
                              makeExplainedResult(KNOB_OP, OP_XOR, 0, 500),
                              makeExplainedResult(KNOB_KERNEL, KERNEL_CAS, 100, 30)};
    for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
        assert_string_equal(results[i].explanation,
                            "Not known: no modeled limit is within 25 % of the measurement.");
        assert_true(isnan(results[i].modelGops));
    }
}

// 200 blocks of 1,024 threads at --conflict 100.
typedef struct {
    KernelId kernel;
    uint32_t targets, slotCount, updates;
    double gops;
    const char *expectedText;
} KernelCase;

static void assertExplanation(const KernelCase *kernelCase, const Indices *indices) {
    static const InputFile indexFile;
    Point point = Point_copyWithNumber(Point_createDefault(), KNOB_WARPS, 64);
    point.conflict = 100;
    point.kernel = kernelCase->kernel;
    point.targets = kernelCase->targets;
    point.updates = kernelCase->updates;
    point.indices = indices ? &indexFile : NULL;
    Result result = Result_create(&point, &(DeviceInfo){.smCount = SM_COUNT, .maxWarps = 64});
    result.gops = kernelCase->gops;
    result.gridSize = 2 * SM_COUNT;
    result.blockSize = 1024;
    result.updatesPerSample = indices         ? (double)indices->count
                              : point.updates ? point.updates
                                              : 204800.0 * 100;
    result.retriesPerUpdate = point.kernel == KERNEL_CAS ? 0.5 : NAN;
    const KernelProperties properties = {.isDirect = point.kernel == KERNEL_RED,
                                         .isAtomic = true,
                                         .hasNativeInstruction = true,
                                         .isAggregating = point.kernel >= KERNEL_THREAD &&
                                                          point.kernel <= KERNEL_PACKED,
                                         .laneCount = 32,
                                         .threadCount = 204800,
                                         .slotCount = kernelCase->slotCount,
                                         .copyCount = point.kernel == KERNEL_REPLICATE ? 16 : 0,
                                         .indices = indices};
    ThroughputModel_explainResult(&result, &properties, &(Calibrator){getFakeRate, NULL, L2_BYTES});
    assert_contains(result.explanation, kernelCase->expectedText);
    assertFitsTwoLines(result.explanation);
    if (strncmp(kernelCase->expectedText, "Not known", strlen("Not known")) != 0)
        assert_near(result.modelGops, kernelCase->gops, 0.06 * kernelCase->gops);
}

TEST(modelCountsAtomicsOfOptimizedKernelsAndLaunchTime) {
    static const KernelCase cases[] = {
        {KERNEL_WARP, 1, 0, 0, 32, "1 atomic per 32 updates serializes on one address"},
        {KERNEL_UNIFORM, 1, 0, 0, 32, "1 atomic per 32 updates"},
        {KERNEL_THREAD, 1, 0, 0, 100, "1 atomic per 100 updates"},
        {KERNEL_BLOCK, 1, 2048, 0, 1024, "1 atomic per 1024 updates"},
        {KERNEL_REPLICATE, 1, 0, 0, 16, "Contention-"},
        {KERNEL_RED_RED, 1, 0, 0, 0.5, "2 atomics per 1 update serialize on"},
        {KERNEL_CAS, 1 << 20, 0, 0, 40, "L2-bound: 80 sectors per warp"},
        {KERNEL_CACHE, 1 << 20, 1 << 19, 0, 118, "L2-bound"},
        // The merge phase is L2-bound.
        {KERNEL_PRIVATE, 1 << 14, 1 << 14, 1 << 20, 191, "L2-bound, plus the launch"},
        {KERNEL_PRIVATE, 256, 256, 0, 911, "SM-bound: one block needs 12240 ns"},
        {KERNEL_PRIVATE, 256, 256, 0, 1670, "Latency-bound: one block needs 12240 ns"},
        {KERNEL_PRIVATE, 256, 256, 0, 300, "Not known"},
        // The SMs are not reported as the bottleneck if `gops` is near the memory throughput limit.
        {KERNEL_BLOCK, 1, 2048, 0, 800, "Not known"},
        {KERNEL_RED, 1, 0, 100, 0.05, "Launch-bound: a launch takes 2000 ns"},
        {KERNEL_RED, 1, 0, 2000, 0.5, "Contention-bound, plus the launch: 20"},
        {KERNEL_RED, 1, 0, 1 << 20, 1, "all updates serialize on one address"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assertExplanation(&cases[i], NULL);
}

TEST(modelSamplesIndexFiles) {
    enum { INDEX_COUNT = L2_BYTES / 4, TARGET_COUNT = 1 << 20 };
    Indices indices = {Memory_allocZeroed(INDEX_COUNT, sizeof(uint32_t)), INDEX_COUNT,
                       .max = TARGET_COUNT - 1};
    for (uint32_t i = 0; i < INDEX_COUNT; i++)
        indices.items[i] = i % TARGET_COUNT;
    assertExplanation(&(KernelCase){KERNEL_RED, 1, 0, 0, 650, "L2-bound, plus the launch"},
                      &indices);
    assertExplanation(&(KernelCase){KERNEL_PRIVATE, 1, 256, 0, 450, "DRAM-bound, plus the launch"},
                      &indices);
    for (uint32_t i = 0; i < INDEX_COUNT; i += 2)
        indices.items[i] = 0;
    assertExplanation(
        &(KernelCase){KERNEL_RED, 1, 0, 0, 2, "frequent indices are in one slice; 20 sectors"},
        &indices);
    Indices_free(&indices);
}

TEST(sampledTrafficSkipsInactiveLanes) {
    uint32_t items[4 * 32];
    for (uint32_t i = 0; i < ARRAY_SIZE(items); i++)
        items[i] = i % 32 < 8 ? i : REPLAY_INACTIVE_LANE;
    const Point point = Point_createDefault();
    WarpTraffic traffic;
    assert_true(WarpTraffic_sampleIndices(&traffic, &point,
                                          &(Indices){items, ARRAY_SIZE(items), .max = 103}));
    assert_near(traffic.contendedTransactions, 4, 0); // one sector for every 8 updates
    assert_near(traffic.maxSectorTransactions, 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modelReportsBottleneckAndPredictedThroughput),
        cmocka_unit_test(modelPrintsNoEstimateThatDisagreesWithMeasurement),
        cmocka_unit_test(modelCountsAtomicsOfOptimizedKernelsAndLaunchTime),
        cmocka_unit_test(modelSamplesIndexFiles),
        cmocka_unit_test(sampledTrafficSkipsInactiveLanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
