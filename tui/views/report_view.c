// The table of `atomscope report`.
#include <stdlib.h>

#include "report/report_writer.h"
#include "tui/explorer.h"
#include "tui/views/view_table.h"
#include "tui/widgets/report_table.h"
#include "util/memory.h"

bool ReportView_openTrace(Explorer *explorer, const char *path, Error *error) {
    ReportState *state = Explorer_getViewState(explorer, &REPORT_VIEW);
    if (!ReportState_open(state, path, error))
        return false;
    explorer->shouldQuit = state->report.rowCount == 0;
    if (explorer->shouldQuit)
        ReportWriter_writeTable(stdout, &state->report);
    Explorer_showView(explorer, &REPORT_VIEW);
    return true;
}

// The replay starts once the explorer's device is open, because opening it also runs kernels.
bool ReportView_updateReplay(Explorer *explorer) {
    ReportState *state = Explorer_getViewState(explorer, &REPORT_VIEW);
    const MeasureOptions *options = &explorer->session.measureOptions;
    if (state->replayPhase == REPLAY_PHASE_PENDING) {
        if (options->recording || options->backend != BACKEND_CUDA)
            ReportState_endReplay(state, "no usable GPU");
        else
            ReportState_startReplay(state, options);
    }
    return state->replayPhase == REPLAY_PHASE_ENDED;
}

static void scheduleMeasurements(Explorer *explorer, __attribute__((unused)) void *state) {
    Engine_cancelJobs(explorer->session.engine);
    Scheduler_free(&explorer->scheduler);
    ReportView_updateReplay(explorer);
}

static void drawView(__attribute__((unused)) Explorer *explorer, void *state, Panel panel) {
    ReportTable_draw(state, panel);
}

static const KeyHint *getKeyHints(__attribute__((unused)) const void *state) {
    static const KeyHint hints[] = {{"j/k", "select"}, {"Enter", "open the site"}, {NULL, NULL}};
    return hints;
}

static const char *getPhaseName(const Explorer *explorer) {
    const ReportState *state = Explorer_getViewState(explorer, &REPORT_VIEW);
    return state->replayPhase == REPLAY_PHASE_ENDED ? "" : "replaying";
}

// Consumes the keys of the knobs and the other views, which apply to an open site.
static bool handleKey(Explorer *explorer, void *viewState, int key, Action action) {
    ReportState *state = viewState;
    const int itemCount = (int)(state->report.rowCount + state->trace.omissionCount);
    const int scrollDelta = Keymap_getScrollDelta(key, Int_max(1, (int)state->visibleCount));
    if (scrollDelta)
        state->selectedIndex =
            (size_t)Int_clamp((int)state->selectedIndex + scrollDelta, 0, itemCount - 1);
    else if (action == ACTION_SELECT && state->selectedIndex < state->report.rowCount)
        SiteView_openSite(explorer, state->report.rows[state->selectedIndex].siteNumber);
    else if (action == ACTION_SAVE)
        Explorer_showMessage(explorer, STYLE_WARNING,
                             "To save this table, run report with --output FILE.csv.");
    return action != ACTION_QUIT && action != ACTION_HELP && action != ACTION_REDRAW &&
           (action != ACTION_BACKEND || state->replayPhase != REPLAY_PHASE_ENDED);
}

static bool handleGlobalAction(Explorer *explorer, void *state, Action action) {
    if (action == ACTION_REPORT && ((const ReportState *)state)->path)
        Explorer_showView(explorer, &REPORT_VIEW);
    else if (action == ACTION_REPORT)
        Explorer_showMessage(explorer, STYLE_WARNING,
                             "No trace is open: start with atomscope report TRACE.");
    return action == ACTION_REPORT;
}

static int getPollFd(const void *state) {
    return ChildJob_getFd(&((const ReportState *)state)->job);
}

static bool handleReadableFd(Explorer *explorer, void *viewState) {
    ReportState *state = viewState;
    ReportState_receiveUpdate(state);
    explorer->needsMeasurement |= state->replayPhase == REPLAY_PHASE_ENDED;
    return true;
}

static void *createState(void) {
    return Memory_allocZeroed(1, sizeof(ReportState));
}

static void freeState(void *state) {
    ReportState_free(state);
    free(state);
}

const View REPORT_VIEW = {
    .chrome = CHROME_NONE,
    .hidesKnobs = true,
    .isSkippedInCycle = true,
    .createState = createState,
    .freeState = freeState,
    .draw = drawView,
    .getKeyHints = getKeyHints,
    .getPhaseName = getPhaseName,
    .handleKey = handleKey,
    .handleGlobalAction = handleGlobalAction,
    .scheduleMeasurements = scheduleMeasurements,
    .getPollFd = getPollFd,
    .handleReadableFd = handleReadableFd,
};
