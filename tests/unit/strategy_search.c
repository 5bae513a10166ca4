// The candidates for a site's best strategy, and the selection among their results.
#include "report/strategy_search.h"

#include "report/report_writer.h"
#include "tests/unit.h"
#include "tests/unit/trace_fixtures.h"

enum { UPDATE_COUNT = 100000, MAX_WARPS = 64 };

typedef struct {
    Trace trace;
    TraceReport report;
    SiteIndices siteIndices;
    PointList points;
} Search;

static uint64_t getScatteredIndex(uint64_t i) {
    return i * 2654435761U % 1009;
}

// The site has a quarter of its launch's updates.
static void startSearch(Search *search, MemorySpace space, bool isResultUsed) {
    *search = (Search){0};
    addTraceLaunch(&search->trace, "kernel", 8, 128);
    TraceSite *site = addTraceSite(&search->trace, "add", "u32", 4, space);
    addGridStrideUpdates(&search->trace, UPDATE_COUNT, 0, getScatteredIndex);
    site->isResultUsed = isResultUsed;
    site->updateCount *= 4;
    search->report = TraceReport_create(&search->trace);
    assert_true(StrategySearch_supportsSite(search->report.rows));
    assert_true(SiteIndices_create(&search->siteIndices, &search->trace, 0, SITE_ORDER_LOGICAL,
                                   &(Error){0}));
    search->points =
        StrategySearch_listPoints(search->report.rows, &search->siteIndices, MAX_WARPS);
}

static void freeSearch(Search *search) {
    free(search->points.items);
    SiteIndices_free(&search->siteIndices);
    TraceReport_free(&search->report);
    Trace_free(&search->trace);
}

TEST(candidatesPreserveWhatTheSiteNeeds) {
    Search search;
    startSearch(&search, SPACE_GLOBAL, true);
    assert_int_equal(search.points.count, 3);
    assert_int_equal(search.points.items[0].kernel, KERNEL_ATOM);
    assert_int_equal(search.points.items[1].kernel, KERNEL_WARP_SCAN);
    memcpy(search.trace.sites[0].op, "exch", sizeof "exch");
    assert_false(StrategySearch_supportsSite(search.report.rows));
    freeSearch(&search);

    startSearch(&search, SPACE_GLOBAL, false);
    Point strategy = search.points.items[0];
    strategy.kernel = KERNEL_ROWCACHE;
    assert_true(strategy.timing == TIMING_CALL && PointList_contains(&search.points, &strategy));
    freeSearch(&search);

    startSearch(&search, SPACE_SHARED, false);
    assert_int_equal(search.points.items[0].block, 128);
    assert_int_equal(search.points.items[0].operand, OPERAND_RANDOM);
    freeSearch(&search);
}

TEST(aCounterThatOneLaneUpdatesKeepsItsSparseWarps) {
    Search search;
    startSearch(&search, SPACE_GLOBAL, true);
    SiteReport *row = search.report.rows;
    row->stats.lanesPerRequest = search.siteIndices.laneCount = 1;
    assert_false(StrategySearch_supportsSite(row));
    row->stats.distinctCount = 1;
    assert_true(StrategySearch_supportsSite(row));
    PointList points = StrategySearch_listPoints(row, &search.siteIndices, MAX_WARPS);
    assert_string_equal(Point_format(&points.items[2]).text,
                        "block-scan conflict=100 warps=64 lanes=1 block=128 updates=100000");
    free(points.items);
    freeSearch(&search);
}

// The baseline makes 1 Gop/s, and the next two candidates `gops`. The second of those loses
// updates.
static const SiteReport *selectBest(Search *search, double gops, double kernelUs) {
    ResultList results = {0};
    for (size_t i = 0; i < 3; i++) {
        Result result = Result_create(&search->points.items[i], &(DeviceInfo){0});
        result.gops = i == 0 ? 1 : gops * (double)i;
        result.gopsLow = 0.99 * result.gops;
        result.gopsHigh = 1.01 * result.gops;
        result.verifyStatus = i == 2 ? VERIFY_LOST : VERIFY_EXACT;
        ResultList_append(&results, &result);
    }
    search->report.rows[0].comparableKernelUs = kernelUs;
    StrategySearch_selectBest(search->report.rows, search->siteIndices.indices.count, &results);
    ResultList_free(&results);
    return search->report.rows;
}

TEST(aStrategyMustBeCorrectAndBeatTheBaselineAndTheKernel) {
    Search search;
    startSearch(&search, SPACE_GLOBAL, false);
    assert_string_equal(selectBest(&search, 1.055, NAN)->strategy, "none");
    assert_string_equal(selectBest(&search, 8, 51)->strategy, "none");
    assert_near(selectBest(&search, 8, 100)->strategyGain, 2, 1e-9);
    const SiteReport *row = selectBest(&search, 8, 1000);
    assert_string_equal(row->strategy, Point_getKernelName(&search.points.items[1]));
    assert_near(row->strategyGain, 8, 1e-9);
    assert_near(row->strategyUs, 50, 1e-9);

    char text[200] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    ReportWriter_writeNextCommand(stream, &search.report, "my app.trace");
    fclose(stream);
    assert_contains(text, "atomscope advise 'my app.trace' --site 1 --export FILE\n");
    assert_contains(SiteReport_formatVerdict(row).text,
                    "50.0 us, 8.00x faster than direct atomics");
    freeSearch(&search);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(candidatesPreserveWhatTheSiteNeeds),
        cmocka_unit_test(aCounterThatOneLaneUpdatesKeepsItsSparseWarps),
        cmocka_unit_test(aStrategyMustBeCorrectAndBeatTheBaselineAndTheKernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
