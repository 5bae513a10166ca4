#include "tui/widgets/report_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

enum {
    NAME_COLUMN = 6,
    NUMBER_WIDTH = 9,
    NUMBER_COUNT = 5,
    MAX_TABLE_WIDTH = 140,
    DETAIL_HEIGHT = 5,
    MIN_HEIGHT_FOR_DETAIL = 16,
};

static ShortString formatCount(double count) {
    const char *const suffixes[] = {"", " k", " M", " G", " T", " P", " E"};
    if (count < 1e5)
        return String_format("%.0f", count);
    size_t suffixIndex = 0;
    for (; count >= 999.5; suffixIndex++)
        count /= 1000;
    return String_format("%s%s", String_formatNumber(count).text, suffixes[suffixIndex]);
}

static Panel getIndentedPanel(Panel panel, int x) {
    return Panel_getSubpanel(panel, (Rect){x, 0, panel.width - x - 1, panel.height});
}

static void drawColumns(Panel row, CellStyle style, const char *site, const char *name,
                        const ShortString numbers[NUMBER_COUNT]) {
    const int firstNumberColumn = row.width - 1 - NUMBER_COUNT * NUMBER_WIDTH;
    Panel_fill(row, style, L' ');
    Panel_drawRightAligned(row, NAME_COLUMN - 1, 0, style, site);
    Panel_drawText(
        Panel_getSubpanel(row, (Rect){NAME_COLUMN, 0, firstNumberColumn - NAME_COLUMN, 1}), 0, 0,
        style, "%s", name);
    for (int i = 0; i < NUMBER_COUNT && firstNumberColumn > NAME_COLUMN; i++)
        Panel_drawRightAligned(row, firstNumberColumn + (i + 1) * NUMBER_WIDTH, 0, style,
                               numbers[i].text);
}

static ShortString formatAtomic(const SiteReport *row) {
    const TraceSite *site = row->site;
    const ShortString location = SiteReport_formatLocation(row);
    return String_format("%s %s %s%s%s%s", site->op, site->type,
                         Knob_getChoiceName(KNOB_SPACE, site->space), site->file ? " at " : "",
                         location.text,
                         site->isCasLoop      ? ", a CAS loop"
                         : site->isResultUsed ? ", result used"
                                              : "");
}

static ShortString formatAddressStats(const SiteReport *row) {
    if (!row->site->addressCount)
        return String_format("no recorded addresses");
    return String_format("%s %s per request",
                         String_formatNumber(row->stats.transactionsPerRequest).text,
                         row->site->space == SPACE_SHARED ? "wavefronts" : "transactions");
}

// Returns the row count, even if `panel` is shorter. So does drawItem.
static int drawSite(const ReportState *state, Panel panel, const SiteReport *row, bool isSelected) {
    const ShortString numbers[NUMBER_COUNT] = {
        formatCount((double)row->site->updateCount),
        row->site->addressCount ? String_format("%.2f", row->stats.hottestPct) : String_format("-"),
        String_formatNumber(row->launch->kernelUs), String_formatNumber(row->replayUs),
        String_formatNumber(row->contentionUs)};
    drawColumns(Panel_getRow(panel, 0), isSelected ? STYLE_SELECTED : STYLE_BOLD,
                String_format("%zu", row->siteNumber).text, SiteReport_formatKernelName(row).text,
                numbers);
    const bool hasVerdict = row->verdict != VERDICT_NOT_REPLAYED ||
                            (state->replayPhase == REPLAY_PHASE_ENDED && *state->report.deviceName);
    const bool isSampled =
        row->site->addressCount && row->site->addressCount < row->site->updateCount;
    char text[3 * sizeof(ShortString)] = "";
    String_appendFormat(text, sizeof text, "%s%s%s%s", formatAtomic(row).text,
                        isSampled ? ", sampled" : "", hasVerdict ? "" : "; ",
                        hasVerdict ? "" : formatAddressStats(row).text);
    const Panel textPanel = getIndentedPanel(panel, NAME_COLUMN);
    const int y = Panel_drawWrappedText(textPanel, 1, STYLE_DIM, text);
    return hasVerdict
               ? Panel_drawWrappedText(textPanel, y,
                                       row->verdict == VERDICT_CONTENDED ? STYLE_NORMAL : STYLE_DIM,
                                       SiteReport_formatVerdict(row).text)
               : y;
}

static int drawItem(const ReportState *state, Panel panel, size_t index) {
    const bool isSelected = index == state->selectedIndex;
    int rowCount;
    if (index < state->report.rowCount) {
        rowCount = drawSite(state, panel, &state->report.rows[index], isSelected);
    } else {
        const TraceOmission *omission = &state->trace.omissions[index - state->report.rowCount];
        ShortString text = String_format("Not recorded (%" PRIu64 "x): %.60s: %.150s",
                                         omission->count, omission->subject, omission->reason);
        rowCount = Panel_drawWrappedText(getIndentedPanel(panel, NAME_COLUMN), 0, STYLE_WARNING,
                                         String_sanitize(text.text));
    }
    if (isSelected)
        Panel_drawGlyph(panel, 0, 0, STYLE_ACCENT, panel.buffer->glyphs->pointer);
    return rowCount;
}

// Draws only whole items, unless the first one is taller than `panel`.
static void drawItems(ReportState *state, Panel panel) {
    const Panel emptyPanel = Panel_getSubpanel(panel, (Rect){0, 0, panel.width, 0});
    size_t first = state->selectedIndex;
    for (int height = drawItem(state, emptyPanel, first);
         first > state->firstVisibleIndex &&
         (height += drawItem(state, emptyPanel, first - 1)) <= panel.height;)
        first--;
    state->firstVisibleIndex = first;
    size_t index = first;
    for (int y = 0; index < state->report.rowCount + state->trace.omissionCount &&
                    (index == first || y + drawItem(state, emptyPanel, index) <= panel.height);
         index++)
        y += drawItem(state, Panel_getRowsFrom(panel, y), index);
    state->visibleCount = index - first;
}

static int drawLaunch(Panel panel, const SiteReport *row) {
    const TraceSite *site = row->site;
    const TraceLaunch *launch = row->launch;
    char text[2 * sizeof(ShortString)] = "";
    String_appendFormat(text, sizeof text,
                        "%.60s in launch %" PRIu64 ": %" PRIu64 " blocks of %u threads",
                        site->instruction, launch->ordinal, TraceLaunch_getBlockCount(launch),
                        TraceLaunch_getThreadsPerBlock(launch));
    if (site->addressCount < site->updateCount)
        String_appendFormat(text, sizeof text, ", %" PRIu64 " of them sampled",
                            launch->recordedBlockCount);
    if (row->verdict != VERDICT_NOT_REPLAYED && *row->note)
        String_appendFormat(text, sizeof text, "; %s", row->note);
    return Panel_drawWrappedText(panel, 0, STYLE_NORMAL, String_sanitize(text));
}

static int drawAdviseCommand(Panel panel, int y, const char *path, size_t siteNumber) {
    char *text;
    size_t length;
    FILE *stream = Memory_exitIfNull(open_memstream(&text, &length));
    fputs("To rank the strategies: atomscope advise ", stream);
    String_writeShellQuoted(stream, path);
    fprintf(stream, " --site %zu", siteNumber);
    fclose(stream);
    y = Panel_drawWrappedText(panel, y, STYLE_NORMAL, text);
    free(text);
    return y;
}

// The kernel's full name comes last, because a template's can be of any length.
static void drawDetail(const ReportState *state, Panel panel) {
    if (state->selectedIndex >= state->report.rowCount)
        return;
    const SiteReport *row = &state->report.rows[state->selectedIndex];
    panel = getIndentedPanel(
        Panel_drawHeading(panel, String_format("Site %zu", row->siteNumber).text, ""), 1);
    int y = drawLaunch(panel, row);
    if (row->site->addressCount)
        y = drawAdviseCommand(panel, y, state->path, row->siteNumber);
    ShortString name = String_format("%s", row->launch->kernelName);
    Panel_drawText(panel, 0, y, STYLE_DIM, "%s", String_sanitize(name.text));
}

ShortString ReportTable_formatProgress(const ReportState *state) {
    return String_format("Replaying the sites on the GPU: %zu %%.",
                         state->stepCount ? 100 * state->completedStepCount / state->stepCount : 0);
}

static int drawStatus(const ReportState *state, Panel panel) {
    const TraceReport *report = &state->report;
    const char *tracedDevice = report->rows[0].launch->deviceName;
    char text[4 * sizeof(ShortString)] = "";
    String_appendFormat(text, sizeof text, "Traced on %s. ", tracedDevice);
    if (state->replayPhase != REPLAY_PHASE_ENDED)
        String_appendFormat(text, sizeof text, "%s", ReportTable_formatProgress(state).text);
    else if (*state->replayFailure.text)
        String_appendFormat(text, sizeof text, "%s: %s.%s",
                            *report->deviceName ? "The replay is incomplete" : "Not replayed",
                            state->replayFailure.text,
                            *report->deviceName ? "" : " Ranked by memory transactions.");
    else if (strcmp(report->deviceName, tracedDevice) != 0)
        String_appendFormat(text, sizeof text,
                            "Replayed on %s, so Kernel and Replay are not comparable.",
                            report->deviceName);
    else
        String_appendFormat(text, sizeof text, "Ranked by the time that contention costs.");
    return Panel_drawWrappedText(getIndentedPanel(panel, 1), 0, STYLE_NORMAL,
                                 String_sanitize(text));
}

static void drawColumnTitles(Panel panel) {
    const ShortString timeUnit = String_format("%ss", panel.buffer->glyphs->micro);
    const ShortString titles[NUMBER_COUNT] = {
        {"Updates"}, {"Hottest"}, {"Kernel"}, {"Replay"}, {"Cost"}};
    const ShortString units[NUMBER_COUNT] = {{""}, {"%"}, timeUnit, timeUnit, timeUnit};
    drawColumns(Panel_getRow(panel, 0), STYLE_NORMAL, "Site", "Kernel and atomic", titles);
    drawColumns(Panel_getRow(panel, 1), STYLE_DIM, "", "", units);
}

void ReportTable_draw(ReportState *state, Panel panel) {
    const size_t rowCount = state->report.rowCount, omissionCount = state->trace.omissionCount;
    ShortString subtitle =
        state->selectedIndex < rowCount
            ? String_format("rank %zu of %zu", state->selectedIndex + 1, rowCount)
            : String_format("%zu site%s", rowCount, rowCount == 1 ? "" : "s");
    if (omissionCount)
        String_appendFormat(subtitle.text, sizeof subtitle.text, ", %zu not recorded",
                            omissionCount);
    const int commandWidth = Int_clamp(panel.width - 24 - (int)strlen(subtitle.text), 0, 200);
    const char *command = state->trace.command;
    ShortString title = String_format("Atomics of %.*s%s", commandWidth, command,
                                      strlen(command) > (size_t)commandWidth ? "..." : "");
    Panel body = Panel_drawHeading(panel, String_sanitize(title.text), subtitle.text);
    if (body.height >= MIN_HEIGHT_FOR_DETAIL) {
        drawDetail(state, Panel_getRowsFrom(body, body.height - DETAIL_HEIGHT));
        body.height -= DETAIL_HEIGHT;
    }
    body.width = Int_min(body.width, MAX_TABLE_WIDTH);
    body = Panel_getRowsFrom(body, drawStatus(state, body));
    drawColumnTitles(body);
    drawItems(state, Panel_getRowsFrom(body, 2));
}
