// The statistics of a site, and the verdicts, ranking and text of a report's rows.
#include "trace/site_report.h"

#include "report/measurement.h"
#include "tests/unit.h"
#include "tests/unit/trace_fixtures.h"

static const uint64_t TABLE_ADDRESS = 0x7f0000000000;

static SiteStats computeStats(MemorySpace space, uint32_t accessBytes, size_t updateCount,
                              uint64_t (*getElementIndex)(uint64_t)) {
    Trace trace = {0};
    addTraceLaunch(&trace, "kernel", 10, 64);
    addTraceSite(&trace, "add", "u32", accessBytes, space);
    addGridStrideUpdates(&trace, updateCount, TABLE_ADDRESS, getElementIndex);
    const SiteStats stats = SiteStats_compute(&trace.sites[0]);
    Trace_free(&trace);
    return stats;
}

// In 1,275 updates, index k from 1 to 50 occurs k times.
static uint64_t getTriangularIndex(uint64_t i) {
    return (uint64_t)floor((1 + sqrt(1 + 8.0 * (double)(i * 7 % 1275))) / 2);
}

static uint64_t getSparseTriangularIndex(uint64_t i) {
    return getTriangularIndex(i) * 123456789011;
}

TEST(denseAndSparseAddressesAreCountedExactly) {
    for (int isSparse = 0; isSparse < 2; isSparse++) {
        const SiteStats stats = computeStats(
            SPACE_GLOBAL, 4, 1275, isSparse ? getSparseTriangularIndex : getTriangularIndex);
        assert_int_equal(stats.distinctCount, 50);
        assert_near(stats.hottestPct, 100.0 * 50 / 1275, 1e-9);
        assert_near(stats.lanesPerRequest, 1275.0 / 40, 1e-9);
        for (uint64_t rank = 0; rank < SITE_HOTTEST_COUNT; rank++) {
            assert_int_equal(stats.hottest[rank].count, 50 - rank);
            assert_int_equal(stats.hottest[rank].address,
                             TABLE_ADDRESS + 4 * (50 - rank) * (isSparse ? 123456789011 : 1));
        }
    }
}

static uint64_t getSequentialIndex(uint64_t i) {
    return i;
}

static uint64_t getStridedIndex(uint64_t i) {
    return 16 * i;
}

static uint64_t getAlternatingIndex(uint64_t i) {
    return i % 2;
}

// Every other request has one address.
static uint64_t getPeriodicIndex(uint64_t i) {
    return i / 32 % 2 ? 0 : i % 32;
}

TEST(transactionsFollowSectorsAndBanks) {
    static const struct {
        uint64_t (*getElementIndex)(uint64_t);
        uint32_t accessBytes;
        double duplicatePct, l2Transactions, wavefronts;
    } cases[] = {{getSequentialIndex, 4, 0, 4, 1},
                 {getSequentialIndex, 8, 0, 8, 2},
                 {getStridedIndex, 4, 0, 32, 16},
                 {getAlternatingIndex, 4, 93.75, 16, 16}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const SiteStats global =
            computeStats(SPACE_GLOBAL, cases[i].accessBytes, 640, cases[i].getElementIndex);
        const SiteStats shared =
            computeStats(SPACE_SHARED, cases[i].accessBytes, 640, cases[i].getElementIndex);
        assert_near(global.duplicatePct, cases[i].duplicatePct, 0);
        assert_near(global.transactionsPerRequest, cases[i].l2Transactions, 0);
        assert_near(shared.transactionsPerRequest, cases[i].wavefronts, 0);
    }
    const SiteStats sampled =
        computeStats(SPACE_GLOBAL, 4, (size_t)2 * 32 * SITE_SAMPLED_REQUESTS, getPeriodicIndex);
    assert_near(sampled.transactionsPerRequest, (4 + 32) / 2.0, 0.2);
}

typedef struct {
    double replayUs, conflictFreeUs, noAtomicsUs;
} ReplayTimes;

// Returns a report with one launch of 100 us, and one site for each element of `times`.
static TraceReport createReport(Trace *trace, MemorySpace space, const ReplayTimes *times,
                                size_t siteCount) {
    *trace = (Trace){0};
    addTraceLaunch(trace, "kernel", 1, 32)->kernelUs = 100;
    for (size_t i = 0; i < siteCount; i++) {
        addTraceSite(trace, "add", "u32", 4, space);
        addGridStrideUpdates(trace, 32, TABLE_ADDRESS, getAlternatingIndex);
    }
    TraceReport report = TraceReport_create(trace);
    snprintf(report.deviceName, sizeof report.deviceName, "%s", trace->launches[0].deviceName);
    for (size_t i = 0; i < siteCount; i++) {
        report.rows[i].replayUs = times[i].replayUs;
        report.rows[i].conflictFreeUs = times[i].conflictFreeUs;
        report.rows[i].noAtomicsUs = times[i].noAtomicsUs;
    }
    TraceReport_updateVerdicts(&report);
    return report;
}

TEST(verdictComparesTheReplays) {
    static const struct {
        MemorySpace space;
        ReplayTimes times;
        const char *expectedText;
    } cases[] = {
        {SPACE_GLOBAL, {90, 10, 5}, "Contention-bound: 9.00x slower than with no conflict."},
        {SPACE_SHARED, {90, 10, 5}, "Bank conflict-bound: 9.00x slower"},
        {SPACE_SHARED, {90, 80, 5}, "Shared memory-bound: conflicts cost little"},
        {SPACE_GLOBAL, {90, 80, 5}, "Limit not known: conflicts cost little"},
        {SPACE_GLOBAL, {90, 85, 80}, "not the problem: the replay is about as fast without them"},
        {SPACE_GLOBAL, {20, 2, 1}, "not the problem: alone they take 20 % of the kernel's time"},
        {SPACE_GLOBAL, {NAN, 2, 1}, "Not replayed."},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Trace trace;
        TraceReport report = createReport(&trace, cases[i].space, &cases[i].times, 1);
        assert_contains(SiteReport_formatVerdict(report.rows).text, cases[i].expectedText);
        TraceReport_free(&report);
        Trace_free(&trace);
    }
}

TEST(slowCoalescedUpdatesThatFitInCacheAreContended) {
    static const struct {
        double transactionsPerRequest;
        size_t distinctCount;
        const char *expectedLimit;
    } cases[] = {{4, 1000, "Contention-bound"}, {32, 1000, ""}, {4, 1 << 24, ""}};
    Trace trace;
    TraceReport report = createReport(&trace, SPACE_GLOBAL, &(ReplayTimes){90, 10, 5}, 1);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        report.rows[0].limit[0] = '\0';
        report.rows[0].stats.duplicatePct = 0;
        report.rows[0].stats.transactionsPerRequest = cases[i].transactionsPerRequest;
        report.rows[0].stats.distinctCount = cases[i].distinctCount;
        TraceReport_updateVerdicts(&report);
        assert_string_equal(report.rows[0].limit, cases[i].expectedLimit);
    }
    TraceReport_free(&report);
    Trace_free(&trace);
}

TEST(theSitesOfAKernelCountTogether) {
    Trace trace;
    TraceReport report =
        createReport(&trace, SPACE_GLOBAL, (ReplayTimes[]){{20, 2, 1}, {20, 2, 1}, {4, 1, 1}}, 3);
    assert_int_equal(report.rows[0].verdict, VERDICT_CONTENDED);
    assert_int_equal(report.rows[2].verdict, VERDICT_MINOR);
    assert_true(SiteReport_needsStrategy(&report.rows[0]));
    assert_false(SiteReport_needsStrategy(&report.rows[2]));
    TraceReport_free(&report);
    Trace_free(&trace);
}

TEST(rowsAreRankedByContentionAndKeepTheirNumbers) {
    Trace trace;
    TraceReport report =
        createReport(&trace, SPACE_GLOBAL,
                     (ReplayTimes[]){{NAN, 1, 1}, {95, 90, 1}, {30, 2, 1}, {500, 2, 1}}, 4);
    TraceReport_rankRows(&report);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(report.rows[i].siteNumber, 4 - i);
        assert_ptr_equal(report.rows[i].site, &trace.sites[3 - i]);
    }
    assert_near(report.rows[0].contentionUs, 100, 0);
    TraceReport_free(&report);
    Trace_free(&trace);
}

TEST(replayUsesTheTracedInstruction) {
    static const struct {
        const char *instruction, *op, *type;
        uint32_t accessBytes;
        MemorySpace space;
        bool isCasLoop;
        const char *expectedPoint;
    } cases[] = {
        {"REDG.E.ADD.F16x2", "add", "f16x2", 4, SPACE_GLOBAL, false, "red type=f16x2"},
        {"ATOM.E.ADD.F16x2", "add", "f16x2", 4, SPACE_GLOBAL, false, "atom type=f16x2"},
        {"ATOMS.ADD", "add", "u32", 4, SPACE_SHARED, false, "red space=shared"},
        {"ATOMS.CAS", "cas", "b32", 4, SPACE_SHARED, true, "cas space=shared"},
        {"ATOMG.E.CAS", "max", "f32", 4, SPACE_GLOBAL, true, "cas type=f32"},
        {"UBLKRED.G.S.ADD.S32", "add", "s32", 16, SPACE_GLOBAL, false, "red type=f32x4"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Trace trace = {0};
        addTraceLaunch(&trace, "kernel", 1, 32);
        TraceSite *site =
            addTraceSite(&trace, cases[i].op, cases[i].type, cases[i].accessBytes, cases[i].space);
        free(site->instruction);
        site->instruction = Memory_duplicateString(cases[i].instruction);
        site->isCasLoop = cases[i].isCasLoop;
        const Point point = ReportMeasurement_selectInstruction(site);
        assert_string_equal(Point_format(&point).text, cases[i].expectedPoint);
        Trace_free(&trace);
    }
}

TEST(kernelNameOmitsItsSignature) {
    static const char *const names[][2] = {
        {"add_kernel_0d1d", "add_kernel_0d1d"},
        {"histogram(int const*, int*)", "histogram"},
        {"void at::native::(anonymous namespace)::indexFunc<float, "
         "{lambda(int)#1}>(at::Info<float>)",
         "indexFunc"},
        {"(", "("},
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        Trace trace = {0};
        const SiteReport row = {.launch = addTraceLaunch(&trace, names[i][0], 1, 1)};
        assert_string_equal(SiteReport_formatKernelName(&row).text, names[i][1]);
        Trace_free(&trace);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(denseAndSparseAddressesAreCountedExactly),
        cmocka_unit_test(transactionsFollowSectorsAndBanks),
        cmocka_unit_test(verdictComparesTheReplays),
        cmocka_unit_test(slowCoalescedUpdatesThatFitInCacheAreContended),
        cmocka_unit_test(theSitesOfAKernelCountTogether),
        cmocka_unit_test(rowsAreRankedByContentionAndKeepTheirNumbers),
        cmocka_unit_test(replayUsesTheTracedInstruction),
        cmocka_unit_test(kernelNameOmitsItsSignature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
