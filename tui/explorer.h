// The state that all views share, and the operations on it.
#pragma once

#include "cli/session.h"
#include "tui/baseline.h"
#include "tui/file_watcher.h"
#include "tui/knob_state.h"
#include "tui/replay_navigation.h"
#include "tui/save.h"
#include "tui/scheduler.h"
#include "tui/view.h"
#include "tui/widgets/cursor_values.h"
#include "tui/widgets/dialog.h"

// A click in `area` selects `knob`, and sets it to `value` unless value.number is NaN.
typedef struct {
    Panel area;
    KnobId knob;
    KnobValue value;
} ClickRegion;

struct Explorer {
    const Options *options;
    const Glyphs *glyphs;
    Session session;
    KnobState knobState;
    ReplayNavigation replayNavigation;
    Scheduler scheduler;
    Baseline baseline;
    Dialog dialog;
    PendingSave pendingSave;
    FileWatcher fileWatcher;

    const View *const *views; // the first is the initial default view
    void **viewStates;        // parallel to `views`
    size_t viewCount;
    const View *view;        // the active view
    const View *defaultView; // Explorer_setKnobs resets it to the first view

    bool needsMeasurement; // schedule the view's points again, after the pending keys are handled
    bool shouldQuit;
    bool isPinPending;     // pin the scheduled points again when they have converged at --precision
    bool isContinuous;     // repeat the measurements after they converge
    bool showsModel;       // plot the model's estimate
    const char *scale;     // "log", "linear", or NULL for the view's default
    PlotColumn plotColumn; // set by Explorer_setPlotColumn

    // Maintained by tui/backend_switch.c.
    const char *recordingName; // the recording that replaces the GPU, or NULL
    char banner[512];          // the reason for falling back to that recording, or empty
    bool hasStarted;           // a device has opened, or the user has switched backends
    bool hasResult;            // the engine has returned at least one result

    char message[sizeof(Error)]; // drawn over the footer until the next key
    CellStyle messageStyle;
    char hint[512]; // drawn under the "Why:" line until Esc is pressed

    CursorValues cursorValues; // valid while a frame with CHROME_FULL is drawn
    ClickRegion *clickRegions; // added during the last frame
    size_t clickRegionCount, clickRegionCapacity;
};

// Creates the state of each view and shows the first, but does not open the session. `options` and
// `views` must outlive the explorer. Call Explorer_free even if this fails.
bool Explorer_init(Explorer *explorer, const Options *options, const View *const *views,
                   size_t viewCount, Error *error);
void Explorer_free(Explorer *explorer);

// Returns NULL until the device is open.
const DeviceInfo *Explorer_getDevice(const Explorer *explorer);

// The backend of the live or recorded device, or the requested backend until the device is open.
BackendKind Explorer_getBackend(const Explorer *explorer);

// The knob's table row, with the name and title that it has on the current backend.
Knob Explorer_getKnob(const Explorer *explorer, KnobId knob);

// `view` must be in Explorer.views.
void *Explorer_getViewState(const Explorer *explorer, const View *view);

void Explorer_showView(Explorer *explorer, const View *view);
void Explorer_showDefaultView(Explorer *explorer);
void Explorer_showNextView(Explorer *explorer);

// Shows `view`, or the default view if `view` is already shown.
void Explorer_toggleView(Explorer *explorer, const View *view);

// The y axis of the shown view. Its knob is KNOB_NONE if the view has none.
YAxis Explorer_getYAxis(const Explorer *explorer);

// Replaces the values of every knob, and selects `axis` unless it is KNOB_NONE. `sweep` need not be
// resolved. On failure the knobs are unchanged.
bool Explorer_setKnobs(Explorer *explorer, const Sweep *sweep, KnobId axis, Error *error);

// Clears `needsMeasurement` and schedules the points of the shown view. The device must be open.
void Explorer_scheduleMeasurements(Explorer *explorer);

// Passes the heat map cursor to the scheduler, requests full precision while a save or baseline pin
// is pending, and completes the pin once the results converge. Does nothing while
// `needsMeasurement` is set.
void Explorer_updateScheduler(Explorer *explorer);

// Schedules every series at every step of the x axis.
void Explorer_measureCurves(Explorer *explorer);

__attribute__((format(printf, 3, 4))) void Explorer_showMessage(Explorer *explorer, CellStyle style,
                                                                const char *format, ...);
void Explorer_setHint(Explorer *explorer, const char *text);

// Call this while drawing a frame. The click region is valid until the next input or frame.
void Explorer_addClickRegion(Explorer *explorer, Panel area, KnobId knob, KnobValue value);

// Stores gops and cycles as PLOT_COLUMN_AUTO, so that the plot follows the Metric knob.
void Explorer_setPlotColumn(Explorer *explorer, PlotColumn column);

// The effective scale of the shown view: "log" or "linear".
const char *Explorer_getScale(const Explorer *explorer);
