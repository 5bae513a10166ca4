// The knob values that the user has set, and the points and series that they generate.
#pragma once

#include "config/sweep.h"
#include "plot/figure.h"
#include "results/result_list.h"

enum { MAX_SERIES = 16, MAX_KNOB_VALUES = 1024, MAIN_KNOB_COUNT = 3 };

typedef struct {
    Sweep sweep;         // a knob with several values gives the x values or one series per value
    Point cursor;        // the current value of each knob; for a list, the focused value
    KnobId selectedKnob; // the knob that Left and Right change
    KnobId axis;         // the most recently selected knob that can be an axis
    bool showsAllKnobs;  // the table of all knobs is shown, and all are selectable

    uint32_t maxWarps;     // of the device, or 0 until it is open
    ResultList *recording; // the recording being replayed, or NULL
    Sweep measuredValues;  // Replay_listMeasuredValues of each knob
    // A cache of the recorded results that differ from the cursor in at most one knob besides the
    // kernel, so that a frame does not scan the whole recording.
    ResultList adjacentResults;
    // In a replay, the slider of each knob in the bit mask `undoKnobMask` has an extra step at the
    // knob's value in `undoPoint`, so that the user can undo a change. Maintained by
    // tui/replay_navigation.c.
    uint64_t undoKnobMask;
    Point undoPoint;

    // The knobs of a traced site, which the sliders and curves mark; otherwise NULL.
    const Point *markedPoint;
} KnobState;

// Copies `sweep`, which need not be resolved. `axis` may be KNOB_NONE. Fails if a list has more
// than MAX_KNOB_VALUES values or both metrics. Call KnobState_free even if this fails.
bool KnobState_init(KnobState *knobState, const Sweep *sweep, KnobId axis, Error *error);

// `recording` may be NULL.
void KnobState_setRecording(KnobState *knobState, ResultList *recording);

// Call it after changing `sweep` or `recording`. Moves the cursor to values that are in the sweep,
// and the axis to an active knob.
void KnobState_normalize(KnobState *knobState);

bool KnobState_canBeAxis(const KnobState *knobState, KnobId knob);

// Writes the selectable knobs in table order, and returns their count. Without `includesAllKnobs`,
// these are the main knobs and the selected knob.
size_t KnobState_listSelectableKnobs(const KnobState *knobState, bool includesAllKnobs,
                                     KnobId knobs[KNOB_COUNT]);

void KnobState_selectKnob(KnobState *knobState, KnobId knob);
void KnobState_selectNextKnob(KnobState *knobState, int direction); // `direction` is 1 or -1

// Returns the values that the knob steps through: its list, or else the standard or recorded steps
// plus its current value. Numbers are in ascending order. The caller frees the list.
ValueList KnobState_getSteps(const KnobState *knobState, KnobId knob);

// Sets `knob` to `value` at the cursor, even if the knob is inactive. If the knob's value list does
// not contain `value`, the list is replaced. Call KnobState_normalize afterwards.
void KnobState_assignValue(KnobState *knobState, KnobId knob, KnobValue value);

// These functions move the cursor to `value`, by `stepCount` entries of KnobState_getSteps, or by
// `stepCount` entries of `steps`. In a replay, stepping skips values that have no measurement. Each
// returns false if the cursor did not move.
bool KnobState_setCursorValue(KnobState *knobState, KnobId knob, KnobValue value);
bool KnobState_stepCursor(KnobState *knobState, KnobId knob, int stepCount);
bool KnobState_stepCursorInList(KnobState *knobState, KnobId knob, const ValueList *steps,
                                int stepCount);

// Replace the values of `knob`. `text` has the syntax of the knob's flag, and a path may start with
// a tilde. On failure the values are unchanged.
bool KnobState_parseValues(KnobState *knobState, KnobId knob, const char *text,
                           InputFilePool *files, Error *error);
bool KnobState_setValues(KnobState *knobState, KnobId knob, const ValueList *values, Error *error);

// Writes each series' point at the cursor's x value, and returns their count. A list that would
// raise the count above MAX_SERIES contributes only the cursor's value.
size_t KnobState_listSeriesPoints(const KnobState *knobState, Point points[MAX_SERIES]);

// Returns Point_getNoEffectReason for `knob` at the cursor, or NULL if `knob` is active and affects
// at least one series or plotted kernel at the cursor.
const char *KnobState_getNoEffectReason(const KnobState *knobState, KnobId knob);

// Whether the knob is active and differs from its default at the cursor.
bool KnobState_isModified(const KnobState *knobState, KnobId knob);

// The kind of plot for the current axis and series.
PlotKind KnobState_getPlotKind(const KnobState *knobState);

// Moves the cursor to the next or previous series. With one series, moves it through the x knob's
// list instead. In a replay, skips the values that have no measurement.
void KnobState_focusNextSeries(KnobState *knobState, int direction);

void KnobState_free(KnobState *knobState);

// The index of `value` in `values`, or 0 if it is absent.
size_t KnobState_findValueIndex(const ValueList *values, KnobValue value);
