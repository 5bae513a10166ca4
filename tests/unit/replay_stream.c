// The layout of a replay stream: block and warp order, masks, addresses and sampling.
#include "trace/replay_stream.h"

#include "kernels/harness/site_replay_params.h"
#include "tests/unit.h"
#include "tests/unit/trace_fixtures.h"

static const uint64_t PAGE = 0x7f0000000000;

static TraceSite *createSite(Trace *trace, uint32_t accessBytes) {
    *trace = (Trace){0};
    addTraceLaunch(trace, "kernel", 1000, 256);
    return addTraceSite(trace, "add", "u32", accessBytes, SPACE_GLOBAL);
}

static void addSingleLane(TraceSite *site, uint64_t block, uint32_t warp, uint64_t element) {
    addTraceRequest(site, (TraceRequest){block, warp, 1}, (uint64_t[]){PAGE + 4 * element});
}

static uint32_t getElement(const ReplayStream *stream, size_t request, size_t lane) {
    return stream->elements[request * TRACE_WARP_SIZE + lane];
}

TEST(blocksAreInGridOrderAndRequestsInProgramOrder) {
    Trace trace;
    TraceSite *site = createSite(&trace, 4);
    addSingleLane(site, 900, 7, 10);
    addSingleLane(site, 5, 3, 20);
    addSingleLane(site, 900, 7, 11);
    addSingleLane(site, 900, 2, 30);
    addSingleLane(site, 5, 3, 21);
    addSingleLane(site, 900, 7, 12);
    ReplayStream stream;
    assert_true(ReplayStream_create(&stream, site, REPLAY_MAX_REQUESTS, &(Error){0}));
    assert_true(stream.blockCount == 2 && stream.warpsPerBlock == 2 && stream.requestCount == 7);
    assert_memory_equal(stream.warpStarts, ((uint32_t[]){4, 5, 5, 5, 7}), 5 * sizeof(uint32_t));
    const uint32_t expectedElements[] = {20, REPLAY_INACTIVE_LANE, 30, 10, 21, 11, 12};
    for (size_t i = 0; i < ARRAY_SIZE(expectedElements); i++)
        assert_int_equal(getElement(&stream, i, 0), expectedElements[i]);
    assert_true(stream.minElement == 10 && stream.maxElement == 30 && stream.updateCount == 6);
    ReplayStream_free(&stream);
    Trace_free(&trace);
}

TEST(lanesAndPageOffsetsArePreserved) {
    Trace trace;
    TraceSite *site = createSite(&trace, 8);
    addTraceRequest(site, (TraceRequest){0, 0, 0x80000012}, (uint64_t[]){PAGE + 16, 40, PAGE + 24});
    ReplayStream stream;
    assert_true(ReplayStream_create(&stream, site, REPLAY_MAX_REQUESTS, &(Error){0}));
    for (size_t lane = 0; lane < TRACE_WARP_SIZE; lane++)
        assert_int_equal(getElement(&stream, 0, lane), lane == 1    ? 2
                                                       : lane == 4  ? REPLAY_PAGE_BYTES / 8 + 5
                                                       : lane == 31 ? 3
                                                                    : REPLAY_INACTIVE_LANE);
    ReplayStream_free(&stream);
    Trace_free(&trace);
}

TEST(aLargeSiteKeepsWholeBlocksAcrossTheGrid) {
    Trace trace;
    TraceSite *site = createSite(&trace, 4);
    for (uint64_t i = 0; i < 2000; i++)
        addSingleLane(site, i % 1000, 0, i);
    ReplayStream stream;
    assert_true(ReplayStream_create(&stream, site, 500, &(Error){0}));
    assert_true(stream.blockCount == 250 && stream.updateCount == 500);
    assert_int_equal(getElement(&stream, 249, 0), 996);
    assert_int_equal(getElement(&stream, stream.warpStarts[249], 0), 1996);
    ReplayStream_free(&stream);
    Trace_free(&trace);
}

static void assertUnsupported(const TraceSite *site, size_t maxRequests, const char *message) {
    ReplayStream stream;
    Error error;
    assert_false(ReplayStream_create(&stream, site, maxRequests, &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    assert_contains(error.message, message);
}

TEST(unsupportedSitesGiveTheReason) {
    Trace trace;
    TraceSite *site = createSite(&trace, 4);
    assertUnsupported(site, 10, "no recorded block");
    for (uint64_t page = 0; page <= (UINT64_C(4) << 32) / REPLAY_PAGE_BYTES; page++)
        addSingleLane(site, 0, 0, page * REPLAY_PAGE_BYTES / 4);
    assertUnsupported(site, 10, "8193 requests; the limit is 20");
    assertUnsupported(site, REPLAY_MAX_REQUESTS, "span more than 2^32 elements");
    site->addresses[0] += 2;
    assertUnsupported(site, REPLAY_MAX_REQUESTS, "not aligned to 4 bytes");
    site->accessBytes = 12;
    assertUnsupported(site, REPLAY_MAX_REQUESTS, "no atomic accesses 12 bytes");
    Trace_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocksAreInGridOrderAndRequestsInProgramOrder),
        cmocka_unit_test(lanesAndPageOffsetsArePreserved),
        cmocka_unit_test(aLargeSiteKeepsWholeBlocksAcrossTheGrid),
        cmocka_unit_test(unsupportedSitesGiveTheReason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
