// Maps keys and clicks to changes of the explorer's state.
#include "tui/frontend.h"

#include <math.h>
#include <string.h>

#include "tui/backend_switch.h"
#include "tui/prompts.h"

static void handleClick(Explorer *explorer, InputEvent input) {
    KnobState *knobState = &explorer->knobState;
    const bool hasYAxis = explorer->view->getYAxis;
    const KnobId previousAxis = knobState->axis;
    for (size_t i = 0; i < explorer->clickRegionCount; i++) {
        const ClickRegion *region = &explorer->clickRegions[i];
        const int x = input.x - region->area.x, y = input.y - region->area.y;
        if (x < 0 || y < 0 || x >= region->area.width || y >= region->area.height)
            continue;
        if (!hasYAxis)
            KnobState_selectKnob(knobState, region->knob);
        if (!isnan(region->value.number))
            explorer->needsMeasurement |=
                KnobState_setCursorValue(knobState, region->knob, region->value) && !hasYAxis;
    }
    explorer->needsMeasurement |= knobState->axis != previousAxis;
}

static void togglePin(Explorer *explorer) {
    if (explorer->baseline.results.count) {
        Baseline_free(&explorer->baseline);
    } else if (Scheduler_getPhase(&explorer->scheduler) < PHASE_REFINING ||
               explorer->needsMeasurement) {
        Explorer_showMessage(explorer, STYLE_WARNING,
                             "Cannot pin yet: some points have not been measured.");
    } else {
        Baseline_pinResults(&explorer->baseline, Scheduler_copyFreshResults(&explorer->scheduler));
        explorer->isPinPending = true;
    }
}

static void remeasurePoints(Explorer *explorer) {
    Scheduler_preventReuse(&explorer->scheduler);
    explorer->needsMeasurement = true;
}

static void toggleContinuous(Explorer *explorer) {
    if (explorer->session.measureOptions.recording)
        Explorer_showMessage(explorer, STYLE_WARNING,
                             "A recording has no new samples. Press b for the live CPU.");
    else
        explorer->isContinuous = !explorer->isContinuous;
}

// Keeps --indices and the knobs of its site, because no key can load the index file again.
static void resetKnobs(Explorer *explorer) {
    Sweep sweep = {0};
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (id == KNOB_INDICES || explorer->options->siteKnobMask >> id & 1)
            sweep.values[id] = explorer->options->sweep.values[id];
    Error error;
    if (!Explorer_setKnobs(explorer, &sweep, KNOB_NONE, &error))
        Explorer_showMessage(explorer, STYLE_ERROR, "%s", error.message);
}

static void stepKnob(Explorer *explorer, int stepCount) {
    explorer->needsMeasurement |=
        KnobState_stepCursor(&explorer->knobState, explorer->knobState.selectedKnob, stepCount);
}

static void selectNextKnob(Explorer *explorer, int direction) {
    const KnobId previousAxis = explorer->knobState.axis;
    KnobState_selectNextKnob(&explorer->knobState, direction);
    explorer->needsMeasurement |= explorer->knobState.axis != previousAxis;
}

// The curves already include every series, so only a view that schedules its own points, or a
// change on the x axis, needs new measurements.
static void focusNextSeries(Explorer *explorer, int direction) {
    KnobState *knobState = &explorer->knobState;
    const KnobId previousAxis = knobState->axis;
    const KnobValue previousValue = Point_getValue(&knobState->cursor, previousAxis);
    KnobState_focusNextSeries(knobState, direction);
    explorer->needsMeasurement |=
        explorer->view->scheduleMeasurements || knobState->axis != previousAxis ||
        !KnobValue_isEqual(Point_getValue(&knobState->cursor, previousAxis), previousValue);
}

static void selectXKnob(Explorer *explorer, const Dialog *dialog) {
    KnobState_selectKnob(&explorer->knobState, Prompts_getChosenKnob(dialog));
    explorer->needsMeasurement = true;
}

static void toggleKnobTable(Explorer *explorer) {
    explorer->knobState.showsAllKnobs =
        !explorer->knobState.showsAllKnobs || explorer->view->chrome != CHROME_FULL;
    if (explorer->view->chrome != CHROME_FULL)
        Explorer_showDefaultView(explorer);
}

static void handleBackAction(Explorer *explorer) {
    if (explorer->view != explorer->defaultView)
        Explorer_showDefaultView(explorer);
    else if (explorer->knobState.showsAllKnobs)
        explorer->knobState.showsAllKnobs = false;
    else
        Explorer_setHint(explorer, "");
}

static void dispatchAction(Explorer *explorer, Action action, int key) {
    const KnobId selectedKnob = explorer->knobState.selectedKnob;
    switch (action) {
    case ACTION_LEFT: stepKnob(explorer, -1); break;
    case ACTION_RIGHT: stepKnob(explorer, 1); break;
    case ACTION_FIRST: stepKnob(explorer, -MAX_KNOB_VALUES); break;
    case ACTION_LAST: stepKnob(explorer, MAX_KNOB_VALUES); break;
    case ACTION_UP: selectNextKnob(explorer, -1); break;
    case ACTION_DOWN: selectNextKnob(explorer, 1); break;
    case ACTION_SELECT: Prompts_openValueMenu(explorer, selectedKnob); break;
    case ACTION_INPUT_VALUE:
        Prompts_openValueInput(explorer, selectedKnob, key == '=' ? 0 : key);
        break;
    case ACTION_NEXT_SERIES: focusNextSeries(explorer, 1); break;
    case ACTION_PREVIOUS_SERIES: focusNextSeries(explorer, -1); break;
    case ACTION_KERNELS: Prompts_openValueMenu(explorer, KNOB_KERNEL); break;
    case ACTION_TYPES: Prompts_openValueMenu(explorer, KNOB_TYPE); break;
    case ACTION_OPS: Prompts_openValueMenu(explorer, KNOB_OP); break;
    case ACTION_TOGGLE_KNOB_TABLE: toggleKnobTable(explorer); break;
    case ACTION_X_KNOB: Prompts_openXAxisMenu(explorer, selectXKnob); break;
    case ACTION_RESET_KNOBS: resetKnobs(explorer); break;
    case ACTION_REMEASURE: remeasurePoints(explorer); break;
    case ACTION_CONTINUOUS: toggleContinuous(explorer); break;
    case ACTION_BACKEND: BackendSwitch_toggle(explorer); break;
    case ACTION_NEXT_VIEW: Explorer_showNextView(explorer); break;
    case ACTION_BACK: handleBackAction(explorer); break;
    case ACTION_PLOT_COLUMN: Prompts_openPlotColumnMenu(explorer); break;
    case ACTION_SCALE:
        explorer->scale = strcmp(Explorer_getScale(explorer), "log") == 0 ? "linear" : "log";
        break;
    case ACTION_TOGGLE_MODEL: explorer->showsModel = !explorer->showsModel; break;
    case ACTION_PIN: togglePin(explorer); break;
    case ACTION_OVERLAY: Prompts_openOverlayDialog(explorer); break;
    case ACTION_SAVE: Prompts_openSaveDialog(explorer); break;
    case ACTION_COMMAND: Prompts_openCommandPage(explorer); break;
    case ACTION_REDRAW: Terminal_invalidate(); break;
    case ACTION_HELP: Prompts_openHelpPage(explorer); break;
    case ACTION_QUIT: explorer->shouldQuit = true; break;
    default: break;
    }
}

// Returns true if a view consumed the key.
static bool dispatchToViews(Explorer *explorer, Action action, int key) {
    const View *view = explorer->view;
    if (view->handleKey &&
        view->handleKey(explorer, Explorer_getViewState(explorer, view), key, action))
        return true;
    for (size_t i = 0; i < explorer->viewCount; i++)
        if (explorer->views[i]->handleGlobalAction &&
            explorer->views[i]->handleGlobalAction(explorer, explorer->viewStates[i], action))
            return true;
    return false;
}

void Actions_handleInput(Explorer *explorer, InputEvent input) {
    if (input.key == INPUT_NONE)
        return;
    explorer->message[0] = '\0';
    const Action action = Keymap_findAction(input.key);
    if (explorer->pendingSave.path && action != ACTION_REDRAW)
        Save_handleAction(explorer, action);
    else if (explorer->dialog.kind != DIALOG_NONE)
        Dialog_handleKey(&explorer->dialog, explorer, input.key);
    else if (input.key == INPUT_CLICK)
        handleClick(explorer, input);
    else if (!dispatchToViews(explorer, action, input.key))
        dispatchAction(explorer, action, input.key);
    ReplayNavigation_update(explorer);
    // The input may have changed the layout that the regions were computed for.
    explorer->clickRegionCount = 0;
}
