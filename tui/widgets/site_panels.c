#include "tui/widgets/site_panels.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plot/lane_map.h"

enum { ADDRESS_WIDTH = 15, PERCENT_WIDTH = 10, MIN_HOT_PCT = 1 };

void SitePanels_drawSource(Panel panel, const SiteReport *row, const SiteDetail *detail) {
    if (*detail->sourceError.text) {
        Panel_drawText(panel, 1, 0, STYLE_DIM, "No source: %s", detail->sourceError.text);
        return;
    }
    const int contextCount = Int_min(SOURCE_CONTEXT_LINES, (panel.height - 1) / 2);
    const int numberEnd = 2 + (int)strlen(String_format("%.0f", row->site->line + 2.0).text);
    for (int offset = -contextCount; offset <= contextCount; offset++) {
        const int64_t lineNumber = (int64_t)row->site->line + offset;
        const char *text = detail->sourceLines[SOURCE_CONTEXT_LINES + offset].text;
        const int y = contextCount + offset;
        if (lineNumber < 1 || (offset > 0 && !*text))
            continue;
        Panel_drawRightAligned(panel, numberEnd, y, offset ? STYLE_DIM : STYLE_ACCENT,
                               String_format("%" PRId64, lineNumber).text);
        Panel_drawText(panel, numberEnd + 2, y, offset ? STYLE_DIM : STYLE_BOLD, "%s",
                       text + (contextCount ? 0 : strspn(text, " ")));
    }
}

static bool isHotAddress(const SiteReport *row, uint64_t address) {
    for (size_t i = 0; i < SITE_HOTTEST_COUNT && i < row->stats.distinctCount; i++)
        if (row->stats.hottest[i].address == address)
            return row->stats.hottest[i].count > 1 &&
                   100 * row->stats.hottest[i].count >= MIN_HOT_PCT * row->site->addressCount;
    return false;
}

// A lane is contended if another lane has its address, or if that address is hot.
static WarpAccess convertRequest(const SiteReport *row, const SampledRequest *request) {
    const int laneCount = __builtin_popcount(request->laneMask);
    WarpAccess warpAccess = {.inactiveLaneMask = ~request->laneMask};
    uint64_t minAddress = UINT64_MAX;
    for (int lane = 0; lane < laneCount; lane++) {
        const uint64_t address = request->addresses[lane];
        minAddress = address < minAddress ? address : minAddress;
        warpAccess.isContended[lane] = isHotAddress(row, address);
        for (int other = 0; other < laneCount; other++)
            warpAccess.isContended[lane] |= other != lane && request->addresses[other] == address;
    }
    for (int lane = 0; lane < laneCount; lane++)
        warpAccess.laneAddresses[lane] =
            request->addresses[lane] - minAddress / LINE_BYTES * LINE_BYTES;
    return warpAccess;
}

void SitePanels_drawLaneMap(Panel panel, const SiteReport *row, const SiteDetail *detail) {
    WarpAccess accesses[DETAIL_REQUEST_COUNT];
    for (size_t i = 0; i < detail->requestCount; i++)
        accesses[i] = convertRequest(row, &detail->requests[i]);
    WarpSimulator warp;
    WarpSimulator_initRecorded(&warp, accesses, detail->requestCount, row->site->accessBytes,
                               row->site->space == SPACE_SHARED);
    LaneMap_draw(panel, &warp);
}

void SitePanels_drawHottest(Panel panel, const SiteReport *row) {
    const SiteStats *stats = &row->stats;
    const Panel body = Panel_drawHeading(
        panel, row->site->space == SPACE_SHARED ? "Hottest offsets" : "Hottest addresses",
        String_format("of %zu", stats->distinctCount).text);
    const int barColumn = ADDRESS_WIDTH + PERCENT_WIDTH + 1;
    for (size_t i = 0; i < SITE_HOTTEST_COUNT && i < stats->distinctCount; i++) {
        const AddressCount *entry = &stats->hottest[i];
        const Panel line = Panel_getRow(body, (int)i);
        const double percent = 100.0 * (double)entry->count / (double)row->site->addressCount;
        Panel_drawText(line, 0, 0, STYLE_NORMAL, "0x%" PRIx64, entry->address);
        Panel_drawRightAligned(line, barColumn - 1, 0, STYLE_NORMAL,
                               String_format("%.*f %%", percent < 0.1 ? 4 : 2, percent).text);
        const double fraction = (double)entry->count / (double)stats->hottest[0].count;
        const int barWidth = (int)lround(fraction * (line.width - barColumn));
        Panel_fill(Panel_getSubpanel(line, (Rect){barColumn, 0, barWidth, 1}), STYLE_DIM,
                   line.buffer->glyphs->markers[MARKER_SQUARE]);
    }
}
