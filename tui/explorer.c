#include "tui/explorer.h"

#include <stdarg.h>
#include <stdlib.h>

#include "util/memory.h"

bool Explorer_init(Explorer *explorer, const Options *options, const View *const *views,
                   size_t viewCount, Error *error) {
    *explorer = (Explorer){.options = options,
                           .glyphs = Glyphs_select(options->glyphs),
                           .fileWatcher = FileWatcher_create(),
                           .views = views,
                           .viewStates = (void **)Memory_allocZeroed(viewCount, sizeof(void *)),
                           .viewCount = viewCount,
                           .view = views[0],
                           .defaultView = views[0],
                           .scale = options->scale,
                           .recordingName = options->replayPath};
    Explorer_setPlotColumn(explorer, PlotColumn_find(options->plot));
    for (size_t i = 0; i < viewCount; i++)
        if (views[i]->createState)
            explorer->viewStates[i] = views[i]->createState();
    return KnobState_init(&explorer->knobState, &options->sweep, options->axis, error);
}

void Explorer_free(Explorer *explorer) {
    Session_close(&explorer->session);
    for (size_t i = 0; i < explorer->viewCount; i++)
        if (explorer->views[i]->freeState)
            explorer->views[i]->freeState(explorer->viewStates[i]);
    free((void *)explorer->viewStates);
    KnobState_free(&explorer->knobState);
    ReplayNavigation_reset(&explorer->replayNavigation);
    Scheduler_free(&explorer->scheduler);
    Baseline_free(&explorer->baseline);
    Dialog_close(&explorer->dialog);
    FileWatcher_free(&explorer->fileWatcher);
    free(explorer->pendingSave.path);
    free(explorer->clickRegions);
}

const DeviceInfo *Explorer_getDevice(const Explorer *explorer) {
    return Engine_getDevice(explorer->session.engine);
}

BackendKind Explorer_getBackend(const Explorer *explorer) {
    const DeviceInfo *device = Explorer_getDevice(explorer);
    return device ? device->backend : explorer->session.measureOptions.backend;
}

Knob Explorer_getKnob(const Explorer *explorer, KnobId knob) {
    return Figure_getKnobInfo(knob, Explorer_getBackend(explorer));
}

static size_t findViewIndex(const Explorer *explorer, const View *view) {
    size_t index = 0;
    while (explorer->views[index] != view)
        index++;
    return index;
}

void *Explorer_getViewState(const Explorer *explorer, const View *view) {
    return explorer->viewStates[findViewIndex(explorer, view)];
}

// Views without `scheduleMeasurements` share the results of Explorer_measureCurves.
void Explorer_showView(Explorer *explorer, const View *view) {
    explorer->needsMeasurement |=
        explorer->view->scheduleMeasurements || view->scheduleMeasurements;
    explorer->view = view;
}

void Explorer_showDefaultView(Explorer *explorer) {
    Explorer_showView(explorer, explorer->defaultView);
}

void Explorer_showNextView(Explorer *explorer) {
    size_t index =
        explorer->view == explorer->defaultView ? 1 : findViewIndex(explorer, explorer->view) + 1;
    while (index < explorer->viewCount && explorer->views[index]->isSkippedInCycle)
        index++;
    Explorer_showView(explorer,
                      index < explorer->viewCount ? explorer->views[index] : explorer->defaultView);
}

void Explorer_toggleView(Explorer *explorer, const View *view) {
    Explorer_showView(explorer, explorer->view == view ? explorer->defaultView : view);
}

YAxis Explorer_getYAxis(const Explorer *explorer) {
    const View *view = explorer->view;
    return view->getYAxis ? view->getYAxis(Explorer_getViewState(explorer, view))
                          : (YAxis){KNOB_NONE, 0};
}

bool Explorer_setKnobs(Explorer *explorer, const Sweep *sweep, KnobId axis, Error *error) {
    KnobState newState;
    if (!KnobState_init(&newState, sweep, axis, error) ||
        (Explorer_getDevice(explorer) &&
         !Session_resolveSweep(&explorer->session, &newState.sweep, error))) {
        KnobState_free(&newState);
        return false;
    }
    newState.maxWarps = explorer->knobState.maxWarps;
    KnobState_setRecording(&newState, explorer->knobState.recording);
    KnobState_normalize(&newState);
    KnobState_free(&explorer->knobState);
    explorer->knobState = newState;
    explorer->defaultView = explorer->views[0];
    ReplayNavigation_reset(&explorer->replayNavigation);
    explorer->needsMeasurement = true;
    return true;
}

void Explorer_scheduleMeasurements(Explorer *explorer) {
    const View *view = explorer->view;
    explorer->needsMeasurement = explorer->isPinPending = false;
    explorer->scheduler.precisionPct = explorer->session.measureOptions.precisionPct;
    if (view->scheduleMeasurements)
        view->scheduleMeasurements(explorer, Explorer_getViewState(explorer, view));
    else
        Explorer_measureCurves(explorer);
}

void Explorer_updateScheduler(Explorer *explorer) {
    Scheduler *scheduler = &explorer->scheduler;
    Engine *engine = explorer->session.engine;
    if (explorer->needsMeasurement)
        return;
    if (explorer->view->getYAxis)
        Scheduler_moveCursor(scheduler, engine, &explorer->knobState.cursor);
    explorer->isPinPending &= explorer->baseline.results.count && !explorer->baseline.fileName;
    Scheduler_setFullPrecision(scheduler, engine,
                               explorer->pendingSave.path || explorer->isPinPending);
    if (explorer->isPinPending && Scheduler_getPhase(scheduler) == PHASE_CONVERGED) {
        Baseline_pinResults(&explorer->baseline, Scheduler_copyFreshResults(scheduler));
        explorer->isPinPending = false;
    }
}

void Explorer_measureCurves(Explorer *explorer) {
    const KnobState *knobState = &explorer->knobState;
    const KnobId axis = knobState->axis;
    Point series[MAX_SERIES];
    const size_t seriesCount = KnobState_listSeriesPoints(knobState, series);
    ValueList steps = KnobState_getSteps(knobState, axis);
    const size_t cursorIndex =
        KnobState_findValueIndex(&steps, Point_getValue(&knobState->cursor, axis));
    const size_t pointCount = steps.count * seriesCount;
    ScheduledPoint *scheduledPoints = Memory_allocZeroed(pointCount, sizeof *scheduledPoints);
    for (size_t i = 0; i < pointCount; i++) {
        const size_t stepIndex = i / seriesCount;
        scheduledPoints[i] = (ScheduledPoint){
            Point_copyWithValue(series[i % seriesCount], axis, steps.items[stepIndex]),
            stepIndex > cursorIndex ? stepIndex - cursorIndex : cursorIndex - stepIndex};
    }
    Scheduler_start(&explorer->scheduler, explorer->session.engine, scheduledPoints, pointCount,
                    axis);
    free(scheduledPoints);
    ValueList_free(&steps);
}

void Explorer_showMessage(Explorer *explorer, CellStyle style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(explorer->message, sizeof explorer->message, format, arguments);
    va_end(arguments);
    explorer->messageStyle = style;
}

void Explorer_setHint(Explorer *explorer, const char *text) {
    snprintf(explorer->hint, sizeof explorer->hint, "%s", text);
}

void Explorer_addClickRegion(Explorer *explorer, Panel area, KnobId knob, KnobValue value) {
    explorer->clickRegions =
        Memory_growArray(explorer->clickRegions, &explorer->clickRegionCapacity,
                         explorer->clickRegionCount + 1, sizeof(ClickRegion));
    explorer->clickRegions[explorer->clickRegionCount++] = (ClickRegion){area, knob, value};
}

void Explorer_setPlotColumn(Explorer *explorer, PlotColumn column) {
    explorer->plotColumn = PlotColumn_isTimed(column) ? PLOT_COLUMN_AUTO : column;
}

const char *Explorer_getScale(const Explorer *explorer) {
    if (explorer->scale)
        return explorer->scale;
    // Bars default to a linear scale, where their lengths are proportional to their values.
    return !explorer->view->getYAxis && KnobState_getPlotKind(&explorer->knobState) == PLOT_BARS
               ? "linear"
               : "log";
}
