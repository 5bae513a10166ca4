#include "plot/lane_map.h"

#include "util/string_util.h"

enum { LEFT_MARGIN = 9, WORD_BYTES = 4, LARGE_MAP_MIN_WIDTH = 62 };

static ShortString formatCount(uint32_t count, const char *noun) {
    return String_format("%u %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *getMapTitle(const WarpSimulator *warp) {
    if (warp->recordedAccesses)
        return "A traced request";
    if (warp->indices)
        return warp->isCpu ? "Each thread's first index" : "The file's first indices";
    return warp->isCpu ? "The threads' addresses" : "One warp's lanes";
}

static ShortString formatTransactions(const WarpSimulator *warp, const WarpAccess *warpAccess) {
    if (warp->isCpu)
        return String_format("%s on %s", formatCount(warp->laneCount, "thread").text,
                             formatCount(warpAccess->lineCount, "cache line").text);
    if (warp->usesSharedMemory)
        return String_format("%s on the busiest bank",
                             formatCount(warpAccess->maxBankLoad, "lane").text);
    return String_format("%s in %s", formatCount(warpAccess->sectorCount, "sector").text,
                         formatCount(warpAccess->lineCount, "line").text);
}

static ShortString formatContention(const WarpSimulator *warp, const WarpAccess *warpAccess) {
    if (warp->indices)
        return String_format("%u distinct, in file order", warpAccess->addressCount);
    if (warpAccess->contendedLaneCount)
        return String_format("%u on %u contended address%s", warpAccess->contendedLaneCount,
                             warpAccess->contendedAddressCount,
                             warpAccess->contendedAddressCount > 1 ? "es" : "");
    if (warp->recordedAccesses)
        return String_format("each lane on a different address");
    if (warp->conflictProbability > 0)
        return String_format("1 %s in %.0f is contended", warp->isCpu ? "round" : "request",
                             1 / warp->conflictProbability);
    return String_format(warp->isCpu && warpAccess->lineCount < warp->laneCount
                             ? "private addresses: false sharing"
                             : "each lane on a private address");
}

// Adjacent lane groups differ in brightness only, because colors are reserved for series and
// statuses.
static CellStyle getGroupStyle(uint64_t groupIndex) {
    return groupIndex % 2 ? STYLE_DIM : STYLE_NORMAL;
}

static wchar_t getGroupLetter(uint64_t groupIndex) {
    return L"abcdefghijklmnopqrstuvwxyzABCDEF"[groupIndex % WARP_SIZE];
}

static int getLanePitch(int width) {
    return Int_clamp(width / WARP_SIZE, 1, 4);
}

// Whether all contended lanes have the same address in every request. They are then drawn as '*'.
static bool hasSingleContendedAddress(const WarpSimulator *warp) {
    const AddressPattern *pattern = &warp->layout.pattern;
    return pattern->targetCount == 1 && pattern->width == 1 && !warp->usesSharedMemory;
}

// Draws one letter per lane; equal letters mean the same sector or bank.
static void drawLaneGroups(Panel row, const WarpSimulator *warp, const WarpAccess *warpAccess) {
    for (uint32_t mask = warpAccess->inactiveLaneMask; mask; mask &= mask - 1)
        Panel_drawGlyph(row, __builtin_ctz(mask) * getLanePitch(row.width), 0, STYLE_DIM,
                        row.buffer->glyphs->dot);
    uint32_t remainingLanes = ~warpAccess->inactiveLaneMask;
    for (uint32_t lane = 0; lane < warp->laneCount; lane++, remainingLanes &= remainingLanes - 1) {
        const uint64_t groupIndex =
            warp->usesSharedMemory
                ? warpAccess->laneAddresses[lane] / BANK_BYTES % SHARED_BANK_COUNT
                : WarpAccess_getSegmentIndex(warpAccess, lane, warp->sectorBytes);
        const bool isContended = warpAccess->isContended[lane];
        const bool isSingleTarget = isContended && hasSingleContendedAddress(warp);
        Panel_drawGlyph(row, __builtin_ctz(remainingLanes) * getLanePitch(row.width), 0,
                        isContended ? STYLE_SELECTED : getGroupStyle(groupIndex),
                        isSingleTarget ? L'*' : getGroupLetter(groupIndex));
    }
}

static const char *getGroupName(const WarpSimulator *warp) {
    return warp->usesSharedMemory ? "bank" : warp->isCpu ? "line" : "sector";
}

static ShortString formatGroupSubtitle(const WarpSimulator *warp) {
    return String_format("by %s", getGroupName(warp));
}

// The legend has at most 32 characters, the width of the smallest lane map.
static ShortString formatLegend(const WarpSimulator *warp, const WarpAccess *warpAccess) {
    if (warpAccess->contendedLaneCount && hasSingleContendedAddress(warp))
        return warpAccess->contendedLaneCount == warp->laneCount
                   ? String_format("* = the same address")
                   : String_format("letter = %s, * = contended", getGroupName(warp));
    return warp->usesSharedMemory ? String_format("same letter = same memory bank")
                                  : String_format("same letter = same %u B %s", warp->sectorBytes,
                                                  warp->isCpu ? "line" : "sector");
}

// Returns "warp W of block B", or an empty string for warp 0 of block 0.
static ShortString formatWarpName(const WarpSimulator *warp) {
    return warp->blockIndex || warp->warpIndex
               ? String_format("warp %u of block %u", warp->warpIndex, warp->blockIndex)
               : (ShortString){""};
}

// If only 3 rows fit below the heading, the last row shows the contention if `showsContentionFirst`
// is true, and otherwise the transaction counts.
static void drawSmallMap(Panel panel, const WarpSimulator *warp) {
    const WarpAccess warpAccess = WarpSimulator_getMedianAccess(*warp);
    const Panel body = Panel_drawHeading(panel, getMapTitle(warp), formatWarpName(warp).text);
    drawLaneGroups(Panel_getRow(body, 0), warp, &warpAccess);
    Panel_drawText(body, 0, 1, STYLE_DIM, "%s", formatLegend(warp, &warpAccess).text);
    const bool showsContentionFirst = warp->conflictProbability > 0 && !warp->usesSharedMemory;
    Panel_drawText(body, 0, 2 + showsContentionFirst, STYLE_NORMAL, "%s",
                   formatTransactions(warp, &warpAccess).text);
    Panel_drawText(body, 0, 3 - showsContentionFirst, STYLE_NORMAL, "%s",
                   formatContention(warp, &warpAccess).text);
}

static Panel getRowAfterMargin(Panel panel, int y) {
    return Panel_getSubpanel(panel, (Rect){LEFT_MARGIN, y, panel.width, 1});
}

static void drawIndexLabels(Panel panel, const char *name, uint32_t indexCount) {
    const Panel row = getRowAfterMargin(panel, 0);
    const int pitch = getLanePitch(row.width);
    Panel_drawText(panel, 1, 0, STYLE_DIM, "%s", name);
    const int labelInterval = pitch > (indexCount > 10 ? 2 : 1) ? 1 : 4;
    for (int i = 0; i < (int)indexCount; i += labelInterval)
        Panel_drawText(row, i * pitch, 0, STYLE_DIM, "%d", i);
}

// Draws the cell for `cellBytes` bytes at `startAddress`: a dot if no lane accesses them, a square
// for 1 lane, the lane count for 2 to 9, and '+' for more.
static void drawMemoryCell(Panel panel, int x, const WarpSimulator *warp,
                           const WarpAccess *warpAccess, uint64_t startAddress,
                           uint32_t cellBytes) {
    uint32_t laneCount = 0;
    CellStyle style = STYLE_DIM;
    for (uint32_t lane = 0; lane < warp->laneCount; lane++) {
        const uint64_t address = warpAccess->laneAddresses[lane];
        if (address < startAddress + cellBytes && address + warp->elementBytes > startAddress) {
            laneCount++;
            style = warpAccess->isContended[lane] ? STYLE_SELECTED
                                                  : getGroupStyle(WarpAccess_getSegmentIndex(
                                                        warpAccess, lane, warp->sectorBytes));
        }
    }
    const Glyphs *glyphs = panel.buffer->glyphs;
    Panel_drawGlyph(panel, x, 0, style,
                    laneCount > 9    ? L'+'
                    : laneCount > 1  ? (wchar_t)(L'0' + laneCount)
                    : laneCount == 1 ? glyphs->markers[MARKER_SQUARE]
                                     : glyphs->dot);
}

// Draws one row per accessed cache line, in multiple columns if needed. A cell represents a word if
// that fits in the panel, and otherwise a sector. Returns the number of rows used.
static int drawCacheLines(Panel panel, const WarpSimulator *warp, const WarpAccess *warpAccess) {
    const int lineCount = (int)warpAccess->lineCount,
              sectorsPerLine = (int)(warp->lineBytes / warp->sectorBytes);
    const int wordsPerLine = (int)warp->lineBytes / WORD_BYTES,
              availableRows = Int_max(1, panel.height - 1);
    const int wordViewWidth = LEFT_MARGIN + wordsPerLine + sectorsPerLine;
    const bool showsWords = lineCount <= availableRows * (panel.width / wordViewWidth);
    const int pitch = showsWords && lineCount <= availableRows
                          ? getLanePitch(panel.width - LEFT_MARGIN - sectorsPerLine)
                          : 1;
    const int width = showsWords ? wordViewWidth + (pitch - 1) * wordsPerLine
                                 : LEFT_MARGIN + 2 * sectorsPerLine + 2;
    const int columnCount =
        lineCount <= Int_min(availableRows, 8) || pitch > 1 ? 1 : Int_max(1, panel.width / width);
    const int rowCount = (lineCount + columnCount - 1) / columnCount;
    const uint32_t cellBytes = showsWords ? WORD_BYTES : warp->sectorBytes;
    const Panel body =
        Panel_drawHeading(panel, String_format("Accessed %u-byte lines", warp->lineBytes).text,
                          String_format("a cell is %u bytes; digits count lanes", cellBytes).text);
    for (uint32_t lane = 0, nextLineIndex = 0; lane < warp->laneCount; lane++) {
        if (WarpAccess_getSegmentIndex(warpAccess, lane, warp->lineBytes) != nextLineIndex)
            continue;
        const Panel row = Panel_getSubpanel(body, (Rect){(int)nextLineIndex / rowCount * width,
                                                         (int)nextLineIndex % rowCount, width, 1});
        const uint64_t cacheLineIndex = warpAccess->laneAddresses[lane] / warp->lineBytes;
        Panel_drawRightAligned(row, LEFT_MARGIN - 1, 0, STYLE_DIM,
                               String_format("%.0f", (double)cacheLineIndex).text);
        for (uint32_t byteOffset = 0; byteOffset < warp->lineBytes; byteOffset += cellBytes)
            drawMemoryCell(row,
                           LEFT_MARGIN + (int)(byteOffset / cellBytes) * pitch +
                               (int)(byteOffset / warp->sectorBytes),
                           warp, warpAccess, cacheLineIndex * warp->lineBytes + byteOffset,
                           cellBytes);
        nextLineIndex++;
    }
    return rowCount + 1;
}

static int drawBanks(Panel panel, const WarpAccess *warpAccess) {
    const Panel body =
        Panel_drawHeading(panel, "Lanes on each bank", "each bank serializes its lanes");
    const int maxBankLoad = (int)warpAccess->maxBankLoad,
              height = Int_clamp(body.height - 1, 1, maxBankLoad);
    Panel_drawRightAligned(body, LEFT_MARGIN - 1, 0, STYLE_NORMAL,
                           String_format("%d", maxBankLoad).text);
    for (int bank = 0; bank < SHARED_BANK_COUNT; bank++) {
        const int barHeight =
            ((int)warpAccess->bankLoads[bank] * height + maxBankLoad - 1) / maxBankLoad;
        const Rect bar = {LEFT_MARGIN + bank * getLanePitch(body.width - LEFT_MARGIN),
                          height - barHeight, 1, barHeight};
        Panel_fill(Panel_getSubpanel(body, bar), getGroupStyle((uint64_t)bank),
                   body.buffer->glyphs->markers[MARKER_SQUARE]);
    }
    drawIndexLabels(Panel_getRow(body, height), "bank", SHARED_BANK_COUNT);
    return height + 2;
}

static void drawAccessSequence(Panel panel, WarpSimulator warp) {
    if (panel.height < 3)
        return;
    const Panel body = Panel_drawHeading(
        panel, warp.recordedAccesses ? "Requests from across the launch" : "Consecutive updates",
        formatGroupSubtitle(&warp).text);
    WarpAccess warpAccess;
    for (int y = 0; y < body.height && WarpSimulator_generateAccess(&warp, &warpAccess); y++) {
        Panel_drawRightAligned(body, LEFT_MARGIN - 1, y, STYLE_DIM,
                               String_format("%u", warpAccess.step + 1).text);
        const Panel row = getRowAfterMargin(body, y);
        drawLaneGroups(row, &warp, &warpAccess);
        const int endColumn = WARP_SIZE * getLanePitch(row.width) + 2;
        if (row.width - endColumn > 28)
            Panel_drawText(row, endColumn, 0, STYLE_DIM, "%s",
                           formatTransactions(&warp, &warpAccess).text);
    }
}

static void drawLargeMap(Panel panel, const WarpSimulator *warp) {
    const WarpAccess warpAccess = WarpSimulator_getMedianAccess(*warp);
    const ShortString warpName = formatWarpName(warp);
    Panel body =
        Panel_drawHeading(panel, getMapTitle(warp),
                          warp->indices    ? ""
                          : *warpName.text ? String_format("typical: %s", warpName.text).text
                                           : "a typical update");
    drawIndexLabels(body, warp->isCpu ? "thread" : "lane",
                    warp->recordedAccesses ? WARP_SIZE : warp->laneCount);
    Panel_drawText(body, 1, 1, STYLE_DIM, "%s", getGroupName(warp));
    drawLaneGroups(getRowAfterMargin(body, 1), warp, &warpAccess);
    Panel_drawText(body, LEFT_MARGIN, 2, STYLE_DIM, "%s", formatLegend(warp, &warpAccess).text);
    Panel_drawText(body, LEFT_MARGIN, 3, STYLE_NORMAL, "%s; %s",
                   formatTransactions(warp, &warpAccess).text,
                   formatContention(warp, &warpAccess).text);
    const int paddingRows = panel.height > 24;
    body = Panel_getRowsFrom(body, 4 + paddingRows);
    const int usedRows = warp->usesSharedMemory ? drawBanks(body, &warpAccess)
                                                : drawCacheLines(body, warp, &warpAccess);
    drawAccessSequence(Panel_getRowsFrom(body, usedRows + paddingRows), *warp);
}

void LaneMap_draw(Panel panel, const WarpSimulator *warp) {
    (panel.height >= LANE_MAP_LARGE_HEIGHT && panel.width >= LARGE_MAP_MIN_WIDTH
         ? drawLargeMap
         : drawSmallMap)(panel, warp);
}
