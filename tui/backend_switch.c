#include "tui/backend_switch.h"

// Discards all results, so that they are never drawn under another device's name, even as stale
// results.
static void resetDeviceState(Explorer *explorer) {
    Scheduler_free(&explorer->scheduler);
    KnobState_setRecording(&explorer->knobState, NULL);
    explorer->knobState.maxWarps = 0;
    ReplayNavigation_reset(&explorer->replayNavigation);
    if (explorer->hasStarted) {
        ValueList_free(&explorer->knobState.sweep.values[KNOB_WARPS]);
        explorer->knobState.cursor.warps = 0;
    }
}

static void selectBackend(Explorer *explorer, BackendKind backend) {
    Session_useBackend(&explorer->session, backend);
    resetDeviceState(explorer);
}

static void enterReplayMode(Explorer *explorer) {
    explorer->isContinuous = false;
    resetDeviceState(explorer);
}

static void resumeReplayMode(Explorer *explorer) {
    Session_resumeRecording(&explorer->session);
    enterReplayMode(explorer);
}

bool BackendSwitch_handleReady(Explorer *explorer, Error *error) {
    KnobState *knobState = &explorer->knobState;
    if (!Session_resolveSweep(&explorer->session, &knobState->sweep, error))
        return false;
    knobState->maxWarps = Explorer_getDevice(explorer)->maxWarps;
    KnobState_setRecording(knobState, explorer->session.measureOptions.recording);
    KnobState_normalize(knobState);
    ReplayNavigation_update(explorer);
    explorer->hasStarted = explorer->needsMeasurement = true;
    return true;
}

bool BackendSwitch_handleFailure(Explorer *explorer, const Error *cause, Error *error) {
    const MeasureOptions *measureOptions = &explorer->session.measureOptions;
    // A GPU that another process holds exclusively opens successfully, and fails at its first job.
    const bool isAwaitingFirstResult = Explorer_getDevice(explorer) && !explorer->hasResult;
    if (Explorer_getDevice(explorer) && !isAwaitingFirstResult) {
        Scheduler_failPendingPoints(&explorer->scheduler, cause->message);
        explorer->isContinuous = false;
        Explorer_showMessage(explorer, STYLE_ERROR,
                             "%s. Press r to retry, or b to switch backends.", cause->message);
        return true;
    }
    const Fallback fallback = Session_selectFallback(
        explorer->options, measureOptions, isAwaitingFirstResult || !explorer->hasStarted);
    if (!fallback.isFallbackAllowed) {
        *error = *cause;
        return false;
    }
    if (fallback.recordingName &&
        Session_useRecording(&explorer->session, fallback.recordingName, error)) {
        explorer->recordingName = fallback.recordingName;
        enterReplayMode(explorer);
        snprintf(explorer->banner, sizeof explorer->banner, "%s", cause->message);
        return true;
    }
    Explorer_showMessage(explorer, STYLE_WARNING, "Using the CPU backend:  %s%s%s", cause->message,
                         measureOptions->indices ? "" : "; ",
                         measureOptions->indices ? "" : error->message);
    selectBackend(explorer, BACKEND_CPU);
    return true;
}

void BackendSwitch_toggle(Explorer *explorer) {
    explorer->hasStarted = true;
    const MeasureOptions *measureOptions = &explorer->session.measureOptions;
    if (measureOptions->recording && explorer->knobState.cursor.indices)
        Explorer_showMessage(explorer, STYLE_WARNING,
                             "A replay does not load the index file: restart with --backend cpu "
                             "and without --replay.");
    else if (measureOptions->recording || measureOptions->backend != BACKEND_CPU)
        selectBackend(explorer, BACKEND_CPU);
    else if (!explorer->recordingName)
        selectBackend(explorer, BACKEND_CUDA);
    else
        resumeReplayMode(explorer);
}

void BackendSwitch_restartWorker(Explorer *explorer) {
    if (explorer->session.measureOptions.recording) {
        explorer->needsMeasurement = true; // the code view reads the kernel file again
        return;
    }
    Session_useBackend(&explorer->session, explorer->session.measureOptions.backend);
    Scheduler_invalidateResults(&explorer->scheduler);
}
