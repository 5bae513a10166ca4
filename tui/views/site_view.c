// One site of a report: its source, lanes and hottest addresses, beside the curves at its nearest
// knobs. It replaces the default view until the knobs are set to something else, such as a lesson.
#include <math.h>
#include <stdlib.h>
#include <wchar.h>

#include "backend/replay.h"
#include "plot/lane_map.h"
#include "tui/explorer.h"
#include "tui/layout.h"
#include "tui/views/view_table.h"
#include "tui/widgets/border.h"
#include "tui/widgets/report_table.h"
#include "tui/widgets/site_panels.h"
#include "util/memory.h"

enum { MIN_HEIGHT_FOR_CONTEXT = 24 };

typedef struct {
    const ReportState *report;
    size_t siteNumber; // 0 before the first site is opened
    ChildJob job;      // computes `detail`
    SiteDetail detail;
    bool showsLargeLaneMap;

    // The point of the curves that stands for the site on `originDevice`. It differs from the
    // nearest knobs if that is a recording or a smaller GPU.
    bool hasOrigin;
    Point origin;
    DeviceInfo originDevice;
    double originGops; // NaN until it is measured
} SiteState;

static void computeDetail(void *context, int fd) {
    SiteState *state = context;
    SiteDetail_compute(&state->detail, &state->report->trace, state->siteNumber - 1);
    ChildJob_sendRecord(fd, &state->detail, sizeof state->detail);
}

static bool hasDetail(const SiteState *state) {
    return !state->job.childPid && state->detail.hasNearestKnobs;
}

static void closeSite(Explorer *explorer, SiteState *state, const char *reason) {
    ChildJob_stop(&state->job);
    state->detail.hasNearestKnobs = false;
    explorer->defaultView = explorer->views[0];
    Explorer_showView(explorer, &REPORT_VIEW);
    Explorer_showMessage(explorer, STYLE_WARNING, "Cannot open the site: %s.", reason);
}

void SiteView_openSite(Explorer *explorer, size_t siteNumber) {
    SiteState *state = Explorer_getViewState(explorer, &SITE_VIEW);
    state->report = Explorer_getViewState(explorer, &REPORT_VIEW);
    state->hasOrigin = state->showsLargeLaneMap = false;
    explorer->knobState.markedPoint = NULL;
    Explorer_showView(explorer, &SITE_VIEW);
    if (siteNumber == state->siteNumber && hasDetail(state))
        return;
    state->siteNumber = siteNumber;
    Error error;
    if (!ChildJob_start(&state->job, computeDetail, state, &error))
        closeSite(explorer, state, error.message);
}

static Point findOrigin(const Explorer *explorer, Point point) {
    const KnobState *knobState = &explorer->knobState;
    point.warps = point.warps < knobState->maxWarps ? point.warps : knobState->maxWarps;
    if (knobState->recording)
        return Replay_findSimilarPoint(knobState->recording, &point);
    if (Explorer_getBackend(explorer) == BACKEND_CPU)
        for (KnobId id = 0; id < KNOB_COUNT; id++)
            if (!Knob_get(id)->isUsedOnCpu)
                Point_setValue(&point, id, KnobValue_getDefault(id));
    return point;
}

// A recording has curves over only some knobs at each point.
static KnobId selectAxis(const KnobState *knobState, const Point *origin) {
    static const KnobId knobs[] = {KNOB_CONFLICT, KNOB_TARGETS, KNOB_WARPS, KNOB_STRIDE,
                                   KNOB_WIDTH};
    for (size_t i = 0; i < ARRAY_SIZE(knobs) && knobState->recording; i++) {
        ValueList values = {0};
        Replay_collectValues(knobState->recording, knobs[i], origin, &values);
        const bool hasCurve = values.count > 2;
        ValueList_free(&values);
        if (hasCurve)
            return knobs[i];
    }
    return KNOB_CONFLICT;
}

static void moveToOrigin(Explorer *explorer, SiteState *state) {
    state->hasOrigin = true;
    state->origin = findOrigin(explorer, state->detail.nearestKnobs);
    state->originDevice = *Explorer_getDevice(explorer);
    state->originGops = NAN;
    Sweep sweep = {0};
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (id != KNOB_INDICES && Point_isKnobActive(&state->origin, id))
            ValueList_append(&sweep.values[id], Point_getValue(&state->origin, id));
    Error error;
    if (!Explorer_setKnobs(explorer, &sweep, selectAxis(&explorer->knobState, &state->origin),
                           &error))
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
    Sweep_free(&sweep);
    ReplayNavigation_update(explorer);
    explorer->needsMeasurement = false;
    explorer->defaultView = &SITE_VIEW;
    explorer->knobState.markedPoint = &state->origin;
}

static bool isOriginCurrent(const Explorer *explorer, const SiteState *state) {
    const DeviceInfo *device = Explorer_getDevice(explorer);
    return state->hasOrigin && device && DeviceInfo_isEqual(device, &state->originDevice);
}

static void scheduleMeasurements(Explorer *explorer, void *viewState) {
    SiteState *state = viewState;
    if (hasDetail(state) && !isOriginCurrent(explorer, state))
        moveToOrigin(explorer, state);
    if (ReportView_updateReplay(explorer) && hasDetail(state))
        Explorer_measureCurves(explorer);
}

// Appends the values in `point` of the knobs that differ from `other`.
static void appendDifferences(char *text, size_t size, const Point *point, const Point *other) {
    const char *separator = "";
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        if (!Point_isKnobActive(point, id) || Point_compareKnob(point, other, id) == 0)
            continue;
        String_appendFormat(text, size, "%s%s=%s", separator, Knob_get(id)->name,
                            Axis_formatValue(id, Point_getValue(point, id)).text);
        separator = " ";
    }
}

static double getFreshGops(Explorer *explorer, const Point *point) {
    const Result *result = Scheduler_findResult(&explorer->scheduler, point);
    return Scheduler_isResultFresh(&explorer->scheduler, result) && result->status == STATUS_OK &&
                   !Result_isIncorrect(result)
               ? result->gops
               : NAN;
}

// Relates the cursor to the site. Returns the row count, even if `panel` is shorter.
static int drawComparison(Explorer *explorer, SiteState *state, Panel panel) {
    if (!isOriginCurrent(explorer, state))
        return 1;
    const Point *cursor = &explorer->knobState.cursor, *nearest = &state->detail.nearestKnobs;
    if (!isnan(getFreshGops(explorer, &state->origin)))
        state->originGops = getFreshGops(explorer, &state->origin);
    const wint_t mark = (wint_t)explorer->glyphs->markers[MARKER_SITE];
    char text[512] = "";
    if (Point_compare(cursor, &state->origin) != 0) {
        const double ratio = getFreshGops(explorer, cursor) / state->originGops;
        String_appendFormat(text, sizeof text, "What if ");
        appendDifferences(text, sizeof text, cursor, &state->origin);
        if (isnan(ratio))
            String_appendFormat(text, sizeof text, "? d returns to the site.");
        else
            String_appendFormat(text, sizeof text, ": about %.*f%s the throughput at %lc.",
                                Int_clamp(1 - (int)floor(log10(ratio)), 0, 9), ratio,
                                explorer->glyphs->times, mark);
    } else if (Point_compare(&state->origin, nearest) == 0) {
        String_appendFormat(text, sizeof text,
                            "%lc marks the site's nearest knobs. Change one to ask \"what if\".",
                            mark);
    } else {
        String_appendFormat(text, sizeof text, "%lc marks the nearest %s knobs; the site has ",
                            mark, explorer->knobState.recording ? "recorded" : "supported");
        appendDifferences(text, sizeof text, nearest, &state->origin);
        String_appendFormat(text, sizeof text, ".");
    }
    return Panel_drawWrappedText(
        Panel_getSubpanel(panel, (Rect){1, 0, panel.width - 2, panel.height}), 0, STYLE_NORMAL,
        text);
}

static void drawCurves(Explorer *explorer, const SiteState *state, Panel panel) {
    if (explorer->cursorValues.itemCount) {
        CurvesView_drawCurves(explorer, panel);
        return;
    }
    const Panel body = Panel_drawHeading(panel, "Throughput", "");
    const Rect textArea = {3, body.height / 2 - 1, body.width - 4, body.height};
    Panel_drawWrappedText(
        Panel_getSubpanel(body, textArea), 0, STYLE_DIM,
        state->report->replayPhase == REPLAY_PHASE_RUNNING
            ? String_format("%s The curves follow.", ReportTable_formatProgress(state->report).text)
                  .text
            : "Opening the device...");
}

static void drawPanels(Explorer *explorer, const SiteState *state, const SiteReport *row,
                       Panel panel) {
    const PlotLayout layout = PlotLayout_compute(panel.width, panel.height, 1);
    drawCurves(explorer, state, Panel_getSubpanel(panel, layout.curves));
    if (!layout.histograms.width)
        return;
    Border_drawColumn(panel, layout.curves.width);
    const Panel sidebar = Panel_getSubpanel(
        panel, (Rect){layout.histograms.x, 0, layout.histograms.width, panel.height});
    const int laneMapHeight = LANE_MAP_SMALL_HEIGHT + (panel.height >= 9);
    SitePanels_drawLaneMap(Panel_getSubpanel(sidebar, (Rect){0, 0, sidebar.width, laneMapHeight}),
                           row, &state->detail);
    SitePanels_drawHottest(Panel_getRowsFrom(sidebar, laneMapHeight), row);
}

static void drawView(Explorer *explorer, void *viewState, Panel panel) {
    SiteState *state = viewState;
    const SiteReport *row = ReportState_findRow(state->report, state->siteNumber);
    const bool isSampled = row->site->addressCount < row->site->updateCount;
    const Panel body = Panel_drawHeading(
        panel,
        String_format("Site %zu%s: %.*s", row->siteNumber, isSampled ? ", sampled" : "",
                      Int_clamp(panel.width / 2 - 8, 0, 100), SiteReport_formatKernelName(row).text)
            .text,
        SiteReport_formatLocation(row).text);
    if (!hasDetail(state)) {
        Panel_drawText(body, 3, body.height / 2, STYLE_DIM, "Analyzing the addresses...");
        return;
    }
    const bool showsContext =
        body.height >= MIN_HEIGHT_FOR_CONTEXT && !*state->detail.sourceError.text;
    int y = showsContext ? 2 * SOURCE_CONTEXT_LINES + 1 : 1;
    SitePanels_drawSource(Panel_getSubpanel(body, (Rect){0, 0, body.width - 1, y}), row,
                          &state->detail);
    if (state->showsLargeLaneMap) {
        SitePanels_drawLaneMap(Panel_getRowsFrom(body, y), row, &state->detail);
        return;
    }
    y += drawComparison(explorer, state, Panel_getRowsFrom(body, y));
    drawPanels(explorer, state, row, Panel_getRowsFrom(body, y));
}

static const KeyHint *getKeyHints(__attribute__((unused)) const void *state) {
    static const KeyHint hints[] = {
        {"Esc", "table"}, {"j/k", "knob"}, {"h/l", "step"}, {"K", "kernels"}, {"d", "reset"},
        {"w", "lanes"},   {"m", "more"},   {"v", "view"},   {"$", "command"}, {NULL, NULL}};
    return hints;
}

// Until the curves are scheduled, only the keys that measure nothing apply.
static bool handleKey(Explorer *explorer, void *viewState, __attribute__((unused)) int key,
                      Action action) {
    SiteState *state = viewState;
    if (action == ACTION_LANE_VIEW || (action == ACTION_BACK && state->showsLargeLaneMap)) {
        state->showsLargeLaneMap = !state->showsLargeLaneMap;
        return true;
    }
    if (action == ACTION_BACK && !explorer->knobState.showsAllKnobs) {
        Explorer_showView(explorer, &REPORT_VIEW);
        return true;
    }
    const bool isReady = state->hasOrigin && state->report->replayPhase == REPLAY_PHASE_ENDED;
    return !isReady && action != ACTION_REPORT && action != ACTION_QUIT && action != ACTION_HELP &&
           action != ACTION_REDRAW;
}

static bool handleGlobalAction(Explorer *explorer, void *viewState, Action action) {
    if (action != ACTION_RESET_KNOBS || explorer->defaultView != &SITE_VIEW)
        return false;
    SiteView_openSite(explorer, ((const SiteState *)viewState)->siteNumber);
    return true;
}

static int getPollFd(const void *state) {
    return ChildJob_getFd(&((const SiteState *)state)->job);
}

static bool handleReadableFd(Explorer *explorer, void *viewState) {
    SiteState *state = viewState;
    const bool isComplete =
        ChildJob_receiveRecord(&state->job, &state->detail, sizeof state->detail);
    if (!isComplete && state->job.childPid)
        return false;
    ChildJob_stop(&state->job);
    if (!isComplete || !hasDetail(state))
        closeSite(explorer, state,
                  isComplete ? state->detail.error.message : "its analysis terminated");
    explorer->needsMeasurement = true;
    return true;
}

static void *createState(void) {
    return Memory_allocZeroed(1, sizeof(SiteState));
}

static void freeState(void *state) {
    ChildJob_stop(&((SiteState *)state)->job);
    free(state);
}

const View SITE_VIEW = {
    .chrome = CHROME_FULL,
    .plotsOverlays = true,
    .isSkippedInCycle = true,
    .createState = createState,
    .freeState = freeState,
    .draw = drawView,
    .getKeyHints = getKeyHints,
    .handleKey = handleKey,
    .handleGlobalAction = handleGlobalAction,
    .scheduleMeasurements = scheduleMeasurements,
    .getPollFd = getPollFd,
    .handleReadableFd = handleReadableFd,
};
