// The lane map of a traced site.
#include "tui/widgets/site_panels.h"

#include "tests/unit.h"
#include "tests/unit/trace_fixtures.h"

// Draws the lane map of the only site of `trace`, and frees `trace`. The caller frees the buffer.
static CellBuffer drawLaneMap(Trace *trace) {
    TraceReport report = TraceReport_create(trace);
    SiteDetail detail;
    SiteDetail_compute(&detail, trace, 0);
    CellBuffer buffer = CellBuffer_create(32, 5, Glyphs_select("ascii"));
    SitePanels_drawLaneMap(CellBuffer_getPanel(&buffer), report.rows, &detail);
    TraceReport_free(&report);
    Trace_free(trace);
    return buffer;
}

// In `expected`, a highlighted letter is uppercase.
static void assertRowEquals(const CellBuffer *buffer, int y, const char *expected) {
    for (size_t x = 0; expected[x]; x++) {
        const Cell cell = buffer->cells[(size_t)(y * buffer->width) + x];
        assert_int_equal(cell.glyph + (cell.style == STYLE_SELECTED ? 'A' - 'a' : 0), expected[x]);
    }
}

static Trace createTrace(void) {
    Trace trace = {0};
    addTraceLaunch(&trace, "kernel", 1, 32);
    addTraceSite(&trace, "add", "u32", 4, SPACE_GLOBAL);
    return trace;
}

TEST(keepsLanePositions) {
    Trace trace = createTrace();
    addTraceRequest(trace.sites, (TraceRequest){.laneMask = 0x8000002a},
                    (uint64_t[TRACE_WARP_SIZE]){4096, 4100, 8192, 4096});
    CellBuffer buffer = drawLaneMap(&trace);
    assertRowEquals(&buffer, 1, ".A.a.b.........................A");
    assertRowEquals(&buffer, 3, "2 sectors in 2 lines");
    assertRowEquals(&buffer, 4, "2 on 1 contended address");
    CellBuffer_free(&buffer);
}

// The requests have 1 to 5 lanes, each in its own sector. Only lane 0's address repeats.
TEST(showsMedianRequestAndHotAddress) {
    Trace trace = createTrace();
    for (uint64_t i = 1; i <= 5; i++)
        addTraceRequest(trace.sites, (TraceRequest){.laneMask = (1U << i) - 1},
                        (uint64_t[TRACE_WARP_SIZE]){0, 128 * i, 1024 * i, 8192 * i, 65536 * i});
    CellBuffer buffer = drawLaneMap(&trace);
    assertRowEquals(&buffer, 1, "Abc..");
    CellBuffer_free(&buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keepsLanePositions),
        cmocka_unit_test(showsMedianRequestAndHotAddress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
